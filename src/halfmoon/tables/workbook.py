"""The sheets of an .xlsx, .xls or .ods file."""

import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from halfmoon.errors import Doubt, InputError
from halfmoon.messages import Message, Option, listed
from halfmoon.options.reading import Reading
from halfmoon.tables import cells
from halfmoon.tables.sheet import Range, Sheet
from halfmoon.tables.survey import Survey, survey_ods, survey_xls, survey_xlsx

ZIP, COMPOUND = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
MAX_UNPACKED_BYTES = 2_000_000_000
_MOST_PACKING, _FEW_BYTES = 200, 30_000_000  # the XML of real sheets packs to between a fifth and a hundredth
_FEW_CELLS = 2_000_000
_TARGETS = re.compile(r"(targets?|outputs?|labels?|[yt]|输出|标签|目标)[ _]?(data|数据|值)?", re.IGNORECASE)


class Workbook:
    """calamine holds every cell up to a sheet's last, and aborts if memory runs out. So sizes are checked first."""

    def __init__(self, path: Path, archive: ZipFile | None) -> None:
        self._archive, self._size = archive, path.stat().st_size
        self._parts = {part.filename: part.file_size for part in archive.infolist()} if archive else {}
        unpacked = sum(self._parts.values())
        if unpacked > (limit := min(MAX_UNPACKED_BYTES, max(_FEW_BYTES, _MOST_PACKING * self._size))):
            raise InputError(
                "it unpacks to {size:,.0f} MB, and the limit for a workbook of its size is {limit:,.0f} MB",
                size=unpacked / 1e6,
                limit=limit / 1e6,
            )
        self._is_ods = "content.xml" in self._parts
        self._surveys = survey_ods(archive) if archive and self._is_ods else {}
        for name, survey in (self._surveys if archive else survey_xls(path.read_bytes())).items():
            self._refuse_stray_cell(name, survey.rows, survey.columns)
        with path.open("rb") as file:
            self._book = CalamineWorkbook.from_filelike(file)
        self._loaded: dict[str, CalamineSheet] = {}
        self.names = self._book.sheet_names
        self._visible = [
            one.name
            for one in self._book.sheets_metadata
            if one.visible == SheetVisibleEnum.Visible and one.typ == SheetTypeEnum.WorkSheet
        ]

    def _refuse_stray_cell(self, name: str, rows: int, columns: int) -> None:
        """A cell with a value takes at least a byte of the file."""
        if rows * columns > max(_FEW_CELLS, 10 * self._size):
            raise InputError(
                "sheet {name} reaches to row {rows:,} and column {columns:,}, yet is nearly empty; "
                "delete the stray cell out there (Ctrl+End finds it)",
                name=name,
                rows=rows,
                columns=columns,
            )

    def _load(self, name: str) -> CalamineSheet:
        if name not in self._loaded:
            if self._archive and "xl/workbook.xml" in self._parts:
                survey = self._surveys[name] = survey_xlsx(self._archive, name)
                self._refuse_stray_cell(name, survey.rows, survey.columns)
            sheet = self._book.get_sheet_by_name(name, load_merged_cells=not self._is_ods)
            bottom, right = sheet.end or (0, 0)
            self._refuse_stray_cell(name, bottom + 1, right + 1)
            self._loaded[name] = sheet
        return self._loaded[name]

    def find(self, wanted: str) -> str | None:
        """By name, or by number counted from 1."""
        numbered = {str(place): name for place, name in enumerate(self.names, 1)}
        named = {name.strip().casefold(): name for name in self.names}
        return (numbered | named).get(wanted.strip().casefold())

    def _holds(self, name: str, columns: tuple[str, ...]) -> bool:
        head = self._load(name).to_python(nrows=50)
        return set(map(cells.loose_key, columns)) <= {cells.loose_key(cell) for row in head for cell in row}

    def chosen(self, reading: Reading) -> str:
        """The one named; or one with a model's columns, its own first; or the first that is more than a cover page."""
        if reading.sheet is not None:
            if name := self.find(str(reading.sheet)):
                return name
            raise InputError(
                "it has no sheet {wanted!r}; {sheet} takes one of {names}, or its number",
                wanted=reading.sheet,
                sheet=Option("sheet"),
                names=listed(self.names),
            )
        names = sorted(self._visible, key=lambda name: name != reading.remembered("sheet"))
        if reading.names and (name := next((one for one in names if self._holds(one, reading.names)), None)):
            return name
        sizes = {}
        for name in names:
            sheet = self._load(name)
            is_remembered = sheet.height and name == reading.remembered("sheet")
            if is_remembered or (min(sheet.height, sheet.width) > 1 and max(sheet.height, sheet.width) > 4):
                return name
            sizes[name] = sheet.height * sheet.width
        if not any(sizes.values()):
            raise InputError("none of its sheets holds a table")
        return max(sizes, key=sizes.__getitem__)

    def refuse_targets_apart(self, name: str, across: bool) -> None:
        """Another sheet may hold the targets, if it is called so, or is as long and has other columns."""

        def shape(name: str) -> tuple[int, int]:
            sheet = self._load(name)
            return (sheet.width, sheet.height) if across else (sheet.height, sheet.width)

        def words(name: str) -> set[str]:
            return {cell for cell in self._load(name).to_python(nrows=1)[0] if isinstance(cell, str)} - {""}

        length, width = shape(name)
        for other in self._visible:
            try:
                other_length, other_width = shape(other)
            except InputError:  # a fault in a sheet that was not asked for stops nothing
                continue
            if other == name or other_length < 4:
                continue
            shared = len(words(name) & words(other)) > 1
            if _TARGETS.fullmatch(other) or (abs(other_length - length) <= 1 and other_width != width and not shared):
                inputs, targets = (name, other) if _TARGETS.fullmatch(other) or other_width < width else (other, name)
                answers = [Option("sheet", f"{inputs},{targets}"), Option("sheet", inputs)]
                raise Doubt(
                    "sheet {targets} could hold the targets of sheet {inputs}",
                    inputs=inputs,
                    targets=targets,
                    answers=answers,
                )

    def sheet(self, name: str) -> Sheet:
        loaded, survey = self._load(name), self._surveys.get(name, Survey())
        rows: list[Any] = loaded.to_python(skip_empty_area=False, preserve_errors=True)
        for row in rows:
            if CellError in map(type, row):
                row[:] = [cells.ErrorValue(cell.value) if isinstance(cell, CellError) else cell for cell in row]
        for (r, c), formula in survey.uncomputed.items():
            rows.extend([] for _ in range(r + 1 - len(rows)))
            rows[r].extend([""] * (c + 1 - len(rows[r])))
            rows[r][c] = cells.UncomputedFormula(formula)
        merged = survey.merged if self._is_ods else [Range(*a, *b) for a, b in loaded.merged_cell_ranges or []]
        for top, left, bottom, right in merged:
            for row in rows[top + 1 : bottom + 1]:  # a value merged downwards belongs to each of its rows
                if left == right < min(len(row), len(rows[top])):
                    row[left] = rows[top][left]
        remark = Message("sheet {name}", name=name)
        if len(self.names) > 1:
            remark = Message(
                "sheet {name} ({sheet} picks among {count})", name=name, sheet=Option("sheet"), count=len(self.names)
            )
        return Sheet(rows, [remark], {"sheet": name})


@contextmanager
def open_workbook(path: Path, signature: bytes) -> Iterator[Workbook]:
    try:
        if signature == ZIP:
            with ZipFile(path) as archive:
                yield Workbook(path, archive)
        else:
            yield Workbook(path, None)
    except (
        CalamineError,
        BadZipFile,
        zlib.error,
        EOFError,
        ParseError,
        KeyError,
        RuntimeError,
        StopIteration,
    ) as error:
        raise InputError("it is not a workbook that can be opened: {error}", error=error) from None
