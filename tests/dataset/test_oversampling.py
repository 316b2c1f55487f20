import numpy as np
import pandas as pd
import pytest
from generated import noise
from scipy.spatial import KDTree

from halfmoon.fitting import read_dataset


def smote(table, count):
    rare, chance = table[table.y == "fault"].drop(columns="y"), np.random.default_rng(0)
    x, first = rare.to_numpy(), chance.integers(len(rare), size=count)
    second = KDTree(x).query(x, 6)[1][first, chance.integers(1, 6, count)]
    made = x[first] + chance.random((count, 1)) * (x[second] - x[first])
    return pd.concat([table, pd.DataFrame(made, columns=rare.columns).assign(y="fault")], ignore_index=True)


@pytest.mark.parametrize("columns", ["abcd", "abcdefghijkl"])
@pytest.mark.parametrize("rare", [40, 150])
def test_rows_made_by_smote_are_left_out(columns, rare):
    table = noise(500, columns).assign(y=lambda rows: np.where(rows.a.rank() <= rare, "fault", "ok"))
    balanced = smote(table, 500 - 2 * rare).round(4)
    rows = read_dataset(balanced).rows
    assert np.sum(rows < 500) >= 500 - 0.1 * rare
    assert np.sum(rows >= 500) <= 0.05 * (500 - 2 * rare)
    assert len(read_dataset(balanced, wild="keep").rows) == len(balanced)


@pytest.mark.parametrize("free", [1, 2, 6])
def test_rows_on_a_curve_or_a_surface_are_real(free):
    x = np.tanh(noise(800, "abcdef"[:free]).to_numpy() @ noise(free, "abcdef", 1).to_numpy() / 2)
    table = pd.DataFrame(x).add_prefix("x").assign(y=np.where(x[:, 0] > np.median(x[:, 0]), "A", "B"))
    assert len(read_dataset(table).rows) == 800


def test_sparse_rows_line_up_by_chance():
    x = noise(2000, "abcdef").abs()
    is_kept = (x.index.to_numpy()[:, None] % 12 == 2 * np.arange(6)) | (x.index.to_numpy()[:, None] % 2 == 1)
    assert len(read_dataset(x.where(is_kept, 0).assign(y=["A", "B"] * 1000)).rows) == 2000
