"""Documents of earlier formats, rewritten in the present one with the same predictions."""

from typing import Any

import numpy as np

from halfmoon import checks
from halfmoon.model.archive import Document
from halfmoon.model.schema import UNSEEN
from halfmoon.model.transforms import FLAT

_BEND = 1.5  # format 1's one long-tail transform was 1.5 asinh(z / 1.5)


def from_format_1(old: Document) -> Document:
    encoder = old["encoder"]
    inputs, targets = encoder["inputs"], encoder["targets"]
    transforms = [_transform(c, one) for c, one in enumerate(inputs) if one.get("labels") != []]
    # Format 1 took each label's share from its feature. That now stands in the first layer's biases.
    taken = checks.numbers("shares", [share for one in inputs for share in one.get("shares", [0])])
    members = []
    for network in old["networks"]:
        weights, (first, *rest) = network["weights"], network["biases"]
        biases = [first - checks.numbers("weights", weights[0]) @ taken, *rest]
        members.append(network | {"biases": biases, "encoding": 0, "votes": [1] * len(weights[-1])})
    head, intervals = _classes(targets[0]) if targets[0]["kind"] == "category" else _quantities(targets, old["errors"])
    places = [one["place"] for one in targets]
    return {
        "kind": "table",
        "inputs": [_column(one) for one in inputs],
        "layout": {"target_places": places, "named": encoder["named"], "width": encoder["columns"]},
        "reading": {},
        "ensemble": {"encodings": [transforms], "members": members},
        "head": head,
        "intervals": intervals,
        "domain": None,
        "search": old["search"],
    }


def _column(old: Document) -> Document:
    return {"fill": UNSEEN, "sentinels": [], "is_whole": False} | old


def _transform(c: int, old: Document) -> Document:
    if old["kind"] == "category":
        count = len(old["labels"])
        return {"transform": "onehot", "columns": [c] * count, "codes": list(range(count)), "shares": old["shares"]}
    common = {"columns": [c], "centres": [old["centre"]]}
    if old["bent"]:
        return common | {"transform": "asinh", "spreads": [_BEND * old["spread"]], "gains": [_BEND]}
    return common | {"transform": "standard", "spreads": [old["spread"]]}


def _classes(target: Document) -> tuple[Document, list[Document]]:
    weights = [1] * len(target["labels"])
    return {"task": "classification", "target": _column(target), "weights": weights, "sharpness": 1}, []


def _quantities(targets: list[Document], errors: Any) -> tuple[Document, list[Document]]:
    """A target that never varied gets a spread too small to move it, which still carries its interval."""
    spreads, count = [one["spread"] if one["high"] > one["low"] else 1e-150 for one in targets], len(targets)
    head = {"task": "regression", "targets": [_column(one) for one in targets], "spreads": spreads}
    head |= {"centres": [one["centre"] for one in targets], "is_log": [0] * count, "shifts": [0] * count}
    with np.errstate(all="raise"):
        quantiles = checks.numbers("errors", errors).reshape(-1, count) / spreads
    intervals = [{"quantiles": one, "noise": None, "noise_range": [1, 1]} for one in quantiles.T]
    return head | {"floors": [-FLAT] * count}, intervals
