"""What scikit-learn's usual models get on the same rows. Each gives results as `Model.results` does."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.preprocessing import PolynomialFeatures
from threadpoolctl import ThreadpoolController

from halfmoon.checks import Array
from halfmoon.dataset import Dataset
from halfmoon.evaluation.insight import some_of
from halfmoon.model.heads import Classes, Head
from halfmoon.model.schema import Category
from halfmoon.model.transforms import plain_encoding
from halfmoon.options.fitting import Fitting
from halfmoon.search.observations import Observations

Baseline = Callable[[Head, Observations, Array], Array]

_MOST_CELLS = 3_000_000  # to fit a linear model to
_CHUNK_CELLS = 1 << 20
_MOST_QUADRATIC_INPUTS, _MOST_QUADRATIC_FEATURES = 12, 20
_TREES, _FEWEST_TREES, _LEAVES, _MOST_TREE_LABELS = 100, 30, 31, 255
_EFFORTS = {"quick": 0.6, "normal": 1, "thorough": 5}


def suited_to(dataset: Dataset, options: Fitting) -> dict[str, Baseline]:
    """By their names in the scores. The choice holds for every split of the dataset."""
    chosen: dict[str, Baseline] = {"baseline": linear}
    features = sum(len(field.labels or [None]) for field in dataset.inputs)
    if len(dataset.inputs) <= _MOST_QUADRATIC_INPUTS and features <= _MOST_QUADRATIC_FEATURES:
        chosen["quadratic"] = quadratic
    if trees := _affordable_trees(dataset, options):
        chosen["trees"] = partial(boosted_trees, trees=trees)
    return chosen


def linear(head: Head, training: Observations, values: Array) -> Array:
    """Ridge or logistic regression."""
    encoding = plain_encoding(training.schema.columns, training.sample)
    return _regression(head, training, values, lambda part: encoding.apply(training.schema.inputs(part)))


def quadratic(head: Head, training: Observations, values: Array) -> Array:
    """As `linear`, with every square and product: a response surface."""
    encoding, terms = plain_encoding(training.schema.columns, training.sample), PolynomialFeatures(include_bias=False)
    return _regression(
        head, training, values, lambda part: terms.fit_transform(encoding.apply(training.schema.inputs(part)))
    )


def _regression(head: Head, training: Observations, values: Array, features: Callable[[Array], Array]) -> Array:
    def learner() -> Any:
        return LogisticRegression(max_iter=200) if isinstance(head, Classes) else RidgeCV(np.logspace(-6, 4, 11))

    most_rows = max(_MOST_CELLS // features(values[:1]).size, 2000)
    return _results(head, training, values, learner, features, most_rows)


def boosted_trees(head: Head, training: Observations, values: Array, trees: int = _TREES) -> Array:
    """With scikit-learn's defaults, but for smaller leaves in a small table. Fewer trees take longer steps."""
    schema = training.schema
    used = np.flatnonzero(~np.isnan(training.sample.given).all(axis=0))
    columns = [schema.columns[c] for c in used]
    is_label = np.array([isinstance(one, Category) and len(one.labels) <= _MOST_TREE_LABELS for one in columns], bool)

    def features(part: Array) -> Array:
        given = schema.inputs(part).given[:, used]
        return np.where(is_label & (given < 0), np.nan, given)

    learner = partial(
        HistGradientBoostingClassifier if isinstance(head, Classes) else HistGradientBoostingRegressor,
        max_iter=trees,
        learning_rate=10 / trees,
        min_samples_leaf=_leaf_rows(len(training)),
        l2_regularization=1.0 if isinstance(head, Classes) else 0.0,  # without it, a rare class makes the steps diverge
        categorical_features=is_label,
        early_stopping=False,
        random_state=0,
    )
    with _thread_pools().limit(limits=1, user_api="openmp"):  # other cores are busy with other splits
        return _results(head, training, values, learner, features, len(training))


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()


def _leaf_rows(rows: int) -> int:
    return int(np.clip(rows // 40, 2, 20))


def _affordable_trees(dataset: Dataset, options: Fitting) -> int:
    """How many for each target or class; or 0 if even a few would take too long. Work is counted, and not timed."""
    rows, inputs, classes = len(dataset.rows), len(dataset.inputs), len(dataset.targets[0].labels or [])
    seconds = _EFFORTS[options.effort] * (1 + 1e-4 * min(rows, 30_000) + 4e-6 * rows)
    if options.time_limit:
        seconds = min(seconds, options.time_limit / 4)
    nodes = 2 * min(_LEAVES, rows / _leaf_rows(rows))
    each = 1e-6 * (nodes * (12 + 0.6 * inputs) + rows * (0.02 + 0.003 * inputs))
    trees = seconds / each / (classes if classes > 2 else len(dataset.targets))
    return int(np.clip(trees, _FEWEST_TREES, _TREES)) if trees > _FEWEST_TREES / 2 else 0


def _results(
    head: Head,
    training: Observations,
    values: Array,
    learner: Callable[[], Any],
    features: Callable[[Array], Array],
    most_rows: int,
) -> Array:
    """One learner for each target. Where there is nothing to learn, the guess stands."""
    results = np.tile(head.guess(training.targets), (len(values), 1))
    for k, y in enumerate(training.targets.T):
        rows = some_of(np.flatnonzero(~np.isnan(y)), most_rows)
        x = features(training.values[rows])
        if not x.size or np.ptp(y[rows]) == 0:
            continue
        fitted, step = learner().fit(x, y[rows]), max(_CHUNK_CELLS // x.shape[1], 1)
        for chunk in (slice(first, first + step) for first in range(0, len(values), step)):
            if isinstance(head, Classes):
                results[chunk] = 0
                results[chunk, fitted.classes_.astype(int)] = fitted.predict_proba(features(values[chunk]))
            else:
                results[chunk, k] = fitted.predict(features(values[chunk]))
    return results
