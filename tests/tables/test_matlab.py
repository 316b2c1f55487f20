"""The variables of a .mat file."""

import numpy as np
import pytest
from scipy.io import savemat
from scipy.io.matlab import MatlabOpaque
from scipy.sparse import csc_matrix
from sheets import read, rows_of

from halfmoon.errors import Doubt, InputError
from halfmoon.tables import variables

P, T, OTHER = np.random.default_rng(0).normal(size=(3, 20, 3))
ONE_HOT = np.eye(3)[P.argmax(axis=1)]
WORDS = np.array(["low", "middle", "high"])[P.argmax(axis=1)]


@pytest.fixture
def mat(tmp_path):
    def load(content, **options):
        savemat(tmp_path / "data.mat", content)
        return read(tmp_path / "data.mat", **options)

    return load


def targets(table):
    return [table.names[c] for c in table.usual_targets]


KINDS = {
    "rows": ({"T": T[:, :2], "P": P}, T[:, :2]),
    "columns": ({"T": T[:, :2].T, "P": P.T}, T[:, :2]),
    "sparse": ({"P": P.T, "T": csc_matrix(ONE_HOT.T)}, ONE_HOT),
    "characters": ({"X": P, "Y": WORDS}, WORDS[:, None]),
    "characters beside columns": ({"X": P.T, "kind": WORDS}, WORDS[:, None]),
    "cells": ({"meas": P, "species": WORDS.astype(object)[:, None]}, WORDS[:, None]),
    "struct": ({"data": {"inputs": P, "targets": T[:, :1], "note": "mine"}}, T[:, :1]),
    "structs": ({"rows": np.rec.fromarrays([*P.T, T[:, 0]], names="a,b,c,y")}, T[:, :1]),
    "names of columns": ({"X": P, "y": T[:, :1], "names": np.array(["a", "b", "c"], object)}, T[:, :1]),
}


@pytest.mark.parametrize(("content", "wanted"), KINDS.values(), ids=KINDS)
def test_each_kind_of_variable(mat, content, wanted):
    table = mat(content)
    assert (rows_of(table, [0, 1, 2]), rows_of(table, table.usual_targets)) == (P.tolist(), wanted.tolist())


def test_the_target_goes_by_its_name(mat):
    assert targets(mat({"Ytrain": T[:, :2], "Xtrain": P[:, :1]})) == ["Ytrain_1", "Ytrain_2"]
    assert targets(mat({"y": T[:, :1], "t": P[:, :1]})) == ["y"]
    assert targets(mat({"x1": P[:, :1], "x2": P[:, 1:2], "y1": T[:, :1], "y2": T[:, 1:2]})) == ["y1", "y2"]


@pytest.mark.parametrize("names", ["P T Pt Tt", "P_train T_train P_test T_test", "Xtr Ytr Xte Yte", "X1 y1 X2 y2"])
@pytest.mark.parametrize("count", [20, 8])
def test_a_test_set_is_never_an_input(mat, names, count):
    p, t, test_p, test_t = names.split()
    content = {p: P.T, t: T[:, :1].T, test_p: OTHER[:count].T, test_t: OTHER[:count, :1].T}
    with pytest.raises(Doubt) as doubt:
        mat(content)
    assert [answer.value for answer in doubt.value.answers] == [f"{p},{t}", f"{test_p},{test_t}"]
    table = mat(content, sheet=f"{p},{t}")
    assert rows_of(table) == np.c_[P, T[:, 0]].tolist()
    assert rows_of(mat(content, names=tuple(table.names[:3]))) == P.tolist()


def test_a_lone_wide_matrix_is_asked_about(mat):
    with pytest.raises(Doubt, match="transpose=True or transpose=False"):
        mat({"data": P.T})
    assert [len(mat({"data": P.T}, transpose=turned)) for turned in (True, False)] == [20, 3]


def test_whatever_is_skipped_is_named(mat):
    remarks = " ".join(map(str, mat({"P": P, "T": T, "rate": 0.1, "images": np.ones((2, 2, 2))}).remarks))
    assert "rate skipped" in remarks
    assert "images skipped (more than two dimensions" in remarks
    with pytest.raises(Doubt, match=r"z skipped \(complex"):
        mat({"P": P, "z": T * 1j})


def test_save_ascii(tmp_path):
    np.savetxt(tmp_path / "data.mat", P)
    assert rows_of(read(tmp_path / "data.mat")) == P.tolist()


def test_a_matlab_table_is_explained(mat, monkeypatch):
    """SciPy cannot write one, so this is what it reads from one."""
    table = np.array([(b"trials", b"MCOS", b"table", None)], [(name, object) for name in ("s0", "s1", "s2", "arr")])
    content = {"None": MatlabOpaque(table), "__function_workspace__": np.ones((1, 900), np.uint8)}
    monkeypatch.setattr(variables, "loadmat", lambda file: content)
    with pytest.raises(InputError, match=r"trials skipped .*writetable"):
        mat({})
