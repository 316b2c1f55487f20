"""Levenberg-Marquardt (Hagan and Menhaj, 1994), and Bayesian regularisation on top of it.

An epoch tries damped Gauss-Newton steps until one lowers   summed loss + sum(penalty w²).   The damping falls after a
success and rises after a failure, so the step moves between Newton's and a short one down the gradient.
"""

import time
from contextlib import suppress

import numpy as np

from halfmoon.checks import Array
from halfmoon.training.cohort import Entrants
from halfmoon.training.examples import Examples
from halfmoon.training.gauss_newton import Dual, Primal
from halfmoon.training.whole_set import WholeSet

# As in MATLAB's trainlm.
LEAST_DAMPING, MOST_DAMPING = 1e-20, 1e10
LEAST_GRADIENT = 1e-7


class Marquardt(WholeSet):
    _FIRST_DAMPING, _EASING, _STIFFENING = 0.001, 0.1, 10.0

    def __init__(self, entrants: Entrants, training: Examples, validation: Examples | None) -> None:
        super().__init__(entrants, training, validation)
        self._system = Dual if training.t.size < len(self.surface.places) else Primal
        self._damping = np.array([self.recipe.damping or self._FIRST_DAMPING])
        self._penalty = self.surface.is_weight * (len(training) * self.recipe.weight_decay / 2)
        self._loss: float | None = None

    def memory(self) -> dict[str, Array]:
        return super().memory() | {"damping": self._damping}

    def advance(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        with np.errstate(all="ignore"):
            self._epoch()
            while self.running and time.monotonic() < deadline:
                self._epoch()

    def _reweigh(self, system: Primal | Dual, weights: Array, summed_loss: float) -> None:
        """A chance to change the penalty before an epoch."""

    def _epoch(self) -> None:
        places, rows = self.surface.places, len(self.training)
        if self._loss is None:
            self._loss = self.surface.loss(self.point)
        system, weights = self._system(self.surface.jacobians(self.point)), self.point[places].astype(float)
        self._reweigh(system, weights, rows * self._loss)
        objective = rows * self._loss + self._penalty @ weights**2
        gradient = 2 * np.linalg.norm(system.slope + self._penalty * weights) / rows
        while self._damping[0] <= MOST_DAMPING and gradient >= LEAST_GRADIENT:
            with suppress(np.linalg.LinAlgError):
                trial = weights + system.step(self._damping[0], self._penalty, weights)
                self.point[places] = trial
                loss = self.surface.loss(self.point)
                if rows * loss + self._penalty @ trial**2 < objective:
                    self._loss, self._damping[0] = loss, max(self._damping[0] * self._EASING, LEAST_DAMPING)
                    self.close_epoch(loss)
                    return
            self._damping[0] *= self._STIFFENING
        self.point[places] = weights
        self.converge()


class Bayes(Marquardt):
    """MacKay's evidence framework (1992), as Foresee and Hagan (1997) put it into Levenberg-Marquardt.

    The parameters have the prior exp(-alpha sum(w²)) and the errors have exp(-beta sum(e²)). With gamma the number
    of parameters that the data determines, the evidence is greatest at   alpha = gamma / (2 sum(w²))   and
    beta = (residuals - gamma) / (2 sum(e²)).   The penalty is alpha / beta. A cross-entropy has no beta.
    """

    _FIRST_DAMPING, _EASING, _STIFFENING = 0.005, 0.5, 5.0  # gentle easing wastes fewer factorisations
    _FIRST_PENALTY = 0.3
    _EPOCHS_PER_ESTIMATE = 3
    _MOST_CHANGE = 3  # at once. The errors of a network that has barely begun would otherwise pass for noise

    def __init__(self, entrants: Entrants, training: Examples, validation: Examples | None) -> None:
        super().__init__(entrants, training, validation)
        self._penalty[:] = self._FIRST_PENALTY

    def memory(self) -> dict[str, Array]:
        return super().memory() | {"penalty": self._penalty, "gamma": self.effective_parameters}

    def _reweigh(self, system: Primal | Dual, weights: Array, summed_loss: float) -> None:
        if self.watches["epochs"][0, 0] % self._EPOCHS_PER_ESTIMATE:
            return
        try:
            gamma = self.effective_parameters[0] = np.clip(system.determined(self._penalty), 0, 1).sum()
        except np.linalg.LinAlgError:
            self._penalty *= self._STIFFENING
            return
        alpha = gamma / (2 * weights @ weights + 1e-30)
        residuals = np.count_nonzero(self.training.weights) * self.training.t.shape[1]
        beta = max(residuals - gamma, 1) / (2 * summed_loss + 1e-30) if self.recipe.loss == "squared" else 1
        wanted = np.clip(alpha / beta, 1e-12, 1e12)
        self._penalty[:] = np.clip(wanted, self._penalty / self._MOST_CHANGE, self._penalty * self._MOST_CHANGE)
