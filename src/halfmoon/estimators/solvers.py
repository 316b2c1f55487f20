"""scikit-learn's solvers on our driver. They read an estimator's parameters and write its fitted attributes."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from halfmoon.checks import Array
from halfmoon.kernels import stopping
from halfmoon.kernels.layout import views
from halfmoon.recipe import Recipe
from halfmoon.threads import cores
from halfmoon.training.descent import Descent
from halfmoon.training.driver import catching_interrupt, drive
from halfmoon.training.examples import Examples
from halfmoon.training.families import make_solver, one_blas_thread
from halfmoon.training.solver import Entrants, Solver

# Programs match these words, so they are scikit-learn's.
_DIVERGED = "Solver produced non-finite parameter weights. "
_DIVERGED += "The input data may contain large values and need to be preprocessed."
_LEAST_RATE = 1e-6  # at which the adaptive schedule gives up


def _entrants(estimator: Any, recipe: Recipe) -> Entrants:
    starts = [w.T[None] for w in estimator.coefs_], [b[None] for b in estimator.intercepts_]
    return Entrants.one(recipe, starts)


def _gains(recipe: Recipe, examples: Examples) -> tuple[float, float]:
    """Its squared error is halved, and is averaged over the outputs in the loss but not in the gradient."""
    return (0.5 / examples.t.shape[1], 0.5) if recipe.loss == "squared" else (1.0, 1.0)


def _publish(estimator: Any, solver: Solver, parameters: Array) -> None:
    weights, biases = views(solver.layout, parameters[0])
    estimator.coefs_, estimator.intercepts_ = [w.T.copy() for w in weights], [b.copy() for b in biases]


def _run(solver: Solver, incremental: bool = False) -> None:
    with catching_interrupt() as interrupted, one_blas_thread([solver.recipe]):
        drive(solver, interrupted, lambda: None)
    reason = solver.watches["reason"][0, 0]
    if reason == stopping.DIVERGED and not solver.validation:  # which would have kept sound weights
        raise ValueError(_DIVERGED)
    if reason == stopping.INTERRUPTED:
        warnings.warn("Training interrupted by user.", stacklevel=5)
    if reason == stopping.EPOCHS and not incremental:
        name = "lbfgs failed to converge" if solver.recipe.optimizer == "lbfgs" else "Stochastic Optimizer"
        message = (
            f"{name}: Maximum iterations ({solver.recipe.epochs}) reached and the optimization hasn't converged yet."
        )
        warnings.warn(message, ConvergenceWarning, stacklevel=5)


class Stochastic(Descent):
    """sgd, adam and rprop, with scikit-learn's schedules and its rules for stopping."""

    def __init__(
        self, estimator: Any, recipe: Recipe, training: Examples, validation: Examples | None, generator: Any
    ) -> None:
        training.mean_weight = 1.0  # each batch is divided by its own weight instead
        super().__init__(_entrants(estimator, recipe), training, validation, threads=cores())
        loss_gain, gradient_gain = _gains(recipe, training)
        self.method = self.method._replace(direct=False, loss_gain=loss_gain, gradient_gain=gradient_gain)
        self._estimator = estimator
        self._schedule = estimator.learning_rate if recipe.optimizer == "sgd" else "constant"
        self._rate, self._seen_before = estimator.learning_rate_init, estimator.t_
        self._best, self._generator = self.parameters.copy(), generator
        self._drawn = {-1: np.arange(len(training), dtype=np.uint32)}  # orders, by epoch

        watch = self._watch = self.watches[0, 0]
        watch["scale"] = np.inf  # only a loss or weight that is not finite counts as divergence
        watch["stale_epochs"] = self._stale = getattr(estimator, "_stale_epochs", 0)
        if validation:  # judged by its score, here, after every epoch
            self.most_records, watch["patience"], watch["stale_epochs"] = 0, recipe.epochs + 1, 0
        else:
            watch["tolerance"], watch["lowest_loss"] = estimator.tol, estimator.best_loss_

    def _optimizer_arrays(self) -> list[Array]:
        weights, biases = views(self.layout, self.moments[0])
        return [*weights, *biases, self.memory()["powers"].T]

    def rates(self, epochs: range) -> Array:
        rates = np.full(len(epochs), float(self._rate))
        if self._schedule == "invscaling":
            seen = self._seen_before + np.array(epochs) * len(self.training)
            rates = np.where(
                np.array(epochs) > 0, self._estimator.learning_rate_init / (seen + 1) ** self._estimator.power_t, rates
            )
        return rates[:, None]

    def orders(self, epochs: range) -> Array:
        """Each is a permutation of the last, drawn as scikit-learn draws it."""
        if self.method.order_seed < 0:
            return super().orders(epochs)
        for epoch in range(max(self._drawn) + 1, epochs.stop):
            self._drawn[epoch] = self._drawn[epoch - 1][self._generator.permutation(len(self.training))]
        self._drawn = {epoch: order for epoch, order in self._drawn.items() if epoch >= epochs.start}
        return np.array([self._drawn[epoch] for epoch in epochs])

    def advance(self, seconds: float) -> None:
        super().advance(seconds)
        estimator, watch = self._estimator, self._watch
        losses, validation_losses = self.history[-1].reshape(2, -1).tolist()
        estimator.loss_curve_ += losses
        if estimator.verbose:
            for k, loss in enumerate(losses, estimator.n_iter_ + 1):
                print(f"Iteration {k}, loss = {loss:.8f}")
        estimator.n_iter_ += len(losses)
        if not losses:
            return
        if self.validation:
            estimator.validation_loss_curve_.append(self.method.loss_gain * validation_losses[0])
            self._score(self.validation)
        else:
            self._stale, estimator.best_loss_ = int(watch["stale_epochs"]), float(watch["lowest_loss"])
        if self._stale > estimator.n_iter_no_change and watch["reason"] != stopping.DIVERGED:
            self._stall()

    def _score(self, validation: Examples) -> None:
        estimator = self._estimator
        _publish(estimator, self, self.parameters)
        with np.errstate(all="ignore"):
            score = np.nan if self._watch["reason"] == stopping.DIVERGED else estimator._validation_score(validation)
        estimator.validation_scores_.append(score)
        if estimator.verbose:
            print(f"Validation score: {score:f}")
        self._stale = self._stale + 1 if score < estimator.best_validation_score_ + estimator.tol else 0
        if score > estimator.best_validation_score_:
            estimator.best_validation_score_, self._best = score, self.parameters.copy()

    def _stall(self) -> None:
        watch, slowing = self._watch, self._schedule == "adaptive" and self._rate > _LEAST_RATE
        watch["reason"] = stopping.CONVERGED
        if slowing:
            self._rate /= 5
            watch["stale_epochs"] = self._stale = 0
            watch["reason"] = stopping.RUNNING if watch["epochs"] < watch["last_epoch"] else stopping.EPOCHS
        if self._estimator.verbose:
            outcome = f"Setting learning rate to {self._rate:f}" if slowing else "Stopping."
            print(f"No gain of {self._estimator.tol:f} for {self._estimator.n_iter_no_change} epochs. {outcome}")

    def solve(self, incremental: bool) -> None:
        """`partial_fit` carries the optimizer's memory on; `fit` begins it afresh, even from a warm start."""
        estimator = self._estimator
        solver, rate, arrays = getattr(estimator, "_optimizer_state", (None, None, []))
        if incremental and solver == estimator.solver:
            self._rate = rate
            for ours, kept in zip(self._optimizer_arrays(), arrays, strict=True):
                ours[...] = kept
        estimator.n_iter_ = 0
        _run(self, incremental)
        _publish(estimator, self, self._best if self.validation else self.parameters)
        estimator.loss_ = estimator.loss_curve_[-1] if estimator.loss_curve_ else np.nan
        estimator.t_ += estimator.n_iter_ * len(self.training)
        estimator._stale_epochs = self._stale
        *moments, powers = self._optimizer_arrays()  # every lane holds the same powers, and lanes differ by machine
        rate = self.rates(range(estimator.n_iter_, estimator.n_iter_ + 1)).item()
        estimator._optimizer_state = estimator.solver, rate, [array.copy() for array in (*moments, powers[:1])]


