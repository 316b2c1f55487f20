"""The recipes worth trying on a problem, and how much work a fit may spend.

Small tables want second-order training; large ones want wider networks under Adam. Which is right for a table is
never assumed: every candidate that the budget can afford is tried. Work is counted, not timed, so that the result
does not depend on how busy the machine is.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from halfmoon.errors import InputError
from halfmoon.recipe import DESCENT, OPTIMIZERS, Recipe, usable_by
from halfmoon.training.costs import Costs

EFFORTS = {"quick": 0.25, "normal": 1.0, "thorough": 5.0}
CYCLES_PER_SECOND = 5.5e9  # of the budget, on two cores

_SMALL_SHAPES = ((), (3,), (8,), (8, 6), (12, 8), (20, 12), (32, 16))
_WIDE_SHAPES = (  # with activation and weight decay
    ((), "tanh", 1e-4),
    ((64, 64), "relu", 1e-4),
    ((64, 64, 64), "softplus", 1e-5),
    ((64, 64), "tanh", 1e-5),
    ((64, 64), "relu", 1e-2),
    ((128, 128, 128), "softplus", 1e-5),
)
_SINGLE_WIDTHS = ((), (3,), (6,), (10,))
_NETWORKS_IN_BUDGET = 20  # a candidate may cost this fraction of the budget
_FEWEST_EPOCHS = 20  # a wide shape that cannot be given as many is left out, unless it is among the first


def budget(rows: int, effort: str, time_limit: float | None) -> float:
    """In cycles. At normal effort about two seconds for 1,000 rows, and no more than 70 for any number."""
    seconds = EFFORTS[effort] * min(max(1.9 * (rows / 1000) ** 0.8, 1.2), 70)
    return CYCLES_PER_SECOND * min(seconds, 0.7 * (time_limit or float("inf")))


@dataclass(frozen=True)
class Shape:
    """Of a problem."""

    rows: int
    inputs: int
    outputs: int

    def cycles(self, recipe: Recipe) -> float:
        """To train one network."""
        costs = Costs(recipe, recipe.sizes(self.inputs, self.outputs), self.rows)
        return costs.alone * costs.steps_per_epoch * recipe.epochs + 5e6


def _suggestions(optimizer: str, rows: int, thorough: bool, single: bool) -> Iterator[dict[str, Any]]:
    if optimizer in DESCENT:
        batch = next((size for most, size in ((2500, 32), (6000, 64), (200_000, 128)) if rows < most), 256)
        shapes = (
            [(widths, "tanh", decay) for widths in _SINGLE_WIDTHS for decay in (1e-5, 1e-3)] if single else _WIDE_SHAPES
        )
        for hidden, activation, decay in shapes:
            yield {
                "hidden": hidden,
                "activation": activation,
                "init": "he" if activation == "softplus" else "glorot",
                "weight_decay": decay,
                "batch_size": batch,
                "schedule": "cosine",
                "momentum": 0.9,
                "learning_rate": 0.01,
                "epochs": (1500 if thorough else 300) if hidden else 50,
            }
    else:
        epochs = (150 if thorough else 60) * (8 if optimizer == "lbfgs" else 1)
        for hidden in _SINGLE_WIDTHS if single else _SMALL_SHAPES:
            for decay in (1e-5, 1e-3) if optimizer != "bayes" else (0,):
                yield {"hidden": hidden, "weight_decay": decay, "epochs": epochs if hidden else epochs // 3}


def candidates(shape: Shape, pinned: dict[str, Any], cycles: float, effort: str, single: bool) -> list[Recipe]:
    """Recipes that hold every pinned setting, the cheapest first."""
    able = [name for name in OPTIMIZERS if usable_by(name, pinned) == pinned]
    usual = [name for name in ("bayes", "adam") if name in able]
    optimizers = [pinned["optimizer"].lower()] if "optimizer" in pinned else usual or able[:1] or ["adam"]
    allowance, found, refusal = cycles / _NETWORKS_IN_BUDGET, {}, None
    for optimizer in optimizers:
        for place, suggested in enumerate(_suggestions(optimizer, shape.rows, effort == "thorough", single)):
            if "hidden" in pinned and not suggested["hidden"]:
                continue
            try:
                recipe = Recipe(optimizer=optimizer, dtype="float32").replace(
                    **usable_by(optimizer, suggested) | pinned
                )
                if optimizer in DESCENT and "epochs" not in pinned:
                    affordable = int(recipe.epochs * allowance / shape.cycles(recipe))
                    if affordable < _FEWEST_EPOCHS and place > 2:
                        continue
                    recipe = recipe.replace(epochs=max(min(recipe.epochs, affordable), 2))
                found[recipe] = shape.cycles(recipe)
            except InputError as error:
                refusal = refusal or error
    if not found:
        raise refusal or InputError("no network fits these settings")
    ranked = sorted(found, key=found.__getitem__)
    kept = [recipe for recipe in ranked if recipe.optimizer in DESCENT or found[recipe] <= 1.3 * allowance]
    if any(not recipe.hidden and recipe.optimizer == "bayes" for recipe in kept):  # one linear model is enough
        kept = [recipe for recipe in kept if recipe.hidden or recipe.optimizer == "bayes"]
    return kept if any(recipe.hidden for recipe in kept) else ranked[:2]
