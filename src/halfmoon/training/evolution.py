"""Starting weights found without a gradient: by a genetic algorithm (GA-BP) or a particle swarm (PSO-BP).

An individual is one untrained network, with its weights as genes between -1 and 1 times the recipe's `init_range`.
Its fitness is its loss on the training rows, so lower is fitter. The fittest of all is where back-propagation starts.
"""

from collections.abc import Callable, Iterator

import numpy as np

from halfmoon.checks import Array
from halfmoon.recipe import Recipe
from halfmoon.training.examples import Examples
from halfmoon.training.fitness import Fitness

Generations = Iterator[tuple[Array, Array]]  # individuals (population, genes), with their losses

CROSSOVER, MUTATION = 0.8, 0.1  # the chance for each child, and for each gene
INERTIA, ATTRACTION = 0.729, 1.494  # Clerc and Kennedy's (2002) constriction
TOP_SPEED = 0.5


def genetic(genes: Array, loss_of: Callable[[Array], Array], rng: np.random.Generator, count: int) -> Generations:
    """Tournaments of three, blend crossover (Eshelman and Schaffer, 1993), shrinking mutations, and one elite."""
    size = len(genes)
    for generation in range(count):
        losses = loss_of(genes)
        yield genes, losses
        ranking = np.argsort(losses, kind="stable")
        elite, (mothers, fathers) = genes[ranking[0]], genes[ranking[rng.integers(size, size=(3, 2, size)).min(axis=0)]]
        crossed, mutated = rng.random((size, 1)) < CROSSOVER, rng.random(genes.shape) < MUTATION
        genes = np.where(crossed, mothers + rng.uniform(-0.5, 1.5, genes.shape) * (fathers - mothers), mothers)
        genes[mutated] += rng.normal(0, 0.3 * (1 - generation / count), mutated.sum())
        genes = genes.clip(-1, 1)
        genes[0] = elite


def swarm(places: Array, loss_of: Callable[[Array], Array], rng: np.random.Generator, count: int) -> Generations:
    """Kennedy and Eberhart (1995): each particle is drawn to the best place that it has seen, and to the swarm's."""
    velocities = rng.uniform(-TOP_SPEED, TOP_SPEED, places.shape)
    bests, lowest = places, np.full(len(places), np.inf)
    for _ in range(count):
        losses = loss_of(places)
        bests, lowest = np.where((losses < lowest)[:, None], places, bests), np.minimum(losses, lowest)
        yield bests, lowest
        own, shared = ATTRACTION * rng.random((2, *places.shape))
        velocities = INERTIA * velocities + own * (bests - places) + shared * (bests[lowest.argmin()] - places)
        velocities = velocities.clip(-TOP_SPEED, TOP_SPEED)
        places = (places + velocities).clip(-1, 1)
        velocities[np.abs(places) == 1] *= -0.5  # a swarm that did not bounce would stick to the walls


def generations(recipe: Recipe, seed: int, training: Examples) -> Iterator[tuple[Array, float]]:
    """Each generation's fittest genes so far, and their loss. With one seed, both methods begin from one population."""
    fitness, rng = Fitness(recipe, training), np.random.default_rng(seed)
    method = genetic if recipe.init == "ga" else swarm
    first = rng.uniform(-1, 1, (recipe.population, fitness.genes))
    for genes, losses in method(first, lambda genes: fitness(recipe.init_range * genes), rng, recipe.generations):
        yield recipe.init_range * genes[losses.argmin()], float(losses.min())
