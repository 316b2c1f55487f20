"""Networks of one shape in training: the records that every optimizer family keeps."""

import math
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from halfmoon.checks import Array
from halfmoon.kernels.layout import aligned_zeros, lane_count, plan, views
from halfmoon.kernels.stopping import RUNNING, WATCH
from halfmoon.recipe import Recipe
from halfmoon.training.costs import Costs
from halfmoon.training.evolution import generations
from halfmoon.training.examples import Examples
from halfmoon.training.fitness import gene_places
from halfmoon.training.starts import Weights


class Entrants(NamedTuple):
    """Who trains. The recipes may differ only in numbers that each lane holds for itself."""

    recipes: Sequence[Recipe]
    recipe_of: Array  # (networks,): an index into the recipes
    starts: Weights
    seeds: Sequence[int] = ()  # that drew the starts; none if those were given, and must not be evolved

    @classmethod
    def one(cls, recipe: Recipe, starts: Weights, seed: int | None = None) -> "Entrants":
        return cls([recipe], np.zeros(1, int), starts, () if seed is None else [seed])


class Solver(ABC):
    """The networks lie in groups of `members`, interleaved; the last group is filled up with idle copies."""

    steps_per_epoch = 1
    last_step = sys.maxsize  # `advance` pauses once this many have been taken

    def __init__(self, entrants: Entrants, training: Examples, validation: Examples | None, members: int = 1) -> None:
        self.training, self.validation = training, validation
        self.recipes, self.recipe, self.count = entrants.recipes, entrants.recipes[0], len(entrants.recipe_of)
        dtype, self.sizes = self.recipe.dtype, training.sizes(self.recipe)
        self.layout = plan(self.sizes, self.recipe.activations, lane_count(dtype) if members == 1 else 1)
        self.costs = Costs(self.recipe, self.sizes, len(training))

        places = np.minimum(np.arange(-(-self.count // members) * members), self.count - 1).reshape(-1, members)
        self.recipe_of = entrants.recipe_of[places]
        self.parameters = aligned_zeros((len(places), self.layout.size * members), dtype)
        for layers, given in zip(self._views(self.parameters), entrants.starts, strict=True):
            for layer, values in zip(layers, given, strict=True):
                layer[...] = values[places] if self.count % members else values.reshape(layer.shape)
        self.kept = aligned_zeros(self.parameters.shape, dtype)
        self._seeds = entrants.seeds if self.recipe.evolves else ()
        self.best_fitness: list[list[float]] = []  # for each network that has been evolved, by generation

        self.watches = np.zeros(places.shape, WATCH)
        self.watches["reason"].flat[self.count :] = ~RUNNING
        self.watches["best_loss"] = self.watches["lowest_loss"] = np.inf
        self.watches["tolerance"] = -np.inf
        Solver.begin(self)
        self.set_limits()
        self.effective_parameters = np.full(self.count, np.nan)  # only Bayesian regularisation knows
        self.look_in: Callable[[], None] = lambda: None  # the driver's, for an optimizer that cannot pause
        self.history = [np.empty((2, 0, *places.shape))]  # training and validation losses, a piece for each slice

    def begin(self) -> None:
        """Take the present parameters as the start."""
        self.kept[...] = self.parameters
        squares = np.square(self.parameters, dtype=float).reshape(len(self.watches), self.layout.size, -1)
        self.watches["norm"] = np.sqrt(squares.sum(axis=1))

    def evolve(self, seconds: float = math.inf) -> float:
        """Before the first step, replace each start that the recipe wants evolved. Returns the seconds that it took.

        It stops early after `seconds`. The first generation is not timed, since it may compile.
        """
        seeds, self._seeds, spent = self._seeds, (), 0.0
        if not seeds:
            return spent
        networks = self.parameters.reshape(len(self.watches), self.layout.size, -1).swapaxes(1, 2)
        for k, seed in enumerate(seeds):
            if not self.running:
                break
            recipe, network = self.recipes[self.recipe_of.flat[k]], networks[divmod(k, networks.shape[1])]
            places, history, began = gene_places(self.layout, recipe), list[float](), 0.0
            self.best_fitness.append(history)
            for genes, loss in generations(recipe, seed, self.training):
                began = began or time.monotonic()
                history.append(loss)
                self.look_in()
                network[places] = genes
                if not self.running or time.monotonic() - began > seconds / len(seeds):
                    break
            spent += time.monotonic() - began
        self.begin()
        return spent

    def set_limits(self) -> None:
        self.watches["scale"] = max(1, -self.training.low, self.training.high)
        self.watches["last_epoch"], self.watches["patience"] = self.each("epochs"), self.each("patience")
        self.watches["goal"] = np.array([-np.inf if r.goal is None else r.goal for r in self.recipes])[self.recipe_of]

    def each(self, setting: str) -> Array:
        """A setting's value for each network, as (groups, members)."""
        return np.asarray(np.array([getattr(recipe, setting) for recipe in self.recipes])[self.recipe_of])

    def _views(self, parameters: Array) -> Weights:
        return views(self.layout, parameters.reshape(len(parameters), self.layout.size, -1).swapaxes(1, 2))

    @abstractmethod
    def advance(self, seconds: float) -> None:
        """Train for about this long. How a run is cut into slices never changes its result."""

    def memory(self) -> dict[str, Array]:
        """Every array that a resumed run needs."""
        return {"parameters": self.parameters, "kept": self.kept, "watches": self.watches}

    @property
    def running(self) -> bool:
        return bool((self.watches["reason"] == RUNNING).any())

    def steps_taken(self) -> int:
        return int(self.watches["epochs"].max())

    def halt(self, reason: int) -> None:
        self.watches["reason"][self.watches["reason"] == RUNNING] = reason

    def fractions(self) -> Array:
        """How far each network has come, from 0 to 1."""
        watches = self.outcomes()
        return np.where(watches["reason"] == RUNNING, watches["epochs"] / watches["last_epoch"], 1)

    def outcomes(self) -> Array:
        """Each network's WATCH record."""
        return self.watches.ravel()[: self.count]

    def losses(self) -> Array:
        """Training and validation losses (2, networks, epochs), with NaN after each network's last epoch."""
        self.history = [np.concatenate(self.history, axis=1)]
        return self.history[0].reshape(2, -1, self.watches.size)[..., : self.count].swapaxes(1, 2)

    def weights(self) -> Weights:
        """The weights that each network ends with."""
        weights, biases = (
            [layer.reshape(-1, *layer.shape[2:])[: self.count] for layer in layers] for layers in self._views(self.kept)
        )
        return weights, biases
