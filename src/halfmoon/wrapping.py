"""A network that was trained elsewhere, as a `Model` that gives the same numbers in the table's own units."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from halfmoon import checks
from halfmoon.checks import Array
from halfmoon.errors import InputError
from halfmoon.messages import Option, listed
from halfmoon.model import Model
from halfmoon.model.ensemble import Ensemble, in_float64
from halfmoon.model.heads import Classes, Head, Quantities
from halfmoon.model.schema import Category, Quantity, Schema
from halfmoon.model.transforms import FLAT, Encoding, Standard
from halfmoon.network import Network
from halfmoon.scaling import Scaling, read_scaling
from halfmoon.search.observations import Observations
from halfmoon.search.uncertainty import Uncertainty
from halfmoon.tables import cells
from halfmoon.tables.examples import read_examples
from halfmoon.tables.table import Table


class _Rows(NamedTuple):
    table: Table
    inputs: list[int]
    targets: list[int]


def wrap(
    network: Network,
    x: Any = None,
    y: Any = None,
    *,
    input_scaling: Mapping[str, Any] | None = None,
    target_scaling: Mapping[str, Any] | None = None,
    inputs: Sequence[str] | None = None,
    targets: str | Sequence[str] | None = None,
    classes: Sequence[Any] | None = None,
    held_out: tuple[Any, Any] | None = None,
) -> Model:
    """A model that saves, predicts, exports and can be scored.

    x, y             the rows that it trained on, as `fit` takes them. They give it cautions, and `optimize` evidence
    input_scaling    MATLAB's mapminmax or mapstd settings as a dict, with `keep` if constant rows were removed
    target_scaling   the same, for the targets
    inputs, targets  their names, where `x` has none; or which of its columns they are
    classes          the label of each output, or the two of a single output; by default the network's own
    held_out         (x, y) of rows that it did not train on, which give it intervals
    """
    if not isinstance(network, Network):
        raise InputError(
            "only a Network, such as run.network, can be wrapped; not a {kind}", kind=type(network).__name__
        )
    if x is None and (y is not None or held_out is not None):
        raise InputError("give the rows that the network trained on as x")
    scaling = read_scaling("input_scaling", input_scaling, network.sizes[0])
    kept = _kept(input_scaling, network.sizes[0])
    count = None if input_scaling and "keep" in input_scaling else len(kept)  # MATLAB may have dropped the last ones
    if count and inputs:
        _names("inputs", inputs, count, "x")
    rows = None if x is None else _rows(x, y, inputs, count)
    target_names = [targets] if isinstance(targets, str) else targets
    if rows and rows.targets and not target_names:
        target_names = [rows.table.names[c] for c in rows.targets]

    labels = network.classes if classes is None else classes
    head: Head
    if labels is None:
        if rows and len(rows.targets) not in (0, network.sizes[-1]):
            raise _wrong_targets(network.sizes[-1], len(rows.targets))
        head = _quantities(target_names, read_scaling("target_scaling", target_scaling, network.sizes[-1]))
    else:
        name = target_names[0] if target_names and len(target_names) == 1 else "class"
        head = _classes(name, [cells.label(one) for one in labels], network.sizes[-1])
        network = _of_probabilities(in_float64(network))
    schema = _schema(rows, inputs, kept, scaling, len(head.names))
    encoding = Encoding([Standard(kept, scaling.centres, scaling.spreads)])
    model = Model(schema, Ensemble.of(encoding, [network]), head)
    return _with_evidence(model, rows, held_out) if rows else model


def _wrong_targets(count: int, found: int) -> InputError:
    problem = "the network gives {count} outputs, and y has {found}; if y holds labels, list them with {classes}"
    return InputError(problem, count=count, found=found, classes=Option("classes"))


def _kept(settings: Mapping[str, Any] | None, count: int) -> Array:
    """The inputs that reach the network."""
    if not settings or "keep" not in settings:
        return np.arange(count)
    kept = np.array([checks.whole("keep", one, 1, 10**6) for one in checks.numbers("keep", settings["keep"]).ravel()])
    if len(kept) != count:
        problem = "{key} of {option} has {found} numbers, and the network needs {count}"
        raise InputError(problem, key="keep", option=Option("input_scaling"), found=len(kept), count=count)
    return np.asarray(kept - 1)


def _rows(x: Any, y: Any, names: Sequence[str] | None, count: int | None) -> _Rows:
    """`count` is how many inputs there must be, if that is known."""
    table, target = read_examples(x, y)

    def places(wanted: Any) -> list[int]:
        wanted = [wanted] if np.isscalar(wanted) else list(wanted)
        if absent := [name for name in wanted if table.find(name) is None]:
            raise InputError("x has no column {names}", names=listed(map(repr, absent)))
        return [c for name in wanted if (c := table.find(name)) is not None]

    targets = list(table.usual_targets or []) if target is None else places(target)
    inputs = places(names) if names and table.named else [c for c in range(len(table.names)) if c not in targets]
    if count and len(inputs) != count:
        problem = (
            "the network takes {count} inputs, and x has {found}; put a sample in each row, and name y or {inputs}"
        )
        raise InputError(problem, count=count, found=len(inputs), inputs=Option("inputs"))
    return _Rows(table, inputs, targets)


def _names(option: str, given: Sequence[str] | None, count: int, letter: str) -> list[str]:
    if not given:
        return ["y"] if (letter, count) == ("y", 1) else [f"{letter}{k + 1}" for k in range(count)]
    if isinstance(given, str) or len(given) != count or len(set(map(str, given))) != count:
        raise InputError("{option} needs {count} different names", option=Option(option), count=count)
    return list(map(str, given))


def _column(name: str, place: int, scaling: Scaling, k: int | None) -> Quantity:
    """With no rows to learn from, its range is that of column k of the settings, if they have one."""
    if k is None or scaling.ranges is None:
        return Quantity(name, place, -FLAT, FLAT, 0.0 if k is None else float(scaling.centres[k]))
    low, high = scaling.ranges[:, k].tolist()
    return Quantity(name, place, low, high, (low + high) / 2)


def _schema(rows: _Rows | None, given: Sequence[str] | None, kept: Array, scaling: Scaling, targets: int) -> Schema:
    if rows:
        table, count = rows.table, len(rows.inputs)
        names = _names("inputs", given or [table.names[c] for c in rows.inputs], count, "x")
        columns = [Quantity.learn(name, c, table.numbers(c)) for name, c in zip(names, rows.inputs, strict=True)]
        width, named = len(table.names) - table.joined, table.named or bool(given)
        target_places = rows.targets[:targets] or list(range(width, width + targets))
    else:
        count, features = len(given) if given else int(kept.max()) + 1, {c: k for k, c in enumerate(kept)}
        columns = [
            _column(name, c, scaling, features.get(c)) for c, name in enumerate(_names("inputs", given, count, "x"))
        ]
        width, named, target_places = count + targets, bool(given), list(range(count, count + targets))
    if count <= kept.max():
        raise InputError("{option} needs {count} different names", option=Option("inputs"), count=kept.max() + 1)
    return Schema(tuple(columns), tuple(target_places), named, width)


def _quantities(names: Sequence[str] | None, scaling: Scaling) -> Quantities:
    count = len(scaling.centres)
    columns = tuple(_column(name, k, scaling, k) for k, name in enumerate(_names("targets", names, count, "y")))
    is_log, shifts, floors = np.zeros(count, bool), np.zeros(count), np.full(count, -FLAT)
    return Quantities(columns, scaling.centres, scaling.spreads, is_log, shifts, floors)


def _classes(name: str, labels: list[Any], outputs: int) -> Classes:
    count = max(outputs, 2)
    _names("classes", labels, count, "y")
    return Classes(Category(name, 0, tuple(labels), (1 / count,) * count), np.ones(count))


def _of_probabilities(network: Network) -> Network:
    """The same network with the outputs that `Classes` decodes: one for each class, or the second's of two."""
    weights, biases, (*hidden, output) = list(network.weights), list(network.biases), network.activations
    if output not in ("softmax", "sigmoid", "tanh"):
        problem = "classes need a softmax, sigmoid or tanh output, not {output}; wrap it with no classes, as quantities"
        raise InputError(problem, output=output)
    if output == "tanh":  # (1 + tanh(n)) / 2 = sigmoid(2 n)
        weights[-1], biases[-1], output = 2 * weights[-1], 2 * biases[-1], "sigmoid"
    if network.sizes[-1] != 2:
        return Network(weights, biases, [*hidden, output])
    if output == "softmax":
        weights[-1], biases[-1] = np.diff(weights[-1], axis=0), np.diff(biases[-1])
        return Network(weights, biases, [*hidden, "sigmoid"])
    # b / (a + b) = sigmoid(log b - log a), and log sigmoid(n) = -softplus(-n)
    weights[-1:], biases[-1:] = [-weights[-1], np.array([[1.0, -1.0]])], [-biases[-1], np.zeros(1)]
    return Network(weights, biases, [*hidden, "softplus", "sigmoid"])


