"""From a table to a tested series model."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from halfmoon.errors import Doubt, InputError
from halfmoon.messages import Cell, Message, Option, listed
from halfmoon.monitor import Monitor
from halfmoon.options import names_in
from halfmoon.options.reading import Reading
from halfmoon.options.series import MAX_HORIZON, Forecasting
from halfmoon.recipe import Recipe
from halfmoon.series.backtest import Backtest, backtest_forecast, backtest_system
from halfmoon.series.intervals import Intervals
from halfmoon.series.model import SeriesModel
from halfmoon.series.plan import RECURRENT_SETTINGS, ForecastPlan
from halfmoon.series.record import Record
from halfmoon.series.roles import find_schema
from halfmoon.series.schema import Placed, SeriesSchema
from halfmoon.tables.reading import as_table
from halfmoon.tables.table import Table

FEWEST_ROWS, FEWEST_SYSTEM_ROWS = 10, 30
_FEWEST_IN_GROUPS = 6  # in the longest of many series
_USUAL_HORIZON = 10


@dataclass(frozen=True, eq=False)
class SeriesFitter:
    """A table that has been read and checked. Making one is quick, and raises whatever is wrong with the input."""

    table: Table
    schema: SeriesSchema
    placed: Placed
    plan: ForecastPlan
    notices: list[Message]

    @classmethod
    def of(cls, x: Any, keywords: dict[str, Any]) -> Self:
        """Takes the options of `Forecasting` and `Reading` and the fields of `Recipe`, and passes over any others."""
        options = Forecasting.among(keywords)
        table = as_table(x, Reading.among(keywords))
        schema, notices = find_schema(table, options)
        placed = schema.place(table)
        pinned = {name: keywords[name] for name in names_in(Recipe) if name in keywords}
        if "time_limit" in pinned:
            problem = "a series takes no {limit}; for less work, pass {quick}"
            raise InputError(problem, limit=Option("time_limit"), quick=Option("effort", "quick"))
        plan = ForecastPlan(options, pinned, schema.calendar, _horizon(placed.record, schema, options))
        if plan.allows_recurrent:
            plan.recipe()
        elif options.simulate:
            problem = "{simulate} trains by Levenberg-Marquardt, and takes only these settings of the network: {names}"
            raise InputError(problem, simulate=Option("simulate", True), names=listed(RECURRENT_SETTINGS))
        _check_length(placed.record.past(), schema, plan)
        return cls(table, schema, placed, plan, notices + _repairs(placed))

    @property
    def future(self) -> Placed | None:
        """The table with its rows to forecast; or None, if they need inputs that it does not give."""
        waiting = self.placed.record.ahead().lengths.max(initial=0)
        if self.schema.known or self.plan.options.simulate:
            return self.placed if waiting else None
        return self.placed if waiting == self.plan.horizon else self.placed.continued(self.plan.horizon)

    @property
    def has_future(self) -> bool:
        return self.future is not None

    def fit(self, monitor: Monitor) -> tuple[SeriesModel, list[Backtest]]:
        record, plan = self.placed.record.past(), self.plan
        if plan.options.simulate:
            backtests = [backtest_system(record, plan, monitor)]
        else:
            parts = [monitor.part(k / record.targets, (k + 1) / record.targets) for k in range(record.targets)]
            backtests = [backtest_forecast(record, k, plan, part) for k, part in enumerate(parts)]
        intervals = []
        for backtest in backtests:
            rows, predictor = backtest.windows.rows(), backtest.predictor
            truth, predicted = (
                predictor.scaling.encode(values, record.series[rows])
                for values in (record.values[rows][:, predictor.targets], backtest.predicted)
            )
            intervals += [Intervals.of(errors, backtest.windows.steps(), rows) for errors in (truth - predicted).T]
        ranges = pd.DataFrame(record.values[:, : record.targets + record.known]).agg(["min", "max"]).fillna(0)
        model = SeriesModel(
            self.schema,
            None if plan.options.simulate else plan.horizon,
            tuple(backtest.predictor for backtest in backtests),
            tuple(intervals),
            ranges.to_numpy(),
            _longest(record),
            self.table.reading_used(),
        )
        return model, backtests


def _longest(record: Record) -> int:
    return int((record.ends - record.firsts).max())


def _horizon(record: Record, schema: SeriesSchema, options: Forecasting) -> int:
    waiting = int(record.ahead().lengths.max(initial=0))
    if options.simulate:
        return waiting
    if waiting > MAX_HORIZON:
        problem = "the last {waiting:,} steps are blank, and the limit of a forecast is {limit:,}"
        raise Doubt(problem, answers=[Option("simulate", True)], waiting=waiting, limit=MAX_HORIZON)
    if options.horizon or waiting:
        return max(options.horizon or 0, waiting)
    return max(min(*(schema.calendar.seasons()[:1] or [_USUAL_HORIZON]), _longest(record) // 3, MAX_HORIZON), 1)


def _check_length(record: Record, schema: SeriesSchema, plan: ForecastPlan) -> None:
    options, fewest = plan.options, FEWEST_SYSTEM_ROWS if plan.options.simulate else FEWEST_ROWS
    for name, values in zip(schema.targets, record.values.T, strict=False):
        counts = np.bincount(record.series, ~np.isnan(values))
        if (count := int(counts.max())) < fewest and (count < _FEWEST_IN_GROUPS or counts.sum() < 2 * fewest):
            problem = "{name!r} has a series of only {count:,} values, and fitting and testing need {fewest}"
            raise InputError(problem, cell=Cell(name), name=name, count=count, fewest=fewest)
    rows = _longest(record)
    if not options.simulate and rows < 2 * plan.horizon:
        raise Doubt(
            "a forecast of {horizon:,} steps cannot be tested on a past of only {rows:,}; it needs twice as many",
            answers=[] if plan.horizon > (options.horizon or 0) else [Option("horizon", rows // 2)],
            horizon=plan.horizon,
            rows=rows,
        )
    if rows < 2.5 * (longest := max([0, *(options.lags or ()), *(options.input_lags or ())])):
        raise InputError("a delay of {longest:,} is too long for a past of {rows:,} steps", longest=longest, rows=rows)


def _repairs(placed: Placed) -> list[Message]:
    record, rows = placed.record.past(), placed.rows[placed.rows >= 0]
    notices = []
    if repeats := len(rows) - len(np.unique(rows)):
        notices.append(Message("Rows that fall on one step were averaged (repeats: {count:,})", count=repeats))
    if gaps := int((~record.is_measured).sum()):
        gap = "Steps with no value ({count:,}) were filled in from earlier ones, and are neither trained on nor scored"
        notices.append(Message(gap, count=gaps))
    return notices
