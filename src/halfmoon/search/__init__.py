"""From observations and their folds to a `Model`, without ever seeing a test row.

observations, features   the training rows as matrices, and in each encoding
targets                  the head
candidates               the encodings and recipes worth trying, and the budget
stages, presets          the search itself, or MATLAB's way in its place
contest, blend, members  candidates on folds, their votes, and the networks that are kept
trainer, shrinkage       networks on all cores; `ridge` is the exact linear model
uncertainty              the domain and the intervals
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from halfmoon.checks import Array
from halfmoon.dataset.fields import spaced
from halfmoon.dataset.splits import Split
from halfmoon.errors import InputError
from halfmoon.messages import Message
from halfmoon.model import Model
from halfmoon.model.domain import Domain
from halfmoon.model.ensemble import Ensemble
from halfmoon.model.heads import Head, Quantities
from halfmoon.model.intervals import Interval
from halfmoon.monitor import Monitor
from halfmoon.options.fitting import Fitting
from halfmoon.search.candidates import budget
from halfmoon.search.observations import Observations
from halfmoon.search.presets import follow_preset
from halfmoon.search.stages import Brief, Choice, Folds, choose
from halfmoon.search.trainer import Trainer, training
from halfmoon.search.uncertainty import Uncertainty
from halfmoon.threads import cores
from halfmoon.training.run import Run

__all__ = ["Brief", "Folds", "Observations", "SearchResult", "search"]

_MOST_NOISE_MODELS = 8  # targets
_MOST_MISSES = 20_000  # to calibrate by


class SearchResult(NamedTuple):
    model: Model
    held_out: Array  # the rows by which it was chosen
    curve: Run | None  # of a winner, with its validation losses


def search(
    observations: Observations, folds: Folds | list[Split], brief: Brief, monitor: Monitor, threads: int | None = None
) -> SearchResult:
    options, teams = brief.options, _measured_together(observations.targets)
    folds = folds if isinstance(folds, Folds) else Folds(folds)
    allowed = budget(len(observations), observations.width, options) * len(teams) ** 0.5
    way = follow_preset if options.preset else choose
    with training(monitor, allowed, options.time_limit, threads or cores()) as trainer:
        choices = []
        for rows, targets in teams:
            if len(rows) == len(observations) and len(teams) == 1:
                choices.append(way(observations, folds, brief, trainer, allowed))
            else:
                part = observations.part(rows, targets)
                choice = way(part, _within(folds, rows, observations, part), brief, trainer, allowed / len(teams))
                latest = choice.latest and (rows[choice.latest[0]], choice.latest[1])
                choices.append(choice._replace(held_out=rows[choice.held_out], latest=latest))
        trainer.begin(Message("calibrating"))
        places = [targets for _, targets in teams]
        intervals, domain = _calibrate(observations, choices, places, trainer, options)
    ensemble, head = _joined(choices, places)
    model = Model(observations.schema, ensemble, head, intervals, domain, search=choices[0].summary)
    return SearchResult(model, choices[0].held_out, choices[0].curve)


def _calibrate(
    observations: Observations, choices: list[Choice], places: list[Array], trainer: Trainer, options: Fitting
) -> tuple[tuple[Interval, ...], Domain | None]:
    relevance = np.sum([choice.relevance for choice in choices], axis=0)
    is_few = observations.targets.shape[1] <= _MOST_NOISE_MODELS
    uncertainty = Uncertainty(observations, relevance, trainer if is_few else None, options.seed, options.keep_rows)
    intervals: dict[int, Interval] = {}
    for choice, targets in zip(choices, places, strict=True):
        if isinstance(choice.head, Quantities):
            for target, one in _misses(observations, choice.head, targets, choice.held_out, choice.outputs):
                interval = uncertainty.interval(*one)
                intervals[target] = replace(interval, quantiles=choice.flattery * interval.quantiles)
            if choice.latest:
                for target, one in _misses(observations, choice.head, targets, *choice.latest):
                    intervals[target] = uncertainty.widened(intervals[target], *one)
    return tuple(intervals[target] for target in sorted(intervals)), uncertainty.domain


def _misses(
    observations: Observations, head: Head, targets: Array, rows: Array, outputs: Array
) -> Iterator[tuple[int, tuple[Observations, Array, Array]]]:
    """For each target: enough of these rows, with their outputs and what those should be."""
    held_out = observations.part(spaced(rows, _MOST_MISSES), targets)
    outputs, t = spaced(outputs, _MOST_MISSES), head.encode(held_out.targets)
    for k, target in enumerate(targets):
        yield target, (held_out, outputs[:, k], t[:, k])


def _measured_together(targets: Array) -> list[tuple[Array, Array]]:
    """Rows and targets. Targets that are known in the same rows share their networks."""
    teams: dict[bytes, list[int]] = {}
    for k, column in enumerate(targets.T):
        teams.setdefault(np.isnan(column).tobytes(), []).append(k)
    return [(np.flatnonzero(~np.isnan(targets[:, team[0]])), np.array(team)) for team in teams.values()]


def _within(folds: Folds, rows: Array, whole: Observations, part: Observations) -> Folds:
    """The folds as indices into some of their rows."""
    places = np.full(len(whole), -1)
    places[rows] = np.arange(len(rows))

    def kept(splits: list[Split]) -> list[Split]:
        renumbered = [Split(*(places[one][places[one] >= 0] for one in split)) for split in splits]
        return [split for split in renumbered if len(split.training) and len(split.held_out)]

    if not (choosing := kept(folds.choosing)):
        name = part.target_columns[0].name
        raise InputError("too few rows have a value of {name!r} for any to be held out", name=name)
    return Folds(choosing, *kept([folds.calibrating] if folds.calibrating else []))


def _joined(choices: list[Choice], places: list[Array]) -> tuple[Ensemble, Head]:
    if len(choices) == 1:
        return choices[0].ensemble, choices[0].head
    heads = [choice.head for choice in choices if isinstance(choice.head, Quantities)]
    return Ensemble.side_by_side([choice.ensemble for choice in choices], places), Quantities.joined(heads, places)
