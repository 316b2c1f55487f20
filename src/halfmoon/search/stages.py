"""The search, for targets that every row has.

1. scale      a skewed, positive target is tried on a log scale
2. screen     every candidate trains on a fold or two, and all but the best few are dropped
3. confirm    those train on the other folds
4. blend      votes go to the candidates whose average predicts the held-out rows best
5. assemble   the winners' networks become the model; see `members`
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from halfmoon.checks import Array
from halfmoon.dataset.splits import Split
from halfmoon.errors import InputError
from halfmoon.messages import Message
from halfmoon.model.ensemble import Ensemble
from halfmoon.model.heads import Head, Quantities
from halfmoon.options.fitting import Fitting
from halfmoon.search.blend import blend, is_surely_better
from halfmoon.search.candidates import RIDGE, Candidate, allowance, candidates
from halfmoon.search.contest import Contest
from halfmoon.search.features import Features
from halfmoon.search.members import Assembly
from halfmoon.search.observations import Observations
from halfmoon.search.targets import head_for, is_skewed, settings_for, suits_log
from halfmoon.search.trainer import Trainer
from halfmoon.training.run import Run

_SCREENING_ROWS = 300  # held out
_FEWEST_TO_CHOOSE_BY = 10  # rows
_FEW_ROWS = 60
_MOST_WINNERS = {"quick": 3, "normal": 5, "thorough": 7}
_SHARE_FOR_FOLDS, _SHARE_IF_REFITTED = 0.85, 0.6  # of the budget


@dataclass(frozen=True)
class Brief:
    """What a search is asked for."""

    options: Fitting = field(default_factory=Fitting)
    pinned: dict[str, Any] = field(default_factory=dict)  # Recipe fields


class Folds(NamedTuple):
    choosing: list[Split]
    calibrating: Split | None = None  # if the folds' misses would not be like those on new rows


class Choice(NamedTuple):
    ensemble: Ensemble
    head: Head
    held_out: Array  # rows
    outputs: Array  # for those, from networks that did not train on them
    relevance: Array  # of each input
    curve: Run | None  # of a winner, with its validation losses
    summary: dict[str, Any]
    latest: tuple[Array, Array] | None = None  # the calibrating rows, and their outputs
    flattery: float = 1.0  # how many times as large the misses will be on rows that had no part in the choice


def choose(observations: Observations, folds: Folds, brief: Brief, trainer: Trainer, allowed: float) -> Choice:
    return _Search(observations, folds, brief, trainer, allowed).run()


def _flattery(groups: int) -> float:
    """The held-out rows chose the epochs and the blend. On generated tables that hid 8% of the error at 60 rows."""
    return float(min(1 + 0.7 / groups**0.5, 1.1))


def _scouts(ranked: list[Candidate]) -> list[Candidate]:
    """The best with no focus, if there is one. It tells those with a focus which inputs matter."""
    return [one for one in ranked if not one.focus][:1]


class _Search:
    def __init__(
        self, observations: Observations, folds: Folds, brief: Brief, trainer: Trainer, allowed: float
    ) -> None:
        self.observations, self.brief, self.trainer = observations, brief, trainer
        self.folds, self.calibrating = folds
        head, self.dtype = head_for(observations, brief.options, brief.pinned), brief.pinned.get("dtype", "float32")
        self.features = Features(observations, head.encode(observations.targets), self.dtype)
        self.contest = self._contest(head)
        has_trained = np.zeros(len(observations), bool)
        for fold in self.folds:
            has_trained[fold.training] = True
        self.keeps_folds = bool(has_trained.all()) and len(observations) >= _FEW_ROWS and not brief.options.single
        self.end = trainer.spent + allowed
        self.end_of_folds = trainer.spent + allowed * (_SHARE_FOR_FOLDS if self.keeps_folds else _SHARE_IF_REFITTED)
        self.screening_folds = min(-(-_SCREENING_ROWS // len(self.folds[0].held_out)), len(self.folds))
        self.candidates = self._candidates(
            allowance(allowed, self.screening_folds, len(self.folds), brief.options.effort)
        )

    def _contest(self, head: Head) -> Contest:
        t = head.encode(self.observations.targets).astype(self.dtype)
        return Contest(self.features, head, t, self.folds, self.trainer, self.brief.options.seed)

    def _candidates(self, each: float) -> list[Candidate]:
        options, head, rows = self.brief.options, self.contest.head, len(self.observations)
        found = candidates(
            rows, self.features.inputs, self.contest.cycles, each, settings_for(head, self.brief.pinned), options
        )
        if isinstance(head, Quantities) and not self.brief.pinned:
            return [RIDGE, *(one for one in found if one.recipe.hidden)]
        if rows < _FEWEST_TO_CHOOSE_BY:  # as in a truth table, no row says much of another
            return [found[0]._replace(shrinkage=None)]
        return found

    def run(self) -> Choice:
        self._choose_scale()
        ranked = self._screen()
        finalists, folds = self._confirm(ranked)
        contest, rows = self.contest, self.contest.held_out(folds)
        shares = self._blend(finalists, folds)
        outputs = np.sum([share * contest.outputs(one, folds) for one, share in shares.items()], axis=0)
        summary = self._summary(ranked, shares, folds, float(contest.head.errors(outputs, contest.t[rows]).mean()))
        head = contest.head.calibrated(outputs, self.observations.targets[rows])

        assembly = Assembly(contest, self.trainer, shares, folds)
        ensemble = assembly.ensemble(self.end - self.trainer.spent, self.keeps_folds, self.brief.options.single)
        latest = None
        if self.calibrating and isinstance(head, Quantities):
            later = assembly.outputs(self.calibrating)
            latest = None if later is None else (self.calibrating.held_out, later)
        curve = next((run for one in shares if (run := contest.trials[one][0].run)), None)
        relevance = contest.relevance(next(iter(shares)), 0)
        flattery = 1.0 if list(shares) == [RIDGE] else _flattery(len(np.unique(self.observations.groups[rows])))
        return Choice(ensemble, head, rows, outputs, relevance, curve, summary, latest, flattery)

    def _choose_scale(self) -> None:
        plain, skewed = self.contest, is_skewed(self.observations.targets)
        if not isinstance(plain.head, Quantities) or not skewed.any() or "output" in self.brief.pinned:
            return
        self.trainer.begin(Message("trying a log scale"))
        columns, folds = plain.head.columns, self.screening_folds
        logged = self._contest(Quantities.learn(columns, self.observations.targets, is_log=skewed))
        cheap = [one for one in self.candidates if one.recipe.optimizer == "bayes"][:1]
        judges = list(dict.fromkeys([*self.candidates[:3], *cheap]))
        targets, results = self.observations.targets[plain.held_out(folds)], []
        for contest in (plain, logged):
            contest.advance(judges, folds, 0.25)
            if not (ready := contest.ranked(judges, folds)):
                return
            outputs = contest.outputs(ready[0], folds)
            results.append(contest.head.calibrated(outputs, targets).decode(outputs))
        is_log = skewed & [suits_log(*one) for one in zip(targets.T, results[0].T, results[1].T, strict=True)]
        if (is_log == skewed).all():
            self.contest = logged
        elif is_log.any():
            self.contest = self._contest(Quantities.learn(columns, self.observations.targets, is_log=is_log))

    def _screen(self) -> list[Candidate]:
        self.trainer.begin(Message("trying {count} candidates", count=len(self.candidates)))
        contest, running = self.contest, self.candidates
        for folds in sorted({-(-self.screening_folds // 3), self.screening_folds}):
            contest.advance(running, folds, 0.5)
            if folds < self.screening_folds:
                running = self._hopeful(contest.ranked(running, folds), folds) or running
        reached = [len(contest.trials[one]) for one in running if contest.trials[one]]
        if not reached:
            raise InputError("every network diverged; lower learning_rate, or leave it to the search")
        self.screening_folds = min(self.screening_folds, *reached)
        return contest.ranked(running, self.screening_folds)

    def _hopeful(self, ranked: list[Candidate], folds: int) -> list[Candidate]:
        """Without those of the worse half that are surely behind."""
        kept = [RIDGE, *_scouts(ranked), *ranked[: len(ranked) // 2]]
        errors = [self.contest.errors(one, folds) for one in ranked]
        pairs = zip(ranked, errors, strict=True)
        return [one for one, own in pairs if one in kept or not is_surely_better(errors[0], own, 1.5)]

    def _shares(self, ranked: list[Candidate], folds: int, most: int) -> Array:
        contest = self.contest
        outputs = np.array([contest.outputs(one, folds) for one in ranked])
        optimism = np.array([contest.optimism(one, folds) for one in ranked])
        return blend(contest.head, outputs, contest.t[contest.held_out(folds)], optimism, most)

    def _confirm(self, ranked: list[Candidate]) -> tuple[list[Candidate], int]:
        """The best, and as many more as the budget can bring to every fold, those that blend well going first."""
        self.trainer.begin(Message("training the best on every fold"))
        contest, left, finalists = self.contest, self.end_of_folds - self.trainer.spent, list[Candidate]()
        shares = self._shares(ranked, self.screening_folds, len(ranked))
        scouts = _scouts(ranked)
        for one in [ranked[0], *(ranked[k] for k in np.argsort(-shares, kind="stable") if k)]:
            needed = [other for other in (one, *(scouts if one.focus else [])) if other not in finalists]
            cost = sum(contest.cycles(other) * (len(self.folds) - len(contest.trials[other])) for other in needed)
            if cost <= max(left, 0) or not finalists:
                finalists += needed
                left -= cost
        contest.advance(finalists, len(self.folds), 0.8 if self.keeps_folds else 0.65)
        folds = len(contest.trials[ranked[0]])
        return contest.ranked(finalists, folds), folds

    def _blend(self, finalists: list[Candidate], folds: int) -> dict[Candidate, float]:
        """Each winner's share, the best first. A straight line keeps it all unless the networks are surely better."""
        contest, options = self.contest, self.brief.options
        found = self._shares(finalists, folds, 1 if options.single else _MOST_WINNERS[options.effort])
        shares = {one: float(share) for one, share in zip(finalists, found, strict=True) if share}
        if RIDGE in finalists:
            t = contest.t[contest.held_out(folds)]
            outputs = np.sum([share * contest.outputs(one, folds) for one, share in shares.items()], axis=0)
            optimism = sum(share * contest.optimism(one, folds) for one, share in shares.items())
            if not is_surely_better(contest.head.errors(outputs, t) + optimism, contest.errors(RIDGE, folds)):
                return {RIDGE: 1.0}
        return shares

    def _summary(
        self, ranked: list[Candidate], shares: dict[Candidate, float], folds: int, error: float
    ) -> dict[str, Any]:
        contest = self.contest
        rows = [
            {
                "ridge": one is RIDGE,
                "encoding": one.encoding,
                "focused": bool(one.focus),
                "most_inputs": one.most_inputs,
                "recipe": one.recipe.changes(),
                "shrinkage": one.shrinkage and one.shrinkage._asdict(),
                "folds": len(contest.trials[one]),
                "first_error": contest.error(one, self.screening_folds) if one in ranked else None,
                "final_error": contest.error(one, folds) if len(contest.trials[one]) >= folds else None,
                "share": shares.get(one, 0),
            }
            for one in dict.fromkeys([*ranked, *self.candidates])
        ]
        counts = {"first_folds": self.screening_folds, "final_folds": folds}
        return {"candidates": rows, "error": error, "refitted": not self.keeps_folds} | counts
