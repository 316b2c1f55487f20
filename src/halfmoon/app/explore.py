"""A model's predictions along each input, and over two, through a point that the user moves."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from halfmoon import checks
from halfmoon.checks import Array
from halfmoon.model import Model
from halfmoon.model.heads import Classes, Quantities
from halfmoon.model.profiles import profiles, surface, typical_point
from halfmoon.model.schema import Category, Column, Quantity
from halfmoon.model.transforms import FLAT
from halfmoon.web.wording import worded

LEVEL = 0.9  # of the intervals
_CURVE_STEPS, _CONTOUR_STEPS = 41, 33
_MOST_CURVES = 12


def plain(values: Array) -> Any:
    """For JSON, which has no NaN or infinity."""
    return np.where(np.isfinite(values), values, None).tolist()  # type: ignore[call-overload]


def _span(column: Quantity) -> tuple[float, float]:
    return (column.low, column.high) if column.high > column.low else (column.low - 1, column.low + 1)


def _has_range(column: Column) -> bool:
    """A network that was wrapped without its table may have none."""
    return isinstance(column, Category) or column.high < FLAT


def can_explore(model: Any) -> bool:
    return isinstance(model, Model) and all(map(_has_range, model.schema.columns))


def _input(column: Column, typical: float) -> dict[str, Any]:
    if isinstance(column, Category):
        return {"name": column.name, "labels": list(map(str, column.labels)), "typical": int(typical)}
    facts = {"span": _span(column), "isDate": column.kind == "date", "isWhole": column.is_whole}
    decimals = 0 if column.is_whole else 3 - math.floor(math.log10(np.ptp(_span(column)) or 1))
    typical = min(max(round(typical, decimals), column.low), column.high)
    return {"name": column.name, "typical": typical} | facts


def describe(model: Model, importance: dict[str, float]) -> dict[str, Any]:
    """The inputs keep the table's order, unless there are too many to show at once."""
    head, order = model.head, list(range(len(model.inputs)))
    ranked = sorted(order, key=lambda k: -importance.get(model.schema.names[k], 0))
    return {
        "inputs": list(map(_input, model.schema.columns, typical_point(model).tolist())),
        "order": ranked if len(order) > _MOST_CURVES else order,
        "ranked": ranked,
        "hasIntervals": bool(model.intervals),
        "knowsRows": model.domain is not None,
        "target": model.targets[0],
        "isClasses": isinstance(head, Classes),
        "outputs": list(map(str, head.labels)) if isinstance(head, Classes) else model.targets,
        "spans": [_span(one) if _has_range(one) else None for one in head.columns]
        if isinstance(head, Quantities)
        else [],
    }


def _point(model: Model, point: list[float]) -> Array:
    return checks.numbers("point", point).astype(float).reshape(len(model.inputs))


def profile(model: Model, point: list[float], shown: list[int]) -> dict[str, Any]:
    """At the point, and along each input that is shown. The numbers come as a list for each output."""
    row = _point(model, point)[None]
    curves = {
        one.input: {"x": one.settings.tolist(), "doubtful": (one.novelty > 1).tolist()}
        | _named([one.results.T, *([] if one.bounds is None else one.bounds.swapaxes(1, 2))])
        for one in profiles(model, row[0], shown[:_MOST_CURVES], LEVEL, _CURVE_STEPS)
    }
    here = model.bounds(row, LEVEL)[:, 0] if model.intervals else model.results(row)
    named = int(model.head.decide(here)[0]) if isinstance(model.head, Classes) else None
    (caution,) = model.cautions(row)
    return _named(here) | {"curves": curves, "named": named, "caution": caution and worded(caution)}


def _named(arrays: Iterable[Array]) -> dict[str, Any]:
    return dict(zip(("values", "low", "high"), map(plain, arrays), strict=False))


def contour(model: Model, point: list[float], pair: list[int], output: int) -> dict[str, Any]:
    """A line of values for each setting of the second input."""
    found = surface(model, _point(model, point), pair[0], pair[1], _CONTOUR_STEPS)
    return {
        "settings": [one.tolist() for one in found.settings],
        "values": plain(found.results[:, :, output].T),
        "novelty": plain(found.novelty.T.round(3)),
    }
