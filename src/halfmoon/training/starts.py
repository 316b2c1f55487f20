"""Starting weights, drawn for many seeds at once from a counter-based generator."""

import math
from itertools import pairwise

import numpy as np

from halfmoon.checks import Array
from halfmoon.kernels.chance import draw_uniform
from halfmoon.recipe import Recipe

Weights = tuple[list[Array], list[Array]]  # each layer's weights and biases, with a first axis over networks


def draw_starts(recipe: Recipe, sizes: tuple[int, ...], seeds: Array) -> Weights:
    """An evolved start is only a random one here, which its solver's `evolve` replaces."""
    weights, biases, init = [], [], recipe.init_range if recipe.evolves else recipe.init
    for m, (inputs, neurons) in enumerate(pairwise(sizes)):
        draw = np.empty((len(seeds), neurons, inputs + 1))  # the last column is the bias
        draw_uniform(draw.reshape(len(seeds), -1), seeds, m)
        if not isinstance(init, str):
            low, high = (-init, init) if isinstance(init, float | int) else init
            draw = low + (high - low) * (draw + 1) / 2
        elif init == "nguyen_widrow" and m < len(recipe.hidden):
            # Nguyen and Widrow (1990): equal lengths, so that the neurons' steep parts tile inputs in [-1, 1].
            draw[..., :-1] /= np.linalg.norm(draw[..., :-1], axis=-1, keepdims=True)
            draw[..., -1] = np.linspace(-1, 1, neurons) * np.sign(draw[..., 0]) * (neurons > 1)
            draw *= 0.7 * neurons ** (1 / inputs) * (2 if recipe.activations[m] == "sigmoid" else 1)
        else:
            # He and others (2015); Glorot and Bengio (2010).
            draw *= math.sqrt(6 / (inputs if init == "he" else inputs + neurons))
            draw[..., -1] = 0
        if recipe.init_bias is not None:
            draw[..., -1] = recipe.init_bias
        weights.append(draw[..., :-1])
        biases.append(draw[..., -1])
    return weights, biases
