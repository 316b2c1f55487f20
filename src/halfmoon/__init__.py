"""Back-propagation networks: exact, fast and easy to read."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from halfmoon.datasets import double_moon, sine, two_spirals, xor
    from halfmoon.errors import InputError
    from halfmoon.estimators.committee import CommitteeClassifier, CommitteeRegressor
    from halfmoon.estimators.mlp import MLPClassifier, MLPRegressor
    from halfmoon.evaluation import Evaluation, evaluate, score
    from halfmoon.evaluation.encoded import Encoded, encode
    from halfmoon.fitting import fit
    from halfmoon.loading import load
    from halfmoon.model import Model
    from halfmoon.network import Network
    from halfmoon.optimizing import optimize
    from halfmoon.own_activation import activation
    from halfmoon.recipe import Recipe
    from halfmoon.series import SeriesEvaluation, SeriesModel, evaluate_series, fit_series
    from halfmoon.sweeps import Sweep, sweep
    from halfmoon.training import Run, train
    from halfmoon.training.perceptron import Perceptron, perceptron
    from halfmoon.training.stepped import train_steps
    from halfmoon.wrapping import wrap

# Each name is imported on first use, so that a program pays only for the libraries it needs.
_HOMES = {
    "datasets": ("double_moon", "sine", "two_spirals", "xor"),
    "errors": ("InputError",),
    "estimators.committee": ("CommitteeClassifier", "CommitteeRegressor"),
    "estimators.mlp": ("MLPClassifier", "MLPRegressor"),
    "evaluation": ("Evaluation", "evaluate", "score"),
    "evaluation.encoded": ("Encoded", "encode"),
    "fitting": ("fit",),
    "loading": ("load",),
    "model": ("Model",),
    "optimizing": ("optimize",),
    "series": ("SeriesEvaluation", "SeriesModel", "evaluate_series", "fit_series"),
    "network": ("Network",),
    "own_activation": ("activation",),
    "recipe": ("Recipe",),
    "sweeps": ("Sweep", "sweep"),
    "training": ("Run", "train"),
    "training.stepped": ("train_steps",),
    "training.perceptron": ("Perceptron", "perceptron"),
    "wrapping": ("wrap",),
}
__all__ = [
    "CommitteeClassifier",
    "CommitteeRegressor",
    "Encoded",
    "Evaluation",
    "InputError",
    "MLPClassifier",
    "MLPRegressor",
    "Model",
    "Network",
    "Perceptron",
    "Recipe",
    "Run",
    "SeriesEvaluation",
    "SeriesModel",
    "Sweep",
    "activation",
    "double_moon",
    "encode",
    "evaluate",
    "evaluate_series",
    "fit",
    "fit_series",
    "load",
    "optimize",
    "perceptron",
    "score",
    "sine",
    "sweep",
    "train",
    "train_steps",
    "two_spirals",
    "wrap",
    "xor",
]


__version__ = "0.4.0"


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            globals()[name] = getattr(import_module(f"halfmoon.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module 'halfmoon' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
