"""What `evaluate` returns. It holds every number, and pages only draw them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from halfmoon import checks
from halfmoon.dataset import Dataset
from halfmoon.dataset.fields import spaced
from halfmoon.evaluation import insight
from halfmoon.evaluation.plans import Plan
from halfmoon.evaluation.predictions import Predictions, Verdict
from halfmoon.files import PathLike
from halfmoon.messages import LANGUAGES
from halfmoon.model import Model
from halfmoon.model.schema import Category
from halfmoon.search.observations import values_of
from halfmoon.training.run import Run

LEVEL = 0.9  # of the intervals whose coverage is checked
MOST_RESPONSES = 8


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    model: Model  # the one to keep
    dataset: Dataset
    plan: Plan
    predictions: dict[str, Predictions]  # for train, test, the baselines and any validation or cross_validation
    verdicts: dict[str, Verdict]  # by target
    importance: dict[str, float]  # each input's share, the largest first; empty if the model has no skill
    curve: Run | None  # of one of the model's networks

    def __repr__(self) -> str:
        measure = self.model.head.measure
        return f"<Evaluation of {self.model}: {measure} {self.scores['test'][measure]:.4g}>"

    @property
    def method(self) -> str:
        return self.plan.method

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

    @property
    def coverage(self) -> float | None:
        """The share of test rows within their 90% intervals."""
        shares = self.predictions["test"].coverage()
        return None if shares is None else float(shares.mean())

    @cached_property
    def responses(self) -> list[insight.Response]:
        """For the inputs that matter most."""
        values = values_of(self.model.schema.columns, self.dataset.inputs, spaced(self.dataset.rows, 2000))
        ranked = list(self.importance)[:MOST_RESPONSES]
        return [insight.response(self.model, values, self.model.inputs.index(name)) for name in ranked]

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
                for end, bounds in zip(("low", "high"), test.bounds[:, :, k].T, strict=True):
                    columns[f"{LEVEL:.0%} {end} {name}"] = bounds
        if self.method == "cross_validation":
            columns["fold"] = test.rounds[:, 1] + 1
        if test.repeats > 1:
            columns["repeat"] = test.rounds[:, 0] + 1
        return pd.DataFrame(columns, index=test.rows)

    def summary(self) -> dict[str, Any]:
        """What `halfmoon fit --json` prints."""
        dataset, model = self.dataset, self.model
        return {
            "task": dataset.task,
            "rows": len(dataset.rows),
            "inputs": model.inputs,
            "targets": model.targets,
            "left_out": {name: str(reason) for name, reason in dataset.left_out.items()},
            "rows_without_target": len(dataset.table) - len(dataset.rows),
            "notices": [str(notice) for notice in dataset.notices],
            "method": self.method,
            "by_time": self.by_time,
            "groups": int(dataset.groups.max()) + 1,
            "refitted": self.refitted,
            **self.scores,
            "uncertainty": {name: verdict.ranges for name, verdict in self.verdicts.items()},
            "has_skill": {name: verdict.has_skill for name, verdict in self.verdicts.items()},
            "importance": self.importance,
            "interval_coverage": self.coverage,
            "networks": len(model.networks),
        }

    def write_report(self, path: PathLike, language: str = "en") -> None:
        """A self-contained HTML page, with its figures in a folder beside it."""
        from halfmoon.evaluation.report import write_report  # Matplotlib takes half a second

        write_report(self, Path(path), checks.choice("language", language, LANGUAGES))
