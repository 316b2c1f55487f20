"""The inputs that give the best result, among those for which a model has evidence.

formulas, question   the text of goals and conditions, as functions
sums, space          the inputs that an answer may have
evidence             how near to the training rows it must stay
trials, search       rows judged by the model, and SciPy's differential evolution over them
result               the answers, their table and their figure
"""

import warnings
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from halfmoon.checks import Array
from halfmoon.errors import Doubt, InputError, Notice
from halfmoon.messages import Message
from halfmoon.model import Model
from halfmoon.monitor import Monitor, watching
from halfmoon.optimizing.evidence import Evidence
from halfmoon.optimizing.question import Question
from halfmoon.optimizing.result import Optimum, measured_points
from halfmoon.optimizing.search import Search
from halfmoon.optimizing.space import Space
from halfmoon.optimizing.sums import constant_sums
from halfmoon.optimizing.trials import Judge
from halfmoon.options import refuse_unknown, taking
from halfmoon.options.optimizing import Optimizing

__all__ = ["Optimum", "find_optimum", "optimize"]

_NO_DOMAIN = Message(
    "the model holds no training rows, so only each input's own range is kept, and an answer may be unlike any real row"
)


def _searched(question: Question, space: Space, monitor: Monitor) -> tuple[Array, Judge]:
    """Close to the training rows if the conditions can be met there; otherwise anywhere that brings no caution."""

    def answers(is_close: bool) -> tuple[Array, Judge]:
        search = Search(question, space, Evidence(question.model, is_close), monitor)
        return search.answers(), search.judge

    with suppress(Doubt):
        return answers(is_close=True)
    return answers(is_close=False)


def _measured(question: Question, judge: Judge) -> Array:
    """Rows that tie, as those of one class do, stand in the order of their predictions."""
    points, goal = measured_points(question.model), question.goals[0]
    for condition in question.conditions:
        points = points[judge.excess(condition, points) <= 0]
    for one in question.goals:
        points = points[np.isfinite(one.cost(points))]
    if not len(points):
        return points
    values = points[:, : question.inputs]
    predicted = np.hstack([values, question.model.results(values)])
    return np.asarray(points[np.lexsort([goal.cost(predicted), goal.cost(points)])])


@taking(Optimizing)
def find_optimum(model: Model, *, progress: bool | Monitor = False, **options: Any) -> Optimum:
    """As `optimize`, but the result also has the best measured row, each goal's values and a figure."""
    refuse_unknown(options, "optimize", Optimizing)
    if not isinstance(model, Model):
        raise InputError("only a model of a table can be optimised, and not a {kind}", kind=type(model).__name__)
    question = Question(model, Optimizing(**options))
    space = Space(question, constant_sums(model) if question.options.sums else [])
    with watching(progress, "optimizing") as monitor:
        values, judge = _searched(question, space, monitor)
    measured = _measured(question, judge)
    notices = [Message("kept {text}, which held in every training row", text=one.text) for one in space.sums]
    if not model.domain:
        notices.append(_NO_DOMAIN)
    elif not len(measured):
        notices.append(Message("none of the measured rows that the model keeps meets the conditions"))
    return Optimum(question, values, measured, notices)


@taking(Optimizing)
def optimize(model: Model, *, progress: bool | Monitor = False, **options: Any) -> pd.DataFrame:
    """A few distinct answers, the best first: the inputs, then the columns of `predict_frame`.

    The frame's `attrs["measured"]` is the best measured row that meets the conditions, or None.
    """
    optimum = find_optimum(model, progress=progress, **options)
    if _NO_DOMAIN in optimum.notices:
        warnings.warn(Notice(_NO_DOMAIN), stacklevel=2)
    answers = optimum.answers()
    answers.attrs["measured"] = optimum.best_measured()
    return answers
