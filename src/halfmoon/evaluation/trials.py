"""Models tried on rows that they have not seen."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from halfmoon.checks import Array
from halfmoon.errors import InputError
from halfmoon.evaluation import insight
from halfmoon.evaluation.scores import Predictions
from halfmoon.fitting import Fitted, Fitter, joined
from halfmoon.model import Model
from halfmoon.model.encoder import Category
from halfmoon.tables.reading import as_table
from halfmoon.tables.roles import MIN_ROWS, Dataset, Field, read_field
from halfmoon.tables.splits import row_hashes

LEVEL = 0.9  # of the intervals whose coverage is checked


class Trial(NamedTuple):
    """A model, and rows that it has not seen."""

    fitted: Fitted
    values: list[Array]
    targets: list[Field]
    rows: Array


class TestTable:
    """A table of test rows. It is read before any training, so that a fault in it costs no time."""

    def __init__(self, dataset: Dataset, fitter: Fitter, test: Any, sheet: str | None) -> None:
        reading = replace(dataset.table.reading, sheet=sheet, header=None)
        if dataset.table.origin.lower().endswith(".mat"):
            reading = replace(reading, names=tuple(field.name for field in dataset.inputs + dataset.targets))
        self._table = joined(as_table(test[0]), test[1]) if isinstance(test, tuple) else as_table(test, reading, "test")
        encoder, _ = fitter.prepare(np.arange(len(dataset.rows)))
        apart = range(len(self._table.names) - self._table.joined, len(self._table.names))
        places = apart or encoder.locate(self._table, encoder.targets)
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


class Judge:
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

    def predictions(self, trial: Trial, linear: bool = False) -> Predictions:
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

    def coverage(self, trials: list[Trial]) -> float | None:
        if self._classes:
            return None
        pairs = ((self.predictions(one), one.fitted.model.margins(LEVEL)) for one in trials)
        return float(np.concatenate([np.abs(part.outputs - part.truth) <= margins for part, margins in pairs]).mean())


def _encoded_targets(trial: Trial) -> Array:
    return trial.fitted.model.encoder.encode_targets(trial.targets, trial.rows)


def importance(trials: list[Trial]) -> dict[str, float]:
    growth = np.mean(
        [insight.importances(one.fitted.model, one.values, _encoded_targets(one)) for one in trials], axis=0
    )
    shares, names = np.maximum(growth, 0) / (np.maximum(growth, 0).sum() or 1), trials[0].fitted.model.inputs
    return {names[k]: float(shares[k]) for k in np.argsort(-growth, kind="stable")}


def start_errors(trial: Trial) -> Array:
    model, t = trial.fitted.model, _encoded_targets(trial)[:20_000]
    x = model.encoder.encode([column[:20_000] for column in trial.values])
    outputs = [network.predict(x) for network in model.networks]
    return np.sqrt([np.square(one - t).mean() for one in [*outputs, np.mean(outputs, axis=0)]])
