"""Forecasting a series: the columns' roles beforehand, and the scores and figures afterwards."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from halfmoon.app.explore import plain
from halfmoon.app.job import MOST_FIGURES, AppJob, JobResult, Preparation, Results, Score, Values, label_of, spelled
from halfmoon.checks import Array
from halfmoon.messages import Message, listed
from halfmoon.monitor import Monitor
from halfmoon.options.reading import Reading
from halfmoon.options.series import Forecasting
from halfmoon.recipe import Recipe
from halfmoon.series import SeriesEvaluation, SeriesFitter, SeriesModel, account, evaluate_with, outputs
from halfmoon.series.model import Forecast
from halfmoon.tables import cells
from halfmoon.tables.table import Table
from halfmoon.web.wording import labelled

_FEWEST_PAST, _MOST_STEPS = 60, 2000


def _times(places: pd.DataFrame) -> tuple[Array, bool]:
    """As numbers, and whether they are days since 1970."""
    times = places.iloc[:, 0]
    if isinstance(times.dtype, pd.PeriodDtype):
        times = times.dt.to_timestamp()
    if times.dtype.kind == "M":
        return cells.days_since_1970(times.dt.tz_localize(None)), True
    return times.to_numpy(float), False


def _of_series(frame: pd.DataFrame, labels: pd.Series) -> Array:
    """Which rows belong to the series that has these labels. A frame's first column is the time."""
    return np.asarray((frame.iloc[:, 1 : 1 + len(labels)].to_numpy() == labels.to_numpy()).all(axis=1))


def figure(name: str, target: int, history: pd.DataFrame, ahead: Forecast, level: float) -> dict[str, Any]:
    """The first series' forecast, after the end of its past."""
    labels = ahead.places.iloc[0, 1:]
    is_shown = _of_series(ahead.places, labels)
    times, is_date = _times(ahead.places[is_shown][:_MOST_STEPS])
    values, low, high = ahead.frame[is_shown].iloc[:_MOST_STEPS, 3 * target : 3 * target + 3].to_numpy(float).T
    past = history[_of_series(history, labels)].tail(min(max(6 * len(times), _FEWEST_PAST), _MOST_STEPS))
    return {
        "kind": "forecast",
        "name": ", ".join(map(str, [name, *labels])),
        "isDate": is_date,
        "level": level,
        "past": {"times": plain(_times(past)[0]), "values": plain(past[name].to_numpy(float))},
        "ahead": {"times": plain(times), "values": plain(values), "low": plain(low), "high": plain(high)},
    }


@dataclass(frozen=True, eq=False)
class Forecasted(JobResult):
    evaluation: SeriesEvaluation
    model: SeriesModel

    def scores(self) -> list[Score]:
        found, outcomes = [], self.evaluation.outcomes
        for outcome in outcomes[:MOST_FIGURES]:
            ours = outcome.scores["model"]
            best = min(list(outcome.scores)[1:], key=lambda name: outcome.scores[name]["mae"])
            for measure in ours if len(outcomes) == 1 else ["mae"]:
                label = label_of(measure, outcome.target, len(outcomes))
                remark = labelled(account.NAMES[best], spelled(measure, outcome.scores[best][measure]))
                found.append(Score(label, spelled(measure, ours[measure]), remark))
        return found

    def _test_run(self, target: int) -> dict[str, Any]:
        """The first series' held-out rows, each by its first forecast."""
        outcome = self.evaluation.outcomes[target]
        labels = outcome.held_out.iloc[0, 1 : 1 + len(self.model.schema.group)]
        rows = outcome.held_out[_of_series(outcome.held_out, labels)]
        rows = rows.drop_duplicates(rows.columns[0]).sort_values(rows.columns[0]).head(_MOST_STEPS)
        times, is_date = _times(rows)
        past, ahead = ({"times": plain(times), "values": plain(one)} for one in rows.iloc[:, -2:].to_numpy(float).T)
        return {"kind": "forecast", "name": outcome.target, "isDate": is_date, "past": past, "ahead": ahead}

    def results(self) -> Results:
        evaluation, targets = self.evaluation, self.model.targets[:MOST_FIGURES]
        if ahead := evaluation.ahead:
            figures = [figure(name, k, evaluation.history, ahead, evaluation.level) for k, name in enumerate(targets)]
        else:
            figures = [self._test_run(k) for k in range(len(targets))]
        return Results(list(account.verdicts(evaluation)), figures, {}, list(account.results(evaluation)))

    def files(self) -> list[str]:
        return outputs.file_names(self.evaluation.fitter)

    def write_tables(self, folder: Path, language: str) -> None:
        outputs.write_tables(self.evaluation, folder, language)

    def write_report(self, path: Path, language: str) -> None:
        self.evaluation.write_report(path, language)


class SeriesJob(AppJob):
    kinds = (Recipe, Forecasting, Reading)
    main = ("horizon", "simulate", "effort")
    role_options: ClassVar = {
        **{"target": "target", "also": "target", "known": "known", "past": "known"},
        **{"time": "time", "group": "group", "ignore": "ignore"},
    }
    python = (
        "result = hm.evaluate_series({arguments})\n"
        "print(result.forecast)\n"
        'result.model.save("model.halfmoon")\n'
        'result.write_report("report.html")\n'
    )

    def plan(self, table: Table, keywords: Values) -> Preparation:
        fitter = SeriesFitter.of(table, keywords)
        schema = fitter.schema

        def carry_out(monitor: Monitor, latest: Values) -> Forecasted:
            evaluation = evaluate_with(fitter, monitor)
            return Forecasted(evaluation, evaluation.model)

        columns = {"target": schema.targets, "group": schema.group, "time": schema.time.names}
        columns |= {"known": [one.name for one in schema.known], "past": [one.name for one in schema.past]}
        roles = dict.fromkeys(table.names, "ignore") | {name: role for role, names in columns.items() for name in names}
        targets = listed(schema.targets, 3)
        if fitter.plan.options.simulate:
            summary = Message("Simulate {targets} from {inputs}", targets=targets, inputs=listed(columns["known"], 3))
        else:
            template = "Forecast {targets} for the next {horizon:,} × {step}"
            summary = Message(template, targets=targets, horizon=fitter.plan.horizon, step=schema.calendar.describe())
        return Preparation(summary, schema.targets, roles, {}, fitter.notices, carry_out)

    def roles_for(self, kind: str, is_only_target: bool) -> list[str]:
        if is_only_target:
            return ["target"]
        inputs = {"number": ["known", "past", "target", "also"], "text": ["known", "past"]}.get(kind, [])
        return [*inputs, "time", "group", "ignore"]

    def assign(self, values: Values, name: str, role: str, before: Preparation | None) -> Values:
        if role in ("known", "past") and before:
            values = values | {"known": [one for one, its in before.roles.items() if its == "known" and one != name]}
        if role == "past":
            return values
        option = self.role_options[role]
        return values | {option: [name] if role == "target" else [*values.get(option, []), name]}
