"""Fitting a table: the columns' roles beforehand, and the scores and figures afterwards."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from halfmoon.app.job import (
    MOST_FIGURES,
    TARGETS,
    AppJob,
    JobResult,
    Preparation,
    Results,
    Score,
    Values,
    label_of,
    spelled,
)
from halfmoon.dataset import GROUP, Dataset
from halfmoon.dataset.fields import spaced
from halfmoon.evaluation import Evaluation, account, evaluate_dataset, outputs
from halfmoon.fitting import read_dataset
from halfmoon.messages import Message, listed
from halfmoon.model import Model
from halfmoon.monitor import Monitor
from halfmoon.options import names_in
from halfmoon.options.fitting import CLASSIFICATION, REGRESSION, Fitting, Roles, Testing
from halfmoon.options.reading import Reading
from halfmoon.recipe import Recipe
from halfmoon.tables.table import Table
from halfmoon.web.wording import as_control

_MOST_POINTS, _MOST_CLASSES = 1500, 12
_IS_SERIES = Message("The rows are evenly spaced in time. To predict what follows the last, choose “Time series” above")
_SHOWN = {REGRESSION: ("rmse", "r2", "mae"), CLASSIFICATION: ("accuracy", "balanced_accuracy", "log_loss")}


@dataclass(frozen=True, eq=False)
class Fitted(JobResult):
    evaluation: Evaluation
    model: Model

    def _score(self, measure: str, target: str) -> Score:
        label = label_of(measure, target, len(self.model.targets))

        def figure(part: str) -> str:
            scores = self.evaluation.scores[part]
            return spelled(measure, (scores["by_target"][target] if "by_target" in scores else scores)[measure])

        if ends := self.evaluation.verdicts[target].ranges.get(measure):
            low, high = (spelled(measure, end) for end in ends)
            return Score(label, figure("test"), Message("95% confidence: {low} to {high}", low=low, high=high))
        others = Message("linear {linear}; guessing {guess}", linear=figure("baseline"), guess=figure("guess"))
        return Score(label, figure("test"), others)

    def scores(self) -> list[Score]:
        targets = self.model.targets
        measures = _SHOWN[self.model.task][: None if len(targets) == 1 else 2]
        return [self._score(measure, target) for target in targets[:MOST_FIGURES] for measure in measures]

    def _scatter(self, k: int) -> dict[str, Any]:
        test = self.evaluation.predictions["test"]
        known = np.flatnonzero(np.isfinite(test.truth[:, k] + test.outputs[:, k]))
        rows = spaced(known, _MOST_POINTS) if len(known) else known
        points = {"actual": test.truth[rows, k].tolist(), "predicted": test.outputs[rows, k].tolist()}
        return {"kind": "scatter", "name": self.model.targets[k]} | points

    def _confusion(self) -> dict[str, Any]:
        """Of the commonest classes."""
        test, names = self.evaluation.predictions["test"], self.evaluation.names
        counts = np.zeros((len(names), len(names)), int)
        np.add.at(counts, (test.truth, test.named), 1)
        shown = np.sort(np.argsort(-counts.sum(axis=1), kind="stable")[:_MOST_CLASSES])
        classes = [str(names[k]) for k in shown]
        return {
            "kind": "confusion",
            "classes": classes,
            "counts": counts[shown][:, shown].tolist(),
            "total": len(names),
        }

    def results(self) -> Results:
        if self.model.task == CLASSIFICATION:
            figures = [self._confusion()]
        else:
            figures = [self._scatter(k) for k in range(min(len(self.model.targets), MOST_FIGURES))]
        evaluation = self.evaluation
        notes = [account.Line(Message("Note"), notice) for notice in evaluation.dataset.notices]
        lines = [*account.results(evaluation), *notes]
        return Results(list(account.verdicts(evaluation)), figures, evaluation.importance, lines)

    def files(self) -> list[str]:
        return outputs.file_names(self.evaluation.dataset)

    def write_tables(self, folder: Path, language: str) -> None:
        outputs.write_tables(self.evaluation, folder, language)

    def write_report(self, path: Path, language: str) -> None:
        self.evaluation.write_report(path, language, spell=partial(as_control, language), progress=False)


def _roles(dataset: Dataset, keywords: Values) -> dict[str, str]:
    """A column may order the rows besides any other role. It is shown with the one that the user gave it."""
    table = dataset.table
    roles = dict.fromkeys(table.names, "ignore")
    for field in dataset.inputs:
        is_relabelled = field.kind == "category" and table.kind(field.place) != "text"
        roles[field.name] = "labels" if is_relabelled else "input"
    given = [] if "time" in keywords else [*keywords.get("inputs", []), *keywords.get("ignore", [])]
    roles |= {name: "time" for name in (dataset.clock.names if dataset.clock else []) if name not in given}
    roles |= {name: "group" for name, reason in dataset.left_out.items() if reason is GROUP}
    return roles | {table.names[c]: dataset.task for c in dataset.target_places}


class TableJob(AppJob):
    kinds = (Recipe, Fitting, Testing, Roles, Reading)
    main = ("effort", "single")
    unplanned = frozenset(names_in(Recipe, Fitting, Testing)) - {"preset"}
    role_options: ClassVar = {
        **dict.fromkeys(["target", REGRESSION, CLASSIFICATION, "also"], "target"),
        **{"labels": "categorical", "input": "inputs", "group": "group", "time": "time", "ignore": "ignore"},
    }
    python = (
        'result = hm.evaluate({arguments})\nresult.model.save("model.halfmoon")\nresult.write_report("report.html")\n'
    )

    def plan(self, table: Table, keywords: Values) -> Preparation:
        dataset = read_dataset(table, **keywords)

        def carry_out(monitor: Monitor, latest: Values) -> Fitted:
            evaluation = evaluate_dataset(dataset, latest, monitor)
            return Fitted(evaluation, evaluation.model)

        targets = [field.name for field in dataset.targets]
        inputs = listed((field.name for field in dataset.inputs), 3)
        template = "Learn {targets} from {inputs}, on {rows:,} rows"
        summary = Message(template, targets=listed(targets, 3), inputs=inputs, rows=len(dataset.rows))
        notices = [*dataset.notices, *([_IS_SERIES] if account.is_series(dataset) else [])]
        return Preparation(summary, targets, _roles(dataset, keywords), dataset.left_out, notices, carry_out)

    def roles_for(self, kind: str, is_only_target: bool) -> list[str]:
        targets = {"number": [REGRESSION, CLASSIFICATION], "text": [CLASSIFICATION]}.get(kind, [])
        if is_only_target:
            return targets
        if kind == "number":
            return ["input", "labels", *targets, "also", "group", "time", "ignore"]
        return ["ignore"] if kind == "missing" else ["input", *targets, "group", "time", "ignore"]

    def assign(self, values: Values, name: str, role: str, before: Preparation | None) -> Values:
        values = dict(values)
        if "inputs" in values and role in ("input", "labels"):
            values["inputs"] = [*values["inputs"], name]
        if role in (REGRESSION, CLASSIFICATION):
            if "inputs" in values:
                values["inputs"] = [*values["inputs"], *values.get("target", [])]
            return values | {"target": [name], "task": role}
        if role == "also":
            values.pop("task", None)
        if role == "time":
            values.pop("split_by", None)
        option = self.role_options[role]
        return values if role == "input" else values | {option: [*values.get(option, []), name]}

    def insist(self, values: Values, name: str, role: str, after: Preparation | None) -> Values:
        if not after or role != "input" or after.roles[name] == "input":
            return values
        inputs = [one for one in after.roles if one not in after.left_out and after.roles[one] not in TARGETS]
        return values | {"inputs": list(dict.fromkeys([*inputs, name]))}
