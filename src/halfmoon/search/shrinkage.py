"""Regularisers that Adam's own weight decay cannot give: dropout, and three that shrink the weights every few steps.

Decoupled weight decay (Loshchilov and Hutter, 2019) shrinks every weight by the same factor. The group lasso (Yuan
and Lin, 2006) takes a fixed length from the weights that leave each feature, and so shuts out a feature whose
gradient is mostly noise. Sparse wiring keeps each neuron of the first layer to a few inputs, so that it learns a rule
about those, as a branch of a tree does, and cannot blur a threshold with the noise of all the others.
"""

from typing import NamedTuple

import numpy as np

from halfmoon.checks import Array
from halfmoon.kernels.layout import views
from halfmoon.training.descent import Descent
from halfmoon.training.solver import Solver

_STEPS = 24  # between two shrinkings, at the least
_MOST_IN_EPOCH = 8
_ONSET = 0.2  # of the epochs, over which the lasso comes in, so that a feature has time to show its worth
_SPARSE_START = 0.3  # of the usual starting weights, so that an idle feature is soon shut out


class Shrinkage(NamedTuple):
    memory: float  # in this many epochs at the first rate, decay alone would take a weight to 1/e
    lasso: float = 0  # in standard errors of the whole set's gradient
    input_dropout: float = 0  # the share of features that each step goes without
    hidden_dropout: float = 0  # and with it, of hidden neurons
    fan_in: int = 0  # each neuron of the first layer is wired to this many inputs at most; 0 is to all


def draw_wires(neurons: int, chances: Array, fan_in: int, seed: int) -> Array:
    """(neurons, inputs): whether each is wired to each. An input is drawn in proportion to its chance."""
    generator = np.random.default_rng(seed)
    waits = generator.exponential(size=(neurons, len(chances))) / np.maximum(chances, 1e-300)
    return np.asarray(waits.argsort(axis=1).argsort(axis=1) <= generator.integers(fan_in, size=(neurons, 1)))


class Shrinker:
    """Call it between the slices of a solver of one. It makes the solver pause where the next shrinking is due."""

    def __init__(self, solver: Solver, shrinkage: Shrinkage, wires: Array | None = None) -> None:
        """`wires` is (neurons, features). Weights that grow elsewhere in the first layer are cut at each shrinking."""
        self._solver, recipe, per_epoch = solver, solver.recipe, solver.steps_per_epoch
        self._weights, _ = views(solver.layout, solver.parameters[0])
        self._steps = solver.last_step = max(_STEPS, per_epoch // _MOST_IN_EPOCH)
        rates = recipe.rates(np.arange(recipe.epochs))
        self._factors = np.exp(-rates / rates[0] * self._steps / per_epoch / shrinkage.memory).tolist()
        # Adam's step is about the rate times a batch's ratio of gradient to noise, which the whole set's exceeds
        # by the root of the steps in an epoch.
        onset = np.minimum(np.arange(1, recipe.epochs + 1) / (_ONSET * recipe.epochs), 1)
        self._lengths = (shrinkage.lasso * onset * rates * self._steps * (solver.sizes[1] / per_epoch) ** 0.5).tolist()
        if shrinkage.input_dropout and isinstance(solver, Descent):
            solver.drop_out(shrinkage.input_dropout, shrinkage.hidden_dropout)
        if shrinkage.lasso > 0.5 and not recipe.evolves:
            self._weights[0][...] *= _SPARSE_START
        self._wires = wires
        if wires is not None:
            self._weights[0][...] *= wires / wires.mean(axis=1, keepdims=True) ** 0.25

    def __call__(self) -> None:
        solver = self._solver
        if solver.steps_taken() < solver.last_step:
            return
        epoch = min(solver.last_step // solver.steps_per_epoch, len(self._factors) - 1)
        solver.last_step += self._steps
        for weights in self._weights:
            weights *= self._factors[epoch]
        if self._lengths[epoch]:
            first = self._weights[0]
            lengths = np.sqrt(np.einsum("ij,ij->j", first, first))
            first *= np.maximum(1 - self._lengths[epoch] / np.maximum(lengths, 1e-20), 0)
        if self._wires is not None:
            self._weights[0][...] *= self._wires
