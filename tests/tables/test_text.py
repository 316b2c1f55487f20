"""Text as people save it gives the clean file's table, or an error that names the cause."""

import csv
import datetime
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sheets import HEADER, ROWS, assert_clean, read, rows_of, text, values

from halfmoon.errors import Doubt, InputError
from halfmoon.messages import Cell, Option, as_flag
from halfmoon.tables import cells, reading
from halfmoon.tables import text as text_files


@pytest.fixture(params=["in memory", "on disk"])
def path(request, tmp_path, monkeypatch):
    """A large file takes another way, which must give the same."""
    if request.param == "on disk":
        monkeypatch.setattr(text_files, "SMALL_BYTES", 0)
    return tmp_path / "table.csv"


def german(cell):
    return cell if isinstance(cell, str) else f"{cell:,}".translate(str.maketrans(",.", ".,"))


ARFF = "% tests\n@relation t\n" + "".join(f"@ATTRIBUTE '{name}' real\n" for name in HEADER) + "\n@data\n"
SAME = {
    "plain": text(),
    "gbk": text().encode("gbk"),
    "utf-16": text(separator="\t", end="\r\n").encode("utf-16"),
    "utf-16 without its mark": text(separator="\t").encode("utf-16-le"),
    "bom": text().encode("utf-8-sig"),
    "old mac": "Title\r\r" + text([HEADER, ROWS[0], [], *ROWS[1:]], end="\r"),
    "double spaced": text(end="\r\r\n"),
    "decimal commas": text(separator=";", cell=german),
    "thousands": text(cell=lambda c: f'"{c:,}"' if isinstance(c, int) else str(c)),
    "bars": text(separator=" | "),
    "runs of spaces": text(separator="   ", cell=lambda c: f" {c}") + "\n",
    "spaces and decimal commas": text(separator=" ", cell=lambda c: str(c).replace(".", ",")),
    "spaces under a title": "Tensile tests of the spring batch, in full\n\n# " + text(separator=" "),
    "stray spaces": text(cell=lambda c: f" {c}\u00a0 "),
    "titles": "Tensile tests, spring batch\nExported by the lab\n\n" + text(),
    "padded title": "Tensile tests,,,\n,,,\n" + text(),
    "preamble": "Operator,Li,lab 2\nGain,5,dB\n\n" + text(),
    "preamble as wide as the table": "Operator,Li,Lab,two\nDate:,2024-01-05,Gain:,5\n\n" + text(),
    "long preamble": "".join(f"setting {k};{k}\n" for k in range(25)) + text(separator=";", cell=german),
    "comment header": "# " + text(),
    "units": text([HEADER, ["°C", "Pa", "", "MPa"], *ROWS]),
    "one unit": text([HEADER, ["", "Pa", "", ""], *ROWS]),
    "groups": text([["inputs", "", "", "output"], HEADER, *ROWS]),
    "groups, names and units": text([["in", "in", "in", "out"], HEADER, ["°C", "Pa", "-", "MPa"], *ROWS]),
    "blank rows": text([HEADER, [], *ROWS[:4], [""] * 4, [" "] * 4, *ROWS[4:], [], []]),
    "blank columns": text([["", *row[:2], "", *row[2:], ""] for row in (HEADER, *ROWS)]),
    "joined files": text([HEADER, *ROWS[:2], HEADER, *ROWS[2:7], [], HEADER, *ROWS[7:]]),
    "pandas index": text([["", *HEADER], *([k, *row] for k, row in enumerate(ROWS))]),
    "R row names": text([HEADER, *([f'"{k}"', *row] for k, row in enumerate(ROWS, 1))], " "),
    "arff": ARFF + text(ROWS, cell=lambda c: f"'{c}'" if isinstance(c, str) else str(c)) + "%\n",
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_text_as_people_save_it(path, content):
    assert_clean(read(path, content))
    assert_clean(read(path, content, names=tuple(HEADER[:3])))


def test_no_header(path):
    assert_clean(read(path, "Tensile tests\n" + text(ROWS)), [f"column {k}" for k in (1, 2, 3, 4)])


def test_one_column_with_decimal_commas(path):
    assert rows_of(read(path, "wear\n1,5\n2,25\n3,5\n")) == [[1.5], [2.25], [3.5]]


def test_a_header_of_numbers_or_over_text(path):
    rows = [[k / 7, k / 3 + 0.1, "AB"[k % 2]] for k in range(1, 7)]
    for header in (["400", "450", "class"], ["0", "1", "2"], ["x", "450", "class"]):
        table = read(path, text([header, *rows]))
        assert (table.names, len(table)) == (header, 6)
    words = [["big", "red"], ["small", "red"], ["big", "blue"], ["small", "blue"]]
    assert [len(read(path, text(rows))) for rows in (words, [["size", "colour"], *words])] == [4, 4]


WESTERN = ["Temp (°C)", "Size (µm)", "Größe", "Höhe,Dichte", "Durée", "Año", "Area (m²)", "Price (€)", "T°C", "Ø mm"]
CHINESE = [
    "温度",
    "序号,辛烷值",
    "温度(℃)",
    "产量",
    "样本ID",
    "浓度(μg/L)",
    "年",
    "输入1,输入2",
    "抗压强度/MPa",
    "镍,铬,钼",
]


@pytest.mark.parametrize("encoding", ["cp1252", "gbk", "utf-8", "utf-16"])
def test_realistic_headers_keep_their_letters(tmp_path, encoding):
    for names in {"cp1252": WESTERN, "gbk": CHINESE}.get(encoding, WESTERN + CHINESE):
        header = ["speed", *names.split(",")]
        content = text([header, *([k / 8] * len(header) for k in range(1, 99))], end="\r\n")
        assert read(tmp_path / "t.csv", content.encode(encoding)).names == header


def test_an_unsure_encoding_is_asked_for(tmp_path):
    content = text([["µ", "y"], [1.5, 2], [2.5, 4], [0.5, 3]]).encode("cp1252")
    with pytest.raises(Doubt, match="could be 'µ'") as doubt:
        read(tmp_path / "t.csv", content)
    assert read(tmp_path / "t.csv", encoding=doubt.value.answers[0].value).names == ["µ", "y"]


def changed(row, column, cell):
    rows = [list(one) for one in ROWS]
    rows[row][column] = cell
    return text([HEADER, *rows])


@pytest.mark.parametrize("cell", ["", "?", "NA", " n/a ", "NaN", "-"])
def test_missing_numbers(path, cell):
    assert values(read(path, changed(0, 0, cell)), 0)[:2] == [None, 21.5]


LONG = text([HEADER, *ROWS * 200])
FAULTS = [
    (changed(5, 0, "25.5x"), "row 7, column '温度': '25.5x' is not a number"),
    (changed(0, 0, "2O.5"), "row 2, column '温度'"),
    (changed(1, 1, "broken"), "row 3, column 'pressure'"),
    (
        text([["name", "y"], ["p", 1], ["q", 2], ["r", "lost"], *zip("stuvw", range(5), strict=True)]),
        "row 4, column 'y'",
    ),
    (changed(11, 0, "3l.5"), "row 13, column '温度'"),
    (changed(11, 3, "high"), "row 13, column '强度'"),
    (changed(2, 1, "inf"), "row 4, column 'pressure'"),
    (changed(2, 1, "1_000"), "row 4, column 'pressure'"),
    (changed(2, 0, "22,5"), "row 4 has more cells than the header"),
    (changed(2, 2, '"steel'), "row 4 opens a quote"),
    (changed(2, 2, "x" * 200_000), "row 4 has a cell of more than"),
    (LONG + "1,2,a,3,4,5\n" + text(ROWS), "row 2402 has more cells"),
    (LONG + '1,2,"a,3\n' + text(ROWS), "row 2402 opens a quote"),
    (text([["a", "b"], *([f'"{k},234"', k * k] for k in range(1, 9))]), "could be 1234 or 1.234; pass --decimal"),
    (text([["a", "b"], *([f"{k}.234", k * k] for k in range(1, 9))], ";"), "pass --decimal . or --decimal ,"),
    (text([["day", "b"], *([f"01/0{k}/2024", k * k] for k in range(1, 9))]), "--dates dmy or --dates mdy"),
    (text([["d", "b"], *([f"24-01-{k}", k * k] for k in range(10, 19))]), "--dates dmy or --dates ymd"),
    (text([["d", "b"], *([f"24/01/{k}", k * k] for k in range(10, 19))]), "--dates dmy or --dates ymd"),
    (text([["gene", "b"], *([["AA", "Aa", "aa"][k % 3], k * k] for k in range(9))]), "--case keep"),
    (text([HEADER, ["n.d.", "n.d.", "NA", 3], *ROWS]), "row 2, column '温度'"),
    (text([HEADER, *ROWS, ["2.5mm", "3Pa", "NA", "4.5MPa"]]), "row 14"),
    (text([[400, 450, 500], *([k / 7, k / 3 + 0.1, k / 11] for k in range(1, 7))]), "--header 1 or --header 0"),
    ("Max load Extension Strain\n" + text([row[:2] + row[3:] for row in ROWS], " "), "4 words over 3 columns"),
    (ARFF + "{0 1, 3 2}\n", "row 9 is in ARFF's sparse"),
    (text([range(20_001)] * 3), "more than 20,000 columns"),
    ("", "it is empty"),
    ("a,b\n", "no rows of data"),
    (bytes(range(256)) * 9, "--encoding"),
]


@pytest.mark.parametrize(("content", "message"), FAULTS, ids=[message for _, message in FAULTS])
def test_a_doubt_or_a_fault_is_named(path, content, message):
    with pytest.raises(InputError) as caught:
        rows_of(read(path, content))
    assert message in caught.value.message.worded("en", as_flag)
    assert caught.value.message.worded("zh").startswith("table.csv：")
    assert "--" not in str(caught.value)


def test_too_many_rows(path, monkeypatch):
    monkeypatch.setattr(reading, "MAX_ROWS", 11)
    with pytest.raises(InputError, match="more than 11 rows"):
        read(path, text())


def test_options_or_a_models_own_table_settle_the_doubts(path):
    rows = [
        [f'"{k},234"', f"01/0{k}/2024", ["AA", "Aa"][k % 2], ["Yes", "yes", "NO", "no"][k % 4]] for k in range(1, 9)
    ]
    content = text([["n", "day", "gene", "word"], *rows])
    with pytest.raises(Doubt) as doubt:
        read(path, content).dates(1)
    assert (doubt.value.cell, doubt.value.answers[1]) == (Cell("day", 2), Option("dates", "mdy"))
    assert rows_of(read(path, decimal=".", dates="mdy", case="keep"))[1] == [2234, 19724, "AA", "NO"]
    assert rows_of(read(path, decimal=",", dates="dmy", case="merge"))[1] == [2.234, 19754, "Aa", "NO"]

    fitted = read(path.with_name("old.csv"), "n;day\n2,5;31/01/2024\n3,5;01/02/2024\n")
    rows_of(fitted)
    assert fitted.reading_used() == {"encoding": "utf-8", "decimal": ",", "dates": "dmy"}
    assert rows_of(read(path, fitted=fitted.reading_used()), [0, 1])[1] == [2.234, 19754]
    proved = read(path, "n,day\n2.5,01/31/2024\n3.5,01/02/2024\n", fitted=fitted.reading_used())
    assert rows_of(proved)[1] == [3.5, 19724]


@pytest.mark.parametrize(
    ("written", "labels"),
    [
        (["1.1", "1.10", "007"], ["1.1", "1.10", "007"]),
        (["1", "2.0", "2", "NA", "2.5"], [1, 2, 2.5]),
        (["007", "7"], ["007", "7"]),
        (["12345678901234567891", "12345678901234567892"], ["12345678901234567891", "12345678901234567892"]),
    ],
)
def test_labels_keep_their_spelling(path, written, labels):
    assert read(path, text([["x", "y"], *([k / 8, one] for k, one in enumerate(written * 3))])).labels(1)[1] == labels


def test_a_label_is_matched_loosely_only_where_that_is_safe():
    known = ["007", "1.1", "1.10", "Yes", 12]
    assert cells.match_labels([7, 1.1, "1.10", "1.100", "YES", "012", "x"], known) == [0, 1, 2, None, 3, 4, None]


@given(st.decimals(-(10**9), 10**9, places=2), st.sampled_from([",.", ".,", " ,", "'."]))
def test_any_number_in_any_spelling(value, marks):
    assert cells.number(f"{value:,}".translate(str.maketrans(",.", marks)), marks[1]) == float(value)


DAYS = st.dates(datetime.date(1970, 1, 1), datetime.date(2060, 1, 1))


@given(DAYS, st.sampled_from(["%Y-%m-%d", "%Y/%m/%d 00:00", "%d-%b-%Y", "%B %d, %Y", "%Y-%m-%dT00:00:00Z"]))
def test_any_date_in_any_spelling(day, form):
    spellings = [day.strftime(form), f"{day.year}年{day.month}月{day.day}日", day]
    assert cells.days(spellings, "dmy").tolist() == [(day - datetime.date(1970, 1, 1)).days] * 3


@given(DAYS, st.sampled_from(["dmy", "mdy", "ymd"]), st.sampled_from("./-"), st.sampled_from("yY"))
def test_the_order_of_a_date_holds_for_every_separator(day, order, separator, year):
    spelling = day.strftime(separator.join(f"%{letter}" for letter in order.replace("y", year)))
    assert cells.days([spelling], order).tolist() == [(day - datetime.date(1970, 1, 1)).days]


@given(
    st.lists(st.tuples(st.text('ab ,;"\n', max_size=4), st.sampled_from(["", "\n", "\r", "\r\n", " \n"])), min_size=6),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r", "\r\n"]),
)
def test_each_number_stays_beside_its_own_written_cells(path, notes, separator, end):
    content = io.StringIO()
    writer = csv.writer(content, delimiter=separator, lineterminator=end, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([["Title"], [], ["n", "note", "y"]])
    for k, (note, gap) in enumerate(notes):
        writer.writerow([k * k, f"x{note}", 7 - k % 3])
        content.write(gap)
    table = read(path, content.getvalue())
    written = [row for rows in table.written([0, 1]) for row in rows]
    assert written == [[str(k * k), f"x{note}"] for k, (note, _) in enumerate(notes)]
    assert values(table, 0) == [k * k for k in range(len(notes))]
