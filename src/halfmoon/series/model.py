"""A fitted forecaster or simulator, which takes a table of the past and gives what follows."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from halfmoon import checks
from halfmoon.checks import Array
from halfmoon.errors import InputError
from halfmoon.files import PathLike
from halfmoon.messages import Cell, Message, Option, in_turn, listed
from halfmoon.narx import Windows
from halfmoon.options.reading import Reading
from halfmoon.series.intervals import Intervals
from halfmoon.series.predictor import Predictor
from halfmoon.series.record import Record, Signals
from halfmoon.series.schema import Placed, SeriesSchema
from halfmoon.tables.reading import as_table
from halfmoon.tables.table import Table
from halfmoon.tables.writing import Output

Prepared = list[tuple[Predictor, Signals]]

_RANGE_MARGIN = 0.1  # of a known input's training range, before it earns a caution
_RECENT, _MOST_MISSED = 8, 6  # by chance, six of eight values miss their 90% intervals once in 40,000 times
_FAR = 3  # times the widest interval


def dated_output(frame: pd.DataFrame) -> Output:
    """Times that are all at midnight are written as dates."""
    frame = frame.copy()
    for c in np.flatnonzero([dtype.kind == "M" for dtype in frame.dtypes]):
        if (frame.iloc[:, c] == frame.iloc[:, c].dt.normalize()).all():
            frame.isetitem(c, frame.iloc[:, c].dt.date)
    return Output(None, frame)


class Forecast(NamedTuple):
    """`rows` are those of the table that were waiting for it. There are none if it continues the table's times."""

    frame: pd.DataFrame  # the predictions, their intervals, and a caution
    places: pd.DataFrame  # the time and the series of each
    rows: Array

    @property
    def dated(self) -> pd.DataFrame:
        return pd.concat([self.places, self.frame], axis=1)

    def output(self, table: Table) -> Output:
        """For a file: beside the table's own rows, if it has them."""
        return Output(table, self.frame, self.rows) if len(self.rows) else dated_output(self.dated)


