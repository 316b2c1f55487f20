"""Decides what each column is for, and asks wherever a guess would change the answer."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from halfmoon import checks
from halfmoon.checks import Array
from halfmoon.errors import InputError
from halfmoon.tables import cells
from halfmoon.tables.table import Table

REGRESSION, CLASSIFICATION = "regression", "classification"
MAX_CATEGORIES = 1000
MIN_ROWS = 4

_THING = r"(sample|row|record|serial|case|obs|observation|item|entry|specimen|patient|subject|test|run|exp|s|sr|sl)"
_IDENTIFIER = re.compile(
    r"(.*[ _.-])?(id|uuid|identifier)|id[ _.-].*|(?-i:.*[a-z0-9]I[Dd])"
    rf"|{_THING}?[ _./-]*(no|nr|num|number|index|idx|id|#)\.?"
    r"|sample|specimen|row|record|serial|obs|unnamed: ?0"
    r"|.*[^\x00-\x7f]id|.*(序号|编号|组号|学号|行号|工号|单号|样本号)|样本",
    re.IGNORECASE,
)
_STAMP = re.compile(r"(?<![a-z])(date|datetime|time|timestamp|datum)(?![a-z])|日期|时间", re.IGNORECASE)


class TaskInDoubt(InputError):
    """The target could be classes or a quantity."""


@dataclass(frozen=True)
class Field:
    """A column that has been read."""

    name: str
    place: int  # among the table's columns
    kind: str  # number, date or category
    values: Array  # floats with NaN, or indices into the labels with -1
    labels: list[Any] | None = None
    date_order: str | None = None

    @cached_property
    def present(self) -> Array:
        return np.asarray(~np.isnan(self.values) if self.labels is None else self.values >= 0)


@dataclass(frozen=True)
class Dataset:
    table: Table
    task: str
    inputs: list[Field]
    targets: list[Field]
    left_out: dict[str, str]  # a column's name, and why
    clock: Field | None  # a date that only rises or only falls
    rows: Array  # those that have a target


def columns_named(table: Table, flag: str, wanted: Any) -> list[int]:
    """By name, or by number counted from 1."""
    found = []
    for one in [] if wanted is None else [wanted] if np.ndim(wanted) == 0 else wanted:
        place = table.find(one) if table.named or table.labelled or isinstance(one, str) else None
        if place is None and str(one).isdecimal() and 1 <= int(one) <= len(table.names):
            place = int(one) - 1
        if place is None and "," in str(one).replace("，", ","):
            found += columns_named(table, flag, re.split("[,，]", str(one)))
        elif place is None:
            shown = ", ".join(table.names[:30]) + ", ..." * (len(table.names) > 30)
            raise InputError(f"{flag}: there is no column {one!r}; the columns are {shown}")
        else:
            found.append(place)
    return list(dict.fromkeys(found))


def read_field(table: Table, c: int, kind: str) -> Field:
    if kind == "number":
        return Field(table.names[c], c, kind, table.numbers(c))
    if kind == "date":
        days, order = table.dates(c)
        return Field(table.names[c], c, kind, days, date_order=order)
    return Field(table.names[c], c, "category", *table.labels(c))


def assign_roles(
    table: Table, target: Any = None, task: str | None = None, ignore: Any = None, categorical: Any = None
) -> Dataset:
    ignored, forced = columns_named(table, "--ignore", ignore), columns_named(table, "--categorical", categorical)
    chosen = columns_named(table, "--target", target)
    if both := set(chosen) & set(ignored):
        raise InputError(f"column {table.names[both.pop()]!r} is given to both --target and --ignore")
    kinds = {c: table.kind(c) for c in range(len(table.names))}
    left_out = dict.fromkeys(ignored, "ignored")
    for c, kind in kinds.items():
        if c not in (*chosen, *ignored, *forced) and (reason := unusable(table, c, kind)):
            left_out[c] = reason
    kinds |= {c: "text" for c in forced if kinds[c] != "missing"}
    guessed = not chosen
    chosen = chosen or _default_targets(table, kinds, left_out, ignored)
    task, targets = _read_targets(table, chosen, kinds, task or (CLASSIFICATION if set(chosen) & set(forced) else None))
    rows = np.flatnonzero(np.all([field.present for field in targets], axis=0))

    inputs = []
    for c in (c for c in kinds if c not in left_out and c not in chosen):
        field = read_field(table, c, kinds[c])
        if guessed:
            _refuse_blank_ending(field, targets[0])
        if reason := _uninformative(field, rows):
            left_out[c] = reason
        else:
            inputs.append(field)
    if len(rows) < MIN_ROWS:
        raise InputError(f"only {len(rows)} rows have a value of {targets[0].name!r}; at least {MIN_ROWS} are needed")
    if not inputs:
        reasons = "".join(f"; {table.names[c]!r} is {reason}" for c, reason in list(left_out.items())[:5])
        raise InputError(f"no column is left to predict {targets[0].name!r} from{reasons}")
    for field in targets:
        if np.ptp(field.values[rows]) == 0:
            raise InputError(f"the target {field.name!r} has only one value; choose another with --target")
    dates = [field for field in inputs if field.kind == "date" or _is_stamp(field)] + _ignored_dates(
        table, ignored, kinds
    )
    if isinstance(table.frame.index, pd.DatetimeIndex):
        dates.append(Field(table.frame.index.name or "index", -1, "date", cells.days_since_1970(table.frame.index)))
    clock = next((field for field in dates if _is_ordered(field.values[rows])), None)
    return Dataset(table, task, inputs, targets, {table.names[c]: left_out[c] for c in sorted(left_out)}, clock, rows)


def unusable(table: Table, c: int, kind: str) -> str | None:
    """Why a column is no input, if it is none."""
    if kind == "missing":
        return "empty"
    name, column = cells.tidy(table.names[c]), table.column(c)
    unheaded = table.named and name == f"column {c + 1}"
    if unheaded and column.count() < len(column) / 2:
        return "a remark beside the table"
    if kind == "date" or not (kind == "text" or _IDENTIFIER.fullmatch(name) or (unheaded and c == 0)):
        return None
    count, distinct = column.count(), column.nunique()
    if kind == "text":
        crowded = distinct > count / 2 and (distinct > 10 or distinct == count > 3)
        if crowded and not _IDENTIFIER.fullmatch(name) and column.dropna().iloc[:200].map(_has_unit).mean() > 0.8:
            raise table.fault(
                c, int(column.notna().argmax()), "is not a plain number. Remove its unit, or pass --ignore"
            )
        return ("an identifier" if _IDENTIFIER.fullmatch(name) else "free text") if crowded else None
    if name == "NO" and c > 0:  # nitric oxide
        return None
    whole = all((cells.number(cell, ".") or 0.0).is_integer() for cell in column.dropna().iloc[:1000])
    return "an identifier" if whole and distinct > 0.8 * count else None


def _has_unit(cell: Any) -> bool:
    return bool(re.fullmatch(r"-?\d+([.,]\d+ ?| )[^\d\s]{1,5}\d?", str(cell).strip()))


def _default_targets(table: Table, kinds: dict[int, str], left_out: dict[int, str], ignored: list[int]) -> list[int]:
    if usual := [c for c in table.usual_targets if c not in ignored]:
        return usual
    candidates = [c for c in kinds if left_out.get(c) not in ("empty", "ignored", "a remark beside the table")]
    if not candidates:
        raise InputError("no column holds any values")
    last = candidates[-1]
    filled = np.flatnonzero(table.column(last).notna())
    sparse = len(filled) < (filled[-1] + 1) / 2  # such as remarks on a few rows
    if last in left_out or kinds[last] == "date" or sparse:
        what = left_out.get(last, "mostly blank" if sparse else "a date")
        raise InputError(f"the last column, {table.names[last]!r}, is {what}; name the column to predict with --target")
    return [last]


def _refuse_blank_ending(field: Field, target: Field) -> None:
    """Rows that wait for a prediction mark their column as the target, unless its blanks could be chance."""
    present = field.present
    ending = int(present[::-1].argmax())
    if ending and max(1 - present[:-ending].mean(), 0.02) ** ending < 1e-3:
        raise InputError(
            f"column {field.name!r} ends in {ending} blank rows, as a column to be predicted would; "
            f"pass --target with {field.name!r} or with {target.name!r}"
        )


def _read_targets(table: Table, chosen: list[int], kinds: dict[int, str], task: str | None) -> tuple[str, list[Field]]:
    task = task and checks.choice("task", task, (REGRESSION, CLASSIFICATION))
    for c in chosen:
        if kinds[c] in ("missing", "date"):
            raise InputError(f"the target {table.names[c]!r} holds {'dates' if kinds[c] == 'date' else 'no values'}")
    if task == REGRESSION or (len(chosen) > 1 and not task and all(kinds[c] == "number" for c in chosen)):
        return REGRESSION, [read_field(table, c, "number") for c in chosen]
    if len(chosen) > 1:
        raise InputError("several targets must all be quantities; fit one model for each column of classes")
    (c,) = chosen
    if kinds[c] == "number" and (not task or table.column(c).dtype.kind != "O" or table.origin):
        field = read_field(table, c, "number")
        if not task and _is_varied(field.values[:1000], 20):
            return REGRESSION, [field]
        distinct = np.unique(field.values[field.present])
        whole, repeats = np.array_equal(distinct, distinct.round()), len(distinct) <= 0.8 * field.present.sum()
        if not task and not (whole and repeats and len(distinct) <= 20):
            return REGRESSION, [field]
        if not task and len(distinct) > 2:
            raise TaskInDoubt(
                f"the target {field.name!r} has {len(distinct)} whole numbers that repeat, which could be classes or "
                "a quantity; pass --task classification or --task regression"
            )
        codes = np.where(field.present, np.searchsorted(distinct, field.values), -1)
        field = Field(field.name, c, "category", codes, [cells.label(value) for value in distinct])
    else:
        field = read_field(table, c, "text")
    _limit_categories(field, "classes; if it is a quantity, pass --task regression")
    return CLASSIFICATION, [field]


def _limit_categories(field: Field, advice: str) -> None:
    if (count := len(field.labels or [])) > MAX_CATEGORIES:
        raise InputError(f"column {field.name!r} has {count:,} values, and the limit is {MAX_CATEGORIES:,} {advice}")


def _is_varied(values: Array, more_than: int) -> bool:
    """A quick look at a few rows, which settles most columns."""
    return len(np.unique(values[~np.isnan(values)])) > more_than


def _uninformative(field: Field, rows: Array) -> str | None:
    _limit_categories(field, "categories; leave it out with --ignore")
    if _is_varied(field.values[rows[:100]], 2):
        return None
    present = field.present[rows]
    if not present.any():
        return "empty"
    marks_some = field.labels is not None and not present.all()  # such as an x in some rows and blanks in the rest
    return "constant" if np.ptp(field.values[rows][present]) == 0 and not marks_some else None


def _ignored_dates(table: Table, ignored: Iterable[int], kinds: dict[int, str]) -> list[Field]:
    """A date that is no input still says which rows are the future."""
    fields = []
    for c in ignored:
        with suppress(InputError):  # a fault in an ignored column stops nothing
            if kinds[c] == "date":
                fields += [Field(table.names[c], c, "date", table.dates(c, order)[0]) for order in ("dmy", "mdy")]
            elif kinds[c] == "number" and _is_stamp(field := read_field(table, c, "number")):
                fields.append(field)
    return fields


def _is_stamp(field: Field) -> bool:
    """A date kept as a number: Excel's 45292, or 20240101, or Unix time."""
    return field.kind == "number" and bool(_STAMP.search(field.name)) and np.nanmin(field.values) > 10_000


def _is_ordered(days: Array) -> bool:
    """Down the whole table, or within each of a few long runs, such as one for each site."""
    known = days[~np.isnan(days)]
    steps = np.diff(known)
    fewer, more = sorted([np.count_nonzero(steps < 0), np.count_nonzero(steps > 0)])
    return bool(len(known) > 0.9 * len(days) and more >= 2 and fewer <= more / 5)
