"""Finds what the options leave open: the time, the series, the targets, and which inputs are known ahead."""

from dataclasses import replace

import numpy as np
import pandas as pd

from halfmoon.checks import Array
from halfmoon.dataset.fields import columns_named, read_field
from halfmoon.dataset.wild import tame
from halfmoon.errors import Doubt, InputError
from halfmoon.messages import Cell, Message, Option
from halfmoon.options.series import Forecasting
from halfmoon.series.calendar import Calendar, find_calendar
from halfmoon.series.schema import Input, Schema, series_in
from halfmoon.series.times import TimeColumns, find_time
from halfmoon.tables.table import Table

MAX_TARGETS, MAX_INPUTS = 50, 200
_MOST_LABELS = 30


def find_schema(table: Table, options: Forecasting) -> tuple[Schema, list[Message]]:
    """With a notice for each choice that the user may not expect."""
    named = {
        name: columns_named(table, name, getattr(options, name))
        for name in ("target", "known", "time", "group", "ignore")
    }
    taken = [c for places in named.values() for c in places]
    if twice := [table.names[c] for c in taken if taken.count(c) > 1]:
        raise InputError("column {name!r} is given two roles", name=twice[0], cell=Cell(twice[0]))
    free = [c for c in range(len(table.names)) if c not in taken and table.kind(c) != "missing"]

    spare = free if named["target"] or len(free) > 1 else []
    if options.simulate and len(free) + len(named["known"]) < (2 if named["target"] else 3):
        spare = []  # the only input may well be a ramp
    time = find_time(table, named["time"] or spare, bool(named["time"]))
    times, time = time.read(table)
    free = [c for c in free if table.names[c] not in time.names]
    targets = named["target"] or _default_targets(table, free)
    free = [c for c in free if c not in targets]

    notices, group = [], named["group"]
    if not group and time.parts and (group := _telling_apart(table, free, times)):
        notices.append(Message("The times repeat, so each value of {name!r} is one series", name=table.names[group[0]]))
    series, labels = series_in(table, [table.names[c] for c in group], [])
    zone = time.zone(table)
    calendar = _calendar(table, time, times, series)
    schema = Schema(
        time, calendar, zone, [table.names[c] for c in group], labels, [table.names[c] for c in targets], [], []
    )

    inputs = {c: _input(table, c) for c in sorted([*free, *named["known"]]) if c not in group}
    for c in [c for c, one in inputs.items() if one is None]:
        if c in named["known"]:
            problem = "{option}: column {name!r} holds neither numbers nor a few labels"
            raise InputError(problem, cell=Cell(table.names[c]), option=Option("known"), name=table.names[c])
        notices.append(Message("Left out {name!r}, which holds neither numbers nor a few labels", name=table.names[c]))
    usable = {
        c: one for c, one in inputs.items() if one and (c in named["known"] or _informs(one.read(table), options))
    }
    if len(targets) > MAX_TARGETS or sum(len(one.names) for one in usable.values()) > MAX_INPUTS:
        problem = "the limit is {targets} targets and {inputs} inputs; leave some columns out"
        raise Doubt(problem, answers=[Option("ignore")], targets=MAX_TARGETS, inputs=MAX_INPUTS)

    known = list(usable) if options.simulate else named["known"]
    if options.known is None and not options.simulate and len(waiting := schema.place(table).waiting()):
        known = [c for c, one in usable.items() if np.isnan(one.read(table)[waiting]).mean() < 0.5]
    past = [one for c, one in usable.items() if c not in known]
    schema = replace(schema, known=[one for c, one in usable.items() if c in known], past=past)
    for c in [*targets, *(c for c, one in usable.items() if one.labels is None)]:
        if codes := tame(table, read_field(table, c, "number"), is_target=False, wild=None)[0].sentinels:
            schema.sentinels[table.names[c]] = list(codes)
            notices.append(
                Message("{code:g} in {name!r} was taken to mean 'not measured'", code=codes[0], name=table.names[c])
            )
    return schema, notices


def _default_targets(table: Table, free: list[int]) -> list[int]:
    """The last column of numbers; or, if the last row lacks some of them, the last of those."""
    numbers = [c for c in free if table.kind(c) == "number"]
    if not numbers:
        raise InputError("the table has no column of numbers to forecast")
    filled = {c: ~np.isnan(table.numbers(c)) for c in numbers}
    numbers = [c for c in numbers if filled[c].mean() > 0.2] or numbers
    usual = [c for c in table.usual_targets if c in numbers]
    return usual or ([c for c in numbers if not filled[c][-1]] or numbers)[-1:]


def _telling_apart(table: Table, free: list[int], times: Array) -> list[int]:
    """If many times repeat: the column of labels or whole numbers within which they hardly do."""
    if pd.Series(times).duplicated().mean() < 0.3:
        return []
    for c in sorted(free, key=lambda c: table.kind(c) != "text"):
        codes = pd.factorize(table.column(c))[0]
        if codes.max() < len(table) / 10 and pd.MultiIndex.from_arrays([codes, times]).duplicated().mean() < 0.02:
            return [c]
    return []


def _calendar(table: Table, time: TimeColumns, times: Array, series: Array) -> Calendar:
    is_given = ~np.isnan(times)
    if not time.parts or not is_given.any():
        return Calendar()
    local = find_calendar((times + time.offsets(table))[is_given], series[is_given], time.is_dated)
    if time.zone(table) is None or local.step >= 1 or local.slots:
        return local
    return replace(find_calendar(times[is_given], series[is_given], is_dated=True), slots=())


def _input(table: Table, c: int) -> Input | None:
    if table.kind(c) == "number":
        return Input(table.names[c])
    labels = table.labels(c)[1] if table.kind(c) == "text" else []
    if not 0 < len(labels) <= min(_MOST_LABELS, len(table) / 3):
        return None
    return Input(table.names[c], [str(label) for label in (labels[1:] if len(labels) == 2 else labels)])


def _informs(values: Array, options: Forecasting) -> bool:
    """A constant says nothing, and a count of the rows only repeats the time."""
    steps = np.diff(values[~np.isnan(values).any(axis=1)], axis=0)
    is_count = len(steps) > 0 and (steps == steps[0]).all()
    return bool(steps.any() and (options.simulate or not is_count))
