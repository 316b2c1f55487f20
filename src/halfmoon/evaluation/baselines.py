"""What a simpler model gets on the same rows. Each gives results as `Model.results` does."""

import warnings
from collections.abc import Callable

import numpy as np
from sklearn.linear_model import LogisticRegression, RidgeCV

from halfmoon.checks import Array
from halfmoon.dataset.fields import spaced
from halfmoon.model.heads import Classes, Head
from halfmoon.model.transforms import plain_encoding
from halfmoon.search.observations import Observations

_MOST_CELLS = 3_000_000
_CHUNK_CELLS = 1 << 20


def guess(head: Head, training: Observations, values: Array) -> Array:
    return np.tile(head.guess(training.targets), (len(values), 1))


def linear(head: Head, training: Observations, values: Array) -> Array:
    """Ridge or logistic regression."""
    schema = training.schema
    encoding = plain_encoding(schema.columns, training.sample)
    fitted = []
    with warnings.catch_warnings(action="ignore"):
        for y in training.targets.T:
            rows = spaced(np.flatnonzero(~np.isnan(y)), max(_MOST_CELLS // len(encoding), 2000))
            learner = LogisticRegression(max_iter=200) if isinstance(head, Classes) else RidgeCV(np.logspace(-6, 4, 11))
            if np.ptp(y[rows]) == 0:
                return guess(head, training, values)
            fitted.append(learner.fit(encoding.apply(schema.inputs(training.values[rows])), y[rows]))
    chunks = np.array_split(values, len(values) * len(encoding) // _CHUNK_CELLS + 1)
    features = (encoding.apply(schema.inputs(chunk)) for chunk in chunks)
    if not isinstance(head, Classes):
        return np.vstack([np.column_stack([one.predict(x) for one in fitted]) for x in features])
    shares = np.zeros((len(values), len(head.labels)))
    shares[:, fitted[0].classes_.astype(int)] = np.vstack([fitted[0].predict_proba(x) for x in features])
    return shares


BASELINES: dict[str, Callable[[Head, Observations, Array], Array]] = {"baseline": linear, "guess": guess}
