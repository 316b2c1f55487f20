"""Starts the threads that share one network, as long as they prove faster than one. See `kernels/team.py`."""

import time
from typing import Any

from halfmoon.checks import Array
from halfmoon.kernels.descent import descend
from halfmoon.kernels.job import Job, Ledger
from halfmoon.kernels.layout import aligned_zeros
from halfmoon.threads import side_by_side

_TRIAL_SECONDS = 0.0015
_TRIAL_STEPS = 16  # at least, for a team, whose first steps find its memory cold
_SLICES_BETWEEN_TRIALS = 4
_BYTES_TO_DIVIDE = 1 << 18  # of parameters, which with their moments and gradients overflow a core's own cache


class Pace:
    """Seconds a step, alone and together. Busy or distant cores can make a team slower, so both are kept timed."""

    def __init__(self, guess: float, can_share: bool) -> None:
        self.can_share, self._slices = can_share, 0
        self._seconds = {False: guess, True: guess / 2}

    def plan(self, seconds: float, steps_left: int) -> tuple[bool, int]:
        """Whether to work together in the next slice, and for how many steps."""
        together, most = False, seconds
        if self.can_share and steps_left * self._seconds[False] > _TRIAL_SECONDS:
            together = self._seconds[True] < self._seconds[False]
            if self._slices == 0:
                seconds = min(seconds, 4 * _TRIAL_SECONDS)
            elif self._slices == 1 and self._seconds[True] < seconds / 2:
                together, seconds = False, min(seconds, _TRIAL_SECONDS)
            elif self._slices % _SLICES_BETWEEN_TRIALS == 0 and self._seconds[not together] < seconds:
                together, seconds = not together, min(seconds, _TRIAL_SECONDS)
            if together:
                seconds = min(max(seconds, _TRIAL_STEPS * self._seconds[True]), most)
            self._slices += 1
        return together, max(1, int(seconds / self._seconds[together]))

    def record(self, together: bool, seconds: float, steps: int) -> None:
        self._seconds[together] = min(seconds / steps, 4 * self._seconds[together])  # a pause to compile is no pace


def _copy(array: Array) -> Array:
    copy = aligned_zeros(array.shape, array.dtype)
    copy[...] = array
    return copy


def descend_together(space: Any, job: Job, ledger: Ledger, steps: int) -> float:
    """As `descend`, with a thread for each shard; the calling thread's copy is kept.

    Returns the seconds that the steps took. Starting the threads is left out, or it would swamp a short trial.
    """
    # A penalty in the loss would be summed in parts, and so rounded otherwise than on one thread.
    space = space._replace(divides_update=job.parameters.nbytes > _BYTES_TO_DIVIDE and not job.method.loss_gain)
    private = ["settings"] if space.divides_update else ["settings", "parameters", "moments"]
    copies = [(space, job, ledger)]
    for _ in space.desks[1:]:
        state: dict[str, Any] = {name: _copy(getattr(job, name)) for name in private}
        own_job = job._replace(method=job.method._replace(order_seed=-1), **state)
        copies.append((space._replace(memory=_copy(space.memory)), own_job, Ledger(*map(_copy, ledger))))

    starts, ends = [], []

    def work(shard: int) -> None:
        own_space, own_job, own_ledger = copies[shard]
        own_space = own_space._replace(first_shard=shard, last_shard=shard + 1)
        starts.append(time.perf_counter())
        descend(own_space, own_job, own_ledger, steps)
        ends.append(time.perf_counter())

    side_by_side(work, len(copies), abandon=lambda: space.released.fill(1))
    return min(ends) - max(starts)
