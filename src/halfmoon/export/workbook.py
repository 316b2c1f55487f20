"""A model as an Excel workbook: live formulas, and no macros.

Row r of the sheet Working computes row r of the sheet Predict. They find each other by INDEX and ROW, so that cutting,
inserting or deleting cells never sets a prediction beside another row. A user's text is only ever a cell's value.
"""

from io import BytesIO
from typing import Any, NamedTuple

import numpy as np
import xlsxwriter
from xlsxwriter.utility import xl_col_to_name

from halfmoon.errors import InputError
from halfmoon.export.cells import IS_USED, WEIGHTS, Row, number
from halfmoon.messages import Message, Option, amount
from halfmoon.model import Model
from halfmoon.model.heads import Classes, Head, Quantities
from halfmoon.model.schema import UNSEEN, Category, Column, Quantity
from halfmoon.model.transforms import FLAT
from halfmoon.program import trace
from halfmoon.tables import cells

PREDICT, ABOUT, WORKING, LABELS = "Predict", "About", "Working", "Labels"
USUAL_FORMULAS, MOST_FORMULAS = 250_000, 2_000_000
_FEWEST_ROWS, _MOST_USUAL_ROWS = 20, 1000
_1970 = 25569  # as a spreadsheet counts days
_DAY = 86400  # seconds


def _beside(sheet: str, letters: str) -> str:
    return f"INDEX({sheet}!${letters}:${letters},ROW())"


def _write(sheet: Any, row: int, column: int, cell: Any, style: Any = None) -> None:
    """Text is never taken for a formula or a link."""
    if isinstance(cell, str):
        sheet.write_string(row, column, cell, style)
    else:
        sheet.write(row, column, cell, style)


def _has_range(column: Column) -> bool:
    return isinstance(column, Quantity) and column.high < FLAT


class _Unit(NamedTuple):
    """A model's value is (cell - origin) * scale."""

    form: str = "General"
    origin: int = 0
    scale: int = 1


def _unit(column: Column) -> _Unit:
    if column.kind == "date":
        return _Unit("yyyy-mm-dd", origin=_1970)
    return _Unit("[h]:mm:ss", scale=_DAY) if isinstance(column, Quantity) and column.is_duration else _Unit()


