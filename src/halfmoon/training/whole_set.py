"""What the optimizers that look at all the rows in each epoch have in common. They train one network at a time."""

import numpy as np

from halfmoon.kernels.stopping import CONVERGED, RUNNING, judge_one
from halfmoon.training.examples import Examples
from halfmoon.training.objective import Objective
from halfmoon.training.solver import Entrants, Solver


class WholeSet(Solver):
    def __init__(self, entrants: Entrants, training: Examples, validation: Examples | None) -> None:
        super().__init__(entrants, training, validation)
        self.objective = Objective(self.layout, self.recipe, training)
        self.point = self.parameters[0]

    def close_epoch(self, loss: float) -> None:
        """Record the loss at the present parameters, and judge whether to stop."""
        validation_loss = self.objective.loss(self.point, self.validation) if self.validation else np.nan
        self.history.append(np.array([loss, validation_loss]).reshape(2, 1, 1, 1))
        if judge_one(self.watches, loss, validation_loss, self.validation is not None):
            self.kept[0] = self.point

    def converge(self) -> None:
        """Stop, as no step lowers the loss. A run that never took one still records where it stands."""
        if not self.watches["epochs"][0, 0]:
            self.close_epoch(self.objective.loss(self.point))
        if self.watches["reason"][0, 0] == RUNNING:
            self.halt(CONVERGED)
