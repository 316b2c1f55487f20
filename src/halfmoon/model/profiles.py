"""Slices through a model: along each input from one point, as a prediction profiler shows, and over two inputs.

A point is one row of values, as `Model.read` gives them. Inputs are given by their places in `Model.inputs`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from halfmoon.checks import Array
from halfmoon.model import Model
from halfmoon.model.schema import Category, Column

MOST_LABELS = 12


class Profile(NamedTuple):
    input: int
    settings: Array
    results: Array  # (settings, targets or classes)
    bounds: Array | None  # (2, settings, targets): the lower and upper ends of the intervals, if the model has any
    novelty: Array  # (settings,): above 1 where the row is unlike any trained on


class Surface(NamedTuple):
    inputs: tuple[int, int]
    settings: tuple[Array, Array]
    results: Array  # (the first input's settings, the second's, targets or classes)
    novelty: Array  # (the first input's settings, the second's)


def settings_of(column: Column, steps: int, own: float = np.nan) -> Array:
    """Even steps over the training range, which are whole where the input was; or the commonest labels, and `own`."""
    if isinstance(column, Category):
        commonest = np.argsort(np.negative(column.shares), kind="stable")[:MOST_LABELS]
        return np.union1d(commonest, [own] if own >= 0 else []).astype(float)
    settings = np.linspace(column.low, column.high, steps)
    return np.unique(settings.round() if column.is_whole else settings)


def varied(rows: Array, inputs: Sequence[int], settings: Sequence[Array]) -> Array:
    """Every row at each combination of the settings. The rows change fastest, and the first input slowest."""
    grids = np.meshgrid(*settings, indexing="ij")
    values = np.tile(rows, (grids[0].size, 1))
    for k, grid in zip(inputs, grids, strict=True):
        values[:, k] = grid.ravel().repeat(len(rows))
    return values


def typical_point(model: Model) -> Array:
    """Each input's median or commonest label. If no training row is like that, the nearest one that the model keeps."""
    columns, domain = model.schema.columns, model.domain
    middle = np.array([np.argmax(one.shares) if isinstance(one, Category) else one.fill for one in columns], float)
    if domain is None or model.novelty(middle[None])[0] <= 1:
        return middle
    sample = model.schema.inputs(domain.values).given
    sample = np.where(np.isnan(sample), middle, sample)
    features = domain.encoding.apply(model.schema.inputs(np.vstack([middle, sample])))
    return np.asarray(sample[np.square(features[1:] - features[0]).sum(axis=1).argmin()])


def profiles(
    model: Model, point: Array, inputs: Sequence[int] | None = None, level: float = 0.9, steps: int = 31
) -> list[Profile]:
    """For each input, what the model gives when it alone moves away from the point."""
    inputs = range(len(point)) if inputs is None else inputs
    settings = [settings_of(model.schema.columns[k], steps, point[k]) for k in inputs]
    values = np.vstack([varied(point[None], [k], [one]) for k, one in zip(inputs, settings, strict=True)])
    novelty = model.novelty(values)
    curves = model.bounds(values, level, novelty) if model.intervals else model.results(values)[None]
    edges = np.cumsum([len(one) for one in settings])[:-1]
    parts = zip(inputs, settings, np.split(curves, edges, axis=1), np.split(novelty, edges), strict=True)
    return [Profile(k, one, curve[0], curve[1:] if model.intervals else None, far) for k, one, curve, far in parts]


def surface(model: Model, point: Array, first: int, second: int, steps: int = 25) -> Surface:
    """What the model gives when two inputs move, and the others stay at the point."""
    across, up = (settings_of(model.schema.columns[k], steps, point[k]) for k in (first, second))
    return surface_over(model, point, (first, second), (across, up))


def surface_over(model: Model, point: Array, inputs: tuple[int, int], settings: tuple[Array, Array]) -> Surface:
    values, shape = varied(point[None], inputs, settings), tuple(map(len, settings))
    return Surface(inputs, settings, model.results(values).reshape(*shape, -1), model.novelty(values).reshape(shape))