class _Calculator:
    """The formulas of one row of Working. `shown` has the address for each heading of Predict after the inputs."""

    def __init__(self, model: Model, language: str) -> None:
        self.row, self.lists, self._language = Row(), list[tuple[Any, ...]](), language
        self.choices: dict[int, str] = {}  # the range that holds an input's labels
        row, schema, head = self.row, model.schema, model.head
        typed = [_beside(PREDICT, xl_col_to_name(c)) for c in range(len(schema.columns))]
        texts = [row.cell(f'IFERROR(TRIM({one}&""),"?")') for one in typed]
        values = [row.cell(self._value(c, one, typed[c], texts[c])) for c, one in enumerate(schema.columns)]
        is_empty = row.cell(f"SUMPRODUCT(LEN({texts[0]}:{texts[-1]}))=0")
        numbers = [c for c, one in enumerate(schema.columns) if isinstance(one, Quantity)]
        unread = self._names({c: f'AND({texts[c]}<>"",ISERROR({values[c]}))' for c in numbers})
        row.formulas[0] = f'AND(NOT({is_empty}),{unread}="")'

        results = row.run(model.program(), values)
        if isinstance(head, Classes):
            votes = row.span([f"{one}*{number(weight)}" for one, weight in zip(results, head.weights, strict=True)])
            named = f"INDEX({self._list(head.column.labels)},MATCH(MAX({votes}),{votes},0))"
            shown = {f"predicted {head.names[0]}": named}
            shown |= {f"probability {label}": one for label, one in zip(head.labels, results, strict=True)}
        else:
            shown = {f"predicted {name}": one for name, one in zip(head.names, results, strict=True)}
        self.shown = {heading: row.cell(f'IF({IS_USED},{one},"")') for heading, one in shown.items()}

        given = row.run(trace(lambda values: schema.inputs(values).given, len(values)), values)
        refusal = self._said(Message("not a number: {names}", names="\0"), unread)
        cautions = self._cautions(schema.columns, given)
        self.shown["caution"] = row.cell(f'IF({is_empty},"",MID(IF({IS_USED},{cautions},{refusal}),3,9999))')

    def _list(self, labels: tuple[Any, ...]) -> str:
        """Puts labels in a column of their sheet, and gives the range."""
        self.lists.append(labels)
        letters = xl_col_to_name(len(self.lists) - 1)
        return f"{LABELS}!${letters}$1:${letters}${len(labels)}"

    def _value(self, c: int, column: Column, typed: str, text: str) -> str:
        if isinstance(column, Quantity):
            unit = _unit(column)
            value = f"{typed}-{unit.origin}" if unit.origin else typed
            if unit.scale != 1:  # a time is a fraction of a day, which must not round to just outside its range
                value = f"ROUND({typed}*{unit.scale},6)"
            return f"IF(ISNUMBER({typed}),{value},NA())"
        if not column.labels:
            return f'IF({text}="",NA(),{UNSEEN})'
        # MATCH would take * and ? for wildcards. As in predict, case and a number's spelling count only if they must.
        self.choices[c] = labels = self._list(column.labels)
        numbers = [cells.number(label, ".") if isinstance(label, str) else None for label in column.labels]
        loose = self._list(
            tuple(label if one is None else one for label, one in zip(column.labels, numbers, strict=True))
        )
        exact = self.row.cell(f'SUMPRODUCT(MAX(EXACT(TRIM({labels}&""),{text})*ROW({labels})))')
        alike = f'EXACT(UPPER(TRIM({loose}&"")),UPPER({text}))'
        nearly = f"IF(SUMPRODUCT(1*{alike})=1,SUMPRODUCT({alike}*ROW({loose})),0)"
        return f'IF({text}="",NA(),IF({exact}>0,{exact},{nearly})-1)'

    def _names(self, tests: dict[int, str]) -> str:
        """The address of ", a, b": the inputs whose test holds."""
        return self.row.joined([f'IF(IFERROR({test},FALSE),", "&{ABOUT}!$A${c + 2},"")' for c, test in tests.items()])

    def _said(self, message: Message, names: str) -> str:
        """ "; " and the message, if there are any names to stand for its null character."""
        before, after = message.worded(self._language).split("\0")
        return f'IF({names}="","","; {before}"&MID({names},3,9999)&"{after}")'

    def _cautions(self, columns: tuple[Column, ...], given: list[str]) -> str:
        outside, unseen = {}, {}
        blank = {c: f"ISERROR({one})" for c, one in enumerate(given)}
        for c, column in enumerate(columns):
            if isinstance(column, Category):
                unseen[c] = f"{given[c]}={UNSEEN}"
                if column.blank_is_label:
                    del blank[c]
            else:
                outside[c] = f"OR({given[c]}<{number(column.low)},{given[c]}>{number(column.high)})"
        parts = [
            self._said(Message("outside the training range: {names}", names="\0"), self._names(outside)),
            self._said(Message("filled in: {names}", names="\0"), self._names(blank)),
            self._said(Message("unseen category: {names}", names="\0"), self._names(unseen)),
        ]
        return "&".join(parts)


