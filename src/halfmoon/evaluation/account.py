"""A dataset and an evaluation in words, as lines with headings, for a terminal or a page."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from halfmoon.dataset import Dataset
from halfmoon.evaluation.result import LEVEL, Evaluation
from halfmoon.messages import Message, Option, amount, in_turn, listed
from halfmoon.model.heads import Classes

_RARE = 0.5  # of an equal share
_MOST_RARE_CLASSES = 5
_FEWEST_SERIES_ROWS = 12


class Line(NamedTuple):
    heading: Message | None  # None goes on from the line before
    text: Message


def _rows(count: int) -> Message:
    return Message("1 row") if count == 1 else Message("{count:,} rows", count=count)


def is_series(dataset: Dataset) -> bool:
    """Whether quantities have one row for each of evenly spaced times. Months differ a little, and a few gaps pass."""
    if not dataset.clock or dataset.targets[0].labels or len(dataset.rows) < _FEWEST_SERIES_ROWS:
        return False
    steps = np.diff(np.sort(dataset.clock.times[dataset.rows]))
    return bool((steps > 0).all() and np.isclose(steps, np.median(steps), rtol=0.11, atol=0).mean() >= 0.95)


def describe(dataset: Dataset) -> Iterator[Line]:
    """What was read, and what was made of it."""
    table, target, rows = dataset.table, dataset.targets[0], len(dataset.rows)
    if table.remarks:
        yield Line(Message("Read"), Message("{place}: {problem}", place=table.origin, problem=in_turn(table.remarks)))
    text = Message("{rows:,} with a target", rows=rows)
    if len(table) > rows:
        text = in_turn([text, Message("{rows:,} without, and so left aside", rows=len(table) - rows)])
    yield Line(Message("Rows"), text)
    names = listed(field.name for field in dataset.targets)
    if target.labels:
        counts = Counter(target.values[dataset.rows].astype(int).tolist()).most_common()
        yield Line(Message("Target"), Message("{names} (classification)", names=names))
        yield Line(Message("Classes"), listed(f"{target.labels[k]} ({count:,})" for k, count in counts))
    else:
        yield Line(Message("Target"), Message("{names} (regression)", names=names))
    for kind, heading in (
        ("number", Message("Numbers")),
        ("date", Message("Dates")),
        ("category", Message("Categories")),
    ):
        if inputs := [field.name for field in dataset.inputs if field.kind == kind]:
            yield Line(heading, listed(inputs))
    gaps = {field.name: int((~field.present[dataset.rows]).sum()) for field in dataset.inputs}
    if any(gaps.values()):
        yield Line(Message("Blanks"), listed(f"{name} ({count:,})" for name, count in gaps.items() if count))
    if dataset.left_out:
        reasons = [Message("{name} ({reason})", name=name, reason=why) for name, why in dataset.left_out.items()]
        yield Line(Message("Left out"), listed(reasons))
    for notice in dataset.notices:
        yield Line(Message("Note"), notice)


def _plain_scores(scores: dict[str, Any]) -> Message:
    if "accuracy" in scores:
        return Message(
            "accuracy {accuracy:.1%}, log loss {loss}", accuracy=scores["accuracy"], loss=amount(scores["log_loss"], 3)
        )
    return Message("RMSE {rmse}, MAE {mae}, R2 {r2}", **{key: amount(scores[key]) for key in ("rmse", "mae", "r2")})


def _for_each_target(evaluation: Evaluation, heading: Message | None, texts: list[Message]) -> Iterator[Line]:
    for name, text in zip(evaluation.model.targets, texts, strict=True):
        yield Line(heading, Message("{place}: {problem}", place=name, problem=text) if len(texts) > 1 else text)
        heading = None


def _by_target(evaluation: Evaluation, part: str) -> list[dict[str, Any]]:
    scores = evaluation.scores[part]
    return list(scores["by_target"].values()) if "by_target" in scores else [scores]


def headlines(evaluation: Evaluation) -> list[Message]:
    """For each target, the test score with its 95% confidence interval."""
    texts = []
    for scores, verdict in zip(_by_target(evaluation, "test"), evaluation.verdicts.values(), strict=True):
        if "accuracy" in verdict.ranges:
            low, high = verdict.ranges["accuracy"]
            template = "accuracy {accuracy:.1%} (95% confidence: {low:.1%} to {high:.1%}), log loss {loss}"
            texts.append(
                Message(template, accuracy=scores["accuracy"], low=low, high=high, loss=amount(scores["log_loss"], 3))
            )
        else:
            ends = dict(
                zip(("low", "high"), (amount(end, 3) for end in verdict.ranges.get("rmse", (None, None))), strict=True)
            )
            figures = {key: amount(scores[key]) for key in ("rmse", "mae", "r2")}
            texts.append(
                Message("RMSE {rmse} (95% confidence: {low} to {high}), MAE {mae}, R2 {r2}", **figures, **ends)
            )
    return texts


def method(evaluation: Evaluation) -> Message:
    test, rows = evaluation.predictions["test"], evaluation.scores["test"]["rows"]
    folds = int(test.rounds[:, 1].max()) + 1
    if evaluation.is_given:
        return Message(
            "on {rows} of this table; if the model was trained on any, it will do worse on new ones", rows=_rows(rows)
        )
    if evaluation.method == "test_file":
        return Message("on the test table, of {rows}", rows=_rows(rows))
    if evaluation.method == "held_out" and evaluation.by_time:
        return Message("on the latest {rows}, by a model of the earlier ones", rows=_rows(rows))
    if evaluation.method == "held_out":
        return Message("on {rows} held out from training", rows=_rows(rows))
    if evaluation.by_time:
        return Message(
            "on the latest {rows:,} rows in {folds} folds, each by a model of its past", rows=rows, folds=folds
        )
    text = Message(
        "on all {rows:,} rows by {folds}-fold cross-validation, each by a model that never saw it",
        rows=rows,
        folds=folds,
    )
    return Message("{text}, {repeats} times over", text=text, repeats=test.repeats) if test.repeats > 1 else text


def verdicts(evaluation: Evaluation) -> Iterator[Message]:
    """What a reader must not miss."""
    truth = evaluation.predictions["test"].truth
    for name, verdict in evaluation.verdicts.items():
        if truth.ndim == 1 and np.ptp(truth) == 0:
            yield Message("These rows are all of one class, so they cannot show whether the model tells classes apart")
        elif not verdict.has_skill:
            yield Message(
                "The model has learnt nothing about {name!r}: on these rows it does not surely beat guessing",
                name=name,
            )
        elif verdict.linear_suffices:
            yield Message("A linear model predicts {name!r} as well, and may be all that you need", name=name)
    coverage, test = evaluation.predictions["test"].coverage(), evaluation.predictions["test"]
    chance = 3 * (LEVEL * (1 - LEVEL) * test.repeats / len(test.rows)) ** 0.5
    for name, share in zip(evaluation.model.targets, [] if coverage is None else coverage, strict=False):
        if share < LEVEL - max(chance, 0.05):
            yield Message("The intervals of {name!r} were too narrow for these rows, so do not rely on them", name=name)


def _rare_classes(evaluation: Evaluation) -> Iterator[Line]:
    test = evaluation.scores["test"]
    classes = sorted((one for one in test.get("by_class", []) if one["rows"]), key=lambda one: one["rows"])
    rare = [one for one in classes if one["rows"] < _RARE * test["rows"] / len(classes)][:_MOST_RARE_CLASSES]
    for k, one in enumerate(rare):
        template = "{label}: recall {recall:.1%}, precision {precision:.1%}, in {rows}"
        yield Line(None if k else Message("Rare"), Message(template, **one | {"rows": _rows(one["rows"])}))
    is_unweighted = isinstance(head := evaluation.model.head, Classes) and not head.is_weighted
    if rare and rare[0]["recall"] < 0.5 and is_unweighted and not evaluation.is_given:
        yield Line(None, Message("{option} names rare classes more often", option=Option("class_weight", "balanced")))


def decision(evaluation: Evaluation) -> Message | None:
    """Where it is not simply the likelier of two classes that is named."""
    if evaluation.rarer is None or evaluation.threshold == 0.5:
        return None
    template = "the class {label!r} is named when its probability is at least {threshold:.3g}"
    return Message(template, label=evaluation.names[evaluation.rarer], threshold=evaluation.threshold)


def the_model(evaluation: Evaluation) -> Message:
    networks = evaluation.model.networks
    shapes = listed(dict.fromkeys("-".join(map(str, network.sizes)) for network in networks), 4)
    what = Message("one network ({shapes})", shapes=shapes)
    if len(networks) > 1:
        what = Message("an ensemble of {count} networks ({shapes})", count=len(networks), shapes=shapes)
    if evaluation.is_given:
        return what
    if evaluation.refitted:
        return Message("{what}, fitted to all the rows in the way that was scored", what=what)
    return Message("{what}, the very one that was scored", what=what)


def results(evaluation: Evaluation) -> Iterator[Line]:
    yield from _for_each_target(
        evaluation, Message("Score") if evaluation.is_given else Message("Test"), headlines(evaluation)
    )
    yield Line(None, method(evaluation))
    if shared := evaluation.plan.shared_rows:
        template = "training left out {rows}, as the test table has the same inputs or group"
        yield Line(None, Message(template, rows=_rows(shared)))
    if rule := decision(evaluation):
        yield Line(Message("Threshold"), rule)
    yield from _rare_classes(evaluation)
    for part, heading in (
        ("cross_validation", Message("Folds")),
        ("baseline", Message("Linear")),
        ("quadratic", Message("Quadratic")),
        ("trees", Message("Trees")),
        ("guess", Message("Guessing")),
    ):
        if part in evaluation.scores:
            yield from _for_each_target(evaluation, heading, list(map(_plain_scores, _by_target(evaluation, part))))
    if (coverage := evaluation.predictions["test"].coverage()) is not None:
        texts = [Message("the 90% intervals held {share:.1%} of the true values", share=share) for share in coverage]
        yield from _for_each_target(evaluation, Message("Intervals"), texts)
    for verdict in verdicts(evaluation):
        yield Line(Message("Verdict"), verdict)
    yield Line(Message("Model"), the_model(evaluation))
    if (domain := evaluation.model.domain) and not evaluation.is_given:
        template = "its file holds {rows:,} of the table's rows; to share it without them, fit with {option}"
        yield Line(None, Message(template, rows=len(domain.values), option=Option("keep_rows", False)))
