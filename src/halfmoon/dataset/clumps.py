"""Tight clumps of rows, as the readings of one specimen make."""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from halfmoon.checks import Array
from halfmoon.dataset.fields import Field, positions, spaced
from halfmoon.dataset.groups import linked
from halfmoon.randomness import own_generator

_FEWEST_CLUMPS = 13
_SAMPLE = 5000  # rows
_NEAR = 0.3  # of the distance to the next specimen
MOST_READINGS = 40  # of one specimen, among nearly equal rows
_CLUMPED = 0.3  # of the rows
_FIRST_PROBES = 50  # rows, which are enough to show that most tables have no clumps
_MOST_INPUTS = 200  # to measure nearness by
_MOST_INPUTS_TO_WEIGH = 30  # among more, one that wanders hides no clump
_TREE_INPUTS = 6  # a tree finds neighbours quickly only in so few dimensions
_LEAF = 64  # points. A search for forty neighbours gains nothing from smaller leaves
_MOST_PAIRS = 1e9  # rows times rows times inputs, for a search in more


def near_duplicates(inputs: list[Field], rows: Array) -> Array | None:
    """Tight clumps that lie clear of each other, if far more rows have one than chance gives. `rows` all differ."""
    inputs, generator = inputs[:: len(inputs) // _MOST_INPUTS + 1], own_generator()
    if len(rows) < 20 or len(inputs) < 2:
        return None
    points = np.array([positions(field, rows) for field in inputs]).T
    is_large = len(rows) ** 2 * len(inputs) > _MOST_PAIRS and len(inputs) > _TREE_INPUTS
    projection = generator.normal(size=(len(inputs), _TREE_INPUTS)) if is_large else np.eye(len(inputs))
    count = min(MOST_READINGS, len(rows) // 4) + 1

    def share_in_clumps(tree: KDTree, probes: int = 300) -> float:
        return float(np.mean(_clump_sizes(tree.query(spaced(tree.data, probes), count)[0]) > 1))

    tree = KDTree(points @ projection, _LEAF, balanced_tree=False, compact_nodes=False)
    if share_in_clumps(tree, _FIRST_PROBES) < _CLUMPED / 5:
        return None
    excess = share_in_clumps(tree) - _CLUMPED
    if excess < 0 or excess < share_in_clumps(KDTree(generator.permuted(points, axis=0) @ projection)):
        return None
    distances, nearest = tree.query(tree.data, count)
    sizes = _clump_sizes(distances)
    reach = np.quantile(distances[sizes > 1, sizes[sizes > 1] - 1], 0.75)
    is_linked = (distances <= reach) | ((np.arange(count) < sizes[:, None]) & (distances <= 3 * reach))
    groups = linked(len(rows), np.nonzero(is_linked)[0], nearest[is_linked])
    return groups if groups.max() + 1 >= _FEWEST_CLUMPS else None


def _clump_sizes(distances: Array) -> Array:
    """How many of a point's nearest come before a wide gap; 1 if there is none. A longer run needs less of a gap."""
    ratios = (distances[:, 1:-1] + 1e-12) / (distances[:, 2:] + 1e-12)
    run = np.arange(1, ratios.shape[1] + 1)
    clearness = ratios / np.minimum(_NEAR ** (1.5 / run), 0.7)
    return np.where(clearness.min(axis=1) < 1, clearness.argmin(axis=1) + 2, 1)


def steady(measured: list[Field], rows: Array) -> list[Field]:
    """Without any that differ far more than the rest between nearest rows, as the room's temperature would."""
    if not 2 < len(measured) <= _MOST_INPUTS_TO_WEIGH:
        return measured
    points = np.column_stack([positions(field, rows[:_SAMPLE]) for field in measured])
    probes = spaced(points, _FIRST_PROBES)
    nearest = cdist(probes, points, "sqeuclidean").argpartition(1)[:, 1]
    gaps = np.median(abs(probes - points[nearest]), axis=0)
    usual = np.median(gaps)
    return [field for field, gap in zip(measured, gaps, strict=True) if gap <= 10 * usual or not usual]
