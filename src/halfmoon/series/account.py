"""A forecast in a few lines, for the terminal, the report and the browser."""

from collections.abc import Iterator

import numpy as np

from halfmoon.evaluation.account import Line
from halfmoon.messages import Message, amount, in_turn, listed
from halfmoon.series.evaluation import SeriesEvaluation, TargetScores
from halfmoon.series.fitting import SeriesFitter

NAMES = {
    "model": Message("this model"),
    "last value": Message("repeat the last value"),
    "last season": Message("repeat last season"),
    "mean": Message("the mean of the past"),
    "smoothing": Message("exponential smoothing"),
    "linear": Message("linear model of the lags"),
    "recurrent": Message("recurrent (NARX) model"),
    "direct": Message("direct model of each step"),
}


def describe(fitter: SeriesFitter) -> Iterator[Line]:
    """What was read, and what was made of it."""
    table, schema = fitter.table, fitter.schema
    if table.remarks:
        yield Line(Message("Read"), Message("{place}: {problem}", place=table.origin, problem=in_turn(table.remarks)))
    source = listed(schema.time.parts.values()) if schema.time.parts else Message("the order of the rows")
    rows, step = len(fitter.placed.record.past()), schema.calendar.describe()
    yield Line(Message("Time"), Message("{source}; {rows:,} steps of {step}", source=source, rows=rows, step=step))
    if schema.group:
        yield Line(
            Message("Series"), Message("{count:,}, by {names}", count=len(schema.series), names=listed(schema.group))
        )
    yield Line(Message("Target"), listed(schema.targets))
    for heading, inputs in ((Message("Known ahead"), schema.known), (Message("Past only"), schema.past)):
        if inputs:
            yield Line(heading, listed(one.name for one in inputs))
    if not fitter.plan.options.simulate:
        yield Line(Message("Horizon"), listed([fitter.plan.horizon]))
    for notice in fitter.notices:
        yield Line(Message("Note"), notice)


def findings(evaluation: SeriesEvaluation) -> Iterator[Line]:
    model = evaluation.model
    if model.horizon:
        has_trend = any(one.pattern.has_trend for one in model.predictors)
        yield Line(Message("Seasons"), listed(model.seasons) if model.seasons else Message("none found"))
        yield Line(Message("Trend"), Message("the level drifts") if has_trend else Message("none found"))
    yield Line(Message("Lags"), listed(_spans(model.lags)) if model.lags else Message("latent states alone"))
    for outcome in evaluation.outcomes[: len(model.predictors)]:
        shares = in_turn(
            Message("{name} {share:.0%}", name=NAMES[name], share=share) for name, share in outcome.shares.items()
        )
        yield Line(Message("Model"), _about(outcome, shares) if len(model.predictors) > 1 else shares)


def headline(evaluation: SeriesEvaluation, outcome: TargetScores) -> Message:
    if evaluation.model.horizon:
        template = "{errors}, over {origins:,} rolling origins on the latest rows"
        text = Message(template, errors=_errors(outcome.scores["model"]), origins=outcome.origins)
    else:
        template = "{errors}, in free run over the latest {rows:,} rows"
        text = Message(template, errors=_errors(outcome.scores["model"]), rows=len(outcome.held_out))
    return _about(outcome, text) if len(evaluation.outcomes) > 1 else text


def verdicts(evaluation: SeriesEvaluation) -> Iterator[Message]:
    """What a reader must not miss."""
    for outcome in evaluation.outcomes:
        for name in outcome.better_baselines[:1]:
            template = 'For {target!r}, "{baseline}" did as well as the model or better on the latest rows'
            yield Message(template, target=outcome.target, baseline=NAMES[name])
    if evaluation.ahead is None:
        yield Message("Nothing lies ahead to predict. For that, end the table with rows that have inputs and no target")


def results(evaluation: SeriesEvaluation) -> Iterator[Line]:
    yield from findings(evaluation)
    for outcome in evaluation.outcomes:
        yield Line(Message("Test"), headline(evaluation, outcome))
        for name, scores in list(outcome.scores.items())[1:]:
            yield Line(None, Message("{place}: {problem}", place=NAMES[name], problem=_errors(scores)))
    for verdict in verdicts(evaluation):
        yield Line(Message("Note"), verdict)


def _about(outcome: TargetScores, text: Message) -> Message:
    return Message("{place}: {problem}", place=outcome.target, problem=text)


def _errors(scores: dict[str, float]) -> Message:
    texts = [f"MAE {amount(scores['mae'])}", f"RMSE {amount(scores['rmse'])}"]
    return listed([*texts, f"MAPE {scores['mape']:.1%}"] if "mape" in scores else texts)


def _spans(numbers: list[int]) -> list[str]:
    """1-4, 24, 25."""
    runs = np.split(np.array(numbers), np.flatnonzero(np.diff(numbers) > 1) + 1)
    return [f"{run[0]}-{run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs]
