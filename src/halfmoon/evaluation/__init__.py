"""A model together with an honest account of it: scores on rows that took no part in its training."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from halfmoon import checks
from halfmoon.checks import Array
from halfmoon.errors import InputError
from halfmoon.evaluation import insight
from halfmoon.evaluation.scores import Predictions, score
from halfmoon.files import PathLike
from halfmoon.fitting import Fitted, Fitter, fitter_for
from halfmoon.model import Model
from halfmoon.model.encoder import Category
from halfmoon.tables.reading import as_table
from halfmoon.tables.roles import MIN_ROWS, Dataset, Field, read_field
from halfmoon.tables.splits import Split, row_hashes

TEST_SHARE, FITNET_TEST_SHARE = 0.2, 0.15
FEWEST_TEST_ROWS = 30
FOLDS = 5
LEVEL = 0.9  # of the intervals whose coverage is checked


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
        from halfmoon.report.fit import write_report

        write_report(self, Path(path), checks.choice("language", language, ("en", "zh")))


class _Trial(NamedTuple):
    """A model, and rows that it has not seen."""

    fitted: Fitted
    values: list[Array]
    targets: list[Field]
    rows: Array


def split_for(fitter: Fitter, share: float | None) -> Split | None:
    """The training and test rows, or None if the test rows would be too few to mean much."""
    usual = FITNET_TEST_SHARE if fitter.preset else TEST_SHARE
    split = fitter.splitter.hold_out(usual if share is None else checks.number("split", share, above=0, below=1))
    return split if len(np.unique(fitter.splitter.groups[split[1]])) >= FEWEST_TEST_ROWS or fitter.preset else None


def evaluate(
    x: Any, y: Any = None, *, test: Any = None, split: float | None = None, refit: bool = True, **options: Any
) -> Evaluation:
    """As `fit`, and score the result on a share `split` of the rows (a fifth), or on the table `test`.

    Too few test rows bring cross-validation instead. With `refit`, the chosen networks then train again on all of `x`.
    """
    return evaluate_with(fitter_for(x, y, options), test, split, refit)


def evaluate_with(fitter: Fitter, test: Any, share: float | None, refit: bool) -> Evaluation:
    dataset, everything = fitter.dataset, np.arange(len(fitter.dataset.rows))
    if test is not None and share is not None:
        raise InputError("pass --test or --split, not both")
    outside = None if test is None else _Outside(dataset, fitter, test)
    split = None if outside else split_for(fitter, share)
    training = outside.unshared if outside else split[0] if split else everything
    crossed = not fitter.preset and (len(outside.rows) < FEWEST_TEST_ROWS if outside else not split)
    refit = refit and split is not None and not fitter.preset
    if limit := fitter.wishes.time_limit:
        fitter = replace(fitter, wishes=replace(fitter.wishes, time_limit=limit / (1 + FOLDS * crossed + 0.6 * refit)))

    def trial(fitted: Fitted, part: Array) -> _Trial:
        rows = dataset.rows[part]
        return _Trial(fitted, fitted.model.encoder.values_in(dataset, rows), dataset.targets, rows)

    scored = fitter.fit(training)
    trials = {"train": [trial(scored, training)]}
    if fitter.preset:
        checked = np.isin(np.arange(len(training)), scored.found.held_out)
        trials = {"train": [trial(scored, training[~checked])], "validation": [trial(scored, training[checked])]}
    if crossed:
        folds = fitter.splitter.within(training).folds(FOLDS)
        trials["cross_validation" if outside else "test"] = [
            trial(fitter.fit(training[a]), training[b]) for a, b in folds
        ]
    if outside:
        trials["test"] = [_Trial(scored, outside.values_for(scored.model), outside.targets, outside.rows)]
    elif split:
        trials["test"] = [trial(scored, split[1])]
    final = fitter.refit(scored, everything) if refit else None

    judge = _Judge(dataset, [field for one in trials["test"] for field in one.targets], fitter.class_weight is not None)
    predictions = {name: Predictions.joined([judge.predictions(one) for one in some]) for name, some in trials.items()}
    baseline = Predictions.joined([judge.predictions(one, linear=True) for one in trials["test"]])
    return Evaluation(
        model=final or scored.model,
        refitted=final is not None or (crossed and not outside),
        scored=scored,
        dataset=dataset,
        method="test_file" if outside else "held_out" if split else "cross_validation",
        by_time=fitter.splitter.times is not None and not outside,
        names=judge.names,
        predictions=predictions,
        scores={name: score(part, judge.names) for name, part in (predictions | {"baseline": baseline}).items()},
        importance=_importance(trials["test"]),
        coverage=judge.coverage(trials["test"]),
        start_errors=_start_errors(trials["test"][0]),
        shared_rows=len(everything) - len(training) if outside else 0,
    )


class _Outside:
    """A table of test rows. It is read before any training, so that a fault in it costs no time."""

    def __init__(self, dataset: Dataset, fitter: Fitter, test: Any) -> None:
        self._table = as_table(test, replace(dataset.table.reading, sheet=None, header=None), "test")
        encoder, _ = fitter.prepare(np.arange(len(dataset.rows)))
        places = encoder.locate(self._table, encoder.targets)
        self.targets = [read_field(self._table, c, "text" if encoder.classes else "number") for c in places]
        self.rows = np.flatnonzero(np.all([field.present for field in self.targets], axis=0))
        if not len(self.rows):
            raise InputError(f"no row of the test table has a value of {encoder.targets[0].name!r}")
        ours = encoder.values_in(dataset, dataset.rows)
        theirs = [column[self.rows] for column in encoder.read(self._table, encoder.inputs)]
        self.unshared = np.flatnonzero(~np.isin(row_hashes(ours), row_hashes(theirs)))
        if len(self.unshared) < MIN_ROWS:
            raise InputError("the test table holds the same inputs as the training table, so it can test nothing")

    def values_for(self, model: Model) -> list[Array]:
        return [column[self.rows] for column in model.read(self._table)]


class _Judge:
    """Puts the predictions of models that may know different classes on one footing."""

    def __init__(self, dataset: Dataset, test_targets: list[Field], balanced: bool) -> None:
        self._dataset, self._balanced = dataset, balanced
        self._classes: Category | None = None
        self.names: list[Any] = [field.name for field in dataset.targets]
        if dataset.targets[0].labels:
            known, labels = Category.learn(dataset.targets[0], dataset.rows), test_targets[0].labels or []
            strangers = [
                label
                for label, code in zip(labels, known.recode(np.arange(len(labels)), labels), strict=True)
                if code < 0
            ]
            self._classes = replace(known, labels=known.labels + strangers)
            self.names = self._classes.labels

    def predictions(self, trial: _Trial, linear: bool = False) -> Predictions:
        model = trial.fitted.model
        if linear:
            outputs = insight.linear_outputs(model, self._dataset, trial.fitted.rows, trial.values, self._balanced)
        else:
            outputs = model.evaluate(trial.values)
        if not self._classes:
            return Predictions(
                np.column_stack([field.values[trial.rows] for field in trial.targets]), outputs, trial.rows
            )
        shares, labels = np.zeros((len(outputs), len(self.names))), model.encoder.classes or []
        shares[:, self._classes.recode(np.arange(len(labels)), labels)] = outputs
        return Predictions(self._classes.values_of(trial.targets[0])[trial.rows], shares, trial.rows)

    def coverage(self, trials: list[_Trial]) -> float | None:
        if self._classes:
            return None
        pairs = ((self.predictions(one), one.fitted.model.margins(LEVEL)) for one in trials)
        return float(np.concatenate([np.abs(part.outputs - part.truth) <= margins for part, margins in pairs]).mean())


def _encoded_targets(trial: _Trial) -> Array:
    return trial.fitted.model.encoder.encode_targets(trial.targets, trial.rows)


def _importance(trials: list[_Trial]) -> dict[str, float]:
    growth = np.mean(
        [insight.importances(one.fitted.model, one.values, _encoded_targets(one)) for one in trials], axis=0
    )
    shares, names = np.maximum(growth, 0) / (np.maximum(growth, 0).sum() or 1), trials[0].fitted.model.inputs
    return {names[k]: float(shares[k]) for k in np.argsort(-growth, kind="stable")}


def _start_errors(trial: _Trial) -> Array:
    model, t = trial.fitted.model, _encoded_targets(trial)[:20_000]
    x = model.encoder.encode([column[:20_000] for column in trial.values])
    outputs = [network.predict(x) for network in model.networks]
    return np.sqrt([np.square(one - t).mean() for one in [*outputs, np.mean(outputs, axis=0)]])
