"""One model, tried on some rows."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from halfmoon.checks import Array
from halfmoon.evaluation import insight
from halfmoon.evaluation.plans import Sample
from halfmoon.evaluation.predictions import Predictions, Verdict, judge
from halfmoon.model import Model
from halfmoon.model.heads import Classes
from halfmoon.monitor import Monitor

LEVEL = 0.9  # of the intervals whose coverage is checked

Place = tuple[int, int]  # the repeat and the fold


class RoundResult(NamedTuple):
    predictions: dict[str, Predictions]
    error_growth: Array | None


def try_model(
    model: Model, sample: Sample, values: Array, monitor: Monitor, place: Place = (0, 0), share: float = 1
) -> RoundResult:
    """`share` is its part of all the trials."""
    results, *bounds = model.bounds(values, LEVEL) if model.intervals else [model.results(values)]
    test = beside_truth(model, sample, results, place, bounds)
    return RoundResult({"test": test}, insight.error_growth(model, values, sample.targets, monitor, share))


def beside_truth(
    model: Model, sample: Sample, results: Array, place: Place = (0, 0), bounds: list[Array] | None = None
) -> Predictions:
    truth, named = sample.targets, np.empty(0, int)
    if isinstance(model.head, Classes):
        truth, named = truth[:, 0].astype(int), model.head.decide(results)
    ends = np.stack(bounds, axis=1) if bounds else np.empty((0, 2, 0))
    return Predictions(sample.rows, truth, results, named, ends, sample.clusters, np.tile(place, (len(truth), 1)))


def guessed(model: Model, sample: Sample, known: Array, place: Place = (0, 0)) -> Predictions:
    """The mean of the `known` targets; or their commonest class, however the model weighs its own decisions."""
    results = np.tile(model.head.guess(known), (len(sample.rows), 1))
    if isinstance(head := model.head, Classes):
        model = replace(model, head=replace(head, weights=np.ones(results.shape[1])))
    return beside_truth(model, sample, results, place)


def verdicts_on(model: Model, predictions: dict[str, Predictions]) -> dict[str, Verdict]:
    test, guess = predictions["test"], predictions["guess"]
    return {name: judge(test, guess, predictions.get("baseline", guess), k) for k, name in enumerate(model.targets)}
