"""Which family of optimizers trains a recipe."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import numpy as np

from halfmoon.recipe import DESCENT, Recipe
from halfmoon.training.descent import Descent
from halfmoon.training.examples import Examples
from halfmoon.training.solver import Entrants, Solver
from halfmoon.training.starts import draw_starts

_TURN = threading.Lock()
_limits: list[Any] = []


def make_solver(
    entrants: Entrants, training: Examples, validation: Examples | None, members: int, threads: int
) -> Solver:
    """SciPy takes a while to import, so only the optimizers that need it do."""
    optimizer = entrants.recipes[0].optimizer
    if optimizer in DESCENT:
        return Descent(entrants, training, validation, members, threads)
    if optimizer == "lbfgs":
        from halfmoon.training.lbfgs import LBFGS

        return LBFGS(entrants, training, validation)
    from halfmoon.training.marquardt import Bayes, Marquardt

    return (Bayes if optimizer == "bayes" else Marquardt)(entrants, training, validation, threads)


def solver_for_seed(
    recipe: Recipe, seed: int, training: Examples, validation: Examples | None, threads: int = 1
) -> Solver:
    """One network, from the starting weights that `seed` picks."""
    starts = draw_starts(recipe, training.sizes(recipe), np.array([seed]))
    return make_solver(Entrants.one(recipe, starts, seed), training, validation, 1, threads)


@cache
def _libraries() -> Any:
    import scipy.linalg  # noqa: F401 - it brings a second BLAS, which must be loaded to be found
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _on_a_passing_thread(change: Callable[[], Any]) -> Any:
    """While the thread that set OpenBLAS's limit lives, threadpoolctl 3.8 ignores every other thread's changes."""
    results = []
    passing = threading.Thread(target=lambda: results.append(change()))
    passing.start()
    passing.join()
    return results[0]


@contextmanager
def one_blas_thread(recipes: list[Recipe]) -> Iterator[None]:
    """NumPy's and SciPy's BLAS each keep threads spinning, which would fight each other and ours for the cores."""
    if all(recipe.optimizer in DESCENT for recipe in recipes):
        yield
        return
    limit_to_one = partial(_libraries().limit, limits=1, user_api="blas")
    with _TURN:  # calls on several threads overlap, so the first sets the limit and the last lifts it
        _limits.append(_limits[0] if _limits else _on_a_passing_thread(limit_to_one))
    try:
        with limit_to_one():  # for a BLAS that keeps a limit for each thread
            yield
    finally:
        with _TURN:
            limit = _limits.pop()
            if not _limits:
                _on_a_passing_thread(limit.restore_original_limits)
