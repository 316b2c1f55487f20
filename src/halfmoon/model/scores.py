"""The one scorer: predictions beside the truth, in the table's own units. A score that is not defined is None."""

from typing import Any

import numpy as np
import pandas as pd

from halfmoon.checks import Array

LEAST_PROBABILITY = 1e-15


def _quantity(truth: Array, predicted: Array) -> dict[str, float | None]:
    """R² is 1 - SSE/SST, which is not the square of R."""
    known = ~np.isnan(truth)
    if not known.any():
        return dict.fromkeys(("rmse", "mae", "r2", "r", "mape", "bias"))
    truth, predicted = truth[known], predicted[known]
    errors, varies = predicted - truth, np.ptp(truth) > 0
    return {
        "rmse": float(np.sqrt(np.mean(errors**2))),
        "mae": float(np.abs(errors).mean()),
        "r2": float(1 - np.mean(errors**2) / truth.var()) if varies else None,
        "r": float(np.corrcoef(truth, predicted)[0, 1]) if varies and np.ptp(predicted) > 0 else None,
        "mape": float(np.abs(errors / truth).mean()) if truth.all() else None,
        "bias": float(errors.mean()) if abs(errors.mean()) > 1e-12 * np.abs(errors).mean() else 0.0,
    }


def quantity_scores(truth: Array, predicted: Array, names: list[str]) -> dict[str, Any]:
    """Both are (rows, targets), with NaN where the truth is unknown. The headlines are means over the targets."""
    each = [_quantity(*pair) for pair in zip(truth.T, predicted.T, strict=True)]
    columns: dict[str, list[Any]] = {key: [one[key] for one in each] for key in each[0]}
    means = {key: None if None in values else float(np.mean(values)) for key, values in columns.items()}
    return means | {"by_target": dict(zip(names, each, strict=True))}


def _area_under_roc(is_member: Array, chances: Array) -> float | None:
    members, others = int(is_member.sum()), int((~is_member).sum())
    if not (members and others):
        return None
    ranks = pd.Series(chances).rank().to_numpy()
    return float((ranks[is_member].mean() - (members + 1) / 2) / others)


def chances_of(truth: Array, probabilities: Array) -> Array:
    """What each row's true class was given. A class past the last column, which the model lacks, was given 0."""
    known = truth < probabilities.shape[1]
    return np.where(known, probabilities[np.arange(len(truth)), np.where(known, truth, 0)], 0)


def class_scores(truth: Array, named: Array, probabilities: Array, labels: list[Any]) -> dict[str, Any]:
    """`truth` and `named` are indices into the labels."""
    actual, claimed, right = (np.bincount(one, minlength=len(labels)) for one in (truth, named, truth[truth == named]))
    recall, precision = right / np.maximum(actual, 1), right / np.maximum(claimed, 1)
    by_class = [
        {
            "label": label,
            "rows": int(actual[k]),
            "precision": float(precision[k]),
            "recall": float(recall[k]),
            "f1": float(2 * right[k] / max(actual[k] + claimed[k], 1)),
            "auc": _area_under_roc(truth == k, probabilities[:, k]) if k < probabilities.shape[1] else None,
        }
        for k, label in enumerate(labels)
    ]
    return {
        "accuracy": float(np.mean(truth == named)),
        "balanced_accuracy": float(recall[actual > 0].mean()),
        "log_loss": abs(float(np.log(np.maximum(chances_of(truth, probabilities), LEAST_PROBABILITY)).mean())),
        "by_class": by_class,
    }
