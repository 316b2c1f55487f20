"""Inputs and targets, however they are given, as one table."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from halfmoon.errors import InputError
from halfmoon.messages import Message, in_turn
from halfmoon.options.reading import Reading
from halfmoon.tables import cells, shapes
from halfmoon.tables.reading import as_table, parts_of, read_table
from halfmoon.tables.table import Table


def read_examples(x: Any, y: Any = None, reading: Reading | None = None, name: str = "x") -> tuple[Table, Any]:
    """The table, and its targets as names or numbers of columns, or None if only `usual_targets` might tell.

    `y` names columns of `x`; or it holds the targets, or is their file. Those become the table's last columns.
    """
    reading = reading or Reading()
    if isinstance(x, str | os.PathLike):
        inputs, *targets = parts_of(Path(x), reading)
        if targets and (y is None or _may_be_names(y)):
            return _read_apart(x, inputs, x, targets[0], name), y
        if y is None:
            return read_table(Path(x), reading, needs_targets=True), None
    else:
        inputs, targets = reading, []
    if y is None or _may_be_names(y):
        table = as_table(x, reading, name)
        if _names_columns(table, y):
            if not (table.origin or table.named or table.labelled or reading.names) and reading.transpose is None:
                shapes.refuse_samples_across(table.frame, None)
            return table, y
    of_targets = targets[0] if targets else replace(reading, sheet=None, range=None, header=None)
    table = _read_apart(x, inputs, y, of_targets, name)
    return table, table.names[-table.joined :]


def _may_be_names(y: Any) -> bool:
    if isinstance(y, list | tuple | pd.Index):
        return all(isinstance(name, str) for name in y)
    return bool(np.isscalar(y))


def _names_columns(table: Table, y: Any) -> bool:
    if isinstance(y, str):
        return table.find(y) is not None or not os.path.isfile(y)  # noqa: PTH113  Path refuses a name that is too long
    return y is None or np.isscalar(y) or len(y) != len(table) or set(y) <= set(table.names)


def _read_apart(x: Any, of_inputs: Reading, y: Any, of_targets: Reading, name: str) -> Table:
    """The dimension that the two share is the samples'."""
    may_ask = of_inputs.transpose is None and not of_inputs.names
    table = as_table(x, replace(of_inputs, transpose=False) if may_ask else of_inputs, name)
    targets = as_table(y, replace(of_targets, transpose=bool(table.reading_used().get("transpose")), names=None), "y")
    if len(targets) == 1 < len(table) and not (targets.named and targets.origin):  # one target, lying either way
        targets = as_table(y, replace(targets.reading, transpose=not targets.reading.transpose), "y")
    (rows, columns), longest = table.frame.shape, max(targets.frame.shape)
    has_names = table.named and targets.named and len(targets) == rows
    if may_ask and not has_names and columns > rows and abs(longest - columns) < abs(longest - rows):
        raise shapes.samples_in_doubt(rows, columns).within(table.origin or name)
    return joined(table, targets)


def joined(table: Table, targets: Table) -> Table:
    """The table with the targets beside it, row by row."""
    targets = _without_shared_columns(table, _aligned(table, targets))
    own = table.frame.columns if table.sheet else pd.RangeIndex(len(table.names))
    added = pd.RangeIndex(len(targets.names)) + own[-1] + 1
    parts = table.frame.set_axis(own, axis=1), targets.frame.set_axis(added, axis=1).set_axis(table.frame.index)
    # Concatenating by position, since an index may repeat.
    frame = pd.concat([part.reset_index(drop=True) for part in parts], axis=1).set_axis(table.frame.index)
    if targets.origin and not targets.named:
        names = [f"target {c + 1}" for c in range(len(added))] if len(added) > 1 else ["target"]
    else:
        names = targets.names
    names = [f"{name} (target)" if name in table.names else name for name in names]
    remarks = list(table.remarks)
    if targets.origin:
        remarks.append(Message("targets from {origin}: {how}", origin=targets.origin, how=in_turn(targets.remarks)))
    return replace(
        table,
        frame=frame,
        names=table.names + names,
        usual_targets=list(range(len(own), frame.shape[1])),
        remarks=remarks,
        apart=targets,
    )


def _aligned(table: Table, targets: Table) -> Table:
    ours, theirs = table.frame.index, targets.frame.index
    if targets.sheet and len(theirs) < len(ours):  # a missing target is an NA, or a blank row of its sheet
        lines = enumerate(targets.sheet.whole().rows)
        marked = [r for r, row in lines if all(map(cells.is_missing, row)) and not all(map(cells.is_blank, row))]
        rows = theirs.union(pd.Index(marked, dtype=int))
        if len(rows) < len(ours) and table.sheet:
            spread = ours - ours[0] + rows[0]
            rows = spread if spread[-1] == rows[-1] and rows.isin(spread).all() else rows
        if len(rows) == len(ours):
            return replace(targets, frame=targets.frame.reindex(rows))
    if len(theirs) != len(ours):
        raise InputError(
            "{x} has {rows} rows but {y} has {others}",
            x=table.origin or "x",
            rows=len(ours),
            y=targets.remarks[0] if targets.origin == table.origin != "" else targets.origin or "y",
            others=len(theirs),
        )
    is_in_order = theirs.equals(ours) or theirs.equals(pd.RangeIndex(len(ours)))
    if table.labelled and not targets.origin and not is_in_order and theirs.isin(ours).all():
        raise InputError("x and y have the same index in different orders; pass y.loc[x.index], or y.to_numpy()")
    return targets


def _without_shared_columns(table: Table, targets: Table) -> Table:
    """A file of targets may repeat the inputs' identifiers. A lone target among the inputs would give itself away."""
    kept = []
    for c, name in enumerate(targets.names):
        if name not in table.names:
            kept.append(c)
            continue
        ours, theirs = (
            one.reset_index(drop=True) for one in (table.column(table.names.index(name)), targets.column(c))
        )
        is_key = bool(targets.origin) and targets.named and c < len(targets.names) - 1
        if not ours.equals(theirs):
            if is_key and ours.is_unique and set(ours) == set(theirs):
                raise InputError(
                    "the inputs and the targets have {name!r} in different orders; sort both by it", name=name
                )
            kept.append(c)
        elif not is_key:
            raise InputError("x holds the target {name!r} too; drop it from x, or pass y={name!r}", name=name)
    if len(kept) == len(targets.names):
        return targets
    return replace(targets, frame=targets.frame.iloc[:, kept], names=[targets.names[c] for c in kept], full_names=[])
