"""Inputs and targets that are given apart, and samples that lie in columns."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix
from sheets import HEADER, ROWS, assert_clean, read, rows_of, text

from halfmoon.errors import Doubt, InputError
from halfmoon.options.reading import Reading
from halfmoon.tables.examples import read_examples

X = np.random.default_rng(0).uniform(size=(40, 4)).round(3)
Y = 2 * X
SPECTRA = (np.sin(np.arange(60) / 9) + 2 + np.random.default_rng(0).normal(0, 0.05, (12, 60))).round(3)


@pytest.fixture
def two_files(tmp_path):
    def load(inputs, targets, **options):
        (tmp_path / "y.csv").write_text(targets, encoding="utf-8")
        return read(tmp_path / "x.csv", inputs, tmp_path / "y.csv", **options)

    return load


def test_two_files(two_files):
    inputs, targets = ([row[part] for row in (HEADER, *ROWS)] for part in (slice(3), slice(3, 4)))
    assert_clean(two_files(text(inputs), "Results\n\n" + text([[*row, ""] for row in targets])))
    assert two_files(text(inputs[1:]), text(targets[1:])).names == ["column 1", "column 2", "column 3", "target"]
    assert two_files(text(inputs), text([["lot"], *[["007"], ["7"]] * 6])).labels(3)[1] == ["007", "7"]
    waiting = two_files(text(inputs), text([targets[0], ["NA"], *targets[2:-2], ["nan"], ["nan"]]))
    assert [row[3] for row in rows_of(waiting)] == [None, *(row[3] for row in ROWS[1:-2]), None, None]
    gap = two_files(text(inputs), text([*targets[:3], [], *targets[4:]]))
    assert [row[3] for row in rows_of(gap)[1:4]] == [-0.75, None, 0.25]
    with pytest.raises(InputError, match=r"y\.csv: row 5, column '强度': 'oops'"):
        two_files(text(inputs), "\n" + text([*targets[:3], ["oops"], *targets[4:]])).numbers(3)
    with pytest.raises(InputError, match=r"x\.csv has 12 rows but y\.csv has 11"):
        two_files(text(inputs), text(targets[:-1]))


def test_an_identifier_in_both_files_is_no_target(two_files):
    rows = [["id", *HEADER], *([k, *row] for k, row in enumerate(ROWS))]
    inputs, targets = [row[:4] for row in rows], [row[::4] for row in rows]
    assert two_files(text(inputs), text(targets)).names == rows[0]
    with pytest.raises(InputError, match="'id' in different orders"):
        two_files(text(inputs), text([targets[0], *targets[:0:-1]]))


ACROSS = {
    "numbers alone": X.T,
    "named rows": [[name, *row] for name, row in zip("abcd", X.T, strict=True)],
    "numbered samples": [["", *(f"S{k}" for k in range(40))], *([n, *row] for n, row in zip("abcd", X.T, strict=True))],
    "classes first": [["up", "down"] * 20, *X.T],
    "classes last": [*X.T, ["up", "down"] * 20],
}


@pytest.mark.parametrize("rows", ACROSS.values(), ids=ACROSS)
def test_samples_in_columns_are_asked_about(tmp_path, rows):
    with pytest.raises(Doubt, match="transpose=True or transpose=False"):
        read(tmp_path / "t.csv", text(rows))
    table = read(tmp_path / "t.csv", transpose=True)
    assert rows_of(table, [c for c in range(len(table.names)) if table.kind(c) == "number"]) == X.tolist()


def test_a_model_knows_its_inputs_down_the_first_column_or_by_their_number(tmp_path):
    path = tmp_path / "t.csv"
    assert_clean(read(path, text(zip(HEADER, *ROWS, strict=True)), names=tuple(HEADER[:3])))
    fitted = read(path, text(X.T), transpose=True)
    for rows in (X.T[:3], X[:, :3]):
        table = read(path, text(rows), names=tuple(fitted.names[:3]), fitted=fitted.reading_used())
        assert rows_of(table) == X[:, :3].tolist()


def test_wide_tables_that_show_their_columns_to_be_variables(tmp_path):
    assert len(read(tmp_path / "t.csv", text(SPECTRA))) == 12
    assert len(read(tmp_path / "t.csv", text([[*(f"x{k}" for k in range(39)), "y"], *X.T]))) == 4
    assert len(read_examples(X.T, np.arange(4))[0]) == 4


@pytest.mark.parametrize("y", [Y[:, 0], Y[:, :1].T, Y[:, :2].T, Y.T, Y[:, :1]], ids=lambda y: str(y.shape))
def test_arrays_and_files_in_matlabs_orientation(two_files, y):
    wanted = np.c_[X, np.atleast_2d(y.squeeze()).T].tolist()
    for load in (
        lambda **options: read_examples(X.T, y, Reading(**options))[0],
        lambda **options: two_files(text(X.T), text(np.atleast_2d(y)), **options),
    ):
        with pytest.raises(Doubt, match="transpose=True"):
            load()
        assert rows_of(load(transpose=True)) == wanted


def test_sparse_matrices_and_frames():
    one_hot = np.eye(4)[X.argmax(axis=1)]
    table, targets = read_examples(csr_matrix(X), csr_matrix(one_hot))
    assert (rows_of(table), targets) == (np.c_[X, one_hot].tolist(), ["y1", "y2", "y3", "y4"])
    frame = pd.DataFrame(X, columns=list("abcd"), index=[7] * 40)
    assert rows_of(read_examples(frame[["a", "b", "c"]], frame["d"])[0]) == X.tolist()
    with pytest.raises(InputError, match="holds the target 'd' too"):
        read_examples(frame, frame["d"])
