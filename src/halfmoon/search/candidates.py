"""The candidates worth trying on a table, and how much work a fit may spend.

No one network suits every table. Precise data want small networks trained to the second order; noisy data want most
inputs shut out; thresholds want ramps. So every candidate that the budget can afford is tried. Work is counted, not
timed, so that the result does not depend on how fast or busy the machine is.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from halfmoon.errors import InputError
from halfmoon.options.fitting import Fitting
from halfmoon.recipe import DESCENT, OPTIMIZERS, Recipe, usable_by
from halfmoon.search.shrinkage import Shrinkage

EFFORTS = {"quick": 0.35, "normal": 1.0, "thorough": 2.5}  # for each fold
CYCLES_PER_SECOND = 8e9  # of the budget, on two cores with AVX2
_NETWORKS_IN_BUDGET = {"quick": 0.8, "normal": 1, "thorough": 1.8}  # beside those of a normal search
_FEW_INPUTS = 8
_NARROW = 10  # inputs and labels. A wider table gets more work
FOLDS = 5
_TINY, SMALL = 250, 3000  # rows
_LEAST_SECONDS = 0.9  # with less, a small table could not afford second-order training
_FEWEST_EPOCHS = 10  # a shape that cannot be given as many is left out, unless it is among the first two


class Candidate(NamedTuple):
    encoding: str  # plain, smooth, ramps or waves
    recipe: Recipe
    focus: float = 0  # each input is scaled by this power of how much it mattered to an earlier network on the fold
    shrinkage: Shrinkage | None = None
    most_inputs: int | None = None  # it sees only those that mattered most


class _Suggestion(NamedTuple):
    encoding: str
    settings: dict[str, Any]
    focus: float = 0
    shrinkage: Shrinkage | None = None
    length: float = 1  # of its training, beside the others'
    most_inputs: int | None = None


RIDGE = Candidate("plain", Recipe(hidden=(), optimizer="lm"))


def fold_count(rows: int, options: Fitting) -> int:
    """In a tiny table a fifth of the rows is too much for a network to go without."""
    is_doubled = options.effort == "thorough" or (rows < _TINY and options.effort == "normal")
    return 2 * FOLDS if is_doubled else FOLDS


def budget(rows: int, width: int, options: Fitting) -> float:
    """In cycles. At normal effort under two seconds for 1,000 rows of a few inputs, and no more than 45 for any."""
    breadth = min(max(width / _NARROW, 1) ** 0.5, 3)
    seconds = EFFORTS[options.effort] * min(breadth * max(1.65 * (rows / 1000) ** 0.78, 1.5), 45)
    seconds *= fold_count(rows, options) / FOLDS
    return CYCLES_PER_SECOND * min(max(seconds, _LEAST_SECONDS), 0.7 * (options.time_limit or float("inf")))


def allowance(allowed: float, screening_folds: int, folds: int, effort: str) -> float:
    """For one network. A normal search screens ten candidates, brings five to every fold, and trains five more."""
    networks = 10 * screening_folds + 5 * (folds - screening_folds) + 5
    return allowed / (networks * _NETWORKS_IN_BUDGET[effort])


def _wide(rows: int, inputs: int, effort: str, has_classes: bool) -> Iterator[_Suggestion]:
    """In order of their worth. The first is cheap, and finds the inputs that matter for those with a focus."""
    narrow, deep = {"hidden": (32, 32)}, {"hidden": (64, 64, 64)}
    yield _Suggestion("ramps", narrow, 0, Shrinkage(30, 0.6), length=0.5)
    yield _Suggestion("ramps", {}, 0.35, Shrinkage(40, 0.1))
    yield _Suggestion("smooth", deep, 0.2, Shrinkage(20), length=1 if rows < SMALL else 2.5)
    waves = {"hidden": (128, 64), "learning_rate": 0.02 if rows < SMALL else 0.01}
    if has_classes:
        yield _Suggestion("ramps", {"hidden": (128, 64, 32)}, 0.4, Shrinkage(80, 0.25, 0.1, 0.03, fan_in=3))
        yield _Suggestion("ramps", {"learning_rate": 0.003}, 0.7, Shrinkage(40, 0.1, 0.25))
        yield _Suggestion("smooth", deep | {"learning_rate": 0.005}, 0.1, Shrinkage(30, 0.1, 0.2, 0.2))
    yield _Suggestion("waves", waves, 0.35, Shrinkage(40, fan_in=4))
    yield _Suggestion("ramps", {"activation": "tanh"}, 0.35, Shrinkage(30, 0.2))
    yield _Suggestion("smooth", narrow, 0, Shrinkage(15, 1), length=0.5)
    if rows < SMALL:
        yield _Suggestion("ramps", {"hidden": (192,), "learning_rate": 0.005}, 0.1, Shrinkage(20, 0, 0.2, 0.3))
    if inputs > 2 * _FEW_INPUTS:
        yield _Suggestion("smooth", {"activation": "elu"}, 0.35, Shrinkage(30, 0.1), most_inputs=_FEW_INPUTS)
    if effort == "quick":
        return
    yield _Suggestion("ramps", {"activation": "elu"}, 0.35, Shrinkage(20, 0.1, 0.1))
    yield _Suggestion("plain", {"activation": "elu"}, 0.2, Shrinkage(30))
    if not has_classes:
        yield _Suggestion("ramps", {}, 0, Shrinkage(30))
    smooth = {"activation": "softplus", "init": "he", "weight_decay": 1e-5, "learning_rate": 0.01}
    yield _Suggestion("smooth", deep | smooth, 0.35)
    if effort == "thorough":
        yield _Suggestion("ramps", {"hidden": (128, 128)}, 0.25, Shrinkage(10))
        yield _Suggestion("ramps", narrow, 0.35, Shrinkage(15, 0.4))
        yield _Suggestion("smooth", {"hidden": (128, 128, 128), "activation": "elu"}, 0.35, Shrinkage(100))


def _descent(rows: int, inputs: int, options: Fitting, evolves: bool, has_classes: bool) -> Iterator[_Suggestion]:
    usual = {
        "hidden": (64, 64),
        "activation": "relu",
        "batch_size": next((size for most, size in ((700, 32), (5000, 64), (25_000, 128)) if rows < most), 256),
        "learning_rate": 0.01 if rows < SMALL else 0.005,
        "schedule": "cosine",
        "momentum": 0.9,
        "beta2": 0.95,
    }
    epochs = min(max(6000 / rows**0.55, 30), 300)
    suggestions = list(_wide(rows, inputs, options.effort, has_classes))
    if options.single or evolves:  # breeding thousands of weights takes far longer than training them, and helps less
        small = [{"hidden": (width,), "activation": "tanh", "learning_rate": 0.02} for width in (10, 4)]
        suggestions = [
            _Suggestion("smooth", one | {"weight_decay": decay}, length=3) for one in small for decay in (1e-5, 1e-3)
        ]
    suggestions.append(_Suggestion("smooth", {"hidden": (), "weight_decay": 1 / rows}, length=0.4))
    for one in suggestions:
        yield one._replace(settings=usual | {"epochs": round(epochs * one.length)} | one.settings)


def _whole_set(optimizer: str, inputs: int, options: Fitting) -> Iterator[_Suggestion]:
    epochs = (150 if options.effort == "thorough" else 60) * (8 if optimizer == "lbfgs" else 1)
    for hidden in ((), (3,), (6,), (10,)) if options.single else ((), (3,), (8, 6), (14, 8)):
        for decay in (0,) if optimizer == "bayes" else (1e-5, 1e-3):
            yield _Suggestion(
                "smooth", {"hidden": hidden, "weight_decay": decay, "epochs": epochs if hidden else epochs // 3}
            )
    if inputs > 2 * _FEW_INPUTS and not options.single:
        yield _Suggestion("smooth", {"hidden": (8, 6), "epochs": epochs}, 0.2, most_inputs=_FEW_INPUTS)


def _optimizers(pinned: dict[str, Any]) -> list[str]:
    if "optimizer" in pinned:
        return [pinned["optimizer"]]
    able = [name for name in OPTIMIZERS if usable_by(name, pinned) == pinned]
    return [name for name in ("adam", "bayes") if name in able] or able[:1] or ["adam"]


def _holding(suggestion: _Suggestion, optimizer: str, pinned: dict[str, Any]) -> Candidate:
    """A network whose layers are fixed sees one feature for each number and is fully wired, as its owner expects."""
    recipe = Recipe(optimizer=optimizer, dtype="float32").replace(**usable_by(optimizer, suggestion.settings) | pinned)
    encoding = "smooth" if "hidden" in pinned else suggestion.encoding
    may_shrink = optimizer == "adam" and "weight_decay" not in pinned
    shrinkage = suggestion.shrinkage if may_shrink else None
    if shrinkage and pinned.keys() & {"hidden", "init"}:
        shrinkage = shrinkage._replace(fan_in=0)
    if "init" in pinned:  # a focus would rescale the starting weights
        return Candidate(encoding, recipe, 0, shrinkage)
    return Candidate(encoding, recipe, suggestion.focus, shrinkage, suggestion.most_inputs)


def candidates(
    rows: int,
    inputs: int,
    cycles: Callable[[Candidate], float],
    each: float,
    pinned: dict[str, Any],
    options: Fitting,
) -> list[Candidate]:
    """Those that hold every pinned setting, and that can be trained in about `each` cycles."""
    found, refusals = list[Candidate](), []
    evolves = Recipe(init=pinned.get("init", "glorot")).evolves
    has_classes = pinned.get("loss", "squared") != "squared"
    for optimizer in _optimizers(pinned):
        if optimizer in DESCENT:
            suggestions = _descent(rows, inputs, options, evolves, has_classes)
        else:
            suggestions = _whole_set(optimizer, inputs, options)
        for suggestion in suggestions:
            if "hidden" in pinned and not suggestion.settings["hidden"]:
                continue
            try:
                candidate = _holding(suggestion, optimizer, pinned)
                recipe, cost = candidate.recipe, cycles(candidate)
            except InputError as error:
                refusals.append(error)
                continue
            if optimizer in DESCENT and "epochs" not in pinned:
                affordable = int(recipe.epochs * each * max(suggestion.length, 1) / cost)
                if affordable < _FEWEST_EPOCHS and len(found) > 1:
                    continue
                recipe = recipe.replace(epochs=max(min(recipe.epochs, affordable), 2))
            found.append(candidate._replace(recipe=recipe.replace(patience=pinned.get("patience", recipe.epochs))))
    if not found:
        raise refusals[0]
    found = list(dict.fromkeys(found))
    kept = [one for one in found if one.recipe.optimizer in DESCENT or cycles(one) <= 2.5 * each]
    if any(not one.recipe.hidden and one.recipe.optimizer == "bayes" for one in kept):  # one linear model is enough
        kept = [one for one in kept if one.recipe.hidden or one.recipe.optimizer == "bayes"]
    return kept if any(one.recipe.hidden for one in kept) else sorted(found, key=cycles)[:2]
