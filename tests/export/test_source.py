"""What the Python and MATLAB exports make of their callers' data and of their own names."""

import datetime
import re
import runpy
import subprocess

import numpy as np
import pandas as pd
import pytest
from exported import octave

import halfmoon as hm
from halfmoon.export import export
from halfmoon.model.schema import Quantity, Schema

SUM = hm.Network([[[1.0, 1.0]]], [[0.0]], ["linear"])


def test_the_python_export_takes_a_date_in_any_form(tmp_path):
    model = hm.wrap(hm.Network([[[1.0]]], [[0.0]], ["linear"]))
    schema = Schema((Quantity("day", 0, 0, 30000, 7, "date"),), (1,), True, 2)
    export(hm.Model(schema, model.ensemble, model.head), "python", tmp_path / "net.py")
    predict, day = runpy.run_path(str(tmp_path / "net.py"))["predict"], 19753
    forms = ["2024-01-31", datetime.date(2024, 1, 31), pd.Timestamp("2024-01-31"), np.datetime64("2024-01-31"), day]
    forms += [pd.Timestamp("2024-01-31 08:00", tz="+08:00"), pd.Period("2024-01-31"), "2024-01-31T12:00", None, pd.NaT]
    assert predict({"day": forms}).tolist() == [*[day] * 7, day + 0.5, 7, 7]
    for unit in ("D", "s", "ns"):
        dates = np.array(["2024-01-31", "NaT"], f"datetime64[{unit}]")
        assert predict({"day": dates}).tolist() == predict(pd.DataFrame({"day": dates})).tolist() == [day, 7]


def test_the_matlab_export_refuses_samples_in_columns(tmp_path):
    ranges = {"xmin": [0, 100], "xmax": [2, 102]}
    export(hm.wrap(SUM, input_scaling=ranges), "matlab", tmp_path / "net.m")
    export(SUM, "matlab", tmp_path / "bare.m")
    calls = {
        "net([1 101; 2 102; 0 100])": "0 2 -2",
        "net([1 2 0; 101 102 100])": "halfmoon:shape",
        "net([1; 101])": "halfmoon:shape",
        "net([1 101; 2 102])": "0 2",
        "net([1 2; 101 102])": "halfmoon:shape",
        "net([1 2; 101 102], 'rows')": "-99 101",
        "net({1, 'a'})": "halfmoon:text",
        "bare([1 2; 3 4])": "3 7 halfmoon:square",
        "bare(int8([100 100]))": "200",
    }
    attempt = (
        "lastwarn('', ''); try; printf('%g ', {}); [~, id] = lastwarn(); disp(id); catch e; disp(e.identifier); end\n"
    )
    shown = subprocess.run(octave("".join(map(attempt.format, calls))), cwd=tmp_path, capture_output=True, text=True)
    assert [line.strip() for line in shown.stdout.splitlines()] == list(calls.values())


def test_any_file_name_gives_a_matlab_function_that_works_or_a_refusal(tmp_path):
    """Among the names are Octave's own keywords, and every word of an export."""
    model = hm.wrap(hm.Network([[[1.0, 1.0]]], [[0.0]], ["sigmoid"]), classes=["no", "yes"])
    export(model, "matlab", tmp_path / "net.m")
    code = re.sub(r"(?m)^%.*|'[^'\n]{4,}'", "", (tmp_path / "net.m").read_text(encoding="utf-8"))
    keywords = subprocess.check_output(octave("printf('%s ', iskeyword(){:})"), text=True).split()
    names = {*re.findall(r"\b[A-Za-z_]\w*", code), *keywords, "my net", "2nd", "a.b", "a-b", "强度", "n" * 41, "n" * 64}
    written = []
    for k, name in enumerate(sorted(names)):
        try:
            export(model, "matlab", tmp_path / str(k) / f"{name}.m")
            written.append(f"cd {k}; disp({name}([1 2]){{1}}); cd ..; clear functions;")
        except hm.InputError as error:
            assert "gives the function its name" in str(error)
    assert subprocess.check_output(octave("\n".join(written)), cwd=tmp_path, text=True).split() == ["yes"] * len(
        written
    )
    assert len(written) > 20


@pytest.mark.parametrize(("name", "function"), [("2 nd.c", "model_2_nd"), ("强度.c", "model"), ("int.c", "int")])
def test_any_file_name_gives_a_c_function(name, function, tmp_path):
    export(SUM, "c", tmp_path / name)
    assert f"void {function}_predict(" in (tmp_path / name).read_text(encoding="utf-8")


@pytest.mark.parametrize("tick", ["TRUE", "1.0", "x"])
def test_the_python_export_reads_ticks_as_pandas_gives_them(tick, tmp_path):
    table = pd.DataFrame({"a": np.sin(np.arange(60)), "coated": [tick, None, None] * 20})
    table.assign(y=table.a + 5 * table.coated.notna()).to_csv(path := tmp_path / "t.csv", index=False)
    model = hm.fit(path, "y", effort="quick", progress=False)
    export(model, "python", tmp_path / "m.py")
    predict = runpy.run_path(tmp_path / "m.py")["predict"]
    for dtype in (None, {"coated": str}):
        np.testing.assert_allclose(predict(pd.read_csv(path, dtype=dtype)), model.predict(path), atol=1e-9)
