from itertools import product

import numpy as np
import pandas as pd
import pytest
from generated import QUICK, covered, noise, readings, rmse, wavy

import halfmoon as hm
from halfmoon.fitting import read_dataset


def assert_groups(dataset, who):
    np.testing.assert_array_equal(pd.factorize(dataset.groups)[0], pd.factorize(np.asarray(who))[0])


@pytest.mark.parametrize(
    "name",
    ["subject", "Patient ID", "customerId", "specimen_no", "batch no.", "store_id", "受试者", "患者编号", "试件号"],
)
@pytest.mark.parametrize("spell", [int, "S{:03}".format])
@pytest.mark.parametrize("each", [2, 10])
def test_an_identifier_that_repeats_is_a_group_and_no_input(name, spell, each):
    who = np.random.default_rng(0).permutation(np.arange(120) // each)
    dataset = read_dataset(wavy(120).assign(**{name: [spell(k) for k in who]}), "y")
    assert [field.name for field in dataset.inputs] == ["a", "b", "c"]
    assert_groups(dataset, who)


@pytest.mark.parametrize(("name", "levels"), [("machine_id", 3), ("customers", 30), ("alloy", 30), ("humid", 30)])
def test_other_columns_that_repeat_are_inputs(name, levels):
    dataset = read_dataset(wavy(120).assign(**{name: np.arange(120) % levels}), "y")
    assert (dataset.inputs[-1].name, dataset.groups.max()) == (name, 119)


def test_the_user_names_a_group_or_insists_on_an_input():
    who = np.arange(120) // 4
    table = wavy(120).assign(k=7 * who, subject=who % 6)
    dataset = read_dataset(table, "y", group="k")
    assert_groups(dataset, who)
    assert "k" in dataset.left_out
    insisted = read_dataset(table, "y", inputs=["a", "subject"])
    assert ([field.name for field in insisted.inputs], insisted.groups.max()) == (["a", "subject"], 119)


def test_rows_with_no_name_of_a_group_stand_alone():
    dataset = read_dataset(wavy(12).assign(subject=["p", "P ", "q", "q", "r", "r", None, None, *"sstt"]), "y")
    assert_groups(dataset, [0, 0, 1, 1, 2, 2, 3, 4, 5, 5, 6, 6])


@pytest.mark.parametrize(
    ("specimens", "each", "jitter", "columns"),
    [
        (100, 5, 0, "abcde"),
        (100, 3, 0, "a"),
        (100, 5, 1e-3, "abcde"),
        (150, 2, 0.01, "abcdefgh"),
        (40, 20, 0.05, "abcdef"),
        (60, 4, 1e-3, "ab"),
        (4000, 4, 1e-3, "abcdefghijkl"),
    ],
)
def test_readings_of_one_specimen_stay_together(specimens, each, jitter, columns):
    table, who = readings(specimens, each, jitter, columns=columns)
    groups = read_dataset(table.assign(y=noise(len(who), "y", 9).y), "y").groups
    assert (pd.Series(groups).groupby(who).nunique() == 1).mean() > 0.97
    assert groups.max() > 0.85 * specimens


@pytest.mark.parametrize("rows", [25, 200, 3000])
@pytest.mark.parametrize("columns", ["ab", "abcdef"])
def test_independent_rows_are_not_clumps(rows, columns):
    table = np.exp(noise(rows, columns)).assign(kind=np.arange(rows) % 7, y=noise(rows, "y", 1).y)
    assert read_dataset(table, "y").groups.max() == rows - 1


DESIGNS = {
    "five alloys": pd.DataFrame({"alloy": list("ABCDE") * 20}),
    "their compositions": noise(5).iloc[np.arange(100) % 5],
    "a full factorial": pd.DataFrame([*product([10, 20, 40], [0.1, 0.5, 2], "pqrs")] * 3, columns=list("abc")),
    "an orthogonal array": pd.DataFrame(
        [(i, j, (i + j) % 3, (i + 2 * j) % 3) for i, j in product(range(3), repeat=2)] * 4
    ),
    "chance": pd.DataFrame(np.random.default_rng(0).integers(0, 30, (600, 2))),
}


@pytest.mark.parametrize("name", DESIGNS)
def test_replicates_of_a_design_are_split_like_any_rows(name):
    table = DESIGNS[name].reset_index(drop=True)
    dataset = read_dataset(table.assign(y=noise(len(table), "y").y), "y")
    assert (dataset.is_replicated, dataset.groups.max()) == (True, len(table) - 1)


def test_a_design_that_was_pasted_twice_keeps_its_copies_together():
    table = DESIGNS["a full factorial"].assign(y=noise(108, "y").y)
    assert_groups(read_dataset(pd.concat([table, table], ignore_index=True), "y"), np.arange(216) % 108)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("named", [False, True])
def test_one_huge_group_distorts_neither_the_share_nor_the_classes(seed, named):
    table = noise(900).assign(y=np.where(np.arange(900) % 5, "common", "rare"))
    if named:
        table["subject"] = np.maximum(np.arange(900), 299)
    else:
        table.loc[:299, ["a", "b", "c"]] = 0.0
    _, test = read_dataset(table, "y").splitter(seed).hold_out(0.2)
    assert len(test) == pytest.approx(180, abs=10)
    assert (table.y[test] == "rare").mean() == pytest.approx(0.2, abs=0.03)


@pytest.mark.parametrize("name", ["cust_no", "Employee Name", "MRN", "account_number", "会员卡号", "受试者序号"])
def test_more_names_of_groups_even_if_declared_labels(name):
    who = np.arange(120) // 4
    assert_groups(read_dataset(wavy(120).assign(**{name: who}), "y"), who)
    assert_groups(read_dataset(wavy(120).assign(patient_id=who), "y", categorical="patient_id"), who)


def test_subjects_numbered_with_fractions_or_kept_in_the_index():
    who = np.arange(120) // 4
    assert_groups(read_dataset(wavy(120).assign(subject_id=who / 10), "y"), who)
    index = pd.MultiIndex.from_arrays([who, np.arange(120) % 4], names=["subject", "visit"])
    assert_groups(read_dataset(wavy(120).set_axis(index), "y"), who)


@pytest.mark.parametrize("spell", [int, "P{:03}".format])
@pytest.mark.parametrize("target", [noise(60).a.to_numpy(), np.where(noise(60).a > 0, "ill", "well")])
def test_an_identifier_under_any_name_shows_by_a_target_that_is_its_own(spell, target):
    table, who = readings(60, 6, 1.0, seed=3)
    dataset = read_dataset(table.assign(k=[spell(k) for k in who], y=target[who]), "y")
    assert list(dataset.left_out) == ["k"]
    assert_groups(dataset, who)


def test_a_measurement_that_tells_the_subject_binds_its_rows():
    table, who = readings(60, 6, 1.0, seed=3)
    dataset = read_dataset(table.assign(height=noise(60).b.to_numpy()[who], y=noise(60).a.to_numpy()[who]), "y")
    assert not dataset.left_out
    assert_groups(dataset, who)


@pytest.mark.parametrize("labels", [False, True])
def test_an_input_of_many_levels_that_fixes_the_target_is_no_identifier(labels):
    level, table = np.arange(300) % 30, noise(300)
    if labels:
        table = table.assign(k=[f"alloy {k}" for k in level], y=9 * noise(30).a.to_numpy()[level] + table.b)
    else:
        table = table.assign(k=level, y=np.where(level > 28, "pass", "fail"))
    dataset = read_dataset(table, "y")
    assert (dataset.left_out, dataset.groups.max()) == ({}, 299)


@pytest.mark.parametrize("jitter", [0, 1e-3])
@pytest.mark.parametrize("beside", [np.arange(500) % 5, list("ABCDE") * 100, np.random.default_rng(0).poisson(3, 500)])
def test_the_number_of_a_reading_parts_no_specimen_but_a_factor_with_untried_levels_does(jitter, beside):
    table, who = readings(100, 5, jitter)
    table = table.assign(k=beside, y=noise(100, "y", 7).y.to_numpy()[who] + noise(500).a / 20)
    assert_groups(read_dataset(table, "y"), who)
    dataset = read_dataset(table.assign(y=table.y + 3 * pd.factorize(table.k)[0]), "y")
    is_crossed = table.k.nunique() == 5  # every specimen has had every level, so a new row is of a new specimen
    assert_groups(dataset, who if is_crossed else table.groupby([who, "k"]).ngroup())


def test_cells_of_labels_and_classes_that_lie_apart_are_not_specimens():
    cells = noise(400, "ab").assign(c=np.arange(400) % 13, d=np.arange(400) % 7, y=noise(400, "y", 1).y)
    blobs, who = readings(15, 30, 0.02)
    for table in (cells, blobs.assign(y=[f"class {k}" for k in who])):
        assert read_dataset(table, "y").groups.max() == len(table) - 1


def test_twenty_compositions_measured_many_times_are_a_design():
    assert read_dataset(noise(20).iloc[np.arange(500) % 20].assign(y=noise(500).a.to_numpy()), "y").is_replicated


def test_one_input_that_wanders_parts_no_specimen():
    table, who = readings(100, 5, 1e-3)
    table = table.assign(room=noise(500, seed=5).a, y=noise(100, "y", 7).y.to_numpy()[who] + noise(500).a / 20)
    assert_groups(read_dataset(table, "y"), who)


def test_two_groups_test_each_other():
    splitter = read_dataset(wavy(60).assign(k=np.arange(60) // 30), "y", group="k").splitter()
    folds = splitter.folds(5)
    assert sorted(test.tolist() for _, test in folds) == [list(range(30)), list(range(30, 60))]
    assert len(splitter.within(folds[0].training).folds(5)) == 5


def test_a_name_typed_only_in_its_first_row():
    names = [f"S{k // 4}" if k % 4 == 0 else None for k in range(120)]
    assert_groups(read_dataset(wavy(120).assign(subject=names), "y"), np.arange(120) // 4)


def mixes(count, ages, seed=0):
    """Each batch is off by about 3, at every age."""
    chance = np.random.default_rng(seed)
    own = pd.DataFrame(chance.integers([250, 0, 150], [450, 150, 210], (count, 3)), columns=["cement", "slag", "water"])
    own["y"] = 22 * (own.cement + 0.6 * own.slag) / own.water + chance.normal(0, 3, count)
    table = own.merge(pd.Series(ages, name="age"), how="cross")
    return table.assign(y=table.pop("y") * np.log1p(table.age) / 3 + chance.normal(0, 0.5, len(table)))


@pytest.mark.parametrize("ages", [[7, 28], [3, 7, 14, 28, 56, 90], range(1, 61, 2)], ids=["two", "six", "a curve"])
def test_things_that_were_each_tried_under_every_condition_stay_together(ages):
    table = mixes(30, list(ages)).sample(frac=0.9, random_state=0)
    assert_groups(read_dataset(table), table.index // len(ages))


def test_the_score_of_such_a_table_is_that_of_new_things():
    evaluation = hm.evaluate(mixes(30, [3, 7, 14, 28, 56, 90]), **QUICK)
    fresh = mixes(300, [3, 7, 14, 28, 56, 90], seed=1)
    assert evaluation.scores["test"]["rmse"] > 0.75 * rmse(evaluation.model, fresh)
    assert covered(evaluation.model, fresh).mean() > 0.8


def test_where_most_conditions_are_untried_a_new_row_may_be_of_a_known_thing():
    dataset = read_dataset(mixes(60, list(range(1, 11))).sample(frac=0.3, random_state=0))
    assert dataset.groups.max() + 1 == 180
    assert "many rows differ only in 'age'" in str(dataset.notices[-1])


def test_windows_of_a_few_recordings_stay_together():
    table, who = readings(12, 60, 0.35, columns="abcdef")
    table["y"] = np.array(list("ABC"))[who // 4]
    assert_groups(read_dataset(table), who)
    assert read_dataset(table, split_by="random").groups.max() == len(table) - 1


@pytest.mark.parametrize("by", [["y"], ["y", "a"]])
def test_a_table_that_was_only_sorted_has_no_recordings(by):
    table = noise(600, "abcd").cumsum(axis=1).assign(y=lambda rows: np.where(rows.d > 0, "A", "B"))
    assert read_dataset(table.sort_values(by)).groups.max() == 599
