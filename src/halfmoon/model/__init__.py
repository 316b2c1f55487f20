"""A fitted model: an encoder and a committee of networks, which predicts in a table's own units and labels."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from halfmoon import checks
from halfmoon.checks import Array
from halfmoon.errors import InputError
from halfmoon.files import PathLike
from halfmoon.model import storage
from halfmoon.model.encoder import Encoder
from halfmoon.network import Network
from halfmoon.options.reading import Reading
from halfmoon.tables.reading import as_table
from halfmoon.tables.roles import CLASSIFICATION, REGRESSION
from halfmoon.tables.table import LARGEST

LEVELS = np.arange(101) / 100  # of the stored errors
CAUTIONS = {"outside": "outside the training range", "filled": "filled in", "unseen": "unseen category"}
_CHUNK_CELLS = 1 << 20
_FEW_CELLS = 1 << 14


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Its methods take a DataFrame, an array, a dict of columns or the path of a file. Columns are matched by name."""

    encoder: Encoder
    networks: list[Network]  # their outputs are averaged
    errors: Array | None = None  # (LEVELS, targets): the absolute error that this share of unseen rows stays within
    search: dict[str, Any] = field(default_factory=dict)  # how the networks were chosen

    def __repr__(self) -> str:
        return f"<Model of {', '.join(self.targets)} from {len(self.inputs)} inputs: {len(self.networks)} networks>"

    @property
    def task(self) -> str:
        return CLASSIFICATION if self.encoder.classes else REGRESSION

    @property
    def inputs(self) -> list[str]:
        return [column.name for column in self.encoder.inputs]

    @property
    def targets(self) -> list[str]:
        return [column.name for column in self.encoder.targets]

    @property
    def classes(self) -> Array:
        """The labels, in the order of `predict_proba`'s columns."""
        if not (labels := self.encoder.classes):
            raise InputError("a model of a quantity has no classes")
        return np.array(labels, object if any(isinstance(label, str) for label in labels) else None)

    def read(self, x: Any) -> list[Array]:
        """The values of each input column."""
        if (
            isinstance(x, list | tuple | np.ndarray | pd.Series)
            and np.ndim(x[:1]) == 1
            and len(x)
            and not isinstance(next(iter(x)), dict)
            and len(self.inputs) > 1
        ):  # one row
            x = x.to_frame().T if isinstance(x, pd.Series) else [list(x)]
        return self.encoder.read(as_table(x, Reading(names=tuple(self.inputs))), self.encoder.inputs)

    def outputs(self, x: Array) -> Array:
        """The committee's average, for encoded inputs."""
        return np.asarray(sum(network.predict(x) for network in self.networks) / len(self.networks))

    def evaluate(self, values: list[Array]) -> Array:
        """From what `read` gives to (rows, targets) of quantities or (rows, classes) of probabilities."""
        step, parts = max(_CHUNK_CELLS // self.networks[0].sizes[0], 1), []
        for first in range(0, len(values[0]), step):
            x = self.encoder.encode([column[first : first + step] for column in values])
            parts.append(self.encoder.decode(self.outputs(x)))
        return np.concatenate(parts)

    def _plain_rows(self, x: Any) -> Array | None:
        """A few rows of nothing but the model's numbers, in its order. They skip pandas, which takes far longer."""
        if isinstance(x, dict) and list(x) == self.inputs:
            x = list(x.values())
        if isinstance(x, list | tuple) and all(isinstance(one, int | float) for one in x):
            x = np.array([x])
        elif isinstance(x, pd.DataFrame) and x.size <= _FEW_CELLS and x.columns.tolist() == self.inputs:
            x = x.to_numpy()
        if type(x) is not np.ndarray or x.dtype.kind not in "fiu" or not 0 < x.size <= _FEW_CELLS:
            return None
        rows = np.atleast_2d(x).astype(float)
        return rows if rows.shape[1:] == (len(self.encoder.inputs),) and not (abs(rows) > LARGEST).any() else None

    def _results(self, x: Any) -> Array:
        if (numbers := self.encoder.as_one) and (rows := self._plain_rows(x)) is not None:
            return self.encoder.decode(self.outputs(numbers.encode(rows)))
        return self.evaluate(self.read(x))

    def _squeezed(self, values: Array) -> Array:
        return values[:, 0] if len(self.targets) == 1 else values

    def predict(self, x: Any) -> Array:
        """Labels or quantities (rows,); for several targets, (rows, targets)."""
        outputs = self._results(x)
        return self.classes[outputs.argmax(axis=1)] if self.encoder.classes else self._squeezed(outputs)

    def predict_proba(self, x: Any) -> Array:
        """(rows, classes)."""
        if not self.encoder.classes:
            raise InputError("a model of a quantity has no probabilities; use predict_interval")
        return self._results(x)

    def margins(self, level: float) -> Array:
        """Half the width of each target's prediction interval."""
        if self.errors is None:
            raise InputError("a model of classes has no intervals; use predict_proba")
        level = checks.number("level", level, above=0, below=1)
        return np.array([np.interp(level, LEVELS, errors) for errors in self.errors.T])

    def predict_interval(self, x: Any, level: float = 0.9) -> tuple[Array, Array]:
        """Lower and upper bounds that hold the true value in about this share of rows like those trained on."""
        margins, outputs = self.margins(level), self._results(x)
        return self._squeezed(outputs - margins), self._squeezed(outputs + margins)

    def predict_frame(self, x: Any, level: float = 0.9) -> Any:
        """A DataFrame of the predictions, their intervals or probabilities, and a caution on each doubtful row."""
        frame = self.frame_for(self.read(x), level)
        return frame.set_axis(x.index) if isinstance(x, pd.DataFrame) else frame

    def frame_for(self, values: list[Array], level: float = 0.9) -> Any:
        outputs, columns = self.evaluate(values), {}
        if labels := self.encoder.classes:
            columns[f"predicted {self.targets[0]}"] = self.classes[outputs.argmax(axis=1)]
            columns |= {f"probability {label}": shares for label, shares in zip(labels, outputs.T, strict=True)}
        else:
            for name, output, margin in zip(self.targets, outputs.T, self.margins(level), strict=True):
                columns[f"predicted {name}"] = output
                columns |= {
                    f"{100 * level:g}% low {name}": output - margin,
                    f"{100 * level:g}% high {name}": output + margin,
                }
        return pd.DataFrame(columns | {"caution": self._cautions(values)}, copy=False)

    def _cautions(self, values: list[Array]) -> Array:
        """Such as "outside the training range: age, water; filled in: slag". At most five names of a kind are given."""
        names = {kind: np.full(len(values[0]), "", object) for kind in CAUTIONS}
        counts = {kind: np.zeros(len(values[0]), np.int16) for kind in CAUTIONS}
        for column, given in zip(self.encoder.inputs, values, strict=True):
            for kind, marked in column.cautions(given).items():
                counts[kind] += marked
                for count, text in ((1, f"{CAUTIONS[kind]}: {column.name}"), (6, ", ...")):
                    names[kind][marked & (counts[kind] == count)] += text
                names[kind][marked & (counts[kind] > 1) & (counts[kind] < 6)] += f", {column.name}"
        cautions = np.full(len(values[0]), "", object)
        for row in np.flatnonzero(sum(counts.values())):
            cautions[row] = "; ".join(filter(None, (texts[row] for texts in names.values())))
        return cautions

    def save(self, path: PathLike) -> None:
        storage.save(path, self.encoder, self.networks, self.errors, self.search)


def error_levels(encoder: Encoder, outputs: Array, targets: Array) -> Array | None:
    """A model's `errors` by split conformal prediction: of n held-out misses, the ceil((n + 1) level)th smallest."""
    if encoder.classes:
        return None
    misses = np.sort(np.abs(encoder.decode(outputs) - encoder.decode(targets)), axis=0)
    return np.asarray(misses[np.clip(np.ceil((len(misses) + 1) * LEVELS).astype(int), 1, len(misses)) - 1])


def load(path: PathLike) -> Model:
    """Open a model that `Model.save` or `halfmoon fit` wrote. No code in the file is ever run."""
    return Model(*storage.load(path))
