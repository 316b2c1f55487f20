"""Inputs and targets, however they are given, as one table."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from halfmoon.errors import InputError
from halfmoon.options.reading import Reading
from halfmoon.tables.reading import as_table
from halfmoon.tables.table import Table


def read_examples(x: Any, y: Any = None, reading: Reading | None = None, name: str = "x") -> tuple[Table, Any]:
    """The table, and its targets as names or numbers of columns, or None if nothing says which they are.

    `y` names columns of `x`; or it holds the targets, or is their file. Those become the table's last columns.
    """
    reading = reading or Reading()
    table = as_table(x, reading, name)
    if _names_columns(table, y):
        return table, y
    table = joined(table, as_table(y, replace(reading, sheet=None, names=None), "y"))
    return table, table.names[-table.joined :]


def _names_columns(table: Table, y: Any) -> bool:
    if isinstance(y, str):
        return table.find(y) is not None or not os.path.isfile(y)  # noqa: PTH113  Path refuses a name that is too long
    if isinstance(y, list | tuple | pd.Index) and all(isinstance(name, str) for name in y):
        return len(y) != len(table) or set(y) <= set(table.names)
    return y is None or (np.isscalar(y) and not isinstance(y, Path))


def joined(table: Table, targets: Table) -> Table:
    """The table with the targets beside it, row by row."""
    if len(targets) != len(table):
        raise InputError(f"x has {len(table)} rows but y has {len(targets)}")
    ours, theirs = table.frame.index, targets.frame.index
    if (
        table.labelled
        and not (theirs.equals(ours) or theirs.equals(pd.RangeIndex(len(ours))))
        and theirs.isin(ours).all()
    ):
        raise InputError("x and y have the same index in different orders; pass y.loc[x.index], or y.to_numpy()")
    for name in set(targets.names) & set(table.names):
        if table.column(table.names.index(name)).array.equals(targets.column(targets.names.index(name)).array):
            raise InputError(f"x holds the target {name!r} too; drop it from x, or pass y={name!r}")
    names = [f"{name} (target)" if name in table.names else name for name in targets.names]
    frame = pd.concat(
        [table.frame.reset_index(drop=True), targets.frame.reset_index(drop=True)], axis=1, ignore_index=True
    )
    return replace(
        table, frame=frame.set_axis(ours), names=table.names + names, full_names=[], sheet=None, joined=len(names)
    )