class _Book:
    def __init__(self, book: Any, model: Model, calculator: _Calculator, rows: int, language: str) -> None:
        self._book, self._model, self._calculator, self._rows, self._language = book, model, calculator, rows, language
        self._heading = book.add_format({"bold": True, "text_wrap": True, "align": "center", "bottom": 1})

    def _typical(self) -> list[float]:
        return [
            float(np.argmax(one.shares or [1])) if isinstance(one, Category) else one.fill
            for one in self._model.schema.columns
        ]

    def predict(self, sheet: Any) -> None:
        """The first row holds typical inputs, and its results are stored too, for viewers that do not calculate."""
        model, shown, typical = self._model, self._calculator.shown, self._typical()
        example = model.frame(np.array([typical]), language=self._language).to_dict("records")[0] | {"caution": ""}
        for c, heading in enumerate([*model.inputs, *shown]):
            sheet.write_string(0, c, heading, self._heading)
            sheet.set_column(c, c, 60 if c == len(model.inputs) + len(shown) - 1 else np.clip(len(heading) + 3, 12, 26))
        styles = [self._input_style(c, sheet) for c in range(len(model.inputs))]
        caution = self._book.add_format({"font_color": "#b04a00", "indent": 1})
        styles += [*(self._book.add_format({"bold": True, "num_format": one}) for one in _forms(model.head)), caution]
        for r in range(1, self._rows + 1):
            for c, column in enumerate(model.schema.columns):
                _write(sheet, r, c, _cell(column, typical[c]) if r == 1 else None, styles[c])
            for c, (heading, address) in enumerate(shown.items(), len(model.inputs)):
                text = _beside(WORKING, address.format(row=""))
                sheet.write_formula(r, c, text, styles[c], example[heading] if r == 1 else "")
        end = Message("The formulas end here, after {rows:,} rows; see the sheet About.", rows=self._rows)
        sheet.write_string(self._rows + 1, len(model.inputs), end.worded(self._language), caution)
        sheet.freeze_panes(1, 0)

    def _input_style(self, c: int, sheet: Any) -> Any:
        """Also offers the input's labels, or shows its range, when one of its cells is chosen."""
        column, style = self._model.schema.columns[c], {"bg_color": "#fff8e1", "border": 1, "border_color": "#dddddd"}
        place = 1, c, self._rows, c
        if c in self._calculator.choices:
            rule = {"validate": "list", "source": f"={self._calculator.choices[c]}", "show_error": False}
            sheet.data_validation(*place, rule)
        elif isinstance(column, Quantity) and _unit(column) == _Unit() and _has_range(column):
            hint = Message("{low} to {high}", low=amount(column.low, 6), high=amount(column.high, 6))
            sheet.data_validation(*place, {"validate": "any", "input_message": hint.worded(self._language)})
        if isinstance(column, Category) and any(isinstance(label, str) for label in column.labels):
            style["num_format"] = "@"  # so that 007 and 1-2 stay as they are typed
        return self._book.add_format({"num_format": _unit(column).form} | style)

    def about(self, sheet: Any) -> None:
        headings = Message("Input"), Message("Lowest"), Message("Highest"), Message("A blank counts as")
        sheet.set_column(0, len(headings) - 1, 22)
        for c, heading in enumerate(headings):
            sheet.write_string(0, c, heading.worded(self._language), self._heading)
        for r, column in enumerate(self._model.schema.columns, 1):
            sheet.write_string(r, 0, column.name)
            if isinstance(column, Quantity) and _has_range(column):
                style = self._book.add_format({"num_format": _unit(column).form, "align": "center"})
                for c, value in enumerate((column.low, column.high, column.fill), 1):
                    _write(sheet, r, c, _cell(column, value), style)
        notes = [
            Message("A model exported by halfmoon. Type or paste inputs into the shaded cells of the sheet Predict."),
            Message("The other sheets hold its arithmetic. There are no macros."),
            Message("For more rows, fill the last row of formulas down, on both Predict and Working."),
            Message(
                "Each input is checked against its own range. An unusual combination of usual inputs gets no caution."
            ),
        ]
        for r, note in enumerate(notes, len(self._model.inputs) + 2):
            sheet.write_string(r, 0, note.worded(self._language))

    def working(self, sheet: Any) -> None:
        formulas = [text.split("{row}") for text in self._calculator.row.formulas]
        for r in range(1, self._rows + 1):
            own = str(r + 1)
            for c, parts in enumerate(formulas):
                sheet.write_formula(r, c, own.join(parts), None, "")  # with no stored value, it must be calculated

    def weights(self, sheet: Any) -> None:
        for r, line in enumerate(line for layer in self._calculator.row.layers for line in layer.tolist()):
            for c, weight in enumerate(line):
                sheet.write_number(r, c, weight)

    def labels(self, sheet: Any) -> None:
        lists = self._calculator.lists
        for r in range(max(map(len, lists), default=0)):
            for c, labels in enumerate(lists):
                _write(sheet, r, c, labels[r] if r < len(labels) else None)


def _forms(head: Head) -> list[str]:
    """How each result is shown: a quantity to five figures of the largest."""
    if isinstance(head, Classes):
        return ["General", *["0.000"] * len(head.labels)]
    assert isinstance(head, Quantities)
    sizes = [max(-one.low, one.high) for one in head.columns]
    return [f"{0:.{max(4 - int(np.floor(np.log10(one))), 0)}f}" if 1e-4 < one < 1e12 else "General" for one in sizes]


def _cell(column: Column, value: float) -> Any:
    if isinstance(column, Category):
        return column.labels[int(value)] if column.labels else None
    return value / _unit(column).scale + _unit(column).origin


def workbook_bytes(model: Model, rows: int | None, language: str) -> bytes:
    calculator = _Calculator(model, language)
    width = len(calculator.row.formulas)
    rows = rows or int(np.clip(USUAL_FORMULAS // width // 10 * 10, _FEWEST_ROWS, _MOST_USUAL_ROWS))
    if rows * width > MOST_FORMULAS:
        problem = (
            "this model takes {width:,} formulas for each row, and a workbook may have {most:,}; pass {rows} or fewer"
        )
        raise InputError(problem, width=width, most=MOST_FORMULAS, rows=Option("rows", MOST_FORMULAS // width))
    content = BytesIO()
    with xlsxwriter.Workbook(content, {"constant_memory": True}) as workbook:
        book = _Book(workbook, model, calculator, rows, language)
        sheets = {
            PREDICT: book.predict,
            ABOUT: book.about,
            WORKING: book.working,
            WEIGHTS: book.weights,
            LABELS: book.labels,
        }
        for name, fill in sheets.items():
            fill(workbook.add_worksheet(name))
    return content.getvalue()
