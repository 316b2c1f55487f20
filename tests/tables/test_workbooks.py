"""Workbooks, and the tables on their sheets."""

import datetime
import re
import struct
import zipfile
from itertools import zip_longest

import openpyxl
import pandas as pd
import pytest
from sheets import HEADER, ROWS, assert_clean, read, rows_of, text, values

from halfmoon.errors import Doubt, InputError
from halfmoon.tables import workbook


def save(path, engine=None, **sheets):
    with pd.ExcelWriter(path, engine=engine or {".ods": "odf", ".xlsx": "xlsxwriter"}[path.suffix]) as book:
        for name, rows in sheets.items():
            pd.DataFrame(zip_longest(*rows)).T.to_excel(book, sheet_name=name, header=False, index=False)
    return path


def edit(path, part, change):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in (parts | {part: change(parts[part].decode())}).items():
            archive.writestr(name, content)
    return path


@pytest.fixture(params=["xlsx", "ods"])
def path(request, tmp_path):
    return tmp_path / f"book.{request.param}"


def test_the_sheet_is_found_or_named(path):
    data = [[None, None, *row] for row in [[], ["Tests"], [], HEADER, *ROWS, ["Total", 138500, None, 18]]]
    save(path, cover=[["Read me first"]], data=data, Other=[HEADER, *ROWS[:6]])
    assert_clean(read(path))
    assert len(read(path, sheet="other")) == len(read(path, sheet="3")) == 6
    with pytest.raises(InputError, match="takes one of cover, data, Other"):
        read(path, sheet="none")
    fitted = read(path, sheet="3").reading_used()
    assert len(read(path, names=tuple(HEADER[:2]), fitted=fitted)) == 6
    save(path, Other=[["unrelated", "columns"], *[[1, 2]] * 9], new=[HEADER, ROWS[0]])
    assert rows_of(read(path, names=tuple(HEADER[:2]), fitted=fitted)) == ROWS[:1]


@pytest.mark.parametrize("names", [("input", "output"), ("Sheet1", "Sheet2")])
def test_inputs_and_targets_on_two_sheets(path, names):
    inputs, targets = [row[:3] for row in (HEADER, *ROWS)], [row[3:] for row in (HEADER, *ROWS)]
    save(path, **{names[1]: targets, names[0]: inputs})
    with pytest.raises(Doubt) as doubt:
        read(path)
    table = read(path, sheet=doubt.value.answers[0].value)
    assert_clean(table)
    assert (table.usual_targets, table.reading_used()["sheet"]) == ([3], names[0])
    assert read(path, y="pressure").names == HEADER[:3]


SIDE_BY_SIDE = [
    ["", *row, "", *other] for row, other in zip([HEADER, *ROWS], [HEADER, *ROWS[:7], *[[]] * 5], strict=True)
]
SEVERAL = {
    "side by side": ([[], [], *SIDE_BY_SIDE], ["B3:E15", "G3:J10"]),
    "twins": ([[*row, "", *row] for row in (HEADER, *ROWS)], ["A1:D13", "F1:I13"]),
    "stacked": ([HEADER, *ROWS, [], ["a", "b", "c", "d"], *ROWS[:5]], ["A1:D13", "A15:D20"]),
    "titled": ([["Training"], HEADER, *ROWS, [], ["Test"], HEADER, *ROWS[:5]], ["A2:D14", "A17:D22"]),
}


@pytest.mark.parametrize(("rows", "ranges"), SEVERAL.values(), ids=SEVERAL)
def test_one_of_several_tables(tmp_path, rows, ranges):
    (tmp_path / "t.csv").write_text(text(rows), encoding="utf-8")
    for path in (tmp_path / "t.csv", save(tmp_path / "t.xlsx", data=rows)):
        with pytest.raises(Doubt) as doubt:
            read(path)
        assert [tuple(answer) for answer in doubt.value.answers] == [("range", one) for one in ranges]
        assert_clean(read(path, range=ranges[0]))
        assert rows_of(read(path, range=ranges[1]))[:5] == ROWS[:5]


def test_ranges_as_excel_writes_them(tmp_path):
    path = save(tmp_path / "t.xlsx", first=[HEADER, *ROWS[:5]], second=[[], [], *SIDE_BY_SIDE])
    for options in (
        {"range": "='second'!$B$3:$E$15"},
        {"sheet": 2, "range": "b:e"},
        {"sheet": "second!B:E"},
        {"sheet": 2, "range": "B:D,E:E"},
    ):
        assert_clean(read(path, **options))
    with pytest.raises(InputError, match="such as B3:E123"):
        read(path, range="top left")


