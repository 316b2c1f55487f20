"""Replacements for scikit-learn's MLPRegressor and MLPClassifier. `docs/scikit-learn.md` lists what differs."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.preprocessing import LabelBinarizer
from sklearn.utils import column_or_1d
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import unique_labels

from halfmoon import checks
from halfmoon.checks import Array
from halfmoon.errors import InputError
from halfmoon.estimators.base import MLP
from halfmoon.training.examples import Examples


def _one_column(y: Array) -> Array:
    return np.asarray(column_or_1d(y, warn=True)) if y.shape[1:] == (1,) else y


@dataclass(repr=False, eq=False)
class MLPRegressor(RegressorMixin, MLP):  # type: ignore[misc]
    """scikit-learn's parameters, with the solvers "lm", "bayes" and "rprop", and a list of activations if wanted."""

    loss: str = "squared_error"
    hidden_layer_sizes: Any = (100,)
    activation: Any = "relu"

    def _targets(self, y: Array, first: bool, incremental: bool) -> tuple[Array, str]:
        loss = checks.choice("loss", self.loss, ("squared_error", "poisson")).removesuffix("_error")
        if loss == "poisson" and (y < 0).any():
            raise InputError("loss poisson needs y >= 0")
        return _one_column(y).reshape(len(y), -1), loss

    def _validation_score(self, validation: Examples) -> float:
        """R², averaged over the outputs."""
        t, weights = validation.t, validation.weights[:, 0]
        errors, spreads = (
            weights @ np.square(t - guess) for guess in (self._outputs(validation.x), weights @ t / weights.sum())
        )
        with warnings.catch_warnings(action="ignore"):
            return float(np.where(spreads > 0, 1 - errors / spreads, errors == 0).mean())

    @available_if(MLP._is_incremental)  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """One epoch on these rows."""
        return self._fit(X, y, sample_weight, incremental=True)

    def predict(self, X: Any) -> Array:
        outputs = self._outputs(self._checked(X))
        return outputs[:, 0] if outputs.shape[1] == 1 else outputs


@dataclass(repr=False, eq=False)
class MLPClassifier(ClassifierMixin, MLP):  # type: ignore[misc]
    """scikit-learn's parameters, with the solvers "lm", "bayes" and "rprop", and a list of activations if wanted."""

    hidden_layer_sizes: Any = (100,)
    activation: Any = "relu"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _learn_classes(self, y: Any) -> None:
        self._binarizer = LabelBinarizer().fit(y)
        self.classes_ = self._binarizer.classes_

    def _targets(self, y: Any, first: bool, incremental: bool) -> tuple[Array, str]:
        y = _one_column(y.toarray() if checks.is_sparse(y) else y)
        if not hasattr(self, "_binarizer") or (first and not incremental):
            self._learn_classes(y)
        elif self.warm_start and set(given := unique_labels(y)) != set(self.classes_):
            raise InputError(
                "warm_start can only be used where `y` has the same classes as in the previous call to fit. "
                f"Previously got {self.classes_}, `y` has {given}"
            )
        elif not set(given := unique_labels(y)) <= set(self.classes_):
            raise InputError(
                f"`y` has classes not in `self.classes_`. `self.classes_` has {self.classes_}. 'y' has {given}."
            )
        many = self._binarizer.y_type_ == "multiclass"
        return self._binarizer.transform(y), "softmax_cross_entropy" if many else "binary_cross_entropy"

    def _validation_score(self, validation: Examples) -> float:
        """Accuracy."""
        outputs, t = self._outputs(validation.x), validation.t
        right = outputs.argmax(1) == t.argmax(1) if self.out_activation_ == "softmax" else ((outputs > 0.5) == t).all(1)
        return float(np.average(right, weights=validation.weights[:, 0]))

    @available_if(MLP._is_incremental)  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None, classes: Any = None) -> Self:
        """One epoch on these rows. The first call must list all the `classes`."""
        if not hasattr(self, "_binarizer"):
            if classes is None:
                raise InputError("classes must be passed on the first call to partial_fit.")
            self._learn_classes(y if np.ndim(y) == 2 and np.shape(y)[1] > 1 else classes)
        elif classes is not None and not np.array_equal(self.classes_, unique_labels(classes)):
            raise InputError(
                f"`classes={classes!r}` is not the same as on last call to partial_fit, was: {self.classes_!r}"
            )
        return self._fit(X, y, sample_weight, incremental=True)

    def predict_proba(self, X: Any) -> Array:
        outputs = self._outputs(self._checked(X))
        return np.hstack([1 - outputs, outputs]) if outputs.shape[1] == 1 else outputs

    def predict_log_proba(self, X: Any) -> Array:
        return np.asarray(np.log(self.predict_proba(X)))

    def predict(self, X: Any) -> Array:
        outputs = self._outputs(self._checked(X))
        if self.out_activation_ == "softmax":
            return np.asarray(self.classes_[outputs.argmax(1)])
        if outputs.shape[1] > 1:
            return (outputs > 0.5).astype(int)
        return np.asarray(self.classes_.take(outputs[:, 0] > 0.5, mode="clip"))
