"""From a `Table` to a `Dataset`: what each column is for, and which rows a split must keep together or in order.

Where the evidence is clear it acts, and leaves a notice. Where a guess would change the score it raises a `Doubt`.

fields, headings     a column's values, and what its name suggests
targets, unfit       what is predicted, and what cannot be an input
giveaways, wild      columns that tell the answer, and cells that are no measurements
oversampling         rows that were made from others
clock, order         which rows are later; what the order of undated rows shows
groups, duplicates   which belong together: by an identifier, or by their inputs
clumps, batches      two signs of that in the inputs
arrangement          which of those decides
splits               one strategy for each kind of split
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from halfmoon.checks import Array
from halfmoon.dataset import duplicates, giveaways, groups, headings, unfit
from halfmoon.dataset.arrangement import Rows, arrange
from halfmoon.dataset.clock import Clock
from halfmoon.dataset.fields import (
    Field,
    columns_named,
    distinct,
    in_seconds,
    limit_labels,
    read_field,
    with_blank_label,
)
from halfmoon.dataset.oversampling import made_up_rows
from halfmoon.dataset.splits import RandomSplitter, Splitter, TimeSplitter
from halfmoon.dataset.targets import default_targets, one_hot_block, read_targets, refuse_blank_ending
from halfmoon.dataset.wild import tame
from halfmoon.errors import Doubt, InputError
from halfmoon.messages import Cell, Message, Option, in_turn, listed
from halfmoon.options.fitting import CLASSIFICATION, Roles
from halfmoon.tables.table import Table

MIN_ROWS = 4
IGNORED = Message("ignored")
GROUP = Message("a group")


@dataclass(frozen=True, eq=False)
class Dataset:
    table: Table
    task: str
    inputs: list[Field]
    targets: list[Field]
    target_places: list[int]  # among the table's columns; one-hot classes have several
    left_out: dict[str, Message]  # a column's name, and why
    rows: Array  # those that have a target
    groups: Array  # for each of those, a number from 0
    group_places: list[int]  # the columns that name them
    is_replicated: bool  # new rows will repeat the settings of these
    clock: Clock | None
    notices: list[Message]  # what was decided about the columns, rows and cells
    omissions: list[Message]  # those of the notices that say something will not be used

    def splitter(self, seed: int = 0) -> Splitter:
        """For `rows`."""
        if self.clock:
            times = pd.Series(self.clock.times[self.rows]).ffill().bfill().to_numpy()
            return TimeSplitter(self.groups, times, seed)
        classes = self.targets[0].values[self.rows] if self.task == CLASSIFICATION else np.zeros(len(self.rows))
        return RandomSplitter(self.groups, classes.astype(int), seed)


def assign_roles(table: Table, roles: Roles) -> Dataset:
    return _Assignment(table, roles).dataset()


class _Assignment:
    """Each step may leave columns out, and add notices."""

    def __init__(self, table: Table, roles: Roles) -> None:
        self.table, self.roles = table, roles
        options = ("target", "inputs", "ignore", "categorical", "group", "time")
        self.named = {option: columns_named(table, option, getattr(roles, option)) for option in options}
        self._refuse_conflicts()
        self.kinds = {c: table.kind(c) for c in range(len(table.names))}
        self.left_out = dict.fromkeys(self.named["ignore"], IGNORED)
        self.notices: list[Message] = []
        self.omissions: list[Message] = []

    def _refuse_conflicts(self) -> None:
        clashes = [*combinations(("target", "inputs", "ignore"), 2), ("target", "group"), ("target", "time")]
        for first, second in clashes:
            if both := set(self.named[first]) & set(self.named[second]):
                raise InputError(
                    "column {name!r} is given to both {first} and {second}",
                    name=self.table.names[min(both)],
                    first=Option(first),
                    second=Option(second),
                )
        if self.named["time"] and self.roles.split_by == "random":
            raise InputError(
                "pass {first} or {second}, not both", first=Option("time"), second=Option("split_by", "random")
            )

    def dataset(self) -> Dataset:
        group_places = self._leave_out_unfit()
        target_places = self.named["target"] or self._default_targets()
        is_categorical = bool(set(target_places) & set(self.named["categorical"]))
        task = self.roles.task or (CLASSIFICATION if is_categorical else None)
        task, targets = read_targets(self.table, target_places, self.kinds, task)
        targets = [self._tamed(field, is_target=True) for field in targets]
        rows = _rows_with(targets)
        inputs = self._inputs(target_places, targets, rows)
        if len(inputs) > 1 and not self.named["inputs"]:
            if not group_places:
                group_places = self._unnamed_group(inputs, targets[0], rows)
                inputs = [field for field in inputs if field.place not in group_places]
            inputs = self._without_giveaways(inputs, targets, target_places, rows)
        if not inputs:
            raise self._no_inputs(targets[0])
        rows = self._real_rows(inputs, targets[0], rows)
        inputs = [with_blank_label(field, rows) for field in inputs]
        for field in targets + inputs:
            self.notices += in_seconds(self.table, field.place) if field.is_duration else []
        clock, grouping, notices = arrange(
            Rows(self.table, inputs, targets, rows), self.kinds, self.roles, group_places
        )
        left_out = {self.table.names[c]: self.left_out[c] for c in sorted(self.left_out) if c not in target_places}
        return Dataset(
            table=self.table,
            task=task,
            inputs=inputs,
            targets=targets,
            target_places=target_places,
            left_out=left_out,
            rows=rows,
            groups=grouping.groups,
            group_places=group_places,
            is_replicated=grouping.is_replicated,
            clock=clock,
            notices=self.omissions + self.notices + notices,
            omissions=self.omissions,
        )

    def _leave_out_unfit(self) -> list[int]:
        """Returns the columns that name groups."""
        table, named = self.table, self.named
        trusted = {*named["target"], *named["inputs"], *named["categorical"], *named["time"]}
        doubted = [c for c in self.kinds if c not in trusted]
        beings = [c for c in named["categorical"] if headings.suggests(headings.BEING, table.names[c])]
        suspects = doubted + [c for c in beings if c not in named["target"] + named["inputs"]]
        group_places = named["group"] or [c for c in suspects if groups.is_group_column(table, c, self.kinds[c])]
        for c in group_places:
            if c not in named["inputs"]:
                self.left_out[c] = GROUP
        for c in doubted:
            if c not in self.left_out and (reason := unfit.why_unfit(table, c, self.kinds[c])):
                self.left_out[c] = reason
        self.kinds |= {c: "text" for c in named["categorical"] if self.kinds[c] != "missing"}
        return group_places

    def _default_targets(self) -> list[int]:
        passed_over = {c for c, reason in self.left_out.items() if reason in (IGNORED, unfit.EMPTY, unfit.REMARK)}
        passed_over |= {*self.named["inputs"], *self.named["group"], *self.named["time"]}
        candidates = [c for c in self.kinds if c not in passed_over]
        return default_targets(self.table, self.kinds, candidates, self.left_out)

    def _tamed(self, field: Field, is_target: bool) -> Field:
        field, notices = tame(self.table, field, is_target, self.roles.wild)
        self.omissions += notices
        return field

    def _inputs(self, target_places: list[int], targets: list[Field], rows: Array) -> list[Field]:
        inputs = []
        for c, kind in self.kinds.items():
            if c in self.left_out or c in target_places:
                continue
            if self.named["inputs"] and c not in self.named["inputs"]:
                self.left_out[c] = IGNORED
                continue
            field = read_field(self.table, c, kind)
            limit_labels(field, Option("ignore", field.name))
            if not (self.named["target"] or self.named["inputs"]):
                refuse_blank_ending(field, targets[0])
            if reason := unfit.why_uninformative(field, rows):
                self.left_out[c] = reason
            else:
                inputs.append(self._tamed(field, is_target=False))
        return inputs

    def _unnamed_group(self, inputs: list[Field], target: Field, rows: Array) -> list[int]:
        """An identifier whose name gives nothing away."""
        for field in inputs:
            is_trusted = field.place in self.named["categorical"] + self.named["time"]
            if not is_trusted and duplicates.tells_specimens(field, target, rows) and duplicates.is_serial(field):
                self.left_out[field.place] = GROUP
                return [field.place]
        return []

    def _without_giveaways(
        self, inputs: list[Field], targets: list[Field], target_places: list[int], rows: Array
    ) -> list[Field]:
        if len(target_places) == 1 and len(targets[0].labels or []) == 2:
            self._refuse_other_marks(target_places[0], {field.place for field in inputs})
        for field in inputs:
            if field.place in self.named["time"]:
                continue
            reason = giveaways.why_counter(field, targets, rows)
            for target in targets:
                reason = reason or giveaways.why_copy(field, target, rows)
            if reason:
                self.left_out[field.place] = reason
                notice = "column {name!r} is left out, as it is {reason} ({inputs} can insist on it)"
                self.omissions.append(Message(notice, name=field.name, reason=reason, inputs=Option("inputs")))
        return [field for field in inputs if field.place not in self.left_out]

    def _refuse_other_marks(self, target: int, inputs: set[int]) -> None:
        """One of several one-hot columns is given away by the rest."""
        for first in range(target, max(target - 20, -1), -1):
            block = one_hot_block(self.table, self.kinds, range(first, len(self.kinds)))
            if len(block) > 2 and target in block and set(block) - {target} <= inputs:
                names = [self.table.names[c] for c in block]
                raise Doubt(
                    "exactly one of the columns {names} is marked in each row, so the rest give the target away",
                    answers=[Option("target", names), Option("inputs")],
                    cell=Cell(self.table.names[target]),
                    names=listed(map(repr, names)),
                )

    def _no_inputs(self, target: Field) -> InputError:
        reasons = [
            Message("{name!r} is {reason}", name=self.table.names[c], reason=reason)
            for c, reason in list(self.left_out.items())[:5]
        ]
        problem = in_turn([Message("no column is left to predict {name!r} from", name=target.name), *reasons])
        return Doubt(problem, answers=[Option("inputs")] if reasons else [])

    def _real_rows(self, inputs: list[Field], target: Field, rows: Array) -> Array:
        if self.roles.wild == "keep" or not (marks := made_up_rows(inputs, target, rows)).any():
            return rows
        notice = Message(
            "{count:,} rows are left out, as they were made from others of their class, as by SMOTE. To favour a rare "
            "class, pass {balanced} ({keep} keeps them)",
            count=marks.sum(),
            balanced=Option("class_weight", "balanced"),
            keep=Option("wild", "keep"),
        )
        self.omissions.append(notice)
        return np.asarray(rows[~marks])


def _rows_with(targets: list[Field]) -> Array:
    """A row that lacks one of several targets still trains the others."""
    for field in targets:
        if (count := field.present.sum()) < MIN_ROWS:
            problem = "only {count} rows have a value of {name!r}; at least {fewest} are needed"
            raise InputError(problem, cell=Cell(field.name), count=count, name=field.name, fewest=MIN_ROWS)
        if len(distinct(field.values[:100])) < 2 and len(distinct(field.values)) < 2:
            raise Doubt(
                "the target {name!r} has only one value",
                answers=[Option("target")],
                cell=Cell(field.name),
                name=field.name,
            )
    return np.flatnonzero(np.any([field.present for field in targets], axis=0))
