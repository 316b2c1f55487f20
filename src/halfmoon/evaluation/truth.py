"""The true values in a table that a model was not fitted to, read as the model's own targets were."""

from dataclasses import replace
from typing import Any

import numpy as np

from halfmoon.checks import Array
from halfmoon.dataset.fields import Field
from halfmoon.dataset.targets import read_one_hot
from halfmoon.errors import InputError
from halfmoon.messages import listed
from halfmoon.model.schema import UNSEEN, Category, Column
from halfmoon.tables.table import Table


def read_like(column: Column, table: Table, c: int) -> Field:
    if isinstance(column, Category):
        codes, labels = table.labels(c, settle_case=False)
        return Field(column.name, c, column.kind, np.where(codes < 0, np.nan, codes), labels)
    values: Array = column.read(table, c)
    return Field(column.name, c, column.kind, np.where(np.isin(values, column.sentinels), np.nan, values))


def read_truth(
    columns: tuple[Column, ...], table: Table, places: list[int], order: list[Any] | None = None
) -> tuple[list[Field], Array]:
    """The targets, and the rows that have any. `order` is that of the classes' one-hot columns, where it is known."""
    first = columns[0]
    if len(places) == len(columns):
        fields = [read_like(column, table, c) for column, c in zip(columns, places, strict=True)]
    elif isinstance(first, Category) and len(places) == len(first.labels):
        fields = [_one_hot_classes(first.name, order or list(first.labels), table, places)]
    else:
        raise InputError("the test table has {found} targets, not {wanted}", found=len(places), wanted=len(columns))
    rows = np.flatnonzero(np.any([field.present for field in fields], axis=0))
    if not len(rows):
        raise InputError("no row of the test table has a value of {name!r}", name=first.name)
    return fields, rows


def _one_hot_classes(name: str, labels: list[Any], table: Table, places: list[int]) -> Field:
    """By their names, if those are the classes; otherwise in the classes' order."""
    field = read_one_hot(table, places)
    if field is None:
        raise InputError("the test table's targets do not mark one class in each row")
    is_named = set(field.labels or []) == set(labels)
    return replace(field, name=name, labels=field.labels if is_named else labels)


def with_new_classes(columns: tuple[Column, ...], targets: list[Field]) -> tuple[Column, ...]:
    """With any classes that only the table has. The model can never name those."""
    column, labels = columns[0], targets[0].labels or []
    if not isinstance(column, Category):
        return columns
    is_new = column.recode(np.arange(len(labels)), labels) == UNSEEN
    if is_new.all():
        problem = "the table has none of the model's classes, which are {labels}"
        raise InputError(problem, labels=listed(column.labels, 10))
    new = [labels[k] for k in np.flatnonzero(is_new)]
    return (replace(column, labels=(*column.labels, *new), shares=column.shares + (0.0,) * len(new)),)
