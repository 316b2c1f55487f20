import numpy as np
import pandas as pd
import pytest

import halfmoon as hm


def make_shop(days=330, seed=0):
    """Daily sales, with a weekly season, a price that is known ahead and visits that are not."""
    chance = np.random.default_rng(seed)
    day = pd.date_range("2024-01-01", periods=days)
    price, kind = chance.uniform(4, 6, days).round(2), chance.choice(["plain", "offer", "fair"], days)
    sales = 100 + 30 * (day.day_of_week >= 5) - 12 * (price - 5) + 15 * (kind == "fair") + chance.normal(0, 2, days)
    return pd.DataFrame({"day": day, "price": price, "kind": kind, "visits": chance.normal(size=days), "sales": sales})


def make_tank(rows=300, seed=0):
    chance = np.random.default_rng(seed)
    pump, level = np.repeat(chance.uniform(0, 1, rows // 10), 10), np.ones(rows)
    for t in range(1, rows):
        level[t] = level[t - 1] + 0.5 * pump[t - 1] ** 2 - 0.2 * np.sqrt(level[t - 1]) + 0.02
    return pd.DataFrame({"pump": pump, "level": level + chance.normal(0, 0.02, rows)})


def blank_from(table, row, *columns):
    return table.assign(**{name: table[name].where(np.arange(len(table)) < row) for name in columns})


@pytest.fixture(scope="session")
def shop():
    return make_shop


@pytest.fixture(scope="session")
def tank():
    return make_tank


@pytest.fixture(scope="session")
def blank():
    return blank_from


@pytest.fixture(scope="session")
def shop_evaluation():
    return hm.evaluate_series(blank_from(make_shop()[:207], 200, "sales", "visits"), effort="quick", progress=False)


@pytest.fixture(scope="session")
def tank_evaluation():
    return hm.evaluate_series(make_tank(), simulate=True, effort="quick", progress=False)


@pytest.fixture(scope="session")
def stores_evaluation():
    """Two series of very different size, with two targets."""
    chance, month = np.random.default_rng(0), pd.date_range("2020-01-31", periods=28, freq="ME")
    stores = [
        pd.DataFrame({"month": month, "store": name, "units": size * (10 + np.arange(28) + chance.normal(0, 0.1, 28))})
        for name, size in (("north", 1), ("=south */ <b>", 1000))
    ]
    table = pd.concat(stores, ignore_index=True).assign(returns=lambda rows: -rows.units / 10)
    return hm.evaluate_series(table, ["units", "returns"], group="store", horizon=3, progress=False)
