"""Scoring a model that was fitted elsewhere. Nothing here can know which rows it has seen."""

from dataclasses import replace
from typing import Any

import numpy as np

from halfmoon.checks import Array
from halfmoon.dataset import Dataset
from halfmoon.dataset.fields import Field, columns_named, limit_labels
from halfmoon.dataset.groups import row_codes
from halfmoon.dataset.targets import read_one_hot
from halfmoon.errors import InputError
from halfmoon.evaluation.plans import Plan, Sample
from halfmoon.evaluation.result import Evaluation
from halfmoon.evaluation.trials import guessed, try_model, verdicts_on
from halfmoon.messages import Message, Option, listed
from halfmoon.model import Model
from halfmoon.model.heads import Classes, Quantities
from halfmoon.model.schema import UNSEEN, Category, Column
from halfmoon.monitor import Monitor, watching
from halfmoon.options import refuse_unknown, taking
from halfmoon.options.reading import Reading
from halfmoon.search.observations import values_of
from halfmoon.tables.examples import read_examples
from halfmoon.tables.table import Table


@taking(Reading)
def score(
    model: Model, x: Any, y: Any = None, *, target: Any = None, progress: bool | Monitor = True, **options: Any
) -> Evaluation:
    """Score a model on a table, and fit nothing.

    The true values are in the columns that the model was fitted to, or those that `target` names; or they are `y`.
    """
    refuse_unknown(options, "score", Reading)
    if not isinstance(model, Model):
        raise InputError("only a Model of a table can be scored in this way, not a {kind}", kind=type(model).__name__)
    if y is not None and target is not None:
        raise InputError("the targets are already given, so leave out {option}", option=Option("target"))
    names = model.inputs + (model.targets if y is None else [])
    table, named = read_examples(x, y, Reading.among(options | {"names": tuple(names), "fitted": model.reading}))
    dataset = _dataset(model, table, _target_places(model, table, target if named is None else named))
    columns, rows = _target_columns(model, dataset.targets), dataset.rows
    values = values_of(model.schema.columns, dataset.inputs, rows)
    sample = Sample(rows, values_of(columns, dataset.targets, rows), row_codes(values.T), lambda _: values)
    with watching(progress, "scoring") as monitor:
        trial = try_model(model, sample, values, monitor)
    predictions = trial.predictions | {"guess": guessed(model, sample, sample.targets)}
    assert trial.error_growth is not None
    plan, verdicts = Plan("given", [], False, columns), verdicts_on(model, predictions)
    return Evaluation(model, dataset, plan, predictions, verdicts, trial.error_growth, None)


def _target_places(model: Model, table: Table, named: Any) -> list[int]:
    if (
        places := columns_named(table, "target", named)
        or list(range(len(table.names)))[len(table.names) - table.joined :]
    ):
        return places
    names, own = model.targets, model.schema.target_places
    if len(own) > len(names):  # one-hot columns, which the classes are named after
        names = [str(label) for label in model.classes]
    return model.schema.locate(table, list(zip(names, own, strict=True)))


def _field(table: Table, c: int, column: Column) -> Field:
    if isinstance(column, Category):
        codes, labels = table.labels(c, settle_case=False)
        return Field(column.name, c, column.kind, np.where(codes < 0, np.nan, codes), labels)
    values: Array = column.read(table, c)
    return Field(column.name, c, column.kind, np.where(np.isin(values, column.sentinels), np.nan, values))


def _targets(model: Model, table: Table, places: list[int]) -> list[Field]:
    head = model.head
    if isinstance(head, Quantities) and len(places) == head.width:
        return [_field(table, c, column) for c, column in zip(places, head.columns, strict=True)]
    if isinstance(head, Classes) and len(places) == 1:
        return [_field(table, places[0], head.column)]
    if isinstance(head, Classes) and len(places) == len(head.labels) and (field := read_one_hot(table, places)):
        labels = list(head.column.labels)
        is_named = set(field.labels or []) == set(labels)
        return [replace(field, name=head.column.name, labels=field.labels if is_named else labels)]
    raise InputError("the test table has {found} targets, not {wanted}", found=len(places), wanted=len(model.targets))


def _dataset(model: Model, table: Table, target_places: list[int]) -> Dataset:
    columns, targets = model.schema.columns, _targets(model, table, target_places)
    places = model.schema.locate(table, [(column.name, column.place) for column in columns])
    for field in targets:
        limit_labels(field, Option("target"))
        if not field.present.any():
            raise InputError("no row of the test table has a value of {name!r}", name=field.name)
    rows, used = np.flatnonzero(np.any([field.present for field in targets], axis=0)), {*places, *target_places}
    return Dataset(
        table=table,
        task=model.task,
        inputs=[_field(table, c, column) for c, column in zip(places, columns, strict=True)],
        targets=targets,
        target_places=target_places,
        left_out={name: Message("not one of the model's") for c, name in enumerate(table.names) if c not in used},
        rows=rows,
        groups=np.arange(len(rows)),
        group_places=[],
        is_replicated=False,
        clock=None,
        notices=[],
        omissions=[],
    )


def _target_columns(model: Model, targets: list[Field]) -> tuple[Column, ...]:
    """With any classes that only the table has. The model can never name those."""
    if isinstance(model.head, Quantities):
        return model.head.columns
    assert isinstance(model.head, Classes)
    column, labels = model.head.column, targets[0].labels or []
    is_new = column.recode(np.arange(len(labels)), labels) == UNSEEN
    if is_new.all():
        problem = "the table has none of the model's classes, which are {labels}"
        raise InputError(problem, labels=listed(column.labels, 10))
    new = [labels[k] for k in np.flatnonzero(is_new)]
    return (replace(column, labels=(*column.labels, *new), shares=column.shares + (0.0,) * len(new)),)
