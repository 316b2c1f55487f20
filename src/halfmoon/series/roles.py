"""Finds what the options leave open: the time, the series, the targets, and which inputs are known ahead."""

from dataclasses import replace

import numpy as np
import pandas as pd

from halfmoon.checks import Array
from halfmoon.dataset.fields import Field, blank_is_a_label, columns_named, in_seconds, read_field
from halfmoon.dataset.wild import tame
from halfmoon.errors import Doubt, InputError
from halfmoon.messages import Cell, Message, Option
from halfmoon.options.series import Forecasting
from halfmoon.series.calendar import Calendar, find_calendar
from halfmoon.series.schema import Input, Placed, SeriesSchema, series_in
from halfmoon.series.times import TimeColumns, find_time
from halfmoon.tables.table import Table

MAX_TARGETS, MAX_INPUTS = 50, 200
_MOST_LABELS = 30
_ROLES = ("target", "known", "time", "group", "ignore")


def find_schema(table: Table, options: Forecasting) -> tuple[SeriesSchema, list[Message]]:
    """With a notice for each choice that the user may not expect."""
    named = {role: columns_named(table, role, getattr(options, role)) for role in _ROLES}
    taken = [c for places in named.values() for c in places]
    if twice := [table.names[c] for c in taken if taken.count(c) > 1]:
        raise InputError("column {name!r} is given two roles", name=twice[0], cell=Cell(twice[0]))
    free = [c for c in range(len(table.names)) if c not in taken and table.kind(c) != "missing"]

    # A counter is the time only if enough columns are left: a system's one input may well be a ramp.
    needed = int(not named["target"]) + int(options.simulate and not named["known"])
    spare = free if len(free) > needed else [c for c in free if table.kind(c) == "date"]
    times, time = find_time(table, named["time"] or spare, bool(named["time"])).read(table)
    free = [c for c in free if table.names[c] not in time.names]
    targets = named["target"] or _default_targets(table, free)
    free = [c for c in free if c not in targets]

    notices, group = [], named["group"]
    if not group and time.parts and (group := _telling_apart(table, free, times)):
        notices.append(Message("The times repeat, so each value of {name!r} is one series", name=table.names[group[0]]))
    elif not (group or named["time"]) and "number" in time.parts and _comes_round(times):
        notices.append(Message("{name!r} comes round again and again, so each row is one step", name=time.names[0]))
        time = TimeColumns({})
    group_names, target_names = ([table.names[c] for c in places] for places in (group, targets))
    series, labels = series_in(table, group_names, [])
    calendar = _calendar(table, time, times, series)
    bare = SeriesSchema(time, calendar, time.zone(table), group_names, labels, target_names, [], [])

    inputs = _inputs(table, [c for c in free if c not in group], named["known"], options, notices)
    if len(targets) > MAX_TARGETS or sum(len(one.names) for one in inputs.values()) > MAX_INPUTS:
        problem = "the limit is {targets} targets and {inputs} inputs; leave some columns out"
        raise Doubt(problem, answers=[Option("ignore")], targets=MAX_TARGETS, inputs=MAX_INPUTS)
    known = list(inputs) if options.simulate else named["known"]
    if options.known is None and not options.simulate:
        known = _filled_ahead(table, bare.place(table), inputs, options.horizon or 1, notices)
    return replace(
        bare,
        known=[one for c, one in inputs.items() if c in known],
        past=[one for c, one in inputs.items() if c not in known],
        sentinels=_sentinels(table, [*targets, *(c for c, one in inputs.items() if one.labels is None)], notices),
    ), notices


def _inputs(
    table: Table, free: list[int], known: list[int], options: Forecasting, notices: list[Message]
) -> dict[int, Input]:
    found, categorical = {}, columns_named(table, "categorical", options.categorical)
    for c in sorted([*free, *known]):
        one, name = _input(table, c, "text" if c in categorical else table.kind(c)), table.names[c]
        if one is None and c in known:
            problem = "{option}: column {name!r} holds neither numbers nor a few labels"
            raise InputError(problem, cell=Cell(name), option=Option("known"), name=name)
        if one is None:
            notices.append(Message("Left out {name!r}, which holds neither numbers nor a few labels", name=name))
        elif c in known or _informs(one.read(table), options):
            found[c] = one
            notices += in_seconds(table, c) if one.labels is None else []
    return found


