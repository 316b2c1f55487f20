"""Between a table's own units and labels and the numbers that networks see. All of it is done in float64."""

from collections import Counter
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from halfmoon.checks import Array
from halfmoon.errors import InputError
from halfmoon.tables import cells
from halfmoon.tables.roles import Dataset, Field
from halfmoon.tables.table import Table

MAX_CELLS = 1_000_000_000  # rows times encoded inputs
LONG_TAIL = 4  # standard deviations; a column that reaches further is bent
BEND = 1.5


@dataclass(frozen=True)
class Quantity:
    """A number or date: z = (value - centre) / spread, and if `bent`, 1.5 asinh(z / 1.5), which draws in long tails."""

    name: str
    place: int
    kind: str
    centre: float
    spread: float
    bent: bool
    fill: float  # for a missing cell
    low: float
    high: float
    date_order: str | None

    width = 1

    @property
    def gain(self) -> float:
        """Of a target: its change for a unit change of the output."""
        return self.spread * (self.high > self.low)

    @classmethod
    def learn(cls, field: Field, rows: Array, span: tuple[float, float] | None, may_bend: bool = False) -> Self:
        """Maps the rows' range onto `span`, or without one, gives them mean 0 and standard deviation 1."""
        values = field.values[rows]
        values = values[~np.isnan(values)] if not np.isnan(values).all() else np.zeros(1)
        low, high = float(values.min()), float(values.max())
        centre, spread = float(values.mean()), float(values.std()) if high > low else 0.0
        if span:
            spread = (high - low) / (span[1] - span[0])
            centre = low - span[0] * spread
        bent = may_bend and not span and max(high - centre, centre - low) > LONG_TAIL * spread > 0
        # A column that never varied taught the networks nothing, so no value of it may move them.
        spread = spread or 1e300
        return cls(
            field.name,
            field.place,
            field.kind,
            centre,
            spread,
            bent,
            float(np.median(values)),
            low,
            high,
            field.date_order,
        )

    def read(self, table: Table, c: int) -> Array:
        return table.dates(c, self.date_order)[0] if self.kind == "date" else table.numbers(c)

    def values_of(self, field: Field) -> Array:
        return field.values

    def encode(self, values: Array) -> Array:
        z = (np.where(np.isnan(values), self.fill, values) - self.centre) / self.spread
        if self.bent is not False:
            z = np.where(self.bent, BEND * np.arcsinh(z / BEND), z)
        return np.asarray(np.minimum(np.maximum(z, -1e30), 1e30)).reshape(len(z), -1)

    def decode(self, z: Array) -> Array:
        return np.asarray((BEND * np.sinh(z / BEND) if self.bent else z) * self.gain + self.centre)

    def cautions(self, values: Array) -> dict[str, Array]:
        return {"outside": (values < self.low) | (values > self.high), "filled": np.isnan(values)}


MISSING, UNSEEN = -1, -2  # in place of a category's index


@dataclass(frozen=True)
class Category:
    """One input for each label: 1 or 0, less the label's share. A missing or unseen label is all zeros: the average."""

    name: str
    place: int
    kind: str
    labels: list[Any]
    shares: list[float]

    @classmethod
    def learn(cls, field: Field, rows: Array) -> Self:
        labels, codes = field.labels or [], field.values[rows]
        counts = np.bincount(codes[codes >= 0], minlength=len(labels))
        seen = sorted(np.flatnonzero(counts), key=lambda k: (isinstance(labels[k], str), labels[k]))
        return cls(field.name, field.place, field.kind, [labels[k] for k in seen], (counts[seen] / len(rows)).tolist())

    @property
    def width(self) -> int:
        return len(self.labels)

    def recode(self, codes: Array, labels: list[Any]) -> Array:
        """Letter case is passed over, unless it is what tells two known labels apart."""
        keys = [cells.key(label) for label in self.labels]
        folded = Counter(key.casefold() for key in keys)
        known = {key.casefold(): k for k, key in enumerate(keys) if folded[key.casefold()] == 1}
        exact = {key: k for k, key in enumerate(keys)}
        found = [exact.get(key, known.get(key.casefold(), UNSEEN)) for key in map(cells.key, labels)]
        return np.asarray(np.array([*found, MISSING])[codes])

    def read(self, table: Table, c: int) -> Array:
        return self.recode(*table.labels(c, settle_case=False))

    def values_of(self, field: Field) -> Array:
        return self.recode(field.values, field.labels or [])

    def encode(self, values: Array) -> Array:
        return np.asarray(((values[:, None] == np.arange(self.width)) - np.array(self.shares)) * (values >= 0)[:, None])

    def cautions(self, values: Array) -> dict[str, Array]:
        return {"filled": values == MISSING, "unseen": values == UNSEEN}


Column = Quantity | Category


