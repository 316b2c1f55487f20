"""From a record to forecasts: scale it, run each member, and blend them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from halfmoon.checks import Array
from halfmoon.narx import Windows
from halfmoon.program import Matrix
from halfmoon.series.direct import Direct
from halfmoon.series.patterns import Pattern
from halfmoon.series.record import Record, Signals, order_about, signals_of
from halfmoon.series.recurrent import Recurrent

Member = Recurrent | Direct

_FEWEST_FOR_SPREAD = 5


def bent(y: Matrix, knee: float) -> Matrix:
    return np.arcsinh(y / knee) if knee else y


def unbent(z: Matrix, knee: float) -> Matrix:
    return knee * np.sinh(np.minimum(np.maximum(z, -300), 300)) if knee else z


@dataclass(frozen=True, eq=False)
class LevelScaling:
    """A target becomes (asinh(y / knee) - centre) / spread, or without the asinh if the knee is 0."""

    knee: float
    centres: Array  # (series, targets), with NaN for a series that was not seen; or one row that all share
    spreads: Array
    is_shared: bool
    input_centres: Array
    input_gains: Array  # 0 for an input that never changed

    @classmethod
    def of(cls, record: Record, knee: float, is_shared: bool) -> "LevelScaling":
        inputs = pd.DataFrame(record.values[:, record.targets :])
        gains = (1 / inputs.std().where(inputs.max() > inputs.min())).fillna(0).to_numpy()
        none = np.empty((0, record.targets))
        scaling = cls(knee, none, none, is_shared, inputs.mean().fillna(0).to_numpy(), gains)
        return scaling.extended(record)

    def extended(self, record: Record) -> "LevelScaling":
        """With the centre and spread of any of this record's series that it lacks.

        A series too short or too flat to show its spread is taken to vary as the others do, for its size.
        """
        series = np.zeros_like(record.series) if self.is_shared else record.series
        targets = pd.DataFrame(bent(record.values[:, : record.targets], self.knee)).groupby(series)
        lines = range(max(len(self.centres), series.max() + 1))
        centres = pd.DataFrame(self.centres).reindex(lines).fillna(targets.mean().fillna(0))
        sizes, own = centres.abs(), targets.std().reindex(lines)
        own = own.where(own > 1e-12 * sizes)
        spreads = pd.DataFrame(self.spreads).reindex(lines).fillna(own.where(targets.count() >= _FEWEST_FOR_SPREAD))
        usual = (spreads / sizes).median() * sizes
        spreads = spreads.fillna(usual.where((usual > 0) & (usual < np.inf))).fillna(own).fillna(1)
        return replace(self, centres=centres.to_numpy(), spreads=spreads.where(centres.notna()).to_numpy())

    def _lines(self, series: Array) -> Array:
        """A series that begins later than any it knows is never forecast, so any line will do."""
        return np.asarray(np.minimum(series, len(self.centres) - 1))

    def encode(self, targets: Array, series: Array) -> Array:
        lines = self._lines(series)
        return np.asarray((bent(targets, self.knee) - self.centres[lines]) / self.spreads[lines])

    def decode(self, scaled: Array, series: Array) -> Array:
        lines = self._lines(series)
        return np.asarray(unbent(scaled * self.spreads[lines] + self.centres[lines], self.knee))

    def signals(self, record: Record, pattern: Pattern, reach: int) -> Signals:
        """The columns are the targets, the known inputs, the waves' sines, their cosines, and the other inputs."""
        targets = self.encode(record.values[:, : record.targets], record.series)
        inputs = (record.values[:, record.targets :] - self.input_centres) * self.input_gains
        angles = 2 * np.pi * (record.positions[:, None] / np.array(pattern.waves) % 1)
        waves = np.hstack([np.sin(angles), np.cos(angles)]).round(8)  # or the search could split on rounding errors
        columns = [targets, inputs[:, : record.known], waves, inputs[:, record.known :]]
        return signals_of(np.hstack(columns), record, pattern.season, reach)


@dataclass(frozen=True, eq=False)
class Predictor:
    """Of one target of a forecast, or of all those of a system."""

    target: int | None  # which; None for all
    scaling: LevelScaling
    pattern: Pattern
    members: dict[str, Member]
    weights: dict[str, Array]  # each member's share at each step; the last holds for all later steps
    leash: float  # no member may stray further than this from the last value, in spreads

    @property
    def reach(self) -> int:
        return max(member.reach for member in self.members.values())

    @property
    def targets(self) -> list[int]:
        return list(range(self.scaling.centres.shape[1])) if self.target is None else [self.target]

    def columns(self, record: Record) -> list[int]:
        """The record's, in the order of its view."""
        columns = record.values.shape[1]
        return list(range(columns)) if self.target is None else order_about(self.target, record.targets, columns)

    def view(self, record: Record) -> Record:
        return record if self.target is None else record.about(self.target)

    def signals(self, record: Record) -> Signals:
        return self.scaling.signals(self.view(record), self.pattern, self.reach)

    def knowing(self, record: Record) -> "Predictor":
        """Able to forecast every series that this record has the past of."""
        return replace(self, scaling=self.scaling.extended(self.view(record)))

    def weighted(self, weights: dict[str, Array]) -> "Predictor":
        """With only the members that have some weight."""
        weights = {name: shares for name, shares in weights.items() if shares.any()}
        return replace(self, members={name: self.members[name] for name in weights}, weights=weights)

    def run_each(self, signals: Signals, windows: Windows) -> dict[str, Array]:
        """Each member's scaled forecasts, for windows of the signals."""
        last = np.repeat(signals.values[windows.starts - 1, : signals.truth.shape[1]], windows.lengths, axis=0)
        bounds = last - self.leash, last + self.leash
        return {name: np.clip(member.run(signals, windows), *bounds) for name, member in self.members.items()}

    def run(self, signals: Signals, windows: Windows) -> Array:
        return blended(self.run_each(signals, windows), self.weights, windows.steps())

    def predict(self, record: Record, windows: Windows) -> Array:
        """(rows of the windows, its targets), in their own units."""
        signals = self.signals(record)
        return self.scaling.decode(self.run(signals, signals.moved(windows)), record.series[windows.rows()])


def blended(forecasts: dict[str, Array], weights: dict[str, Array], steps: Array) -> Array:
    return np.asarray(
        sum(shares.take(steps, mode="clip")[:, None] * forecasts[name] for name, shares in weights.items())
    )
