"""Predictions for rows that are typed, and for another file."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from halfmoon.app.explore import LEVEL
from halfmoon.app.forecasting import figure
from halfmoon.app.sheet import as_written
from halfmoon.errors import InputError
from halfmoon.messages import LANGUAGES, Message, listed
from halfmoon.model import Model
from halfmoon.model.heads import Classes
from halfmoon.options.reading import Reading
from halfmoon.series import SeriesModel
from halfmoon.tables.reading import as_table, read_table
from halfmoon.tables.table import Table
from halfmoon.tables.writing import Output
from halfmoon.web import forms
from halfmoon.web.uploads import File, detach
from halfmoon.web.wording import complaint, worded

_MOST_ROWS, _MOST_COLUMNS, _MOST_CLASSES = 100, 40, 10  # on the page; a download has them all

Frames = dict[str, pd.DataFrame]  # a model's frame of predictions, in each language


def _columns(model: Any) -> list[tuple[str, Message]]:
    """The first columns of its frame."""
    if not (isinstance(model, Model) and isinstance(model.head, Classes)):
        ends = [("bound", Message("{level:.0%} low", level=LEVEL)), ("bound", Message("{level:.0%} high", level=LEVEL))]
        if isinstance(model, Model) and not model.intervals:
            ends = []
        return [
            one for name in model.targets for one in [("prediction", Message("Predicted {name}", name=name)), *ends]
        ]
    labels = list(model.classes) if len(model.classes) <= _MOST_CLASSES else []
    chances = [("probability", listed([label])) for label in labels]
    return [("class", Message("Predicted {name}", name=model.targets[0])), *chances]


def added_columns(model: Any) -> list[dict[str, Any]]:
    return [{"kind": kind, "name": worded(name)} for kind, name in [*_columns(model), ("caution", Message("Caution"))]]


def result_rows(model: Any, frames: Frames) -> list[list[Any]]:
    """A value for each of `added_columns`."""
    frame = frames["en"]
    columns: list[list[Any]] = []
    for k, (kind, _) in enumerate(_columns(model)):
        values = frame.iloc[:, k].tolist()
        columns.append(
            list(map(str, values)) if kind == "class" else [one if np.isfinite(one) else None for one in values]
        )
    cautions = pd.DataFrame({language: frames[language]["caution"] for language in LANGUAGES}).to_dict("records")
    columns.append([caution if caution["en"] else None for caution in cautions])
    return [list(row) for row in zip(*columns, strict=True)]


def frames_for(model: Model, values: np.ndarray) -> Frames:
    return {language: model.frame(values, LEVEL, language) for language in LANGUAGES}


def typed_rows(model: Model, rows: dict[int, list[str]]) -> dict[str, Any]:
    """`rows` are by their numbers on the page."""
    frame = pd.DataFrame([[text.strip() or None for text in row] for row in rows.values()], list(rows), model.inputs)
    try:
        return {
            "rows": result_rows(model, frames_for(model, model.read(as_table(frame, Reading(fitted={"decimal": "."})))))
        }
    except InputError as error:
        if not error.cell or error.cell.row is None:
            return {"question": complaint(error)}
        problem = "row {row}: {text!r} cannot be read as a value of {name!r}"
        name, row = error.cell
        if model.schema.columns[model.inputs.index(name)].kind == "date":
            problem = "row {row}: {text!r} cannot be read as a date for {name!r}; write it as 2024-01-31"
        return {"question": complaint(InputError(problem, row=row, text=frame.loc[row, name], name=name))}


@dataclass(frozen=True, eq=False)
class Predicted:
    file: File
    values: dict[str, Any]  # of the form for reading it
    preview: dict[str, Any] = field(default_factory=dict)
    output: Callable[[str], Output] | None = None  # in a language

    @classmethod
    def of(cls, model: Any, file: File, values: dict[str, Any]) -> Self:
        try:
            reading = Reading(**forms.keywords(values, Reading), names=tuple(model.schema.names), fitted=model.reading)
            with file.on_disk() as path:
                table = detach(read_table(path, reading))
            return cls(file, values, *(_predict(model, table) if isinstance(model, Model) else _forecast(model, table)))
        except InputError as error:
            return cls(file, values, {"question": complaint(error)})

    def describe(self) -> dict[str, Any]:
        return {"name": self.file.name, "options": self.values} | self.preview


def _predict(model: Model, table: Table) -> tuple[dict[str, Any], Callable[[str], Output]]:
    values = model.read(table)
    rows, places = list(range(min(len(table), _MOST_ROWS))), range(min(len(table.names), _MOST_COLUMNS))
    own = zip(*(as_written(table, c, rows) for c in places), strict=True)
    preview = {
        "names": table.names[:_MOST_COLUMNS],
        "added": added_columns(model),
        "lines": list(zip(own, result_rows(model, frames_for(model, values[rows])), strict=True)),
        "rows": len(table),
        "cautions": sum(caution is not None for caution in model.cautions(values)),
        "remarks": list(map(worded, table.remarks)),
    }
    return preview, lambda language: Output(table, model.frame(values, LEVEL, language))


def _forecast(model: SeriesModel, table: Table) -> tuple[dict[str, Any], Callable[[str], Output]]:
    placed = model.read(table)
    forecasts = {language: model.forecast(placed, LEVEL, language) for language in LANGUAGES}
    ahead, past = forecasts["en"], placed.record.past()
    history = model.schema.places(placed._replace(record=past), np.arange(len(past)))
    history[model.targets[0]] = past.values[:, 0]
    frames = {language: one.frame.head(_MOST_ROWS) for language, one in forecasts.items()}
    places = ahead.places.head(_MOST_ROWS).astype(str).to_numpy().tolist()
    preview = {
        "names": list(ahead.places.columns),
        "added": added_columns(model),
        "lines": list(zip(places, result_rows(model, frames), strict=True)),
        "rows": len(ahead.frame),
        "cautions": int((ahead.frame["caution"] != "").sum()),
        "remarks": list(map(worded, table.remarks)),
        "figure": figure(model.targets[0], 0, history, ahead, LEVEL),
    }
    return preview, lambda language: forecasts[language].output(table)