def _observations(model: Model, rows: _Rows) -> Observations:
    table, head = rows.table, model.head
    values = np.column_stack([table.numbers(c) for c in rows.inputs])
    if not rows.targets:
        targets = np.full((len(table), len(head.names)), np.nan)
    elif isinstance(head, Classes) and len(rows.targets) == 1:
        targets = head.column.read(table, rows.targets[0])[:, None]
        if (targets < 0).any():
            raise InputError("y has labels other than the classes {labels}", labels=listed(head.labels))
    else:
        targets = np.column_stack([table.numbers(c) for c in rows.targets])
        if targets.shape[1] != (count := len(head.labels) if isinstance(head, Classes) else head.width):
            raise _wrong_targets(count, targets.shape[1])
        if isinstance(head, Classes):  # one-hot
            targets = targets.argmax(axis=1, keepdims=True).astype(float)
    return Observations(model.schema, values, (), targets, np.arange(len(table)))


def _with_evidence(model: Model, rows: _Rows, held_out: tuple[Any, Any] | None) -> Model:
    uncertainty = Uncertainty(_observations(model, rows), np.ones(len(model.inputs)), trainer=None)
    model = replace(model, domain=uncertainty.domain, reading=rows.table.reading_used())
    if held_out is None or isinstance(model.head, Classes):
        return model
    if not isinstance(held_out, tuple | list) or len(held_out) != 2 or held_out[1] is None:
        raise InputError("held_out must be a pair (x, y)")
    test = _observations(model, _rows(*held_out, model.inputs if model.schema.named else None, len(model.inputs)))
    outputs, t = model.ensemble.outputs(model.schema.inputs(test.values)), model.head.encode(test.targets)
    intervals = []
    for k in range(model.head.width):
        if not len(known := np.flatnonzero(~np.isnan(t[:, k]))):
            raise InputError("held_out must be a pair (x, y)")
        part = replace(test, values=test.values[known], groups=-1 - known)  # no group of the training rows
        intervals.append(uncertainty.interval(part, outputs[known, k], t[known, k]))
    return replace(model, intervals=tuple(intervals))
