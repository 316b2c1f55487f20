"""The head that suits some observations, and the settings that it needs of a network."""

from typing import Any

import numpy as np

from halfmoon.activations import ACTIVATIONS
from halfmoon.checks import Array
from halfmoon.errors import InputError
from halfmoon.messages import Option
from halfmoon.model.heads import Classes, Head, Quantities
from halfmoon.model.schema import Category, Quantity
from halfmoon.options.fitting import Fitting
from halfmoon.recipe import activation_name
from halfmoon.search.blend import is_surely_better
from halfmoon.search.observations import Observations

_SKEW = 1.0


def head_for(
    observations: Observations, options: Fitting, pinned: dict[str, Any], span: tuple[float, float] | None = None
) -> Head:
    """Quantities are standardised, or mapped onto `span`, or onto what a pinned output activation can reach."""
    first = observations.target_columns[0]
    if pinned.get("loss") == "poisson":
        raise InputError("fit scales its targets, so it cannot use loss poisson; use train or MLPRegressor")
    if isinstance(first, Category):
        if options.threshold is not None and (len(first.labels) != 2 or options.class_weight):
            problem = "{threshold} is for two classes, in place of {balanced}"
            raise InputError(problem, threshold=Option("threshold"), balanced=Option("class_weight"))
        return Classes.learn(first, options.class_weight is not None, options.threshold)
    for name, is_given in (
        ("class_weight", options.class_weight),
        ("threshold", options.threshold),
        ("loss", pinned.get("loss", "squared") != "squared"),
        ("preset", options.preset == "patternnet"),
    ):
        if is_given:
            problem = "{name} is for classes, and the target is a quantity; leave out {option}"
            raise InputError(problem, name=name, option=Option(name, pinned.get(name) or getattr(options, name)))
    if pinned.get("output"):
        activation = ACTIVATIONS[activation_name("output", pinned["output"])]
        if np.isfinite(activation.low):
            span = activation.low + 0.1, min(activation.high, activation.low + 3) - 0.1
    columns = [column for column in observations.target_columns if isinstance(column, Quantity)]
    return Quantities.learn(columns, observations.targets, span)


def settings_for(head: Head, pinned: dict[str, Any]) -> dict[str, Any]:
    """The pinned settings, with the head's loss unless they have another."""
    if isinstance(head, Quantities):
        return pinned
    if pinned.get("loss") in (None, "softmax_cross_entropy"):
        return pinned | {"loss": head.loss}
    return {"output": "sigmoid"} | pinned


def is_skewed(targets: Array) -> Array:
    """For each target, whether it is never negative, seldom 0, and has a long upper tail."""
    z = (targets - targets.mean(axis=0)) / np.maximum(targets.std(axis=0), 1e-300)
    return np.asarray((targets.min(axis=0) >= 0) & ((targets == 0).mean(axis=0) < 0.2) & ((z**3).mean(axis=0) > _SKEW))


def suits_log(truth: Array, plain: Array, logged: Array) -> bool:
    """From held-out predictions on each scale. The log must do better in the target's own units.

    Those errors hang on a few large values, so it also wins if it halves the relative error and is not surely worse.
    """
    squares, log_squares = np.square(plain - truth), np.square(logged - truth)
    sizes = truth + np.quantile(truth[truth > 0], 0.05) if (truth > 0).any() else np.ones(len(truth))
    is_closer = np.mean(np.abs(logged - truth) / sizes) < 0.5 * np.mean(np.abs(plain - truth) / sizes)
    return bool(log_squares.mean() < squares.mean() or (is_closer and not is_surely_better(squares, log_squares, 2)))
