"""A model as the document of format 2, and back. `docs/model-format.md` describes it.

Reading checks every number and shape, since a file may have been edited.
"""

from dataclasses import fields
from typing import Any

import numpy as np

from halfmoon import checks
from halfmoon.checks import Array
from halfmoon.model import Model
from halfmoon.model.archive import Document
from halfmoon.model.domain import Domain
from halfmoon.model.ensemble import Ensemble, Member
from halfmoon.model.heads import Classes, Head, Quantities
from halfmoon.model.intervals import LEVELS, Interval
from halfmoon.model.schema import Category, Column, Quantity, Schema
from halfmoon.model.transforms import Encoding, Transform, transform_named
from halfmoon.network import Network

_QUANTITY = ("name", "place", "kind", "low", "high", "fill", "date_order", "sentinels", "is_whole", "is_duration")
_CATEGORY = ("name", "place", "kind", "labels", "shares", "fill")
_SCALES = ("centres", "spreads", "is_log", "shifts", "floors")


def document_of(model: Model) -> Document:
    schema = model.schema
    return {
        "kind": "table",
        "inputs": [_column(one) for one in schema.columns],
        "layout": {"target_places": schema.target_places, "named": schema.named, "width": schema.width},
        "reading": model.reading,
        "ensemble": _ensemble(model.ensemble),
        "head": _head(model.head),
        "intervals": [_interval(one) for one in model.intervals],
        "domain": model.domain and _domain(model.domain),
        "search": model.search,
    }


def _column(column: Column) -> Document:
    return {key: getattr(column, key) for key in (_CATEGORY if isinstance(column, Category) else _QUANTITY)}


def _encoding(encoding: Encoding) -> list[Document]:
    return [
        {"transform": type(one).__name__.lower()} | {field.name: getattr(one, field.name) for field in fields(one)}
        for one in encoding.transforms
    ]


def _ensemble(ensemble: Ensemble) -> Document:
    members = [
        {"encoding": ensemble.encodings.index(encoding), "votes": votes}
        | {"weights": network.weights, "biases": network.biases, "activations": network.activations}
        for encoding, network, votes in ensemble.members
    ]
    return {"encodings": [_encoding(one) for one in ensemble.encodings], "members": members}


def _head(head: Head) -> Document:
    if isinstance(head, Classes):
        return {"task": head.task, "target": _column(head.column), "weights": head.weights, "sharpness": head.sharpness}
    assert isinstance(head, Quantities)
    targets = [_column(one) for one in head.columns]
    return {"task": head.task, "targets": targets} | {key: getattr(head, key) for key in _SCALES}


def _interval(interval: Interval) -> Document:
    noise = interval.noise and _ensemble(interval.noise)
    return {"quantiles": interval.quantiles, "noise": noise, "noise_range": interval.noise_range}


def _domain(domain: Domain) -> Document:
    values, targets = (np.where(np.isnan(one), None, one) for one in (domain.values, domain.targets))  # type: ignore[call-overload]
    sample = {"values": values, "targets": targets}
    return sample | {"encoding": _encoding(domain.encoding), "whitening": domain.whitening, "radius": domain.radius}


def model_from(document: Document) -> Model:
    layout, columns = document["layout"], tuple(map(_read_column, document["inputs"]))
    places = tuple(checks.whole("target_places", place, 0, 10**6) for place in layout["target_places"])
    schema = Schema(
        columns, places, checks.flag("named", layout["named"]), checks.whole("width", layout["width"], 1, 10**6)
    )
    head = _read_head(document["head"])
    intervals = tuple(_read_interval(one, len(columns)) for one in document["intervals"])
    _require(len(intervals) in (0, head.width), "its intervals do not fit its targets")
    domain = document["domain"] and _read_domain(document["domain"], schema, len(head.names))
    ensemble = _read_ensemble(document["ensemble"], len(columns), head.width)
    return Model(schema, ensemble, head, intervals, domain, dict(document["reading"]), dict(document["search"]))


def _require(holds: Any, problem: str) -> None:
    if not holds:
        raise ValueError(problem)