@dataclass(frozen=True, eq=False, repr=False)
class SeriesModel:
    """`predict` and its like take a DataFrame or the path of a file: the past, and then rows whose target is blank.

    They give those rows' values. Without such rows, a forecaster continues the times for `horizon` steps.
    """

    schema: SeriesSchema
    horizon: int | None  # None for a system, which runs for any length
    predictors: tuple[Predictor, ...]
    intervals: tuple[Intervals, ...]  # one for each target
    ranges: Array  # (2, targets and known inputs): the least and the greatest in training
    longest: int  # the rows of the longest series in training
    reading: dict[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        length = f"{self.horizon} steps ahead" if self.horizon else "in free run"
        return f"<SeriesModel of {', '.join(self.targets)}, {length}: {', '.join(self.members)}>"

    @property
    def targets(self) -> list[str]:
        return list(self.schema.targets)

    @property
    def known(self) -> list[str]:
        """The inputs that must be given for the rows ahead."""
        return [one.name for one in self.schema.known]

    @property
    def inputs(self) -> list[str]:
        return [one.name for one in (*self.schema.known, *self.schema.past)]

    @property
    def seasons(self) -> list[int]:
        return sorted({season for one in self.predictors for season in one.pattern.seasons})

    @property
    def lags(self) -> list[int]:
        return sorted({lag for one in self.predictors for lag in one.pattern.lags})

    @property
    def members(self) -> list[str]:
        return list(dict.fromkeys(name for one in self.predictors for name in one.members))

    @property
    def history(self) -> int:
        """How many of the last rows a forecast reads."""
        return min(max(one.reach for one in self.predictors), self.longest)

    @property
    def _least_past(self) -> int:
        return min(max(self.lags + self.seasons + [1]), self.history)

    def predict(self, x: Any) -> Array:
        """(rows,); for several targets, (rows, targets)."""
        record, rows = self._wanted(self.read(x))
        return self._squeezed(self._bounds(record, rows, self._prepared(record), level=0.5)[0])

    def predict_interval(self, x: Any, level: float = 0.9) -> tuple[Array, Array]:
        """Lower and upper bounds that hold the true value at about this share of origins."""
        record, rows = self._wanted(self.read(x))
        _, low, high = self._bounds(record, rows, self._prepared(record), level)
        return self._squeezed(low), self._squeezed(high)

    def predict_frame(self, x: Any, level: float = 0.9) -> pd.DataFrame:
        """Each row's time and series, the predictions, their intervals, and a caution on each doubtful row."""
        forecast = self.forecast(self.read(x), level)
        if isinstance(x, pd.DataFrame | pd.Series) and len(forecast.rows):
            return forecast.dated.set_axis(x.index[forecast.rows])
        return forecast.dated

    def save(self, path: PathLike) -> None:
        from halfmoon.model import archive
        from halfmoon.series.storage import document_of  # it imports this module

        archive.write(path, document_of(self))

    def exported(self, to: str, stem: str) -> str:
        from halfmoon.series.export import source_code

        return source_code(self, to, stem)

    def read(self, x: Any) -> Placed:
        table = as_table(x, Reading(names=tuple(self.schema.names), fitted=self.reading))
        if len(table.names) == len(self.schema.names) == 1:  # a bare column may have any name
            table = replace(table, names=self.schema.names)
        placed = self.schema.with_sentinels(table, *self.ranges).place(table)
        return placed.continued(self.horizon) if self.horizon and not (self.known or len(placed.waiting())) else placed

    def forecast(self, placed: Placed, level: float = 0.9, language: str = "en") -> Forecast:
        record, rows = self._wanted(placed)
        prepared = self._prepared(record)
        bounds, columns = self._bounds(record, rows, prepared, level), dict[str, Array]()
        for k, name in enumerate(self.targets):
            headings = f"predicted {name}", f"{100 * level:g}% low {name}", f"{100 * level:g}% high {name}"
            columns |= dict(zip(headings, bounds[:, :, k], strict=True))
        frame = pd.DataFrame(columns | {"caution": self._cautions(record, rows, prepared, language)})
        return Forecast(frame, self.schema.places(placed, rows), placed.waiting())

    def _squeezed(self, values: Array) -> Array:
        return values[:, 0] if len(self.targets) == 1 else values

    def _wanted(self, placed: Placed) -> tuple[Record, Array]:
        """The record, and its rows to forecast, once it is clear that they can be."""
        record, waiting = placed.record, placed.waiting()
        rows = placed.rows[waiting] if len(waiting) else record.ahead().rows()
        if not len(rows):
            problem = "no row is waiting for a value. After the past, add rows with the known inputs and no {target!r}"
            raise InputError(problem, target=self.targets[0])
        steps = int((rows - record.ends[rows]).max()) + 1
        if self.horizon and steps > self.horizon:
            raise InputError(
                "the last row is {steps:,} steps after the last value, and the model was fitted and tested for "
                "{horizon:,}; fit it again with {option}",
                steps=steps,
                horizon=self.horizon,
                option=Option("horizon", steps),
            )
        given, needed = int((record.ends - record.firsts).max()), self._least_past
        if self.horizon and given < needed:
            problem = "the model needs the last {needed:,} steps of the past, and the table has {given:,}"
            raise InputError(problem, needed=needed, given=given)
        is_blank = np.isnan(record.values[rows, record.targets :][:, : record.known]).all(axis=0)
        if is_blank.any():
            name = self.schema.known_names[is_blank.argmax()]
            problem = "the model takes {name!r} as known ahead, but it is blank in the rows to forecast"
            raise InputError(problem, cell=Cell(name), name=name)
        return record, rows

    def floors(self) -> Array:
        """A target that was never negative is never forecast so."""
        return np.where(self.ranges[0, : len(self.targets)] >= 0, 0, -np.inf)

    def _prepared(self, record: Record) -> Prepared:
        """Each predictor, able to forecast this record's series, with what it reads of them."""
        knowing = [predictor.knowing(record) for predictor in self.predictors]
        return [(own, own.signals(record)) for own in knowing]

    def _bounds(self, record: Record, rows: Array, prepared: Prepared, level: float) -> Array:
        """(3, rows, targets): the predictions, and the lower and upper ends of their intervals."""
        level = checks.number("level", level, above=0, below=1)
        windows = record.ahead()
        picked, steps = np.searchsorted(windows.rows(), rows), rows - record.ends[rows]
        margins, parts = np.column_stack([one.margins(steps, level) for one in self.intervals]), []
        for own, signals in prepared:
            scaled, margin = own.run(signals, signals.moved(windows))[picked], margins[:, own.targets]
            parts.append([own.scaling.decode(scaled + sign * margin, record.series[rows]) for sign in (0, -1, 1)])
        return np.asarray(np.maximum(np.concatenate(parts, axis=2), self.floors()))

    def _cautions(self, record: Record, rows: Array, prepared: Prepared, language: str) -> Array:
        low, high = self.ranges[:, record.targets :]
        known, margin = record.values[rows, record.targets :][:, : record.known], _RANGE_MARGIN * (high - low)
        is_outside = (known < low - margin) | (known > high + margin)
        is_short = (record.ends - record.firsts)[rows] < self.history
        is_astray = np.isin(record.series[rows], self._astray(record, prepared))
        marks = np.column_stack([is_outside, np.isnan(known), is_short, is_astray])
        cautions = np.full(len(rows), "", object)
        for marked in np.unique(marks[marks.any(axis=1)], axis=0):
            cautions[(marks == marked).all(axis=1)] = self._caution(marked).worded(language)
        return cautions

    def _caution(self, marks: Array) -> Message:
        names = np.array(self.schema.known_names, object)
        outside, blank = (list(dict.fromkeys(names[marked])) for marked in marks[:-2].reshape(2, -1))
        parts = [
            (outside, Message("outside the training range: {names}", names=listed(outside))),
            (blank, Message("filled in: {names}", names=listed(blank))),
            (marks[-2], Message("the past is shorter than the model reads")),
            (marks[-1], Message("the model would have missed the latest values badly; check them, or fit it again")),
        ]
        return cast(Message, in_turn(message for is_on, message in parts if is_on))

    def _astray(self, record: Record, prepared: Prepared) -> Array:
        """The series whose last values, each forecast a step ahead, mostly miss their intervals; or one does by far."""
        rows = np.arange(len(record))
        is_recent = (record.ends - _RECENT <= rows) & record.is_measured & (rows - record.firsts >= self._least_past)
        rows = np.flatnonzero(is_recent)
        if not self.horizon or not len(rows):
            return np.empty(0, int)
        parts = []
        for own, signals in prepared:
            windows = signals.moved(Windows(rows, np.ones_like(rows)))
            parts.append(np.abs(own.run(signals, windows) - signals.truth[windows.starts]))
        misses, step = np.hstack(parts), np.zeros(1, int)
        usual, rare = (np.concatenate([one.margins(step, level) for one in self.intervals]) for level in (0.9, 0.999))
        counts = pd.DataFrame(np.hstack([misses > usual + 1e-6, misses > _FAR * rare + 1e-6]))
        counts = counts.groupby(record.series[rows]).sum()
        return np.asarray(counts.index[(counts >= np.repeat([_MOST_MISSED, 1], len(usual))).any(axis=1)])
