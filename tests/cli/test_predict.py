"""predict, as a user runs it."""

import csv
import io
import os
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest

import halfmoon as hm
from halfmoon.cli import main

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "ID": [f"{k:05}" for k in range(60)],
        "=1+1": RNG.uniform(1, 9, 60).round(2),
        "day": (pd.Timestamp("2024-01-01") + pd.to_timedelta(RNG.permutation(60), "D")).strftime("%d/%m/%Y"),
        "lot": RNG.choice(["@SUM(A1)", "合格"], 60),
    }
).assign(y=lambda table: (np.sin(table["=1+1"]) + RNG.normal(0, 0.1, 60)).round(3))


def run(*arguments):
    return main(["predict", *map(str, arguments)])


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("predict")
    TABLE.to_csv(folder / "data.csv", sep=";", decimal=",", index=False)
    hm.fit(folder / "data.csv", effort="quick", hidden=[3], progress=False).save(folder / "model.halfmoon")
    return folder / "model.halfmoon"


@pytest.fixture
def new(tmp_path):
    TABLE.to_csv(tmp_path / "new.csv", index=False)
    return tmp_path / "new.csv"


def test_cells_stay_as_written_and_none_is_a_formula(model, new, tmp_path, capsys):
    expected = hm.load(model).predict(TABLE)
    for arguments in ([], ["--out", tmp_path / "p.csv"], ["--out", tmp_path / "p.xlsx"]):
        assert run(model, new, *arguments) == 0
    printed = capsys.readouterr().out
    assert (tmp_path / "p.csv").read_bytes() == printed.encode("utf-8-sig")
    header, *rows = csv.reader(io.StringIO(printed))
    assert (header[1], rows[7][0]) == ("'=1+1", "00007")
    assert [float(row[header.index("predicted y")]) for row in rows] == expected.tolist()
    assert not any(cell.startswith(("=", "@")) for row in rows for cell in row)
    np.testing.assert_array_equal(hm.load(model).predict(tmp_path / "p.csv"), expected)

    sheet = openpyxl.load_workbook(tmp_path / "p.xlsx").active
    assert (sheet["B1"].value, sheet["A9"].value, sheet["F2"].value) == ("=1+1", "00007", pytest.approx(expected[0]))
    assert "f" not in {cell.data_type for row in sheet.iter_rows() for cell in row}


def test_the_models_own_table_settles_doubts_and_predict_says_so(model, tmp_path, capsys):
    (tmp_path / "one.csv").write_text("lot;day;=1+1\n合格;01/02/2024;2,125\n", encoding="utf-8")
    assert run(model, tmp_path / "one.csv") == 0
    out, err = capsys.readouterr()
    expected = hm.load(model).predict({"=1+1": 2.125, "day": pd.Timestamp("2024-02-01"), "lot": "合格"})
    assert pd.read_csv(io.StringIO(out), sep=";", decimal=",")["predicted y"].tolist() == pytest.approx(expected)
    assert "decimal commas; header in row 1; rows of data: 1; dates as with --dates dmy" in err


def test_only_its_own_output_is_replaced(model, new, tmp_path, capsys):
    book = tmp_path / "book.xlsx"
    TABLE.drop(columns="lot").to_excel(book)
    before = book.read_bytes()
    assert run(model, new, "--out", book) == run(model, new, "--out", new, "--force") == 1
    refusal, own_input = capsys.readouterr().err.splitlines()
    assert ("--force" in refusal, "also an input" in own_input, book.read_bytes()) == (True, True, before)
    assert run(model, new, "--out", book, "--force") == run(model, new, "--out", book) == 0
    assert run(model, book, "--out", tmp_path / "again.xlsx") == 0
    assert "a new table of values" in capsys.readouterr().err
    assert {path.name for path in tmp_path.iterdir()} == {"new.csv", "book.xlsx", "again.xlsx"}


def test_redirected_output_is_utf_8(model, new, python):
    done = python("-m", "halfmoon", "predict", model, new, "--lang", "zh", PYTHONIOENCODING="cp1252")
    assert ("合格" in done.stdout.decode(), "以逗号分隔" in done.stderr.decode()) == (True, True)


@pytest.mark.skipif(sys.platform != "linux", reason="/dev/full is Linux's")
def test_a_full_disk_is_one_line(model, new):
    with os.fdopen(os.open("/dev/full", os.O_WRONLY)) as full:
        command = [sys.executable, "-m", "halfmoon", "predict", model, new]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, encoding="utf-8", check=False)
    (line,) = done.stderr.splitlines()
    assert (done.returncode, "the disk is full" in line) == (1, True)


def test_version(capsys):
    with pytest.raises(SystemExit):
        main(["--version"])
    assert capsys.readouterr().out == f"halfmoon {hm.__version__}\n"