def solve_whole_set(estimator: Any, recipe: Recipe, training: Examples, validation: Examples | None) -> None:
    """lbfgs, lm and bayes."""
    (loss_gain, gradient_gain), weight = _gains(recipe, training), len(training) * training.mean_weight
    if recipe.optimizer != "bayes":
        recipe = recipe.replace(weight_decay=estimator.alpha / weight / gradient_gain)
    solver: Any = make_solver(_entrants(estimator, recipe), training, validation, 1, 1)
    solver.watches["scale"] = np.inf
    if recipe.optimizer == "lbfgs":
        solver.options = {
            "maxiter": recipe.epochs + 1,
            "maxfun": estimator.max_fun,
            "gtol": estimator.tol / gradient_gain,
        }
    elif not validation:
        solver.watches["tolerance"] = estimator.tol / loss_gain
    _run(solver)
    if recipe.optimizer == "lbfgs" and solver.outcome.status in (1, 2):
        warnings.warn(f"lbfgs failed to converge: {solver.outcome.message}", ConvergenceWarning, stacklevel=4)
    _publish(estimator, solver, solver.kept)

    losses, validation_losses = (loss_gain * solver.losses()[:, 0]).tolist()
    penalty = estimator.alpha / weight / 2 * sum(float(np.square(w).sum()) for w in estimator.coefs_)
    estimator.n_iter_, estimator.loss_ = len(losses), losses[-1] + penalty * (recipe.optimizer != "bayes")
    if recipe.optimizer != "lbfgs":
        estimator.loss_curve_, estimator.validation_loss_curve_ = losses, validation_losses if validation else None
    if recipe.optimizer == "bayes":
        estimator.effective_parameters_ = float(solver.effective_parameters[0])
    if estimator.verbose:
        print(f"{recipe.optimizer} stopped after {len(losses)} iterations, loss = {estimator.loss_:.8f}")
