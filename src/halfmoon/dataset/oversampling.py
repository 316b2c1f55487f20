"""Rows that were made up to balance the classes, as by SMOTE: each lies on the line between two others of its class.

Tested, such a row would be predicted from the rows that it was made of.
"""

import numpy as np
from scipy.spatial import KDTree

from halfmoon.checks import Array
from halfmoon.dataset.fields import Field, distinct, spaced

_FEWEST_INPUTS, _MOST_INPUTS = 4, 20  # in fewer, three rows line up by chance
_NEIGHBOURS, _PROBES = 100, 20
_STRAIGHT, _NEARLY = np.cos(0.02), np.cos(0.1)  # the first allows for rounding
_MADE_UP = 0.25  # of a class, at the least
_BALANCED = 0.9  # of the largest class. Real rows can line up too, but seldom in just such a number
_MOST_CLASSES, _MOST_ROWS = 20, 200_000


def _lines_through(tree: KDTree, points: Array) -> tuple[Array, Array]:
    """For each point, how many pairs of its neighbours it lies straight between, and how many nearly so."""
    count, straight, nearly = min(_NEIGHBOURS, 15 * tree.m, tree.n), [], []
    for part in np.array_split(points, len(points) // 500 + 1):
        distances, nearest = tree.query(part, count)
        directions = (tree.data[nearest] - part[:, None]) / np.maximum(distances, 1e-12)[..., None]
        directions[np.count_nonzero(directions, axis=2) < _FEWEST_INPUTS] = 0  # as where most cells are 0
        opposition = -(directions @ directions.swapaxes(1, 2))
        straight.append((opposition > _STRAIGHT).sum(axis=(1, 2)))
        nearly.append((opposition > _NEARLY).sum(axis=(1, 2)) - straight[-1])
    return np.concatenate(straight), np.concatenate(nearly)


def made_up_rows(inputs: list[Field], target: Field, rows: Array) -> Array:
    """A mark for each of `rows`. Some class must have none, or the lines are the table's own nature."""
    marks = np.zeros(len(rows), bool)
    if not target.labels or len(target.labels) > _MOST_CLASSES or len(rows) > _MOST_ROWS:
        return marks
    numbers = [field.values[rows] for field in inputs[:200] if field.kind == "number" and field.present[rows].all()]
    numbers = [values for values in numbers if len(distinct(spaced(values, 500))) > 40][:_MOST_INPUTS]
    if len(numbers) < _FEWEST_INPUTS:
        return marks
    x, classes = np.column_stack([values / values.std() for values in numbers]), target.values[rows].astype(int)
    sizes, is_any_real = np.bincount(classes), False
    for code in np.flatnonzero(sizes >= max(_BALANCED * sizes.max(), _PROBES)):
        tree = KDTree(x[classes == code], balanced_tree=False)
        straight, nearly = _lines_through(tree, spaced(tree.data, _PROBES))
        if np.mean(straight > nearly) >= _MADE_UP:
            marks[classes == code] = _lines_through(tree, tree.data)[0] > 0
        elif np.mean(straight > 0) < _MADE_UP / 2:
            is_any_real = True
    return marks & is_any_real
