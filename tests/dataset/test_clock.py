import calendar

import numpy as np
import pandas as pd
import pytest
from generated import noise, wavy

import halfmoon as hm
from halfmoon.fitting import read_dataset

MONTHS = np.arange(240)
WALK = np.random.default_rng(0).normal(size=240).cumsum()
YEARS = 1990 + MONTHS // 12
TIMES = {
    "year and month": {"Year": YEARS, "Month": 1 + MONTHS % 12},
    "named months": {"month": [calendar.month_name[1 + k % 12] for k in MONTHS], "year": YEARS},
    "in Chinese": {"年份": YEARS, "月份": [f"{1 + k % 12}月" for k in MONTHS]},
    "quarters": {"year": 1950 + MONTHS // 4, "quarter": [f"Q{1 + k % 4}" for k in MONTHS]},
    "periods": {"period": [f"{1950 + k // 4}Q{1 + k % 4}" for k in MONTHS]},
    "one number": {"month": 100 * YEARS + 1 + MONTHS % 12},
    "one number under any name": {"p": 100 * YEARS + 1 + MONTHS % 12},
    "longer names": {
        "YearBuilt": 1900 + MONTHS % 50,
        "m": noise(240).a ** 2,
        "n": noise(240).b ** 2,
        "MoSold": 1 + MONTHS % 12,
        "YrSold": YEARS,
    },
    "longer names in Chinese": {"统计年份": YEARS, "统计月份": 1 + MONTHS % 12},
    "quarters in Chinese": {"期": [f"{1950 + k // 4}年第{'一二三四'[k % 4]}季度" for k in MONTHS]},
    "years with fractions": {"decimal date": 1990 + MONTHS / 12},
    "Unix's seconds": {"created_at": 1_600_000_000 + 3600 * MONTHS},
    "a few days, and the hour": {
        "date": pd.date_range("2024", periods=3).repeat(80),
        "time": [f"{k % 80 // 4}:{k % 4 * 15:02}" for k in MONTHS],
    },
    "years": {"year": 1780 + MONTHS},
    "dates": {"when": pd.date_range("1990", periods=240, freq="MS")},
}


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("name", TIMES)
def test_a_walk_is_tested_on_its_future_however_time_is_written(name, shuffled):
    table = noise(240).assign(**TIMES[name], y=WALK)
    table = table.sample(frac=1, random_state=0) if shuffled else table
    _, test = read_dataset(table, "y").splitter().hold_out(0.2)
    assert sorted(table.index[test]) == list(range(192, 240))


def test_a_drift_that_the_inputs_hide_is_found():
    table = noise(240).assign(day=pd.date_range("2024", periods=240))
    assert read_dataset(table.assign(y=50 * table.a + MONTHS / 100).sample(frac=1, random_state=0), "y").clock


@pytest.mark.parametrize("seed", range(10))
def test_dates_in_no_order_are_not_time_if_nothing_drifts(seed):
    days = np.random.default_rng(seed).permutation(pd.date_range("2024", periods=240))
    assert read_dataset(wavy(240, seed).assign(day=days), "y").clock is None


def test_a_date_of_birth_is_not_time():
    table = noise(240).assign(**{"date of birth": pd.date_range("1950", periods=240, freq="MS")}, y=MONTHS + WALK)
    assert read_dataset(table, "y").clock is None


def test_time_is_never_ignored_when_asked_for():
    table = wavy(100).assign(k=np.arange(100)[::-1] // 2)
    for options, latest in (({"split_by": "time"}, range(80, 100)), ({"time": "k"}, range(20))):
        assert read_dataset(table, "y", **options).splitter().hold_out(0.2).held_out.tolist() == list(latest)
    with pytest.raises(hm.InputError, match="neither dates nor numbers"):
        read_dataset(table.assign(k=["p", "q"] * 50), "y", time="k")
    assert read_dataset(table.assign(k=pd.date_range("2024", periods=100)), "y", split_by="random").clock is None


def test_time_outranks_duplicates():
    table = noise(20).iloc[np.arange(200) % 20].reset_index(drop=True)
    table = table.assign(day=pd.date_range("2024", periods=200), y=WALK[:200])
    assert read_dataset(table, "y", ignore="day").splitter().hold_out(0.2).held_out.tolist() == list(range(160, 200))


@pytest.mark.parametrize("who", [MONTHS % 10, MONTHS // 7], ids=["side by side", "one after another"])
def test_groups_and_time_both_hold(who):
    splitter = read_dataset(wavy(240).assign(patient=who, day=pd.date_range("2024", periods=240)), "y").splitter()
    for training, test in [splitter.hold_out(0.2), *splitter.folds(5)]:
        assert training.max() < test.min()
        assert not set(who[training]) & set(who[test])


@pytest.mark.parametrize("name", ["day", "week no", "time (s)", "elapsed", "天"])
def test_a_count_of_time_may_repeat(name):
    dataset = read_dataset(noise(240).assign(**{name: MONTHS // 4}, y=WALK), "y")
    assert dataset.splitter().hold_out(0.2).held_out.tolist() == list(range(192, 240))


@pytest.mark.parametrize("name", ["age", "reaction time", "hours studied", "full time salary"])
def test_a_table_that_is_sorted_by_an_input_is_not_in_time(name):
    assert read_dataset(noise(240).assign(**{name: 20_000 + 7.5 * MONTHS}, y=MONTHS + WALK), "y").clock is None


def logged(rows, memory):
    table = noise(rows, "abcy").ewm(alpha=1 - memory).mean()[50:]
    return table.assign(y=table.y + table.a).reset_index(drop=True)


@pytest.mark.parametrize("memory", [0.85, 0.95, 0.999])
@pytest.mark.parametrize("has_classes", [False, True])
def test_undated_readings_in_turn_are_split_in_time(memory, has_classes):
    table = logged(650, memory).assign(**{"No.": range(600)})
    if has_classes:
        table["y"] = np.where(table.y > table.y.median(), "high", "low")
    np.testing.assert_array_equal(read_dataset(table, "y").clock.times, range(600))
    assert read_dataset(table, "y", split_by="random").clock is None


@pytest.mark.parametrize("by", ["a", "y", ["k", "a"]])
def test_a_table_that_was_only_sorted_is_not_in_time(by):
    table = wavy(600).assign(k=np.arange(600) % 4, z=lambda rows: rows.y + noise(600).a / 3)
    assert read_dataset(table.sort_values(by), "y").clock is None


@pytest.mark.parametrize("levels", [7, 25, 60])
@pytest.mark.parametrize("jitter", [0, 0.01])
def test_a_sweep_in_nested_loops_is_not_in_time(levels, jitter):
    speed, angle = np.indices((20, levels)).reshape(2, -1) + jitter * noise(20 * levels, "ab").to_numpy().T
    table = pd.DataFrame({"speed": 20 - speed, "angle": angle, "y": (20 - speed) ** 2 * (1 + angle / levels)})
    assert read_dataset(table).clock is None
