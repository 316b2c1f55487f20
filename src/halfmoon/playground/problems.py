"""What the networks learn: a generated problem, or two columns and a target of an uploaded table."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from halfmoon import datasets
from halfmoon.dataset import Dataset
from halfmoon.dataset.unfit import why_unfit
from halfmoon.errors import Doubt, InputError
from halfmoon.evaluation.encoded import Encoded
from halfmoon.evaluation.plans import TEST_SHARE
from halfmoon.fitting import read_dataset
from halfmoon.messages import Message, Option, listed
from halfmoon.model.heads import Classes, Head, Quantities
from halfmoon.model.schema import Category, Column, Quantity, Schema
from halfmoon.model.transforms import FLAT, Encoding, Standard
from halfmoon.options.fitting import CLASSIFICATION
from halfmoon.options.reading import Reading
from halfmoon.playground.settings import MAX_ROWS, MAX_UPLOAD_BYTES, Settings
from halfmoon.search.observations import Observations
from halfmoon.web.uploads import File, check_size, read_tables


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
    notices: tuple[Message, ...] = ()

    @property
    def is_table(self) -> bool:
        return len(self.calls) == 1

    @property
    def classes(self) -> list[Any]:
        """Empty for a quantity."""
        return list(self.data.head.labels) if isinstance(self.data.head, Classes) else []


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
    schema = replace(Schema.of_arrays(x, names), named=False, width=len(names) + 1)
    target: Column
    head: Head
    if is_sine:  # not scaled, as in the lecture
        target = Quantity.learn("t", 1, t)
        head = Quantities((target,), np.zeros(1), np.ones(1), np.zeros(1, bool), np.zeros(1), np.full(1, -FLAT))
    else:
        t, test_t, target = (t + 1) / 2, (test_t + 1) / 2, Category("t", 2, (-1, 1), (0.5, 0.5))
        head = Classes.learn(target)
    training = Observations(schema, x, (target,), t[:, None], np.arange(len(x)))
    test = replace(training, values=test_x, targets=test_t[:, None], groups=np.arange(len(test_x)))
    encoding = Encoding([Standard(np.arange(len(names)), centres, spreads)])
    return Problem(Encoded(training, test, encoding, head), calls, scaled=name == "moons", shuffle=not is_sine)


class Upload:
    """A table from the reader's own file. `options` are for reading it, and for splitting its rows."""

    def __init__(self, file: File, options: dict[str, Any]) -> None:
        check_size(len(file.content), MAX_UPLOAD_BYTES)
        self._name, self._options = file.name, options
        self._table = table = read_tables(file, None, Reading.among(options))
        if len(table) > MAX_ROWS:
            problem = "the table has {rows:,} rows, and the limit here is {limit:,}. halfmoon app takes more"
            raise InputError(problem, rows=len(table), limit=MAX_ROWS)
        self.names = table.names
        kinds = {name: table.kind(c) for c, name in enumerate(self.names) if name not in options.get("ignore", [])}
        kinds |= {name: "text" for name in options.get("categorical", []) if name in kinds}
        self.targets = [name for name, kind in kinds.items() if kind in ("number", "text")]
        self.inputs = [name for name, kind in kinds.items() if kind in ("number", "date")]
        self._usual = [self.names[c] for c in table.usual_targets]
        self._sound = {name for c, name in enumerate(self.names) if name in kinds and self._is_sound(c, kinds[name])}
        if not self.inputs or len({*self.inputs, *self.targets}) < 2 or not self.targets:
            problem = "{name} needs a column of numbers to learn from, and another column as the target"
            raise InputError(problem, name=file.name)

    def _is_sound(self, c: int, kind: str) -> bool:
        try:
            return not why_unfit(self._table, c, kind) and self._table.column(c).nunique() > 1
        except InputError:
            return False

    def columns(self, chosen: Settings) -> Settings:
        """The choice if this table has those columns; otherwise its target or the last, and the first two numbers."""
        if (
            chosen["target"] in self.targets
            and chosen["first"] in self.inputs
            and chosen["second"] in ("", *self.inputs)
        ):
            return chosen
        target = max(
            self.targets[::-1], key=lambda name: (name == chosen["target"], name in self._usual, name in self._sound)
        )
        inputs = sorted((name for name in self.inputs if name != target), key=lambda name: name not in self._sound)
        first, second, *_ = [*inputs, "", ""]
        return {"first": first, "second": second if second in self._sound else "", "target": target, "task": ""}

    def _dataset(self, options: dict[str, Any]) -> Dataset:
        """Whole numbers that repeat are taken for classes, as the page then shows."""
        try:
            return read_dataset(self._table, **options)
        except Doubt as doubt:
            if Option("task", CLASSIFICATION) not in doubt.answers:
                raise
        return read_dataset(self._table, **options | {"task": CLASSIFICATION})

    def problem(self, chosen: Settings) -> Problem:
        inputs = [name for name in (chosen["first"], chosen["second"]) if name]
        if len({*inputs, chosen["target"]}) < max(len(inputs) + 1, 2):
            raise InputError("choose a different column for each input and for the target")
        options = self._options | {"target": chosen["target"], "inputs": inputs, "task": chosen["task"] or None}
        dataset = self._dataset(options)
        for name in inputs:
            if name in dataset.left_out:
                raise InputError(
                    "{name!r} cannot be an input, as it is {reason}", name=name, reason=dataset.left_out[name]
                )
        if dataset.task == CLASSIFICATION and len(inputs) < 2:
            raise InputError("classes are drawn over two inputs. Choose a second input")
        data = Encoded.of(dataset, dataset.splitter().hold_out(TEST_SHARE))
        call = Call("encode", {"x": self._name} | options | {"task": dataset.task})
        return Problem(data, (call,), notices=tuple(_notices(dataset, data)))


def _notices(dataset: Dataset, data: Encoded) -> Iterator[Message]:
    split = "the test is the latest {rows:,} rows" if dataset.clock else "the test is {rows:,} rows, drawn at random"
    yield Message(split, rows=len(data.test_x))
    yield from dataset.notices
    blanks = {field.name: np.count_nonzero(~field.present[dataset.rows]) for field in dataset.inputs}
    if any(blanks.values()):
        names = listed(f"{name} ({count:,})" for name, count in blanks.items() if count)
        yield Message("blank cells are filled with the median: {names}", names=names)
    if isinstance(data.head, Classes) and not all(data.head.column.shares):
        unseen = listed(data.head.labels[np.equal(data.head.column.shares, 0)])
        yield Message("no training row is of class {names}, so its test rows count as wrong", names=unseen)
