from argparse import SUPPRESS, ArgumentParser, Namespace
from typing import Any

from halfmoon.cli import values
from halfmoon.cli.flags import add_options, keywords_in
from halfmoon.recipe import FIELDS, Recipe


def _joined(matrices: list[Any]) -> list[float]:
    return [number for matrix in matrices for line in matrix for number in line]


def add_flags(parser: ArgumentParser) -> None:
    each: Any = {"nargs": "+", "action": "extend", "type": values.matrix}
    parser.add_argument("--weights", **each, metavar="W", help='a matrix for each layer, such as "[1 2; 3 4]" "[5 6]"')
    parser.add_argument(
        "--biases", **each, metavar="B", help="a vector for each layer; zeros if only weights are given"
    )
    parser.add_argument("--input", **each, metavar="P")
    parser.add_argument("--target", **each, metavar="T")
    parser.add_argument(
        "--rate", dest="learning_rate", type=values.value, default=SUPPRESS, metavar="X", help="default: 0.1"
    )
    add_options(parser, Recipe, without=FIELDS.keys() - {"learning_rate", "activation", "output", "loss"})


def run(options: Namespace) -> None:
    from halfmoon import explain
    from halfmoon.network import Network

    weights = options.weights or explain.LECTURE_WEIGHTS
    biases = options.biases or (
        [[0] * len(matrix) for matrix in weights] if options.weights else explain.LECTURE_BIASES
    )
    settings = {"activation": "sigmoid", "learning_rate": explain.LECTURE_RATE} | keywords_in(options, Recipe)
    recipe = Recipe(hidden=[len(matrix) for matrix in weights[:-1]]).replace(**settings)
    p = _joined(options.input) if options.input else explain.LECTURE_INPUT
    t = _joined(options.target) if options.target else explain.LECTURE_TARGET
    network, rate = Network(weights, biases, recipe.activations), recipe.learning_rate or explain.LECTURE_RATE
    print(explain.narrate(explain.work_step(network, p, t, rate, recipe.loss)))
