"""The matrices of a .mat file as one table."""

import re
from collections import Counter
from difflib import SequenceMatcher
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd

from halfmoon.checks import Array
from halfmoon.errors import Doubt, InputError
from halfmoon.messages import Message, Option, in_turn, listed
from halfmoon.options.reading import Reading
from halfmoon.tables.table import Table
from halfmoon.tables.variables import Skipped, variables_in

Matrices = dict[str, Array]

_SET = r"train(ing)?|test(ing)?|valid(ation)?|val|new"
# Where there is a y, a t is more likely the time.
_TARGET_NAMES = (
    rf"(.*\.|({_SET})_?)?y(_?({_SET}|data|all|t|tr|te|\d+))?|.*(target|output|label).*",
    rf"(.*\.|({_SET})_)?t(_?({_SET}|data|all|t|tr|te|\d+))?",
)


def read_mat(path: Path, reading: Reading) -> Table:
    variables = variables_in(path)
    matrices = _chosen(variables, reading) if reading.sheet else _the_only_set(variables, reading)
    across, samples = _samples_across(matrices, reading)
    turned = {name: value.T if across else value for name, value in matrices.items()}
    upright = {name: value if len(value) == samples else value.T for name, value in turned.items()}
    targets: list[str] = []
    if len(upright) > 1:
        targets = list(upright)[-1:] if reading.sheet else _target_variables(upright)
    upright = {name: upright[name] for name in sorted(upright, key=lambda name: name in targets)}
    frame, count = _columns(upright), sum(upright[name].shape[1] for name in targets)

    how = Message("columns") if across else Message("rows")
    remarks = [Message("variables {names}, with samples in {how}", names=listed(upright), how=how)]
    if not reading.sheet:
        remarks += _skipped(variables, upright)
    return Table(
        frame,
        list(frame.columns),
        named=set(reading.names or ()) <= set(frame.columns),  # other variables' columns are matched by position
        reading=reading,
        usual_targets=list(range(frame.shape[1] - count, frame.shape[1])),
        remarks=remarks,
    )


def _listing(matrices: Matrices) -> Message:
    return listed(f"{name} ({len(value)}x{value.shape[1]})" for name, value in matrices.items())


def _skipped(variables: dict[str, Array | Skipped], used: Matrices) -> list[Message]:
    unused = Message("not of these samples")
    reasons = {name: one.reason if isinstance(one, Skipped) else unused for name, one in variables.items()}
    groups: dict[str, list[str]] = {}
    for name in reasons.keys() - used.keys():
        groups.setdefault(reasons[name].template, []).append(name)
    return [
        Message("{names} skipped ({reason})", names=listed(sorted(names), 100), reason=reasons[names[0]])
        for _, names in sorted(groups.items())
    ]


def _chosen(variables: dict[str, Array | Skipped], reading: Reading) -> Matrices:
    matrices = {name: one for name, one in variables.items() if not isinstance(one, Skipped)}
    names = [name.strip() for name in re.split("[,，]", str(reading.sheet))]
    names = [name if name in variables else name.rpartition(".")[2] for name in names]
    for name in names:
        if isinstance(one := variables.get(name), Skipped):
            raise InputError(one.reason).within(name)
        if one is None:
            raise InputError(
                "{sheet} must list some of its matrices: {names}", sheet=Option("sheet"), names=_listing(matrices)
            )
    return {name: matrices[name] for name in names}


def _the_only_set(variables: dict[str, Array | Skipped], reading: Reading) -> Matrices:
    """All its matrices, unless that would mix two sets of samples, or go on without what might be the targets."""
    matrices = {name: one for name, one in variables.items() if not isinstance(one, Skipped)}
    lengths = {length for value in matrices.values() if value.dtype.kind == "f" for length in value.shape} - {1}
    if lengths:  # labels of another length are the names of columns, or notes
        matrices = {
            name: value for name, value in matrices.items() if value.dtype.kind == "f" or max(lengths) in value.shape
        }
    known = {re.sub(r"_\d+$", "", name) for name in reading.names or ()}
    if known and known <= matrices.keys():
        if _shared_lengths(matrices) and not _holds_several_sets(matrices):
            return matrices
        return {name: value for name, value in matrices.items() if name in known}
    if not matrices:
        raise InputError(in_turn([Message("it holds no matrix"), *_skipped(variables, matrices)]))
    is_whole = not any(isinstance(one, Skipped) and one.could_be_data for one in variables.values())
    if not is_whole and not (len(matrices) > 1 and _named_targets(matrices)):
        problem = in_turn([*_skipped(variables, matrices), Message("to go on without that, name the variables")])
        raise Doubt(problem, answers=[Option("sheet", ",".join(matrices))])
    if _holds_several_sets(matrices):
        raise _choose_among(matrices, Message("it seems to hold several sets: {names}", names=_listing(matrices)))
    return matrices


