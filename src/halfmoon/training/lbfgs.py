"""L-BFGS (Liu and Nocedal, 1989): SciPy's, on our gradient. One epoch is one of its iterations."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import numpy as np
from scipy.optimize import minimize

from halfmoon.checks import Array
from halfmoon.training.whole_set import WholeSet

_REMEMBERED_STEPS = 20
_NEVER = 2**31 - 1


class LBFGS(WholeSet):
    options: Mapping[str, float] = MappingProxyType(
        {"maxcor": _REMEMBERED_STEPS, "maxiter": _NEVER, "maxfun": _NEVER, "ftol": 0, "gtol": 1e-12}
    )
    outcome: Any = None  # SciPy's

    def advance(self, seconds: float) -> None:
        """SciPy cannot pause, so this does the whole run and lets the driver look in after each iteration."""
        places, decay = self.objective.places, self.recipe.weight_decay * self.objective.is_weight
        if not seconds:
            self.objective.loss(self.point)
            return

        def objective(vector: Array) -> tuple[float, Array]:
            self.point[places] = vector
            loss, gradient = self.objective.loss_and_gradient(self.point)
            return loss + decay @ vector**2 / 2, gradient + decay * vector

        def after_iteration(intermediate_result: Any) -> None:
            self.point[places] = reached[:] = intermediate_result.x
            self.close_epoch(intermediate_result.fun - decay @ reached**2 / 2)
            self.look_in()
            if not self.running:
                raise StopIteration

        reached = self.point[places].astype(float)
        with np.errstate(all="ignore"):
            self.outcome = minimize(
                objective, reached.copy(), jac=True, method="L-BFGS-B", callback=after_iteration, options=self.options
            )
        self.point[places] = reached
        self.converge()
