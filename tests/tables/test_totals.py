"""A total is a row whose numbers really are that summary."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sheets import HEADER, ROWS, assert_clean, read, text

X = np.random.default_rng(0).uniform(1, 9, (24, 3)).round(2)
STATES = [[["CA", "NY", "TX"][k % 3], *row] for k, row in enumerate(X)]
NAMES = [[f"site {letter}", *row] for letter, row in zip("abcdefghijklmopqrstuvwxy", X, strict=True)]


def total(label, statistic, rows=X, decimals=2):
    return [label, *statistic(rows, axis=0).round(decimals)]


TIMES = ["Time of maximum", "10:15", "11:40", "09:05"]
FOOTERS = {
    "sum": [total("Total", np.sum)],
    "rounded": [[], total("Average", np.mean, decimals=1), total("SD", np.std, decimals=1), ["Source: our own tests"]],
    "extremes and their times": [total("Max", np.max), TIMES, total("Min", np.min), ["at row", 3, 17, 8]],
    "times first": [[], TIMES, total("Max", np.max)],
    "Chinese": [total("平均值", np.mean), total("最大值", np.max), total("中位数", np.median, decimals=3)],
    "another language": [[], total("Genomsnitt", np.mean), total("Högsta", np.max)],
    "sums beside a mean": [["Total", X[:, 0].sum().round(2), X[:, 1].mean().round(2), ""]],
    "out of date": [total("Total", np.sum, X[:20])],
    "count": [["n", 24, 24, 24], total("Mean", np.mean)],
    "no label": [total("", np.mean, decimals=9)],
}


@pytest.mark.parametrize("rows", [STATES, NAMES], ids=["repeating labels", "distinct labels"])
@pytest.mark.parametrize("footer", FOOTERS.values(), ids=FOOTERS)
def test_footers(tmp_path, rows, footer):
    table = read(tmp_path / "t.csv", text([["state", "a", "b", "c"], *rows, *footer]))
    assert table.numbers(3).tolist() == X[:, 2].tolist()
    assert "left out as totals" in str(table.remarks[-1])


@pytest.mark.parametrize("rows", [STATES, NAMES], ids=["repeating labels", "distinct labels"])
@pytest.mark.parametrize("label", ["SD", "Max", "Total", "Min Chen", "平均"])
def test_a_label_alone_makes_no_total(tmp_path, rows, label):
    rows = [*rows[:-1], [label, *X[-1]]]
    for footer in ([], [total("Sum", np.sum)], [[], total("Mean", np.mean), total("Maximum", np.max)]):
        assert len(read(tmp_path / "t.csv", text([["state", "a", "b", "c"], *rows, *footer]))) == 24


def test_subtotals_wherever_they_stand(tmp_path):
    rows = [total("Total", np.sum)]
    for first in (0, 8, 16):
        block = X[first : first + 8]
        rows += [*STATES[first : first + 8], total(f"Week {first} Total", np.sum, block), total("mean", np.mean, block)]
    table = read(tmp_path / "t.csv", text([["state", "a", "b", "c"], *rows, total("Grand Total", np.sum)]))
    assert table.numbers(3).tolist() == X[:, 2].tolist()


@pytest.mark.parametrize(
    "footer",
    [
        [[312.0, 138500, "", 18.0]],
        [["", "", "", 18.0]],
        [[], [26.0, 11541.67, "", 1.5], [3.61, 10290.6, "", 1.8]],
        [["Average value", 1, "", 2], ["STDEV.S", 1, "", 2], ["Σ", 1, "", 2]],  # no data has a word among its numbers
    ],
)
def test_footers_under_a_first_column_of_numbers(tmp_path, footer):
    assert_clean(read(tmp_path / "t.csv", text([HEADER, *ROWS, *footer])))


def test_rows_after_a_subtotal_are_data(tmp_path):
    rows = [["site", "a", "b", "c"], *NAMES[:22], total("Europe total", np.sum, X[:22]), *NAMES[22:]]
    assert read(tmp_path / "t.csv", text(rows)).numbers(3).tolist() == X[:, 2].tolist()


@pytest.mark.parametrize("label", ["SD", "Max", "Ways and Means"])
def test_zeros_and_ones_prove_no_total(tmp_path, label):
    rows = [[name, 1, k % 2, k % 3 // 2, y] for k, (name, *_, y) in enumerate(NAMES)]
    assert len(read(tmp_path / "t.csv", text([["site", "a", "b", "c", "y"], *rows, [label, 1, 1, 0, 7.25]]))) == 25


def test_the_centre_of_a_design_is_data(tmp_path):
    rows = [[a, b, a + b] for a, b in itertools.product([1.5, 2.5, 3.5], repeat=2)] + [[2.5, 2.5, 5]]
    assert len(read(tmp_path / "t.csv", text([["a", "b", "y"], *rows]))) == 10


@given(st.integers(0, 10**6), st.integers(5, 30), st.integers(2, 4), st.integers(2, 6), st.booleans())
def test_small_whole_numbers_are_never_taken_for_totals(tmp_path, seed, count, width, levels, named):
    rows = np.random.default_rng(seed).integers(0, levels, (count, width)).tolist()
    lines = [list("abcd"[:width]), *rows]
    lines = [[f"animal{k}", *row] for k, row in enumerate(lines)] if named else lines
    assert len(read(tmp_path / "t.csv", text(lines))) == count
