"""The error, time and interval coverage of `halfmoon.fit_series` with its defaults, on your series.

    python benchmarks/series.py forecast TABLE --horizon N --season N [--known COLUMN...]
    python benchmarks/series.py system TRAINING_TABLE TEST_TABLE
    python benchmarks/series.py scale [ROWS...]

Each table is a CSV with its target last. A forecaster is fitted once, on all but the last fifth, and forecasts from 24
origins in that fifth; statsmodels' exponential smoothing is its peer. A system runs free from its first 50 outputs.
"""

import argparse
import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd

import halfmoon as hm
from halfmoon.examples import electricity


def timed_fit(table, **options):
    began = time.perf_counter(), time.process_time()
    model = hm.fit_series(table, table.columns[-1], progress=False, **options)
    return model, f"{time.perf_counter() - began[0]:.0f} s, {time.process_time() - began[1]:.0f} s of processor time"


def blank_from(table, row, columns):
    return table.assign(**{name: table[name].where(table.index < row) for name in columns})


def smoothed(history, season, horizon):
    from statsmodels.tsa.holtwinters import ExponentialSmoothing

    seasons = {"seasonal": "add", "seasonal_periods": season} if season > 1 else {}
    return ExponentialSmoothing(history[-2000:], "add", damped_trend=True, **seasons).fit().forecast(horizon)


def forecast(options):
    table, horizon = pd.read_csv(options.table), options.horizon
    first, truth, rows = len(table) * 4 // 5, table.iloc[:, -1], []
    model, took = timed_fit(table[:first], horizon=horizon, known=options.known)
    for origin in np.unique(np.linspace(first, len(table) - horizon, 24).astype(int)):
        if np.isnan(truth[origin - 1]):
            continue
        shown = blank_from(table[: origin + horizon], origin, table.columns[1:].difference(options.known))
        history, frame = truth[:origin].ffill().bfill().to_numpy(float), model.predict_frame(shown)
        ours, low, high = frame.iloc[:, -4:-1].to_numpy().T
        peers = {
            "last season": np.resize(history[-options.season :], horizon),
            "smoothing": smoothed(history, options.season, horizon),
        }
        rows.append(pd.DataFrame({"truth": truth[frame.index], "low": low, "high": high, "ours": ours, **peers}))
    rows = pd.concat(rows).dropna()
    errors = ", ".join(f"{name} {(rows[name] - rows.truth).abs().mean():.4g}" for name in rows.columns[3:])
    print(f"MAE: {errors}; 90% intervals cover {rows.truth.between(rows.low, rows.high).mean():.1%}; {took}")


def system(options):
    (model, took), test = timed_fit(pd.read_csv(options.training), simulate=True), pd.read_csv(options.test)
    misses = model.predict(blank_from(test, 50, model.targets)) - test.iloc[50:, -1]
    print(f"RMSE {np.sqrt(np.mean(misses**2)):.4g}; {took}")


def fit_generated(rows):
    _, took = timed_fit(electricity(days=rows // 24))
    return f"{rows:,} hourly rows: {took}, {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB at most"


def scale(options):
    for rows in options.rows:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            print(process.submit(fit_generated, rows).result(), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    parts = {part: commands.add_parser(part.__name__) for part in (forecast, system, scale)}
    for part, command in parts.items():
        command.set_defaults(run=part)
    parts[forecast].add_argument("table")
    parts[forecast].add_argument("--horizon", type=int, required=True)
    parts[forecast].add_argument("--season", type=int, required=True, help="for the peers only")
    parts[forecast].add_argument("--known", nargs="+", default=[])
    parts[system].add_argument("training")
    parts[system].add_argument("test")
    parts[scale].add_argument("rows", type=int, nargs="*", default=[26_280, 250_000, 1_000_000])
    arguments = parser.parse_args()
    arguments.run(arguments)
