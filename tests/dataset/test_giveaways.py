import numpy as np
import pandas as pd
import pytest
from generated import QUICK, noise, wavy

import halfmoon as hm
from halfmoon.errors import Doubt
from halfmoon.fitting import read_dataset
from halfmoon.messages import Option

SORTED = noise(90).assign(y=np.repeat(list("ABC"), 30))


def inputs_of(table, **options):
    return [field.name for field in read_dataset(table, "y", **options).inputs]


@pytest.mark.parametrize(
    "counter",
    [np.arange(90), np.arange(1001, 1091), np.arange(90, 0, -1), np.delete(np.arange(1, 101), np.s_[5::10])],
    ids=["from 0", "from 1001", "falling", "with rows deleted"],
)
@pytest.mark.parametrize("name", ["n", "k", "顺次"])
def test_a_row_counter_is_left_out_under_any_name(name, counter):
    assert inputs_of(SORTED.assign(**{name: counter})) == ["a", "b", "c"]
    assert inputs_of(SORTED.assign(**{name: counter}), inputs=["a", name]) == ["a", name]


def test_a_shuffled_counter_is_still_one_and_python_is_told():
    with pytest.warns(UserWarning, match="'n' is left out, as it is a row counter .inputs=... can"):
        hm.fit(SORTED.assign(n=range(90)).sample(frac=1, random_state=0), "y", hidden=[2], epochs=2, **QUICK)


def test_a_count_that_may_be_a_swept_setting_is_a_question():
    with pytest.raises(Doubt, match="'nm' counts the rows"):
        inputs_of(noise(90).assign(nm=range(400, 490), y=np.sin(np.arange(90) / 9)))


@pytest.mark.parametrize(("name", "first"), [("x", 1), ("year", 1971), ("cycle", 1)])
def test_a_table_whose_only_input_counts_still_fits(name, first):
    table = pd.DataFrame({name: np.arange(first, first + 50), "y": 3.0 * np.arange(50) + noise(50).a})
    assert hm.evaluate(table, "y", **QUICK).scores["test"]["r2"] > 0.95


def test_cycles_beside_other_inputs_are_an_input_and_the_time():
    dataset = read_dataset(noise(90).assign(cycle=range(1, 91), y=noise(90, "y", 1).y.cumsum()), "y")
    assert (dataset.inputs[-1].name, dataset.clock.names) == ("cycle", ("cycle",))


@pytest.mark.parametrize(
    "convert",
    [
        lambda y: 1000 * y,
        lambda y: (1.8 * y + 32).round(1),
        lambda y: y.round(),
        np.log,
        lambda y: (235.2 / y).round(3),
    ],
)
def test_the_target_in_other_units(convert):
    table = wavy(100).round(2)
    assert inputs_of(table.assign(**{"y (other)": convert(table.y)})) == ["a", "b", "c"]
    with pytest.raises(Doubt, match="'z' is the target 'y' again") as caught:
        inputs_of(table.assign(z=convert(table.y)))
    assert Option("ignore", "z") in caught.value.answers
    assert "--" not in str(caught.value)


@pytest.mark.parametrize("rows", [80, 3000])
@pytest.mark.parametrize(
    "band",
    [lambda y: y > y.median(), lambda y: pd.qcut(y, 4, labels=False), lambda y: pd.cut(y, 3, labels=list("低中高"))],
    ids=["a flag", "quartiles", "grades"],
)
def test_the_target_in_bands(band, rows):
    table = wavy(rows).round(2)
    assert inputs_of(table.assign(**{"y band": band(table.y)})) == ["a", "b", "c"]
    with pytest.raises(Doubt, match="'grade' is the target 'y' again"):
        inputs_of(table.assign(grade=band(table.y)))


def test_a_direction_that_sets_the_targets_sign_is_an_input():
    table = noise(200).assign(y=noise(200, "y", 1).y)
    assert "y direction" in inputs_of(table.assign(**{"y direction": np.where(table.y > 0, "cw", "ccw")}))


def test_a_rare_flag_may_fall_on_the_extreme_rows():
    table = wavy(100)
    assert "low" in inputs_of(table.assign(low=table.y.rank() <= 2))


def test_the_targets_rank():
    table = wavy(100).round(1)
    assert inputs_of(table.assign(**{"y percentile": table.y.rank(pct=True)})) == ["a", "b", "c"]
    assert "rank" in inputs_of(table.assign(rank=table.b.rank(pct=True)))


@pytest.mark.parametrize("levels", [2, 3, 6])
@pytest.mark.parametrize("effect", [3, 6, 8, 50])
def test_a_factor_that_parts_the_target_is_no_copy(levels, effect):
    table = noise(120).assign(grade=np.arange(120) % levels)
    assert "grade" in inputs_of(table.assign(y=effect * table.grade + table.a))


