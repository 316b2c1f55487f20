"""The files that can be taken away. Each is written to a temporary folder, read back, and gone before it is sent."""

from pathlib import Path
from typing import Any

from halfmoon import checks
from halfmoon.app import repeat
from halfmoon.app.runs import Run
from halfmoon.errors import InputError
from halfmoon.export import FORMATS, export
from halfmoon.model import Model
from halfmoon.tables.writing import Output
from halfmoon.web.uploads import File

MODEL, REPORT = "model.halfmoon", "report.html"


def _formats(model: Any) -> list[str]:
    return list(FORMATS) if isinstance(model, Model) else ["python", "c", "matlab"]


def _files(run: Run) -> dict[str, str]:
    """Each one's file name, by what the page calls it."""
    files = {"model": MODEL}
    if run.outcome and run.source:
        files["report"] = REPORT
        files |= {Path(name).stem.replace("-", "_"): name for name in run.outcome.tables()}
        files["table"] = run.source.files["table"].name
    return files


def offers(run: Run) -> dict[str, Any]:
    return {
        "downloads": [{"what": what, "file": name} for what, name in _files(run).items()],
        "formats": [{"what": what, "file": f"model{FORMATS[what].suffix}"} for what in _formats(run.model)],
        "repeat": run.source and repeat.of_fit(run.source),
    }


def _predictions(run: Run, suffix: str, language: str) -> File:
    if not (run.predicted and run.predicted.output):
        raise InputError("open a table first")
    name = f"{Path(run.predicted.file.name).stem}-predicted{suffix}"
    return File.written_by(run.predicted.output(language).write, name)


def prepare(run: Run, what: str, language: str) -> File:
    model, outcome, files = run.model, run.outcome, _files(run)
    if what == "answers" and run.optimum:
        return File.written_by(Output(None, run.optimum.table(language)).write, "answers.csv")
    checks.choice("what", what, [*files, *_formats(model), "predicted.csv", "predicted.xlsx"])
    if what.startswith("predicted."):
        return _predictions(run, Path(what).suffix, language)
    if what in FORMATS:
        return File.written_by(lambda path: export(model, what, path), f"model{FORMATS[what].suffix}")
    if what == "model" or not (outcome and run.source):
        return File.written_by(model.save, MODEL)
    if what == "table":
        return run.source.files["table"]
    if what != "report":
        return File.written_by(lambda path: outcome.write_tables(path.parent, language), files[what])
    if language not in run.reports:
        run.reports[language] = File.written_by(lambda path: outcome.write_report(path, language), REPORT)
    return run.reports[language]
