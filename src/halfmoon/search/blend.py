"""Each candidate's share of the model, by greedy selection with replacement (Caruana and others, 2004).

One selection follows the noise of a small table, so the shares are averaged over resamples of its rows.
"""

import numpy as np

from halfmoon.checks import Array
from halfmoon.model.heads import Head
from halfmoon.randomness import own_generator

_VOTES = 10
_MOST_RESAMPLES = 8
_MOST_CELLS, _CELLS_TO_RESAMPLE = 300_000, 60_000


def is_surely_better(errors: Array, than: Array, margin: float = 1) -> bool:
    """Whether these rows' errors are lower by more than `margin` standard errors."""
    gains = than - errors
    return bool(gains.mean() > margin * gains.std() / np.sqrt(len(gains)))


def _greedy(head: Head, outputs: Array, t: Array, optimism: Array, importance: Array) -> Array:
    """Each vote goes to the candidate that helps the average most. The rows' `importance` sums to 1."""
    votes, total = np.zeros(len(outputs), int), np.zeros(t.shape)
    best_votes, least = votes, np.inf
    for count in range(1, _VOTES + 1):
        errors = head.errors((total + outputs) / count, t) @ importance + (votes @ optimism + optimism) / count
        chosen = int(errors.argmin())
        votes = votes + (np.arange(len(votes)) == chosen)
        total += outputs[chosen]
        if errors[chosen] < least or count == 1:
            best_votes, least = votes, errors[chosen]
    return np.asarray(best_votes / best_votes.sum())


def blend(head: Head, outputs: Array, t: Array, optimism: Array, most: int) -> Array:
    """`outputs` is (candidates, held-out rows, width), the best first. `optimism` is added to each one's error."""
    if most == 1:
        return np.eye(1, len(outputs)).ravel()
    step = t.size // _MOST_CELLS + 1
    outputs, t = outputs[:, ::step], t[::step]
    resamples = np.clip(_CELLS_TO_RESAMPLE // t.size, 1, _MOST_RESAMPLES)
    importances = own_generator().dirichlet(np.ones(len(t)), resamples)  # Rubin's Bayesian bootstrap
    shares = np.mean([_greedy(head, outputs, t, optimism, importance) for importance in importances], axis=0)
    shares[np.argsort(-shares, kind="stable")[most:]] = 0
    return np.asarray(shares / shares.sum())
