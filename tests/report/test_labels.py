import pytest
from hypothesis import given
from hypothesis import strategies as st

from halfmoon.report.labels import shortened, width_of

PIECES = st.lists(st.sampled_from(["temperature_", "of the reactor ", "混凝土试件", "1", "2", "\n"]), max_size=9).map(
    "".join
)


@given(st.lists(PIECES, unique=True, max_size=12), st.integers(12, 32), st.booleans())
def test_names_fit_and_stay_distinct(names, width, two_lines):
    labels = shortened(names, width, two_lines)
    assert len(set(labels)) == len(names)
    assert all(label.count("\n") <= two_lines for label in labels)
    assert all(width_of(line) <= width for label in labels for line in label.splitlines())


@pytest.mark.parametrize(
    "form", ["temperature of the reactor at the {}", "temperature of the reactor at its {}, in kelvin, by the hour"]
)
def test_names_that_begin_alike_keep_the_part_that_differs(form):
    first, second = shortened([form.format("inlet"), form.format("outlet")], 24)
    assert ("inlet" in first, "outlet" in second, first[:6]) == (True, True, "temper")
    assert shortened([form.format("inlet")], 24, among=[form.format("outlet")]) == [first]
