"""The training rows as matrices, which is all that a search sees of a table."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from halfmoon.checks import Array
from halfmoon.dataset import Dataset
from halfmoon.dataset.fields import Field, spaced
from halfmoon.errors import InputError
from halfmoon.model.schema import BLANK, UNSEEN, Category, Column, Inputs, Quantity, Schema
from halfmoon.model.transforms import Encoding, OneHot
from halfmoon.tables.cells import NO_LABEL

MAX_CELLS = 1_000_000_000  # rows times features, in a dense matrix
_SAMPLE_ROWS, _SAMPLE_CELLS = 100_000, 4_000_000  # enough to learn scales and knots from
_CHUNK_CELLS = 1 << 18
_MANY_LABELS = 200


def _sorted(labels: list[Any], codes: Array) -> list[int]:
    return sorted(codes, key=lambda k: (isinstance(labels[k], str), labels[k]))


def learn_column(field: Field, rows: Array, listed: Array | None = None) -> Column:
    """From these rows. A category has the labels that they hold, or those that the rows `listed` hold."""
    values = field.values[rows]
    if field.labels is None:
        more = {"kind": field.kind, "date_order": field.date_order, "sentinels": field.sentinels}
        return Quantity.learn(field.name, field.place, values, is_duration=field.is_duration, **more)
    counts = np.bincount(values[field.present[rows]].astype(int), minlength=len(field.labels))
    seen = np.flatnonzero(counts) if listed is None else np.unique(field.values[listed]).astype(int)
    order = _sorted(field.labels, seen)
    labels, shares = tuple(field.labels[k] for k in order), tuple((counts[order] / len(rows)).tolist())
    if listed is None and NO_LABEL in labels:  # not a target, whose blanks are unknown
        return Category(field.name, field.place, labels, shares, labels.index(NO_LABEL))
    return Category(field.name, field.place, labels, shares, BLANK if counts.sum() < len(rows) else UNSEEN)


def values_of(columns: tuple[Column, ...], fields: list[Field], rows: Array) -> Array:
    """As `Schema.read`, for columns that have already been read."""
    values = np.empty((len(rows), len(columns)), order="F")
    for c, (column, field) in enumerate(zip(columns, fields, strict=True)):
        given = field.values[rows]
        values[:, c] = column.recode(given, field.labels or []) if isinstance(column, Category) else given
    return values


@dataclass(frozen=True, eq=False)
class Observations:
    schema: Schema
    values: Array
    target_columns: tuple[Column, ...]
    targets: Array  # (rows, targets), with NaN where unknown; classes are indices into their labels
    groups: Array
    clock_columns: tuple[int, ...] = ()  # inputs in which every new row will be out of range

    @classmethod
    def of(cls, dataset: Dataset, part: Array) -> Self:
        """Everything but the list of classes is learnt from this part of `dataset.rows` alone."""
        table, rows = dataset.table, dataset.rows[part]
        columns = tuple(learn_column(field, rows) for field in dataset.inputs)
        schema = Schema(columns, tuple(dataset.target_places), table.named, len(table.names) - table.joined)
        targets = tuple(learn_column(field, rows, dataset.rows) for field in dataset.targets)
        clock = tuple(c for c, name in enumerate(schema.names) if dataset.clock and name in dataset.clock.names[:1])
        values, measured = values_of(columns, dataset.inputs, rows), values_of(targets, dataset.targets, rows)
        return cls(schema, values, targets, measured, dataset.groups[part], clock)

    @classmethod
    def of_arrays(cls, values: Array, targets: Array, names: list[str], target_names: list[str]) -> Self:
        """Quantities (rows, targets) from numbers (rows, inputs)."""
        schema = Schema.of_arrays(values, names, len(target_names))
        columns = map(Quantity.learn, target_names, schema.target_places, targets.T)
        return cls(schema, values, tuple(columns), targets, np.arange(len(values)))

    def __len__(self) -> int:
        return len(self.values)

    @property
    def width(self) -> int:
        """With each label as an input."""
        return sum(len(one.labels) if isinstance(one, Category) else 1 for one in self.schema.columns)

    def part(self, rows: Array, targets: Array) -> Self:
        columns = tuple(self.target_columns[k] for k in targets)
        chosen = self.targets[np.ix_(rows, targets)]
        return replace(self, values=self.values[rows], target_columns=columns, targets=chosen, groups=self.groups[rows])

    @property
    def sample_rows(self) -> Array:
        return spaced(np.arange(len(self)), max(min(_SAMPLE_CELLS // self.values.shape[1], _SAMPLE_ROWS), 1000))

    @cached_property
    def sample(self) -> Inputs:
        return self.schema.inputs(self.values[self.sample_rows])

    def features(self, encoding: Encoding, dtype: Any = np.float32) -> Any:
        """(rows, features). The matrix is sparse if it is mostly labels with many values."""
        labels = sum(len(one.columns) for one in encoding.transforms if isinstance(one, OneHot))
        is_sparse = labels > max(_MANY_LABELS, 0.8 * len(encoding)) and len(self) * labels > _SAMPLE_CELLS
        if not is_sparse and len(self) * len(encoding) > MAX_CELLS:
            problem = "rows times inputs make {size:,}, and the limit is {limit:,}"
            raise InputError(problem, size=len(self) * len(encoding), limit=MAX_CELLS)
        step = max(_CHUNK_CELLS // len(encoding), 1)
        chunks = [slice(first, first + step) for first in range(0, len(self), step)]
        parts = (encoding.apply(self.schema.inputs(self.values[chunk])).astype(dtype) for chunk in chunks)
        if is_sparse:
            return sparse.vstack([sparse.csr_array(part) for part in parts], format="csr")
        x = np.empty((len(self), len(encoding)), dtype)
        for chunk, part in zip(chunks, parts, strict=True):
            x[chunk] = part
        return x


def dense(x: Any) -> Array:
    return np.asarray(x.toarray() if sparse.issparse(x) else x)
