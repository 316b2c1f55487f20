"""A model together with an honest account of it: scores on rows that took no part in scaling, choosing or training.

plans                which rows train and which test
predictions          their scores, and how far those could be luck
baselines, insight   simpler models on the same rows, and what the model has learnt
result               the `Evaluation`, which holds every number
account, report      those numbers in words, and as a page; `outputs` writes the files
encoded, comparison  a table for `train`, and for a sweep
"""

from collections import defaultdict
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from halfmoon.checks import Array
from halfmoon.dataset import Dataset
from halfmoon.dataset.fields import spaced
from halfmoon.evaluation import insight
from halfmoon.evaluation.baselines import BASELINES
from halfmoon.evaluation.plans import Plan, Round, Sample, plan_for, sample_of
from halfmoon.evaluation.predictions import Predictions, judge
from halfmoon.evaluation.result import LEVEL, Evaluation
from halfmoon.fitting import Fitter, announce, read_dataset
from halfmoon.model import Model
from halfmoon.model.heads import Classes
from halfmoon.monitor import Monitor, watching
from halfmoon.options import refuse_unknown, taking
from halfmoon.options.fitting import Fitting, Roles, Testing
from halfmoon.options.reading import Reading
from halfmoon.recipe import Recipe
from halfmoon.search import Found
from halfmoon.threads import cores, work_through
from halfmoon.training.driver import catching_interrupt
from halfmoon.training.families import one_blas_thread

__all__ = ["Evaluation", "evaluate", "evaluate_dataset"]

_MOST_TRAINING_ROWS = 100_000  # to score


@taking(Roles, Testing, Fitting, Reading)
def evaluate(x: Any, y: Any = None, *, progress: bool | Monitor = True, **options: Any) -> Evaluation:
    """As `fit`, and score that way of fitting on rows that it has not seen. `test` is a table, or (x, y)."""
    refuse_unknown(options, "evaluate", Roles, Testing, Fitting, Reading, Recipe)
    dataset = read_dataset(x, y, **options)
    announce(dataset, progress)
    return evaluate_dataset(dataset, options, progress)


def evaluate_dataset(dataset: Dataset, options: dict[str, Any], progress: bool | Monitor = True) -> Evaluation:
    """Takes the options of `Testing`, `Fitting` and `Recipe`, and passes over any others."""
    fitter = Fitter.of(dataset, options)
    plan = plan_for(fitter, Testing.among(options))
    with watching(progress, "fitting") as monitor:
        kept, trials = _carry_out(fitter, plan, monitor)

    parts: dict[str, list[Predictions]] = defaultdict(list)
    trained = fitter.everything if plan.refit else plan.rounds[0].training
    if fitter.brief.options.preset:
        parts["train"].append(_predict(kept.model, sample_of(fitter, np.delete(trained, kept.held_out))))
        parts["validation"].append(_predict(kept.model, sample_of(fitter, trained[kept.held_out])))
    else:
        parts["train"].append(_predict(kept.model, sample_of(fitter, spaced(trained, _MOST_TRAINING_ROWS))))
    for trial in trials:
        for name, part in trial.predictions.items():
            parts[name].append(part)
    predictions = {name: Predictions.joined(some) for name, some in parts.items()}
    compared = predictions["test"], predictions["guess"], predictions["baseline"]
    verdicts = {name: judge(*compared, k) for k, name in enumerate(kept.model.targets)}
    has_skill = np.array([verdict.has_skill for verdict in verdicts.values()])
    importance = _importance(kept.model, trials, has_skill)
    return Evaluation(kept.model, dataset, plan, predictions, verdicts, importance, kept.curve)


class _Trial(NamedTuple):
    """What one round gave."""

    predictions: dict[str, Predictions]
    error_growth: Array | None


def _carry_out(fitter: Fitter, plan: Plan, monitor: Monitor) -> tuple[Found, list[_Trial]]:
    """Many small fits go side by side, which keeps every core busy. A few large ones each get all the cores."""
    parts = [one.training for one in plan.rounds] + ([fitter.everything] if plan.refit else [])
    workers = min(cores(), len(parts)) if len(parts) > 2 else 1
    options = fitter.brief.options
    if options.time_limit:
        options = replace(options, time_limit=options.time_limit / -(-len(parts) // workers))
        fitter = replace(fitter, brief=replace(fitter.brief, options=options))
    kept, trials, monitors = {}, {}, monitor.parts(len(parts))
    keeper = len(parts) - 1 if plan.refit else 0

    def work(k: int) -> None:
        found = fitter.fit(parts[k], monitors[k].part(0, 0.95), max(cores() // workers, 1))
        if k == keeper:
            kept[k] = found
        if k < len(plan.rounds):
            trials[k] = _try(fitter, plan, k, found.model, monitors[k].part(0.95, 1))

    with catching_interrupt() as stop, one_blas_thread([Recipe(optimizer="lm")]):
        work_through(range(len(parts))[::-1], work, workers, stop, lambda: None)
    if stop.is_set():
        raise KeyboardInterrupt
    return kept[keeper], [trials[k] for k in range(len(plan.rounds))]


def _try(fitter: Fitter, plan: Plan, k: int, model: Model, monitor: Monitor) -> _Trial:
    this: Round = plan.rounds[k]
    fold = sum(one.part == this.part and one.repeat == this.repeat for one in plan.rounds[:k])
    sample, place = this.sample, (this.repeat, fold)
    values = sample.values(model.schema)
    results, *bounds = model.bounds(values, LEVEL) if model.intervals else [model.results(values)]
    predictions = {this.part: _beside_truth(model, sample, results, place, bounds)}
    if this.part != "test":
        return _Trial(predictions, None)
    training = fitter.observe(this.training)
    for name, baseline in BASELINES.items():
        predictions[name] = _beside_truth(model, sample, baseline(model.head, training, values), place)
    guessed = predictions["guess"]
    if isinstance(model.head, Classes):  # the commonest class, however the model weighs its own decisions
        predictions["guess"] = replace(guessed, named=guessed.outputs.argmax(axis=1))
    return _Trial(predictions, insight.error_growth(model, values, sample.targets, monitor, 1 / len(plan.rounds)))


def _predict(model: Model, sample: Sample) -> Predictions:
    return _beside_truth(model, sample, model.results(sample.values(model.schema)))


def _beside_truth(
    model: Model, sample: Sample, results: Array, place: tuple[int, int] = (0, 0), bounds: list[Array] | None = None
) -> Predictions:
    truth, named = sample.targets, np.empty(0, int)
    if isinstance(model.head, Classes):
        truth, named = truth[:, 0].astype(int), model.head.decide(results)
    ends = np.stack(bounds, axis=1) if bounds else np.empty((0, 2, 0))
    return Predictions(sample.rows, truth, results, named, ends, sample.clusters, np.tile(place, (len(truth), 1)))


def _importance(model: Model, trials: list[_Trial], has_skill: Array) -> dict[str, float]:
    """Only the targets that it has learnt count."""
    if not has_skill.any():
        return {}
    by_output = np.mean([trial.error_growth for trial in trials if trial.error_growth is not None], axis=0)
    growth = (by_output * has_skill).sum(axis=1)
    shares = np.maximum(growth, 0) / (np.maximum(growth, 0).sum() or 1)
    return {model.schema.names[k]: float(shares[k]) for k in np.argsort(-growth, kind="stable")}
