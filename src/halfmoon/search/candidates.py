"""The candidates worth trying on a table, and how much work a fit may spend.

Small tables want second-order training; large ones want wider networks under Adam. Which is right for a table is
never assumed: every candidate that the budget can afford is tried. Work is counted, not timed, so that the result
does not depend on how busy the machine is.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from halfmoon.errors import InputError
from halfmoon.options.fitting import Fitting
from halfmoon.recipe import DESCENT, OPTIMIZERS, Recipe, usable_by

EFFORTS = {"quick": 0.3, "normal": 1.0, "thorough": 5.0}
CYCLES_PER_SECOND = 5.5e9  # of the budget, on two cores
_NETWORKS_IN_BUDGET = 20  # a candidate may cost this fraction of the budget
_FEWEST_EPOCHS = 12  # a wide shape that cannot be given as many is left out, unless it is the first


class Candidate(NamedTuple):
    encoding: str  # plain, smooth or ramps
    recipe: Recipe
    is_focused: bool = False  # each input is scaled by how much it mattered to an earlier network on the same fold


RIDGE = Candidate("plain", Recipe(hidden=(), optimizer="lm"))


def budget(rows: int, options: Fitting) -> float:
    """In cycles. At normal effort about two seconds for 1,000 rows, and no more than 60 for any number."""
    seconds = EFFORTS[options.effort] * min(max(1.7 * (rows / 1000) ** 0.8, 1.2), 60)
    return CYCLES_PER_SECOND * min(seconds, 0.7 * (options.time_limit or float("inf")))


Suggestion = tuple[str, dict[str, Any], bool]


def _descent(rows: int, options: Fitting) -> Iterator[Suggestion]:
    batch = next((size for most, size in ((2500, 32), (6000, 64), (200_000, 128)) if rows < most), 256)
    usual = {"batch_size": batch, "schedule": "cosine", "momentum": 0.9, "beta2": 0.95, "learning_rate": 0.01}
    usual["epochs"] = 1000 if options.effort == "thorough" else 200
    if options.single:
        for width in (10, 6, 3):
            for decay in (1e-5, 1e-3):
                yield "smooth", usual | {"hidden": (width,), "weight_decay": decay}, False
        return
    wide = usual | {"hidden": (64, 64), "activation": "relu"}
    yield "smooth", wide | {"weight_decay": 1e-4}, False
    yield "ramps", wide | {"weight_decay": 1e-4}, True
    yield "ramps", wide | {"weight_decay": 3e-3}, True
    yield "smooth", usual | {"hidden": (64, 64, 64), "activation": "softplus", "init": "he", "weight_decay": 1e-5}, True
    yield "smooth", usual | {"hidden": (), "weight_decay": 1e-3, "epochs": 30}, False


def _whole_set(optimizer: str, options: Fitting) -> Iterator[Suggestion]:
    epochs = (150 if options.effort == "thorough" else 60) * (8 if optimizer == "lbfgs" else 1)
    for hidden in ((), (3,), (6,), (10,)) if options.single else ((), (3,), (8,), (8, 6), (12, 8), (20, 12)):
        for decay in (0,) if optimizer == "bayes" else (1e-5, 1e-3):
            yield (
                "smooth",
                {"hidden": hidden, "weight_decay": decay, "epochs": epochs if hidden else epochs // 3},
                False,
            )


def _optimizers(pinned: dict[str, Any]) -> list[str]:
    if "optimizer" in pinned:
        return [pinned["optimizer"]]
    able = [name for name in OPTIMIZERS if usable_by(name, pinned) == pinned]
    return [name for name in ("adam", "bayes") if name in able] or able[:1] or ["adam"]


def candidates(
    rows: int, cycles: Callable[[Candidate], float], allowed: float, pinned: dict[str, Any], options: Fitting
) -> list[Candidate]:
    """Those that hold every pinned setting and that the budget can afford."""
    allowance, found, refusals = allowed / _NETWORKS_IN_BUDGET, list[Candidate](), []
    for optimizer in _optimizers(pinned):
        suggestions = _descent(rows, options) if optimizer in DESCENT else _whole_set(optimizer, options)
        for encoding, settings, is_focused in suggestions:
            if "hidden" in pinned and not settings["hidden"]:
                continue
            try:
                recipe = Recipe(optimizer=optimizer, dtype="float32").replace(**usable_by(optimizer, settings) | pinned)
                candidate = Candidate(encoding, recipe, is_focused)
                cost = cycles(candidate)
            except InputError as error:
                refusals.append(error)
                continue
            if optimizer in DESCENT and "epochs" not in pinned:
                affordable = int(recipe.epochs * allowance / cost)
                if affordable < _FEWEST_EPOCHS and found:
                    continue
                recipe = recipe.replace(epochs=max(min(recipe.epochs, affordable), 2))
            found.append(candidate._replace(recipe=recipe.replace(patience=pinned.get("patience", recipe.epochs))))
    if not found:
        raise refusals[0]
    found = list(dict.fromkeys(found))
    kept = [one for one in found if one.recipe.optimizer in DESCENT or cycles(one) <= 1.3 * allowance]
    return kept if any(one.recipe.hidden for one in kept) else sorted(found, key=cycles)[:2]
