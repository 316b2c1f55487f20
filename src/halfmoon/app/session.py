"""One browser tab's work: its table and its runs. Each of `_COMMANDS` is a method, and a request holds its keywords."""

import itertools
import threading
from typing import Any

from halfmoon import checks, examples
from halfmoon.app import downloads, explore, optimising, predicting
from halfmoon.app.runs import AppRun
from halfmoon.app.sheet import describe
from halfmoon.app.source import JOBS, PLACES, Source
from halfmoon.errors import InputError
from halfmoon.fitting import fit
from halfmoon.loading import load
from halfmoon.messages import LANGUAGES
from halfmoon.model import Model
from halfmoon.monitor import Monitor
from halfmoon.optimizing import find_optimum
from halfmoon.options.optimizing import Optimizing
from halfmoon.web import forms
from halfmoon.web.uploads import File

MAX_UPLOAD_BYTES = 100_000_000
MAX_RUNS = 30

Reply = dict[str, Any]

_TABLE_COMMANDS = ("state", "open_table", "open_example", "close_file", "options", "role", "mode", "fit")
_RUN_COMMANDS = ("runs", "open_model", "remove", "details", "profile", "contour", "optimise", "download")
_COMMANDS = (*_TABLE_COMMANDS, *_RUN_COMMANDS, "predict_rows", "predict_file", "predict_again")


class Session:
    def __init__(self) -> None:
        self._source: Source | None = None
        self._runs: dict[int, AppRun] = {}
        self._numbers = itertools.count(1)
        self._turn = threading.Lock()  # changes to the table build on one another

    @property
    def has_work(self) -> bool:
        return bool(self._source or self._runs)

    def close(self) -> None:
        for run in self._runs.values():
            run.cancel()

    def answer(self, command: str, request: dict[str, Any]) -> Reply | File:
        method = getattr(self, checks.choice("command", command, _COMMANDS))
        if command not in _TABLE_COMMANDS:
            return method(**request)  # type: ignore[no-any-return]
        with self._turn:
            return method(**request)  # type: ignore[no-any-return]

    def _opened(self) -> Source:
        if not self._source:
            raise InputError("open a table first")
        return self._source

    def _run(self, number: int) -> AppRun:
        if number not in self._runs:
            raise InputError("that model has been removed")
        return self._runs[number]

    def _table_model(self, number: int) -> Model:
        model = self._run(number).model
        if not isinstance(model, Model):
            raise InputError("this needs a model of a table, not of a series")
        return model

    def _show(self, source: Source) -> Reply:
        self._source = source
        return self.state()

    def _add(self, run: AppRun) -> Reply:
        self._runs[run.number] = run
        return self.runs()

    def _next_number(self) -> int:
        if len(self._runs) >= MAX_RUNS:
            raise InputError("a tab keeps {limit} models. Remove one first", limit=MAX_RUNS)
        return next(self._numbers)

    def state(self) -> Reply:
        return {"source": self._source and describe(self._source)} | self.runs()

    def open_table(self, file: File, place: str) -> Reply:
        """A new table starts with no options: those of the last one could misread it."""
        if checks.choice("place", place, PLACES) == "table":
            return self._show(Source.read({"table": file}, "fit", {}))
        return self._show(self._opened().with_file(place, file))

    def open_example(self, name: str, language: str) -> Reply:
        table = examples.EXAMPLES[checks.choice("name", name, examples.EXAMPLES)]()
        text = (examples.in_chinese(table) if language == "zh" else table).to_csv(index=False)
        file = File(f"{name}.csv", text.encode("utf-8-sig"))
        return self._show(Source.read({"table": file}, "forecast" if name == "electricity" else "fit", {}))

    def close_file(self, place: str) -> Reply:
        return self._show(self._opened().with_file(checks.choice("place", place, PLACES[1:]), None))

    def options(self, values: dict[str, Any]) -> Reply:
        return self._show(self._opened().with_options(values))

    def role(self, place: int, role: str) -> Reply:
        return self._show(self._opened().with_role(place, role))

    def mode(self, mode: str) -> Reply:
        return self._show(self._opened().with_mode(checks.choice("mode", mode, JOBS)))

    def fit(self) -> Reply:
        return self._add(AppRun.start(self._next_number(), self._opened()))

    def runs(self) -> Reply:
        return {"runs": [run.summary() for run in list(self._runs.values())]}

    def open_model(self, file: File) -> Reply:
        with file.on_disk() as path:
            model = load(path)
        return self._add(AppRun(self._next_number(), file.name, opened=model))

    def remove(self, run: int) -> Reply:
        """Which also cancels it."""
        if removed := self._runs.pop(run, None):
            removed.cancel()
        return self.runs()

    def details(self, run: int) -> Reply:
        """What does not change once a run has finished, and the last file that it predicted."""
        one = self._run(run)
        return one.details() | downloads.offers(one) | {"predicted": one.predicted and one.predicted.describe()}

    def profile(self, run: int, point: list[float], shown: list[int]) -> Reply:
        return explore.profile(self._table_model(run), point, shown)

    def contour(self, run: int, point: list[float], pair: list[int], output: int) -> Reply:
        return explore.contour(self._table_model(run), point, pair, output)

    def optimise(self, run: int, values: dict[str, Any]) -> Reply:
        model, keywords = self._table_model(run), forms.keywords(values, Optimizing)
        self._run(run).optimum = optimum = find_optimum(model, **keywords)
        return optimising.describe(optimum, keywords)

    def predict_rows(self, run: int, rows: list[tuple[int, list[str]]]) -> Reply:
        return predicting.typed_rows(self._table_model(run), dict(rows))

    def predict_file(self, run: int, file: File, values: dict[str, Any] | None = None) -> Reply:
        one = self._run(run)
        one.predicted = predicting.Predicted.of(one.model, file, values or {})
        return one.predicted.describe()

    def predict_again(self, run: int, values: dict[str, Any]) -> Reply:
        if not (predicted := self._run(run).predicted):
            raise InputError("open a table first")
        return self.predict_file(run, predicted.file, values)

    def download(self, run: int, what: str, language: str = "en") -> File:
        return downloads.prepare(self._run(run), what, checks.choice("language", language, LANGUAGES))


def warm_up(monitor: Monitor) -> None:
    """Load or compile the kernels of a fit while the user is still choosing a file."""
    table = examples.concrete(40)
    fit(table, effort="quick", progress=monitor).predict(table)
