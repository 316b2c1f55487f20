"""What a network gives when each input in turn is shuffled among the rows.

Only that input's share of the first layer is computed again, so the time grows in proportion to the inputs.
"""

import numpy as np

from halfmoon.checks import Array
from halfmoon.network import Network
from halfmoon.randomness import own_generator

_CHUNK_CELLS = 1 << 19


def cost_of_shuffling(network: Network) -> int:
    """Multiplications for one row and one input."""
    return network.sizes[1] ** 2 + sum(weights.size for weights in network.weights[1:]) + 30 * sum(network.sizes[1:])


def shuffled_outputs(network: Network, x: Array, owners: Array, inputs: int) -> Array:
    """(inputs, rows, outputs). `owners` says which input each feature of `x` comes from."""
    first, neurons = network.weights[0], network.sizes[1]
    rest = Network(
        [np.eye(neurons, dtype=first.dtype), *network.weights[1:]],
        [np.zeros(neurons), *network.biases[1:]],
        network.activations,
    )
    order = np.argsort(owners, kind="stable")
    edges = np.searchsorted(owners[order], np.arange(inputs + 1))
    net_inputs, weights = x @ first.T + network.biases[0], first.T[order]
    changes = (x[own_generator().permutation(len(x))] - x)[:, order]
    parts = []
    for chunk in np.array_split(np.arange(inputs), min(inputs, inputs * net_inputs.size // _CHUNK_CELLS + 1)):
        spans = (slice(edges[c], edges[c + 1]) for c in chunk)
        parts.append(rest.predict(np.vstack([net_inputs + changes[:, span] @ weights[span] for span in spans])))
    return np.vstack(parts).reshape(inputs, len(x), -1)
