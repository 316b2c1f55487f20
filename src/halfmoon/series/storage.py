"""A series model as the document of a model file, and back. Reading checks it, since a file may have been edited."""

from dataclasses import asdict
from typing import Any

import numpy as np

from halfmoon import checks
from halfmoon.checks import Array
from halfmoon.model import storage
from halfmoon.model.archive import Document
from halfmoon.narx import Narx, Windows
from halfmoon.network import Network
from halfmoon.options.series import MAX_HORIZON, MAX_LAG
from halfmoon.series.calendar import Calendar
from halfmoon.series.direct import Direct
from halfmoon.series.intervals import LEVELS, Intervals
from halfmoon.series.model import SeriesModel
from halfmoon.series.patterns import Pattern
from halfmoon.series.predictor import LevelScaling, Member, Predictor
from halfmoon.series.record import Record
from halfmoon.series.recurrent import Recurrent
from halfmoon.series.schema import Input, SeriesSchema
from halfmoon.series.times import TimeColumns

_NARX = ("columns", "delays", "linear", "offsets", "weights", "biases", "activations")
_LONGEST_DELAY = 30 * MAX_LAG


def document_of(model: SeriesModel) -> Document:
    return {
        "kind": "series",
        "schema": asdict(model.schema),
        "horizon": model.horizon,
        "predictors": [_predictor(one) for one in model.predictors],
        "intervals": [asdict(one) for one in model.intervals],
        "ranges": model.ranges,
        "longest": model.longest,
        "reading": model.reading,
    }


def _predictor(predictor: Predictor) -> Document:
    members = {name: _member(one) | {"shares": predictor.weights[name]} for name, one in predictor.members.items()}
    parts = {"scaling": asdict(predictor.scaling), "pattern": asdict(predictor.pattern), "members": members}
    return {"target": predictor.target, "leash": predictor.leash} | parts


def _member(member: Member) -> Document:
    if isinstance(member, Direct):
        return {"taps": member.taps, "has_trend": member.has_trend, "model": storage.document_of(member.model)}
    return {"models": [{key: getattr(model, key) for key in _NARX} for model in member.models]}


def restore(document: Document) -> SeriesModel:
    schema = _read_schema(document["schema"])
    targets, known = len(schema.targets), schema.known_columns
    horizon = document["horizon"] and checks.whole("horizon", document["horizon"], 1, MAX_HORIZON)
    predictors = tuple(_read_predictor(one, schema) for one in document["predictors"])
    intervals = tuple(map(_read_intervals, document["intervals"]))
    if [k for one in predictors for k in one.targets] != list(range(targets)) or len(intervals) != targets:
        raise ValueError("its parts do not fit its targets")
    ranges, longest = _numbers(document, "ranges", 2, targets + known), checks.whole("longest", document["longest"], 1)

    trial = Record(np.zeros((2, len(schema.columns))), np.zeros(2, int), np.arange(2), targets, known)
    for predictor in predictors:  # whatever else does not fit together fails here
        predictor.predict(trial, Windows(np.ones(1, int), np.ones(1, int)))
    return SeriesModel(schema, horizon, predictors, intervals, ranges, longest, dict(document["reading"]))


def _numbers(document: Document, key: str, *shape: int) -> Array:
    values = document[key]
    return np.reshape(checks.numbers(key, values) if len(values) else np.empty(0), shape)


def _wholes(name: str, values: Any, low: int, high: int = _LONGEST_DELAY) -> tuple[int, ...]:
    return tuple(checks.whole(name, one, low, high) for one in values)


def _read_schema(document: Document) -> SeriesSchema:
    grid, time = document["calendar"], document["time"]
    calendar = Calendar(
        checks.choice("unit", grid["unit"], ("row", "number", "day", "month")),
        checks.number("step", grid["step"], above=0),
        checks.number("anchor", grid["anchor"]),
        _wholes("slots", grid["slots"], 0),
        tuple(checks.whole("days", day, 1, 31) for day in grid["days"] or [None]),
    )
    known, past = (
        [Input(str(name), labels, checks.flag("blank_is_none", flag)) for name, labels, flag in document[key]]
        for key in ("known", "past")
    )
    return SeriesSchema(
        TimeColumns(dict(time["parts"]), time["order"]),
        calendar,
        document["zone"],
        list(map(str, document["group"])),
        list(map(tuple, document["series"])),
        list(map(str, document["targets"])),
        known,
        past,
        dict(document["sentinels"]),
    )


def _read_intervals(document: Document) -> Intervals:
    steps = _numbers(document, "steps", -1)
    return Intervals(steps, _numbers(document, "widths", len(steps)), _numbers(document, "factors", len(LEVELS)))


def _read_predictor(document: Document, schema: SeriesSchema) -> Predictor:
    scales, found, target = document["scaling"], document["pattern"], document["target"]
    targets = len(schema.targets) if target is None else 1
    scaling = LevelScaling(
        checks.number("knee", scales["knee"], at_least=0),
        _numbers(scales, "centres", -1, targets),
        _numbers(scales, "spreads", -1, targets),
        checks.flag("is_shared", scales["is_shared"]),
        _numbers(scales, "input_centres", len(schema.columns) - targets),
        _numbers(scales, "input_gains", len(schema.columns) - targets),
    )
    pattern = Pattern(
        _wholes("seasons", found["seasons"], 2),
        checks.flag("has_trend", found["has_trend"]),
        _wholes("lags", found["lags"], 1),
        tuple(checks.number("waves", period, above=0) for period in found["waves"]),
    )
    members = {name: _read_member(one, targets) for name, one in document["members"].items()}
    weights = {name: _numbers(one, "shares", -1) for name, one in document["members"].items()}
    return Predictor(target, scaling, pattern, members, weights, checks.number("leash", document["leash"], at_least=0))


def _read_member(document: Document, targets: int) -> Member:
    if "taps" not in document:
        return Recurrent(tuple(_read_narx(one, targets) for one in document["models"]))
    taps = np.array([_wholes("taps", tap, 0) for tap in document["taps"]])
    return Direct(taps, checks.flag("has_trend", document["has_trend"]), storage.model_from(document["model"]))


def _read_narx(document: Document, targets: int) -> Narx:
    columns = np.array(_wholes("columns", document["columns"], -targets))
    delays = np.array(_wholes("delays", document["delays"], 0)).reshape(columns.shape)
    if (delays[columns < targets] == 0).any():
        raise ValueError("an output is fed back without a delay")
    outputs = targets + max(-columns.min(), 0)
    path = _numbers(document, "linear", outputs, len(columns)), _numbers(document, "offsets", outputs)
    if not document["weights"]:
        return Narx(columns, delays, *path)
    network = Network(document["weights"], document["biases"], document["activations"])
    if (network.sizes[0], network.sizes[-1]) != (len(columns), outputs):
        raise ValueError("a network does not fit its delays")
    return Narx(columns, delays, *path, network.weights, network.biases, network.activations)
