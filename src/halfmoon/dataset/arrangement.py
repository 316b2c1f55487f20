"""Which rows a split must keep in order or together, where the signs of time and of groups compete."""

from typing import NamedTuple

import numpy as np

from halfmoon.checks import Array
from halfmoon.dataset import groups, order
from halfmoon.dataset.clock import Clock, by_rows, find_clock, named_clock
from halfmoon.dataset.duplicates import duplicate_groups
from halfmoon.dataset.fields import Field, columns_named
from halfmoon.dataset.groups import Grouping
from halfmoon.messages import Message, Option, listed
from halfmoon.options.fitting import Roles
from halfmoon.tables.table import Table

_RANDOM = Option("split_by", "random")
_IN_TURN = Message(
    "each row follows on from the last, so every split tests on the latest ({random} turns that off)", random=_RANDOM
)


class Rows(NamedTuple):
    table: Table
    inputs: list[Field]
    targets: list[Field]
    places: Array  # of those that have a target


class Arrangement(NamedTuple):
    clock: Clock | None
    grouping: Grouping
    notices: list[Message]


def _dated(rows: Rows, kinds: dict[int, str], roles: Roles) -> tuple[Clock | None, Message | None]:
    table, inputs, targets, places = rows
    if named := columns_named(table, "time", roles.time):
        clock: Clock | None = named_clock(table, named)
    else:
        clock = find_clock(table, kinds, inputs, targets, places, roles.split_by == "time")
    if not clock:
        return None, None
    if not clock.names:
        return clock, Message("the order of the rows is taken for time, so every split tests on the last")
    text = "{names} says which rows are later, so every split tests on the latest ({random} turns that off)"
    return clock, Message(text, names=listed(map(repr, clock.names)), random=_RANDOM)


def arrange(rows: Rows, kinds: dict[int, str], roles: Roles, group_places: list[int]) -> Arrangement:
    """Time outranks duplicates: the future may well repeat a row of the past."""
    table, inputs, targets, places = rows
    heeds_order = roles.split_by != "random"
    clock, notice = _dated(rows, kinds, roles) if heeds_order else (None, None)
    if group_places:
        named: Grouping | None = groups.named_groups(
            table, group_places, places, bool(columns_named(table, "group", roles.group))
        )
    else:
        named = groups.indexed_groups(table, places)
    if heeds_order and not (clock or named) and order.is_step_test(inputs, targets, places):
        clock, notice = by_rows(table), _IN_TURN
    alike = Grouping(np.arange(len(places))) if clock else duplicate_groups(inputs, targets, places)
    grouping = groups.together(named, alike) if named else alike
    if heeds_order and not clock and grouping.is_none:
        if order.is_logged(inputs, targets, places):
            clock, notice = by_rows(table), _IN_TURN
        else:
            grouping = order.recordings(inputs, targets[0], places) or grouping
    return Arrangement(clock, grouping, [one for one in (notice, grouping.notice) if one])
