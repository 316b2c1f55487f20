"""Each candidate's share of the model.

Half goes by greedy selection with replacement (Caruana and others, 2004). That follows the noise of a small table, so
half is spread evenly over the candidates that cannot be told from the best.
"""

import numpy as np

from halfmoon.checks import Array
from halfmoon.model.heads import Head

_VOTES = 10
_MOST_CELLS = 300_000


def is_surely_better(errors: Array, than: Array, margin: float = 1) -> bool:
    """Whether these rows' errors are lower by more than `margin` standard errors."""
    gains = than - errors
    return bool(gains.mean() > margin * gains.std() / np.sqrt(len(gains)))


def _greedy(head: Head, outputs: Array, t: Array, optimism: Array, most: int) -> Array:
    """Each vote goes to the candidate that helps the average most."""
    votes, total = np.zeros(len(outputs), int), np.zeros(t.shape)
    best_votes, least = votes, np.inf
    for count in range(1, _VOTES + 1):
        errors = head.errors((total + outputs) / count, t).mean(axis=1) + (votes @ optimism + optimism) / count
        if np.count_nonzero(votes) == most:
            errors[votes == 0] = np.inf
        chosen = int(errors.argmin())
        votes = votes + (np.arange(len(votes)) == chosen)
        total += outputs[chosen]
        if errors[chosen] < least or count == 1:
            best_votes, least = votes, errors[chosen]
    return np.asarray(best_votes / best_votes.sum())


def blend(head: Head, outputs: Array, t: Array, optimism: Array, most: int) -> Array:
    """`outputs` is (candidates, held-out rows, width), the best first. `optimism` is added to each one's error."""
    step = t.size // _MOST_CELLS + 1
    outputs, t = outputs[:, ::step], t[::step]
    errors = head.errors(outputs, t) + optimism[:, None]
    is_close = [
        k < most and one.mean() <= 1.2 * errors[0].mean() and not is_surely_better(errors[0], one, margin=2)
        for k, one in enumerate(errors)
    ]
    shares = _greedy(head, outputs, t, optimism, most) + np.array(is_close) / max(sum(is_close), 1)
    shares[np.argsort(-shares, kind="stable")[most:]] = 0
    return np.asarray(shares / shares.sum())
