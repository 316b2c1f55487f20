"""Every number about a fitted series model. The report, the terminal and the browser only show them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from halfmoon.checks import Array
from halfmoon.files import PathLike
from halfmoon.messages import Message
from halfmoon.monitor import Monitor
from halfmoon.series.backtest import Backtest
from halfmoon.series.fitting import SeriesFitter
from halfmoon.series.influence import influences
from halfmoon.series.model import Forecast, SeriesModel
from halfmoon.series.patterns import autocorrelation


@dataclass(frozen=True, eq=False)
class TargetScores:
    """For one target. `scores` and `by_step` cover "model" and then each baseline, on the same rows."""

    target: str
    scores: dict[str, dict[str, float]]  # mae and rmse; and mape, if every true value is positive
    origins: int
    held_out: pd.DataFrame  # the time and the series; then origin, steps ahead, actual and predicted
    by_step: pd.DataFrame  # the MAE at each step ahead
    autocorrelation: Array  # of the residuals, from lag 1
    chance: float  # that of white noise stays within this at 19 lags of 20
    influences: pd.DataFrame  # column, lag and influence, the greatest first
    shares: dict[str, float]  # each member's mean weight, the greatest first

    @property
    def better_baselines(self) -> list[str]:
        """Those whose MAE is no greater than the model's, the best first."""
        errors = {name: scores["mae"] for name, scores in self.scores.items()}
        ours = errors.pop("model")
        return sorted((name for name in errors if errors[name] <= ours * (1 + 1e-9)), key=errors.__getitem__)


@dataclass(frozen=True, eq=False, repr=False)
class SeriesEvaluation:
    model: SeriesModel
    fitter: SeriesFitter
    history: pd.DataFrame  # the time and the series of each step of the past; then its targets
    ahead: Forecast | None  # None if it needs inputs that the table does not give
    outcomes: list[TargetScores]

    def __repr__(self) -> str:
        errors = "; ".join(f"{one.target}: MAE {one.scores['model']['mae']:.4g}" for one in self.outcomes)
        return f"<SeriesEvaluation of {errors}>"

    @property
    def level(self) -> float:
        return self.fitter.plan.options.level

    @property
    def scores(self) -> dict[str, dict[str, dict[str, float]]]:
        """By target."""
        return {one.target: one.scores for one in self.outcomes}

    @property
    def forecast(self) -> pd.DataFrame | None:
        """As `predict_frame` gives it."""
        return None if self.ahead is None else self.ahead.dated

    @property
    def held_out(self) -> pd.DataFrame:
        """Every forecast that was scored."""
        if len(self.outcomes) == 1:
            return self.outcomes[0].held_out
        return pd.concat(
            [one.held_out.assign(**{"forecast of": one.target}) for one in self.outcomes], ignore_index=True
        )

    def summary(self) -> dict[str, Any]:
        """Fit for JSON."""
        model, parts = self.model, ("scores", "origins", "better_baselines", "shares")
        return {
            "time": list(model.schema.time.parts.values()),
            "step": str(model.schema.calendar.describe()),
            "rows": len(self.history),
            "horizon": model.horizon,
            "seasons": model.seasons,
            "lags": model.lags,
            "known": model.known,
            "by_target": {one.target: {part: getattr(one, part) for part in parts} for one in self.outcomes},
            "notices": list(map(str, self.fitter.notices)),
        }

    def write_report(self, path: PathLike, language: str = "en") -> None:
        from halfmoon.series.report import write_report  # Matplotlib is slow to import

        write_report(self, Path(path), language)


def evaluate_with(fitter: SeriesFitter, monitor: Monitor) -> SeriesEvaluation:
    model, backtests = fitter.fit(monitor.part(0, 0.97))
    monitor.show(0.97, Message("finding the lags that matter"))
    record = fitter.placed.record.past()
    places = model.schema.places(fitter.placed._replace(record=record), np.arange(len(record)))
    outcomes = []
    for backtest in backtests:
        for k, influence in enumerate(influences(backtest.predictor, record, model.schema.columns)):
            truth = record.values[:, backtest.predictor.targets[k]]
            outcomes.append(_outcome(model, backtest, k, truth, places, influence))
    history = pd.concat([places, pd.DataFrame(record.values[:, : record.targets], columns=model.targets)], axis=1)
    future = fitter.future
    ahead = None if future is None else model.forecast(future, fitter.plan.options.level)
    return SeriesEvaluation(model, fitter, history, ahead, outcomes)


def _scores(actual: Array, predicted: Array) -> dict[str, float]:
    misses = np.abs(predicted - actual)
    scores = {"mae": float(misses.mean()), "rmse": float(np.sqrt(np.square(misses).mean()))}
    return scores | ({"mape": float((misses / actual).mean())} if (actual > 0).all() else {})


def _outcome(
    model: SeriesModel, backtest: Backtest, k: int, truth: Array, places: pd.DataFrame, influence: pd.DataFrame
) -> TargetScores:
    """Of the backtest's kth target."""
    rows, steps, target = backtest.windows.rows(), backtest.windows.steps(), backtest.predictor.targets[k]
    is_scored = backtest.is_scored & ~np.isnan(truth[rows])
    rows, steps = rows[is_scored], steps[is_scored]
    runs = {"model": np.maximum(backtest.predicted, model.floors()[target])} | backtest.baselines
    forecasts = pd.DataFrame({name: run[is_scored, k] for name, run in runs.items()})
    origins = places.iloc[:, 0].array[rows - steps - 1]
    columns = {"origin": origins, "steps ahead": steps + 1, "actual": truth[rows], "predicted": forecasts["model"]}
    residuals, seasons = backtest.residuals[:, k], backtest.predictor.pattern.seasons
    count = max(int((~np.isnan(residuals)).sum()), 2)
    longest = min(max(30, 2 * min(seasons, default=0)), count // 2, 200)
    weights = {name: float(shares.mean()) for name, shares in backtest.predictor.weights.items()}
    return TargetScores(
        target=model.targets[target],
        scores={name: _scores(truth[rows], forecasts[name].to_numpy()) for name in runs},
        origins=len(np.unique(rows - steps)),
        held_out=pd.concat([places.iloc[rows].reset_index(drop=True), pd.DataFrame(columns)], axis=1),
        by_step=forecasts.sub(truth[rows], axis=0).abs().groupby(steps + 1).mean(),
        autocorrelation=autocorrelation(residuals, longest)[1:],
        chance=float(1.96 / np.sqrt(count)),
        influences=influence,
        shares=dict(sorted(weights.items(), key=lambda pair: -pair[1])),
    )
