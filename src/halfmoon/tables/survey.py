"""A look inside a workbook, for what calamine does not tell, or tells only once memory is spent."""

import html
import posixpath
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO
from xml.etree import ElementTree
from zipfile import ZipFile

from halfmoon.tables.sheet import Range, column_number

_CELL = rb'<(?:\w+:)?c\s(?:[^<>]*?\s)?r="([A-Z]{1,3})(\d+)"'
_FILLED_COLUMN = re.compile(rb' r="([A-Z]{1,3})\d+"[^<>/]*>(?!</)')
_LAST_FILLED_ROW = re.compile(rb'.* r="[A-Z]{1,3}(\d+)"[^<>/]*>(?!</)', re.DOTALL)
_DIMENSIONS = re.compile(rb"\x00\x02\x0e\x00(..\0\0..[\0\1]\0.\0.[\0\1])\0\0", re.DOTALL)  # a record of BIFF8
_FORMULA = re.compile(
    _CELL + rb"([^<>]*)>\s*<(?:\w+:)?f\b[^<>]*>([^<]*)(?:</(?:\w+:)?f>)?\s*(?:<(?:\w+:)?v\b[^<>]*>([^<]*))?"
)
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


@dataclass
class Survey:
    """Of one sheet."""

    rows: int = 0  # as far as its last value
    columns: int = 0
    uncomputed: dict[tuple[int, int], str] = field(default_factory=dict)  # formulas with no stored value
    merged: list[Range] = field(default_factory=list)


def _whole_rows(file: IO[bytes]) -> Iterator[bytes]:
    rest = b""
    while block := file.read(1 << 22):
        rows, _, rest = (rest + block).rpartition(b"row>")
        yield rows
    yield rest


def survey_xlsx(archive: ZipFile, name: str) -> Survey:
    book = archive.read("xl/workbook.xml")
    sheet = next(one for one in ElementTree.fromstring(book).iterfind(".//{*}sheet") if one.get("name") == name)
    key = next(value for attribute, value in sheet.items() if attribute.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    part = next(posixpath.join("/xl", link.attrib["Target"]) for link in links if link.get("Id") == key)

    survey, zeros, computed = Survey(), {}, False
    with archive.open(posixpath.normpath(part).lstrip("/")) as file:
        for xml in _whole_rows(file):
            if last := _LAST_FILLED_ROW.match(xml):
                letters = set(_FILLED_COLUMN.findall(xml))
                survey.rows = max(survey.rows, int(last[1]))
                survey.columns = max(survey.columns, *(column_number(one.decode()) + 1 for one in letters))
            for column, row, attributes, text, value in _FORMULA.findall(xml) if re.search(rb"f[ >/]", xml) else []:
                place, formula = (int(row) - 1, column_number(column.decode())), f"={html.unescape(text.decode())}"
                if value == b"0":
                    zeros[place] = formula
                elif value or b't="str"' in attributes:
                    computed = True
                else:
                    survey.uncomputed[place] = formula
    if b'fullCalcOnLoad="1"' in book and not computed:  # XlsxWriter stores 0 for every formula
        survey.uncomputed |= zeros
    return survey


def survey_xls(content: bytes) -> dict[str, Survey]:
    """Sheets go by their numbers."""
    extents = (struct.unpack("<4xI2xH", record) for record in _DIMENSIONS.findall(content))
    return {str(number): Survey(*extent) for number, extent in enumerate(extents, 1)}


def survey_ods(archive: ZipFile) -> dict[str, Survey]:
    surveys, survey, top = {}, Survey(), 0
    with archive.open("content.xml") as file:
        for _, element in ElementTree.iterparse(file):
            if element.tag == f"{_TABLE}table-row":
                top = _survey_ods_row(survey, element, top)
                element.clear()
            elif element.tag == f"{_TABLE}table":
                surveys[element.get(f"{_TABLE}name", "")] = survey
                survey, top = Survey(), 0
    return surveys


def _survey_ods_row(survey: Survey, row: ElementTree.Element, top: int) -> int:
    """Returns the number of the next row."""
    bottom, left = top + int(row.get(f"{_TABLE}number-rows-repeated", 1)), 0
    for cell in row:
        right = left + int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        formula = cell.get(f"{_TABLE}formula")
        if formula or _VALUE_TYPE in cell.attrib:
            survey.rows, survey.columns = bottom, max(survey.columns, right)
        if formula and _VALUE_TYPE not in cell.attrib and not len(cell):
            survey.uncomputed[top, left] = formula.removeprefix("of:")
        if (height := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
            width = int(cell.get(f"{_TABLE}number-columns-spanned", 1))
            survey.merged.append(Range(top, left, top + height - 1, left + width - 1))
        left = right
    return bottom
