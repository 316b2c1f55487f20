"""How many votes each candidate gets: greedy selection with replacement (Caruana and others, 2004)."""

import numpy as np

from halfmoon.checks import Array
from halfmoon.model.heads import Head

_VOTES = 10
_MOST_CELLS = 300_000


def blend(head: Head, outputs: Array, t: Array) -> Array:
    """`outputs` is (candidates, held-out rows, width). Each vote goes to the candidate that helps the average most."""
    step = t.size // _MOST_CELLS + 1
    outputs, t = outputs[:, ::step], t[::step]
    votes, total = np.zeros(len(outputs), int), np.zeros(t.shape)
    best_votes, least = votes, np.inf
    for count in range(1, _VOTES + 1):
        errors = head.errors((total + outputs) / count, t).mean(axis=1)
        chosen = int(errors.argmin())
        votes = votes + (np.arange(len(votes)) == chosen)
        total += outputs[chosen]
        if errors[chosen] < least or count == 1:
            best_votes, least = votes, errors[chosen]
    return best_votes


def is_surely_better(errors: Array, than: Array) -> bool:
    """Whether these rows' errors are lower by more than a standard error."""
    gains = than - errors
    return bool(gains.mean() > gains.std() / np.sqrt(len(gains)))
