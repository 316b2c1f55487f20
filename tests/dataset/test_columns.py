"""Which columns of a table are inputs, and the doubts about its target."""

import numpy as np
import pandas as pd
import pytest
from generated import wavy
from sheets import text

import halfmoon as hm
from halfmoon.fitting import read_dataset


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["a", "b"], *([k, k % 4] for k in range(20))], "task='"),
        ([["a", "b", "c"], *([k, k if k < 15 else "", k * k] for k in range(20))], "'b' ends in 5 blank rows"),
        ([["d", "b"], *([f"{k}.5 mm", k * k] for k in range(19))], "remove the unit"),
        ([["a", "b"], [1, 2], [2, 3.5]], "at least 4"),
        ([["shop", "y"], *([f"s{k % 1001}", k / 7 % 5] for k in range(4000))], "limit is 1,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_doubt_or_a_fault_is_named(tmp_path, rows, message):
    (tmp_path / "table.csv").write_text(text(rows), encoding="utf-8")
    with pytest.raises(hm.InputError, match=message):
        read_dataset(tmp_path / "table.csv")


def test_roles():
    k = np.arange(30)
    frame = pd.DataFrame(
        {"Sample ID": k, "序号": k, "year": 1990 + k, "cycle no": k, "refractive index": k % 7, "store_id": k % 3}
    )
    frame = frame.assign(same=1, remark=[f"note {n}" for n in k], y=k**1.5, later=None)
    dataset = read_dataset(frame)
    assert [field.name for field in dataset.inputs] == ["year", "cycle no", "refractive index", "store_id"]
    assert list(dataset.left_out) == ["Sample ID", "序号", "same", "remark", "later"]
    assert [field.name for field in read_dataset(frame, ["Y", "5"]).targets] == ["y", "refractive index"]
    assert read_dataset(frame, categorical="store_id").inputs[-1].labels == [0, 1, 2]


def test_a_text_that_is_given_as_missing_is_blank_however_many_cells_hold_it():
    table = wavy(90).astype({"a": object})
    table.loc[:59, "a"] = ["off line", "Off Line "] * 30
    field = read_dataset(table, "y", missing="off line").inputs[0]
    assert (field.kind, field.present.sum()) == ("number", 30)
    with pytest.raises(hm.InputError, match="-1 is a number"):
        read_dataset(table, "y", missing=-1)
