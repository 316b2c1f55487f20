"""The loop over epochs, for every descent optimizer and all three passes."""

import numpy as np

from halfmoon.kernels.chance import shuffle_rows
from halfmoon.kernels.jit import inline, kernel
from halfmoon.kernels.job import KEEP, RATE, SQUARES, Job, Ledger, assess, learn
from halfmoon.kernels.machine import flush_denormals, pointer_at, restore_mode
from halfmoon.kernels.simd import VECTOR, fill, lanes, load, start, store, total
from halfmoon.kernels.stopping import RUNNING, judge
from halfmoon.kernels.tiles import lanewise
from halfmoon.kernels.updates import parameters_of, setting

_choose = lanewise(lambda chosen, new, old: np.where(chosen > 0, new, old))


@kernel
def descend(space: object, job: Job, ledger: Ledger, steps: int) -> None:
    """Take up to `steps` steps with every group that has a member still running. It may end within an epoch."""
    mode = flush_denormals()
    clock, rows, members = ledger.clock[0], job.training.size, job.method.members
    for epoch in range(len(ledger.rates)):
        if job.method.order_seed >= 0 and ledger.shuffled[0] != clock.epoch:
            order = pointer_at(job.training.order, np.uint32)
            if len(ledger.orders):
                for position in range(rows):
                    order[position] = ledger.orders[epoch, position]
            else:
                shuffle_rows(order, rows, job.method.order_seed, clock.epoch)
            ledger.shuffled[0] = clock.epoch
        first = clock.position
        last = min(first + steps * job.method.batch_size, rows)
        idle = True
        for group in range(len(job.parameters)):
            running = False
            for member in range(members):
                running |= ledger.watches[group, member].reason == RUNNING
            if running:
                idle = False
                for lane in range(lanes(job.settings)):
                    job.settings[group, RATE, lane] = ledger.rates[epoch, group, lane & (members - 1)]
                learn(space, job, group, first, last, ledger.sums[0, group])
                if last == rows:
                    if job.validation.size:
                        assess(space, job, group, ledger.sums[1, group])
                    _close_epoch(job, ledger, group, epoch)
        if idle:
            break
        clock.epoch += last // rows
        clock.position = last % rows
        steps += (first - last) // job.method.batch_size
        if steps <= 0:
            break
    restore_mode(mode)


@inline
def _close_epoch(job: Job, ledger: Ledger, group: int, epoch: int) -> None:
    """Judge each running member, and copy the weights worth keeping. A stopped member's lane runs on unread."""
    parameters, size, members = parameters_of(job, group), job.parameters.shape[1], job.method.members
    squares = fill(parameters, VECTOR, 0)
    for k in range(0, size, lanes(parameters)):
        squares += load(parameters + k, VECTOR) * load(parameters + k, VECTOR)
    store(setting(job, group, SQUARES), squares if members > 1 else fill(parameters, VECTOR, total(squares)))

    keep = setting(job, group, KEEP)
    for member in range(members):
        loss = ledger.sums[0, group, member] / job.training.size
        validation_loss = ledger.sums[1, group, member] / job.validation.size
        ledger.sums[0, group, member] = ledger.sums[1, group, member] = keep[member] = 0
        watch = ledger.watches[group, member]
        if watch.reason == RUNNING:
            ledger.losses[0, epoch, group, member], ledger.losses[1, epoch, group, member] = loss, validation_loss
            norm = np.sqrt(job.settings[group, SQUARES, member])
            keep[member] = judge(watch, loss, validation_loss, job.validation.size > 0, norm)

    chosen = load(keep, VECTOR) if members > 1 else fill(keep, VECTOR, keep[0])
    kept = start(ledger.kept) + group * size
    for k in range(0, size, lanes(parameters)):
        store(kept + k, _choose(chosen, load(parameters + k, VECTOR), load(kept + k, VECTOR)))
