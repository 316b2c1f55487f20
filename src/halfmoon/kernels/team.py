"""Several threads on one batch.

A batch is cut into a fixed number of shards, each with its own buffers and gradient. The leader posts a task on
each shard's desk, does the first itself, and then does any that no helper has taken. So the result is the same
however many helpers there are, and a helper that is late costs nothing. A step takes microseconds, far less than
waking a thread, so the threads wait by spinning.
"""

import ctypes
import sys
from typing import NamedTuple

import numpy as np

from halfmoon.kernels.by_row import (
    backward,
    block_capacity,
    block_in,
    block_memory,
    forward,
    gather,
    score_block,
    sum_gradient,
    whole_vectors,
)
from halfmoon.kernels.jit import implements, inline, kernel, routine
from halfmoon.kernels.job import Job, assess, learn
from halfmoon.kernels.layout import Array, Layout, Record, aligned_zeros
from halfmoon.kernels.machine import call_address, flush_denormals, read_flag, restore_mode, set_flag, swap_flag
from halfmoon.kernels.rows import fetch_ahead
from halfmoon.kernels.simd import lanes, start
from halfmoon.kernels.updates import begin_step, parameters_of, update

IDLE, POSTED, TAKEN, DISMISSED = range(4)  # a desk's flag
LEARN, ASSESS, UPDATE = range(3)  # its task

# A desk fills two cache lines, so that no two threads write to one.
_WHOLE = ("flag", "task", "group", "first", "last", "parts")
DESK = np.dtype({"names": [*_WHOLE, "scale", "loss"], "formats": ["i8"] * len(_WHOLE) + ["f8"] * 2, "itemsize": 128})

SHARED_UPDATE = 2048  # parameters; fewer are updated sooner than a helper can be asked
_SPINS = 2000  # before a waiting thread offers its core to another

if sys.platform == "win32":
    _give_way = ctypes.windll.kernel32.SwitchToThread
else:
    _give_way = ctypes.CDLL(None).sched_yield


class TeamSpace(NamedTuple):
    desks: Array  # (shards,)
    memory: Array  # (shards, ...): a block each
    gradients: Array  # (shards, size)
    capacity: int
    give_way: int  # the address of the system call that yields the processor


def team_space(layout: Layout, dtype: str, shards: int) -> TeamSpace:
    capacity = block_capacity(layout, dtype)
    memory, gradients = block_memory(layout, capacity, dtype, shards), aligned_zeros((shards, layout.size), dtype)
    give_way = ctypes.cast(_give_way, ctypes.c_void_p).value or 0
    return TeamSpace(aligned_zeros((shards,), DESK), memory, gradients, capacity, give_way)


@routine
def _perform(space: TeamSpace, job: Job, shard: int) -> None:
    desk = space.desks[shard]
    if desk.task == UPDATE:
        update(job, desk.group, space.gradients, desk.parts, desk.first, desk.last)
        return
    block = block_in(start(space.memory) + shard * space.memory.shape[1], job.layout, space.capacity)
    layers, parameters = job.layout.layers, parameters_of(job, desk.group)
    data = job.training if desk.task == LEARN else job.validation
    loss = 0.0
    for first in range(desk.first, desk.last, block.capacity):
        count = min(block.capacity, desk.last - first)
        rows = whole_vectors(block, count)
        gather(data.inputs, layers[0].inputs, data.order, first, count, block.values, rows)
        if data.order:
            ahead = first + (count if first + count < desk.last else job.method.batch_size)
            for position in range(ahead, ahead + count):
                fetch_ahead(data, position)
        forward(block, layers, parameters, rows)
        loss += score_block(block, layers, job.method.loss, data, first, count, desk.scale)
        if desk.task == LEARN:
            backward(block, layers, parameters, rows)
            sum_gradient(block, layers, start(space.gradients) + shard * job.layout.size, rows, first > desk.first)
    desk.loss = loss


@inline
def _wait(space: TeamSpace, desk: Record, one: int, other: int) -> int:
    """Wait until the desk's flag is one of two values, and return it."""
    spins = 0
    while True:
        flag: int = read_flag(desk)
        if flag in (one, other):
            return flag
        spins += 1
        if spins > _SPINS:
            call_address(space.give_way)


@inline
def _share(space: TeamSpace, job: Job, task: int, group: int, span: tuple[int, int], parts: int) -> tuple[int, float]:
    """Get a task done, cut into runs of whole vectors. Return how many shards had a part, and their summed loss."""
    (first, last), n = span, lanes(space.gradients)
    vectors = (last - first + n - 1) // n
    shards = 1 if task == UPDATE and last < SHARED_UPDATE else min(len(space.desks), vectors)
    for shard in range(shards - 1, -1, -1):
        desk = space.desks[shard]
        begin, end = -(-vectors * shard // shards), -(-vectors * (shard + 1) // shards)
        desk.first, desk.last = first + n * begin, min(first + n * end, last)
        desk.task, desk.group, desk.parts, desk.scale = task, group, parts, 1 / (last - first)
        set_flag(desk, POSTED)
    for shard in range(shards):
        desk = space.desks[shard]
        if shard == 0 or (read_flag(desk) == POSTED and swap_flag(desk, POSTED, TAKEN)):
            _perform(space, job, shard)
            set_flag(desk, IDLE)
    loss = 0.0
    for shard in range(shards):
        _wait(space, space.desks[shard], IDLE, IDLE)
        loss += space.desks[shard].loss
    return shards, loss


@kernel
def assist(space: TeamSpace, job: Job, shard: int) -> None:
    """A helper thread: do what is posted for one shard, until its flag says DISMISSED."""
    mode, desk = flush_denormals(), space.desks[shard]
    while _wait(space, desk, POSTED, DISMISSED) == POSTED:
        if swap_flag(desk, POSTED, TAKEN):
            _perform(space, job, shard)
            set_flag(desk, IDLE)
    restore_mode(mode)


@implements(learn, TeamSpace)
def _learn(space: TeamSpace, job: Job, group: int, first: int, last: int, sums: Array) -> None:
    for begin in range(first, last, job.method.batch_size):
        begin_step(job, group)
        parts, loss = _share(space, job, LEARN, group, (begin, min(begin + job.method.batch_size, last)), 0)
        _share(space, job, UPDATE, group, (0, job.method.trained), parts)
        sums[0] += loss


@implements(assess, TeamSpace)
def _assess(space: TeamSpace, job: Job, group: int, sums: Array) -> None:
    sums[0] += _share(space, job, ASSESS, group, (0, job.validation.size), 0)[1]
