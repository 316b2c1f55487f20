"""What a model has learnt: which inputs matter, what each does, and which act together."""

from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from halfmoon.checks import Array
from halfmoon.messages import Message
from halfmoon.model import Model
from halfmoon.model.influence import cost_of_shuffling, shuffled_outputs
from halfmoon.model.profiles import settings_of, varied
from halfmoon.model.schema import Category, Quantity
from halfmoon.monitor import Monitor
from halfmoon.randomness import own_generator

_MULTIPLICATIONS = 1e10  # for one analysis; under a second
_CHUNK_CELLS = 1 << 19
_STEPS = 25
_TAIL = 0.005  # of the rows at each end, which would stretch a curve over an empty range
_MOST_PAIRED = 6


def some_of(rows: Array, most: float) -> Array:
    """In their order. They are drawn at random, since even steps could keep time with a cycle in the table."""
    if len(rows) <= most:
        return rows
    return rows[np.sort(own_generator().choice(len(rows), int(most), replace=False))]


def error_growth(model: Model, values: Array, targets: Array, monitor: Monitor, share: float = 1) -> Array:
    """(inputs, targets): how much the mean squared error grows when each input in turn is shuffled.

    `share` is how much of the work of one analysis it may spend.
    """
    ensemble, count = model.ensemble, len(model.inputs)
    cost = count * sum(map(cost_of_shuffling, model.networks))
    most = int(np.clip(share * _MULTIPLICATIONS / cost, 40, 2000))
    rows = np.resize(some_of(np.arange(len(values)), most), min(most, 5 * len(values)))  # a few go several times
    inputs, t = model.schema.inputs(values[rows]), model.head.encode(targets[rows])
    features = {encoding: encoding.apply(inputs) for encoding in ensemble.encodings}
    shuffled = np.zeros((count, *t.shape))
    for k, ((encoding, network, _), shares) in enumerate(zip(ensemble.members, ensemble.shares, strict=True)):
        monitor.show(k / len(ensemble.members), Message("weighing the inputs"))
        shuffled += shares * shuffled_outputs(network, features[encoding], encoding.columns, count)
    growth = np.square(shuffled - t) - np.square(ensemble.outputs(inputs) - t)
    by_output = np.nansum(growth, axis=1) / np.maximum((~np.isnan(t)).sum(axis=0), 1)
    return np.asarray(by_output.reshape(count, len(model.targets), -1).sum(axis=2))


def ranked_shares(names: list[str], growth: Array) -> dict[str, float]:
    """The largest first."""
    shares = np.maximum(growth, 0) / (np.maximum(growth, 0).sum() or 1)
    return {names[k]: float(shares[k]) for k in np.argsort(-growth, kind="stable")}


def settings_in(model: Model, values: Array, k: int, steps: int = _STEPS) -> Array:
    """Of one input, over the range or the labels that it has in these rows."""
    column, given = model.schema.columns[k], values[~np.isnan(values[:, k]), k]
    if isinstance(column, Category):
        counts = np.bincount(given[given >= 0].astype(int), minlength=len(column.labels))
        return settings_of(replace(column, shares=tuple(counts)), steps)
    if not len(given):
        return np.array([column.fill])
    low, high = np.quantile(given, [_TAIL, 1 - _TAIL], method="nearest")
    return settings_of(Quantity.learn(column.name, column.place, given.clip(low, high) if low < high else given), steps)


def _affordable_rows(model: Model, results: int, most: int) -> int:
    """How many rows can each give so many results."""
    cost = sum(weights.size + 30 * len(weights) for network in model.networks for weights in network.weights)
    cost += 30 * sum(map(len, model.ensemble.encodings))
    return int(np.clip(_MULTIPLICATIONS / cost / results, 10, most))


def representatives(model: Model, values: Array) -> Array:
    """A few of the rows, evenly spread over the predictions, so that their mean is near that of all."""
    count = _affordable_rows(model, 8 * _STEPS, 50)
    values = some_of(values, 20 * count)
    ranks = np.unique(((np.arange(count) + 0.5) / count * len(values)).astype(int))
    results = model.results(values)
    order = np.lexsort([results[:, 0], results.argmax(axis=1)])  # by class, where there are classes
    return np.asarray(values[order[ranks]])


class Response(NamedTuple):
    """Partial dependence: the mean result when every row is given each setting of one input."""

    input: int
    settings: Array
    means: Array  # (settings, targets or classes)
    spread: Array  # (2, settings, targets or classes): the lowest and highest of the networks' own means
    density: Array  # (settings,): the share of the rows that are nearest to each


def response(model: Model, values: Array, rows: Array, k: int) -> Response:
    """Averaged over `rows`, within the range of `values`."""
    ensemble, decode, settings, parts = model.ensemble, model.head.decode, settings_in(model, values, k), []
    pieces = min(len(settings) * len(rows) * max(map(len, ensemble.encodings)) // _CHUNK_CELLS + 1, len(settings))
    for some in np.array_split(settings, pieces):
        each = np.array(ensemble.each(model.schema.inputs(varied(rows, [k], [some]))), float)
        shares = ensemble.shares[:, None]
        together = (each * shares).sum(axis=0)
        voices = [together, *np.where(shares > 0, each, together)]  # a network may serve only some of the targets
        parts.append([decode(one).reshape(len(some), len(rows), -1).mean(axis=1) for one in voices])
    curves = np.concatenate(parts, axis=1)
    given = values[~np.isnan(values[:, k]), k]
    if isinstance(model.schema.columns[k], Category):
        counts = (given[:, None] == settings).sum(axis=0)
    else:
        counts = np.bincount(np.searchsorted((settings[1:] + settings[:-1]) / 2, given), minlength=len(settings))
    return Response(k, settings, curves[0], np.array([curves.min(axis=0), curves.max(axis=0)]), counts / len(values))


def strongest_pairs(model: Model, values: Array, ranked: list[int], results: slice) -> list[tuple[int, int]]:
    """Pairs of the first few ranked numbers. Those that act together come first, and then the more important.

    Two inputs act together in so far as shuffling both does more than the sum of shuffling each.
    """
    numbers = (k for k in ranked if not isinstance(model.schema.columns[k], Category))
    chosen = [k for k in numbers if len(settings_in(model, values, k)) > 2][:_MOST_PAIRED]
    pairs = list(combinations(chosen, 2))
    rows = some_of(values, _affordable_rows(model, 25, 150))
    donors = rows[own_generator().permutation(len(rows))]

    def shuffled(*inputs: int) -> Array:
        return model.results(np.where(np.isin(np.arange(rows.shape[1]), inputs), donors, rows))[:, results]

    plain, alone = shuffled(), {k: shuffled(k) for k in chosen}
    strengths = np.array([np.square(shuffled(a, b) - alone[a] - alone[b] + plain).mean() for a, b in pairs])
    strengths = (strengths / (plain.var(axis=0).mean() or 1)).round(3)  # less than this is no more than rounding
    return [pairs[k] for k in np.argsort(-strengths, kind="stable")]
