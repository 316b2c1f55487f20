"""What a model has learnt."""

from typing import NamedTuple

import numpy as np

from halfmoon.checks import Array
from halfmoon.messages import Message
from halfmoon.model import Model
from halfmoon.model.influence import cost_of_shuffling, shuffled_outputs
from halfmoon.model.schema import Category
from halfmoon.monitor import Monitor

_MULTIPLICATIONS = 1e10  # for one analysis; under a second


def _some(count: int, most: float) -> Array:
    return np.sort(np.random.default_rng(0).permutation(count)[: int(most)])


def error_growth(model: Model, values: Array, targets: Array, monitor: Monitor, share: float = 1) -> Array:
    """(inputs, outputs): how much the mean squared error grows when each input in turn is shuffled.

    `share` is how much of the work of one analysis it may spend.
    """
    ensemble, count = model.ensemble, len(model.inputs)
    cost = count * sum(map(cost_of_shuffling, model.networks))
    most = np.clip(share * _MULTIPLICATIONS / cost, 40, 2000)
    rows = np.resize(_some(len(values), most), int(min(most, 5 * len(values))))  # few rows are shuffled several times
    inputs, t = model.schema.inputs(values[rows]), model.head.encode(targets[rows])
    features = {encoding: encoding.apply(inputs) for encoding in ensemble.encodings}
    shuffled = np.zeros((count, *t.shape))
    for k, ((encoding, network, _), shares) in enumerate(zip(ensemble.members, ensemble.shares, strict=True)):
        monitor.show(k / len(ensemble.members), Message("weighing the inputs"))
        shuffled += shares * shuffled_outputs(network, features[encoding], encoding.columns, count)
    growth = np.square(shuffled - t) - np.square(ensemble.outputs(inputs) - t)
    return np.asarray(np.nansum(growth, axis=1) / np.maximum((~np.isnan(t)).sum(axis=0), 1))


class Response(NamedTuple):
    """Partial dependence: the mean result when every row is given each setting of one input."""

    input: int
    settings: Array
    means: Array  # (settings, targets or classes)


def response(model: Model, values: Array, k: int) -> Response:
    column = model.schema.columns[k]
    settings: Array
    if isinstance(column, Category):
        settings = np.sort(np.argsort(column.shares)[-12:])
    else:
        settings = np.linspace(column.low, column.high, 30)
    size = sum(weights.size + 30 * len(weights) for network in model.networks for weights in network.weights)
    rows = _some(len(values), np.clip(_MULTIPLICATIONS / 300 / size, 10, 200))
    varied = np.tile(values[rows], (len(settings), 1))
    varied[:, k] = settings.repeat(len(rows))
    return Response(k, settings, model.results(varied).reshape(len(settings), len(rows), -1).mean(axis=1))
