"""Reading and writing files, and the command line from start to end."""

import statistics
import sys
import tempfile
from functools import partial

import pandas as pd
from timing import Line, once, python, seconds, table

import halfmoon as hm
from halfmoon.export import FORMATS, export
from halfmoon.fitting import read_dataset

TEN_MILLION_ROWS = """
import numpy as np, halfmoon as hm
x = np.random.default_rng(0).random((10_000_000, 8), np.float32)
hm.train(x, x.sum(axis=1), hm.Recipe(batch_size=128, epochs=1))
"""
FIRST_SCRIPT = """
import halfmoon as hm
x, t = hm.double_moon(1000)
hm.train(x / 20, t, hm.Recipe(hidden=[20], output="tanh", batch_size=1, epochs=50)).network.predict(x / 20)
"""
BY_HAND = """
import sys, onnxruntime, pandas as pd
table = pd.read_csv(sys.argv[2])
table["predicted"] = onnxruntime.InferenceSession(sys.argv[1]).run(None, {"numbers": table.iloc[:, :-1].to_numpy()})[0]
table.to_csv(sys.argv[3], index=False)
"""
# A child's peak memory starts from its parent's, so a small process stands between.
PEAK = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True); "
PEAK += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)"

halfmoon = partial(python, "-m", "halfmoon")


def peak_bytes(*arguments):
    return int(python("-c", PEAK, sys.executable, *arguments))


def with_empty_cache(run, times=3):
    """The median seconds of a process that must compile."""

    def cold():
        with tempfile.TemporaryDirectory() as cache:
            return once(partial(run, NUMBA_CACHE_DIR=cache))

    return statistics.median(cold() for _ in range(times))


def files(folder):
    """pandas is told the format. We also find it, check every cell, and give each column its role."""
    for name, rows in (("small.csv", 1000), ("large.csv", 10**6), ("book.xlsx", 30_000)):
        frame, path, is_text = table(rows, 14), folder / name, name.endswith("csv")
        (frame.to_csv if is_text else frame.to_excel)(path, index=False)
        read = partial(pd.read_csv, path) if is_text else partial(pd.read_excel, path, engine="calamine")
        yield Line(
            "reading",
            f"{path.suffix}, {rows:,} rows of 15",
            seconds(partial(read_dataset, path)),
            "pandas",
            seconds(read),
        )
    for rows in (1000, 100_000):
        evaluation = hm.evaluate(table(rows, 9), effort="quick", progress=False)
        yield Line("report", f"{rows:,} rows", seconds(partial(evaluation.write_report, folder / "report.html")))
    weights = sum(matrix.size for network in evaluation.model.networks for matrix in network.weights)
    for to, form in FORMATS.items():
        write = partial(export, evaluation.model, to, folder / f"net{form.suffix}")
        try:
            yield Line("export", f"{to}, {weights:,} weights", seconds(write))
        except hm.InputError as refusal:  # an ensemble is too long for an equation
            print(f"export, {to}: {refusal}", file=sys.stderr)


def commands(folder):
    small, large, model = folder / "small.csv", folder / "large.csv", folder / "fit" / "model.halfmoon"
    table(1030, 8).to_csv(small, index=False)
    for work, arguments, limit in (
        ("--help", [], None),
        ("explain", [], None),
        ("fit, 1,030 rows of 8, with its report", [small, "--out", model.parent], 12),
        ("predict, that file", [model, small], 0.6),
        ("sweep, that file, 48 networks", [small, "--vary", "hidden=5,10,20", "--out", folder / "sweep"], None),
        ("export, to ONNX", [model, "--to", "onnx", "--out", folder / "model.onnx", "--force"], None),
    ):
        name = work.partition(",")[0]
        run = partial(halfmoon, name, *arguments)
        yield Line("command", work, warm := seconds(run), "limit", limit)
        if name == "fit":
            yield Line("command", "fit, the extra with an empty cache", with_empty_cache(run) - warm, "limit", 6)
        elif name == "predict":
            yield Line("command", "predict, with an empty cache", with_empty_cache(run), "limit", 1)
    first = with_empty_cache(partial(python, "-c", FIRST_SCRIPT))
    yield Line("script", "training 2-20-1, with an empty cache", first, "limit", 3)
    table(10**6, 19).to_csv(large, index=False)
    hm.fit(table(2000, 19), progress=False).save(model)
    export(hm.load(model), "onnx", folder / "model.onnx")
    predict = "predict", model, large, "--out", folder / "out.csv", "--force"
    theirs = seconds(partial(python, "-c", BY_HAND, folder / "model.onnx", large, folder / "out.csv"))
    note = f"peaks at {peak_bytes('-m', 'halfmoon', *predict) / large.stat().st_size:.1f} times the file"
    yield Line(
        "command",
        "predict, a million rows of 20",
        seconds(partial(halfmoon, *predict)),
        "pandas and onnxruntime",
        theirs,
        1,
        note,
    )
    taken = seconds(partial(python, "-c", TEN_MILLION_ROWS))
    note = f"peaks at {peak_bytes('-c', TEN_MILLION_ROWS) / 360e6:.2f} times the data"
    yield Line("script", "an epoch on 10 million rows of 8", taken, note=note)


def lab(folder):
    run = partial(halfmoon, "lab", "--out", folder / "lab", NUMBA_CACHE_DIR=str(folder / "cache"))
    yield Line("command", "lab, the first time ever", once(run), "limit", 40)
    yield Line("command", "lab", once(run), "limit", 30)
