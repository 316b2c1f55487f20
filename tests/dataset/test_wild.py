import numpy as np
import pytest
from generated import QUICK, rmse, wavy

import halfmoon as hm
from halfmoon.errors import Doubt
from halfmoon.fitting import read_dataset


def with_cells(rows, column, value, size=300):
    table = wavy(size).assign(a=lambda t: t.a + 5)
    table.loc[rows, column] = value
    return table


def blanks(field):
    return np.flatnonzero(~field.present).tolist()


@pytest.mark.parametrize(
    ("rows", "value"), [([7], 52.3), ([7], 99999), ([3, 90], [61, 480]), (range(0, 300, 10), -999), (range(100), 9999)]
)
def test_a_wild_input_counts_as_blank(rows, value):
    assert blanks(read_dataset(with_cells(rows, "a", value), "y").inputs[0]) == list(rows)
    assert blanks(read_dataset(with_cells(rows, "a", value), "y", wild="keep").inputs[0]) == []


@pytest.mark.parametrize("size", [20, 300])
def test_a_slipped_point_in_the_target_is_a_question_about_that_cell(size):
    with pytest.raises(Doubt, match="index 7, column 'y': 523 is far") as caught:
        read_dataset(with_cells(7, "y", 523, size), "y")
    assert caught.value.cell == ("y", 7)
    assert 7 not in read_dataset(with_cells(7, "y", 523, size), "y", wild="blank").rows


def test_a_target_that_was_not_measured_does_not_train():
    assert len(read_dataset(with_cells([1, 2], "y", -999), "y").rows) == 298


@pytest.mark.parametrize("size", [15, 100, 5000])
def test_long_tails_are_not_wild(size):
    rng = np.random.default_rng(0)
    shape = size, 25
    tails = [rng.lognormal(0, 2, shape), rng.standard_t(3, shape), rng.pareto(1.5, shape)]
    tails.append(rng.exponential(size=shape) * (rng.random(shape) < 0.5))
    assert len(read_dataset(np.hstack(tails), rng.normal(size=size)).omissions) <= (4 if size < 20 else 1)


def test_a_saved_model_knows_the_code_for_not_measured(tmp_path):
    with pytest.warns(UserWarning, match="-999 in column 'a' means 'not measured'"):
        hm.fit(with_cells(range(0, 300, 20), "a", -999), "y", **QUICK).save(tmp_path / "m")
    model, fresh = hm.load(tmp_path / "m"), wavy(1000, 1).assign(a=lambda t: t.a + 5)
    assert rmse(model, fresh) < 0.9
    np.testing.assert_array_equal(model.predict(fresh.assign(a=-999)), model.predict(fresh.assign(a=np.nan)))
    assert model.predict_frame(fresh.assign(a=-999)).caution[0].startswith("filled in: a")


@pytest.mark.parametrize("codes", [[-999.25], [65_535], [1e30], [-1000], [np.float32(-999.9)], [-999, -9999]])
def test_other_numbers_for_not_measured(codes):
    field = read_dataset(with_cells(range(0, 300, 10), "a", np.resize(codes, 30)), "y").inputs[0]
    assert (blanks(field), sorted(field.sentinels)) == (list(range(0, 300, 10)), sorted(codes))


def test_a_slip_does_not_hide_a_code():
    field = read_dataset(with_cells(range(21), "a", [25_000] + [999] * 20), "y").inputs[0]
    assert (blanks(field), field.sentinels) == (list(range(21)), (999,))


@pytest.mark.parametrize("levels", [[-200, 20, 100, 200], [1, 5, 10, 99]])
def test_a_level_of_a_design_is_no_code(levels):
    assert not read_dataset(wavy(40).assign(a=levels * 10), "y").omissions


@pytest.mark.parametrize("size", [6, 10, 40])
@pytest.mark.parametrize("seed", range(5))
def test_a_slipped_point_in_a_short_table(size, seed):
    table = wavy(size, seed).assign(a=np.random.default_rng(seed).normal(25, 4, size))
    table.loc[3, "a"] *= 10
    assert blanks(read_dataset(table, "y").inputs[0]) == [3]


def test_a_code_in_the_test_table_alone_is_named():
    with pytest.raises(hm.InputError, match=r"index 3, column 'y': '-999\.0' seems to mean 'not measured'"):
        hm.evaluate(wavy(60, 1), "y", test=with_cells(3, "y", -999), **QUICK)
