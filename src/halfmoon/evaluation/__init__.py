"""A model together with an honest account of it: scores on rows that took no part in scaling, choosing or training.

plans, truth         which rows train and which test; the true values in another table
predictions          their scores, and how far those could be luck
trials, given        one model on some test rows; and a model that was fitted elsewhere
baselines            simpler models on the same rows
insight, rates       what the model has learnt, and the curves of its classes
result               the `Evaluation`, which holds every number
account, report      those numbers in words, and as a page; `outputs` writes the files
encoded, comparison  a table for `train`, and for a sweep
"""

import warnings
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from halfmoon.dataset import Dataset
from halfmoon.dataset.fields import spaced
from halfmoon.evaluation.given import score
from halfmoon.evaluation.plans import Plan, Sample, plan_for, sample_of
from halfmoon.evaluation.predictions import Predictions
from halfmoon.evaluation.result import Evaluation
from halfmoon.evaluation.trials import RoundResult, beside_truth, guessed, try_model, verdicts_on
from halfmoon.fitting import Fitter, announce, read_dataset
from halfmoon.messages import Message
from halfmoon.model import Model
from halfmoon.model.heads import Classes
from halfmoon.monitor import Monitor, watching
from halfmoon.options import refuse_unknown, taking
from halfmoon.options.fitting import Fitting, Roles, Testing
from halfmoon.options.reading import Reading
from halfmoon.recipe import Recipe
from halfmoon.search import SearchResult
from halfmoon.threads import cores, work_through
from halfmoon.training.driver import catching_interrupt
from halfmoon.training.families import one_blas_thread

__all__ = ["Evaluation", "evaluate", "evaluate_dataset", "score"]

_MOST_TRAINING_ROWS = 100_000  # to score


@taking(Roles, Testing, Fitting, Reading)
def evaluate(x: Any, y: Any = None, *, progress: bool | Monitor = True, **options: Any) -> Evaluation:
    """As `fit`, and score that way of fitting on rows that it has not seen. `test` is a table, or (x, y)."""
    refuse_unknown(options, "evaluate", Roles, Testing, Fitting, Reading, Recipe)
    dataset = read_dataset(x, y, **options)
    announce(dataset, progress)
    return evaluate_dataset(dataset, options, progress)


def evaluate_dataset(
    dataset: Dataset,
    options: dict[str, Any],
    progress: bool | Monitor = True,
    meanwhile: Callable[[], object] = lambda: None,
) -> Evaluation:
    """Takes the options of `Testing`, `Fitting` and `Recipe`, and passes over any others.

    `meanwhile` is work for the first core that has no more to fit.
    """
    fitter = Fitter.of(dataset, options)
    plan = plan_for(fitter, Testing.among(options))
    with watching(progress, "fitting") as monitor:
        kept, trials = _carry_out(fitter, plan, monitor, meanwhile)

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
    if isinstance(head := kept.model.head, Classes) and fitter.brief.options.threshold is not None:
        for name in predictions.keys() - {"guess"}:  # in a fold, the other class may have been the rarer
            predictions[name] = replace(predictions[name], named=head.decide(predictions[name].outputs))
    growth = np.mean([trial.error_growth for trial in trials if trial.error_growth is not None], axis=0)
    return Evaluation(kept.model, dataset, plan, predictions, verdicts_on(kept.model, predictions), growth, kept.curve)


def _carry_out(
    fitter: Fitter, plan: Plan, monitor: Monitor, meanwhile: Callable[[], object]
) -> tuple[SearchResult, list[RoundResult]]:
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
        found = fitter.fit(parts[k], monitors[k].part(0, 0.9), max(cores() // workers, 1))
        if k == keeper:
            kept[k] = found
        if k < len(plan.rounds):
            trials[k] = _try(fitter, plan, k, found.model, monitors[k].part(0.9, 1))

    with catching_interrupt() as stop, one_blas_thread([Recipe(optimizer="lm")]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="sklearn|scipy")  # of the baselines; filters are shared by all threads
        jobs: list[Callable[[], object]] = [partial(work, k) for k in reversed(range(len(parts)))]
        work_through([*jobs, meanwhile], lambda job: job(), workers, stop, lambda: None)
    if stop.is_set():
        raise KeyboardInterrupt
    return kept[keeper], [trials[k] for k in range(len(plan.rounds))]


def _try(fitter: Fitter, plan: Plan, k: int, model: Model, monitor: Monitor) -> RoundResult:
    from halfmoon.evaluation import baselines  # scikit-learn is slow to import, and by now other cores have work

    this = plan.rounds[k]
    fold = sum(one.part == this.part and one.repeat == this.repeat for one in plan.rounds[:k])
    sample, place = this.sample, (this.repeat, fold)
    values = sample.values(model.schema)
    if this.part != "test":
        return RoundResult({this.part: beside_truth(model, sample, model.results(values), place)}, None)
    trial = try_model(model, sample, values, monitor.part(0, 0.3), place, 1 / len(plan.rounds))
    training, rivals = fitter.observe(this.training), baselines.suited_to(fitter.dataset, fitter.brief.options)
    for done, (name, baseline) in enumerate(rivals.items()):
        monitor.part(0.3, 1).show(done / len(rivals), Message("fitting simpler models to compare"))
        trial.predictions[name] = beside_truth(model, sample, baseline(model.head, training, values), place)
    trial.predictions["guess"] = guessed(model, sample, training.targets, place)
    return trial


def _predict(model: Model, sample: Sample) -> Predictions:
    return beside_truth(model, sample, model.results(sample.values(model.schema)))
