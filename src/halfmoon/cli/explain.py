from argparse import Namespace
from typing import Any

from halfmoon import explain
from halfmoon.cli.parser import settings_in
from halfmoon.network import Network
from halfmoon.recipe import Recipe


def _joined(matrices: list[Any]) -> list[float]:
    return [number for matrix in matrices for line in matrix for number in line]


def run(options: Namespace) -> None:
    weights = options.weights or explain.LECTURE_WEIGHTS
    biases = options.biases or (
        [[0] * len(matrix) for matrix in weights] if options.weights else explain.LECTURE_BIASES
    )
    settings = {"activation": "sigmoid", "learning_rate": explain.LECTURE_RATE} | settings_in(options)
    recipe = Recipe(hidden=[len(matrix) for matrix in weights[:-1]]).replace(**settings)
    p = _joined(options.input) if options.input else explain.LECTURE_INPUT
    t = _joined(options.target) if options.target else explain.LECTURE_TARGET
    network, rate = Network(weights, biases, recipe.activations), recipe.learning_rate or explain.LECTURE_RATE
    print(explain.narrate(explain.work_step(network, p, t, rate, recipe.loss)))
