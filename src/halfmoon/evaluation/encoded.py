"""A table as the arrays that `train` and `sweep` take, and the way back from a network to the table's own units."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from halfmoon import checks
from halfmoon.checks import Array
from halfmoon.errors import InputError
from halfmoon.evaluation import TEST_SHARE
from halfmoon.fitting import READING_OPTIONS, read_dataset
from halfmoon.model import Model, error_levels
from halfmoon.model.encoder import Encoder
from halfmoon.network import Network
from halfmoon.tables.roles import Dataset
from halfmoon.tables.splits import Splitter


@dataclass(frozen=True, eq=False, repr=False)
class Encoded:
    """Quantities are standardised. Two classes are one column of 0 and 1, and more are a column each."""

    x: Array
    t: Array
    test_x: Array
    test_t: Array
    encoder: Encoder
    is_signed: bool = False

    @classmethod
    def of(cls, dataset: Dataset, split: float = TEST_SHARE, seed: int = 0) -> "Encoded":
        splitter = Splitter.of(dataset, checks.whole("seed", seed, 0, checks.LARGEST_SEED))
        parts = splitter.hold_out(checks.number("split", split, above=0, below=1))
        training, test = (dataset.rows[part] for part in parts)
        encoder = Encoder.learn(dataset, training, None, None)
        return cls(*encoder.examples(dataset, training), *encoder.examples(dataset, test), encoder)

    def __repr__(self) -> str:
        return f"<Encoded: x {self.x.shape}, t {self.t.shape}, and {len(self.test_x):,} test rows>"

    def signed(self) -> "Encoded":
        """The same rows with classes as -1 and +1, for a tanh output."""
        if self.is_signed or not self.encoder.classes:
            return self
        return replace(self, t=2 * self.t - 1, test_t=2 * self.test_t - 1, is_signed=True)

    @property
    def _test_targets(self) -> Array:
        return (self.test_t + 1) / 2 if self.is_signed else self.test_t

    def _in_our_terms(self, network: Network) -> Network:
        if not isinstance(network, Network):
            raise InputError(f"network must be a halfmoon.Network, such as run.network, not {type(network).__name__}")
        if self.is_signed and network.activations[-1] != "tanh":
            raise InputError(f"signed classes are for a tanh output, not {network.activations[-1]}")
        if (ends := (network.sizes[0], network.sizes[-1])) != (wanted := (self.x.shape[1], self.t.shape[1])):
            raise InputError(f"network has {ends} inputs and outputs, but this table needs {wanted}")
        weights, biases = ([part.astype(float) for part in parts] for parts in (network.weights, network.biases))
        activations = list(network.activations)
        if self.is_signed:  # (1 + tanh(n)) / 2 = sigmoid(2 n)
            weights[-1], biases[-1], activations[-1] = 2 * weights[-1], 2 * biases[-1], "sigmoid"
        return Network(weights, biases, activations)

    def score(self, network: Network) -> float:
        """On the test rows: the share of classes that are right, or the RMSE in the targets' own units."""
        outputs = self.encoder.decode(self._in_our_terms(network).predict(self.test_x))
        targets = self.encoder.decode(self._test_targets)
        if self.encoder.classes:
            return float(np.mean(outputs.argmax(axis=1) == targets.argmax(axis=1)))
        return float(np.sqrt(np.mean((outputs - targets) ** 2)))

    def model(self, network: Network) -> Model:
        """A model that takes the table's own columns, and can be saved and exported."""
        network = self._in_our_terms(network)
        return Model(self.encoder, [network], error_levels(self.encoder, network.predict(self.test_x), self.test_t))


def encode(x: Any, y: Any = None, *, split: float = TEST_SHARE, seed: int = 0, **options: Any) -> Encoded:
    """Read a table as `fit` does, hold out a share `split` of its rows, and scale all of them by the rest.

    `options` are `fit`'s for reading: `task`, `ignore`, `categorical`, `sheet` and so on.
    """
    for name in options.keys() - READING_OPTIONS:
        raise InputError(f"{name!r} is not an option of encode; they are {', '.join(sorted(READING_OPTIONS))}")
    return Encoded.of(read_dataset(x, y, **options), split, seed)
