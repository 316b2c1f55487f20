"""What is forecast or simulated, and from what."""

import re
from dataclasses import dataclass
from typing import Any

from halfmoon import checks
from halfmoon.errors import InputError
from halfmoon.messages import Option
from halfmoon.options import Options, choice, declare, flag, share, whole

MAX_HORIZON = 10_000
MAX_LAG = 100_000
MAX_LAGS = 200


def _delays(name: str, value: Any) -> tuple[int, ...]:
    """Numbers, or MATLAB's spans such as 1:4."""
    found: set[int] = set()
    for one in value if hasattr(value, "__iter__") and not isinstance(value, str) else [value]:
        for word in one.replace(",", " ").split() if isinstance(one, str) else [one]:
            span = re.fullmatch(r"(\d+)(?:[-:](\d+))?", word, re.ASCII) if isinstance(word, str) else None
            ends = [int(span[1]), int(span[2] or span[1])] if span else [word, word]
            first, last = (checks.whole(name, end, 0, MAX_LAG) for end in ends)
            found.update(range(first, last + 1))
    if not 0 < len(found) <= MAX_LAGS:
        raise InputError("{option} must have from 1 to {most} delays", option=Option(name), most=MAX_LAGS)
    return tuple(sorted(found))


@dataclass(frozen=True, kw_only=True)
class Forecasting(Options):
    """What to forecast; a COLUMN is a name, or a number counted from 1."""

    target: Any = declare("columns", "what to forecast; by default the last column of numbers")
    horizon: int | None = whole(
        "how many steps ahead; by default the blank rows at the end, or one season", low=1, high=MAX_HORIZON
    )
    simulate: bool = flag("fit a system whose inputs are all known, and run it free for any length")
    known: Any = declare("columns", "inputs that are known ahead; by default those filled in beside the blank targets")
    time: Any = declare("columns", "the time of each row: one column, or parts such as year and month")
    group: Any = declare("columns", "rows that agree in this column are one series")
    ignore: Any = declare("columns", "columns to leave out")
    categorical: Any = declare("columns", "columns whose numbers are labels")
    lags: Any = declare("texts", "use exactly these delays, such as 1:3 24", check=_delays)
    input_lags: Any = declare("texts", "the delays of the known inputs; by default 0 and the lags", check=_delays)
    level: float = share("the share of true values that the intervals should hold", 0.9)
    effort: str = choice(("quick", "normal", "thorough"), "how much work the search may do", "normal")
    seed: int = whole("the same data and seed give the same model", 0, low=0, high=checks.LARGEST_SEED)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.simulate and self.horizon:
            problem = "{simulate} runs for any length, so it takes no {horizon}"
            raise InputError(problem, simulate=Option("simulate", True), horizon=Option("horizon"))
        if self.lags and 0 in self.lags:
            problem = "{lags} must be 1 or more, since delay 0 is the value to forecast; only {inputs} may have 0"
            raise InputError(problem, lags=Option("lags"), inputs=Option("input_lags"))
