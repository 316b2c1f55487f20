"""The answers, beside the best row that was really measured."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from halfmoon.checks import Array
from halfmoon.display import Displayed, Drawing
from halfmoon.messages import Message, amount
from halfmoon.model import Model
from halfmoon.model.heads import Classes
from halfmoon.model.schema import Category, Column
from halfmoon.optimizing.question import Goal, Question
from halfmoon.report.page import BLUE, GREY, ORANGE, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def measured_points(model: Model) -> Array:
    """The model's sample of rows with what was measured in place of results. A class has probability 1."""
    if not model.domain:
        width = len(model.classes) if isinstance(model.head, Classes) else len(model.targets)
        return np.empty((0, len(model.inputs) + width))
    targets = model.domain.targets
    if isinstance(model.head, Classes):
        targets = targets == np.arange(len(model.classes))
    return np.hstack([model.schema.inputs(model.domain.values).given, targets])


def _cells(column: Column, values: Array) -> Any:
    if isinstance(column, Category):
        return [column.labels[int(code)] if code >= 0 else None for code in values]
    if column.kind == "date":
        return pd.to_datetime(values, unit="D").round("s")
    is_whole = column.is_whole and (values == values.round()).all() and (np.abs(values) < 1e15).all()
    return values.astype(np.int64) if is_whole else values


def _text(cell: Any, digits: int) -> str:
    if isinstance(cell, pd.Timestamp):
        return f"{cell}".removesuffix(" 00:00:00")
    if pd.isna(cell):
        return ""
    return amount(cell, digits) if isinstance(cell, float) else str(cell)


@dataclass(frozen=True, eq=False, repr=False)
class Optimum(Displayed):
    question: Question
    values: Array  # of the answers
    measured: Array  # the points of the sample that meet the conditions, the best by the first goal first
    notices: list[Message]

    def __repr__(self) -> str:
        return str(self.table().to_string())

    @property
    def is_front(self) -> bool:
        return len(self.question.goals) == 2

    @property
    def _points(self) -> Array:
        return np.hstack([self.values, self.question.model.results(self.values)])

    def _inputs(self, values: Array) -> pd.DataFrame:
        columns = self.question.model.schema.columns
        return pd.DataFrame({column.name: _cells(column, values[:, c]) for c, column in enumerate(columns)})

    def _formulas(self, points: Array) -> dict[str, Array]:
        """The goals that are no column already, such as a cost."""
        goals = self.question.goals
        return {one.text: one.formula(points) for one in goals if not _is_column(one)}

    def answers(self, language: str = "en") -> pd.DataFrame:
        """The inputs, then the columns of `predict_frame`."""
        predicted = self.question.model.frame(self.values, self.question.options.level, language)
        return pd.concat([self._inputs(self.values), predicted], axis=1)

    def table(self, language: str = "en") -> pd.DataFrame:
        """The answers, with the value of any goal that is a formula."""
        return pd.concat([self.answers(language), pd.DataFrame(self._formulas(self._points))], axis=1)

    def best_measured(self) -> dict[str, Any] | None:
        """Its inputs, its targets and any formula's value."""
        if not len(point := self.measured[:1]):
            return None
        model, targets = self.question.model, point[0, self.question.inputs :]
        cells = [model.classes.tolist()[targets.argmax()]] if isinstance(model.head, Classes) else targets.tolist()
        formulas = {text: float(value[0]) for text, value in self._formulas(point).items()}
        inputs: dict[str, Any] = self._inputs(point).to_dict("records")[0]
        return inputs | dict(zip(model.targets, cells, strict=True)) | formulas

    def rows(self, language: str = "en") -> list[list[str]]:
        """As text to show: the headings, each answer led by its number, and the best measured row."""
        table, model = self.table(language), self.question.model
        table = table if table["caution"].any() else table.drop(columns="caution")
        records = {str(k): record for k, record in enumerate(table.to_dict("records"), 1)}
        if measured := self.best_measured():
            targets = {f"predicted {name}": measured[name] for name in model.targets}
            records[Message("measured").worded(language)] = measured | targets
        return [["", *table.columns]] + [
            [title, *(_text(record.get(name), 7 if name in model.inputs else 4) for name in table.columns)]
            for title, record in records.items()
        ]

    def draw(self, axes: "Axes", language: str = "en") -> None:
        """The Pareto front; or with one goal, its value in each answer. Both are beside the measured rows."""
        goals, points = self.question.goals, self._points
        answers, measured = Message("answers").worded(language), Message("measured").worded(language)
        numbers = np.arange(1, len(points) + 1)
        if self.is_front:
            x, y = goals[1].formula(points), goals[0].formula(points)
            if len(self.measured):
                places = goals[1].formula(self.measured), goals[0].formula(self.measured)
                axes.plot(*places, ".", color=GREY, alpha=0.4, markersize=4, label=measured)
            for k in numbers[:: len(points) // 25 + 1]:
                offset = -7 * goals[1].sign, -7 * goals[0].sign
                axes.annotate(str(k), (x[k - 1], y[k - 1]), offset, textcoords="offset points", **_NUMBER)
            axes.set_xlabel(plain(goals[1].text, 70))
        else:
            x, y = numbers, goals[0].formula(points)
            if len(self.measured):
                axes.axhline(goals[0].formula(self.measured)[0], color=ORANGE, linestyle="--", label=measured)
            axes.locator_params("x", integer=True)
        axes.plot(x, y, "o-" if self.is_front else "o", color=BLUE, markersize=4, linewidth=1, label=answers)
        if ends := self._interval(goals[0]):
            axes.vlines(x, ends[0], ends[1], color=BLUE, alpha=0.3)
        if self.is_front and (ends := self._interval(goals[1])):
            axes.hlines(y, ends[0], ends[1], color=BLUE, alpha=0.3)
        axes.set_ylabel(plain(goals[0].text, 45))
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)

    def _interval(self, goal: Goal) -> list[Array]:
        """Its two ends in each answer, if the goal is a target."""
        model, k = self.question.model, goal.formula.uses[0] - self.question.inputs
        if not (model.intervals and _is_column(goal) and k >= 0):
            return []
        return list(model.bounds(self.values, self.question.options.level)[1:, :, k])

    def _table(self) -> list[list[str]]:
        return self.rows()

    def _figures(self) -> dict[str, Drawing]:
        return {"front" if self.is_front else "answers": self.draw}


_NUMBER: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": 7, "color": BLUE}


def _is_column(goal: Goal) -> bool:
    line = goal.formula.line
    return line is not None and line[0].tolist() == [1] and line[1] == 0
