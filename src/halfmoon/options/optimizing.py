"""What is asked of a model's inputs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from halfmoon.checks import LARGEST_SEED
from halfmoon.errors import InputError
from halfmoon.messages import Option
from halfmoon.options import Options, declare, flag, share
from halfmoon.options import whole as whole_number

MOST_ANSWERS = 100


def _texts(name: str, given: Any) -> tuple[str, ...]:
    texts = [given] if isinstance(given, str) else given
    if not isinstance(texts, list | tuple) or not all(isinstance(one, str) for one in texts):
        raise InputError("{option} takes text or a list of texts, not {given!r}", option=Option(name), given=given)
    return tuple(texts)


def _assignments(name: str, given: Any) -> Any:
    return dict(given) if isinstance(given, Mapping) else _texts(name, given)


@dataclass(frozen=True, kw_only=True)
class Optimizing(Options):
    """What to look for; two goals give a Pareto front."""

    maximize: Any = declare("texts", "a target, P(class), or a formula of inputs and targets", check=_texts)
    minimize: Any = declare("texts", "the same, such as the cost 0.11*cement + 0.06*slag", check=_texts)
    aim: Any = declare("texts", "come as near as possible to a value, such as strength=40", check=_assignments)
    fix: Any = declare("texts", "hold an input at a value, such as age=28", check=_assignments)
    where: Any = declare("texts", "a condition, such as cement + slag <= 450, or strength >= 50", check=_texts)
    whole: Any = declare(
        "columns", "inputs that must be whole numbers; by default those that always were", check=_texts
    )
    continuous: Any = declare("columns", "inputs that may lie between whole numbers", check=_texts)
    answers: int | None = whole_number("how many to give; by default 5, or 20 on a front", low=1, high=MOST_ANSWERS)
    level: float = share("the share of true values that a prediction interval holds", 0.9)
    intervals: bool = flag("a target's whole interval must meet its condition, and not just the prediction", True)
    sums: bool = flag("keep any sum of inputs that held in every training row", True)
    extrapolate: bool = flag("allow answers unlike the training rows, and bounds beyond their range")
    seed: int = whole_number("the same question and seed give the same answers", 0, low=0, high=LARGEST_SEED)