@dataclass(frozen=True)
class Encoder:
    inputs: list[Column]
    targets: list[Column]
    named: bool  # whether the training table had a header
    columns: int  # how many it had

    @classmethod
    def learn(
        cls,
        dataset: Dataset,
        rows: Array,
        input_span: tuple[float, float] | None,
        target_span: tuple[float, float] | None,
    ) -> Self:
        """From these rows alone."""

        def column(field: Field, span: tuple[float, float] | None, may_bend: bool) -> Column:
            return Quantity.learn(field, rows, span, may_bend) if field.labels is None else Category.learn(field, rows)

        inputs = [column(field, input_span, True) for field in dataset.inputs]
        targets = [column(field, target_span, False) for field in dataset.targets]
        if (size := len(rows) * sum(one.width for one in inputs + targets)) > MAX_CELLS:
            widest = max(inputs, key=lambda one: one.width).name
            raise InputError(
                f"rows times inputs make {size:,}, and the limit is {MAX_CELLS:,}; the widest is {widest!r}"
            )
        if isinstance(targets[0], Category) and targets[0].width < 2:
            raise InputError(f"the training rows hold only one class of {targets[0].name!r}; pass --split-by random")
        return cls(inputs, targets, dataset.table.named, len(dataset.table.names) - dataset.table.joined)

    @property
    def classes(self) -> list[Any] | None:
        return self.targets[0].labels if isinstance(self.targets[0], Category) else None

    @cached_property
    def as_one(self) -> Quantity | None:
        """If every input is a number, a `Quantity` with an array in each field, which encodes whole rows."""
        if any(one.kind != "number" for one in self.inputs):
            return None
        fields: Any = map(np.array, zip(*map(astuple, self.inputs), strict=True))
        return Quantity(*fields)

    def locate(self, table: Table, wanted: list[Column]) -> list[int]:
        """By name; or by position, if either table has no header."""
        found = all(table.find(one.name) is not None for one in wanted)
        if (table.named and self.named) or (found and (table.named or table.labelled)):
            places = [table.find(one.name) for one in wanted]
            if absent := [one.name for one, place in zip(wanted, places, strict=True) if place is None]:
                raise InputError(
                    f"{table.origin or 'the table'} lacks the model's columns {', '.join(map(repr, absent[:10]))}"
                )
            return [place for place in places if place is not None]
        targets = {one.place for one in self.targets}
        everything = list(range(max(self.columns, *(one.place + 1 for one in wanted))))
        everything += [place for place in targets if table.joined and place not in everything]
        for layout in (everything, [p for p in everything if p not in targets], [one.place for one in self.inputs]):
            if len(layout) == len(table.names) and all(one.place in layout for one in wanted):
                return [layout.index(one.place) for one in wanted]
        raise InputError(
            f"{table.origin or 'x'} has {len(table.names)} columns and there are no names to match; "
            f"expected the model's {len(self.inputs)} inputs"
            + f", or all {self.columns} columns that it was fitted on"
            * (self.columns > len(self.inputs))
        )

    def read(self, table: Table, wanted: list[Column]) -> list[Array]:
        return [one.read(table, c) for one, c in zip(wanted, self.locate(table, wanted), strict=True)]

    def values_in(self, dataset: Dataset, rows: Array) -> list[Array]:
        """As `read` for the inputs, from the table that was fitted."""
        return [one.values_of(field)[rows] for one, field in zip(self.inputs, dataset.inputs, strict=True)]

    def encode(self, values: list[Array], dtype: Any = float) -> Array:
        x, at = np.empty((len(values[0]), sum(one.width for one in self.inputs)), dtype), 0
        for one, column in zip(self.inputs, values, strict=True):
            x[:, at : at + one.width] = one.encode(column)
            at += one.width
        return x

    def encode_targets(self, fields: list[Field], rows: Array) -> Array:
        """Two classes need only one output."""
        values = [one.values_of(field)[rows] for one, field in zip(self.targets, fields, strict=True)]
        if self.classes:
            return np.asarray(values[0][:, None] == np.arange(int(len(self.classes) == 2), len(self.classes)))
        return np.hstack([one.encode(column) for one, column in zip(self.targets, values, strict=True)])

    def examples(self, dataset: Dataset, rows: Array, dtype: Any = float) -> tuple[Array, Array]:
        """Inputs and targets to train on."""
        return self.encode(self.values_in(dataset, rows), dtype), self.encode_targets(dataset.targets, rows).astype(
            dtype
        )

    def decode(self, outputs: Array) -> Array:
        """(rows, targets) in their own units, or (rows, classes) of probabilities."""
        if not self.classes:
            values = outputs.astype(float)
            for k, one in enumerate(self.targets):
                assert isinstance(one, Quantity)
                values[:, k] = one.decode(values[:, k])
            return values
        shares = np.clip(np.hstack([1 - outputs, outputs]) if len(self.classes) == 2 else outputs, 1e-300, 1)
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))