def _filled_ahead(
    table: Table, placed: Placed, inputs: dict[int, Input], horizon: int, notices: list[Message]
) -> list[int]:
    """Blank rows that stop short of the horizon are only a gap, and show nothing."""
    if placed.record.ahead().lengths.max(initial=0) < horizon:
        return []
    waiting, known = placed.waiting(), []
    for c, one in inputs.items():
        values = one.given(table)
        blanks = np.isnan(values[waiting]).mean()
        if one.labels is None and _is_placeholder(values[waiting], np.delete(values, waiting)):
            notices.append(Message("{name!r} is 0 only in the rows to forecast, so it is not known", name=one.name))
        elif blanks < (1 if one.blank_is_none else 0.5):
            known.append(c)
    return known


def _is_placeholder(ahead: Array, past: Array) -> bool:
    """A formula that takes in a blank target gives 0."""
    low, high = np.fmin.reduce(past), np.fmax.reduce(past)
    return bool((ahead == 0).all() and low < high and (low > 0 or (len(ahead) > 1 and not (past == 0).any())))


def _sentinels(table: Table, places: list[int], notices: list[Message]) -> dict[str, list[float]]:
    """Only the well-known codes. In a series any other far value may be a true spike."""
    found = {}
    for c in places:
        field = tame(table, read_field(table, c, "number"), is_target=False, wild=None)[0]
        for code in field.sentinels:
            notices.append(Message("{code:g} in {name!r} was taken to mean 'not measured'", code=code, name=field.name))
            found[field.name] = list(field.sentinels)
    return found


def _default_targets(table: Table, free: list[int]) -> list[int]:
    """The last column of numbers; or, if the last row lacks some of them, the last of those."""
    numbers = [c for c in free if table.kind(c) == "number"]
    if not numbers:
        raise InputError("the table has no column of numbers to forecast")
    filled = {c: ~np.isnan(table.numbers(c)) for c in numbers}
    numbers = [c for c in numbers if filled[c].mean() > 0.2] or numbers
    usual = [c for c in table.usual_targets if c in numbers]
    return usual or ([c for c in numbers if not filled[c][-1]] or numbers)[-1:]


def _often_repeat(times: Array) -> bool:
    return bool(pd.Series(times).duplicated().mean() >= 0.3)


def _telling_apart(table: Table, free: list[int], times: Array) -> list[int]:
    """If many times repeat: the column of labels or whole numbers within which they hardly do."""
    if not _often_repeat(times):
        return []
    for c in sorted(free, key=lambda c: table.kind(c) != "text"):
        codes = pd.factorize(table.column(c))[0]
        if codes.max() < len(table) / 10 and pd.MultiIndex.from_arrays([codes, times]).duplicated().mean() < 0.02:
            return [c]
    return []


def _comes_round(times: Array) -> bool:
    """As the time of day does, with no date. Repeated readings would stand together."""
    return _often_repeat(times) and bool(np.mean(np.diff(times) > 0) > 0.7)


def _calendar(table: Table, time: TimeColumns, times: Array, series: Array) -> Calendar:
    is_given = ~np.isnan(times)
    if not time.parts or not is_given.any():
        return Calendar()
    local = find_calendar((times + time.offsets(table))[is_given], series[is_given], time.is_dated)
    if time.zone(table) is None or local.step >= 1 or local.slots:
        return local
    return replace(find_calendar(times[is_given], series[is_given], is_dated=True), slots=())


def _input(table: Table, c: int, kind: str) -> Input | None:
    if kind == "date":
        return None
    field = read_field(table, c, kind)
    blank_is_none = _blank_is_none(field)
    if field.labels is None:
        return Input(field.name, None, blank_is_none)
    if not 0 < len(field.labels) <= min(_MOST_LABELS, len(table) / 3):
        return None
    labels = field.labels[1:] if len(field.labels) == 2 and not blank_is_none else field.labels
    return Input(field.name, list(map(str, labels)), blank_is_none)


def _blank_is_none(field: Field) -> bool:
    """Not where the blanks only end the column; nor where a label is typed only as it changes."""
    given = np.flatnonzero(field.present)
    if not len(given) or not blank_is_a_label(field, np.arange(given[-1] + 1)):
        return False
    return len(given) == 1 or bool((np.diff(field.values[given]) == 0).any())


def _informs(values: Array, options: Forecasting) -> bool:
    """A constant says nothing, and a count of the rows only repeats the time."""
    steps = np.diff(values[~np.isnan(values).any(axis=1)], axis=0)
    is_count = len(steps) > 0 and (steps == steps[0]).all()
    return bool(steps.any() and (options.simulate or not is_count))
