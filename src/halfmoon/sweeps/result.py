"""What a sweep returns."""

from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import psutil

from halfmoon.checks import Array
from halfmoon.curves import draw_band, fit_scale, log_band, quartiles
from halfmoon.display import Displayed, Drawing, literal
from halfmoon.errors import InputError
from halfmoon.kernels.stopping import DIVERGED, INTERRUPTED, REASONS
from halfmoon.network import Network
from halfmoon.recipe import Recipe, parameter_count
from halfmoon.sweeps.grid import Grid
from halfmoon.training.costs import passes_per_epoch
from halfmoon.training.examples import Examples
from halfmoon.training.solver import Solver

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MEMORY_SHARE = 0.8  # of what is free
_SHOWN_SETTINGS = 8


class Outcome(NamedTuple):
    """What a sweep keeps of a solver."""

    watches: Array
    losses: Array  # (1 or 2, networks, epochs): training, and validation if there is any
    effective_parameters: Array
    weights: Array
    best_fitness: list[list[float]]

    @classmethod
    def of(cls, solver: Solver) -> "Outcome":
        parts = [part.reshape(solver.count, -1) for layer in zip(*solver.weights(), strict=True) for part in layer]
        losses = solver.losses()[: 2 if solver.validation else 1]
        return cls(solver.outcomes(), losses, solver.effective_parameters, np.hstack(parts), solver.best_fitness)


class Sweep(Displayed):
    """Arrays with a row for each network: settings in the order of `vary`, and within each its seeds.

    seeds, epochs, stop_reasons     (networks,)
    losses, validation_losses       (networks, most epochs), NaN after a network's last epoch
    final_losses                    (networks,): the last epoch's loss; infinite for one that diverged or has none
    validation_scores               (networks,): the lowest validation loss, which is that of the weights
    effective_parameters            (networks,), under optimizer bayes
    weights                         (networks, most parameters): W1 row by row, b1, W2, b2 and so on, then NaN
    best_fitness                    (networks, most generations): under init ga or pso the lowest loss so far, else NaN
    evaluations                     (networks,): how many untrained networks ga or pso scored
    work                            (networks,): those and the epochs, counted as forward passes over the rows
    """

    def __init__(self, grid: Grid, training: Examples, validated: bool) -> None:
        self._grid, self._flat, self._classes, self._rows = grid, training.flat, training.classes, len(training)
        self._ends = training.x.shape[1], training.t.shape[1]
        shapes = {recipe.hidden: recipe for recipe in grid.recipes}.values()
        parameters = max(parameter_count(training.sizes(recipe)) for recipe in shapes)
        count, epochs = len(grid), max(recipe.epochs for recipe in grid.recipes)
        dtype = np.dtype(max(recipe.dtype for recipe in grid.recipes))
        generations = max((recipe.generations for recipe in grid.recipes if recipe.evolves), default=0)
        needed = count * (parameters * dtype.itemsize + 8 * epochs * (1 + validated) + 8 * generations + 100)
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
        self.best_fitness, self.evaluations = np.full((count, generations), np.nan), np.zeros(count, int)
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
        for k, history in zip(networks, outcome.best_fitness, strict=False):
            self.best_fitness[k, : len(history)] = history
            self.evaluations[k] = len(history) * self.recipe(k).population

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
    def work(self) -> Array:
        passes = [passes_per_epoch(recipe, recipe.sizes(*self._ends), self._rows) for recipe in self._grid.recipes]
        return np.asarray(self.evaluations + self.epochs * np.repeat(passes, len(self._grid.seeds)))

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
        return Network(weights, biases, recipe.activations, self._flat, self._classes)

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
        if self.evaluations.any():
            columns |= {"evaluations": self.evaluations, "work": self.work}
        if arrays:
            columns |= {"losses": list(self.losses), "weights": list(self.weights)}
        return pd.DataFrame(columns)

    def _by_setting(self, values: Array) -> Array:
        """(settings, seeds, ...)."""
        return values.reshape(len(self._grid.recipes), len(self._grid.seeds), *values.shape[1:])

    def _leaders(self) -> tuple[Array, Array]:
        """The few settings with the lowest median score, and every setting's quartiles."""
        scores = self.final_losses if self.validation_losses is None else self.validation_scores
        spread = quartiles(self._by_setting(np.where(self._reasons == DIVERGED, np.inf, scores)).T)
        return np.argsort(spread[1], kind="stable")[:_SHOWN_SETTINGS], spread

    def _table(self) -> list[tuple[object, ...]]:
        (leaders, spread), settings = self._leaders(), len(self._grid.recipes)
        measure = "final loss" if self.validation_losses is None else "validation loss"
        rows: list[tuple[object, ...]] = [("", f"Median {measure}", "Quartiles", "Median work", "Diverged")]
        work, diverged = self._by_setting(self.work), self._by_setting(self._reasons == DIVERGED)
        for k in leaders:
            low, middle, high = spread[:, k]
            failures = f"{diverged[k].sum():,} of {len(diverged[k]):,}"
            rows.append(
                (self._grid.label(k), middle, f"{low:.4g} to {high:.4g}", f"{np.median(work[k]):,.0f}", failures)
            )
        if settings > len(leaders):
            rows.append((f"and {settings - len(leaders):,} more settings",))
        return rows

    def _figures(self) -> dict[str, Drawing]:
        def draw(axes: "Axes", curves: Array, step: str, measure: str) -> None:
            for place, k in enumerate(self._leaders()[0]):
                if not np.isnan(own := self._by_setting(curves)[k]).all():
                    draw_band(axes, *log_band(own), label=literal(self._grid.label(k)), color=f"C{place}")
            axes.set(xlabel=step, ylabel=f"{measure}: median and quartiles")
            fit_scale(axes)
            if axes.lines:
                axes.legend()

        losses, name = self.losses, "loss"
        if self.validation_losses is not None:
            losses, name = self.validation_losses, "validation loss"
        figures: dict[str, Drawing] = {"loss": lambda axes: draw(axes, losses, "epoch", name)}
        if self.evaluations.any():
            figures["fitness"] = lambda axes: draw(axes, self.best_fitness, "generation", "best fitness")
        return figures
