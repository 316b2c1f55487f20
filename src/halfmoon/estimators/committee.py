"""`halfmoon.fit` as scikit-learn estimators."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from halfmoon.checks import Array
from halfmoon.dataset import MIN_ROWS
from halfmoon.errors import InputError
from halfmoon.fitting import fit
from halfmoon.options.fitting import CLASSIFICATION, REGRESSION


@dataclass(kw_only=True, repr=False, eq=False)
class _Committee(BaseEstimator):  # type: ignore[misc]
    effort: str = "normal"
    time_limit: float | None = None
    single: bool = False
    options: dict[str, Any] | None = None  # any other keywords of `halfmoon.fit`
    random_state: Any = 0

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _table(self, X: Any, reset: bool) -> Any:
        """A DataFrame keeps its text and dates; anything else must be numbers."""
        if not reset:
            check_is_fitted(self, "model_")
        if isinstance(X, pd.DataFrame):
            return validate_data(self, X, skip_check_array=True, reset=reset)
        return validate_data(
            self, X, ensure_all_finite="allow-nan", ensure_min_samples=MIN_ROWS if reset else 1, reset=reset
        )

    def _checked_targets(self, y: Any, **options: Any) -> Array:
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        return np.asarray(check_array(y, ensure_2d=False, input_name="y", **options))

    def _fit(self, table: Any, y: Array, task: str) -> Self:
        check_consistent_length(table, y)
        given = self.random_state
        seed = int(given if isinstance(given, int | np.integer) else check_random_state(given).randint(2**31))
        options: dict[str, Any] = {
            "effort": self.effort,
            "time_limit": self.time_limit,
            "single": self.single,
            "progress": False,
        }
        if not isinstance(table, pd.DataFrame):  # bare numbers are features that a pipeline has already chosen
            options["inputs"] = list(range(1, table.shape[1] + 1))
        self.model_ = fit(table, y, task=task, seed=seed, **options | (self.options or {}))
        return self


class CommitteeRegressor(RegressorMixin, _Committee):  # type: ignore[misc]
    """Chooses and trains a committee of networks. `model_` is the `halfmoon.Model`, with its intervals."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        table, y = self._table(X, reset=True), self._checked_targets(y, dtype=float)
        self._shape = y.shape[1:]
        return self._fit(table, y, REGRESSION)

    def predict(self, X: Any) -> Array:
        table = self._table(X, reset=False)
        return self.model_.predict(table).reshape(-1, *self._shape)


class CommitteeClassifier(ClassifierMixin, _Committee):  # type: ignore[misc]
    """Chooses and trains a committee of networks. `model_` is a `halfmoon.Model` of indices into `classes_`."""

    def fit(self, X: Any, y: Any) -> Self:
        table, y = self._table(X, reset=True), column_or_1d(self._checked_targets(y, dtype=None), warn=True)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("y holds only one class")
        return self._fit(table, codes, CLASSIFICATION)

    def predict_proba(self, X: Any) -> Array:
        table = self._table(X, reset=False)
        return self.model_.predict_proba(table)

    def predict(self, X: Any) -> Array:
        table = self._table(X, reset=False)
        return np.asarray(self.classes_[self.model_.predict(table)])
