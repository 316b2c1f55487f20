"""Scoring a model that was fitted elsewhere. Nothing here can know which rows it has seen."""

from typing import Any

import numpy as np

from halfmoon.dataset import Dataset
from halfmoon.dataset.fields import columns_named, limit_labels
from halfmoon.dataset.groups import row_codes
from halfmoon.errors import InputError
from halfmoon.evaluation.plans import Plan, Sample
from halfmoon.evaluation.result import Evaluation
from halfmoon.evaluation.trials import guessed, try_model, verdicts_on
from halfmoon.evaluation.truth import read_like, read_truth, with_new_classes
from halfmoon.messages import Message, Option
from halfmoon.model import Model
from halfmoon.model.heads import Classes, Quantities
from halfmoon.model.schema import Column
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
    columns, rows = with_new_classes(_own_targets(model), dataset.targets), dataset.rows
    values = values_of(model.schema.columns, dataset.inputs, rows)
    sample = Sample(rows, values_of(columns, dataset.targets, rows), row_codes(values.T), lambda _: values)
    with watching(progress, "scoring") as monitor:
        trial = try_model(model, sample, values, monitor)
    predictions = trial.predictions | {"guess": guessed(model, sample, sample.targets)}
    assert trial.error_growth is not None
    plan, verdicts = Plan("given", [], False, columns), verdicts_on(model, predictions)
    return Evaluation(model, dataset, plan, predictions, verdicts, trial.error_growth, None)


def _target_places(model: Model, table: Table, named: Any) -> list[int]:
    apart = list(range(len(table.names) - table.joined, len(table.names)))
    if places := columns_named(table, "target", named) or apart:
        return places
    names, own = model.targets, model.schema.target_places
    if len(own) > len(names):  # one-hot columns, which the classes are named after
        names = [str(label) for label in model.classes]
    return model.schema.locate(table, list(zip(names, own, strict=True)))


def _own_targets(model: Model) -> tuple[Column, ...]:
    head = model.head
    if isinstance(head, Classes):
        return (head.column,)
    assert isinstance(head, Quantities)
    return head.columns


def _dataset(model: Model, table: Table, target_places: list[int]) -> Dataset:
    targets, rows = read_truth(_own_targets(model), table, target_places)
    for field in targets:
        limit_labels(field, Option("target"))
        if not field.present.any():
            raise InputError("no row of the test table has a value of {name!r}", name=field.name)
    columns = model.schema.columns
    places = model.schema.locate(table, [(column.name, column.place) for column in columns])
    used = {*places, *target_places}
    return Dataset(
        table=table,
        task=model.task,
        inputs=[read_like(column, table, c) for c, column in zip(places, columns, strict=True)],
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
