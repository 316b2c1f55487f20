"""Slow, plain training on the textbook's gradient: what the kernels are held to."""

import numpy as np

import halfmoon as hm
from halfmoon import textbook
from halfmoon.kernels.chance import random_bits
from halfmoon.training.starts import draw_starts


def problem(rows, inputs, outputs, recipe, seed=0):
    """Random inputs, and targets that suit the recipe's loss and output."""
    rng = np.random.default_rng(seed)
    t = rng.uniform(0.1, 0.9, (rows, outputs))
    if recipe.loss == "softmax_cross_entropy":
        t /= t.sum(axis=1, keepdims=True)
    return rng.uniform(-1, 1, (rows, inputs)), t


def start_of(recipe, inputs, outputs, seed=0):
    weights, biases = draw_starts(recipe, recipe.sizes(inputs, outputs), np.array([seed]))
    return hm.Network([w[0] for w in weights], [b[0] for b in biases], recipe.activations)


def flat(network):
    return np.concatenate([part.ravel() for part in (*network.weights, *network.biases)])


def order_of(rows, seed, epoch):
    key = random_bits(random_bits(np.full(1, seed, np.uint64), np.zeros(1, np.uint64)), np.full(1, epoch, np.uint64))
    order = []
    for row, bits in enumerate(random_bits(key, np.arange(rows, dtype=np.uint64)).tolist()):
        order.append(row)
        place = (bits >> 32) * (row + 1) >> 32
        order[row], order[place] = order[place], row
    return np.array(order)


def mean_loss(network, x, t, loss):
    """Written from the definitions, on the network's predictions."""
    a = network.predict(x).reshape(t.shape)
    if loss == "squared":
        return ((t - a) ** 2).sum(axis=1).mean()
    if loss == "poisson":
        return (t * np.log(t / a) - t + a).sum(axis=1).mean()
    return -(t * np.log(a) + (loss == "binary_cross_entropy") * (1 - t) * np.log1p(-a)).sum(axis=1).mean()


def train(x, t, recipe, start, sample_weight=None):
    """Returns the flat weights and the epoch losses."""
    W, b = [w.astype(float) for w in start.weights], [b.astype(float) for b in start.biases]
    parts = W + b if recipe.train_biases else W
    memory = [{"m": 0, "v": 0, "size": recipe.learning_rate} for _ in parts]
    weight = np.ones(len(x)) if sample_weight is None else sample_weight / sample_weight.mean()
    batch, losses, steps = recipe.batch_size or len(x), np.zeros(recipe.epochs), 0
    for epoch, rate in enumerate(recipe.rates(np.arange(recipe.epochs))):
        order = order_of(len(x), recipe.order_seed, epoch) if recipe.shuffle else np.arange(len(x))
        for rows in np.split(order, range(batch, len(x), batch)):
            gradient = [recipe.weight_decay * w for w in W] + [0 * bias for bias in b]
            for row in rows:
                F, dW, db = textbook.gradient(W, b, recipe.activations, x[row], t[row], recipe.loss)
                losses[epoch] += weight[row] * F / len(x)
                gradient = [g + weight[row] * d / len(rows) for g, d in zip(gradient, dW + db, strict=True)]
            steps += 1
            for part, g, state in zip(parts, gradient, memory, strict=False):
                part += _change(recipe, g, state, rate, steps)
    return np.concatenate([part.ravel() for part in W + b]), losses


def _change(recipe, g, state, rate, steps):
    if recipe.optimizer == "sgd":
        state["m"] = recipe.momentum * state["m"] - rate * g
        return recipe.momentum * state["m"] - rate * g if recipe.nesterov else state["m"]
    if recipe.optimizer == "adam":
        state["m"] = recipe.beta1 * state["m"] + (1 - recipe.beta1) * g
        state["v"] = recipe.beta2 * state["v"] + (1 - recipe.beta2) * g**2
        rate *= np.sqrt(1 - recipe.beta2**steps) / (1 - recipe.beta1**steps)
        return -rate * state["m"] / (np.sqrt(state["v"]) + recipe.epsilon)
    same, flipped = g * state["m"] > 0, g * state["m"] < 0
    state["size"] = np.minimum(state["size"] * np.select([same, flipped], [1.2, 0.5], 1), 50)
    state["m"] = np.where(flipped, 0, g)
    return -np.sign(state["m"]) * state["size"]
