"""The networks that go into a model. Each was either validated on a fold, or is checked against those that were.

A winner's share goes to its folds' own networks, and to new ones that train on every row. The folds' are
left out where they lack rows that matter: the latest in time, or any of very few.
"""

import numpy as np

from halfmoon.checks import Array
from halfmoon.dataset.fields import spaced
from halfmoon.dataset.splits import Split
from halfmoon.messages import Message
from halfmoon.model.ensemble import Ensemble, Member
from halfmoon.network import Network
from halfmoon.search.candidates import RIDGE, SMALL, Candidate
from halfmoon.search.contest import Contest
from halfmoon.search.ridge import RidgePath
from halfmoon.search.trainer import Trainer

_MOST_BESIDE_FOLDS, _MOST_ALONE = 2, 5  # new networks for a winner
_BESIDE_SMALL_FOLDS = 4  # there the rows that a fold lacks matter more, which is worth a little over the budget
_WEIGHT_OF_NEW = 3  # beside a fold's network
_SLACK = 1.1
_ROWS_TO_CHECK = 20_000


class Assembly:
    """`folds` is how many every winner has trained on."""

    def __init__(self, contest: Contest, trainer: Trainer, shares: dict[Candidate, float], folds: int) -> None:
        self._contest, self._trainer, self._shares, self._folds = contest, trainer, shares, folds

    def ensemble(self, cycles_left: float, keeps_folds: bool, single: bool) -> Ensemble:
        contest, members = self._contest, []
        self._trainer.begin(Message("training the winners on every row"))
        for winner, networks in self._train(np.arange(len(contest.t)), self._starts(cycles_left, keeps_folds)).items():
            validated = [trial.network for trial in contest.trials[winner]]
            if winner is RIDGE:  # it is solved exactly, so nothing can go wrong, and one is enough
                validated = []
            else:
                networks = self._checked(winner, networks, single)
                if not keeps_folds:
                    validated = [] if networks else validated[:1]
            weights = np.array([1] * len(validated) + [_WEIGHT_OF_NEW] * len(networks))
            encoding, shares = (
                contest.features.encoding(winner.encoding),
                self._shares[winner] * weights / weights.sum(),
            )
            for network, share in zip(validated + networks, shares, strict=True):
                members.append(Member(encoding, network, np.full(contest.head.width, share)))
        return Ensemble(members)

    def _starts(self, cycles_left: float, keeps_folds: bool) -> int:
        """How many new networks each winner gets."""
        affordable = cycles_left / (1.25 * sum(map(self._contest.cycles, self._shares)) or 1)
        if not keeps_folds:
            return int(np.clip(affordable, 2, _MOST_ALONE))
        if len(self._contest.t) < SMALL and affordable > 0:
            return int(np.clip(3 * affordable, 2, _BESIDE_SMALL_FOLDS))
        return int(np.clip(affordable, 1, _MOST_BESIDE_FOLDS))

    def outputs(self, split: Split) -> Array | None:
        """For the held-out rows, from the winners trained anew on the others. None if time ran out."""
        trained, features = self._train(split.training, 1), self._contest.features
        if not all(trained.values()):
            return None
        each = [network.predict(features.matrix(one.encoding)[split.held_out]) for one, (network,) in trained.items()]
        return np.asarray(np.tensordot([self._shares[one] for one in trained], each, 1))

    def _train(self, rows: Array, starts: int) -> dict[Candidate, list[Network]]:
        contest, split = self._contest, Split(rows, np.empty(0, int))
        wanted = [(one, start) for start in range(starts) for one in self._shares if one is not RIDGE]
        exercises = [
            contest.exercise(one, split, 100 + start, contest.mean_relevance())._replace(
                last_epoch=contest.best_epochs(one)
            )
            for one, start in wanted
        ]
        trained: dict[Candidate, list[Network]] = {one: [] for one in self._shares}
        for (one, _), run in zip(wanted, self._trainer.train(exercises), strict=True):
            if run and run.stop_reason != "time_limit":
                trained[one].append(run.network)
        if RIDGE in trained:
            path = RidgePath(contest.features.matrix(RIDGE.encoding), contest.t, rows)
            trained[RIDGE].append(path.network(contest.ridge_decay))
        return trained

    def _checked(self, winner: Candidate, networks: list[Network], single: bool = False) -> list[Network]:
        """A network that has seen the held-out rows must not do worse on them than those that had not."""
        contest = self._contest
        rows = spaced(contest.held_out(self._folds), _ROWS_TO_CHECK)
        x, t = contest.features.matrix(winner.encoding)[rows], contest.t[rows]
        limit = _SLACK * contest.head.errors(spaced(contest.outputs(winner, self._folds), _ROWS_TO_CHECK), t).mean()
        outputs = [network.predict(x) for network in networks]
        sound = [k for k, one in enumerate(outputs) if contest.head.errors(one, t).mean() <= limit]
        if single and sound:  # the one nearest to their average, which is the best guess at the truth
            mean = np.mean([outputs[k] for k in sound], axis=0)
            sound = [min(sound, key=lambda k: np.square(outputs[k] - mean).sum())]
        return [networks[k] for k in sound]
