"""Training one network: `train` checks its arguments, picks an optimizer family and hands it to the driver."""

import time
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from halfmoon import checks
from halfmoon.errors import InputError
from halfmoon.messages import Message
from halfmoon.monitor import Monitor, watching
from halfmoon.network import Network
from halfmoon.recipe import Recipe
from halfmoon.threads import cores
from halfmoon.training.accuracy import Scorekeeper
from halfmoon.training.costs import Costs
from halfmoon.training.driver import catching_interrupt, drive
from halfmoon.training.examples import prepare
from halfmoon.training.families import make_solver, one_blas_thread, solver_for_seed
from halfmoon.training.run import Run, accuracies_of, finish, restore
from halfmoon.training.solver import Entrants, Solver
from halfmoon.training.starts import Weights

__all__ = ["Run", "train"]


def train(
    x: ArrayLike,
    t: ArrayLike,
    recipe: Recipe | None = None,
    *,
    seed: int = 0,
    start: Network | None = None,
    resume: Run | None = None,
    validation: tuple[ArrayLike | None, ...] | None = None,
    sample_weight: ArrayLike | None = None,
    accuracy: bool | None = None,
    threads: int | None = None,
    progress: bool | Monitor = True,
) -> Run:
    """Train a network on inputs `x` (rows, inputs) and targets `t` (rows,) or (rows, outputs), exactly as told.

    It begins from the weights that `seed` picks, from a copy of `start`, or where the run `resume` stopped.
    With `validation=(x, t)` it stops once that loss no longer falls, and returns the weights of its minimum.
    Under a cross-entropy loss `t` may be class labels. The run then has each epoch's accuracy, as any run on classes
    has with `accuracy=True`. Ctrl-C returns the run so far.
    """
    began = time.perf_counter()
    for name, value, kind in (("recipe", recipe, Recipe), ("start", start, Network), ("resume", resume, Run)):
        if value is not None and not isinstance(value, kind):
            raise InputError(f"{name} must be a halfmoon.{kind.__name__}, not {type(value).__name__}")
    if start and resume:
        raise InputError("pass start or resume, not both")
    recipe = recipe or (resume.recipe if resume else Recipe())
    seed = checks.whole("seed", seed, 0, checks.LARGEST_SEED)
    given = resume.network if resume else start
    training, held_out = prepare(x, t, sample_weight, validation, [recipe], given.classes if given else None)
    if threads is None:
        threads = cores() if Costs(recipe, training.sizes(recipe), len(training)).can_use_threads else 1
    threads = checks.whole("threads", threads, 1)

    if given:
        starts = _given_start("resume" if resume else "start", given, recipe, training.sizes(recipe))
        solver = make_solver(Entrants.one(recipe, starts), training, held_out, 1, threads)
    else:
        solver = solver_for_seed(recipe, seed, training, held_out, threads)
    if resume:
        restore(solver, resume)
    if accuracy is None:
        accuracy = resume.accuracies is not None if resume else training.classes is not None
    scorekeeper = Scorekeeper(solver, accuracies_of(resume)) if checks.flag("accuracy", accuracy) else None

    with catching_interrupt() as interrupted, watching(progress, "training") as monitor, one_blas_thread([recipe]):

        def report() -> None:
            if scorekeeper:
                scorekeeper.note()
            timed = (time.perf_counter() - began) / (recipe.time_limit or np.inf)
            monitor.show(max(solver.fractions()[0], timed), _stage(solver))

        drive(solver, interrupted, report)
    accuracies = scorekeeper.accuracies() if scorekeeper else None
    return finish(solver, time.perf_counter() - began + (resume.seconds if resume else 0), accuracies)


def _stage(solver: Solver) -> Message:
    epoch, losses = int(solver.watches["epochs"][0, 0]), solver.history[-1][0].ravel()
    if len(losses):
        return Message("epoch {epoch:,}, loss {loss:.4g}", epoch=epoch, loss=losses[-1])
    if solver.best_fitness and not solver.steps_taken():
        history = solver.best_fitness[0]
        return Message("generation {generation:,}, loss {loss:.4g}", generation=len(history), loss=history[-1])
    return Message("epoch {epoch:,}", epoch=epoch)


def _given_start(name: str, network: Network, recipe: Recipe, sizes: tuple[int, ...]) -> Weights:
    if network.sizes != sizes:
        shapes: list[Any] = [list(zip(s[1:], s, strict=False)) for s in (network.sizes, sizes)]
        raise InputError(f"{name} has weights of shapes {shapes[0]}; x, t and the recipe's hidden expect {shapes[1]}")
    if network.activations != recipe.activations:
        raise InputError(f"{name} has activations {network.activations}, but the recipe has {recipe.activations}")
    weights, biases = (
        [checks.numbers(name, layer, recipe.dtype)[None] for layer in layers]
        for layers in (network.weights, network.biases)
    )
    return weights, biases
