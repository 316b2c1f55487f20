"""Files as people save them give the clean file's table, or an error that names the cause."""

import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

import halfmoon as hm
from halfmoon.fitting import read_dataset
from halfmoon.tables import cells, reading

HEADER = ["温度", "pressure", "材料", "强度"]
ROWS = [[20.5 + k, 1000 + 250 * k * k, ["钢材", "铝合金", "NA"][k % 3], -1.25 + 0.5 * k] for k in range(12)]


def text(rows=(HEADER, *ROWS), separator=",", cell=str, end="\n"):
    return "".join(separator.join(map(cell, row)) + end for row in rows)


def read(tmp_path, content, name="table.csv", **options):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_dataset(tmp_path / name, **options)


def assert_clean(dataset, names=HEADER):
    fields = dataset.inputs + dataset.targets
    assert [field.name for field in fields] == names
    columns = [[f.labels[k] for k in f.values] if f.labels else f.values.tolist() for f in fields]
    assert [list(row) for row in zip(*columns, strict=True)] == ROWS


def german(cell):
    return cell if isinstance(cell, str) else f"{cell:,}".translate(str.maketrans(",.", ".,"))


SAME = {
    "plain": text(),
    "gbk": text().encode("gbk"),
    "utf-16": text(separator="\t", end="\r\n").encode("utf-16"),
    "bom": text().encode("utf-8-sig"),
    "old mac": text(end="\r"),
    "decimal commas": text(separator=";", cell=german),
    "thousands": text(cell=lambda c: f'"{c:,}"' if isinstance(c, int) else str(c)),
    "runs of spaces": text(separator="   ", cell=lambda c: f" {c}") + "\n",
    "stray spaces": text(cell=lambda c: f" {c}\u00a0 "),
    "titles": "Tensile tests, spring batch\nExported by the lab\n\n" + text(),
    "padded title": "Tensile tests,,,\n,,,\n" + text(),
    "comment header": "# " + text(),
    "units": text([HEADER, ["°C", "Pa", "", "MPa"], *ROWS]),
    "groups": text([["inputs", "", "", "output"], HEADER, *ROWS]),
    "blank rows": text([HEADER, [], *ROWS[:4], [""] * 4, [" "] * 4, *ROWS[4:], [], []]),
    "blank columns": text([["", *row[:2], "", *row[2:], ""] for row in (HEADER, *ROWS)]),
    "totals": text(
        [HEADER, *ROWS, [], ["合计", 138500, "", 18.0], ["Mean", 11541.7, "", 1.5], ["Source: our own tests"]]
    ),
    "unlabelled totals": text([HEADER, *ROWS, [312.0, 138500, "", 18.0]]),
    "a sum of the target alone": text([HEADER, *ROWS, ["", "", "", 18.0]]),
    "rounded statistics": text([HEADER, *ROWS, [], [26.0, 11541.67, "", 1.5], [3.61, 10290.6, "", 1.8]]),
    "other words for totals": text(
        [HEADER, *ROWS, ["Average value", 1, "", 2], ["STDEV.S", 1, "", 2], ["Σ", 1, "", 2]]
    ),
    "subtotals": text(
        [HEADER, ["Total", 3, "", 4], *ROWS[:6], ["Subtotal", 1, "", 2], *ROWS[6:], ["Subtotal", 1, "", 2]]
    ),
    "preamble": "Operator,Li,lab 2\nGain,5,dB\n\n" + text(),
    "spaces and decimal commas": text(separator=" ", cell=lambda c: str(c).replace(".", ",")),
    "joined files": text([HEADER, *ROWS[:5], HEADER, *ROWS[5:]]),
    "pandas index": text([["", *HEADER], *([k, *row] for k, row in enumerate(ROWS))]),
    "R row names": text([HEADER, *([f'"{k}"', *row] for k, row in enumerate(ROWS, 1))], " "),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_text_as_people_save_it(tmp_path, content):
    assert_clean(read(tmp_path, content))


def test_no_header(tmp_path):
    assert_clean(read(tmp_path, text(ROWS)), [f"column {k}" for k in (1, 2, 3, 4)])


def test_samples_in_columns(tmp_path):
    assert_clean(read(tmp_path, text(zip(HEADER, *ROWS, strict=True)), transpose=True))


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_workbooks(tmp_path, suffix):
    path = tmp_path / f"book.{suffix}"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame([["Read me first"]]).to_excel(book, sheet_name="cover", header=False, index=False)
        rows = [["Tests", None, None, None], [None] * 4, HEADER, *ROWS, ["Total", 1, None, 2]]
        pd.DataFrame(rows).to_excel(book, sheet_name="data", header=False, index=False, startrow=1, startcol=2)
        pd.DataFrame(ROWS[:6], columns=HEADER).to_excel(book, sheet_name="Other", index=False)
    assert_clean(read_dataset(path))
    assert len(read_dataset(path, sheet="other").rows) == len(read_dataset(path, sheet="3").rows) == 6
    with pytest.raises(hm.InputError, match="takes one of cover, data, Other"):
        read_dataset(path, sheet="none")


@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
def test_matlab_files_either_way_up(tmp_path, turn):
    p, t = np.random.default_rng(0).normal(size=(3, 20)), np.random.default_rng(1).normal(size=(2, 20))
    savemat(tmp_path / "data.mat", {"T": turn(t), "P": turn(p), "rate": 0.1, "note": "text"})
    dataset = read_dataset(tmp_path / "data.mat")
    np.testing.assert_array_equal([field.values for field in dataset.inputs], p)
    np.testing.assert_array_equal([field.values for field in dataset.targets], t)


def test_a_lone_wide_matrix_is_asked_about(tmp_path):
    savemat(tmp_path / "data.mat", {"data": np.random.default_rng(0).normal(size=(5, 20))})
    with pytest.raises(hm.InputError, match="transpose=True or transpose=False"):
        read_dataset(tmp_path / "data.mat")
    assert [len(read_dataset(tmp_path / "data.mat", transpose=turned).rows) for turned in (True, False)] == [20, 5]


def changed(row, column, cell):
    rows = [list(one) for one in ROWS]
    rows[row][column] = cell
    return text([HEADER, *rows])


@pytest.mark.parametrize("cell", ["", "?", "NA", " n/a ", "NaN", "-"])
def test_missing_numbers(tmp_path, cell):
    assert np.flatnonzero(~read(tmp_path, changed(0, 0, cell)).inputs[0].present).tolist() == [0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (changed(5, 0, "25.5x"), "row 7, column '温度': '25.5x' is not a number"),
        (changed(0, 0, "2O.5"), "row 2, column '温度'"),
        (changed(11, 0, "3l.5"), "row 13, column '温度'"),
        (changed(11, 3, "high"), "row 13, column '强度'"),
        (changed(2, 1, "inf"), "row 4, column 'pressure'"),
        (changed(2, 0, "22,5"), "row 4 has more cells than the header"),
        (text([["a", "b"], *([f'"{k},234"', k * k] for k in range(1, 9))]), "could be 1234 or 1.234; pass decimal"),
        (text([["a", "b"], *([f"{k}.234", k * k] for k in range(1, 9))], ";"), "pass decimal"),
        (text([["day", "b"], *([f"01/0{k}/2024", k * k] for k in range(1, 9))]), "dates='dmy'"),
        (text([["gene", "b"], *([["AA", "Aa", "aa"][k % 3], k * k] for k in range(9))]), "case='keep'"),
        (text([["a", "b"], *([k, k % 4] for k in range(20))]), "--task"),
        (
            text([["a", "b", "c"], *([k, k if k < 15 else "", k * k] for k in range(20))]),
            "'b' ends in 5 blank rows.*--target",
        ),
        (text([HEADER, ["n.d.", "n.d.", "NA", 3], *ROWS]), "row 2, column '温度'"),
        (text([HEADER, *ROWS, ["2.5mm", "3Pa", "NA", "4.5MPa"]]), "row 14"),
        (text([[400, 450, 500], *([k / 7, k / 3 + 0.1, k / 11] for k in range(1, 7))]), "header=1 or header=0"),
        (text([["d", "b"], *([f"24-01-{k}", k * k] for k in range(10, 19))]), "dates='dmy' or dates='ymd'"),
        (text([["d", "b"], *([f"{k}.5 mm", k * k] for k in range(19))]), "Remove its unit"),
        ("Max load Extension Strain\n" + text([row[:2] + row[3:] for row in ROWS], " "), "4 words over 3 columns"),
        ("", "it is empty"),
        ("a,b\n", "no rows of data"),
        ("a,b\n1,2\n2,3.5\n", "at least 4"),
        (bytes(range(256)) * 9, "encoding="),
        (b"PK\x03\x04 cut short", "not a workbook"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_doubt_or_a_fault_is_named(tmp_path, content, message):
    with pytest.raises(hm.InputError, match=message):
        read(tmp_path, content)


def test_flags_settle_the_doubts(tmp_path):
    rows = [
        [f'"{k},234"', f"01/0{k}/2024", ["AA", "Aa"][k % 2], ["Yes", "yes", "NO", "no"][k % 4], k * k]
        for k in range(1, 9)
    ]
    content = text([["n", "day", "gene", "word", "y"], *rows])
    number, day, word = read(tmp_path, content, decimal=",", dates="dmy", case="merge").inputs  # gene is then constant
    assert (number.values[0], day.values[1] - day.values[0]) == (1.234, 31)
    number, day, gene, word = read(tmp_path, content, decimal=".", dates="mdy", case="keep").inputs
    assert (number.values[0], day.values[1] - day.values[0], len(gene.labels), len(word.labels)) == (1234, 1, 2, 4)
    assert read(tmp_path, content, decimal=".", dates="mdy", ignore="gene").inputs[-1].labels == ["yes", "NO"]


def test_roles():
    k = np.arange(30)
    frame = pd.DataFrame(
        {"Sample ID": k, "序号": k, "year": 1990 + k, "cycle no": k, "refractive index": k, "store_id": k % 3}
    )
    frame = frame.assign(same=1, remark=[f"note {n}" for n in k], y=k**1.5, later=None)
    dataset = read_dataset(frame)
    assert [field.name for field in dataset.inputs] == ["year", "cycle no", "refractive index", "store_id"]
    assert list(dataset.left_out.values()) == ["an identifier", "an identifier", "constant", "free text", "empty"]
    assert [field.name for field in read_dataset(frame, ["Y", "3"]).targets] == ["y", "year"]
    assert read_dataset(frame, categorical="store_id").inputs[-1].labels == [0, 1, 2]


def test_limits(tmp_path, monkeypatch):
    many = pd.DataFrame({"shop": [f"s{k % 1001}" for k in range(4000)], "y": np.arange(4000.0)})
    with pytest.raises(hm.InputError, match="the limit is 1,000 categories"):
        read_dataset(many)
    with pytest.raises(hm.InputError, match="more than 20,000 columns"):
        read(tmp_path, text([range(20_001)] * 3))
    monkeypatch.setattr(reading, "MAX_ROWS", 11)
    with pytest.raises(hm.InputError, match="more than 11 rows"):
        read(tmp_path, text())


@given(st.decimals(-(10**9), 10**9, places=2), st.sampled_from([",.", ".,", " ,", "'."]))
def test_any_number_in_any_spelling(value, marks):
    assert cells.number(f"{value:,}".translate(str.maketrans(",.", marks)), marks[1]) == float(value)


@given(
    st.dates(datetime.date(1970, 1, 1), datetime.date(2060, 1, 1)),
    st.sampled_from(
        ["%Y-%m-%d", "%Y/%m/%d 00:00", "%d.%m.%Y", "%d/%m/%y", "%d-%b-%Y", "%B %d, %Y", "%Y-%m-%dT00:00:00Z"]
    ),
)
def test_any_date_in_any_spelling(day, form):
    spellings = [day.strftime(form), f"{day.year}年{day.month}月{day.day}日", day]
    assert cells.days(spellings, "dmy").tolist() == [(day - datetime.date(1970, 1, 1)).days] * 3


def test_headers_that_are_numbers(tmp_path):
    dataset = read(tmp_path, text([[400, 450, "class"], *([k / 7, k / 3 + 0.1, "AB"[k % 2]] for k in range(1, 7))]))
    assert ([field.name for field in dataset.inputs], len(dataset.rows)) == (["400", "450"], 6)


def test_merged_cells_hidden_sheets_and_durations(tmp_path):
    book = openpyxl.Workbook()
    book.active.sheet_state, sheet = "hidden", book.create_sheet("data")
    for row in [HEADER, *ROWS]:
        book.active.append(row)
    rows = [[datetime.timedelta(hours=30 + k), 200 + k // 3 * 100, k / 4, k / 8] for k in range(6)]
    for row in [["time", "heat", "Strength"], [None, None, 7, 28], *rows]:
        sheet.append(row)
    for cells_ in ("C1:D1", "B3:B5", "B6:B8"):
        sheet.merge_cells(cells_)
    book.active = 1
    book.save(tmp_path / "book.xlsx")
    dataset = read_dataset(tmp_path / "book.xlsx")
    assert [field.name for field in dataset.inputs + dataset.targets] == ["time", "heat", "Strength 7", "Strength 28"]
    assert (dataset.inputs[0].values[0], dataset.inputs[1].values.tolist()) == (30 * 3600, [200] * 3 + [300] * 3)


def test_the_target_among_matlab_variables(tmp_path):
    def targets(variables, **options):
        savemat(tmp_path / "data.mat", variables)
        return [field.name for field in read_dataset(tmp_path / "data.mat", **options).targets]

    a, b, c = np.random.default_rng(0).normal(size=(3, 20, 2))
    assert targets({"meas": a, "species": np.array([["up"], ["down"]] * 10, object)}) == ["species"]
    assert targets({"Ytrain": a, "Xtrain": b[:, :1]}) == ["Ytrain_1", "Ytrain_2"]
    assert targets({"y": a[:, :1], "t": b[:, :1]}) == ["y"]
    sets = {"P_train": a, "T_train": b[:, :1], "P_test": c, "T_test": b[:, 1:]}
    assert targets(sets, sheet="P_train,T_train") == ["T_train"]
    with pytest.raises(hm.InputError, match="several sets"):
        targets(sets)


def test_a_stray_cell_far_away_is_refused_and_named(tmp_path):
    book = openpyxl.Workbook()
    for row in (HEADER, *ROWS):
        book.active.append(row)
    book.active.cell(10_000, 500, "x")
    book.save(tmp_path / "stray.xlsx")
    with pytest.raises(hm.InputError, match="row 10,000 and column 500"):
        read_dataset(tmp_path / "stray.xlsx")
