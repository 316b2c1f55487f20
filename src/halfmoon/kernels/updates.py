"""The descent optimizers. Each rule maps a gradient g and two numbers of memory, m and v, to a step and new memory."""

import numpy as np

from halfmoon.kernels.jit import inline
from halfmoon.kernels.job import BETA1, BETA1_POWER, BETA2, BETA2_POWER, DECAY, EPSILON, RATE, Job
from halfmoon.kernels.rows import cell, row_at
from halfmoon.kernels.simd import VECTOR, Pointer, fill, lanes, load, start, store, total
from halfmoon.kernels.tiles import Tile, lanewise, switch

Step = tuple[Tile, Tile, Tile]
Span = tuple[int, int]


def sgd(g: Tile, m: Tile, v: Tile, rate: Tile, momentum: Tile, *_: Tile) -> Step:
    """Descent with momentum (Polyak, 1964); m is the velocity."""
    m = momentum * m - rate * g
    return m, m, v


def nesterov(g: Tile, m: Tile, v: Tile, rate: Tile, momentum: Tile, *_: Tile) -> Step:
    """Momentum that looks one step ahead (Sutskever and others, 2013)."""
    m = momentum * m - rate * g
    return momentum * m - rate * g, m, v


def adam(g: Tile, m: Tile, v: Tile, rate: Tile, beta1: Tile, beta2: Tile, epsilon: Tile) -> Step:
    """Kingma and Ba (2015), in the form that folds the correction of both averages into the rate."""
    m = beta1 * m + (1 - beta1) * g
    v = beta2 * v + (1 - beta2) * g * g
    return -rate * m / (np.sqrt(v) + epsilon), m, v


def rprop(g: Tile, m: Tile, v: Tile, rate: Tile, *_: Tile) -> Step:
    """iRprop- (Igel and Huesken, 2000); m is the last sign, and v the size of the step, which starts at the rate."""
    agreement = np.sign(g) * m
    v = np.where(v > 0, v, rate) * np.where(agreement > 0, 1.2, np.where(agreement < 0, 0.5, 1))
    v = np.maximum(np.minimum(v, 50), 1e-12)
    m = np.where(agreement < 0, 0, np.sign(g))
    return -v * m, m, v


def corrected(rate: Tile, power1: Tile, power2: Tile) -> Tile:
    """Adam's rate at step k, given each beta to the power k."""
    return rate * np.sqrt(1 - power2) / (1 - power1)


RULES = (sgd, nesterov, adam, rprop)
RULE_CODES = {rule.__name__: code for code, rule in enumerate(RULES)}
ADAM = RULE_CODES["adam"]

_step = switch(RULES, results=3)
_corrected = lanewise(corrected)


@inline
def setting(job: Job, group: int, which: int) -> Pointer:
    return start(job.settings) + (group * job.settings.shape[1] + which) * lanes(job.settings)


@inline
def parameters_of(job: Job, group: int) -> Pointer:
    return start(job.parameters) + group * job.parameters.shape[1]


@inline
def update(job: Job, group: int, gradients: Pointer, parts: int, gain: float, decay_gain: float, span: Span) -> Tile:
    """Take a step along the sum of `parts` gradients that lie end to end, and clear them. Returns decay w'w.

    Only the parameters in `span` move.
    """
    at, n, size = setting(job, group, 0), lanes(job.settings), job.parameters.shape[1]
    rate, epsilon = load(at + RATE * n, VECTOR), load(at + EPSILON * n, VECTOR)
    beta1, beta2 = load(at + BETA1 * n, VECTOR), load(at + BETA2 * n, VECTOR)
    if job.method.rule == ADAM:
        power1, power2 = load(at + BETA1_POWER * n, VECTOR) * beta1, load(at + BETA2_POWER * n, VECTOR) * beta2
        store(at + BETA1_POWER * n, power1)
        store(at + BETA2_POWER * n, power2)
        rate = _corrected(rate, power1, power2)
    weights, moments, zero = parameters_of(job, group), start(job.moments) + group * 2 * size, fill(at, VECTOR, 0)
    decay, squares = load(at + DECAY * n, VECTOR), zero
    for k in range(span[0], span[1], n):
        w, g = load(weights + k, VECTOR), zero
        if k < job.layout.first_bias * job.method.members:
            g, squares = decay * decay_gain * w, squares + w * w
        for part in range(parts):
            g += gain * load(gradients + (part * size + k), VECTOR)
            store(gradients + (part * size + k), zero)
        m, v = load(moments + k, VECTOR), load(moments + (size + k), VECTOR)
        change, m, v = _step(job.method.rule, g, m, v, rate, beta1, beta2, epsilon)
        store(weights + k, w + change)
        store(moments + k, m)
        store(moments + (size + k), v)
    return decay * squares


@inline
def finish_batch(job: Job, group: int, gradients: Pointer, parts: int, batch: Span, summed: float, span: Span) -> float:
    """Update one network, and return what the batch's positions, with this summed loss, add to the epoch's."""
    first, last = batch
    gain, share, weights = 1.0, 1.0, job.training.weights
    if job.method.loss_gain:
        weight = 0.0 if weights.row_bytes else last - first
        for position in range(first, last if weights.row_bytes else first):
            weight += cell(weights, row_at(job.training.order, position), 0)
        share = 1 / weight if weight else 0.0
        gain = job.method.gradient_gain * (last - first) * share
    penalty = update(job, group, gradients, parts, gain, share, span)
    if job.method.loss_gain:
        return (job.method.loss_gain * summed + total(penalty) / 2) * (last - first) * share  # type: ignore[no-any-return]
    return summed