@pytest.mark.parametrize("engine", ["openpyxl", "xlsxwriter"])
def test_a_formula_without_a_value_is_named(tmp_path, engine):
    rows = [[*row[:3], f"=A{r}*2"] for r, row in enumerate(ROWS, 2)]
    table = read(save(tmp_path / "t.xlsx", engine, data=[HEADER, *rows]))
    for reader in (table.numbers, table.labels):
        with pytest.raises(InputError, match=r"row 2, column '强度': '=A2\*2' is a formula"):
            reader(3)
    rows = [["kind", "a", "b"], *(["x", k, k * k] for k in range(9)), ["Total", "=SUM(B2:B10)", "=SUM(C2:C10)"]]
    assert values(read(save(tmp_path / "t.xlsx", engine, data=rows)), 2) == [k * k for k in range(9)]


def test_stored_values_and_errors(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx", engine="xlsxwriter") as book:
        pd.DataFrame({"x": range(5), "y": 0}).to_excel(book, index=False)
        for r, value in enumerate([0, 2, "#DIV/0!", 6, 8], 1):
            book.sheets["Sheet1"].write_formula(r, 1, "=A2*2", None, value)
    assert values(read(tmp_path / "t.xlsx"), 1) == [0, 2, None, 6, 8]


def test_merged_cells_fill_their_rows(path):
    index = pd.MultiIndex.from_product([[200, 300], [1.5, 2.5, 3.5]], names=["heat", "time"])
    pd.DataFrame({"y": range(6)}, index).to_excel(path)
    assert values(read(path), 0) == [200] * 3 + [300] * 3


def test_merged_headings_hidden_sheets_and_durations(tmp_path):
    book = openpyxl.Workbook()
    book.active.sheet_state, sheet = "hidden", book.create_sheet("data")
    for row in [HEADER, *ROWS]:
        book.active.append(row)
    rows = [[datetime.timedelta(hours=30 + k), 200 + k, k / 4, k / 8] for k in range(6)]
    for row in [["time", "heat", "Strength"], [None, None, 7, 28], *rows]:
        sheet.append(row)
    for area in ("C1:D1", "A1:A2"):
        sheet.merge_cells(area)
    book.active = 1
    book.save(tmp_path / "book.xlsx")
    table = read(tmp_path / "book.xlsx")
    assert (table.names, rows_of(table)[0]) == (["time", "heat", "Strength 7", "Strength 28"], [30 * 3600, 200, 0, 0])


def test_sizes_are_checked_before_any_cell_is_held(tmp_path, monkeypatch):
    monkeypatch.delattr(workbook, "Sheet")
    far = '<row r="1048576"><c r="XFD1048576"><v>1</v></c></row></sheetData>'
    xlsx, ods = (save(tmp_path / name, data=[HEADER, *ROWS]) for name in ("t.xlsx", "t.ods"))
    with pytest.raises(InputError, match="row 1,048,576 and column 16,384"):
        read(edit(xlsx, "xl/worksheets/sheet1.xml", lambda xml: xml.replace("</sheetData>", far)))
    with pytest.raises(InputError, match="unpacks to 40 MB"):
        read(edit(xlsx, "xl/sharedStrings.xml", lambda xml: xml + " " * 40_000_000))
    with pytest.raises(InputError, match="row 13,000,000 and column 4"):
        read(
            edit(
                ods,
                "content.xml",
                lambda xml: re.sub("(<table:table-row)>", r'\1 table:number-rows-repeated="1000000">', xml),
            )
        )


def test_an_xls_is_measured_by_its_dimensions_record(tmp_path):
    record = struct.pack("<HHIIHHH", 0x200, 14, 0, 65_000, 0, 256, 0)
    with pytest.raises(InputError, match="row 65,000 and column 256"):
        read(tmp_path / "t.xls", workbook.COMPOUND + bytes(600) + record)


def test_a_damaged_workbook_gets_one_clear_error(path):
    whole = save(path, data=[HEADER, *ROWS]).read_bytes()
    for content in (whole[:100], whole[: len(whole) // 2], b"\xd0\xcf\x11\xe0 cut short"):
        with pytest.raises(InputError, match="not a workbook that can be opened"):
            read(path, content)