def _vector(document: Document, key: str, size: int, least: float = -np.inf) -> Array:
    vector = checks.numbers(key, document[key])
    _require(vector.shape == (size,), f"{key} has shape {vector.shape}, not ({size},)")
    _require(vector.min() >= least, f"{key} holds {vector.min():g}")
    return vector


def _read_column(document: Document) -> Any:
    name, place = str(document["name"]), checks.whole("place", document["place"], 0, 10**6)
    fill = checks.number("fill", document["fill"])
    if checks.choice("kind", document["kind"], ("number", "date", "category")) == "category":
        labels = tuple(document["labels"])
        _require(all(isinstance(label, str | int | float) for label in labels), "a label is neither text nor a number")
        shares = _vector(document, "shares", len(labels), 0).tolist() if labels else []
        return Category(name, place, labels, tuple(shares), fill)
    low, high = (checks.number(key, document[key]) for key in ("low", "high"))
    sentinels = tuple(checks.number("sentinels", one) for one in document["sentinels"][:2])
    order = document["date_order"] and checks.choice("date_order", document["date_order"], ("dmy", "mdy", "ymd"))
    is_whole, is_duration = bool(document["is_whole"]), bool(document.get("is_duration"))
    return Quantity(name, place, low, high, fill, document["kind"], order, sentinels, is_whole, is_duration)


def _read_transform(document: Document, inputs: int) -> Transform:
    kind, columns = transform_named(document["transform"]), np.array(document["columns"], int)
    _require(columns.ndim == 1 and columns.min() >= 0 and columns.max() < inputs, "a transform names no input")
    parts = {field.name: _vector(document, field.name, len(columns)) for field in fields(kind)[1:]}
    for divisor in parts.keys() & {"spreads", "spans"}:
        _require(parts[divisor].all(), f"{divisor} holds 0")
    transform: Transform = kind(columns, **parts)
    return transform


def _read_encoding(document: list[Document], inputs: int) -> Encoding:
    return Encoding([_read_transform(one, inputs) for one in document])


def _read_ensemble(document: Document, inputs: int, outputs: int) -> Ensemble:
    encodings, members = [_read_encoding(one, inputs) for one in document["encodings"]], []
    for one in document["members"]:
        encoding, network = encodings[one["encoding"]], Network(one["weights"], one["biases"], one["activations"])
        _require(
            (network.sizes[0], network.sizes[-1]) == (len(encoding), outputs), "its networks do not fit its columns"
        )
        members.append(Member(encoding, network, _vector(one, "votes", outputs, 0)))
    _require(np.all(sum(member.votes for member in members)), "an output has no network")
    return Ensemble(members)


def _read_head(document: Document) -> Head:
    if document["task"] == Classes.task:
        column = _read_column(document["target"])
        _require(len(column.labels) > 1, "it has fewer than two classes")
        sharpness = checks.number("sharpness", document["sharpness"], above=0)
        return Classes(column, _vector(document, "weights", len(column.labels), 0), sharpness)
    columns = tuple(map(_read_column, document["targets"]))
    _require(all(isinstance(one, Quantity) for one in columns), "a quantity has labels")
    centres, spreads, is_log, shifts, floors = (_vector(document, key, len(columns)) for key in _SCALES)
    _require(spreads.min() >= 0, "a spread is negative")
    return Quantities(columns, centres, spreads, is_log > 0, shifts, floors)


def _read_interval(document: Document, inputs: int) -> Interval:
    noise = document["noise"] and _read_ensemble(document["noise"], inputs + 1, 1)
    low, high = _vector(document, "noise_range", 2, 0)
    return Interval(_vector(document, "quantiles", len(LEVELS), 0), noise, (low, high))


def _read_domain(document: Document, schema: Schema, targets: int) -> Domain:
    values, measured = (np.array(document[key], float) for key in ("values", "targets"))
    encoding = _read_encoding(document["encoding"], len(schema.columns))
    whitening = checks.numbers("whitening", document["whitening"])
    shapes = values.shape, measured.shape, whitening.shape
    wanted = (len(values), len(schema.columns)), (len(values), targets), (len(encoding), len(encoding))
    _require(shapes == wanted and not np.isinf(values).any(), "its sample of rows does not fit its columns")
    return Domain(schema, values, measured, encoding, whitening, checks.number("radius", document["radius"], above=0))
