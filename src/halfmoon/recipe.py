"""One frozen, validated description of a network and its training."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from itertools import pairwise
from typing import Any, Self

import numpy as np

from halfmoon import checks
from halfmoon.activations import ACTIVATIONS, ALIASES, is_own, standard_name
from halfmoon.checks import Array
from halfmoon.errors import InputError
from halfmoon.messages import Option, either
from halfmoon.options import Options, declare

LOSS_OUTPUTS = {
    "squared": "linear",
    "binary_cross_entropy": "sigmoid",
    "softmax_cross_entropy": "softmax",
    "poisson": "exp",
}
DEFAULT_RATES = {"sgd": 0.01, "adam": 0.001, "rprop": 0.07}
DESCENT = tuple(DEFAULT_RATES)
OPTIMIZERS = (*DESCENT, "lbfgs", "lm", "bayes")
EVOLVED = ("ga", "pso")
STARTS = ("glorot", "he", "nguyen_widrow", *EVOLVED)
SCHEDULES = ("constant", "linear", "cosine")
MAX_WEIGHTS = 100_000_000
MAX_LAYERS = 1000
MAX_GENES = 50_000_000  # in a whole population

# The settings that mean something to only some optimizers. Giving one to another is an error, not a silent no-op.
_ONLY_FOR = {
    "learning_rate": DESCENT,
    "weight_decay": (*DESCENT, "lbfgs", "lm"),
    "damping": ("lm", "bayes"),
    "batch_size": ("sgd", "adam"),
    "final_learning_rate": ("sgd", "adam"),
    "schedule": ("sgd", "adam"),
    "momentum": ("sgd",),
    "nesterov": ("sgd",),
    "beta1": ("adam",),
    "beta2": ("adam",),
    "epsilon": ("adam",),
}
EVOLUTION_SETTINGS = ("population", "generations", "init_range")  # and those that mean something only to ga and pso


def usable_by(optimizer: Any, settings: dict[str, Any]) -> dict[str, Any]:
    """The settings that mean something to this optimizer."""
    optimizer = checks.choice("optimizer", optimizer, OPTIMIZERS)
    return {name: value for name, value in settings.items() if optimizer in _ONLY_FOR.get(name, OPTIMIZERS)}


def usable_with(init: Any, settings: dict[str, Any]) -> dict[str, Any]:
    """The settings that mean something to these starting weights."""
    evolves = _start("init", init) in EVOLVED
    return {name: value for name, value in settings.items() if evolves or name not in EVOLUTION_SETTINGS}


def parameter_count(sizes: Sequence[int]) -> int:
    """The weights and biases of a network with these inputs and layers."""
    return sum((inputs + 1) * neurons for inputs, neurons in pairwise(sizes))


def activation_name(name: str, value: Any, is_output: bool = False) -> str:
    if is_own(value):
        return standard_name(value)
    if callable(value):
        raise InputError(
            "{name} as a function needs its slope too: pass halfmoon.activation(function, slope)", name=name
        )
    chosen = checks.choice(name, value, [*ACTIVATIONS, *ALIASES, *["softmax"] * is_output])
    return ALIASES.get(chosen, chosen)


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _widths(name: str, value: Any) -> tuple[int, ...]:
    widths = tuple(checks.whole(name, width, 1, MAX_WEIGHTS) for width in (value if _is_list(value) else [value]))
    if len(widths) > MAX_LAYERS:
        raise InputError(
            "{name} has {count:,} layers, and the limit is {most:,}", name=name, count=len(widths), most=MAX_LAYERS
        )
    return widths


def _activations(name: str, value: Any) -> str | tuple[str, ...]:
    return tuple(activation_name(name, one) for one in value) if _is_list(value) else activation_name(name, value)


def _start(name: str, value: Any) -> str | float | tuple[float, ...]:
    if isinstance(value, str):
        return checks.choice(name, value.replace("-", "_"), STARTS)
    if not _is_list(value):
        return checks.number(name, value, at_least=0, below=1e30)
    bounds = tuple(checks.number(name, bound, above=-1e30, below=1e30) for bound in value)
    if len(bounds) != 2 or bounds[0] > bounds[1]:
        raise InputError("{name} as a range must be (low, high), not {value!r}", name=name, value=value)
    return bounds


def _precision(name: str, value: Any) -> str:
    return checks.choice(
        name, np.dtype(value).name if isinstance(value, np.dtype | type) else value, ("float32", "float64")
    )


def _setting(default: Any, check: Callable[..., Any], meaning: str, **limits: Any) -> Any:
    return declare("value", meaning, default, partial(check, **limits), limits.get("choices", ()))


@dataclass(frozen=True, kw_only=True, repr=False)
class Recipe(Options):
    """Every setting of a training run. `docs/training.md` explains each."""

    hidden: Sequence[int] = _setting((10,), _widths, "neurons in each hidden layer")
    activation: str | Sequence[str] = _setting("tanh", _activations, "one for all hidden layers, or one for each")
    output: str | None = _setting(None, activation_name, "the output layer's activation", is_output=True)
    loss: str = _setting("squared", checks.choice, ", ".join(LOSS_OUTPUTS), choices=LOSS_OUTPUTS)
    weight_decay: float = _setting(0.0, checks.number, "times each weight, added to its gradient", at_least=0)

    init: str | float | Sequence[float] = _setting("glorot", _start, f"{', '.join(STARTS)}, or a uniform range")
    init_bias: float | None = _setting(None, checks.number, "a constant start for every bias", above=-1e30, below=1e30)
    population: int = _setting(50, checks.whole, "networks in each generation of ga and pso", low=2, high=100_000)
    generations: int = _setting(100, checks.whole, "of ga and pso, the random first included", low=1, high=100_000)
    init_range: float = _setting(1.0, checks.number, "ga and pso keep each weight within this", above=0, below=1e30)
    train_biases: bool = _setting(True, checks.flag, "false freezes the biases")

    optimizer: str = _setting("sgd", checks.choice, ", ".join(OPTIMIZERS), choices=OPTIMIZERS)
    learning_rate: float | None = _setting(None, checks.number, "the rate in the first epoch", above=0)
    final_learning_rate: float | None = _setting(None, checks.number, "the rate in the last epoch", at_least=0)
    schedule: str | None = _setting(None, checks.choice, ", ".join(SCHEDULES), choices=SCHEDULES)
    momentum: float = _setting(0.0, checks.number, "for sgd", at_least=0, below=1)
    nesterov: bool = _setting(False, checks.flag, "Nesterov's form of momentum")
    beta1: float = _setting(0.9, checks.number, "adam's memory of the gradient", at_least=0, below=1 - 1e-7)
    beta2: float = _setting(0.999, checks.number, "adam's memory of its square", at_least=0, below=1 - 1e-7)
    epsilon: float = _setting(1e-8, checks.number, "adam's guard against division by zero", at_least=1e-30)
    damping: float | None = _setting(None, checks.number, "the first damping of lm and bayes", above=0, below=1e10)

    batch_size: int | None = _setting(None, checks.whole, "rows in each step; none for all", low=1)
    shuffle: bool = _setting(True, checks.flag, "a new order of the rows in each epoch")
    order_seed: int = _setting(0, checks.whole, "picks that order", low=0, high=checks.LARGEST_SEED)

    epochs: int = _setting(1000, checks.whole, "the most passes over the rows", low=1)
    goal: float | None = _setting(None, checks.number, "stop once an epoch's loss is this or less", at_least=0)
    patience: int = _setting(20, checks.whole, "stop after this many epochs with no better validation loss", low=1)
    time_limit: float | None = _setting(None, checks.number, "stop after this many seconds", above=0)
    dtype: str = _setting("float64", _precision, "float32 or float64")

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in self.changes():
            if self.optimizer not in _ONLY_FOR.get(name, OPTIMIZERS):
                raise InputError(
                    "{name} applies to optimizer {able}, not to {optimizer}",
                    name=name,
                    able=either(_ONLY_FOR[name]),
                    optimizer=self.optimizer,
                )
            if name in EVOLUTION_SETTINGS and not self.evolves:
                raise InputError("{name} applies to init ga or pso, not to {init}", name=name, init=self.init)
        if not isinstance(self.activation, str) and len(self.activation) != len(self.hidden):
            raise InputError(
                "activation has {names} names for {layers} hidden layers",
                names=len(self.activation),
                layers=len(self.hidden),
            )
        if self.loss != "squared" and self.output not in (None, LOSS_OUTPUTS[self.loss]):
            raise InputError(
                "loss {loss} needs output {needed}, not {output}",
                loss=self.loss,
                needed=LOSS_OUTPUTS[self.loss],
                output=self.output,
            )
        if self.output == "softmax" and self.loss == "squared":
            raise InputError("output softmax needs loss softmax_cross_entropy")
        if self.schedule == "constant" and self.final_learning_rate is not None:
            raise InputError("final_learning_rate needs schedule linear or cosine, not constant")
        if self.nesterov and not self.momentum:
            raise InputError("nesterov needs a momentum above 0")

    def __repr__(self) -> str:
        return f"Recipe({', '.join(f'{name}={value!r}' for name, value in self.changes().items())})"

    def changes(self) -> dict[str, Any]:
        """The settings that differ from the defaults."""
        return {f.name: getattr(self, f.name) for f in fields(self) if getattr(self, f.name) != f.default}

    def replace(self, **settings: Any) -> Self:
        """A copy with other values for some settings. A new optimizer or init drops the settings that it cannot use."""
        for name in settings:
            if name not in FIELDS:
                raise InputError(
                    "{name!r} is not a setting; the settings are {known}", name=name, known=", ".join(FIELDS)
                )
        if "optimizer" not in settings and "init" not in settings:
            return replace(self, **settings)
        kept = usable_by(settings.get("optimizer", self.optimizer), self.changes())
        return type(self)(**usable_with(settings.get("init", self.init), kept) | settings)

    @property
    def evolves(self) -> bool:
        """Whether a genetic algorithm or a particle swarm finds the starting weights."""
        return self.init in EVOLVED

    @property
    def activations(self) -> tuple[str, ...]:
        """One name for each layer, the output layer included."""
        hidden = [self.activation] * len(self.hidden) if isinstance(self.activation, str) else self.activation
        return (*hidden, self.output or LOSS_OUTPUTS[self.loss])

    def sizes(self, inputs: int, outputs: int) -> tuple[int, ...]:
        sizes = (inputs, *self.hidden, outputs)
        weights = sum(a * b for a, b in pairwise(sizes))
        if weights > MAX_WEIGHTS:
            raise InputError(
                "{hidden} makes {weights:,} weights, and the limit is {most:,}",
                hidden=Option("hidden", list(self.hidden)),
                weights=weights,
                most=MAX_WEIGHTS,
            )
        if self.evolves and self.population * weights > MAX_GENES:
            raise InputError(
                "a population may have {most:,} weights in all, and this has {population:,} times {weights:,}",
                population=self.population,
                weights=weights,
                most=MAX_GENES,
            )
        return sizes

    def rates(self, epochs: Array) -> Array:
        """The learning rate of each of these epochs, counted from 0. Past the last it keeps its final value."""
        first = self.learning_rate or DEFAULT_RATES[self.optimizer]
        if self.final_learning_rate is None and self.schedule in (None, "constant"):
            return np.full(len(epochs), first)
        done = np.minimum(epochs / max(self.epochs - 1, 1), 1)
        if self.schedule == "cosine":
            done = (1 - np.cos(np.pi * done)) / 2
        return np.asarray(first * (1 - done) + (self.final_learning_rate or 0) * done)


FIELDS = {setting.name: setting.metadata["help"] for setting in fields(Recipe)}
