"""Finds a system's model. Many structures are trained, and their free runs on the latest rows choose among them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from halfmoon.checks import Array
from halfmoon.errors import InputError
from halfmoon.messages import Message
from halfmoon.monitor import Monitor
from halfmoon.narx import Narx, Windows
from halfmoon.series.patterns import Pattern
from halfmoon.series.plan import ForecastPlan, cut_at, each
from halfmoon.series.predictor import LevelScaling, Member, Predictor
from halfmoon.series.record import Record
from halfmoon.series.recurrent import Recurrent, Stage, Structure, form_of, run_free, train
from halfmoon.series.smoothing import repeating
from halfmoon.series.structures import LONGEST_DELAY, MANY_ROWS, dead_times, structures_for
from halfmoon.training.free_run import Form

_MOST_PARAMETERS = 900  # unless no network is so small
_MOST_JUDGING_ROWS = 30_000
_BLOWN_UP = 25.0  # times the squared error of guessing the mean
_FINEST_ERROR = 1e-4  # that few rows can vouch for
_MOST_FINALISTS = 7
_KICK_ROWS, _FAIR_STRAY = 8, 0.03
_LEASH = 1e6


@dataclass(frozen=True, eq=False)
class TrainedSystem:
    structure: Structure
    form: Form
    point: Array
    error: float = np.inf  # mean squared, of its free run on the latest rows

    @property
    def model(self) -> Narx:
        return self.form.model(self.point)

    @property
    def is_linear(self) -> bool:
        return not self.structure.recipe.hidden

    def stages(self, spans: Windows, seconds: float, epochs: int) -> list[Stage]:
        """A new one has short windows first, whose loss has few local minima; then the longest that the rows allow.

        The seconds are reckoned from a count of the work, never from a clock, so that a seed always gives one model.
        """
        microseconds = len(self.form.spread) * (0.3 + self.form.size**2 / 38_000)  # for a row
        rows = max(int(1e6 * seconds / epochs / microseconds), 10 * self.form.size)
        whole = spans if spans.lengths.sum() <= rows else spans.cut(max(rows // 8, 500)).thinned(rows)
        if MANY_ROWS < spans.lengths.sum() < rows:
            epochs = int(epochs * min(rows / spans.lengths.sum(), 2))
        epochs = self.structure.recipe.changes().get("epochs", epochs)
        if self.error < np.inf:
            return [Stage(whole, epochs)]
        if self.structure.latent_lags:
            return [Stage(whole, epochs // 3, 0.1), Stage(whole, epochs)]
        lengths = ((2, 0.3), (16, 1.0), (128, 1.0))
        early = [Stage(spans.cut(length).thinned(rows), epochs // 4, decay) for length, decay in lengths]
        return [*early, Stage(whole, epochs // 2 + 1)]


def fit_system(record: Record, plan: ForecastPlan, monitor: Monitor) -> Predictor:
    """Its members are "recurrent", which has all the weight, and the best "linear" model, to compare with."""
    return _Search(record, plan).run(monitor)


class _Search:
    def __init__(self, record: Record, plan: ForecastPlan) -> None:
        self.record, self.plan, self.scaling = record, plan, LevelScaling.of(record, 0, is_shared=True)
        reach = max([*(plan.options.lags or ()), *(plan.options.input_lags or ()), LONGEST_DELAY])
        self.signals = self.scaling.signals(record, Pattern(), reach)
        is_late, has_past = record.positions >= cut_at(record.positions, 0.75), np.arange(len(record)) > record.firsts
        parts = (self.signals.moved(record.spans(rows & has_past)) for rows in (~is_late, is_late, has_past))
        self.early, late, self.whole = parts
        self.late = late.cut(_MOST_JUDGING_ROWS).thinned(_MOST_JUDGING_ROWS)
        self.truth = self.signals.truth[self.late.rows()]
        # Any fair model fits the usual swings. The rare wide ones tell which will hold on stronger inputs.
        self.importance = 1 + np.minimum(np.abs(self.truth), 4) ** 8 / 50 * (len(record) >= MANY_ROWS)
        if np.isnan(self.truth).all() or np.isnan(self.signals.truth[self.early.rows()]).all():
            raise InputError("too few of the latest rows have values, with a past before them, to test a forecast on")

    def run(self, monitor: Monitor) -> Predictor:
        has_many, work, targets = len(self.record) >= MANY_ROWS, self.plan.work, self.record.targets
        screened, refined = (0.4, 0.7) if has_many else (0.85, 0.85)
        ranked = self._sound(self._trained(self._candidates(), self.early, 0.25, 60, monitor.part(0, screened)))
        linear = [one for one in ranked if one.is_linear][:1]
        if self.plan.pinned:
            ranked = [one for one in ranked if not one.is_linear] or ranked
        if has_many:
            ranked = self._steady(ranked)
            ranked = ranked[: max(_close(ranked, 10), 3)]
            seconds = work * min(10 / max(len(ranked), 1), 3)
            longer = self._trained(ranked, self.early, seconds, 60, monitor.part(screened, refined))
            ranked = self._sound([min(pair, key=lambda one: one.error) for pair in zip(ranked, longer, strict=True)])
            ranked = self._steady(ranked)

        chosen = [*linear, *self._best(ranked)]
        seconds = work * (min(15 / max(len(chosen), 1), 7) if has_many else 5)
        final = self._trained(chosen, self.whole, seconds, 50, monitor.part(refined, 1))
        pairs = zip(chosen, final, strict=True)
        models = tuple((new if new.error < 1.5 * old.error else old).model for old, new in pairs)
        winners = Recurrent(models[len(linear) :]) if ranked else repeating(1, targets)
        members: dict[str, Member] = {"recurrent": winners}
        members["linear"] = Recurrent(models[:1]) if linear else repeating(1, targets)
        lags = {lag for one in winners.models for lag in one.delays[np.isin(one.columns, range(targets))].tolist()}
        weights = {"recurrent": np.ones(1), "linear": np.zeros(1)}
        return Predictor(None, self.scaling, Pattern(lags=tuple(sorted(lags))), members, weights, _LEASH)

    def _candidates(self) -> list[TrainedSystem]:
        rows, found = self.early.rows(), []
        for k, structure in enumerate(structures_for(self.plan, dead_times(self.signals, rows), len(self.record))):
            form = form_of(structure, self.signals, rows, self.plan.seed(k))
            found.append(TrainedSystem(structure, form, form.start(self.plan.seed(k))))
        most = max(_MOST_PARAMETERS, min((one.form.size for one in found if not one.is_linear), default=0))
        return [one for one in found if one.form.size <= most]

    def _trained(
        self, candidates: list[TrainedSystem], spans: Windows, seconds: float, epochs: int, monitor: Monitor
    ) -> list[TrainedSystem]:
        is_measured = ~np.isnan(self.truth)

        def work(one: TrainedSystem, look_in: Callable[[], None]) -> TrainedSystem:
            point = train(one.structure, one.form, one.point, self.signals, one.stages(spans, seconds, epochs), look_in)
            with np.errstate(all="ignore"):
                squares = np.square(run_free(one.form.model(point), self.signals, self.late) - self.truth)
                error = np.average(squares[is_measured], weights=self.importance[is_measured])
            return replace(one, point=point, error=float(error))

        return each(candidates, work, monitor, Message("training on the free run"))

    def _sound(self, candidates: list[TrainedSystem]) -> list[TrainedSystem]:
        """Those that did not blow up, the best first."""
        bound = _BLOWN_UP * (1 + np.nanmean(self.truth**2))
        return sorted((one for one in candidates if one.error < bound), key=lambda one: one.error)

    def _steady(self, ranked: list[TrainedSystem]) -> list[TrainedSystem]:
        """Without those that brief kicks to the inputs throw far off, in the same direction whatever their sign.

        A network can learn a repeated trajectory by heart, and then passes any test on the record itself.
        """
        values, targets = self.signals.values, self.record.targets
        shape = len(values) // _KICK_ROWS + 1, values.shape[1]
        kicks = np.random.default_rng(0).choice([-2.0, 0.0, 2.0], shape, p=[0.01, 0.98, 0.01])
        kicks[:, :targets] = 0
        kicks = np.repeat(kicks, _KICK_ROWS, axis=0)[: len(values)]
        trials = [self.signals._replace(values=values + sign * kicks) for sign in (1, -1, 0)]
        strays = []
        for one in ranked:
            with np.errstate(all="ignore"):
                up, down, plain = (run_free(one.model, trial, self.late) for trial in trials)
                strays.append(np.nan_to_num(np.sqrt(np.square((up + down) / 2 - plain).mean()), nan=np.inf))
        bound = max(_FAIR_STRAY, 3 * np.median(strays[:10])) if strays else 0
        return [one for one, stray in zip(ranked, strays, strict=True) if stray <= bound]

    def _best(self, ranked: list[TrainedSystem]) -> list[TrainedSystem]:
        """The fewer rows there are to judge by, the less it means to be first, and so the more are kept."""
        if len(self.record) >= MANY_ROWS:
            return ranked[
                : (_close(ranked, 6) - 1) // 2 * 2 + 1
            ]  # an odd number, since two could not outvote each other
        errors = np.array([one.error for one in ranked])
        least = max(errors.min(initial=np.inf), _FINEST_ERROR)
        near, plausible = ((errors <= factor * least).sum() for factor in (2 + 200 / len(self.truth), 25))
        return ranked[: np.clip(near, min(7, plausible), 15)]


def _close(ranked: list[TrainedSystem], factor: float) -> int:
    """How many of the first few have an error within this factor of the best."""
    return sum(one.error <= factor * ranked[0].error for one in ranked[:_MOST_FINALISTS])
