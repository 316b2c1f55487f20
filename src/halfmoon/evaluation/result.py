"""What `evaluate` returns. It holds every number, and pages only draw them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from halfmoon import checks
from halfmoon.checks import Array
from halfmoon.dataset import Dataset
from halfmoon.dataset.fields import Field
from halfmoon.display import Displayed, Drawing
from halfmoon.evaluation import insight
from halfmoon.evaluation.plans import Plan
from halfmoon.evaluation.predictions import Predictions, Verdict
from halfmoon.evaluation.rates import Calibration, Rates, calibration_of, rates_of
from halfmoon.evaluation.trials import LEVEL
from halfmoon.files import PathLike
from halfmoon.messages import LANGUAGES, Spelling, amount, as_keyword
from halfmoon.model import Model
from halfmoon.model.heads import Classes
from halfmoon.model.profiles import Surface, surface_over, typical_point
from halfmoon.model.schema import Category
from halfmoon.monitor import Monitor, watching
from halfmoon.search.observations import values_of
from halfmoon.training.run import Run

__all__ = ["LEVEL", "Evaluation"]

_MOST_RESPONSES, _MOST_SURFACES = 8, 3  # for each target
_LEAST_PAIRED_SHARE = 0.01
_SAMPLE_ROWS, _SAMPLE_CELLS = 2000, 2_000_000
_PARTS = {"baseline": "linear", "trees": "boosted trees", "cross_validation": "cross-validation"}
_MEASURES = {"rows": "rows", "rmse": "RMSE", "mae": "MAE", "r2": "R²", "accuracy": "accuracy", "log_loss": "log loss"}


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Displayed):
    model: Model  # the one to keep
    dataset: Dataset
    plan: Plan
    predictions: dict[str, Predictions]  # for train, test, the baselines and any validation or cross_validation
    verdicts: dict[str, Verdict]  # by target
    error_growth: Array  # (inputs, targets): of the test rows' mean squared error, scaled, when an input is shuffled
    curve: Run | None  # of one of the model's networks

    def __repr__(self) -> str:
        measure = self.model.head.measure
        return f"<Evaluation of {self.model}: {measure} {self.scores['test'][measure]:.4g}>"

    @property
    def method(self) -> str:
        return self.plan.method

    @property
    def is_given(self) -> bool:
        """Whether the model was fitted elsewhere, so that nothing here knows which rows it has seen."""
        return self.method == "given"

    @property
    def refitted(self) -> bool:
        """Whether the model to keep was fitted anew on every row, in the same way as those that were scored."""
        return self.plan.refit

    @property
    def by_time(self) -> bool:
        return self.dataset.clock is not None and self.method != "test_file"

    @property
    def names(self) -> list[Any]:
        """Of the targets; or of every class."""
        first = self.plan.target_columns[0]
        return list(first.labels) if isinstance(first, Category) else self.model.targets

    @cached_property
    def scores(self) -> dict[str, dict[str, Any]]:
        return {part: one.score(self.plan.target_columns) for part, one in self.predictions.items()}

    def rows_with(self, target: str, part: str) -> int:
        """How many rows a quantity's scores are of."""
        own = self.predictions[part]
        return int((~np.isnan(own.truth[:, self.model.targets.index(target)])).sum()) // own.repeats

    def range_of(self, field: Field) -> list[float]:
        """In the rows that have a target; empty if it is blank in them all."""
        values = field.values[self.dataset.rows][field.present[self.dataset.rows]]
        return [float(values.min()), float(values.max())] if len(values) else []

    @property
    def coverage(self) -> float | None:
        """The share of test rows within their 90% intervals."""
        shares = self.predictions["test"].coverage()
        return None if shares is None else float(shares.mean())

    @property
    def rarer(self) -> int | None:
        """Of two classes, the place of the one that the threshold is for."""
        head = self.model.head
        if not isinstance(head, Classes) or len(head.labels) != 2:
            return None
        return int(head.column.shares[1] <= head.column.shares[0])

    @property
    def threshold(self) -> float | None:
        """Of two classes, the rarer is named from this probability."""
        if self.rarer is None or not isinstance(head := self.model.head, Classes):
            return None
        return round(float(head.weights[1 - self.rarer] / head.weights.sum()), 12)

    def rates(self, classes: Iterable[int]) -> dict[int, Rates]:
        """Of those that have any, on the test rows. Of two classes, only the rarer has."""
        test, by_class = self.predictions["test"], self.scores["test"]["by_class"]
        drawn = [k for k in classes if by_class[k]["auc"] is not None and self.rarer in (None, k)]
        return {k: rates_of(test.truth == k, test.outputs[:, k]) for k in drawn}

    @property
    def calibration(self) -> Calibration:
        """Of the rarer of two classes; or of whichever class is the likeliest in each test row."""
        test = self.predictions["test"]
        claims = test.outputs.argmax(axis=1) if self.rarer is None else np.full(len(test.rows), self.rarer)
        return calibration_of(test.truth == claims, test.outputs[np.arange(len(claims)), claims])

    @cached_property
    def importance(self) -> dict[str, float]:
        """Each input's share, the largest first, over the targets that it has learnt; empty if there are none."""
        has_skill = [verdict.has_skill for verdict in self.verdicts.values()]
        growth = self.error_growth[:, has_skill].sum(axis=1)
        return insight.ranked_shares(self.model.inputs, growth) if any(has_skill) else {}

    @cached_property
    def importance_by_target(self) -> dict[str, dict[str, float]]:
        """For just the targets that it has learnt."""
        return {
            name: insight.ranked_shares(self.model.inputs, growth)
            for (name, verdict), growth in zip(self.verdicts.items(), self.error_growth.T, strict=True)
            if verdict.has_skill
        }

    @cached_property
    def sample(self) -> Array:
        """The values of some rows of the table, or of all if they are few."""
        schema = self.model.schema
        rows = insight.some_of(self.dataset.rows, np.clip(_SAMPLE_CELLS / len(schema.columns), 200, _SAMPLE_ROWS))
        return np.asarray(schema.inputs(values_of(schema.columns, self.dataset.inputs, rows)).given)

    @cached_property
    def point(self) -> Array:
        """A typical row, at which a surface holds the other inputs."""
        point, schema = typical_point(self.model), self.model.schema
        if self.model.domain:
            return point
        is_label = [isinstance(column, Category) for column in schema.columns]
        return np.where(is_label, point, np.median(schema.inputs(self.sample).filled, axis=0))

    def _ranked(self, target: str, least_share: float = 0) -> list[int]:
        """The places of the inputs that matter most. A target that it has not learnt has none."""
        shares = self.importance_by_target[target] if self.verdicts[target].has_skill else {}
        names = [name for k, name in enumerate(list(shares)[:_MOST_RESPONSES]) if k < 2 or shares[name] >= least_share]
        return list(map(self.model.inputs.index, names))

    def responses(self, target: str) -> list[insight.Response]:
        """For the inputs that matter most to it. Each has the results of every target or class."""
        rows = insight.representatives(self.model, self.sample)
        return [insight.response(self.model, self.sample, rows, k) for k in self._ranked(target)]

    def surfaces(self, target: str) -> list[Surface]:
        """For the pairs of inputs that act together most strongly on it."""
        model, ranked, k = self.model, self._ranked(target, _LEAST_PAIRED_SHARE), self.model.targets.index(target)
        results = slice(None) if isinstance(model.head, Classes) else slice(k, k + 1)
        pairs = insight.strongest_pairs(model, self.sample, ranked, results)[:_MOST_SURFACES]
        settings = {c: insight.settings_in(model, self.sample, c, 31) for c in ranked}
        return [surface_over(model, self.point, (a, b), (settings[a], settings[b])) for a, b in pairs]

    def held_out(self) -> pd.DataFrame:
        """Each test row's prediction by a model that had not seen it. The index is the row's place in its table."""
        test, columns = self.predictions["test"], dict[str, Any]()
        if test.truth.ndim == 1:
            labels, name = np.array(self.names, object), self.model.targets[0]
            columns |= {f"actual {name}": labels[test.truth], f"predicted {name}": labels[test.named]}
            columns |= {f"probability {label}": shares for label, shares in zip(labels, test.outputs.T, strict=False)}
        else:
            for k, name in enumerate(self.names):
                columns |= {f"actual {name}": test.truth[:, k], f"predicted {name}": test.outputs[:, k]}
                for j, end in enumerate(("low", "high") if len(test.bounds) else ()):
                    columns[f"{LEVEL:.0%} {end} {name}"] = test.bounds[:, j, k]
        if self.method == "cross_validation":
            columns["fold"] = test.rounds[:, 1] + 1
        if test.repeats > 1:
            columns["repeat"] = test.rounds[:, 0] + 1
        return pd.DataFrame(columns, index=test.rows)

    def summary(self, spell: Spelling = as_keyword) -> dict[str, Any]:
        """What `halfmoon fit --json` prints."""
        dataset, model = self.dataset, self.model
        return {
            "task": dataset.task,
            "rows": len(dataset.rows),
            "inputs": model.inputs,
            "targets": model.targets,
            "left_out": {name: reason.worded(spell=spell) for name, reason in dataset.left_out.items()},
            "rows_without_target": len(dataset.table) - len(dataset.rows),
            "notices": [notice.worded(spell=spell) for notice in dataset.notices],
            "method": self.method,
            "by_time": self.by_time,
            "groups": int(dataset.groups.max()) + 1,
            "refitted": self.refitted,
            **self.scores,
            "uncertainty": {name: verdict.ranges for name, verdict in self.verdicts.items()},
            "has_skill": {name: verdict.has_skill for name, verdict in self.verdicts.items()},
            "importance": self.importance,
            "importance_by_target": self.importance_by_target,
            "threshold": self.threshold,
            "interval_coverage": self.coverage,
            "networks": len(model.networks),
        }

    def write_report(
        self, path: PathLike, language: str = "en", *, spell: Spelling = as_keyword, progress: bool | Monitor = True
    ) -> None:
        """A self-contained HTML page, with its figures and their numbers in a folder beside it.

        `spell` writes the options that a notice names.
        """
        from halfmoon.evaluation.report import write_report  # Matplotlib takes half a second

        language = checks.choice("language", language, LANGUAGES)
        with watching(progress, "report", language) as monitor:
            write_report(self, Path(path), language, spell, monitor)

    def _table(self) -> list[list[object]]:
        measures = [key for key in _MEASURES if key in self.scores["test"]]
        rows: list[list[object]] = [["", *(_MEASURES[key] for key in measures)]]
        for part, scores in self.scores.items():
            heading = "these rows" if self.is_given and part == "test" else _PARTS.get(part, part)
            each = scores["by_target"] if len(self.model.targets) > 1 else {"": scores}
            for name, own in each.items():
                cells = (amount((scores | own)[key], 12 if key == "rows" else 4) for key in measures)
                rows.append([f"{heading}: {name}" if name else heading, *cells])
        return rows

    def _figures(self) -> dict[str, Drawing]:
        from halfmoon.evaluation.report import drawings

        return drawings(self)
