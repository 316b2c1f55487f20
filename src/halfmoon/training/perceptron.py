"""The single-layer perceptron (Rosenblatt, 1958). It follows no gradient, so it has its own rule."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from halfmoon import checks
from halfmoon.checks import Array
from halfmoon.errors import InputError
from halfmoon.kernels.perceptron import correct_mistakes
from halfmoon.network import Network
from halfmoon.recipe import Recipe
from halfmoon.training.driver import catching_interrupt
from halfmoon.training.examples import Examples
from halfmoon.training.starts import draw_starts


@dataclass(frozen=True, eq=False)
class Perceptron:
    weights: Array  # (inputs,)
    bias: float
    mistakes: Array  # in each epoch
    stop_reason: str  # goal (an epoch with no mistake), epochs or interrupted

    def predict(self, x: ArrayLike) -> Array:
        """+1 or -1 for each row."""
        return np.where(Network([self.weights[None]], [[self.bias]], ["linear"], flat=True).predict(x) >= 0, 1.0, -1.0)


def perceptron(
    x: ArrayLike,
    t: ArrayLike,
    *,
    learning_rate: float = 0.1,
    epochs: int = 100,
    seed: int = 0,
    shuffle: bool = True,
    order_seed: int = 0,
) -> Perceptron:
    """Train on labels `t` of +1 and -1, from weights uniform in (-1, 1), until an epoch has no mistake."""
    recipe = Recipe(
        hidden=(), init=1, learning_rate=learning_rate, epochs=epochs, shuffle=shuffle, order_seed=order_seed
    )
    examples = Examples(x, t)
    examples.refuse_sparse("perceptron")
    if examples.t.shape[1] != 1 or (np.abs(examples.t) != 1).any():
        raise InputError("t must be one column of +1 and -1")
    seeds = np.array([checks.whole("seed", seed, 0, checks.LARGEST_SEED)])
    weights = np.append(*(part[0] for part in draw_starts(recipe, (examples.x.shape[1], 1), seeds)))
    order = np.empty(len(examples), np.uint32) if shuffle else None
    rows, mistakes, reason = examples.rows(order), [], "epochs"
    with catching_interrupt() as interrupted:
        for epoch in range(recipe.epochs):
            mistakes.append(correct_mistakes(rows, weights, float(learning_rate), recipe.order_seed, epoch))
            if mistakes[-1] == 0 or interrupted.is_set():
                reason = "interrupted" if mistakes[-1] else "goal"
                break
    return Perceptron(weights[:-1], float(weights[-1]), np.array(mistakes), reason)
