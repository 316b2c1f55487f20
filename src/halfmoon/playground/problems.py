"""What the networks learn: a generated problem, or two columns and a target of an uploaded table."""

import re
import tempfile
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from halfmoon import datasets
from halfmoon.checks import Array
from halfmoon.errors import InputError
from halfmoon.evaluation.encoded import Encoded
from halfmoon.model.encoder import Category, Column, Encoder, Quantity
from halfmoon.options.reading import Reading
from halfmoon.playground.settings import MAX_ROWS, MAX_UPLOAD_BYTES, Refusal, Settings
from halfmoon.tables.reading import read_table
from halfmoon.tables.roles import CLASSIFICATION, REGRESSION, TaskInDoubt, assign_roles, unusable


class Call(NamedTuple):
    """A call of one of the package's functions, which the script repeats."""

    function: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Problem:
    data: Encoded
    calls: tuple[Call, ...]  # that make the training and the test rows; or for a table, one for both
    scaled: bool = False  # as in the lecture's half moons
    shuffle: bool = True

    @property
    def task(self) -> str:
        return CLASSIFICATION if self.data.encoder.classes else REGRESSION


def generate(settings: Settings) -> Problem:
    """The test rows are drawn afresh; for a sine they lie halfway between the training points."""
    name, size, noise = settings["data"], int(settings["size"]), float(settings["noise"])
    is_sine = name in ("sine", "homework")
    call = {
        "moons": Call("double_moon", {"n": size} | {k: float(settings[k]) for k in ("radius", "width", "distance")}),
        "sine": Call("sine", {"frequency": 1}),
        "homework": Call("sine", {"frequency": 6}),
        "xor": Call("xor", {"n": size, "noise": noise}),
        "spirals": Call("two_spirals", {"n": size, "noise": round(noise / 10, 6)}),
    }[name]
    calls = call, Call(call.function, call.arguments | ({"n": 20, "extent": 1.9} if is_sine else {"seed": 1}))
    (x, t), (test_x, test_t) = (getattr(datasets, one.function)(**one.arguments) for one in calls)

    centres = x.mean(axis=0) if name == "moons" else np.zeros(x.shape[1])
    spreads = np.abs(x - centres).max(axis=0) if name == "moons" else np.ones(x.shape[1])
    names = ["p"] if is_sine else ["x1", "x2"]
    inputs = [_quantity(one, k, x[:, k], centres[k], spreads[k]) for k, one in enumerate(names)]
    if is_sine:
        target: Column = _quantity("t", 1, t, 0, 1)
    else:
        t, test_t, target = (t + 1) / 2, (test_t + 1) / 2, Category("t", 2, "category", [-1, 1], [0.5, 0.5])
    encoder = Encoder(inputs, [target], named=False, columns=len(names) + 1)
    data = Encoded(encoder.encode(list(x.T)), t[:, None], encoder.encode(list(test_x.T)), test_t[:, None], encoder)
    return Problem(data, calls, scaled=name == "moons", shuffle=not is_sine)


def _quantity(name: str, place: int, values: Array, centre: float, spread: float) -> Column:
    middle, low, high = np.quantile(values, [0.5, 0, 1]).tolist()
    return Quantity(name, place, "number", float(centre), float(spread), False, middle, low, high, None)


class Upload:
    """A table from the reader's own file, which is on disk only while it is being read."""

    def __init__(self, name: str, content: bytes, reading: Settings) -> None:
        if len(content) > MAX_UPLOAD_BYTES:
            raise Refusal("large_file", limit=MAX_UPLOAD_BYTES // 10**6)
        self.name = re.sub(r'[\\/:*?"<>|\0-\x1f]', "_", name)[-60:].strip(". ") or "table"
        self._reading: dict[str, Any] = {
            key: int(text) if key == "header" else text for key, text in reading.items() if text
        }
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, self.name)
            path.write_bytes(content)
            self._table = table = replace(read_table(path, Reading(**self._reading)), sheet=None)
        if len(table) > MAX_ROWS:
            raise Refusal("many_rows", rows=len(table), limit=MAX_ROWS)
        kinds = {c: table.kind(c) for c in range(len(table.names))}
        self.targets = [table.names[c] for c, kind in kinds.items() if kind in ("number", "text")]
        self.inputs = [table.names[c] for c, kind in kinds.items() if kind in ("number", "date")]
        self._sound = []
        for c, kind in kinds.items():
            with suppress(InputError):
                self._sound += [] if unusable(table, c, kind) or table.column(c).nunique() < 2 else [table.names[c]]
        if not self.inputs or len({*self.inputs, *self.targets}) < 2 or not self.targets:
            raise Refusal("few_columns", name=self.name)

    def columns(self, chosen: Settings) -> Settings:
        """The choice if this table has those columns; otherwise its target or the last, and the first two numbers."""
        if (
            chosen["target"] in self.targets
            and chosen["first"] in self.inputs
            and chosen["second"] in ("", *self.inputs)
        ):
            return chosen
        target = max(self.targets[::-1], key=lambda name: (name == chosen["target"], name in self._sound))
        inputs = sorted((name for name in self.inputs if name != target), key=lambda name: name not in self._sound)
        first, second, *_ = [*inputs, "", ""]
        return {"first": first, "second": second if second in self._sound else "", "target": target, "task": ""}

    def problem(self, chosen: Settings) -> Problem:
        """Whole numbers that repeat are taken for classes, as the page then shows."""
        used = [name for name in (chosen["first"], chosen["second"], chosen["target"]) if name]
        if len(set(used)) < max(len(used), 2):
            raise Refusal("same_column")
        ignored = [name for name in self._table.names if name not in used]
        try:
            dataset = assign_roles(self._table, chosen["target"], chosen["task"] or None, ignored)
        except TaskInDoubt:
            dataset = assign_roles(self._table, chosen["target"], CLASSIFICATION, ignored)
        for name in used:
            if name in dataset.left_out:
                raise InputError(f"{name!r} cannot be an input, as it is {dataset.left_out[name]}")
        if dataset.task == CLASSIFICATION and len(dataset.inputs) < 2:
            raise Refusal("one_input")
        arguments = {"x": self.name, "y": chosen["target"], "task": dataset.task, "ignore": ignored} | self._reading
        return Problem(Encoded.of(dataset), (Call("encode", arguments),))
