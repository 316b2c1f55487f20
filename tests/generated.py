"""Tables from known generators, so that fresh rows can check any score."""

import numpy as np
import pandas as pd

QUICK = {"effort": "quick", "progress": False}


def noise(rows, columns="abc", seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, len(columns))), columns=list(columns))


def wavy(rows, seed=0):
    """The noise is 0.5."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.uniform(-2, 2, (rows, 3)), columns=["a", "b", "c"])
    return frame.assign(y=50 + 10 * np.sin(2 * frame.a) + frame.b**2 + rng.normal(0, 0.5, rows))


def readings(specimens, each, jitter, seed=0, columns="abcde"):
    """Rows of inputs, and the specimen that each is a reading of."""
    who = np.arange(specimens).repeat(each)
    inputs = noise(specimens, columns, seed).iloc[who].reset_index(drop=True)
    return inputs + jitter * noise(len(who), columns, seed + 1), who


def rmse(model, table):
    return float(np.sqrt(np.mean((model.predict(table) - table.y) ** 2)))


def covered(model, table, level=0.9):
    low, high = model.predict_interval(table, level)
    return (low <= table.y) & (table.y <= high)
