"""The open table as the page shows it: its first and last rows as they were read, and the cell in doubt."""

from typing import Any

import numpy as np
import pandas as pd

from halfmoon.app.job import TARGETS
from halfmoon.app.source import Source
from halfmoon.checks import Array
from halfmoon.errors import InputError
from halfmoon.messages import Message
from halfmoon.tables import cells
from halfmoon.tables.table import Table
from halfmoon.web.wording import complaint, worded

_ROWS, _COLUMNS = (60, 15), (100, 20)  # how many of the first and of the last are shown
_BINS = 20
_LONGEST_CELL = 80
_KINDS = {"number": Message("numbers"), "date": Message("dates"), "text": Message("labels")}


def _shown(count: int, ends: tuple[int, int], also: list[int]) -> list[int]:
    wanted = {*range(ends[0]), *range(count - ends[1], count), *also}
    return sorted(k for k in wanted if 0 <= k < count)


def _text(cell: Any) -> str:
    if cells.is_blank(cell):
        return ""
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)[:_LONGEST_CELL]


def as_written(table: Table, c: int, rows: list[int]) -> list[str]:
    return [_text(cell) for cell in table.column(c).iloc[rows]]


def _dates(days: Array) -> list[str]:
    times = pd.Series(pd.to_datetime(np.round(days * 86400), unit="s"))
    return list(times.astype(str).where(times.notna(), ""))


def _as_read(table: Table, c: int, kind: str, rows: list[int]) -> tuple[list[str], Array, int]:
    """The texts of these rows, and of the whole column, a histogram and the number of blanks."""
    if kind == "text":
        codes, labels = table.labels(c)
        commonest = np.sort(np.bincount(codes[codes >= 0]))[::-1][:_BINS]
        texts = [str(labels[code])[:_LONGEST_CELL] if code >= 0 else "" for code in codes[rows]]
        return texts, commonest, int((codes < 0).sum())
    values = table.numbers(c) if kind == "number" else table.dates(c)[0]
    known = values[~np.isnan(values)]
    counts = np.histogram(known - known.min(), _BINS)[0] if len(known) else np.zeros(0)
    texts = _dates(values[rows]) if kind == "date" else list(map(_text, values[rows]))
    return texts, counts, len(values) - len(known)


def _column(source: Source, table: Table, c: int, rows: list[int]) -> tuple[dict[str, Any], list[str]]:
    name, kind, role = table.names[c], table.kind(c), source.role_of(table.names[c])
    texts, counts, remark = as_written(table, c, rows), np.zeros(0), _KINDS.get(kind, Message("no values"))
    try:
        if kind != "missing" and role != "ignore":
            texts, counts, blanks = _as_read(table, c, kind, rows)
            remark = Message("{kind}; {blanks:,} blank", kind=remark, blanks=blanks) if blanks else remark
    except InputError:  # it is shown as it was written, and the plan raises the same question
        pass
    if source.plan and role == "ignore":
        remark = source.plan.left_out.get(name, remark)
    is_only_target = role in TARGETS and sum(source.role_of(one) in TARGETS for one in table.names) == 1
    roles = source.job.roles_for(kind, is_only_target)
    head = {"name": name, "place": c, "kind": kind, "role": role, "remark": worded(remark), "counts": counts.tolist()}
    return head | {"roles": roles if role in roles else [role, *roles]}, texts


def _table(source: Source, table: Table) -> dict[str, Any]:
    cell = source.doubt.cell if source.doubt else None
    column = table.find(cell.column) if cell else None
    row = table.frame.index.get_loc(cell.row) if cell and cell.row in table.frame.index else None
    rows = _shown(len(table), _ROWS, [] if row is None else [*range(row - 3, row + 9)])
    places = _shown(len(table.names), _COLUMNS, [] if column is None else [column])
    heads, texts = zip(*(_column(source, table, c, rows) for c in places), strict=True)
    skipped = np.diff(rows, prepend=-1) - 1
    lines = [
        {"label": str(table.frame.index[k] + 1), "cells": line, "skipped": int(gap)}
        for k, line, gap in zip(rows, zip(*texts, strict=True), skipped, strict=True)
    ]
    asked = None if column is None else [None if row is None else rows.index(row), places.index(column)]
    return {"rows": len(table), "columns": heads, "lines": lines, "asked": asked}


def describe(source: Source) -> dict[str, Any]:
    table, plan = source.table, source.plan
    return {
        "files": {place: file.name for place, file in source.files.items()},
        "mode": source.mode,
        "options": source.values,
        "names": [] if table is None else table.names,
        "table": None if table is None else _table(source, table),
        "plan": plan and worded(plan.summary),
        "notices": list(map(worded, plan.notices)) if plan else [],
        "remarks": [] if table is None else list(map(worded, table.remarks)),
        "question": source.doubt and complaint(source.doubt),
    }
