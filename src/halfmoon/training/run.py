"""The result of training one network, and how it is resumed."""

from dataclasses import dataclass, field

import numpy as np

from halfmoon.checks import Array
from halfmoon.errors import InputError
from halfmoon.kernels.stopping import REASONS, RUNNING
from halfmoon.network import Network
from halfmoon.recipe import Recipe
from halfmoon.training.cohort import Cohort


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    network: Network
    recipe: Recipe
    losses: Array  # each epoch's mean loss, every row counted as it was presented
    validation_losses: Array | None  # the same loss after each epoch
    stop_reason: str  # epochs, goal, validation, diverged, converged, time_limit or interrupted
    best_epoch: int | None  # the index of the validation minimum, whose weights `network` has
    effective_parameters: float | None  # how many the data determines, under optimizer bayes
    seconds: float
    _rows: int = 0
    _memory: dict[str, Array] = field(default_factory=dict)

    def __repr__(self) -> str:
        loss = f", loss {self.losses[-1]:.4g}" if len(self.losses) else ""
        return f"<Run of {self.network}: {len(self.losses)} epochs{loss}, stop_reason={self.stop_reason!r}>"


def finish(cohort: Cohort, seconds: float) -> Run:
    """The run of a cohort of one."""
    (weights, biases), (losses, validation_losses), watch = (
        cohort.weights(),
        cohort.losses()[:, 0],
        cohort.outcomes()[0],
    )
    network = Network([w[0] for w in weights], [b[0] for b in biases], cohort.recipe.activations, cohort.training.flat)
    return Run(
        network=network,
        recipe=cohort.recipe,
        losses=losses,
        validation_losses=validation_losses if cohort.validation else None,
        stop_reason=REASONS[watch["reason"]],
        best_epoch=int(watch["kept_epochs"]) - 1 if cohort.validation and watch["kept_epochs"] else None,
        effective_parameters=None if np.isnan(effective := cohort.effective_parameters[0]) else float(effective),
        seconds=seconds,
        _rows=len(cohort.training),
        _memory=cohort.memory(),
    )


def restore(cohort: Cohort, run: Run) -> None:
    """Put a cohort of one where `run` stopped."""
    if run.stop_reason == "diverged":
        raise InputError("resume is a run that diverged; pass start=run.network with a lower learning_rate")
    for name in ("optimizer", "dtype", "loss", "train_biases"):
        if getattr(cohort.recipe, name) != getattr(run.recipe, name):
            raise InputError(f"resume needs the same {name}, {getattr(run.recipe, name)}; or pass start=run.network")
    if len(cohort.training) != run._rows:
        raise InputError(f"resume needs the same {run._rows} rows in x; to train on others, pass start=run.network")
    if (cohort.validation is None) != (run.validation_losses is None):
        raise InputError("resume needs the same validation set; to change it, pass start=run.network")
    for name, array in cohort.memory().items():
        if array.shape != run._memory[name].shape:
            raise InputError("resume is a run from another kind of processor; pass start=run.network")
        array[...] = run._memory[name]
    validation_losses = np.full_like(run.losses, np.nan) if run.validation_losses is None else run.validation_losses
    cohort.history = [np.reshape([run.losses, validation_losses], (2, -1, 1, 1))]

    done, planned, epochs = len(run.losses), int(run._memory["watches"]["last_epoch"][0, 0]), cohort.recipe.epochs
    cohort.set_limits()
    cohort.watches["reason"] = RUNNING
    if done >= epochs:
        cohort.watches["last_epoch"] = planned if done < planned and epochs == run.recipe.epochs else done + epochs
