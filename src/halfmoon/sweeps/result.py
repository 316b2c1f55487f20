"""What a sweep returns."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import psutil

from halfmoon.checks import Array
from halfmoon.errors import InputError
from halfmoon.kernels.stopping import DIVERGED, INTERRUPTED, REASONS
from halfmoon.network import Network
from halfmoon.recipe import Recipe, parameter_count
from halfmoon.sweeps.grid import Grid
from halfmoon.training.cohort import Cohort
from halfmoon.training.examples import Examples

_MEMORY_SHARE = 0.8  # of what is free


class Outcome(NamedTuple):
    """What a sweep keeps of a cohort."""

    watches: Array
    losses: Array  # (1 or 2, networks, epochs): training, and validation if there is any
    effective_parameters: Array
    weights: Array

    @classmethod
    def of(cls, cohort: Cohort) -> "Outcome":
        parts = [part.reshape(cohort.count, -1) for layer in zip(*cohort.weights(), strict=True) for part in layer]
        losses = cohort.losses()[: 2 if cohort.validation else 1]
        return cls(cohort.outcomes(), losses, cohort.effective_parameters, np.hstack(parts))


class Sweep:
    """Arrays with a row for each network: settings in the order of `vary`, and within each its seeds.

    seeds, epochs, stop_reasons     (networks,)
    losses, validation_losses       (networks, most epochs), NaN after a network's last epoch
    final_losses                    (networks,): the last epoch's loss; infinite for one that diverged or has none
    validation_scores               (networks,): the lowest validation loss, which is that of the weights
    effective_parameters            (networks,), under optimizer bayes
    weights                         (networks, most parameters): W1 row by row, b1, W2, b2 and so on, then NaN
    """

    def __init__(self, grid: Grid, training: Examples, validated: bool) -> None:
        self._grid, self._flat = grid, training.flat
        self._ends = training.x.shape[1], training.t.shape[1]
        shapes = {recipe.hidden: recipe for recipe in grid.recipes}.values()
        parameters = max(parameter_count(training.sizes(recipe)) for recipe in shapes)
        count, epochs = len(grid), max(recipe.epochs for recipe in grid.recipes)
        dtype = np.dtype(max(recipe.dtype for recipe in grid.recipes))
        needed = count * (parameters * dtype.itemsize + 8 * epochs * (1 + validated) + 100)
        if needed > (free := _MEMORY_SHARE * psutil.virtual_memory().available):
            raise InputError(
                f"the results of {count:,} networks over {epochs:,} epochs need {needed / 1e9:,.1f} GB of memory, "
                f"and {free / 1e9:,.1f} GB are free; lower seeds or epochs, or vary less"
            )
        self.seeds = np.tile(grid.seeds, len(grid.recipes))
        self.epochs = np.zeros(count, int)
        self.losses, self.final_losses = np.full((count, epochs), np.nan), np.full(count, np.inf)
        self.validation_losses = np.full((count, epochs), np.nan) if validated else None
        self.validation_scores = np.full(count, np.nan)
        self.effective_parameters = np.full(count, np.nan)
        self.weights = np.full((count, parameters), np.nan, dtype)
        self._reasons = np.full(count, INTERRUPTED)

    def record(self, networks: Array, outcome: Outcome) -> None:
        watches, losses = outcome.watches, outcome.losses
        self.epochs[networks], self._reasons[networks] = watches["epochs"], watches["reason"]
        self.losses[networks, : losses.shape[2]] = losses[0]
        self.effective_parameters[networks] = outcome.effective_parameters
        last = self.losses[networks, watches["epochs"] - 1]
        self.final_losses[networks] = np.where((watches["reason"] == DIVERGED) | np.isnan(last), np.inf, last)
        if self.validation_losses is not None:
            self.validation_losses[networks, : losses.shape[2]] = losses[1]
            self.validation_scores[networks] = watches["best_loss"]
        self.weights[networks, : outcome.weights.shape[1]] = outcome.weights

    def __len__(self) -> int:
        return len(self.seeds)

    def __repr__(self) -> str:
        return (
            f"<Sweep of {len(self):,} networks: {len(self._grid.recipes):,} settings, {len(self._grid.seeds):,} seeds>"
        )

    @property
    def stop_reasons(self) -> Array:
        return np.asarray(np.array(REASONS)[self._reasons])

    @property
    def settings(self) -> dict[str, Array]:
        """Each varied setting's value for each network."""
        columns = {}
        for name in self._grid.names:
            values = [getattr(recipe, name) for recipe in self._grid.recipes]
            plain = len({type(value) for value in values}) == 1 and not isinstance(values[0], tuple)
            columns[name] = (np.array(values) if plain else np.fromiter(values, object)).repeat(len(self._grid.seeds))
        return columns

    def recipe(self, k: int) -> Recipe:
        """Network k's recipe. `train` with it and `seeds[k]` gives the network again."""
        return self._grid.recipes[k // len(self._grid.seeds)]

    def network(self, k: int) -> Network:
        recipe = self.recipe(k)
        if np.isnan(self.weights[k, 0]):
            raise InputError(f"the sweep was interrupted before network {k} began")
        weights, biases, rest = [], [], self.weights[k].astype(recipe.dtype)
        for inputs, neurons in pairwise(recipe.sizes(*self._ends)):
            matrix, bias, rest = np.split(rest, [neurons * inputs, neurons * (inputs + 1)])
            weights.append(matrix.reshape(neurons, inputs))
            biases.append(bias)
        return Network(weights, biases, recipe.activations, self._flat)

    def to_frame(self, arrays: bool = False) -> Any:
        """A pandas DataFrame with a row for each network. `arrays` adds its losses and weights."""
        import pandas as pd

        columns: dict[str, Any] = self.settings | {"seed": self.seeds, "final_loss": self.final_losses}
        columns |= {
            "validation_score": self.validation_scores,
            "epochs_run": self.epochs,
            "stop_reason": self.stop_reasons,
        }
        if np.isfinite(self.effective_parameters).any():
            columns["effective_parameters"] = self.effective_parameters
        if arrays:
            columns |= {"losses": list(self.losses), "weights": list(self.weights)}
        return pd.DataFrame(columns)
