"""From observations and their folds to a `Model`, without ever seeing a test row.

observations         the training rows as matrices
candidates           the encodings and recipes worth trying, and the budget
stages, presets      the search itself, or MATLAB's way in its place
contest, blend       candidates on folds, and their votes
trainer, ridge       networks on all cores, and the exact linear model
targets              the head
uncertainty          the domain and the intervals
"""

from typing import Any, NamedTuple

import numpy as np

from halfmoon.checks import Array
from halfmoon.dataset.fields import spaced
from halfmoon.dataset.splits import Split
from halfmoon.errors import InputError
from halfmoon.messages import Message
from halfmoon.model import Model
from halfmoon.model.ensemble import Ensemble
from halfmoon.model.heads import Quantities
from halfmoon.monitor import Monitor
from halfmoon.search.candidates import budget
from halfmoon.search.observations import Observations
from halfmoon.search.presets import follow_preset
from halfmoon.search.stages import Brief, Choice, choose
from halfmoon.search.trainer import training
from halfmoon.search.uncertainty import Uncertainty
from halfmoon.threads import cores
from halfmoon.training.run import Run

__all__ = ["Brief", "Found", "Observations", "search"]

_MOST_NOISE_MODELS = 8  # targets
_MOST_MISSES = 20_000  # to calibrate by


class Found(NamedTuple):
    model: Model
    held_out: Array  # the rows by which it was chosen
    curve: Run | None  # of a winner, with its validation losses


def search(
    observations: Observations, folds: list[Split], brief: Brief, monitor: Monitor, threads: int | None = None
) -> Found:
    """If some rows train in no fold, as the latest do not, the winners train again on all of them."""
    options, teams = brief.options, _measured_together(observations.targets)
    allowed = budget(len(observations), options) * len(teams) ** 0.5
    with training(monitor, allowed, options.time_limit, threads or cores()) as trainer:
        choices = []
        for rows, targets in teams:
            part = (
                observations if len(teams) == 1 and len(rows) == len(observations) else observations.part(rows, targets)
            )
            way = follow_preset if options.preset else choose
            choice = way(part, _within(folds, rows, part), brief, trainer, allowed / len(teams))
            head = (
                choice.head.calibrated(choice.outputs, part.targets[choice.held_out])
                if not options.preset
                else choice.head
            )
            choices.append(choice._replace(head=head, held_out=rows[choice.held_out]))

        trainer.begin(Message("calibrating"))
        relevance = np.sum([choice.relevance for choice in choices], axis=0)
        is_few = observations.targets.shape[1] <= _MOST_NOISE_MODELS
        uncertainty, intervals = Uncertainty(observations, relevance, trainer if is_few else None, options.seed), {}
        for choice, (_, targets) in zip(choices, teams, strict=True):
            if isinstance(choice.head, Quantities):
                held_out = observations.part(spaced(choice.held_out, _MOST_MISSES), targets)
                outputs, t = spaced(choice.outputs, _MOST_MISSES), choice.head.encode(held_out.targets)
                for k, target in enumerate(targets):
                    intervals[target] = uncertainty.interval(held_out, outputs[:, k], t[:, k])
    ensemble, head = _joined(choices, [targets for _, targets in teams])
    ordered = tuple(intervals[target] for target in sorted(intervals))
    model = Model(observations.schema, ensemble, head, ordered, uncertainty.domain, search=choices[0].summary)
    return Found(model, choices[0].held_out, choices[0].curve)


def _measured_together(targets: Array) -> list[tuple[Array, Array]]:
    """Rows and targets. Targets that are known in the same rows share their networks."""
    teams: dict[bytes, list[int]] = {}
    for k, column in enumerate(targets.T):
        teams.setdefault(np.isnan(column).tobytes(), []).append(k)
    return [(np.flatnonzero(~np.isnan(targets[:, team[0]])), np.array(team)) for team in teams.values()]


def _within(folds: list[Split], rows: Array, part: Observations) -> list[Split]:
    """The folds as indices into some of their rows."""
    places = np.full(max(one.max() for fold in folds for one in (*fold, rows)) + 1 if len(rows) else 0, -1)
    places[rows] = np.arange(len(rows))
    kept = [Split(*(places[one][places[one] >= 0] for one in fold)) for fold in folds] if len(rows) else []
    if not (kept := [fold for fold in kept if len(fold.training) and len(fold.held_out)]):
        raise InputError(
            "too few rows have a value of {name!r} for any to be held out", name=part.target_columns[0].name
        )
    return kept


def _joined(choices: list[Choice], places: list[Array]) -> tuple[Ensemble, Any]:
    if len(choices) == 1:
        return choices[0].ensemble, choices[0].head
    heads = [choice.head for choice in choices if isinstance(choice.head, Quantities)]
    return Ensemble.side_by_side([choice.ensemble for choice in choices], places), Quantities.joined(heads, places)
