"""Batches, on one thread or several.

A batch is cut into a fixed number of shards. Each thread runs the whole loop over epochs on its own copy of the
network, finds the gradient of its own shard, and adds up everyone's in the same order, so the copies stay identical.
The threads meet once a step, and only gradients cross between cores. One thread that takes every shard gets the same
result to the last bit. A step takes microseconds, far less than waking a thread, so the threads wait by spinning.

A large network takes longer to update than the threads do to meet. So they share one copy, each updates a part of it,
and they meet again.
"""

import ctypes
import sys
from typing import NamedTuple

import numpy as np

from halfmoon.kernels.by_row import block_capacity, block_in, block_memory, run_blocks
from halfmoon.kernels.jit import implements, inline, routine
from halfmoon.kernels.job import Job, assess, learn
from halfmoon.kernels.layout import Array, Layout, aligned_zeros
from halfmoon.kernels.machine import call_address, pause, read_flag, set_flag
from halfmoon.kernels.rows import Rows
from halfmoon.kernels.simd import VECTOR, Pointer, lanes, load, start, store
from halfmoon.kernels.updates import finish_batch, parameters_of

# A shard's last finished turn, and its losses in odd and even turns. It has two cache lines to itself.
DESK = np.dtype({"names": ["turn", "losses"], "formats": ["i8", "2f8"], "itemsize": 128})

_SPINS = 100  # of up to 140 cycles each, before a waiting thread offers its core to another

if sys.platform == "win32":
    _give_way = ctypes.windll.kernel32.SwitchToThread
else:
    _give_way = ctypes.CDLL(None).sched_yield


class TeamSpace(NamedTuple):
    desks: Array  # (shards,)
    released: Array  # one number, set if a thread has failed, so that none waits for it
    gradients: Array  # (readers, 2, shards, size)
    first_shard: int  # this thread's shards
    last_shard: int
    memory: Array  # this thread's block
    capacity: int
    give_way: int  # the address of the system call that yields the processor
    divides_update: bool = False


def team_space(layout: Layout, dtype: str, shards: int) -> TeamSpace:
    """The space of a thread that takes every shard."""
    desks, gradients = aligned_zeros((shards,), DESK), aligned_zeros((shards, 2, shards, layout.size), dtype)
    capacity, give_way = block_capacity(layout, dtype), ctypes.cast(_give_way, ctypes.c_void_p).value or 0
    return TeamSpace(
        desks, np.zeros(1), gradients, 0, shards, block_memory(layout, capacity, dtype), capacity, give_way
    )


@inline
def _inbox(space: TeamSpace, reader: int, turn: int) -> Pointer:
    """Every shard's gradient, for one thread to read. A fast thread fills the next turn's while a slow one reads.

    Each reader gets a copy and writes over it, because a cache line moves between cores three times as fast as it
    is shared and then taken back.
    """
    _, _, shards, size = space.gradients.shape
    return start(space.gradients) + (2 * reader + (turn & 1)) * shards * size


@inline
def _meet(space: TeamSpace, turn: int) -> None:
    """Finish this turn, and wait until every thread has."""
    for shard in range(space.first_shard, space.last_shard):
        set_flag(space.desks[shard], turn)
    for shard in range(len(space.desks)):
        spins = 0
        while read_flag(space.desks[shard]) < turn:
            pause()
            spins += 1
            if spins > _SPINS:
                if space.released[0]:
                    return
                call_address(space.give_way)


@routine
def _take_turn(space: TeamSpace, job: Job, group: int, data: Rows, first: int, last: int, learning: bool) -> float:
    """Return the summed loss of positions first..last, and if `learning`, take a step along their gradient."""
    block = block_in(start(space.memory), job.layout, space.capacity, job.method.masks if learning else 0)
    layers, parameters, size = job.layout.layers, parameters_of(job, group), job.layout.size
    n, shards, turn = lanes(parameters), len(space.desks), space.desks[space.first_shard].turn + 1
    alone = space.last_shard - space.first_shard == shards
    sends = not (alone or space.divides_update)
    gradients = _inbox(space, space.first_shard, turn) if sends else _inbox(space, 0, 0)
    vectors = (last - first + n - 1) // n
    parts = min(shards, vectors)

    for shard in range(space.first_shard, min(space.last_shard, parts)):
        begin = first + n * (vectors * shard // parts)
        end = min(first + n * (vectors * (shard + 1) // parts), last)
        span, own = (begin, end, last - first), gradients + shard * size
        space.desks[shard].losses[turn & 1] = run_blocks(
            block, layers, parameters, job.method.loss, data, span, own, learning
        )
        for reader in range(shards if learning and sends else 0):
            if reader != shard:
                copy = _inbox(space, reader, turn)
                for k in range(shard * size, (shard + 1) * size, n):
                    store(copy + k, load(gradients + k, VECTOR))
    _meet(space, turn)
    loss = 0.0
    for shard in range(parts):
        loss += space.desks[shard].losses[turn & 1]
    if not learning:
        return loss
    lines, low, high = (job.method.trained + n - 1) // n, 0, shards
    if space.divides_update:
        low, high = space.first_shard, space.last_shard
    moved = n * (lines * low // shards), n * (lines * high // shards)
    loss = finish_batch(job, group, gradients, parts, (first, last), loss, moved)
    if space.divides_update:
        _meet(space, turn + 2)
    return loss


@inline
def _guard_order(space: TeamSpace, job: Job) -> None:
    """The first thread shuffles for all between epochs, so none may read the order then."""
    if job.training.order:
        _meet(space, space.desks[space.first_shard].turn + 2)


@implements(learn, TeamSpace)
def _learn(space: TeamSpace, job: Job, group: int, first: int, last: int, sums: Array) -> None:
    _guard_order(space, job)
    for begin in range(first, last, job.method.batch_size):
        end = min(begin + job.method.batch_size, last)
        sums[0] += _take_turn(space, job, group, job.training, begin, end, True)
    _guard_order(space, job)


@implements(assess, TeamSpace)
def _assess(space: TeamSpace, job: Job, group: int, sums: Array) -> None:
    sums[0] += _take_turn(space, job, group, job.validation, 0, job.validation.size, False)
