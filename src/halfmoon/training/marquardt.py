"""Levenberg-Marquardt (Hagan and Menhaj, 1994), and Bayesian regularisation on top of it.

An epoch tries damped Gauss-Newton steps until one lowers   summed loss + sum(penalty w²).   The damping falls after a
success and rises after a failure, so the step moves between Newton's and a short one down the gradient.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from halfmoon.checks import Array
from halfmoon.threads import side_by_side
from halfmoon.training.examples import Examples
from halfmoon.training.gauss_newton import Dual, Primal
from halfmoon.training.objective import Objective
from halfmoon.training.solver import Entrants
from halfmoon.training.whole_set import WholeSet

# As in MATLAB's trainlm.
LEAST_DAMPING, MOST_DAMPING = 1e-20, 1e10
LEAST_GRADIENT = 1e-7

_LEAST_PENALTY, _MOST_PENALTY = 1e-12, 1e12
_PRODUCTS_PER_THREAD = 20_000_000  # about half a millisecond, which repays starting one
_MOST_RETRIES = 50  # with a new penalty, in one epoch


class AcceptedStep(NamedTuple):
    weights: Array
    loss: float
    damping: float


def damped_step(
    system: Primal | Dual,
    weights: Array,
    penalty: Array,
    loss: float,
    loss_at: Callable[[Array], float],
    damping: float,
    stiffening: float,
) -> AcceptedStep | None:
    """Raise the damping until a step lowers the summed `loss` plus the penalty. None if no step does."""
    objective = loss + penalty @ weights**2
    while damping <= MOST_DAMPING:
        with suppress(np.linalg.LinAlgError):
            trial = weights + system.step(damping, penalty, weights)
            if (loss := loss_at(trial)) + penalty @ trial**2 < objective:
                return AcceptedStep(trial, loss, damping)
        damping *= stiffening
    return None


class Marquardt(WholeSet):
    _FIRST_DAMPING, _EASING, _STIFFENING = 0.001, 0.1, 10.0

    def __init__(self, entrants: Entrants, training: Examples, validation: Examples | None, threads: int) -> None:
        super().__init__(entrants, training, validation)
        self._is_dual = training.t.size < len(self.objective.places)
        products = 0 if self._is_dual else training.t.size * len(self.objective.places) ** 2
        parts = min(threads, len(training), products // _PRODUCTS_PER_THREAD)
        self._objectives = [self.objective, *(Objective(self.layout, self.recipe, training) for _ in range(1, parts))]
        self._damping = np.array([self.recipe.damping or self._FIRST_DAMPING])
        self._penalty = self.objective.is_weight * (len(training) * self.recipe.weight_decay / 2)
        self._loss = np.nan

    def memory(self) -> dict[str, Array]:
        return super().memory() | {"damping": self._damping}

    def advance(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        self._loss = self.objective.loss(self.point)
        with np.errstate(all="ignore"):
            self._epoch()
            while self.running and self.steps_taken() < self.last_step and time.monotonic() < deadline:
                self._epoch()

    def _reweigh(self, system: Primal | Dual, weights: Array, stuck: bool) -> bool:
        """A chance to change the penalty, before an epoch and when no step helps. Says whether it did."""
        return False

    def _system(self) -> Primal | Dual:
        """Each objective sums some of the rows, on a thread of its own."""
        if self._is_dual:
            return Dual(self.objective.jacobians(self.point))
        if (parts := len(self._objectives)) == 1:
            return Primal(self.objective.products(self.point))
        sums: dict[int, Array] = {}
        side_by_side(lambda k: sums.setdefault(k, self._objectives[k].products(self.point, k, parts)), parts)
        return Primal(sum((sums[k] for k in range(1, parts)), sums[0]))

    def _epoch(self) -> None:
        system = self._system()
        weights = self.point[self.objective.places].astype(float)
        self._reweigh(system, weights, stuck=False)
        for _ in range(_MOST_RETRIES):
            if self._step(system, weights):
                self.close_epoch(self._loss)
                return
            self.point[self.objective.places] = weights
            if not self._reweigh(system, weights, stuck=True):
                break
            self._damping[0] = self._FIRST_DAMPING
        self.converge()

    def _step(self, system: Primal | Dual, weights: Array) -> bool:
        rows = len(self.training)
        if not 2 * np.linalg.norm(system.slope + self._penalty * weights) / rows >= LEAST_GRADIENT:
            return False
        loss, damping = rows * self._loss, self._damping[0]
        step = damped_step(system, weights, self._penalty, loss, self._move_to, damping, self._STIFFENING)
        if step:
            self._loss, self._damping[0] = step.loss / rows, max(step.damping * self._EASING, LEAST_DAMPING)
        return step is not None

    def _move_to(self, weights: Array) -> float:
        """Returns the summed loss there."""
        self.point[self.objective.places] = weights
        return len(self.training) * self.objective.loss(self.point)


class Bayes(Marquardt):
    """MacKay's evidence framework (1992), as Foresee and Hagan (1997) put it into Levenberg-Marquardt.

    The parameters have the prior exp(-alpha sum(w²)) and the errors have exp(-beta sum(e²)). With gamma the number
    of parameters that the data determines, the evidence is greatest at   alpha = gamma / (2 sum(w²))   and
    beta = (residuals - gamma) / (2 sum(e²)).   The penalty is alpha / beta. A cross-entropy has no beta.
    """

    _FIRST_DAMPING, _EASING, _STIFFENING = 0.005, 0.5, 5.0  # gentle easing wastes fewer factorisations
    _EPOCHS_PER_ESTIMATE, _MOST_CHANGE = 3, 3
    # The errors of a network that has barely begun would pass for noise, and a penalty to match would flatten it for
    # good. So the penalty starts small, as a share of the targets' summed variance, and at first may only fall.
    _FIRST_PENALTY, _GRACE_EPOCHS = 1e-4, 15

    def __init__(self, entrants: Entrants, training: Examples, validation: Examples | None, threads: int) -> None:
        super().__init__(entrants, training, validation, threads)
        variance = training.t[:: len(training) // 10_000 + 1].var(axis=0).mean() if self.recipe.loss == "squared" else 1
        self._penalty[:] = max(self._FIRST_PENALTY * len(training) * min(variance, 1), _LEAST_PENALTY)

    def memory(self) -> dict[str, Array]:
        return super().memory() | {"penalty": self._penalty, "gamma": self.effective_parameters}

    def _reweigh(self, system: Primal | Dual, weights: Array, stuck: bool) -> bool:
        epoch, old = self.watches["epochs"][0, 0], self._penalty[0]
        if epoch % self._EPOCHS_PER_ESTIMATE and not stuck:
            return False
        try:
            gamma = self.effective_parameters[0] = np.clip(system.determined(self._penalty), 0, 1).sum()
        except np.linalg.LinAlgError:
            self._penalty *= self._MOST_CHANGE
            return False
        residuals = np.count_nonzero(self.training.weights) * self.training.t.shape[1]
        alpha, beta = gamma / (2 * weights @ weights + 1e-30), 1.0
        if self.recipe.loss == "squared":
            beta = max(residuals - gamma, 1) / (2 * len(self.training) * self._loss + 1e-30)
        most = old * (self._MOST_CHANGE if stuck or epoch >= self._GRACE_EPOCHS else 1)
        self._penalty[:] = np.clip(np.clip(alpha / beta, old / self._MOST_CHANGE, most), _LEAST_PENALTY, _MOST_PENALTY)
        return bool(abs(self._penalty[0] / old - 1) > 1e-3)
