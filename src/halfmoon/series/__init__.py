"""Forecasting a series, and simulating a system.

times, calendar, roles, schema   a table, to series on a regular grid
record, patterns                 their gaps, seasons, trend and lags
recurrent, smoothing, direct     the kinds of forecaster; `members` fits them all, and `predictor` blends them
structures, identification       the search for a system's model
backtest, intervals              rolling origins, and the widths that they give
fitting, model, storage, export  the model
evaluation, influence            every number about it
account, report, outputs         its words, its page and its files
"""

from typing import Any

from halfmoon.errors import InputError
from halfmoon.messages import Option
from halfmoon.monitor import Monitor, watching
from halfmoon.options import refuse_unknown, taking
from halfmoon.options.reading import Reading
from halfmoon.options.series import Forecasting
from halfmoon.recipe import Recipe
from halfmoon.series.evaluation import SeriesEvaluation, evaluate_with
from halfmoon.series.fitting import SeriesFitter
from halfmoon.series.model import SeriesModel

__all__ = ["SeriesEvaluation", "SeriesFitter", "SeriesModel", "evaluate_series", "evaluate_with", "fit_series"]


def _fitter(function: str, x: Any, y: Any, options: dict[str, Any]) -> SeriesFitter:
    refuse_unknown(options, function, Forecasting, Reading, Recipe)
    if y is not None and options.get("target") is not None:
        raise InputError("the targets are already given, so leave out {option}", option=Option("target"))
    return SeriesFitter.of(x, options if y is None else options | {"target": y})


@taking(Forecasting, Reading)
def fit_series(x: Any, y: Any = None, *, progress: bool | Monitor = True, **options: Any) -> SeriesModel:
    """Fit a forecaster, or with `simulate` a model of a system. `evaluate_series` also gives its scores.

    `x` is a DataFrame, a column of numbers or the path of a file, and `y` names the columns to forecast.
    Any field of a `Recipe` pins the networks.
    """
    fitter = _fitter("fit_series", x, y, options)
    with watching(progress, "fitting") as monitor:
        return fitter.fit(monitor)[0]


@taking(Forecasting, Reading)
def evaluate_series(x: Any, y: Any = None, *, progress: bool | Monitor = True, **options: Any) -> SeriesEvaluation:
    """As `fit_series`, with the forecast, the scores from rolling origins, and the report."""
    fitter = _fitter("evaluate_series", x, y, options)
    with watching(progress, "fitting") as monitor:
        return evaluate_with(fitter, monitor)
