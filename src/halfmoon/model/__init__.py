"""A fitted model, which predicts in a table's own units and labels.

schema               a table's columns, to a matrix of values
transforms           values, to a network's features
ensemble             features, to averaged outputs
heads, scores        outputs, to quantities or probabilities
intervals, domain    how far to trust a row's prediction; `cautions` words it
storage, archive     the model file
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from halfmoon import checks
from halfmoon.checks import Array
from halfmoon.display import Displayed, Drawing
from halfmoon.errors import InputError
from halfmoon.files import PathLike
from halfmoon.messages import Message, listed
from halfmoon.model.cautions import cautions
from halfmoon.model.domain import Domain
from halfmoon.model.ensemble import Ensemble
from halfmoon.model.heads import Classes, Head
from halfmoon.model.intervals import Interval
from halfmoon.model.schema import Inputs, Schema
from halfmoon.network import Network
from halfmoon.options.reading import Reading
from halfmoon.program import Matrix, Program, trace
from halfmoon.tables.reading import as_table
from halfmoon.tables.table import LARGEST
from halfmoon.threads import cores, side_by_side

_CHUNK_CELLS = 1 << 17  # so that the features stay in the cache
_FEW_CELLS = 1 << 14


@dataclass(frozen=True, eq=False, repr=False)
class Model(Displayed):
    """`predict` and its like take a DataFrame, an array, a dict of columns or the path of a file.

    Columns are matched by name. The other methods take the matrix of values that `read` gives.
    """

    schema: Schema
    ensemble: Ensemble
    head: Head
    intervals: tuple[Interval, ...] = ()  # one for each target that is a quantity
    domain: Domain | None = None
    reading: dict[str, Any] = field(default_factory=dict)  # how the training table was read
    search: dict[str, Any] = field(default_factory=dict)  # how the networks were chosen

    def __repr__(self) -> str:
        inputs, networks = len(self.inputs), len(self.networks)
        source = "1 input" if inputs == 1 else f"{inputs} inputs"
        return f"<Model of {', '.join(self.targets)} from {source}: {networks} network{'s' if networks > 1 else ''}>"

    def _table(self) -> list[tuple[str, object]]:
        shapes = dict.fromkeys(network.shape for network in self.networks)
        return [
            ("Task", self.task),
            ("Targets", str(listed(self.targets, 6))),
            ("Inputs", str(listed(self.inputs, 6))),
            ("Networks", f"{len(self.networks)} ({listed(shapes, 4)})"),
        ]

    def _figures(self) -> dict[str, Drawing]:
        from halfmoon.model.drawing import draw_profiles  # it imports this module

        return {"profiles": partial(draw_profiles, self)}

    @property
    def task(self) -> str:
        return self.head.task

    @property
    def inputs(self) -> list[str]:
        return list(self.schema.names)

    @property
    def targets(self) -> list[str]:
        return self.head.names

    @property
    def networks(self) -> list[Network]:
        return [member.network for member in self.ensemble.members]

    @property
    def classes(self) -> Array:
        """The labels, in the order of `predict_proba`'s columns."""
        if not isinstance(self.head, Classes):
            raise InputError("a model of a quantity has no classes")
        return self.head.labels.copy()

    def predict(self, x: Any) -> Array:
        """Labels or quantities (rows,); for several targets, (rows, targets)."""
        return self.head.predictions(self.results(self.read(x)))

    def predict_proba(self, x: Any) -> Array:
        """(rows, classes)."""
        if not isinstance(self.head, Classes):
            raise InputError("a model of a quantity has no probabilities; use predict_interval")
        return self.results(self.read(x))

    def predict_interval(self, x: Any, level: float = 0.9) -> tuple[Array, Array]:
        """Lower and upper bounds that hold the true value in about this share of rows like those trained on."""
        _, low, high = self.bounds(self.read(x), level)
        return self.head.predictions(low), self.head.predictions(high)

    def predict_frame(self, x: Any, level: float = 0.9) -> pd.DataFrame:
        """The predictions, their intervals or probabilities, and a caution on each doubtful row."""
        frame = self.frame(self.read(x), level)
        return frame.set_axis(x.index) if isinstance(x, pd.DataFrame) else frame

    def save(self, path: PathLike) -> None:
        from halfmoon.model import archive, storage  # they import this module

        archive.write(path, storage.document_of(self))

    def read(self, x: Any) -> Array:
        """(rows, inputs); see `schema`."""
        if self.schema.is_numeric and (values := self._plain_rows(x)) is not None:
            return values
        is_flat = isinstance(x, list | tuple | np.ndarray | pd.Series) and np.ndim(x[:1]) == 1 and len(x) > 0
        if is_flat and not isinstance(next(iter(x)), dict) and len(self.inputs) > 1:  # one row
            x = x.to_frame().T if isinstance(x, pd.Series) else [list(x)]
        return self.schema.read(as_table(x, Reading(names=tuple(self.inputs), fitted=self.reading)))

    def _plain_rows(self, x: Any) -> Array | None:
        """A few rows of nothing but the model's numbers, in its order. They skip pandas, which takes far longer."""
        names = self.schema.names
        if isinstance(x, dict) and list(x) == names:
            x = list(x.values())
        if isinstance(x, list | tuple) and all(isinstance(one, int | float) for one in x):
            x = np.array([x])
        elif isinstance(x, pd.DataFrame) and x.size <= _FEW_CELLS and x.columns.tolist() == names:
            x = x.to_numpy()
        if type(x) is not np.ndarray or x.dtype.kind not in "fiu" or not 0 < x.size <= _FEW_CELLS:
            return None
        rows = np.atleast_2d(x).astype(float)
        return rows if rows.shape[1:] == (len(names),) and not (abs(rows) > LARGEST).any() else None

    def _in_chunks(self, compute: Callable[[Inputs, slice], Array], values: Array) -> Array:
        step = max(_CHUNK_CELLS // max(map(len, self.ensemble.encodings)), 64)
        if len(values) <= step:
            return compute(self.schema.inputs(values), slice(None))
        chunks = [slice(first, first + step) for first in range(0, len(values), step)]
        threads, sample = min(cores(), len(chunks)), compute(self.schema.inputs(values[:1]), slice(1))
        out = np.empty((len(values), *sample.shape[1:]), sample.dtype)

        def work(rank: int) -> None:
            for chunk in chunks[rank::threads]:
                out[chunk] = compute(self.schema.inputs(np.ascontiguousarray(values[chunk])), chunk)

        side_by_side(work, threads)
        return out

    def _results(self, inputs: Inputs) -> Matrix:
        return self.head.decode(self.ensemble.outputs(inputs))

    def results(self, values: Array) -> Array:
        """(rows, targets) of quantities, or (rows, classes) of probabilities."""
        return self._in_chunks(lambda inputs, _: self._results(inputs), values)

    def formula(self, values: Matrix) -> Matrix:
        """`results` in one piece, which can be traced."""
        return self._results(self.schema.inputs(values))

    def program(self) -> Program:
        return trace(self.formula, len(self.inputs))

    def novelty(self, values: Array) -> Array:
        """Above 1 for a row unlike any trained on."""
        if not (domain := self.domain):
            return np.zeros(len(values))
        return self._in_chunks(lambda inputs, _: domain.novelty(inputs), values)

    def bounds(self, values: Array, level: float, novelty: Array | None = None) -> Array:
        """(3, rows, targets): the results, and the lower and upper ends of their intervals."""
        if isinstance(self.head, Classes):
            raise InputError("a model of classes has no intervals; use predict_proba")
        if not self.intervals:
            raise InputError("this network was wrapped without rows that it had not seen, so it has no intervals")
        level = checks.number("level", level, above=0, below=1)
        far = self.novelty(values) if novelty is None else novelty

        def compute(inputs: Inputs, rows: slice) -> Array:
            outputs = self.ensemble.outputs(inputs)
            pairs = zip(self.intervals, outputs.T, strict=True)
            halves = np.column_stack([one.half_widths(inputs, output, far[rows], level) for one, output in pairs])
            return np.stack([self.head.decode(outputs + sign * halves) for sign in (0, -1, 1)], axis=1)

        return self._in_chunks(compute, values).swapaxes(0, 1)

    def cautions(self, values: Array) -> list[Message | None]:
        """One for each row."""
        codes, messages = cautions(self.schema, values, self.novelty(values))
        return [messages[code] for code in codes]

    def frame(self, values: Array, level: float = 0.9, language: str = "en") -> pd.DataFrame:
        novelty, columns = self.novelty(values), {}
        if isinstance(self.head, Classes):
            results = self.results(values)
            columns[f"predicted {self.targets[0]}"] = self.head.predictions(results)
            for label, shares in zip(self.head.labels, results.T, strict=True):
                columns[f"probability {label}"] = shares
        elif not self.intervals:
            columns |= {f"predicted {name}": y for name, y in zip(self.targets, self.results(values).T, strict=True)}
        else:
            bounds = self.bounds(values, level, novelty)
            for k, name in enumerate(self.targets):
                headings = f"predicted {name}", f"{100 * level:g}% low {name}", f"{100 * level:g}% high {name}"
                columns |= dict(zip(headings, bounds[:, :, k], strict=True))
        codes, messages = cautions(self.schema, values, novelty)
        texts = np.array([message.worded(language) if message else "" for message in messages], object)
        return pd.DataFrame(columns | {"caution": texts[codes]}, copy=False)
