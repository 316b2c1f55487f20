"""Whether a setting beats another seed by seed, or only by the luck of its starting weights."""

import numpy as np
import pandas as pd
from scipy.stats import wilcoxon

from halfmoon.checks import Array


def holm(p_values: Array) -> Array:
    """Holm's (1979) correction for making several comparisons."""
    order, corrected = np.argsort(p_values), np.empty(len(p_values))
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)


def against_first(scores: Array) -> pd.DataFrame:
    """For scores (settings, seeds), a row for each setting after the first.

    `wins` counts the seeds on which it scores lower than the first, and `p` is that of Wilcoxon's signed-rank test,
    two-sided and corrected. A run that diverged is worse than any other, and one that never finished is left out.
    """
    worst = 2 * np.abs(scores[np.isfinite(scores)]).max(initial=0) + 1
    bounded = np.minimum(scores, worst)
    wins, p_values = [], []
    for gaps in bounded[1:] - bounded[0]:
        decided = gaps[np.abs(gaps) > 0]
        wins.append(int((decided < 0).sum()))
        p_values.append(wilcoxon(decided).pvalue if len(decided) else 1.0)
    columns = {"wins": pd.array(wins, "Int64"), "p": holm(np.array(p_values))}
    return pd.DataFrame(columns, index=range(1, len(scores)))
