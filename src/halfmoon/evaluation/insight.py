"""What a model has learned, and what a straight line would have."""

import warnings
from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression, RidgeCV

from halfmoon.checks import Array
from halfmoon.model import Model
from halfmoon.model.encoder import Category, Quantity
from halfmoon.tables.roles import Dataset

_MULTIPLICATIONS = 2e10  # for one analysis; about a second
_BASELINE_CELLS = 5_000_000


def _some(count: int, most: float) -> Array:
    return np.sort(np.random.default_rng(0).permutation(count)[: int(most)])


def _size(model: Model) -> int:
    return sum(weights.size + 30 * len(weights) for network in model.networks for weights in network.weights)


def importances(model: Model, values: list[Array], t: Array) -> Array:
    """How much the mean squared error against the encoded targets `t` grows when each input in turn is shuffled."""
    most = np.clip(_MULTIPLICATIONS / _size(model) / len(values), 50, 5000)
    rows = np.resize(_some(len(t), most), int(min(most, 10 * len(t))))  # few rows are shuffled several times over
    x, t = model.encoder.encode([column[rows] for column in values]), t[rows]
    order = np.random.default_rng(1).permutation(len(rows))

    def error() -> float:
        return float(np.square(model.outputs(x) - t).mean())

    plain, growth, at = error(), [], 0
    for column in model.encoder.inputs:
        block = x[:, at : at + column.width]
        kept = block.copy()
        block[:] = kept[order]
        growth.append(error() - plain)
        block[:], at = kept, at + column.width
    return np.array(growth)


def response(model: Model, values: list[Array], k: int) -> tuple[Array, Array]:
    """Partial dependence: settings of input k, and the mean prediction when every row is given each of them."""
    column = model.encoder.inputs[k]
    settings: Array
    if isinstance(column, Category):
        settings = np.sort(np.argsort(column.shares)[-12:])
    else:
        settings = np.linspace(column.low, column.high, 30)
    rows = _some(len(values[0]), np.clip(_MULTIPLICATIONS / 300 / _size(model), 10, 200))
    varied = [np.tile(one[rows], len(settings)) for one in values]
    varied[k] = settings.repeat(len(rows))
    return settings, model.evaluate(varied).reshape(len(settings), len(rows), -1).mean(axis=1)


def linear_outputs(model: Model, dataset: Dataset, rows: Array, values: list[Array], balanced: bool) -> Array:
    """As `model.evaluate(values)`, from ridge or logistic regression on the model's own training `rows`."""
    straight = [replace(one, bent=False) if isinstance(one, Quantity) else one for one in model.encoder.inputs]
    encoder = replace(model.encoder, inputs=straight)
    rows = rows[_some(len(rows), max(_BASELINE_CELLS / model.networks[0].sizes[0], 5000))]
    (x, t), new = encoder.examples(dataset, rows), encoder.encode(values)
    with warnings.catch_warnings(action="ignore"):
        if not encoder.classes:
            return encoder.decode(RidgeCV(np.logspace(-6, 4, 11)).fit(x, t).predict(new).reshape(len(new), -1))
        classes = t.argmax(axis=1) if t.shape[1] > 1 else t[:, 0].astype(int)
        logistic = LogisticRegression(max_iter=200, class_weight="balanced" if balanced else None).fit(x, classes)
    shares = np.zeros((len(new), len(encoder.classes)))
    shares[:, logistic.classes_] = logistic.predict_proba(new)
    return shares
