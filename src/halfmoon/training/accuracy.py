"""A run's accuracy after each epoch."""

import numpy as np

from halfmoon.checks import Array
from halfmoon.errors import InputError
from halfmoon.kernels.layout import views
from halfmoon.network import Network
from halfmoon.training.examples import Examples
from halfmoon.training.solver import Solver


class Scorekeeper:
    """Pauses a solver of one after each epoch. The largest output is the class; a lone one picks the nearer target."""

    def __init__(self, solver: Solver, earlier: Array) -> None:
        """`earlier` (2, epochs) has the scores of the epochs that the solver has already done."""
        self._solver, self._scores = solver, list(earlier.T)
        self._middle = (solver.training.low + solver.training.high) / 2
        self._sets = [(one, self._true_classes(one)) for one in (solver.training, solver.validation) if one]
        self.note()

    def _classes(self, outputs: Array) -> Array:
        return outputs.argmax(axis=1) if outputs.shape[1] > 1 else outputs[:, 0] > self._middle

    def _true_classes(self, examples: Examples) -> Array:
        t, training = examples.t, self._solver.training
        if t.shape[1] == 1:
            is_classes = np.isin(t, (training.low, training.high)).all()
        else:
            is_classes = ((t == t.max(axis=1, keepdims=True)).sum(axis=1) == 1).all()
        if not is_classes:
            raise InputError("accuracy needs classes: labels, one column of two values, or one largest target in a row")
        return self._classes(t)

    def note(self) -> None:
        """Score the weights if they have just finished an epoch, and allow one more."""
        solver = self._solver
        epochs = int(solver.outcomes()[0]["epochs"])
        if epochs > len(self._scores):
            scores = np.full(2, np.nan)
            if np.isfinite(solver.parameters).all():
                network = Network(*views(solver.layout, solver.parameters[0]), solver.recipe.activations)
                for k, (examples, truth) in enumerate(self._sets):
                    right = self._classes(network.predict(examples.x)) == truth
                    scores[k] = np.average(right, weights=examples.weights[:, 0])
            self._scores.append(scores)
        solver.last_step = (epochs + 1) * solver.steps_per_epoch

    def accuracies(self) -> Array:
        """(2, epochs): on the training rows and the validation rows."""
        self.note()
        return np.reshape(self._scores, (-1, 2)).T
