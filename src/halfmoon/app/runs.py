"""A fit on a thread of its own, or a model that was opened."""

import threading
import time
import traceback
from contextlib import nullcontext
from typing import Any, Self

from halfmoon.app import explore, predicting
from halfmoon.app.job import JobResult, Preparation, Results, Score
from halfmoon.app.source import Source
from halfmoon.errors import InputError
from halfmoon.messages import Message, Option
from halfmoon.model import Model
from halfmoon.monitor import Cancelled, Monitor
from halfmoon.optimizing import Optimum
from halfmoon.web.uploads import File
from halfmoon.web.wording import complaint, setting, worded


class AppRun:
    def __init__(self, number: int, file_name: str, source: Source | None = None, opened: Any = None) -> None:
        self.number, self.source, self._file_name, self._opened = number, source, file_name, opened
        self.outcome: JobResult | None = None
        self.predicted: predicting.Predicted | None = None  # the last other file
        self.optimum: Optimum | None = None  # and the last answers
        self.reports: dict[str, dict[str, File]] = {}  # by language
        self._scores: list[Score] = []
        self._failure: InputError | None = None
        self._progress = 0.0, Message("getting ready")
        self._began, self._ended = time.monotonic(), 0.0
        self._monitor = Monitor(self._hear)

    @classmethod
    def start(cls, number: int, source: Source) -> Self:
        if not source.plan:
            raise source.doubt or InputError("open a table first")
        run = cls(number, source.files["table"].name, source)
        threading.Thread(target=run._work, args=[source, source.plan], daemon=True).start()
        return run

    def _hear(self, fraction: float, stage: Message) -> None:
        self._progress = fraction, stage

    def _work(self, source: Source, plan: Preparation) -> None:
        test = source.files.get("test")
        try:
            with test.on_disk() if test else nullcontext() as path:
                outcome = plan.carry_out(self._monitor, source.keywords | ({"test": path} if path else {}))
            self._ended, self._scores = time.monotonic(), outcome.scores()
            self.outcome = outcome
        except Cancelled:
            pass
        except InputError as error:
            self._failure = error
        except MemoryError:
            self._failure = InputError("there is not enough memory for this fit. Use fewer rows or columns")
        except Exception as error:  # so that the page does not wait for ever
            traceback.print_exc()
            self._failure = InputError("the fit failed through a fault in halfmoon ({error})", error=repr(error))

    def cancel(self) -> None:
        self._monitor.cancel()

    @property
    def model(self) -> Any:
        """A `Model` or a `SeriesModel`."""
        if not (self.outcome or self._opened):
            raise InputError("that model is not ready")
        return self.outcome.model if self.outcome else self._opened

    def summary(self) -> dict[str, Any]:
        source, outcome, failure, (fraction, stage) = self.source, self.outcome, self._failure, self._progress
        targets = source.plan.targets if source and source.plan else self.model.targets
        settings = source.keywords if source else {}
        if source and "test" in source.files and source.mode == "fit":
            settings["test"] = source.files["test"].name
        return {
            "number": self.number,
            "title": ", ".join(targets[:3]),
            "file": self._file_name,
            "settings": [worded(setting(Option(*one))) for one in settings.items() if one[0] not in ("target", "task")],
            "isOpened": not source,
            "isSeries": source.mode == "forecast" if source else not isinstance(self.model, Model),
            "canExplore": bool(outcome or self._opened) and explore.can_explore(self.model),
            "isRunning": bool(source and not outcome and not failure),
            "failure": failure and complaint(failure),
            "fraction": fraction,
            "stage": worded(stage),
            "seconds": (self._ended or time.monotonic()) - self._began,
            "scores": [
                {"label": worded(one.label), "text": one.text, "remark": one.remark and worded(one.remark)}
                for one in self._scores
            ],
        }

    def details(self) -> dict[str, Any]:
        results = self.outcome.results() if self.outcome else None
        described = None
        if isinstance(self.model, Model):
            described = explore.describe(self.model, results.importance if results else {})
            described["added"] = predicting.added_columns(self.model)
        return {"results": results and _shown(results), "model": described}


def _shown(results: Results) -> dict[str, Any]:
    """The warnings are not repeated among the lines."""
    warnings = list(map(worded, results.warnings))
    lines = [(heading and worded(heading), worded(text)) for heading, text in results.lines]
    return {
        "warnings": warnings,
        "figures": results.figures,
        "importance": list(results.importance.items()),
        "notes": [line for line in lines if line[1] not in warnings],
    }
