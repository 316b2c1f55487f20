"""The files that can be taken away. Each is written to a temporary folder, read back, and gone before it is sent."""

import shutil
from pathlib import Path
from typing import Any

from halfmoon import checks
from halfmoon.app import repeat
from halfmoon.app.job import JobResult
from halfmoon.app.runs import AppRun
from halfmoon.errors import InputError
from halfmoon.evaluation.outputs import MODEL, REPORT
from halfmoon.export import FORMATS, export
from halfmoon.model import Model
from halfmoon.tables.writing import Output
from halfmoon.web.uploads import File, scratch_folder

_FIGURES = "figures.zip"


def _formats(model: Any) -> list[str]:
    return list(FORMATS) if isinstance(model, Model) else ["python", "c", "matlab"]


def _files(run: AppRun) -> dict[str, str]:
    """Each one's file name, by what the page calls it."""
    if not (run.outcome and run.source):
        return {"model": MODEL}
    return {Path(name).stem: name for name in [*run.outcome.files(), _FIGURES]} | {
        "table": run.source.files["table"].name
    }


def offers(run: AppRun) -> dict[str, Any]:
    return {
        "downloads": [{"what": what, "file": name} for what, name in _files(run).items()],
        "formats": [{"what": what, "file": f"model{FORMATS[what].suffix}"} for what in _formats(run.model)],
        "repeat": run.source and repeat.of_fit(run.source),
    }


def _predictions(run: AppRun, suffix: str, language: str) -> File:
    if not (run.predicted and run.predicted.output):
        raise InputError("open a table first")
    name = f"{Path(run.predicted.file.name).stem}-predicted{suffix}"
    return File.written_by(run.predicted.output(language).write, name)


def _report(outcome: JobResult, language: str) -> dict[str, File]:
    """The page, and the folder of figures that is written beside it."""
    with scratch_folder() as folder:
        outcome.write_report(folder / REPORT, language)
        shutil.make_archive(str(folder / "figures"), "zip", folder / "figures")
        return {Path(name).stem: File(name, (folder / name).read_bytes()) for name in (REPORT, _FIGURES)}


def prepare(run: AppRun, what: str, language: str) -> File:
    model, outcome, files = run.model, run.outcome, _files(run)
    if what == "answers" and run.optimum:
        return File.written_by(Output(None, run.optimum.table(language)).write, "answers.csv")
    checks.choice("what", what, [*files, *_formats(model), "predicted.csv", "predicted.xlsx"])
    if what.startswith("predicted."):
        return _predictions(run, Path(what).suffix, language)
    if what in FORMATS:
        return File.written_by(
            lambda path: export(model, what, path, language=language), f"model{FORMATS[what].suffix}"
        )
    if what == "model" or not (outcome and run.source):
        return File.written_by(model.save, MODEL)
    if what == "table":
        return run.source.files["table"]
    if what not in ("report", "figures"):
        return File.written_by(lambda path: outcome.write_tables(path.parent, language), files[what])
    if language not in run.reports:
        run.reports[language] = _report(outcome, language)
    return run.reports[language][what]
