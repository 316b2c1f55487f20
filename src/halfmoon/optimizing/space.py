"""The inputs that an answer may have, as a unit cube for the optimiser.

Each free input is one side of the cube. A linear equality takes none: it is solved for one of its inputs.
"""

import numpy as np

from halfmoon.checks import Array
from halfmoon.errors import Doubt, InputError
from halfmoon.messages import Option, amount, listed
from halfmoon.model.schema import Category, Quantity
from halfmoon.model.transforms import FLAT
from halfmoon.optimizing.formulas import Condition
from halfmoon.optimizing.question import Question

MOST_FREE_INPUTS = 500
_MARGIN = 0.08  # of a side at each end. It stands for the bound itself, where so many optima lie
_STEPS = 1000  # at least, across a range: an answer has no more digits than that takes
_CODED = 3  # whole numbers from -2 to 2, say, are the coded levels of a designed experiment


class Space:
    def __init__(self, question: Question, sums: list[Condition]) -> None:
        self._question, self._columns = question, question.model.schema.columns
        self.labels: dict[int, Array] = {}  # the codes that an input may have. Its bounds count places among them
        self._is_whole = self._whole_inputs()
        self.low, self.high = np.array([self._bounds(c) for c in range(question.inputs)]).T
        self._spans = np.where(self.high > self.low, self.high - self.low, 1)
        self._decimals = np.where(self._is_whole, 0, np.ceil(np.log10(_STEPS / self._spans))).astype(int)
        self.sums = [one for one in sums if (self.high > self.low)[list(one.gap.uses)].any()]
        self._solved = self._solve([*question.conditions, *self.sums])
        self.free = np.array([c for c in np.flatnonzero(self.high > self.low) if c not in self._solved], int)
        if len(self.free) > MOST_FREE_INPUTS:
            problem = "{count:,} inputs are free, and at most {most} can be; hold the others with {fix}"
            raise InputError(problem, count=len(self.free), most=MOST_FREE_INPUTS, fix=Option("fix"))

    def _whole_inputs(self) -> Array:
        question = self._question
        is_whole = np.array(
            [
                isinstance(one, Category) or (one.is_whole and not 0 < -one.low == one.high <= _CODED)
                for one in self._columns
            ]
        )
        is_whole[[question.input_named(name) for name in question.options.whole or ()]] = True
        is_whole[[question.input_named(name) for name in question.options.continuous or ()]] = False
        return is_whole

    def _bounds(self, c: int) -> tuple[float, float]:
        column, own = self._columns[c], [one for one in self._question.conditions if one.gap.uses == (c,)]
        if isinstance(column, Quantity):
            return self._range(c, column, own)
        codes = np.flatnonzero(column.shares or [1])
        for condition in own:
            codes = codes[condition.gap(np.tile(codes[:, None], c + 1)) <= 0]
        if not len(codes):
            raise _contradiction(column.name, own)
        self.labels[c], self._is_whole[c] = codes if column.labels else np.array([column.fill]), True
        return 0, len(codes) - 1

    def _range(self, c: int, column: Quantity, own: list[Condition]) -> tuple[float, float]:
        low, high = -np.inf, np.inf
        for condition in own:
            if (line := condition.gap.line) and (slope := line[0][0]):
                bound = -line[1] / slope + 0.0
                high = min(high, bound) if slope > 0 or condition.relation == "=" else high
                low = max(low, bound) if slope < 0 or condition.relation == "=" else low
        if low > high:
            raise _contradiction(column.name, own)
        is_fixed = low == high
        if column.kind == "date" and not own:  # the past cannot be chosen
            return column.high, column.high
        if self._question.options.extrapolate:
            low = low if low > -np.inf else min(column.low, high)
            high = high if high < np.inf else max(column.high, low)
        elif low > column.high or high < column.low:
            raise Doubt(
                "{conditions} lies outside the training range of {name!r}, {low} to {high}",
                answers=[Option("extrapolate", True)],
                conditions=listed(dict.fromkeys(repr(one.text) for one in own)),
                name=column.name,
                low=_shown(column, column.low),
                high=_shown(column, column.high),
            )
        else:
            low, high = max(low, column.low), min(high, column.high)
        if max(-low, high) >= FLAT:
            problem = "the range of {name!r} is not known; give both its bounds with {where}"
            raise InputError(problem, name=column.name, where=Option("where"))
        if is_fixed or not self._is_whole[c]:
            return low, high
        if np.ceil(low) > high:
            problem = "{name!r} is a whole number, and there is none from {low:g} to {high:g}"
            raise Doubt(problem, answers=[Option("continuous", column.name)], name=column.name, low=low, high=high)
        return np.ceil(low), np.floor(high)

    def _solve(self, conditions: list[Condition]) -> dict[int, Array]:
        """By Gauss-Jordan elimination: some inputs, each as weights of all the inputs and of 1."""
        inputs, solved = self._question.inputs, dict[int, Array]()
        for condition in conditions:
            gap = condition.gap
            if condition.relation != "=" or max(gap.uses) >= inputs or not gap.line:
                continue
            row = np.zeros(inputs + 1)
            row[list(gap.uses)], row[-1] = gap.line
            least = 1e-9 * np.abs(row[:-1] * self._spans).max()
            for c, weights in solved.items():
                row += row[c] * (weights - (np.arange(inputs + 1) == c))
            reach = np.abs(row[:-1]) * (self.high - self.low)
            if not (movable := np.flatnonzero(reach > least).tolist()):
                continue
            # The smallest coefficient keeps a whole number whole, and the longest reach can make up for the others.
            pivot = max(movable, key=lambda c: (-abs(row[c]) if self._is_whole[c] else 0, reach[c]))
            own = -row / row[pivot]
            own[pivot] = 0
            for weights in solved.values():
                weights += weights[pivot] * (own - (np.arange(inputs + 1) == pivot))
            solved[pivot] = own
        return solved

    def values(self, cube: Array) -> Array:
        """(rows, inputs), from (rows, free inputs)."""
        values, slack = np.tile(self.low, (len(cube), 1)), self._slack
        wanted = self.low[self.free] - slack + cube * (self._spans[self.free] + 2 * slack)
        for c, column in zip(self.free, wanted.T, strict=True):
            values[:, c] = column.round(self._decimals[c])
        values = values.clip(self.low, self.high)
        for c, weights in self._solved.items():
            column = (values @ weights[:-1] + weights[-1]).round(0 if self._is_whole[c] else self._decimals[c] + 9)
            values[:, c] = column.clip(self.low[c], self.high[c])
        for c, codes in self.labels.items():
            values[:, c] = codes[values[:, c].astype(int)]
        return np.asarray(values + 0.0)  # no negative zero

    @property
    def _slack(self) -> Array:
        return np.asarray(np.maximum(_MARGIN * self._spans, 0.5 * self._is_whole)[self.free])

    def cube(self, values: Array) -> Array:
        """The places nearest to some rows."""
        values = self._question.model.schema.inputs(values).filled.copy()
        for c, codes in self.labels.items():
            values[:, c] = (values[:, [c]] == codes).argmax(axis=1)
        offsets = (values.clip(self.low, self.high) - self.low)[:, self.free]
        return np.asarray((offsets + self._slack) / (self._spans[self.free] + 2 * self._slack))

    def distances(self, values: Array, row: Array) -> Array:
        """With each input's range as 1. Any two labels are 1 apart."""
        gaps, labels = (values - row) / self._spans, list(self.labels)
        gaps[:, labels] = gaps[:, labels] != 0
        return np.asarray(np.linalg.norm(gaps, axis=1))


def _contradiction(name: str, conditions: list[Condition]) -> InputError:
    texts = listed(dict.fromkeys(repr(one.text) for one in conditions))
    return InputError("no value of {name!r} meets {conditions}", name=name, conditions=texts)


def _shown(column: Quantity, value: float) -> str:
    return str(np.datetime64(int(value), "D")) if column.kind == "date" else amount(value, 6)
