"""Rows of inputs, judged by a model: what each costs by every goal, and how far it is from meeting the conditions."""

from itertools import product
from typing import NamedTuple

import numpy as np

from halfmoon.checks import Array
from halfmoon.errors import Doubt, InputError
from halfmoon.messages import Message, Option, amount
from halfmoon.optimizing.evidence import Evidence
from halfmoon.optimizing.formulas import Condition, Formula
from halfmoon.optimizing.question import Goal, Question
from halfmoon.optimizing.space import Space

_SOLVED, _NEAR = 1e-8, 1e-3  # of its usual size: the gap left in a linear equality of inputs, and in any other
_DOUBT_IN_AIM = 0.1  # of the many rows that hit a value, those with narrow intervals are better


class Trials(NamedTuple):
    cube: Array
    values: Array
    costs: Array  # (rows, goals)
    faults: Array  # 0 for a row that meets every condition; more for missing an earlier one, and for missing by more


def squashed(x: Array) -> Array:
    """In the same order, between -1 and 1. What is not a number comes last."""
    x = np.nan_to_num(x, nan=1e12).clip(-1e12, 1e12)
    return np.asarray(x / (1 + np.abs(x)))


def usual_size(x: Array) -> float:
    """Of the differences among some numbers."""
    finite = x[np.isfinite(x)]
    return float(np.ptp(np.quantile(finite, [0.1, 0.9])) or np.abs(finite).max() or 1) if len(finite) else 1.0


class Judge:
    """The conditions count in order: on inputs, the sums, the model's evidence (None), and on targets.

    So the best of rows that all fail shows which condition cannot be met along with those before it.
    """

    def __init__(self, question: Question, space: Space, usual: Array, evidence: Evidence) -> None:
        """`usual` has places in the cube that set the scale of each condition."""
        self._evidence = evidence
        self._question, self._space, self._model, self._options = question, space, question.model, question.options
        on_targets = [one for one in question.conditions if question.results_in(one.gap)]
        on_inputs = [one for one in question.conditions if one not in on_targets]
        nearness = [] if self._options.extrapolate else [None]
        self._conditions = [*on_inputs, *space.sums, *nearness, *on_targets]
        values = space.values(usual)
        points = np.hstack([values, self._model.results(values)])
        self._sizes = {one: self._size(one, points) for one in self._conditions if one}

    def _is_solved(self, condition: Condition) -> bool:
        return condition.relation == "=" and bool(condition.gap.line) and not self._question.results_in(condition.gap)

    def _size(self, condition: Condition, points: Array) -> float:
        gap = condition.gap
        if gap.line and self._is_solved(condition):
            return float(np.abs(points[:, list(gap.uses)] * gap.line[0]).max() or 1)
        return usual_size(gap(points))

    def _predicted(self, values: Array) -> tuple[Array, Array]:
        """The points with the results, and with the lower and upper ends of their intervals; and the novelty."""
        model, novelty = self._model, self._model.novelty(values)
        ends = model.bounds(values, self._options.level, novelty) if model.intervals else [model.results(values)] * 3
        return np.stack([np.hstack([values, one]) for one in ends]), novelty

    def _corners(self, formula: Formula, points: Array) -> list[Array]:
        """The points with each target of a formula at either end of its interval."""
        targets, corners = self._question.results_in(formula) if self._model.intervals else [], []
        for ends in product((1, 2), repeat=len(targets)):
            corners.append(points[0].copy())
            corners[-1][:, targets] = points[list(ends), :, targets].T
        return corners

    def excess(self, condition: Condition, points: Array) -> Array:
        """Above 0 where the condition fails."""
        gap, size = condition.gap(points), self._sizes[condition]
        if condition.relation == "=":
            gap = np.abs(gap) - size * (_SOLVED if self._is_solved(condition) else _NEAR)
        elif condition.relation == "<":
            gap = np.where(gap == 0, size * _SOLVED, gap)
        return np.nan_to_num(gap, nan=np.inf)

    def _worst_excess(self, condition: Condition, points: Array) -> Array:
        if condition.relation == "=" or not self._options.intervals:
            return self.excess(condition, points[0])
        return np.asarray(np.max([self.excess(condition, one) for one in self._corners(condition.gap, points)], axis=0))

    def _cost(self, goal: Goal, points: Array) -> Array:
        cost = goal.cost(points[0])
        if goal.aim is not None:
            cost += _DOUBT_IN_AIM * np.max([goal.cost(one) for one in self._corners(goal.formula, points)], axis=0)
        return np.where(np.isfinite(cost), cost, np.inf)

    def trials(self, cube: Array) -> Trials:
        values = self._space.values(cube)
        (points, novelty), faults = self._predicted(values), np.zeros(len(cube))
        for rank, condition in enumerate(reversed(self._conditions), 1):
            if condition:
                excess = self._worst_excess(condition, points) / self._sizes[condition]
            else:
                excess = self._evidence.excess(values, novelty)
            faults = np.where(excess > 0, rank + squashed(excess), faults)
        return Trials(cube, values, np.column_stack([self._cost(one, points) for one in self._question.goals]), faults)

    def refusal(self, values: Array, fault: float) -> InputError:
        """From the best row, which still fails."""
        condition = self._conditions[-int(fault)]
        if condition is None:
            problem = "all the inputs that meet the conditions are unlike any that the model was trained on"
            return Doubt(problem, answers=[Option("extrapolate", True)])
        if condition in self._space.sums:
            problem = "the conditions leave no way to keep {text!r}, which held in every training row"
            return Doubt(problem, answers=[Option("sums", False)], text=condition.text)
        points = self._predicted(values[None])[0]
        miss, bare_miss = self._worst_excess(condition, points)[0], self.excess(condition, points[0])[0]
        text = Message("{text!r}", text=condition.text)
        if miss > bare_miss:
            text = Message(
                "{text!r} with its {level:g}% interval", text=condition.text, level=100 * self._options.level
            )
        if any(one and one.text != condition.text for one in self._conditions[: -int(fault)]):
            text = Message("{text} along with the other conditions", text=text)
        problem = "found no answer that meets {text}: the nearest misses by {miss}"
        answers = [Option("intervals", False)] if bare_miss <= 0 else []
        return Doubt(problem, answers=answers, text=text, miss=amount(miss, 3))
