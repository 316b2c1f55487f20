"""The sums of inputs that held in every training row, as a mixture's parts add up to 100."""

import numpy as np

from halfmoon.checks import Array
from halfmoon.model import Model
from halfmoon.optimizing.formulas import Condition, Formula

_SPARE_ROWS = 4  # beyond those that any such sum would fit
_MOST_WEIGHTED = 8  # terms. More is a smooth spectrum or the like, and no rule
_ROUNDED, _EXACT = 0.06, 0.002  # of a column's standard deviation: how far a plain and a weighted sum may stray


def constant_sums(model: Model) -> list[Condition]:
    """Each column in turn is regressed on those before it that follow from no others."""
    if not model.domain:
        return []
    given = model.schema.inputs(model.domain.values).given
    is_number = np.array([one.kind == "number" for one in model.schema.columns])
    usable = np.flatnonzero(is_number & (np.isnan(given).mean(axis=0) < 0.2))
    rows = np.unique(given[~np.isnan(given[:, usable]).any(axis=1)][:, usable], axis=0)
    if len(rows) <= _SPARE_ROWS:
        return []
    centred = rows - rows.mean(axis=0)
    independent: list[int] = []
    basis, found = np.empty((len(rows), 0)), []
    for k in np.flatnonzero(np.ptp(rows, axis=0)).tolist():
        if len(independent) + _SPARE_ROWS >= len(rows):
            break
        rest = centred[:, k] - basis @ (basis.T @ centred[:, k])
        is_explained = rest.std() < _ROUNDED * centred[:, k].std()
        weights = _weights(centred[:, independent], centred[:, k]) if is_explained else None
        if weights is None:
            independent.append(k)
            basis = np.column_stack([basis, rest / np.linalg.norm(rest)])
        else:
            terms = np.array([*independent, k])[weights != 0]
            weights = weights[weights != 0] * np.sign(weights[weights != 0][0])
            found.append(_condition(model.inputs, usable[terms], weights, rows[:, terms] @ weights))
    return found


def _weights(others: Array, column: Array) -> Array | None:
    """Of the others and then the column, such that their sum is constant."""
    sizes = others.std(axis=0)
    fitted = -np.linalg.lstsq(others / sizes, column)[0] / sizes
    fitted[np.abs(fitted) * sizes < 1e-3 * column.std()] = 0
    plain = np.clip(fitted.round(), -1, 1)
    for weights, most in ((plain, _EXACT), (fitted, _EXACT / 1000), (plain, _ROUNDED), (fitted, _EXACT)):
        is_mixture = most <= _EXACT or weights.min() >= 0  # two gauges of one thing also nearly agree
        is_simple = weights is plain or np.count_nonzero(weights) < _MOST_WEIGHTED
        if is_mixture and is_simple and (column + others @ weights).std() < most * column.std():
            return np.array([*(float(f"{one:.9g}") for one in weights), 1.0])
    return None


def _condition(names: list[str], columns: Array, weights: Array, totals: Array) -> Condition:
    """The total is the roundest number within the rows' own scatter."""
    middle, slack = np.median(totals), np.std(totals) + 1e-12 * np.abs(totals).max()
    roundings = [0.0, *(float(f"{middle:.{digits}g}") for digits in range(1, 18))]
    total = next(one for one in roundings if abs(one - middle) <= slack)
    terms = [
        ("+ " if weight > 0 else "- ") + ("" if abs(weight) == 1 else f"{abs(weight):.4g}*") + names[c]
        for c, weight in zip(columns, weights, strict=True)
    ]
    gap = Formula(lambda points: points[:, columns] @ weights - total, tuple(columns.tolist()))
    return Condition(f"{' '.join(terms).removeprefix('+ ')} = {total:g}", gap, "=")
