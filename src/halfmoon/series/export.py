"""A series model as source code: two traced functions, and a short loop over the steps round them.

`encode` makes a row of memory from a row of the table. `step` reads some of the memory's cells, its taps, and gives the
new state of every NARX model and the forecast. The states are the memory's first columns.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from halfmoon.checks import Array
from halfmoon.errors import InputError
from halfmoon.export.languages import PRINTERS
from halfmoon.export.source import function_name, render
from halfmoon.narx import Narx
from halfmoon.program import Matrix, affine, trace
from halfmoon.series.calendar import YEAR
from halfmoon.series.direct import AT_ORIGIN, AT_STEP, Direct
from halfmoon.series.model import SeriesModel
from halfmoon.series.predictor import Predictor, bent, unbent
from halfmoon.series.record import order_about
from halfmoon.series.recurrent import WARM_UP, Recurrent


def _models(predictor: Predictor) -> Iterator[Narx]:
    for member in predictor.members.values():
        if isinstance(member, Recurrent):
            yield from member.models


def _median(values: list[Matrix]) -> Matrix:
    values = list(values)
    for end in range(len(values) - 1, 0, -1):
        for k in range(end):
            values[k], values[k + 1] = np.minimum(values[k], values[k + 1]), np.maximum(values[k], values[k + 1])
    middle = len(values) // 2
    return values[middle] if len(values) % 2 else (values[middle - 1] + values[middle]) / 2


def _at_step(shares: Array, step: Matrix) -> Matrix:
    share = shares[0]
    for change in np.flatnonzero(np.diff(shares)):
        share = np.where(step > change, shares[change + 1], share)
    return share


@dataclass
class _Machine:
    model: SeriesModel
    taps: dict[tuple[int, int, int, int], int] = field(default_factory=dict)  # column, delay, period, season: its place
    blocks: list[int] = field(default_factory=list)  # where each predictor's centres, spreads and signals begin
    states: int = 0
    width: int = 0

    def encode(self, row: Matrix) -> Matrix:
        """`row` has the table's columns, then the position, and then the number of the series."""
        schema, states, blocks = self.model.schema, list[Matrix](), list[Matrix]()
        columns, known = len(schema.columns), schema.known_columns
        for one in self.model.predictors:
            scaling, targets = one.scaling, len(one.targets)
            order = (
                list(range(columns)) if one.target is None else order_about(one.target, len(schema.targets), columns)
            )
            marks = np.where(np.equal(row[:, [columns + 1]], np.arange(len(scaling.centres))), 1.0, 0.0)
            centres, spreads = (
                affine(marks, lines.T, np.zeros(targets)) for lines in (scaling.centres, scaling.spreads)
            )
            scaled = (bent(row[:, order[:targets]], scaling.knee) - centres) / spreads
            inputs = [
                (row[:, [c]] - centre) * gain
                for c, centre, gain in zip(order[targets:], scaling.input_centres, scaling.input_gains, strict=True)
            ]
            angles = row[:, [columns]] * (2 * np.pi / np.array(one.pattern.waves)) if one.pattern.waves else None
            waves = [] if angles is None else [np.sin(angles), np.cos(angles)]
            blocks.append(np.hstack([centres, spreads, scaled, *inputs[:known], *waves, *inputs[known:]]))
            for model in _models(one):
                states += [scaled, 0 * centres] if model.latents else [scaled]
        self.states = sum(part.width for part in states)
        *self.blocks, self.width = np.cumsum([self.states, *(block.width for block in blocks)]).tolist()
        return np.hstack([*states, *blocks])

    def step(self, x: Matrix) -> Matrix:
        """`x` has the step, which is negative while latent states warm up, and then the taps."""
        states: list[Matrix] = []
        forecasts = [self._forecast(x, *pair, states) for pair in zip(self.model.predictors, self.blocks, strict=True)]
        floors = np.maximum(self.model.floors(), -1e300)
        return np.hstack([*states, np.maximum(np.hstack(forecasts), floors)])

    def _forecast(self, x: Matrix, predictor: Predictor, block: int, states: list[Matrix]) -> Matrix:
        def read(columns: Array, delays: Array | int, periods: Array | int = AT_STEP) -> Matrix:
            taps = np.column_stack(np.broadcast_arrays(columns, delays, periods, predictor.pattern.season))
            return x[:, [1 + self.taps.setdefault(tuple(tap), len(self.taps)) for tap in taps.tolist()]]

        step, own = x[:, [0]], np.arange(len(predictor.targets))
        signals, terms = block + 2 * len(own), []
        last = read(signals + own, 1, AT_ORIGIN)
        for name, member in predictor.members.items():
            if isinstance(member, Direct):
                columns, delays, periods = member.taps.T
                forecast = member.step(np.hstack([read(signals + columns, delays, periods), step]))
            else:
                outputs = []
                for model in member.models:
                    first, is_fed_back = sum(state.width for state in states), model.columns < len(own)
                    columns = np.where(is_fed_back, first + model.columns % len(model.offsets), signals + model.columns)
                    new = model.step(read(columns, model.delays))
                    states.append(new if model.latents else np.where(step < 0, read(signals + own, 0), new))
                    outputs.append(new[:, own])
                forecast = _median(outputs)
            leashed = np.minimum(np.maximum(forecast, last - predictor.leash), last + predictor.leash)
            terms.append(leashed * _at_step(predictor.weights[name], step))
        blend = sum(terms[1:], terms[0]) * read(block + len(own) + own, 0) + read(block + own, 0)
        return unbent(blend, predictor.scaling.knee)


def source_code(model: SeriesModel, to: str, stem: str) -> str:
    if to not in PRINTERS:
        raise InputError("a model of a series exports to python, c or matlab, and not to {to}", to=to)
    name, schema, machine = function_name(to, stem), model.schema, _Machine(model)
    prefix = "" if to == "python" else f"{name}_"
    encode = trace(machine.encode, len(schema.columns) + 2)
    trace(machine.step, 10**5)  # only to count the taps
    step = trace(machine.step, 1 + len(machine.taps))
    calendar, month = schema.calendar, YEAR / 12
    is_monthly = calendar.unit == "month"
    return render(
        "halfmoon.series",
        to,
        name=name,
        functions=[PRINTERS[to](encode, f"{prefix}encode").function(), PRINTERS[to](step, f"{prefix}step").function()],
        model=model,
        schema=schema,
        machine=machine,
        taps=np.array(list(machine.taps)),
        warm_up=WARM_UP if any(one.latents for predictor in model.predictors for one in _models(predictor)) else 0,
        is_timed=any(one.pattern.waves for one in model.predictors),
        is_grouped=len(model.predictors[0].scaling.centres) > 1,
        anchor=calendar.anchor * month + min(calendar.days[0], 30) - 1 if is_monthly else calendar.anchor,
        interval=calendar.step * month if is_monthly else calendar.step,
        week=round(7 / calendar.step) if calendar.slots else 1,
        slots=calendar.slots or (0,),
    )
