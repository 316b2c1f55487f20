"""The result of training one network, and how it is resumed."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from halfmoon.checks import Array
from halfmoon.curves import draw_curves, fit_scale
from halfmoon.display import Displayed, Drawing
from halfmoon.errors import InputError
from halfmoon.kernels.stopping import REASONS, RUNNING
from halfmoon.network import Network
from halfmoon.recipe import Recipe
from halfmoon.training.solver import Solver

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Run(Displayed):
    network: Network
    recipe: Recipe
    losses: Array  # each epoch's mean loss, every row counted as it was presented
    validation_losses: Array | None  # the same loss after each epoch
    stop_reason: str  # epochs, goal, validation, diverged, converged, time_limit or interrupted
    best_epoch: int | None  # the index of the validation minimum, whose weights `network` has
    effective_parameters: float | None  # how many the data determines, under optimizer bayes
    seconds: float
    accuracies: Array | None = None  # the share of the training rows in the right class after each epoch
    validation_accuracies: Array | None = None
    best_fitness: Array | None = None  # under init ga or pso, the lowest training loss by each generation
    _rows: int = 0
    _memory: dict[str, Array] = field(default_factory=dict)

    def __repr__(self) -> str:
        loss = f", loss {self.losses[-1]:.4g}" if len(self.losses) else ""
        return f"<Run of {self.network}: {len(self.losses)} epochs{loss}, stop_reason={self.stop_reason!r}>"

    def _table(self) -> list[tuple[str, object]]:
        rows: list[tuple[str, object]] = [("Network", self.network.shape), ("Epochs", f"{len(self.losses):,}")]
        rows += [("Stopped by", self.stop_reason), ("Seconds", self.seconds)]
        if self.best_epoch is not None:
            rows.append(("Weights of epoch", f"{self.best_epoch + 1:,}"))
        if len(self.losses) and self.stop_reason != "diverged":
            kept = -1 if self.best_epoch is None else self.best_epoch
            losses = {"Loss": self.losses, "Validation loss": self.validation_losses}
            shares = {"Training accuracy": self.accuracies, "Validation accuracy": self.validation_accuracies}
            rows += [(name, values[kept]) for name, values in losses.items() if values is not None]
            rows += [(name, f"{values[kept]:.1%}") for name, values in shares.items() if values is not None]
        return rows

    def _figures(self) -> dict[str, Drawing]:
        figures: dict[str, Drawing] = {"loss": self._draw_loss}
        if self.accuracies is not None:
            curves = {"training": self.accuracies, "validation": self.validation_accuracies}
            figures["accuracy"] = lambda axes: draw_curves(axes, curves, "epoch", "accuracy")
        if self.best_fitness is not None:
            figures["fitness"] = self._draw_fitness
        return figures

    def _draw_loss(self, axes: "Axes") -> None:
        draw_curves(axes, {"training": self.losses, "validation": self.validation_losses}, "epoch", "loss")
        fit_scale(axes)

    def _draw_fitness(self, axes: "Axes") -> None:
        draw_curves(axes, {"best": self.best_fitness}, "generation", "best fitness (training loss)")
        fit_scale(axes)


def finish(solver: Solver, seconds: float, accuracies: Array | None = None) -> Run:
    """The run of a solver of one."""
    (weights, biases), (losses, validation_losses), watch = (
        solver.weights(),
        solver.losses()[:, 0],
        solver.outcomes()[0],
    )
    layers = [w[0] for w in weights], [b[0] for b in biases], solver.recipe.activations
    network = Network(*layers, solver.training.flat, solver.training.classes)
    return Run(
        network=network,
        recipe=solver.recipe,
        losses=losses,
        validation_losses=validation_losses if solver.validation else None,
        stop_reason=REASONS[watch["reason"]],
        best_epoch=int(watch["kept_epochs"]) - 1 if solver.validation and watch["kept_epochs"] else None,
        effective_parameters=None if np.isnan(effective := solver.effective_parameters[0]) else float(effective),
        seconds=seconds,
        accuracies=None if accuracies is None else accuracies[0],
        validation_accuracies=accuracies[1] if accuracies is not None and solver.validation else None,
        best_fitness=np.array(solver.best_fitness[0]) if solver.best_fitness else None,
        _rows=len(solver.training),
        _memory=solver.memory(),
    )


def accuracies_of(run: Run | None) -> Array:
    """(2, epochs): training and validation, with NaN for what the run did not score."""
    scores = np.full((2, len(run.losses) if run else 0), np.nan)
    for row, known in zip(scores, (run.accuracies, run.validation_accuracies) if run else (), strict=False):
        if known is not None:
            row[:] = known
    return scores


def restore(solver: Solver, run: Run) -> None:
    """Put a solver of one where `run` stopped."""
    if run.stop_reason == "diverged":
        raise InputError("resume is a run that diverged; pass start=run.network with a lower learning_rate")
    for name in ("optimizer", "dtype", "loss", "train_biases"):
        if getattr(solver.recipe, name) != getattr(run.recipe, name):
            raise InputError(f"resume needs the same {name}, {getattr(run.recipe, name)}; or pass start=run.network")
    if len(solver.training) != run._rows:
        raise InputError(f"resume needs the same {run._rows} rows in x; to train on others, pass start=run.network")
    if (solver.validation is None) != (run.validation_losses is None):
        raise InputError("resume needs the same validation set; to change it, pass start=run.network")
    for name, array in solver.memory().items():
        if array.shape != run._memory[name].shape:
            raise InputError("resume is a run from another kind of processor; pass start=run.network")
        array[...] = run._memory[name]
    validation_losses = np.full_like(run.losses, np.nan) if run.validation_losses is None else run.validation_losses
    solver.history = [np.reshape([run.losses, validation_losses], (2, -1, 1, 1))]
    solver.best_fitness = [] if run.best_fitness is None else [run.best_fitness.tolist()]

    done, planned, epochs = len(run.losses), int(run._memory["watches"]["last_epoch"][0, 0]), solver.recipe.epochs
    solver.set_limits()
    solver.watches["reason"] = RUNNING
    if done >= epochs:
        solver.watches["last_epoch"] = planned if done < planned and epochs == run.recipe.epochs else done + epochs
