"""Prediction intervals from the backtest's errors: a width that grows with the step, times a factor for each level."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import ndtri, stdtrit

from halfmoon.checks import Array

LEVELS = np.append(np.arange(100) / 100, [0.995, 0.999])


@dataclass(frozen=True, eq=False)
class Intervals:
    """In the predictor's scaled units."""

    steps: Array  # counted from 1
    widths: Array  # the mean absolute error there
    factors: Array  # for each of LEVELS

    @classmethod
    def of(cls, errors: Array, steps: Array, rows: Array) -> "Intervals":
        """`steps` count from 0. `rows` are the record's, which several errors may share."""
        is_given = ~np.isnan(errors)
        misses, steps, rows = np.abs(errors[is_given]), steps[is_given] + 1, rows[is_given]
        bins = np.unique(np.rint(4 * np.log2(steps)), return_inverse=True)[1]
        counts = np.bincount(bins)
        widths = isotonic_regression(np.bincount(bins, misses) / counts, weights=counts).x + 1e-12
        middles = np.bincount(bins, steps) / counts
        factors = np.quantile(misses / np.interp(steps, middles, widths), LEVELS)

        # Errors far ahead go together, so few of them are independent. Widen as Student's t does for so few.
        independent = max(len(np.unique(rows)) / steps.mean() ** 0.75, 3)
        tails = (1 + LEVELS[1:]) / 2
        factors[1:] *= stdtrit(independent, tails) / ndtri(tails) * np.sqrt(1 + 1 / independent)
        return cls(middles, widths, factors)

    def margins(self, steps: Array, level: float) -> Array:
        """Past the steps that were tested, the width grows on as it last did."""
        last, earlier = self.steps[-1], np.interp(self.steps[-1] / 4, self.steps, self.widths)
        power = min(np.log(self.widths[-1] / earlier) / np.log(4), 1)
        widths = np.interp(steps + 1, self.steps, self.widths) * np.maximum((steps + 1) / last, 1) ** power
        return np.asarray(widths * np.interp(level, LEVELS, self.factors))
