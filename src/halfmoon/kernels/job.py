"""What the descent kernels work on: a solver of networks of one shape, in groups that step together.

A group is one network, or as many as a vector has lanes. Then number k of member j lies at k * members + j.
"""

from typing import NamedTuple

import numpy as np

from halfmoon.kernels.layout import Array, Layout
from halfmoon.kernels.rows import Rows

# Each group has one vector for each of these. A group of one network repeats its value in every lane.
RATE, BETA1, BETA2, EPSILON, DECAY, BETA1_POWER, BETA2_POWER, SQUARES, KEEP = range(9)
SETTINGS = KEEP + 1

CLOCK = np.dtype([("epoch", np.int64), ("position", np.int64)])  # position: rows presented in this epoch


class Method(NamedTuple):
    loss: int
    rule: int
    batch_size: int
    trained: int  # how many of the parameters learn: all, or those before the biases
    direct: bool  # plain descent on single rows, whose steps can go straight into the weights
    order_seed: int  # negative if this thread does not shuffle
    members: int
    # scikit-learn's convention, for one network. A batch's loss is   loss_gain F + decay w'w / 2,   its gradient that
    # of   gradient_gain F + decay w'w / 2,   and both are divided by the batch's own weight. 0 turns it off.
    loss_gain: float = 0.0
    gradient_gain: float = 0.0
    masks: int = 0  # the address of `dropout.draw_masks`, for the pass by rows; or 0


class Job(NamedTuple):
    layout: Layout
    method: Method
    training: Rows
    validation: Rows  # of size 0 if there is none
    parameters: Array  # (groups, size * members)
    moments: Array  # (groups, 2, size * members): the optimizer's memory
    settings: Array  # (groups, SETTINGS, lanes)


class Ledger(NamedTuple):
    """What the loop over epochs records. The last three cover only the epochs of the present call."""

    clock: Array  # one CLOCK record
    shuffled: Array  # one number: the epoch whose permutation the order holds
    watches: Array  # (groups, members) WATCH records
    kept: Array  # like the parameters: the weights that each network would end with
    sums: Array  # (2, groups, members): the training and validation loss so far this epoch, in float64
    orders: Array  # (epochs, rows) of uint32 to use in place of shuffling, or empty
    rates: Array  # (epochs, groups, members)
    losses: Array  # (2, epochs, groups, members): training and validation


def learn(space: object, job: Job, group: int, first: int, last: int, sums: Array) -> None:
    """Train a group on positions first..last of the epoch, and add the rows' losses to `sums` (members,).

    Each pass implements this and `assess` for its own type of working space.
    """
    raise NotImplementedError


def assess(space: object, job: Job, group: int, sums: Array) -> None:
    """Add the losses of the validation rows to `sums` (members,)."""
    raise NotImplementedError
