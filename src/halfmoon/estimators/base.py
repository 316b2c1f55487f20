"""What the two MLPs share: their parameters as a `Recipe`, their starting weights, and prediction."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.model_selection import train_test_split
from sklearn.utils import check_random_state
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from halfmoon import checks, textbook
from halfmoon.checks import Array
from halfmoon.errors import InputError
from halfmoon.estimators.solvers import Stochastic, solve_whole_set
from halfmoon.network import Network
from halfmoon.recipe import DESCENT, LOSS_OUTPUTS, OPTIMIZERS, Recipe, usable_by
from halfmoon.training.examples import Examples

PRECISIONS = (np.float64, np.float32)
_OUR_NAMES = {"identity": "linear", "logistic": "sigmoid"}
_THEIR_NAMES = {ours: theirs for theirs, ours in _OUR_NAMES.items()}
_FEW_MULTIPLICATIONS = 300_000  # fewer are done sooner than a Network is packed

_LIMITS: dict[str, dict[str, float]] = {
    "alpha": {"at_least": 0},
    "learning_rate_init": {"above": 0},
    "power_t": {"at_least": 0},
    "tol": {"at_least": 0},
    "momentum": {"at_least": 0, "below": 1 + 1e-15},
    "validation_fraction": {"at_least": 0, "below": 1},
    "beta_1": {"at_least": 0, "below": 1},
    "beta_2": {"at_least": 0, "below": 1},
    "epsilon": {"above": 0},
}


@dataclass(kw_only=True, repr=False, eq=False)
class MLP(BaseEstimator):  # type: ignore[misc]
    solver: str = "adam"
    alpha: float = 0.0001
    batch_size: int | str = "auto"
    learning_rate: str = "constant"
    learning_rate_init: float = 0.001
    power_t: float = 0.5
    max_iter: int = 200
    shuffle: bool = True
    random_state: Any = None
    tol: float = 0.0001
    verbose: bool = False
    warm_start: bool = False
    momentum: float = 0.9
    nesterovs_momentum: bool = True
    early_stopping: bool = False
    validation_fraction: float = 0.1
    beta_1: float = 0.9
    beta_2: float = 0.999
    epsilon: float = 1e-8
    n_iter_no_change: float = 10
    max_fun: int = 15000

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _targets(self, y: Array, first: bool, incremental: bool) -> tuple[Array, str]:
        """(rows, outputs) to train on, and the name of the loss."""
        raise NotImplementedError

    def _validation_score(self, validation: Examples) -> float:
        raise NotImplementedError

    def _widths(self) -> list[Any]:
        given = self.hidden_layer_sizes
        widths = list(given) if isinstance(given, Iterable) else [given]
        if any(isinstance(width, int | np.integer) and width <= 0 for width in widths):
            raise InputError(f"hidden_layer_sizes must be > 0, got {widths}.")
        return [checks.whole("hidden_layer_sizes", width, 1) for width in widths]

    def _activations(self, layers: int) -> list[str]:
        names = [self.activation] * layers if isinstance(self.activation, str) else self.activation
        return [_OUR_NAMES.get(name, name) for name in names]

    def _check_parameters(self) -> None:
        for name, limits in _LIMITS.items():
            checks.number(name, getattr(self, name), **limits)
        for name in ("max_iter", "max_fun", *["n_iter_no_change"] * (self.n_iter_no_change != np.inf)):
            checks.whole(name, getattr(self, name), 1)
        for name in ("shuffle", "warm_start", "nesterovs_momentum", "early_stopping"):
            checks.flag(name, getattr(self, name))
        if checks.choice("solver", self.solver, OPTIMIZERS) != self.solver:  # scikit-learn minds the letter case
            raise InputError(f"solver must be one of {', '.join(OPTIMIZERS)}, not {self.solver!r}")
        checks.choice("learning_rate", self.learning_rate, ("constant", "invscaling", "adaptive"))
        if self.batch_size != "auto":
            checks.whole("batch_size", self.batch_size, 1)

    def _recipe(self, loss: str, dtype: str, rows: int, epochs: int) -> Recipe:
        if self.solver in ("sgd", "adam") and self.batch_size != "auto" and int(self.batch_size) > rows:
            warnings.warn(
                "Got `batch_size` less than 1 or larger than sample size. It is going to be clipped", stacklevel=4
            )
        hidden = [len(biases) for biases in self.intercepts_[:-1]]
        settings = {
            "weight_decay": self.alpha,
            "batch_size": 200 if self.batch_size == "auto" else self.batch_size,
            "momentum": min(self.momentum, 1 - 1e-15),
            "nesterov": bool(self.nesterovs_momentum and self.momentum),
            "beta1": self.beta_1,
            "beta2": self.beta_2,
            "epsilon": self.epsilon,
        }
        return Recipe(
            hidden=hidden, activation=self._activations(len(hidden)), loss=loss, optimizer=self.solver, dtype=dtype,
            epochs=epochs, patience=int(min(self.n_iter_no_change, 10**12)), shuffle=self.shuffle,
            **usable_by(self.solver, settings),
        )  # fmt: skip

    def _begin(self, sizes: list[int], dtype: Any, generator: Any) -> None:
        """Glorot's uniform start, drawn as scikit-learn draws it, so that a random_state gives the same weights."""
        self.coefs_: list[Array] = []
        self.intercepts_: list[Array] = []
        for inputs, neurons in pairwise(sizes):
            bound = np.sqrt((2 if self.activation == "logistic" else 6) / (inputs + neurons))
            self.coefs_.append(generator.uniform(-bound, bound, (inputs, neurons)).astype(dtype))
            self.intercepts_.append(generator.uniform(-bound, bound, neurons).astype(dtype))
        self.n_iter_ = self.t_ = self._stale_epochs = 0
        for name in ("loss_curve_", "best_loss_", "validation_scores_", "best_validation_score_", "_optimizer_state"):
            self.__dict__.pop(name, None)

    def _open_records(self, stopping: bool) -> None:
        """Those of a warm start carry on."""
        records = self.__dict__
        records.setdefault("loss_curve_", [])
        if not stopping:
            records |= dict.fromkeys(["validation_scores_", "best_validation_score_", "validation_loss_curve_"])
            records["best_loss_"] = np.inf if records.get("best_loss_") is None else records["best_loss_"]
        elif records.get("validation_scores_") is None:
            records |= {"validation_scores_": [], "validation_loss_curve_": [], "best_validation_score_": -np.inf}
            records["best_loss_"] = None

    def _fit(self, X: Any, y: Any, sample_weight: Any, incremental: bool) -> Self:
        self._check_parameters()
        if incremental and self.early_stopping:
            raise InputError("partial_fit does not support early_stopping=True")
        widths, first = self._widths(), not (hasattr(self, "coefs_") and (self.warm_start or incremental))
        options = {"multi_output": True, "y_numeric": not hasattr(self, "predict_proba"), "dtype": PRECISIONS}
        X, y = validate_data(self, X, y, accept_sparse="csr", reset=first, **options)
        t, loss = self._targets(y, first, incremental)
        parts = [X, t]
        if sample_weight is not None:
            parts.append(_check_sample_weight(sample_weight, X))
        generator = check_random_state(self.random_state)
        if first:
            self._begin([X.shape[1], *widths, t.shape[1]], X.dtype, generator)
        if t.shape[1] != len(self.intercepts_[-1]):
            raise InputError(f"y makes {t.shape[1]} outputs, but the fitted network has {len(self.intercepts_[-1])}")
        self.n_outputs_, self.n_layers_ = t.shape[1], len(self.coefs_) + 1
        self.out_activation_ = _THEIR_NAMES.get(LOSS_OUTPUTS[loss], LOSS_OUTPUTS[loss])

        validation = None
        if self.early_stopping and self.solver != "lbfgs":
            strata = t.astype(bool) if loss == "binary_cross_entropy" and t.shape[1] == 1 else None
            halves = train_test_split(
                *parts, test_size=self.validation_fraction, stratify=strata, random_state=generator
            )
            parts, validation = halves[::2], Examples(*halves[1::2], dtype=X.dtype.name)
            if len(validation) < 2:
                raise InputError(
                    "The validation set is too small. Increase 'validation_fraction' or the size of your dataset."
                )
        training = Examples(*parts, dtype=X.dtype.name)
        recipe = self._recipe(loss, X.dtype.name, len(training), 1 if incremental else self.max_iter)
        if self.solver in DESCENT:
            self._open_records(validation is not None)
            Stochastic(self, recipe, training, validation, generator).solve(incremental)
        else:
            solve_whole_set(self, recipe, training, validation)
        return self

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        return self._fit(X, y, sample_weight, incremental=False)

    def _is_incremental(self) -> bool:
        if self.solver not in DESCENT:
            raise AttributeError(
                f"partial_fit is only available for stochastic optimizers. {self.solver} is not stochastic."
            )
        return True

    def _checked(self, X: Any) -> Any:
        """A plain array that is plainly right skips scikit-learn's checks, which take longer than predicting a row."""
        fitted = self.__dict__
        plain = type(X) is np.ndarray and X.shape[1:] == (fitted.get("n_features_in_"),) and X.dtype.char in "fd"
        if (
            plain
            and "coefs_" in fitted
            and "feature_names_in_" not in fitted
            and 0 < X.size < 10_000
            and np.isfinite(X).all()
        ):
            return X
        check_is_fitted(self, "coefs_")
        return validate_data(self, X, accept_sparse="csr", dtype=PRECISIONS, reset=False)

    def _outputs(self, X: Any) -> Array:
        """(rows, outputs), from `coefs_` as they are now."""
        weights = [w.T for w in self.coefs_]
        names = [*self._activations(len(weights) - 1), _OUR_NAMES.get(self.out_activation_, self.out_activation_)]
        if type(X) is np.ndarray and len(X) * sum([w.size for w in weights]) < _FEW_MULTIPLICATIONS:
            return textbook.forward(weights, self.intercepts_, names, X)[1][-1]
        dtype = np.result_type(X.dtype, weights[0])
        return Network([w.astype(dtype) for w in weights], self.intercepts_, names).predict(X)
