"""Cells come out as they went in, and text stays text."""

import csv
import datetime
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sheets import read, text

from halfmoon.errors import InputError
from halfmoon.tables import text as text_files
from halfmoon.tables.writing import Output

COLUMNS = {
    "lot": ["4D2", "12E3", "(5)", "1.10", "+4915112345678", "A7"],
    "version": ["1.1", "1.10", "1.2", "1.3", "2.0", "2.1"],
    "zip": ["01234", "12345", "23456", "34567", "45678", "56789"],
    "share": ["5%", "10%", "12:30", "1 000", "7", "8"],
    "price": ["1.50", "2.25", "NA", "-3", "1.5e-07", "4"],
}
ROWS = [list(COLUMNS), *map(list, zip(*COLUMNS.values(), strict=True))]
ADDED = pd.DataFrame({"predicted": np.arange(6) / 4})


def printed(*arguments):
    Output(*arguments).write_csv(file := io.StringIO())
    return file.getvalue()


@pytest.mark.parametrize("small", [0, 10**6])
def test_a_text_files_cells(tmp_path, monkeypatch, small):
    monkeypatch.setattr(text_files, "SMALL_BYTES", small)
    table = read(tmp_path / "t.csv", "Title\r\r" + text([*ROWS[:3], [], *ROWS[3:]], end="\r"))
    table.sheet.detach()
    (tmp_path / "t.csv").unlink()
    assert [row[:-1] for row in csv.reader(io.StringIO(printed(table, ADDED)))] == ROWS
    assert printed(table, ADDED[:2], np.array([1, 4])) == text(
        [[*ROWS[0], "predicted"], [*ROWS[2], 0.0], [*ROWS[5], 0.25]]
    )

    Output(table, ADDED).write(tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    written = {name: rest for name, *rest in sheet.iter_cols(values_only=True)}
    assert written == COLUMNS | {"price": [1.5, 2.25, "NA", -3, 1.5e-7, 4], "predicted": ADDED["predicted"].tolist()}
    assert sheet["E2"].number_format == "0.00"


def test_a_large_file_that_changes_is_never_paired_with_old_predictions(tmp_path, monkeypatch):
    monkeypatch.setattr(text_files, "SMALL_BYTES", 0)
    table = read(tmp_path / "t.csv", text(ROWS))
    (tmp_path / "t.csv").write_text(text(ROWS[:1] + ROWS), encoding="utf-8")
    with pytest.raises(InputError, match="was changed"):
        Output(table, ADDED).write(tmp_path / "out.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]


def test_a_workbooks_cells(tmp_path):
    book, day = openpyxl.Workbook(), datetime.datetime(2024, 1, 5, 6, 30)
    rows = [["code", "day", "ok", "x"], *(["007", day, k > 2, "#DIV/0!" if k == 1 else k / 2] for k in range(6))]
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    table = read(tmp_path / "t.xlsx")
    (tmp_path / "t.xlsx").unlink()
    Output(table, ADDED).write(tmp_path / "out.xlsx")
    assert [list(row[:-1]) for row in openpyxl.load_workbook(tmp_path / "out.xlsx").active.values] == rows
    assert printed(table, ADDED).splitlines()[2] == "007,2024-01-05 06:30:00,False,#DIV/0!,0.25"


def test_semicolons_and_decimal_commas_are_kept(tmp_path):
    table = read(tmp_path / "t.csv", "a;b\n1,50;x\n2,5;y\n")
    assert printed(table, ADDED[1:3]) == "a;b;predicted\n1,50;x;0,25\n2,5;y;0,5\n"


def test_targets_from_another_file_are_written_too(tmp_path):
    (tmp_path / "y.csv").write_text("y\n01\n02\n", encoding="utf-8")
    table = read(tmp_path / "x.csv", "a,b\n1.0,x\n2.50,y\n", tmp_path / "y.csv")
    assert printed(table, ADDED[1:2], np.array([1])) == "a,b,y,predicted\n2.50,y,02,0.25\n"


def test_nothing_is_written_as_a_formula_or_cut_short(tmp_path):
    added = pd.DataFrame({"=name": ["=1+1", "@SUM(A1)", "-", "-2", "+A1"]})
    assert printed(None, added).split() == ["'=name", "'=1+1", "'@SUM(A1)", "-", "-2", "'+A1"]
    Output(None, added).write(tmp_path / "out.xlsx")
    assert {cell.data_type for cell in openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"]} == {"s"}
    with pytest.raises(InputError, match="row 2 has a cell of more than 32,767"):
        Output(None, pd.DataFrame({"note": ["x" * 40_000]})).write(tmp_path / "out.xlsx")
