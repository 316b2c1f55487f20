"""A table as the arrays that `train` and `sweep` take, and the way back from a network to the table's own units."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from halfmoon import checks
from halfmoon.checks import Array
from halfmoon.dataset import Dataset
from halfmoon.dataset.splits import Split
from halfmoon.errors import InputError
from halfmoon.evaluation.plans import TEST_SHARE
from halfmoon.fitting import announce, read_dataset
from halfmoon.model import Model
from halfmoon.model.ensemble import Ensemble, in_float64
from halfmoon.model.heads import Classes, Head
from halfmoon.model.schema import Schema
from halfmoon.model.transforms import Blanks, Encoding, Transform, smooth_encoding
from halfmoon.network import Network
from halfmoon.options import refuse_unknown, taking
from halfmoon.options.fitting import Fitting, Roles
from halfmoon.options.reading import Reading
from halfmoon.search.observations import Observations, values_of
from halfmoon.search.targets import head_for
from halfmoon.search.uncertainty import Uncertainty


def in_table_order(encoding: Encoding) -> Encoding:
    """A feature for each number and each label, as the columns stand. Blanks are filled, and have no mark."""
    pieces: list[Transform] = [
        one.only(one.columns == c)
        for one in encoding.transforms
        if not isinstance(one, Blanks)
        for c in np.unique(one.columns)
    ]
    return Encoding(sorted(pieces, key=lambda one: one.columns[0]))


@dataclass(frozen=True, eq=False, repr=False)
class Encoded:
    """Quantities are standardised. Two classes are one column of 0 and 1, and more are a column each."""

    training: Observations
    test: Observations
    encoding: Encoding
    head: Head
    is_signed: bool = False
    reading: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(
        cls, dataset: Dataset, split: Split, options: Fitting | None = None, pinned: dict[str, Any] | None = None
    ) -> Self:
        """Rows that lack one of several targets are left out, since one network learns them all."""
        is_whole = np.all([one.present[dataset.rows] for one in dataset.targets], axis=0)
        kept, tested = (part[is_whole[part]] for part in split)
        if not (len(kept) and len(tested)):
            raise InputError("too few rows have a value of every target")
        training, rows = Observations.of(dataset, kept), dataset.rows[tested]
        values = values_of(training.schema.columns, dataset.inputs, rows)
        targets = values_of(training.target_columns, dataset.targets, rows)
        test = replace(training, values=values, targets=targets, groups=dataset.groups[tested])
        encoding = in_table_order(smooth_encoding(training.schema.columns, training.sample))
        return cls(
            training,
            test,
            encoding,
            head_for(training, options or Fitting(), pinned or {}),
            reading=dataset.table.reading_used(),
        )

    def __post_init__(self) -> None:
        for prefix, rows in (("", self.training), ("test_", self.test)):
            t = self.head.encode(rows.targets).astype(float)
            object.__setattr__(self, f"{prefix}x", self.features(rows.values))
            object.__setattr__(self, f"{prefix}t", 2 * t - 1 if self.is_signed else t)

    x: Array = field(init=False)
    t: Array = field(init=False)
    test_x: Array = field(init=False)
    test_t: Array = field(init=False)

    def __repr__(self) -> str:
        return f"<Encoded: x {self.x.shape}, t {self.t.shape}, and {len(self.test_x):,} test rows>"

    @property
    def schema(self) -> Schema:
        return self.training.schema

    def features(self, values: Array) -> Array:
        """Rows of `x`, from values in the table's own units."""
        return np.ascontiguousarray(self.encoding.apply(self.schema.inputs(values)))

    def signed(self) -> Self:
        """The same rows with classes as -1 and +1, for a tanh output."""
        return replace(self, is_signed=True) if isinstance(self.head, Classes) else self

    def _in_our_terms(self, network: Network) -> Network:
        if not isinstance(network, Network):
            raise InputError(f"network must be a halfmoon.Network, such as run.network, not {type(network).__name__}")
        if self.is_signed and network.activations[-1] != "tanh":
            raise InputError(f"signed classes are for a tanh output, not {network.activations[-1]}")
        if (ends := (network.sizes[0], network.sizes[-1])) != (wanted := (self.x.shape[1], self.t.shape[1])):
            raise InputError(f"network has {ends} inputs and outputs, but this table needs {wanted}")
        network = in_float64(network)
        if not self.is_signed:
            return network
        weights, biases = ([*layers[:-1], 2 * layers[-1]] for layers in (network.weights, network.biases))
        return Network(weights, biases, [*network.activations[:-1], "sigmoid"])  # (1 + tanh(n)) / 2 = sigmoid(2 n)

    def score(self, network: Network) -> float:
        """On the test rows: the share of classes that are right, or the RMSE in the targets' own units."""
        results = self.head.decode(self._in_our_terms(network).predict(self.test_x))
        return float(self.head.score(self.test.targets, results)[self.head.measure])

    def model(self, network: Network) -> Model:
        """A model of the table's own columns, to be saved and exported. The test rows set its intervals."""
        network = self._in_our_terms(network)
        uncertainty = Uncertainty(self.training, np.ones(len(self.schema.columns)), trainer=None)
        pairs = zip(network.predict(self.test_x).T, self.test_t.T, strict=True)
        intervals = (
            () if isinstance(self.head, Classes) else tuple(uncertainty.interval(self.test, *pair) for pair in pairs)
        )
        ensemble = Ensemble.of(self.encoding, [network])
        return Model(self.schema, ensemble, self.head, intervals, uncertainty.domain, self.reading)


@taking(Roles, Reading)
def encode(x: Any, y: Any = None, *, split: float = TEST_SHARE, seed: int = 0, **options: Any) -> Encoded:
    """Read a table as `fit` does, hold out a share `split` of its rows, and scale all of them by the rest."""
    refuse_unknown(options, "encode", Roles, Reading)
    dataset = read_dataset(x, y, **options)
    announce(dataset, progress=False)
    splitter = dataset.splitter(checks.whole("seed", seed, 0, checks.LARGEST_SEED))
    return Encoded.of(dataset, splitter.hold_out(checks.number("split", split, above=0, below=1)))
