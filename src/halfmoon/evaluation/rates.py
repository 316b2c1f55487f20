"""How well the probabilities of classes part the rows, and whether they can be taken at their word."""

from typing import NamedTuple

import numpy as np

from halfmoon.checks import Array
from halfmoon.evaluation.predictions import Predictions

_MOST_THRESHOLDS = 400
_BINS = 10


def confusion(test: Predictions, classes: int) -> Array:
    """(actual, predicted) counts of rows."""
    return np.bincount(test.truth * classes + test.named, minlength=classes**2).reshape(classes, classes)


class Rates(NamedTuple):
    """Of one class against the rest, if it were named from each of some falling probabilities."""

    thresholds: Array
    false_positives: Array
    recall: Array
    precision: Array
    average_precision: float


def rates_of(is_member: Array, chances: Array) -> Rates:
    """There must be members, and others."""
    from sklearn.metrics import roc_curve  # scikit-learn takes most of a second to import

    false_positives, recall, thresholds = (one[1:] for one in roc_curve(is_member, chances, drop_intermediate=False))
    right, wrong = recall * is_member.sum(), false_positives * (~is_member).sum()
    precision = right / (right + wrong)
    along = recall + false_positives  # the distance along the ROC curve, so that a rare class keeps its detail
    kept = np.unique(np.searchsorted(along, np.linspace(0, along[-1], _MOST_THRESHOLDS)))
    average = float(np.diff(recall, prepend=0) @ precision)
    return Rates(thresholds[kept], false_positives[kept], recall[kept], precision[kept], average)


class Calibration(NamedTuple):
    """For each tenth of the range of probabilities that holds any rows."""

    stated: Array  # the mean probability
    observed: Array  # the share that came true
    rows: Array


def calibration_of(came_true: Array, chances: Array) -> Calibration:
    bins = np.minimum(chances * _BINS, _BINS - 1).astype(int)
    rows, stated, observed = (np.bincount(bins, weights) for weights in (None, chances, came_true))
    is_held = rows > 0
    return Calibration(stated[is_held] / rows[is_held], observed[is_held] / rows[is_held], rows[is_held])
