"""A model together with an honest account of it: scores on rows that took no part in its training."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from halfmoon import checks
from halfmoon.checks import Array
from halfmoon.errors import InputError
from halfmoon.evaluation.scores import Predictions, score
from halfmoon.evaluation.trials import Judge, TestTable, Trial, importance, start_errors
from halfmoon.files import PathLike
from halfmoon.fitting import Fitted, Fitter, fitter_for
from halfmoon.model import Model
from halfmoon.tables.roles import Dataset
from halfmoon.tables.splits import Split

TEST_SHARE, FITNET_TEST_SHARE = 0.2, 0.15
FEWEST_TEST_ROWS = 30
FOLDS = 5


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    model: Model  # the one to keep
    refitted: bool  # whether it has since trained on the test rows too
    scored: Fitted  # the one whose training scores and curves are given
    dataset: Dataset
    method: str  # held_out, cross_validation or test_file
    by_time: bool
    names: list[Any]  # of the targets; or of every class
    predictions: dict[str, Predictions]  # for train and test; and where they exist, validation and cross_validation
    scores: dict[str, dict[str, Any]]  # for those, and for the linear baseline on the test rows
    importance: dict[str, float]  # each input's share, the largest first
    coverage: float | None  # of the 90% intervals on the test rows
    start_errors: Array  # on held-out rows, of each network alone and then of their committee
    shared_rows: int  # of a test file, left out of training because their inputs are in it

    def __repr__(self) -> str:
        test = self.scores["test"]
        return (
            f"<Evaluation of {self.model}: "
            + ", ".join(f"{k} {test[k]:.4g}" for k in ("rmse", "accuracy") if k in test)
            + ">"
        )

    @property
    def beats_baseline(self) -> bool:
        """By at least 2% of the baseline's error, for every target."""
        ours, theirs = self.scores["test"], self.scores["baseline"]
        if "accuracy" in ours:
            return bool(1 - ours["accuracy"] < 0.98 * (1 - theirs["accuracy"]))
        return all(ours["by_target"][name]["rmse"] < 0.98 * theirs["by_target"][name]["rmse"] for name in self.names)

    def summary(self) -> dict[str, Any]:
        """What `halfmoon fit --json` prints."""
        dataset, model = self.dataset, self.model
        facts = {"task": dataset.task, "rows": len(dataset.rows), "inputs": model.inputs, "targets": model.targets}
        facts |= {"left_out": dataset.left_out, "rows_without_target": len(dataset.table) - len(dataset.rows)}
        facts |= {"method": self.method, "by_time": self.by_time, "refitted": self.refitted, **self.scores}
        return facts | {
            "importance": self.importance,
            "interval_coverage": self.coverage,
            "networks": len(model.networks),
        }

    def write_report(self, path: PathLike, language: str = "en") -> None:
        """A self-contained HTML page, with its figures in a folder beside it."""
        from halfmoon.evaluation.report import write_report  # Matplotlib takes half a second

        write_report(self, Path(path), checks.choice("language", language, ("en", "zh")))


def split_for(fitter: Fitter, share: float | None) -> Split | None:
    """The training and test rows, or None if the test rows would be too few to mean much."""
    usual = FITNET_TEST_SHARE if fitter.preset else TEST_SHARE
    split = fitter.splitter.hold_out(usual if share is None else checks.number("split", share, above=0, below=1))
    return split if len(np.unique(fitter.splitter.groups[split[1]])) >= FEWEST_TEST_ROWS or fitter.preset else None


def evaluate(
    x: Any,
    y: Any = None,
    *,
    test: Any = None,
    test_sheet: str | None = None,
    split: float | None = None,
    refit: bool = True,
    **options: Any,
) -> Evaluation:
    """As `fit`, and score the result on a share `split` of the rows (a fifth), or on `test`: a table, or (x, y).

    Too few test rows bring cross-validation instead. With `refit`, the chosen networks then train again on all of `x`.
    """
    return evaluate_with(fitter_for(x, y, options), test, test_sheet, split, refit)


def evaluate_with(fitter: Fitter, test: Any, test_sheet: str | None, share: float | None, refit: bool) -> Evaluation:
    dataset, everything = fitter.dataset, np.arange(len(fitter.dataset.rows))
    if test is not None and share is not None:
        raise InputError("pass --test or --split, not both")
    outside = None if test is None else TestTable(dataset, fitter, test, test_sheet)
    split = None if outside else split_for(fitter, share)
    training = outside.unshared if outside else split[0] if split else everything
    crossed = len(outside.rows if outside else split[1] if split else []) < FEWEST_TEST_ROWS
    refit = refit and split is not None and not fitter.preset
    if limit := fitter.wishes.time_limit:
        fitter = replace(fitter, wishes=replace(fitter.wishes, time_limit=limit / (1 + FOLDS * crossed + 0.6 * refit)))

    def trial(fitted: Fitted, part: Array) -> Trial:
        rows = dataset.rows[part]
        return Trial(fitted, fitted.model.encoder.values_in(dataset, rows), dataset.targets, rows)

    scored = fitter.fit(training)
    trials = {"train": [trial(scored, training)]}
    if fitter.preset:
        checked = np.isin(np.arange(len(training)), scored.found.held_out)
        trials = {"train": [trial(scored, training[~checked])], "validation": [trial(scored, training[checked])]}
    if crossed:
        folds = fitter.splitter.within(training).folds(FOLDS)
        trials["cross_validation" if outside or split else "test"] = [
            trial(fitter.fit(training[a]), training[b]) for a, b in folds
        ]
    if outside:
        trials["test"] = [Trial(scored, outside.values_for(scored.model), outside.targets, outside.rows)]
    elif split:
        trials["test"] = [trial(scored, split[1])]
    final = fitter.refit(scored, everything) if refit else None

    judge = Judge(dataset, [field for one in trials["test"] for field in one.targets], fitter.class_weight is not None)
    predictions = {name: Predictions.joined([judge.predictions(one) for one in some]) for name, some in trials.items()}
    baseline = Predictions.joined([judge.predictions(one, linear=True) for one in trials["test"]])
    return Evaluation(
        model=final or scored.model,
        refitted=final is not None or not (outside or split),
        scored=scored,
        dataset=dataset,
        method="test_file" if outside else "held_out" if split else "cross_validation",
        by_time=fitter.splitter.times is not None and not outside,
        names=judge.names,
        predictions=predictions,
        scores={name: score(part, judge.names) for name, part in (predictions | {"baseline": baseline}).items()},
        importance=importance(trials["test"]),
        coverage=judge.coverage(trials["test"]),
        start_errors=start_errors(trials["test"][0]),
        shared_rows=len(everything) - len(training) if outside else 0,
    )
