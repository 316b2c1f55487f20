"""Users' names and numbers as labels that fit their place in a figure.

A width is counted in Latin letters, and a Chinese character takes two.
"""

import unicodedata
from collections.abc import Iterable
from itertools import accumulate
from typing import Any

import numpy as np
from matplotlib.ticker import AutoLocator, FixedFormatter, FixedLocator, ScalarFormatter

from halfmoon.display import literal

_LETTER = 0.64  # the width of a digit, in ems
_EMS_A_TICK = 3  # what Matplotlib counts as the space of one, across a figure
_MOST_STEPS = 7
_SHORT = 2  # letters, which can stand at the very end of an axis
_FEWEST_GROUPED = 10_000  # so that a year has no comma


def width_of(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def _start(text: str, width: int) -> str:
    """As much as fits."""
    return text[: sum(reached <= width for reached in accumulate(map(width_of, text[:width])))]


def _cut(text: str, width: int) -> str:
    return text if width_of(text) <= width else _start(text, width - 1) + "…"


def _shared_letters(first: str, second: str) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((k for k, (ours, theirs) in pairs if ours != theirs), min(len(first), len(second)))


def _told_apart(name: str, others: list[str], width: int) -> str:
    """Its beginning; and if that is another's too, the part in which it differs from the one most like it."""
    if width_of(name) <= width:
        return name
    shared = max((_shared_letters(name, other) for other in others if other != name), default=0)
    if shared + 2 < len(_cut(name, width)):
        return _cut(name, width)
    head = _start(name, width // 3) + "…"
    room = width - width_of(head)
    ending = _start(name[::-1], room)[::-1]
    return head + (ending if len(ending) >= len(name) - shared else _cut(name[max(shared - 2, 0) :], room))


def _in_two_lines(text: str, width: int) -> str:
    if width_of(text) <= width:
        return text
    ends = [k + 1 for k, letter in enumerate(text) if letter in " _…/,，"]
    fitting = [k for k in ends if max(width_of(text[:k]), width_of(text[k:])) <= width]
    k = fitting[-1] if fitting else len(_start(text, width))
    return f"{text[:k].rstrip()}\n{text[k:]}"


def shortened(
    names: Iterable[object], width: int = 28, two_lines: bool = False, among: Iterable[object] = ()
) -> list[str]:
    """Names that stand together in a figure. Those that differ still do, and none is taken for a formula.

    They are also told from the names `among` which they stand in their table.
    """
    whole = ["".join(letter if letter.isprintable() else " " for letter in str(name)) for name in names]
    others = [*whole, *map(str, among)]
    room = 2 * width - 1 if two_lines else width
    cut = [_told_apart(name, others, room) for name in whole]
    numbered = [f"{_cut(one, room - 5)} ({k})" if cut.count(one) > 1 else one for k, one in enumerate(cut, 1)]
    return [literal(_in_two_lines(one, width) if two_lines else one) for one in numbered]


class _Amounts(ScalarFormatter):
    """250,000, with no offset or power of ten in a corner unless the numbers are vast or tiny."""

    def __init__(self) -> None:
        super().__init__(useOffset=False)
        self.set_powerlimits((-5, 10))

    def format_ticks(self, values: list[float]) -> list[str]:
        texts = super().format_ticks(values)
        if not any(
            text.lstrip("−").isdecimal() and abs(value) >= _FEWEST_GROUPED
            for text, value in zip(texts, values, strict=True)
        ):
            return texts
        return [self.fix_minus(f"{int(text.replace('−', '-')):,}") for text in texts]


class _Roomy(AutoLocator):
    """No more ticks than their labels have room for. Each takes a millisecond to make, so none is out of view."""

    def __call__(self) -> Any:
        axis: Any = self.axis
        space, (low, high) = axis.get_tick_space(), sorted(axis.get_view_interval())
        self.set_params(nbins=min(max(space, 3), _MOST_STEPS))
        ticks = np.asarray(super().__call__())
        ticks = ticks[np.abs(ticks - (low + high) / 2) <= 0.500001 * (high - low)]
        if axis.axis_name == "y" or len(ticks) < 2:
            return ticks
        em, step = (high - low) / (_EMS_A_TICK * (space + 0.5)), ticks[1] - ticks[0]  # in the axis's own units
        letters = max(map(len, axis.get_major_formatter().format_ticks(ticks)))
        overhang = em * _LETTER * (letters - _SHORT) / 2
        if len(inner := ticks[(low + overhang <= ticks) & (ticks <= high - overhang)]) > 1 and letters > _SHORT + 2:
            ticks = inner
        every = int(np.ceil(em * (_LETTER * letters + 1) / step))
        roundest = ticks[np.round(ticks / step) % every == 0]
        return roundest if len(roundest) > 1 else ticks[:: min(every, len(ticks) - 1)]


def tidy_ticks(axes: Any) -> None:
    """Where the drawing has left the ticks to Matplotlib."""
    for axis in (axes.xaxis, axes.yaxis):
        if type(axis.get_major_formatter()) is ScalarFormatter:
            axis.set_major_formatter(_Amounts())
        if type(own := axis.get_major_locator()) is AutoLocator:
            roomy = _Roomy()
            vars(roomy).update(vars(own))  # such as its keeping to whole numbers
            axis.set_major_locator(roomy)


def fix_ticks(axes: Any) -> None:
    """Once the layout is settled. Matplotlib would otherwise choose and word them again a dozen times."""
    for axis in (axes.xaxis, axes.yaxis):
        if isinstance(amounts := axis.get_major_formatter(), _Amounts):
            ticks = axis.get_majorticklocs()
            labels = FixedFormatter(amounts.format_ticks(ticks))
            labels.set_offset_string(amounts.get_offset())
            axis.set_major_locator(FixedLocator(ticks))
            axis.set_major_formatter(labels)