def _holds_several_sets(matrices: Matrices) -> bool:
    """By words such as test; by P, T beside Pt, Tt; or by two matrices of inputs with one shape."""
    marks = {mark[0] if (mark := re.search("test|new|valid", name.lower())) else "" for name in matrices}
    endings = Counter(name[1:] for name in matrices if not name[1:].isdigit())
    if len(marks) > 1 or sum(count > 1 for count in endings.values()) > 1:
        return True
    targets = _named_targets(matrices)
    inputs = {name: value for name, value in matrices.items() if name not in targets}
    return len(matrices) > 2 and any(
        inputs[one].shape == inputs[other].shape
        and (min(inputs[one].shape) > 1 or re.fullmatch(rf"{re.escape(one)}_?t[est]?", other))
        for one, other in permutations(list(inputs)[:100], 2)
    )


def _choose_among(matrices: Matrices, problem: Message) -> Doubt:
    """Each target is offered with the input that has its samples and the most similar name."""
    targets, answers = _named_targets(matrices), []
    for target in targets[:4]:
        fitting = [
            name for name in matrices if name not in targets and max(matrices[target].shape) in matrices[name].shape
        ]
        likeness = {name: (SequenceMatcher(None, name, target).ratio(), -len(name)) for name in fitting}
        if likeness:
            answers.append(Option("sheet", f"{max(likeness, key=likeness.__getitem__)},{target}"))
    problem = Message("{problem}. Choose some, with the target last", problem=problem)
    return Doubt(problem, answers=answers or [Option("sheet", ",".join(list(matrices)[:2]))])


def _columns(matrices: Matrices) -> pd.DataFrame:
    frames, names = [pd.DataFrame(value).infer_objects() for value in matrices.values()], []
    for name, value in matrices.items():
        names += [f"{name}_{c + 1}" for c in range(value.shape[1])] if value.shape[1] > 1 else [name]
    return pd.concat(frames, axis=1).set_axis(names, axis=1)


def _shared_lengths(matrices: Matrices) -> set[int]:
    return set.intersection(*({*value.shape} - {1} for value in matrices.values()))


def _is_one_hot(value: Array, axis: int) -> bool:
    return value.dtype.kind == "f" and bool(np.isin(value, (0, 1)).all() and (value.sum(axis) == 1).all())


def _samples_across(matrices: Matrices, reading: Reading) -> tuple[bool, int]:
    """Whether the samples are in columns, and how many there are."""
    first, across = next(iter(matrices.values())), reading.transpose
    if across is None and reading.names:  # the model knows how many inputs a sample has
        fits = [sum(value.shape[axis] for value in matrices.values()) == len(reading.names) for axis in (0, 1)]
        if fits[0] != fits[1]:
            return fits[0], first.shape[fits[0]]
    counts = _shared_lengths(matrices)
    if not counts:
        problem = Message("its variables share no number of samples: {names}", names=_listing(matrices))
        raise _choose_among(matrices, problem)
    if across is None and len(counts) == 2:
        across = next((axis == 0 for value in matrices.values() for axis in (0, 1) if _is_one_hot(value, axis)), None)
    if across is None:
        if (len(counts) == 2 and len(first) < first.shape[1]) or all(len(v) == v.shape[1] for v in matrices.values()):
            answers = [Option("transpose", True), Option("transpose", False)]
            raise Doubt("the samples of {names} could be columns or rows", names=_listing(matrices), answers=answers)
        across = all(value.shape[1] == max(counts) for value in matrices.values() if value.dtype.kind == "f")
    return across, first.shape[across] if len(counts) == 2 else max(counts)


def _named_targets(matrices: Matrices) -> list[str]:
    named = ([name for name in matrices if re.fullmatch(pattern, name, re.IGNORECASE)] for pattern in _TARGET_NAMES)
    return next(filter(None, named), [])


def _target_variables(upright: Matrices) -> list[str]:
    return _named_targets(upright) or [min(reversed(upright), key=lambda name: upright[name].shape[1])]
