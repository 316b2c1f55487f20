"""Candidates compared on the same folds. Every network that it trains is kept, to be a member of the model."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from halfmoon.checks import Array, is_sparse
from halfmoon.dataset.fields import spaced
from halfmoon.dataset.splits import Split
from halfmoon.model.heads import Head
from halfmoon.model.influence import cost_of_shuffling, shuffled_outputs
from halfmoon.network import Network
from halfmoon.search.candidates import RIDGE, Candidate
from halfmoon.search.features import Features
from halfmoon.search.observations import dense
from halfmoon.search.ridge import RidgePath, best_decay
from halfmoon.search.shrinkage import draw_wires
from halfmoon.search.trainer import Exercise, Trainer, cycles_to_train
from halfmoon.training.run import Run

_RELEVANCE_PRODUCTS = 2e7
_FEWEST_TO_STOP_BY = 25  # held-out rows


class FoldResult(NamedTuple):
    """A candidate on one fold."""

    network: Network
    outputs: Array  # for the fold's held-out rows
    run: Run | None = None


class Contest:
    def __init__(
        self, features: Features, head: Head, t: Array, folds: list[Split], trainer: Trainer, seed: int
    ) -> None:
        self.features, self.head, self.t, self.folds = features, head, t, folds
        self._trainer, self._seed = trainer, seed
        self.trials: dict[Candidate, list[FoldResult]] = defaultdict(list)  # one for each fold so far
        self.ridge_decay = 0  # an index into the decays, once the folds have chosen
        self._relevances: dict[int, Array] = {}  # by fold

    def cycles(self, candidate: Candidate) -> float:
        """For one fold."""
        if candidate is RIDGE:
            return 0
        features = len(self.features.encoding(candidate.encoding))
        if candidate.most_inputs:
            features = -(-features * candidate.most_inputs // self.features.inputs)
        return cycles_to_train(candidate.recipe, len(self.folds[0].training), features, self.head.width)

    def seed(self, start: int) -> int:
        return (self._seed * 1000 + start) % 2**63

    def exercise(self, candidate: Candidate, split: Split, start: int, relevance: Array | None) -> Exercise:
        encoding, x = self.features.encoding(candidate.encoding), self.features.matrix(candidate.encoding)
        centres = None if is_sparse(x) else x[spaced(split.training, 5000)].mean(axis=0, dtype=float)
        gains, weights = None, np.ones(self.features.inputs)
        if candidate.focus and relevance is not None:
            weights = (relevance / (relevance.max() or 1) + 1e-4) ** candidate.focus
            if candidate.most_inputs:
                weights[np.argsort(-relevance, kind="stable")[candidate.most_inputs :]] = 0
            gains = (weights / np.mean(weights[weights > 0] ** 2) ** 0.25)[encoding.columns]
        recipe, shrinkage, seed, wires = candidate.recipe, candidate.shrinkage, self.seed(start), None
        if shrinkage and shrinkage.fan_in:
            wires = draw_wires(recipe.hidden[0], weights, shrinkage.fan_in, seed)[:, encoding.columns]
        # Bayesian regularisation needs no early stop, and a few rows would pick one that only flatters them.
        is_watched = recipe.optimizer == "bayes" or len(split.held_out) < _FEWEST_TO_STOP_BY
        keeps_last = is_watched and recipe.patience == recipe.epochs
        basis = self.features.cosines if candidate.encoding == "waves" and not is_sparse(x) else None
        return Exercise(recipe, seed, x, self.t, split, centres, gains, shrinkage, None, keeps_last, basis, wires)

    def advance(self, candidates: Sequence[Candidate], folds: int, share_of_time: float) -> None:
        """Bring each up to this many folds. One that diverges, or gets no time, stays where it was."""
        if RIDGE in candidates and not self.trials[RIDGE]:
            self._solve_ridge()
        for is_focused in (False, True):
            wanted = [
                (one, k)
                for k in range(min(folds, len(self.folds)))
                for one in candidates
                if bool(one.focus) == is_focused and k >= len(self.trials[one])
            ]
            if is_focused:
                self._learn_relevances(sorted({k for _, k in wanted}))
            exercises = [self.exercise(one, self.folds[k], k, self._relevances.get(k)) for one, k in wanted]
            for (one, k), run in zip(wanted, self._trainer.train(exercises, share_of_time), strict=True):
                if run and k == len(self.trials[one]):
                    self._record(one, run.network, run)

    def _record(self, candidate: Candidate, network: Network, run: Run | None = None) -> None:
        x = self.features.matrix(candidate.encoding)[self.folds[len(self.trials[candidate])].held_out]
        self.trials[candidate].append(FoldResult(network, network.predict(x), run))

    def _solve_ridge(self) -> None:
        x = self.features.matrix(RIDGE.encoding)
        paths = self._trainer.each([partial(RidgePath, x, self.t, fold.training) for fold in self.folds])
        self.ridge_decay = best_decay(paths, x, self.t, self.folds)
        for path in paths:
            self._record(RIDGE, path.network(self.ridge_decay))

    def _learn_relevances(self, folds: list[int]) -> None:
        """On each fold, from the best candidate that has trained there."""
        new = [k for k in folds if k not in self._relevances and self.ranked(self.trials, k + 1)]
        jobs = [partial(self.relevance, self.ranked(self.trials, k + 1)[0], k) for k in new]
        self._relevances |= zip(new, self._trainer.each(jobs), strict=True)

    def relevance(self, candidate: Candidate, fold: int) -> Array:
        """For each input, the mean squared movement of the outputs when it is shuffled among the training rows."""
        network, owners = self.trials[candidate][fold].network, self.features.encoding(candidate.encoding).columns
        inputs = self.features.inputs
        count = int(np.clip(_RELEVANCE_PRODUCTS / inputs / cost_of_shuffling(network), 32, 1000))
        x = dense(self.features.matrix(candidate.encoding)[spaced(self.folds[fold].training, count)])
        return np.asarray(
            np.square(shuffled_outputs(network, x, owners, inputs) - network.predict(x)).mean(axis=(1, 2))
        )

    def mean_relevance(self) -> Array | None:
        return np.mean(list(self._relevances.values()), axis=0) if self._relevances else None

    def held_out(self, folds: int) -> Array:
        return np.concatenate([fold.held_out for fold in self.folds[:folds]])

    def outputs(self, candidate: Candidate, folds: int) -> Array:
        return np.concatenate([trial.outputs for trial in self.trials[candidate][:folds]])

    def _curves(self, candidate: Candidate, folds: int) -> Array | None:
        """(folds, epochs) of validation losses, if the folds' networks kept their best epochs."""
        runs = [trial.run for trial in self.trials[candidate][:folds] if trial.run and trial.run.best_epoch is not None]
        curves = [run.validation_losses for run in runs if run.validation_losses is not None]
        if not curves:
            return None
        longest = max(map(len, curves))
        return np.array([np.pad(curve, (0, longest - len(curve)), "edge") for curve in curves])

    def best_epochs(self, candidate: Candidate) -> int | None:
        """How long to train, by all its folds together."""
        curves = self._curves(candidate, len(self.folds))
        return None if curves is None else int(curves.mean(axis=0).argmin()) + 1

    def optimism(self, candidate: Candidate, folds: int) -> float:
        """What its error gained because each fold picked the epoch that suited its own held-out rows."""
        if (curves := self._curves(candidate, folds)) is None or not curves.min() > 0:
            return 0.0
        gain = curves.mean(axis=0).min() / curves.min(axis=1).mean() - 1
        return float(gain * self.errors(candidate, folds).mean())

    def errors(self, candidate: Candidate, folds: int) -> Array:
        return self.head.errors(self.outputs(candidate, folds), self.t[self.held_out(folds)])

    def error(self, candidate: Candidate, folds: int) -> float:
        return float(self.errors(candidate, folds).mean()) + self.optimism(candidate, folds)

    def ranked(self, candidates: Iterable[Candidate], folds: int) -> list[Candidate]:
        """Those that have trained on this many folds, the best first."""
        ready = [one for one in candidates if len(self.trials[one]) >= folds]
        return sorted(ready, key=lambda one: self.error(one, folds))
