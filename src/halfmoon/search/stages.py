"""The search for targets that every row has.

1. scale      a skewed, positive target is tried on a log scale
2. screen     every candidate trains on a fold or two, and all but the best few are dropped
3. confirm    those train on the other folds
4. blend      votes go to the candidates whose average predicts the held-out rows best

The model is the folds' own networks, so what is saved is what was validated. Only where those would lack rows that
matter, as the latest do, is there a last stage:

5. refit      the winners train on every row, and each new network must do as well on them as its folds' did
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from halfmoon.checks import Array
from halfmoon.dataset.fields import spaced
from halfmoon.dataset.splits import Split
from halfmoon.errors import InputError
from halfmoon.messages import Message
from halfmoon.model.ensemble import Ensemble, Member
from halfmoon.model.heads import Head, Quantities
from halfmoon.options.fitting import Fitting
from halfmoon.search.blend import blend, is_surely_better
from halfmoon.search.candidates import RIDGE, Candidate, candidates
from halfmoon.search.contest import Contest, Features
from halfmoon.search.observations import Observations
from halfmoon.search.ridge import RidgePath
from halfmoon.search.targets import head_for, is_skewed, settings_for
from halfmoon.search.trainer import Trainer
from halfmoon.training.run import Run

_SCREENING_ROWS = 300  # held out
_FEWEST_TO_CHOOSE_BY = 10  # rows
_FEW_ROWS = 60
_REFIT_SHARE = 0.4  # of the budget
_MOST_REFITS = 12


@dataclass(frozen=True)
class Brief:
    """What a search is asked for."""

    options: Fitting = field(default_factory=Fitting)
    pinned: dict[str, Any] = field(default_factory=dict)  # Recipe fields


class Choice(NamedTuple):
    ensemble: Ensemble
    head: Head
    held_out: Array  # rows
    outputs: Array  # for those, from networks that did not train on them
    relevance: Array  # of each input
    curve: Run | None  # of a winner, with its validation losses
    summary: dict[str, Any]


def choose(observations: Observations, folds: list[Split], brief: Brief, trainer: Trainer, allowed: float) -> Choice:
    return _Search(observations, folds, brief, trainer, allowed).run()


class _Search:
    def __init__(
        self, observations: Observations, folds: list[Split], brief: Brief, trainer: Trainer, allowed: float
    ) -> None:
        self.observations, self.folds, self.brief, self.trainer = observations, folds, brief, trainer
        self.features = Features(observations, brief.pinned.get("dtype", "float32"))
        self.contest = self._contest(head_for(observations, brief.options, brief.pinned))
        is_in_time = len(np.unique(np.concatenate([fold.training for fold in folds]))) < len(observations)
        self.must_refit = is_in_time or brief.options.single or len(observations) < _FEW_ROWS
        self.end = trainer.spent + allowed
        self.end_of_folds = self.end - (_REFIT_SHARE * allowed if self.must_refit else 0)
        self.candidates = self._candidates(allowed)
        self.screening_folds = min(-(-_SCREENING_ROWS // len(folds[0].held_out)), len(folds))

    def _contest(self, head: Head) -> Contest:
        t = head.encode(self.observations.targets).astype(self.brief.pinned.get("dtype", "float32"))
        return Contest(self.features, head, t, self.folds, self.trainer, self.brief.options.seed)

    def _candidates(self, allowed: float) -> list[Candidate]:
        options, head = self.brief.options, self.contest.head
        found = candidates(
            len(self.observations), self.contest.cycles, allowed, settings_for(head, self.brief.pinned), options
        )
        if len(self.observations) < _FEWEST_TO_CHOOSE_BY and not isinstance(head, Quantities):
            return found[:1]  # as in a truth table, no row says much of another
        if isinstance(head, Quantities) and not self.brief.pinned:
            return [RIDGE, *(one for one in found if one.recipe.hidden)]
        return found

    def run(self) -> Choice:
        self._choose_scale()
        ranked = self._screen()
        finalists, folds = self._confirm(ranked)
        contest = self.contest
        outputs = np.array([contest.outputs(one, folds) for one in finalists])
        votes = self._blend(finalists, outputs, contest.t[contest.held_out(folds)])
        winners = {one: int(count) for one, count in zip(finalists, votes, strict=True) if count}
        members = self._refit(winners, folds) if self.must_refit else self._members(winners)
        blended = np.tensordot(votes / votes.sum(), outputs, 1)
        curve = next((run for one in winners if (run := contest.trials[one][0].run)), None)
        relevance = contest.mean_relevance()
        return Choice(
            Ensemble(members),
            contest.head,
            contest.held_out(folds),
            blended,
            contest.relevance(finalists[0], 0) if relevance is None else relevance,
            curve,
            self._summary(ranked, winners, folds, blended),
        )

    def _choose_scale(self) -> None:
        """A log scale is kept unless it is surely worse in the target's own units."""
        plain, skewed = self.contest, is_skewed(self.observations.targets)
        if not isinstance(plain.head, Quantities) or not skewed.any() or "output" in self.brief.pinned:
            return
        self.trainer.begin(Message("trying a log scale"))
        judges = [one for one in self.candidates if one is RIDGE] + [
            one for one in self.candidates if one is not RIDGE
        ][:1]
        logged = self._contest(Quantities.learn(plain.head.columns, self.observations.targets, is_log=skewed))
        folds, errors = self.screening_folds, []
        targets = self.observations.targets[plain.held_out(folds)]
        for contest in (plain, logged):
            contest.advance(judges, folds, 0.2)
            if not (ready := contest.ranked(judges, folds)):
                return
            outputs = contest.outputs(ready[0], folds)
            errors.append(np.square(contest.head.calibrated(outputs, targets).decode(outputs) - targets))
        is_log = skewed & (errors[1].mean(axis=0) < errors[0].mean(axis=0))
        if (is_log == skewed).all():
            self.contest = logged
        elif is_log.any():
            self.contest = self._contest(Quantities.learn(plain.head.columns, self.observations.targets, is_log=is_log))

    def _screen(self) -> list[Candidate]:
        self.trainer.begin(Message("trying {count} candidates", count=len(self.candidates)))
        self.contest.advance(self.candidates, self.screening_folds, 0.5)
        self.screening_folds = min(self.screening_folds, max(len(self.contest.trials[one]) for one in self.candidates))
        if not self.screening_folds:
            raise InputError("every network diverged; lower learning_rate, or leave it to the search")
        return self.contest.ranked(self.candidates, self.screening_folds)

    def _confirm(self, ranked: list[Candidate]) -> tuple[list[Candidate], int]:
        """The best, and as many more as the budget can bring to every fold."""
        self.trainer.begin(Message("training the best on every fold"))
        contest, left, finalists = self.contest, self.end_of_folds - self.trainer.spent, list[Candidate]()
        for one in ranked:
            cost = contest.cycles(one) * (len(self.folds) - len(contest.trials[one]))
            if cost <= max(left, 0) or not finalists:
                finalists.append(one)
                left -= cost
        contest.advance(finalists, len(self.folds), 0.7 if self.must_refit else 0.9)
        folds = len(contest.trials[finalists[0]])
        return contest.ranked(finalists, folds), folds

    def _blend(self, finalists: list[Candidate], outputs: Array, t: Array) -> Array:
        """A straight line keeps every vote unless the networks are surely better."""
        head, places = self.contest.head, np.arange(len(finalists))
        votes = (places == 0).astype(int) if self.brief.options.single else blend(head, outputs, t)
        if RIDGE in finalists:
            line = finalists.index(RIDGE)
            errors = head.errors(np.tensordot(votes / votes.sum(), outputs, 1), t)
            if not is_surely_better(errors, head.errors(outputs[line], t)):
                return np.asarray(places == line, int)
        return votes

    def _member(self, candidate: Candidate, network: Any, votes: float) -> Member:
        return Member(self.features.encoding(candidate.encoding), network, np.full(self.contest.head.width, votes))

    def _whole_ridge(self, votes: float) -> Member:
        """It is solved exactly, so there is no start that could go wrong, and it may as well have every row."""
        path = RidgePath(self.features.matrix(RIDGE.encoding), self.contest.t, np.arange(len(self.observations)))
        return self._member(RIDGE, path.network(self.contest.ridge_decay), votes)

    def _members(self, winners: dict[Candidate, int]) -> list[Member]:
        members = []
        for one, votes in winners.items():
            trials = self.contest.trials[one]
            if one is RIDGE:
                members.append(self._whole_ridge(votes))
            else:
                members += [self._member(one, trial.network, votes / len(trials)) for trial in trials]
        return members

    def _refit(self, winners: dict[Candidate, int], folds: int) -> list[Member]:
        self.trainer.begin(Message("training the winners on every row"))
        contest, everything = self.contest, Split(np.arange(len(self.observations)), np.empty(0, int))
        trained = [one for one in winners if one is not RIDGE]
        affordable = (self.end - self.trainer.spent) / (1.25 * sum(map(contest.cycles, trained)) or 1)
        starts = int(np.clip(affordable, 2, max(_MOST_REFITS // (len(trained) or 1), 2)))
        exercises = [
            contest.exercise(one, everything, 100 + start, contest.mean_relevance())._replace(
                last_epoch=self._epochs(one)
            )
            for one in trained
            for start in range(starts)
        ]
        runs = iter(self.trainer.train(exercises))
        members = [self._whole_ridge(winners[RIDGE])] if RIDGE in winners else []
        for one in trained:
            new = [
                run.network
                for _, run in zip(range(starts), runs, strict=False)
                if run and run.stop_reason != "time_limit"
            ]
            networks = self._checked(one, new, folds) or [contest.trials[one][0].network]
            members += [self._member(one, network, winners[one] / len(networks)) for network in networks]
        return members

    def _epochs(self, candidate: Candidate) -> int | None:
        """As many as its folds kept."""
        if candidate.recipe.optimizer == "bayes" or len(self.candidates) == 1:
            return None
        kept = [trial.run.best_epoch or 0 for trial in self.contest.trials[candidate] if trial.run]
        return int(np.median(kept)) + 1

    def _checked(self, candidate: Candidate, networks: list[Any], folds: int) -> list[Any]:
        """A network that has seen the held-out rows must not do worse on them than those that had not."""
        contest, rows = self.contest, self.contest.held_out(folds)
        some = spaced(np.arange(len(rows)), 20_000)
        x, t = self.features.matrix(candidate.encoding)[rows[some]], contest.t[rows[some]]
        limit = 1.1 * contest.head.errors(contest.outputs(candidate, folds)[some], t).mean()
        outputs = [network.predict(x) for network in networks]
        sound = [k for k, one in enumerate(outputs) if contest.head.errors(one, t).mean() <= limit]
        if (
            self.brief.options.single and sound
        ):  # the one nearest to their average, which is the best guess at the truth
            mean = np.mean([outputs[k] for k in sound], axis=0)
            sound = [min(sound, key=lambda k: np.square(outputs[k] - mean).sum())]
        return [networks[k] for k in sound]

    def _summary(
        self, ranked: list[Candidate], winners: dict[Candidate, int], folds: int, blended: Array
    ) -> dict[str, Any]:
        contest, rows = self.contest, []
        for one in dict.fromkeys([*ranked, *self.candidates]):
            trials = contest.trials[one]
            rows.append(
                {
                    "ridge": one is RIDGE,
                    "encoding": one.encoding,
                    "focused": one.is_focused,
                    "recipe": one.recipe.changes(),
                    "folds": len(trials),
                    "first_error": contest.error(one, self.screening_folds) if one in ranked else None,
                    "final_error": contest.error(one, folds) if len(trials) >= folds else None,
                    "share": winners.get(one, 0) / sum(winners.values()),
                }
            )
        error = float(contest.head.errors(blended, contest.t[contest.held_out(folds)]).mean())
        counts = {"first_folds": self.screening_folds, "final_folds": folds}
        return {"candidates": rows, "error": error, "refitted": self.must_refit} | counts
