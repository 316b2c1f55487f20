"""The training loss of every network in a population."""

import numpy as np

from halfmoon.checks import Array, is_sparse
from halfmoon.kernels.by_network import assess_groups, network_space
from halfmoon.kernels.job import Job, Method
from halfmoon.kernels.layout import Layout, aligned_zeros, lane_count, plan, views
from halfmoon.kernels.neurons import LOSS_CODES
from halfmoon.recipe import Recipe
from halfmoon.training.costs import Costs
from halfmoon.training.examples import Examples
from halfmoon.training.objective import Objective


def gene_places(layout: Layout, recipe: Recipe) -> Array:
    """Where each gene lies in the layout. The genes are the weights, and the biases unless the recipe fixes those."""
    weights, biases = views(layout, np.arange(layout.size))
    return np.concatenate([part.ravel() for part in (weights + biases if recipe.init_bias is None else weights)])


class Fitness:
    """Maps genes (population, genes) to losses. Small networks share the lanes of a vector, as they do in a sweep."""

    def __init__(self, recipe: Recipe, training: Examples) -> None:
        self._recipe, self._training = recipe, training
        sizes, lanes = training.sizes(recipe), lane_count(recipe.dtype)
        in_lanes = Costs(recipe, sizes, len(training)).scores_in_lanes and not is_sparse(training.x)
        members = lanes if in_lanes else 1
        self._layout = layout = plan(sizes, recipe.activations, lanes // members)
        self._places = gene_places(layout, recipe)
        self.genes = len(self._places)
        self._groups = aligned_zeros((-(-recipe.population // members), layout.size, members), recipe.dtype)
        for biases in views(layout, self._groups.swapaxes(1, 2))[1]:
            biases[...] = recipe.init_bias or 0
        self._space = network_space(layout, recipe.dtype) if in_lanes else Objective(layout, recipe, training)

    def __call__(self, population: Array) -> Array:
        groups, _, members = self._groups.shape
        for member in range(members):
            own = population[member::members]
            self._groups[: len(own), self._places, member] = own
        parameters = self._groups.reshape(groups, -1)
        if isinstance(self._space, Objective):
            losses = np.array([self._space.loss(network) for network in parameters])
        else:
            rows, sums = self._training.rows(), np.zeros((groups, members))
            method = Method(LOSS_CODES[self._recipe.loss], 0, 0, 0, False, -1, members)
            unused = np.empty((0, 0, 0), parameters.dtype)
            assess_groups(self._space, Job(self._layout, method, rows, rows, parameters, unused, unused), sums)
            losses = sums.ravel()[: len(population)] / rows.size
        return np.where(np.isnan(losses), np.inf, losses)
