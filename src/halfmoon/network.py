"""A network's weights: prediction from them, and their file."""

import json
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from halfmoon import checks
from halfmoon.activations import ACTIVATIONS, label
from halfmoon.checks import Array
from halfmoon.diagram import draw_network
from halfmoon.display import Displayed, Drawing
from halfmoon.errors import InputError
from halfmoon.files import PathLike, write
from halfmoon.kernels.layout import aligned_zeros, lane_count, plan, views
from halfmoon.kernels.plain_prediction import predict_plainly
from halfmoon.recipe import activation_name, parameter_count
from halfmoon.threads import free_cores, side_by_side

_CYCLES_FOR_THREADS = 1_000_000  # twice what starting them takes
_PRECISIONS = {np.dtype(np.float32), np.dtype(np.float64)}
FILE_KIND, FILE_FORMAT = "halfmoon.Network", 1


class Network(Displayed):
    """Layers a[m] = f(W[m] a[m-1] + b[m]).

    `weights[m]` has shape (neurons, inputs) and `biases[m]` has shape (neurons,); `activations` names each layer's f.
    The arrays are copied, as float32 if all the weights are float32. With `flat`, a network of one output predicts
    shape (rows,) in place of (rows, 1); `train` sets it to match the targets it was given. `classes` has the label of
    each output, or the two of a single output.
    """

    # A process's first predictions need no compiling. They have the same bits, but take a few times as long.
    _plain_cycles_left = 200_000_000

    def __init__(
        self,
        weights: Sequence[ArrayLike],
        biases: Sequence[ArrayLike],
        activations: Sequence[str],
        flat: bool = False,
        classes: ArrayLike | None = None,
    ) -> None:
        matrices = _matrices(weights)
        for name, given in (("biases", biases), ("activations", activations)):
            if isinstance(given, str) or not hasattr(given, "__len__") or len(given) != len(matrices):
                raise InputError(f"{name} must be a list with one entry for each of the {len(matrices)} layers")
        last = len(matrices) - 1
        self.activations = tuple(activation_name("activations", name, m == last) for m, name in enumerate(activations))
        self.sizes = (matrices[0].shape[1], *(len(matrix) for matrix in matrices))
        self.dtype = np.result_type(*matrices).name
        self.flat = flat and self.sizes[-1] == 1
        self.classes = None if classes is None else _labels(classes, max(self.sizes[-1], 2))

        self._layout = plan(self.sizes, self.activations, lane_count(self.dtype), for_prediction=True)
        self._cycles = (self._layout.size // 2 + 8 * self._layout.slots) // lane_count(self.dtype)  # for a row
        self._parameters = aligned_zeros((self._layout.size,), self.dtype)
        self._packed = self._layout.layers.view(np.uint8), self._parameters
        self._weights, self._biases = map(tuple, views(self._layout, self._parameters))
        for m, (matrix, given_bias) in enumerate(zip(matrices, biases, strict=True)):
            bias, neurons = checks.numbers(f"biases[{m}]", given_bias, self.dtype), len(matrix)
            if bias.size != neurons or bias.squeeze().ndim > 1:
                raise InputError(f"biases[{m}] has shape {bias.shape}; expected ({neurons},), one for each neuron")
            self._weights[m][...], self._biases[m][...] = matrix, bias.ravel()

    @property
    def weights(self) -> tuple[Array, ...]:
        """The network's own matrices: writing into one changes the network."""
        return self._weights

    @property
    def biases(self) -> tuple[Array, ...]:
        return self._biases

    @property
    def shape(self) -> str:
        """Such as 2-20-1."""
        return "-".join(map(str, self.sizes))

    def _table(self) -> list[tuple[object, ...]]:
        rows: list[tuple[object, ...]] = [
            ("", "Neurons", "Activation", "Parameters"),
            ("Inputs", self.sizes[0], "", ""),
        ]
        for m, name in enumerate(self.activations):
            count = parameter_count(self.sizes[m : m + 2])
            rows.append((f"Layer {m + 1}", self.sizes[m + 1], label(name), f"{count:,}"))
        return rows

    def _figures(self) -> dict[str, Drawing]:
        return {"diagram": lambda axes: draw_network(axes, self.weights, [label(name) for name in self.activations])}

    def __reduce__(self) -> tuple[Any, ...]:
        return Network, (self.weights, self.biases, self.activations, self.flat, self.classes)

    def __repr__(self) -> str:
        return f"<Network {self.shape}, {', '.join(map(label, self.activations))}, {self.dtype}>"

    def predict(self, x: ArrayLike) -> Array:
        """The outputs (rows, outputs) for inputs (rows, inputs). A row's result never depends on the other rows."""
        is_plain = type(x) is np.ndarray and x.ndim == 2 and x.dtype in _PRECISIONS and x.size > 0 and x.flags.aligned
        inputs: Any = x if is_plain else checks.inputs("x", x, self.dtype)  # the kernel checks a plain one's values
        if inputs.shape[1] != self.sizes[0]:
            if np.shape(x) != self.sizes[:1]:
                raise InputError(f"x has shape {np.shape(x)}; expected (rows, {self.sizes[0]})")
            inputs = inputs.T  # one row
        out = self._predict_few(inputs)
        if out is None:
            out = predict_each([self], inputs)[0]
        return out[:, 0] if self.flat else out

    def _predict_few(self, x: Array) -> Array | None:
        """A short cut for the usual few rows, which `predict_each` would take half as long again to give."""
        rows = x.shape[0]
        if Network._plain_cycles_left > 0 or rows * self._cycles >= _CYCLES_FOR_THREADS:
            return None
        out = np.empty((rows, self.sizes[-1]), self._parameters.dtype)
        return out if _kernel()((out,), (self._packed,), self._layout.slots, x) else None

    def classify(self, x: ArrayLike) -> Array:
        """Each row's class: the label, or else the number, of the largest output.

        One sigmoid or tanh output chooses between its two labels, or else between the ends of its range.
        """
        outputs = self.predict(x).reshape(-1, self.sizes[-1])
        if self.sizes[-1] > 1:
            chosen, classes = outputs.argmax(axis=1), np.arange(self.sizes[-1])
        else:
            output = ACTIVATIONS[self.activations[-1]] if self.activations[-1] != "softmax" else None
            if output is None or np.isinf(output.high):
                raise InputError("one unbounded output has no classes; compare predict(x) with a threshold of your own")
            chosen = (outputs[:, 0] > (output.low + output.high) / 2).astype(int)
            classes = np.array([output.low, output.high])
        return np.asarray((classes if self.classes is None else self.classes)[chosen])

    def save(self, path: PathLike) -> None:
        """Write JSON, which `Network.load` reads back to the last bit. It holds no code."""
        document = {
            "kind": FILE_KIND,
            "format": FILE_FORMAT,
            "activations": self.activations,
            "dtype": self.dtype,
            "flat": self.flat,
            "classes": None if self.classes is None else self.classes.tolist(),
            "weights": [checks.numbers(f"weights[{m}]", matrix).tolist() for m, matrix in enumerate(self.weights)],
            "biases": [checks.numbers(f"biases[{m}]", bias).tolist() for m, bias in enumerate(self.biases)],
        }
        write(path, json.dumps(document, ensure_ascii=False))

    @classmethod
    def load(cls, path: PathLike) -> "Network":
        """Read what `save` wrote."""
        try:
            document = json.loads(Path(path).read_bytes())
        except (ValueError, RecursionError):
            document = None
        if not isinstance(document, dict) or document.get("kind") != FILE_KIND:
            raise InputError(
                "{path} is not a whole file from Network.save; a model opens with halfmoon.load", path=path
            )
        if document.get("format") != FILE_FORMAT:
            raise InputError("{path} is from a newer halfmoon; upgrade to open it", path=path)
        try:
            dtype = checks.choice("dtype", document["dtype"], ("float32", "float64"))
            weights = [checks.numbers("weights", one, dtype).astype(dtype) for one in _matrices(document["weights"])]
            flat = checks.flag("flat", document["flat"])
            return cls(weights, document["biases"], document["activations"], flat, document["classes"])
        except KeyError as error:
            raise InputError("{path} is damaged: it has no {field}", path=path, field=error.args[0]) from None
        except InputError as error:
            raise error.within(path) from None


def predict_each(networks: Sequence[Network], x: Array) -> Array:
    """(networks, rows, outputs). The networks agree in precision, inputs and outputs, and `x` is a float matrix."""
    first, cycles, slots = networks[0], 0, 0
    for network in networks:
        cycles, slots = cycles + x.shape[0] * network._cycles, max(slots, network._layout.slots)
    if Network._plain_cycles_left > 0:
        Network._plain_cycles_left -= cycles + _CYCLES_FOR_THREADS * len(networks)
        if Network._plain_cycles_left > 0 and not checks.is_sparse(x):
            checks.inputs("x", x, first.dtype)
            return np.array([predict_plainly(one._layout, one._parameters, one.activations, x) for one in networks])

    out = np.empty((len(networks), x.shape[0], first.sizes[-1]), first._parameters.dtype)
    packed = [network._packed for network in networks]
    if cycles < _CYCLES_FOR_THREADS or checks.is_sparse(x):
        finite = [_kernel()(out, packed, slots, x)]
    else:
        parts, finite = min(free_cores(), len(x), cycles // _CYCLES_FOR_THREADS + 1), []
        rows = [slice(len(x) * part // parts, len(x) * (part + 1) // parts) for part in range(parts)]
        side_by_side(lambda part: finite.append(_kernel()(out[:, rows[part]], packed, slots, x[rows[part]])), parts)
    if not all(finite):
        checks.inputs("x", x, first.dtype)  # names the value
    return out


@cache
def _kernel() -> Callable[..., bool]:
    from halfmoon.kernels.prediction import predict_into

    return predict_into


def _labels(classes: Any, count: int) -> Array:
    labels = np.array(classes, object)
    if labels.shape != (count,) or not all(isinstance(one, str | int | float | np.number) for one in labels):
        raise InputError("classes must be a list of {count} numbers or names", count=count)
    return np.array(labels.tolist())


def _matrices(weights: Any) -> list[Array]:
    if not hasattr(weights, "__len__") or len(weights) == 0:
        raise InputError("weights must be a list with a matrix for each layer")
    matrices = [checks.numbers(f"weights[{m}]", matrix) for m, matrix in enumerate(weights)]
    for m, matrix in enumerate(matrices):
        if matrix.ndim != 2 or (m and matrix.shape[1] != len(matrices[m - 1])):
            inputs = len(matrices[m - 1]) if m else "inputs"
            neurons = matrix.size // inputs if isinstance(inputs, int) and matrix.size % inputs == 0 else "neurons"
            raise InputError(f"weights[{m}] has shape {matrix.shape}; expected ({neurons}, {inputs}): a row a neuron")
    return matrices
