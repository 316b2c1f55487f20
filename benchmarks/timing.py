"""What every part of the benchmark shares: a line of the table, clocks, and tables that nothing was tuned on."""

import os
import statistics
import subprocess
import sys
import time
from typing import NamedTuple

import numpy as np
import pandas as pd


class Line(NamedTuple):
    """`theirs` is the peer's seconds, or a limit. `goal` is how many times as fast we should be."""

    feature: str
    work: str
    ours: float
    peer: str = ""
    theirs: float | None = None
    goal: float = 1
    note: str = ""

    @property
    def share_of_goal(self):
        return self.theirs / self.ours / self.goal if self.theirs else float("inf")

    def __str__(self):
        against = (
            [f"{self.peer} {brief(self.theirs)}", f"{self.theirs / self.ours:.2f}", f"{self.goal:g}"]
            if self.theirs
            else [""] * 3
        )
        return "| " + " | ".join([self.feature, self.work, brief(self.ours), *against, self.note]) + " |"


def brief(seconds):
    unit, scale = next(pair for pair in (("s", 1), ("ms", 1e3), ("µs", 1e6)) if seconds * pair[1] >= 1 or pair[1] > 1e3)
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"


def once(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def seconds(work):
    """The median of warm runs: at least three, for half a second. Of runs over ten seconds, the better of two."""
    time.sleep(0.2)  # a peer's threads spin for a while after their work
    if (first := once(work)) > 10:
        return min(first, once(work))
    times, deadline = [], time.perf_counter() + 0.5
    while len(times) < 3 or time.perf_counter() < deadline:
        times.append(once(work))
    return statistics.median(times)


def python(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True, env=os.environ | environment).stdout


def table(rows, inputs, classes=0, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, inputs))
    y = np.sin(x[:, 0] * x[:, 1]) + np.abs(x[:, 2:6]).sum(axis=1) + 0.1 * rng.normal(size=rows)
    frame = pd.DataFrame(x.round(4)).add_prefix("x")
    return frame.assign(y=pd.qcut(y, classes, labels=False) if classes else y.round(4))
