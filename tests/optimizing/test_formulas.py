"""Typed text means what it seems to, and is never run."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from halfmoon.errors import InputError
from halfmoon.optimizing.formulas import Parser

NAMES = ["a", "A", "fly ash", "fly", "D1 content (%)", "w/c", "水泥", "850", "log", "e1", "class"]
POINT = np.array([[2.0, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31]])


def parser(names=NAMES):
    return Parser({name: c for c, name in enumerate(names)}, lambda name: InputError("no {name}", name=name))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("a + 10*A", 32),
        ("Fly Ash - fly", -2),
        ("0.5*D1 content (%)", 5.5),
        ("w/c / a", 6.5),
        ("（水泥＋1）×2 − a^2", 32),  # noqa: RUF001
        ("850", 19),
        ("1:30 + 50% * a", 5401),
        ("850 + `850`", 869),
        ("2 a + 3fly + 1e1*e1", 315),
        ("-sqrt(abs(a - 11)) + log + 007*class", 237),
    ],
)
def test_a_formula(text, value):
    assert parser().formula(text)(POINT).tolist() == [value]


@pytest.mark.parametrize(
    ("text", "gaps"),
    [
        ("a ≥ 5", [(3, "<=")]),
        ("1 < a <= A", [(-1, "<"), (-1, "<=")]),
        ("a = 2 and A == 4", [(0, "="), (-1, "=")]),
        ("a / A = 2", [(-4, "=")]),
    ],
)
def test_a_condition(text, gaps):
    assert [(one.gap(POINT)[0], one.relation) for one in parser().conditions(text)] == gaps


@pytest.mark.parametrize(
    "text",
    ["a", "a != 1", "1 <= 2", "a <= 1,000", "a <= 5 % 2", "a.real <= 1", "[a][0] <= 1", "print(a) <= 1", "a <= 1 # 2",
     "a <= 2024-13-45", "(" * 500 + "a" + ")" * 500 + "<= 1", "a+" * 4000 + "a <= 1", "a " * 9000],
    ids=lambda text: text[:20],
)  # fmt: skip
def test_anything_else_is_refused(text):
    with pytest.raises(InputError):
        parser().conditions(text)


def test_a_line_is_found_exactly_whatever_its_constant():
    slopes, constant = parser().formula("0.11*a - A/4 - 1234567890.123").line
    assert (slopes.tolist(), constant) == ([0.11, -0.25], -1234567890.123)
    assert [parser().formula(text).line for text in ("abs(a + 50000)", "a*A", "1/a", "exp(a)")] == [None] * 4


@given(st.lists(st.sampled_from([*NAMES, *"+-*/^()<>=,.'`% 019ej", "**", "abs", "and", "\0"]), max_size=9).map("".join))
def test_any_text_is_a_condition_or_a_refusal(text):
    with suppress(InputError):
        assert all(one.gap(POINT).shape == (1,) for one in parser().conditions(f"{text} <= a"))


@given(st.text(min_size=1, max_size=12).map(str.strip).filter(bool))
def test_any_name_is_a_formula(name):
    assert parser(["other", name]).formula(name)(POINT).tolist() == [3]
