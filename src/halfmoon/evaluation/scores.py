"""Scores of predictions, in the table's own units."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import metrics

from halfmoon.checks import Array


@dataclass(frozen=True)
class Predictions:
    truth: Array  # (rows, targets) of quantities, or (rows,) of indices into the labels
    outputs: Array  # (rows, targets), or (rows, labels) of probabilities
    rows: Array  # where they stand in their table

    @classmethod
    def joined(cls, parts: list["Predictions"]) -> "Predictions":
        rows = np.concatenate([part.rows for part in parts])
        order = np.argsort(rows, kind="stable")
        truth, outputs = (
            np.concatenate([getattr(part, name) for part in parts])[order] for name in ("truth", "outputs")
        )
        return cls(truth, outputs, rows[order])


def _quantity(truth: Array, predicted: Array) -> dict[str, float | None]:
    """None where a score is not defined. R² is 1 - SSE/SST, which is not the square of R."""
    errors, varies = predicted - truth, np.ptp(truth) > 0
    return {
        "rmse": float(metrics.root_mean_squared_error(truth, predicted)),
        "mae": float(metrics.mean_absolute_error(truth, predicted)),
        "r2": float(metrics.r2_score(truth, predicted)) if varies else None,
        "r": float(np.corrcoef(truth, predicted)[0, 1]) if varies and predicted.std() > 0 else None,
        "mape": float(np.abs(errors / truth).mean()) if truth.all() else None,
        "bias": float(errors.mean()),
    }


def score(predictions: Predictions, names: list[Any]) -> dict[str, Any]:
    """`names` are the targets', or the labels. With several targets the headline scores are their means."""
    truth, outputs = predictions.truth, predictions.outputs
    if truth.ndim == 2:
        each = [_quantity(*pair) for pair in zip(truth.T, outputs.T, strict=True)]
        columns = {key: [one[key] for one in each] for key in each[0]}
        means = {key: None if None in values else float(np.mean(np.array(values))) for key, values in columns.items()}
        return {"rows": len(truth), **means, "by_target": dict(zip(names, each, strict=True))}
    guesses, labels = outputs.argmax(axis=1), np.arange(len(names))
    precision, recall, f1, counts = metrics.precision_recall_fscore_support(
        truth, guesses, labels=labels, average=None, zero_division=0
    )
    by_class = [
        {
            "label": name,
            "rows": int(counts[k]),
            "precision": float(precision[k]),
            "recall": float(recall[k]),
            "f1": float(f1[k]),
        }
        | {"auc": float(metrics.roc_auc_score(truth == k, outputs[:, k])) if 0 < counts[k] < len(truth) else None}
        for k, name in enumerate(names)
    ]
    accuracy, balanced = float((guesses == truth).mean()), float(recall[counts > 0].mean())
    return {"rows": len(truth), "accuracy": accuracy, "balanced_accuracy": balanced, "by_class": by_class}
