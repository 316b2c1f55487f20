"""The goals and conditions that a user asks of a model, in the names of its columns and classes."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from halfmoon.checks import Array
from halfmoon.errors import Doubt, InputError
from halfmoon.messages import Option, either, listed
from halfmoon.model import Model
from halfmoon.model.heads import Classes
from halfmoon.model.schema import Category
from halfmoon.optimizing.formulas import Condition, Formula, Parser
from halfmoon.options.optimizing import Optimizing
from halfmoon.tables import cells

_MOST_TARGETS = 6  # in one formula, which is tried at every corner of their intervals
_LEAD = 1e-9  # of the class that is named, so that rounding cannot name another
_AND = re.compile(r"\s(?:and|&&?)\s|且", re.IGNORECASE)
_LABEL_RELATION = re.compile(r"==?|!=|<>|≠|\s(?:not\s+)?in\b")


class Goal(NamedTuple):
    text: str
    formula: Formula
    sign: int  # 1 to minimise, and -1 to maximise
    aim: float | None = None

    def cost(self, points: Array) -> Array:
        """Less is better."""
        value = self.formula(points)
        return self.sign * value if self.aim is None else np.abs(value - self.aim)


class Question:
    """A fixed input is a condition like any other."""

    def __init__(self, model: Model, options: Optimizing) -> None:
        self.model, self.options, self.inputs = model, options, len(model.inputs)
        self._parser = Parser(self._names(), self._unknown)
        self.goals = [Goal(text, self._quantity(text, "maximize"), -1) for text in options.maximize or ()]
        self.goals += [Goal(text, self._quantity(text, "minimize"), 1) for text in options.minimize or ()]
        for text, value in self._pairs("aim"):
            self.goals.append(Goal(text, self._quantity(text, "maximize"), 1, _number(text, value)))
        if not self.goals:
            goals = either(map(Option, ("maximize", "minimize", "aim")))
            raise InputError("say what to look for, with {goals}", goals=goals)
        if len(self.goals) > 2:
            problem = "there are {count} goals; keep one or two, and make the others conditions with {where}"
            raise InputError(problem, count=len(self.goals), where=Option("where"))
        self.conditions = [self._fixed(name, value) for name, value in self._pairs("fix")]
        self.conditions += [one for text in options.where or () for one in self._conditions(text)]

    def input_named(self, name: str) -> int:
        c = self._parser.column(name)
        if c is None or c >= self.inputs:
            problem = "{name!r} is not an input of the model; they are {inputs}"
            raise InputError(problem, name=name, inputs=listed(self.model.inputs))
        return c

    def results_in(self, formula: Formula) -> list[int]:
        return [c for c in formula.uses if c >= self.inputs]

    def _names(self) -> dict[str, int]:
        head, names = self.model.head, dict[str, int]()
        if isinstance(head, Classes):
            forms = "{}", "P({})", "probability {}", "{1}={0}", "{1} = {0}"
            results = [[form.format(label, head.names[0]) for form in forms] for label in head.labels]
        else:
            results = [[name, f"predicted {name}"] for name in head.names]
        for k, spellings in enumerate(results):
            names |= dict.fromkeys(spellings, self.inputs + k)
        return names | {name: c for c, name in enumerate(self.model.inputs)}

    def _unknown(self, name: str) -> InputError:
        head = self.model.head
        results = [f"P({label})" for label in head.labels] if isinstance(head, Classes) else head.names
        problem = "the model has no {name!r}; it takes {inputs}, and gives {results}"
        return InputError(problem, name=name, inputs=listed(self.model.inputs), results=listed(results))

    def _is_class_target(self, name: str) -> bool:
        return isinstance(self.model.head, Classes) and cells.match_labels([name.strip()], self.model.targets) == [0]

    def _quantity(self, text: str, option: str) -> Formula:
        if self._is_class_target(text):
            answers = [Option(option, f"P({label})") for label in self.model.classes[:5]]
            raise Doubt("{name!r} holds classes, so name the probability of one", answers=answers, name=text)
        return self._checked(self._parser.formula(text), text)

    def _checked(self, formula: Formula, text: str) -> Formula:
        for c in formula.uses:
            if c < self.inputs and isinstance(column := self.model.schema.columns[c], Category):
                problem = "{name!r} holds labels, so it can only be =, != or in some of them, not as in {text!r}"
                raise InputError(problem, name=column.name, text=text)
        if self.model.intervals and len(self.results_in(formula)) > _MOST_TARGETS:
            raise InputError("{text!r} may name at most {most} targets", text=text, most=_MOST_TARGETS)
        return formula

    def _pairs(self, option: str) -> Iterator[tuple[str, Any]]:
        given = getattr(self.options, option) or ()
        if isinstance(given, Mapping):
            yield from ((str(name), value) for name, value in given.items())
            return
        for text in given:
            splits = [(text[: sign.start()], text[sign.end() :]) for sign in re.finditer("==?|\uff1d", text)]
            if not splits:
                raise InputError("{option} takes NAME=VALUE, not {text!r}", option=Option(option), text=text)
            name, value = next((one for one in splits if self._parser.column(one[0]) is not None), splits[-1])
            yield name.strip(), value.strip()

    def _fixed(self, name: str, value: Any) -> Condition:
        c = self.input_named(name)
        column = self.model.schema.columns[c]
        text = f"{column.name} = {value}"
        if isinstance(column, Category):
            return _among(text, c, _codes(column, [value]))
        if column.kind == "date":
            number = _number(name, cells.days([value], column.date_order or "ymd")[0], value)
        else:
            number = _number(name, value)
        return Condition(text, Formula(lambda points: points[:, c] - number, (c,)), "=")

    def _has_and_in_name(self, text: str) -> bool:
        categories = [one for one in self.model.schema.columns if isinstance(one, Category)]
        names = [*self._names(), *(str(label) for one in categories for label in one.labels)]
        return any(_AND.search(name) and name in text for name in names)

    def _conditions(self, text: str) -> list[Condition]:
        if len(parts := _AND.split(text)) > 1 and not self._has_and_in_name(text):
            return [one for part in parts for one in self._conditions(part)]
        if on_labels := self._on_labels(text):
            return [on_labels]
        conditions = self._parser.conditions(text)
        for one in conditions:
            self._checked(one.gap, text)
        return conditions

    def _on_labels(self, text: str) -> Condition | None:
        """Such as ligand != L2, or ligand in L1, L4. On the target, it is about the class that the model names."""
        head = self.model.head
        for sign in _LABEL_RELATION.finditer(text):
            name, rest, relation = text[: sign.start()], text[sign.end() :].strip(), sign[0].split()[0]
            c, is_target = self._parser.column(name), self._is_class_target(name)
            if isinstance(head, Classes) and is_target:
                column: Any = head.column
            else:
                column = self.model.schema.columns[c] if c is not None and c < self.inputs else None
            if not isinstance(column, Category):
                continue
            is_one = cells.match_labels([rest], column.labels) != [None]
            labels = [rest] if is_one else [one.strip(" '\"") for one in re.split("[,，]", rest.strip("()[]{}"))]
            is_allowed = np.isin(np.arange(len(column.labels)), _codes(column, labels))
            is_allowed ^= relation not in ("=", "==", "in")
            if isinstance(head, Classes) and is_target:
                return _named_among(text, self.inputs, head.weights, is_allowed)
            return _among(text, self.input_named(name), np.flatnonzero(is_allowed).tolist())
        return None


def _number(name: str, value: Any, given: Any = None) -> float:
    number = cells.any_number(value)
    if not np.isfinite(number):
        raise InputError("{value!r} is not a value of {name!r}", name=name, value=value if given is None else given)
    return number


def _codes(column: Category, labels: list[Any]) -> list[int]:
    codes = cells.match_labels([cells.NO_LABEL if cells.is_blank(one) else one for one in labels], column.labels)
    if None in codes:
        problem = "{name!r} has no label {label!r}; it has {labels}"
        raise InputError(problem, name=column.name, label=labels[codes.index(None)], labels=listed(column.labels))
    return [code for code in codes if code is not None]


def _among(text: str, c: int, codes: list[int]) -> Condition:
    return Condition(text, Formula(lambda points: ~np.isin(points[:, c], codes), (c,)), "<=")


def _named_among(text: str, first: int, weights: Array, is_allowed: Array) -> Condition:
    def lead_of_others(points: Array) -> Any:
        votes = points[:, first:] * weights
        return votes[:, ~is_allowed].max(axis=1, initial=0) - votes[:, is_allowed].max(axis=1, initial=0) + _LEAD

    return Condition(text, Formula(lead_of_others, tuple(range(first, first + len(weights)))), "<=")