def test_a_strong_input_is_no_copy():
    table = wavy(100).round(3)
    assert "z" in inputs_of(table.assign(z=table.y + noise(100).a / 20))


@pytest.mark.parametrize("spelling", [{"A": 3, "B": 1, "C": 2}, {"A": "甲", "B": "乙", "C": "丙"}])
def test_the_classes_in_another_spelling(spelling):
    with pytest.raises(Doubt, match="'grade' is the target"):
        inputs_of(SORTED.assign(grade=SORTED.y.map(spelling)))


def test_one_hot_columns_are_one_target_and_give_each_other_away():
    table = SORTED.drop(columns="y").join(pd.get_dummies(SORTED.y, dtype=int))
    dataset = read_dataset(table)
    assert (dataset.targets[0].labels, len(dataset.inputs)) == (["A", "B", "C"], 3)
    np.testing.assert_array_equal(dataset.targets[0].values, np.arange(90) // 30)
    with pytest.raises(Doubt, match="the rest give the target away"):
        read_dataset(table, "B")


@pytest.mark.parametrize("preset", [None, "patternnet"])
def test_a_one_hot_matrix_is_classes_counted_from_0(preset):
    x = noise(150).to_numpy()
    marks = np.eye(3)[x.argmax(axis=1)]
    evaluation = hm.evaluate(x[:100], marks[:100], test=(x[100:], marks[100:]), preset=preset, **QUICK)
    assert evaluation.scores["test"]["accuracy"] == np.mean(evaluation.model.predict(x[100:]) == x[100:].argmax(axis=1))
    assert evaluation.scores["test"]["accuracy"] > 0.85


K = np.arange(90)


@pytest.mark.parametrize("counter", [np.where(K == 7, np.nan, K), np.where(K == 9, 8, K)], ids=["a blank", "a slip"])
def test_a_counter_with_a_fault_is_still_one(counter):
    assert inputs_of(SORTED.assign(n=counter)) == ["a", "b", "c"]


@pytest.mark.parametrize(
    "table",
    [SORTED.assign(n=10 * K), SORTED.assign(n=1000 + (1 + K % 7).cumsum()), noise(90).assign(n=K, y=K + noise(90).a)],
    ids=["by tens", "with gaps", "a line"],
)
def test_numbers_that_rise_with_the_target_are_a_question(table):
    with pytest.raises(Doubt, match="'n' counts the rows"):
        inputs_of(table)


def test_years_under_a_short_name_are_no_question():
    assert "yr" in inputs_of(noise(90).assign(yr=1930 + K, y=K + noise(90).a))


PASSED = np.arange(300) % 2


@pytest.mark.parametrize(
    "copy",
    [
        np.where(np.arange(300) < 3, 1 - PASSED, PASSED),
        np.where(PASSED, "x", None),
        np.where(PASSED, 1, np.nan),
        np.where(PASSED, None, ["crack", "leak", "burn"] * 100),
    ],
    ids=["with slips", "as a mark", "as a 1", "as a cause of failure"],
)
def test_the_classes_again_with_slips_or_as_blanks(copy):
    with pytest.raises(Doubt, match="'z' is the target"):
        inputs_of(noise(300).assign(z=copy, y=np.array(["fail", "pass"])[PASSED]))


def test_a_missing_measurement_is_a_sign_but_a_number_for_the_rare_class_alone_is_a_question():
    is_rare, amounts = np.arange(300) % 10 < 3, np.random.default_rng(0).integers(1, 6, 300)
    table = noise(300).assign(y=np.where(is_rare, "fail", "pass"))
    assert "z" in inputs_of(table.assign(z=np.where(is_rare, np.nan, amounts)))
    with pytest.raises(Doubt, match="'z' is the target"):
        inputs_of(table.assign(z=np.where(is_rare, amounts, np.nan)))


@pytest.mark.parametrize("prefix", [None, "y"])
def test_the_targets_own_one_hot_columns_are_left_out(prefix):
    table = SORTED.assign(y=SORTED.y + "s")
    assert inputs_of(table.join(pd.get_dummies(table.y, prefix=prefix))) == ["a", "b", "c"]


@pytest.mark.parametrize(("rows", "slips"), [(8, []), (100, [3, 50])])
def test_other_units_in_a_short_table_or_with_slips(rows, slips):
    table = wavy(rows).assign(y_kPa=lambda t: 1000 * t.y)
    table.loc[slips, "y_kPa"] = 0
    assert inputs_of(table) == ["a", "b", "c"]


def test_a_rare_finding_that_settles_the_class_is_an_input():
    finding = np.where(np.arange(90) % 4 == 0, SORTED.y.map({"A": "crack", "B": "pit"}), None)
    assert "finding" in inputs_of(SORTED.assign(finding=finding))
