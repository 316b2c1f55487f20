"""The workbook as a colleague would use it."""

import zipfile
from datetime import time

import numpy as np
import openpyxl
import pandas as pd
import pytest
from exported import recalculated
from generated import QUICK

import halfmoon as hm
from halfmoon.export import export
from halfmoon.model.ensemble import Ensemble
from halfmoon.model.schema import Category, Quantity, Schema
from halfmoon.model.transforms import plain_encoding

LABELS = ("a*", "ab", "AB", "007", "1.10", 2.5, True)


@pytest.fixture(scope="module")
def model():
    """y is x plus 10 times the label's number."""
    columns = Quantity('=HYPERLINK("x")', 0, -1, 1, 0.25), Category("kind", 1, LABELS, (1 / 7,) * 7)
    schema = Schema(columns, (2,), True, 3)
    encoding = plain_encoding(columns, schema.inputs(np.array([[-1.0, 0], [1, 1]])))
    network = hm.Network([[[1.0, *range(10, 80, 10)]]], [[0.0]], ["linear"])
    return hm.Model(schema, Ensemble.of(encoding, [network]), hm.wrap(network).head)


def test_cells_are_read_as_predict_reads_them(model, tmp_path):
    export(model, "excel", tmp_path / "net.xlsx", rows=20)
    rows = [[0.5, label] for label in (*LABELS, " A* ", "Ab", "a?", 7, 1.1, "2.5", None)] + [[3, "ab"], [None, "ab"]]
    sheet = recalculated(tmp_path / "net.xlsx", [*rows, [None, None], ["12 kg", "ab"], [" ", "ab"]])
    expected = pd.concat([model.predict_frame(pd.DataFrame([row], columns=model.inputs)) for row in rows])
    np.testing.assert_allclose(sheet["predicted y"][: len(rows)].astype(float), expected["predicted y"])
    assert sheet["caution"][: len(rows)].tolist() == expected["caution"].tolist()
    name = model.inputs[0]
    assert sheet[["predicted y", "caution"]][len(rows) :].astype(object).fillna("").to_numpy().tolist() == [
        ["", ""],
        ["", f"not a number: {name}"],
        [20.25, f"filled in: {name}"],
    ]


def test_it_has_live_formulas_an_example_and_no_macros(model, tmp_path):
    export(model, "excel", path := tmp_path / "net.xlsx", language="zh")
    live, stored = (openpyxl.load_workbook(path, data_only=flag).worksheets[0] for flag in (False, True))
    assert [cell.value for cell in stored[2]][:3] == [0.25, "a*", 10.25]
    assert (live["A1"].data_type, live["C2"].data_type, live["C1001"].data_type) == ("s", "f", "f")
    with zipfile.ZipFile(path) as archive:
        assert not [name for name in archive.namelist() if "vba" in name.lower()]
        assert "HYPERLINK" not in archive.read("xl/worksheets/sheet3.xml").decode()


def test_many_inputs_keep_within_the_length_of_a_formula(tmp_path):
    network = hm.Network([np.ones((1, 600))], [[0.0]], ["linear"])
    export(network, "excel", tmp_path / "net.xlsx", rows=1)
    assert max(len(cell.value) for cell in openpyxl.load_workbook(tmp_path / "net.xlsx")["Working"][2]) < 8192


@pytest.mark.parametrize(("to", "shape"), [("excel", (17_000, 1)), ("excel", (2000, 2000)), ("equation", (200, 200))])
def test_a_network_past_the_limit_is_refused(to, shape, tmp_path):
    network = hm.Network([np.ones(shape), np.ones((1, shape[0]))], [np.zeros(shape[0]), [0.0]], ["tanh", "linear"])
    with pytest.raises(hm.InputError, match="export it as code"):
        export(network, to, tmp_path / "net.xlsx")


def test_a_time_is_typed_as_the_table_had_it(tmp_path):
    minutes = np.arange(20, 200, 3)
    table = pd.DataFrame({"cure": [f"{one // 60}:{one % 60:02}" for one in minutes], "y": np.sqrt(minutes)})
    hm.fit(table, "y", single=True, split_by="random", **QUICK).save(tmp_path / "model.halfmoon")
    export(model := hm.load(tmp_path / "model.halfmoon"), "excel", tmp_path / "net.xlsx", rows=20)
    sheet = recalculated(tmp_path / "net.xlsx", [[time(0, 20)], [time(2, 50)], [time(3, 17)]])
    np.testing.assert_allclose(sheet["predicted y"], model.predict({"cure": ["0:20", "2:50", "3:17"]}))
    assert sheet["caution"].tolist() == ["", "", ""]
