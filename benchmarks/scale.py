"""Start-up times, and how time and memory grow with the work. For Linux.

python benchmarks/scale.py [start | memory | sweeps | files | fit | lab ...]
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import halfmoon as hm
from halfmoon.fitting import read_dataset

EXPERIMENT_4 = """
import halfmoon as hm
x, t = hm.double_moon(1000)
x = (x - x.mean(axis=0)) / abs(x - x.mean(axis=0)).max(axis=0)
recipe = hm.Recipe(hidden=[20], output="tanh", init=(0, 1), batch_size=1, epochs=50, goal=1e-3,
                   learning_rate=0.05, final_learning_rate=5e-6)
hm.train(x, t, recipe).network.predict(x)
"""
TEN_MILLION_ROWS = """
import numpy as np, halfmoon as hm
x = np.random.default_rng(0).random((10_000_000, 8), np.float32)
hm.train(x, x.sum(axis=1), hm.Recipe(batch_size=128, epochs=1))
"""
# A child's peak memory starts from its parent's, so a small process stands between.
PEAK = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True); "
PEAK += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)"


def seconds(work, repeats=1):
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def python(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, env=os.environ | environment).stdout


def peak_bytes(*arguments):
    return int(python("-c", PEAK, sys.executable, *arguments))


def table(rows, inputs):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, inputs))
    y = np.sin(x[:, 0] * x[:, 1]) + np.abs(x[:, 2:6]).sum(axis=1) + 0.1 * rng.normal(size=rows)
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


def start(folder):
    print(f"halfmoon --help: {seconds(lambda: python('-m', 'halfmoon', '--help'), 9):.2f} s")
    for name, repeats in (("first ever", 1), ("warm", 9)):
        taken = seconds(lambda: python("-c", EXPERIMENT_4, NUMBA_CACHE_DIR=str(folder)), repeats)
        print(f"experiment 4 as a script, {name}: {taken:.2f} s")


def memory(folder):
    python("-c", TEN_MILLION_ROWS)
    print(
        f"10 million rows of 8 float32: the process peaks at {peak_bytes('-c', TEN_MILLION_ROWS) / 360e6:.2f}x the data"
    )


def sweeps(folder):
    x, t = hm.double_moon(200)
    x, online = x / 20, hm.Recipe(hidden=[20], batch_size=1, epochs=10, dtype="float32")
    hm.sweep(x, t, online, seeds=64)
    for count in (1000, 10_000, 100_000):
        taken = seconds(lambda count=count: hm.sweep(x, t, online, seeds=count, progress=False))
        print(f"a sweep of {count:,}: {1e6 * taken / count:.0f} us a network")
    wide = hm.Recipe(hidden=[64, 64], optimizer="adam", batch_size=100, epochs=300)
    for recipe in (online.replace(epochs=300), wide, hm.Recipe(optimizer="lm", epochs=50)):
        for count in (1, 3, 32):

            def loop(recipe=recipe, count=count):
                return [hm.train(x, t, recipe, seed=seed, progress=False) for seed in range(count)]

            def sweep(recipe=recipe, count=count):
                return hm.sweep(x, t, recipe, seeds=count, progress=False)

            loop(), sweep()
            print(f"{count} of {recipe}: a sweep is {seconds(loop, 5) / seconds(sweep, 5):.2f}x as fast as a loop")


def files(folder):
    path, frame = folder / "million.csv", table(1_000_000, 19)
    frame.to_csv(path, index=False, float_format="%.4f")
    read_dataset(path)
    ours, theirs = seconds(lambda: read_dataset(path), 3), seconds(lambda: pd.read_csv(path), 3)
    print(f"a million rows of 20 columns: read in {ours:.2f} s, {ours / theirs:.2f}x pandas.read_csv")
    hm.fit(frame[:2000], progress=False).save(folder / "model")
    began = time.perf_counter()
    peak = peak_bytes("-m", "halfmoon", "predict", folder / "model", path, "--out", folder / "out.csv")
    print(f"  predicted in {time.perf_counter() - began:.0f} s, peaking at {peak / path.stat().st_size:.2f}x the file")


def fit(folder):
    hm.fit(table(1000, 8), progress=False)
    for rows, inputs in ((1000, 8), (1_000_000, 20)):
        frame = table(rows, inputs)
        taken = seconds(lambda frame=frame: hm.fit(frame, progress=False))
        print(f"fit on {rows:,} rows of {inputs}: {taken:.1f} s")


def lab(folder):
    for name in ("first ever", "warm"):
        taken = seconds(lambda: python("-m", "halfmoon", "lab", "--out", folder, NUMBA_CACHE_DIR=str(folder)))
        print(f"halfmoon lab, {name}: {taken:.0f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (start, memory, sweeps, files, fit, lab)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))
