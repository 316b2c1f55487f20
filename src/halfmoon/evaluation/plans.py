"""Which rows train and which test: one plan for each way of scoring."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from halfmoon.checks import Array
from halfmoon.dataset import MIN_ROWS, Dataset
from halfmoon.dataset.fields import Field
from halfmoon.dataset.groups import row_codes, spellings
from halfmoon.dataset.splits import Split
from halfmoon.dataset.wild import find_sentinels
from halfmoon.errors import Doubt, InputError
from halfmoon.evaluation.truth import read_truth, with_new_classes
from halfmoon.fitting import Fitter
from halfmoon.messages import Message, Option
from halfmoon.model.schema import Column, Schema
from halfmoon.options.fitting import Testing
from halfmoon.search import presets
from halfmoon.search.observations import Observations, learn_column, values_of
from halfmoon.tables.examples import read_examples
from halfmoon.tables.table import Table

TEST_SHARE = 0.2
FOLDS = 5
MOST_ROWS_TO_CROSS = 2000
FEWEST_TEST_ROWS = 30
_MOST_ROWS_TO_REFIT = 100_000  # beyond which a quarter more rows do not repay a second fit


class Sample(NamedTuple):
    """Rows to be predicted."""

    rows: Array  # of their table
    targets: Array
    clusters: Array  # equal where errors may go together
    values: Callable[[Schema], Array]  # as a model with this schema takes them


class Round(NamedTuple):
    """One model is fitted, and tried on rows that it has not seen."""

    training: Array  # a part of the dataset's rows
    sample: Sample
    part: str = "test"  # or cross_validation, beside a test set that is small
    repeat: int = 0


class Plan(NamedTuple):
    method: str  # held_out, cross_validation or test_file
    rounds: list[Round]
    refit: bool  # whether the model to keep is fitted anew on every row; otherwise it is the first round's
    target_columns: tuple[Column, ...]  # with any classes that only a test table has
    shared_rows: int = 0  # left out of training, since the test table has them too


def target_columns(dataset: Dataset) -> tuple[Column, ...]:
    return tuple(learn_column(field, dataset.rows, dataset.rows) for field in dataset.targets)


def sample_of(fitter: Fitter, part: Array) -> Sample:
    dataset, rows = fitter.dataset, fitter.dataset.rows[part]
    targets = values_of(target_columns(dataset), dataset.targets, rows)
    return Sample(
        rows, targets, fitter.splitter.clusters(part), lambda schema: values_of(schema.columns, dataset.inputs, rows)
    )


def plan_for(fitter: Fitter, testing: Testing) -> Plan:
    crossing = [name for name, is_given in (("folds", testing.folds), ("repeats", testing.repeats > 1)) if is_given]
    chosen = [*crossing[:1], *(name for name in ("split", "test") if getattr(testing, name) is not None)]
    if crossing and not testing.refit:
        chosen.append("refit")
    if len(chosen) > 1:
        first, second = (Option(name, False if name == "refit" else None) for name in chosen[:2])
        raise InputError("pass {first} or {second}, not both", first=first, second=second)
    if testing.test is not None:
        return _test_file(fitter, testing)
    if crossing:
        return _cross_validation(fitter, testing)
    preset, dataset = fitter.brief.options.preset, fitter.dataset
    wants_one_split = testing.split or preset or not testing.refit
    if not (wants_one_split or dataset.clock) and len(dataset.rows) <= MOST_ROWS_TO_CROSS:
        return _cross_validation(fitter, testing)
    split = fitter.splitter.hold_out(testing.split or (presets.TEST_SHARE if preset else TEST_SHARE))
    is_few = _count_different(fitter, split.held_out) < FEWEST_TEST_ROWS
    if is_few and not wants_one_split:
        return _cross_validation(fitter, testing)
    rounds = [Round(split.training, sample_of(fitter, split.held_out))]
    rounds += _second_opinion(fitter, split.training) if is_few else []
    refit = testing.refit and not preset and (dataset.clock is not None or len(dataset.rows) <= _MOST_ROWS_TO_REFIT)
    return Plan("held_out", rounds, refit, target_columns(dataset))


def _count_different(fitter: Fitter, part: Array) -> int:
    return len(part) if fitter.dataset.clock else len(np.unique(fitter.splitter.groups[part]))


def _rounds(fitter: Fitter, folds: list[Split], within: Array, **more: Any) -> list[Round]:
    return [Round(within[training], sample_of(fitter, within[held_out]), **more) for training, held_out in folds]


def _cross_validation(fitter: Fitter, testing: Testing) -> Plan:
    if testing.repeats > 1 and fitter.dataset.clock:
        problem = "folds in order of time are the same every time, so {repeats} needs {random}"
        raise InputError(problem, repeats=Option("repeats"), random=Option("split_by", "random"))
    rounds = []
    for repeat in range(testing.repeats):
        splitter = replace(fitter.splitter, seed=fitter.splitter.seed + 1000 * repeat)
        rounds += _rounds(fitter, splitter.folds(testing.folds or FOLDS), fitter.everything, repeat=repeat)
    return Plan("cross_validation", rounds, True, target_columns(fitter.dataset))


def _second_opinion(fitter: Fitter, training: Array) -> list[Round]:
    return _rounds(fitter, fitter.splitter.within(training).folds(FOLDS), training, part="cross_validation")


def _test_file(fitter: Fitter, testing: Testing) -> Plan:
    """The test table is read before any training, so that a fault in it costs no time."""
    dataset = fitter.dataset
    reading = replace(
        dataset.table.reading, sheet=testing.test_sheet, range=None, header=None, fitted=dataset.table.reading_used()
    )
    if dataset.table.origin.lower().endswith(".mat"):
        reading = replace(reading, names=tuple(field.name for field in dataset.inputs + dataset.targets))
    x, y = testing.test if isinstance(testing.test, tuple) else (testing.test, None)
    table, _ = read_examples(x, y, reading, "x" if y is not None else "test")
    ours = Observations.of(dataset, fitter.everything)
    apart = list(range(len(table.names) - table.joined, len(table.names)))
    places = apart or ours.schema.locate(table, [(dataset.table.names[c], c) for c in dataset.target_places])
    truth, rows = read_truth(ours.target_columns, table, places, dataset.targets[0].labels)
    _refuse_new_codes(dataset.targets, truth, table)
    columns = with_new_classes(ours.target_columns, truth)
    settings = row_codes(np.vstack([ours.values, ours.schema.read(table)[rows]]).T)
    own, theirs = np.split(settings, [len(ours)])
    is_shared = np.isin(own, theirs) & (not dataset.is_replicated and not dataset.clock)
    for c in dataset.group_places:
        if (place := table.find(dataset.table.names[c])) is not None:
            names = spellings(table, place, rows)
            is_shared |= spellings(dataset.table, c, dataset.rows).isin(names.dropna()).to_numpy()
            theirs = row_codes([names.factorize()[0]])
    training = np.flatnonzero(~np.isin(dataset.groups, dataset.groups[is_shared]))
    if len(training) < MIN_ROWS:
        problem = "the test table holds the same inputs or groups as the training table, so it can test nothing"
        raise Doubt(problem, answers=[Option("inputs")]) if dataset.group_places else InputError(problem)
    clusters = np.arange(len(rows)) if dataset.is_replicated or not theirs.any() else theirs
    sample = Sample(rows, values_of(columns, truth, rows), clusters, lambda schema: schema.read(table)[rows])
    rounds = [Round(training, sample)]
    rounds += _second_opinion(fitter, training) if len(rows) < FEWEST_TEST_ROWS else []
    return Plan("test_file", rounds, False, columns, len(ours) - len(training))


def _refuse_new_codes(trained: list[Field], truth: list[Field], table: Table) -> None:
    """A -999 that only the test table has would be scored as a measurement."""
    for ours, theirs in zip(trained, truth, strict=True):
        if ours.labels is None:
            codes = np.setdiff1d(find_sentinels(np.r_[ours.values, theirs.values], is_target=True), ours.values)
            if len(rows := np.flatnonzero(np.isin(theirs.values, codes))):
                raise table.fault(theirs.place, rows[0], Message("seems to mean 'not measured'; leave it blank"))
