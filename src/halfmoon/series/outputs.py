"""The files that a forecast leaves in its folder."""

from pathlib import Path

from halfmoon.evaluation.outputs import HELD_OUT, MODEL, REPORT
from halfmoon.series.evaluation import SeriesEvaluation
from halfmoon.series.fitting import SeriesFitter
from halfmoon.series.model import dated_output

__all__ = ["FORECAST", "HELD_OUT", "MODEL", "REPORT", "file_names", "write_tables"]

FORECAST = "forecast.csv"


def file_names(fitter: SeriesFitter) -> list[str]:
    has_forecast = fitter.has_future or fitter.plan.options.simulate
    return [FORECAST, HELD_OUT, MODEL, REPORT] if has_forecast else [HELD_OUT, MODEL, REPORT]


def write_tables(evaluation: SeriesEvaluation, folder: Path, language: str = "en") -> None:
    """A system with no rows waiting has its run over the held-out rows as its forecast."""
    model, table = evaluation.model, evaluation.fitter.table
    dated_output(evaluation.held_out).write(folder / HELD_OUT)
    if future := evaluation.fitter.future:
        model.forecast(future, evaluation.level, language).output(table).write(folder / FORECAST)
    elif not model.horizon:
        dated_output(evaluation.held_out).write(folder / FORECAST)
