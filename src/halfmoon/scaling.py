"""MATLAB's settings for mapminmax and mapstd, as a centre and a spread for each column."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from halfmoon import checks
from halfmoon.checks import Array
from halfmoon.errors import InputError
from halfmoon.messages import Option


class Scaling(NamedTuple):
    """The network's number is (x - centre) / spread."""

    centres: Array
    spreads: Array
    ranges: Array | None = None  # (2, columns): the lowest and highest of the rows that the settings came from


def read_scaling(name: str, settings: Any, count: int) -> Scaling:
    """From a settings structure as a dict, or from the fields that genFunction prints."""
    if settings is None:
        return Scaling(np.zeros(count), np.ones(count))
    fields = set(settings) if isinstance(settings, Mapping) else set()

    def each(key: str) -> Array:
        vector = checks.numbers(f"{name}[{key!r}]", settings[key]).astype(float).ravel()
        if len(vector) != count:
            problem = "{key} of {option} has {found} numbers, and the network needs {count}"
            raise InputError(problem, key=key, option=Option(name), found=len(vector), count=count)
        return vector

    def one(key: str, default: float) -> float:
        return float(checks.numbers(f"{name}[{key!r}]", settings.get(key, default)).ravel()[0])

    with np.errstate(all="ignore"):
        if fields >= {"xmin", "xmax"}:
            ranges, level = np.array([each("xmin"), each("xmax")]), one("ymin", -1)
            offsets, spreads = ranges[0], (ranges[1] - ranges[0]) / (one("ymax", 1) - level)
        elif fields >= {"xmean", "xstd"}:
            ranges, level = None, one("ymean", 0)
            offsets, spreads = each("xmean"), each("xstd") / one("ystd", 1)
        elif fields >= {"xoffset", "gain"} and fields & {"ymin", "ymean"}:
            ranges, level = None, one("ymin", one("ymean", 0))
            offsets, spreads = each("xoffset"), 1 / each("gain")
            if "ymin" in fields and level < (top := one("ymax", 1)):
                ranges = np.array([offsets, [float(f"{high:.13g}") for high in offsets + (top - level) * spreads]])
        else:
            problem = "{option} must be a dict with xmin and xmax; or xoffset, gain and ymin; or xmean and xstd"
            raise InputError(problem, option=Option(name))
    if not (np.isfinite(spreads) & (spreads >= 0)).all():
        raise InputError("{option} has a range that is empty or runs backwards", option=Option(name))
    is_constant = spreads == 0  # MATLAB leaves such a row as it is
    return Scaling(np.where(is_constant, 0, offsets - level * spreads), np.where(is_constant, 1, spreads), ranges)
