"""From tables as people have them to a regular grid."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import halfmoon as hm
from halfmoon.series import SeriesFitter


def read(table, **options):
    return SeriesFitter.of(table, options)


def noise(rows):
    return np.random.default_rng(0).normal(50, 5, rows).round(2)


def next_times(fitter, steps):
    return list(fitter.schema.times(fitter.placed.record.positions[-1] + 1 + np.arange(steps)))


FREQUENCIES = ["s", "10min", "h", "6h", "D", "B", "bh", "W-WED", "28D", "MS", "ME", "QS", "QE", "YS", "YE"]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.sampled_from(FREQUENCIES), st.integers(0, 4000), st.integers(0, 100))
def test_the_dates_go_on_whatever_the_gaps_the_order_and_the_repeats(frequency, day, seed):
    times = pd.date_range(pd.Timestamp("1990-01-01") + pd.Timedelta(days=day), periods=170, freq=frequency)
    chance, values = np.random.default_rng(seed), noise(150)
    kept = np.r_[0, 149, 1 + np.flatnonzero(chance.random(148) < 0.9)]
    rows = chance.permutation(np.r_[kept, kept[:3]])
    fitter = read(pd.DataFrame({"when": times[rows], "y": values[rows]}))
    assert next_times(fitter, 20) == list(times[150:])
    np.testing.assert_allclose(fitter.placed.record.values[:, 0], np.where(np.isin(range(150), kept), values, np.nan))


@pytest.mark.parametrize("frequency", ["h", "D", "MS"])
@pytest.mark.parametrize("as_text", [False, True])
def test_daylight_saving_leaves_no_gap_in_times_that_have_a_zone(frequency, as_text):
    start = {"h": "2024-10-25", "D": "2024-09-01", "MS": "2016-09-01"}[frequency]
    times = pd.date_range(start, periods=101, freq=frequency, tz="Europe/London")
    fitter = read(pd.DataFrame({"time": times[:100].astype(str) if as_text else times[:100], "y": noise(100)}))
    np.testing.assert_array_equal(fitter.placed.record.values[:, 0], noise(100))
    assert next_times(fitter, 1)[0].tz_localize(None) == times[100].tz_localize(None)


def test_on_a_wall_clock_the_lost_hour_is_a_gap_and_the_doubled_one_is_averaged():
    times = pd.date_range("2024-03-30", "2024-10-28", freq="h", tz="Europe/Berlin")
    fitter = read(pd.DataFrame({"time": times.tz_localize(None), "y": noise(len(times))}))
    record = fitter.placed.record
    values = pd.Series(record.values[:, 0], fitter.schema.times(record.positions))
    assert list(values.index[values.isna()]) == [pd.Timestamp("2024-03-31 02:00")]
    assert values["2024-10-27 02:00"] == pytest.approx(noise(len(times))[times.strftime("%m%d%H") == "102702"].mean())


MONTHS, DAYS = pd.date_range("2019-03-01", periods=41, freq="MS"), pd.date_range("2024-01-20", periods=41)
HOURS, QUARTERS = pd.date_range("2024-02-28", periods=41, freq="h"), pd.date_range("2010-04", periods=41, freq="QS")
WEEKS, HALVES = pd.date_range("2020-09-07", periods=41, freq="7D"), pd.date_range("2021-01-01", periods=41, freq="SME")
THIRDS = pd.DatetimeIndex([month + pd.Timedelta(days=day) for month in MONTHS for day in (0, 10, 20)])[:41]
ISO = WEEKS.isocalendar().reset_index(drop=True).astype(int)


@pytest.mark.parametrize(
    ("times", "columns"),
    [
        (MONTHS, {"Year": MONTHS.year, "Month": MONTHS.month}),
        (MONTHS, {"年份": MONTHS.year.where(~MONTHS.year.duplicated()), "月份": MONTHS.strftime("%m月")}),
        (MONTHS, {"year": MONTHS.year, "month": MONTHS.strftime("%b")}),
        (MONTHS, {"month": MONTHS.strftime("%Y%m").astype(int)}),
        (MONTHS, {"月份": MONTHS.strftime("%Y.%m").astype(float)}),
        (MONTHS, {"when": MONTHS.strftime("%m/%Y")}),
        (WEEKS, {"year": ISO.year, "week": ISO.week}),
        (WEEKS, {"week": 100 * ISO.year + ISO.week}),
        (WEEKS, {"when": WEEKS.strftime("%G-W%V")}),
        (WEEKS, {"when": ISO.year + ISO.week / 100}),
        (MONTHS, {"Monat": MONTHS.strftime("%m.%Y").astype(float)}),
        (HALVES, {"date": HALVES}),
        (THIRDS, {"date": THIRDS}),
        (QUARTERS, {"when": QUARTERS.year + QUARTERS.quarter / 10}),
        (HOURS, {"Date": HOURS.strftime("%Y-%m-%d"), "Time": HOURS.strftime("%I:%M %p")}),
        (np.arange(20201, 20242) / 10, {"time": np.arange(20201, 20242) / 10}),
        (QUARTERS, {"period": QUARTERS.to_period("Q").astype(str)}),
        (QUARTERS, {"year": QUARTERS.year, "quarter": QUARTERS.quarter}),
        (DAYS, {"日期": DAYS.strftime("%Y%m%d").astype(int)}),
        (DAYS, {"date": 45311 + np.arange(41)}),
        (DAYS, {"date": DAYS.strftime("%d/%m/%Y")}),
        (HOURS, {"date": HOURS.strftime("%Y-%m-%d"), "time": HOURS.strftime("%H:%M")}),
        (HOURS, {"No": range(41), "year": HOURS.year, "month": HOURS.month, "day": HOURS.day, "hour": HOURS.hour}),
        (range(1980, 2021), {"year": range(1980, 2021)}),
        (np.arange(41) / 4, {"t (s)": np.arange(41) / 4}),
        (range(1, 42), {}),
    ],
)
def test_the_time_may_be_written_in_many_ways(times, columns):
    fitter = read(pd.DataFrame({**columns, "y": noise(41)})[:40])
    assert (len(fitter.placed.record), fitter.schema.past) == (40, [])
    assert next_times(fitter, 1) == [times[40]]


def test_the_time_may_be_the_index_and_may_jitter():
    times = pd.date_range("2024-01-01", periods=61, freq="min")
    jittered = times[:60] + pd.to_timedelta(np.random.default_rng(0).integers(-3, 4, 60), "s")
    fitter = read(pd.Series(noise(60), jittered, name="y"))
    assert not fitter.notices
    assert abs(next_times(fitter, 1)[0] - times[60]) < pd.Timedelta(seconds=2)


def test_blank_rows_set_the_horizon_and_show_what_is_known_ahead(shop, blank):
    fitter = read(blank(shop(60)[["day", "sales", "price", "kind", "visits"]], 55, "visits", "sales"), target="sales")
    assert fitter.plan.horizon == 5
    assert [[one.name for one in side] for side in (fitter.schema.known, fitter.schema.past)] == [
        ["price", "kind"],
        ["visits"],
    ]
    assert read(blank(shop(60)[["day", "sales", "price"]], 55, "sales")).schema.targets == ["sales"]


def test_a_last_value_that_is_only_missing_does_not_shorten_the_forecast(shop, blank):
    fitter = read(blank(shop(60), 59, "sales"), horizon=7)
    assert fitter.schema.known == []
    assert fitter.future.record.ahead().lengths.tolist() == [7]


def test_repeated_times_that_a_label_tells_apart_are_separate_series():
    table = pd.DataFrame({"day": DAYS.repeat(2), "site": ["a", "b"] * 41, "y": noise(82)})
    fitter = read(table)
    assert fitter.schema.group == ["site"]
    np.testing.assert_array_equal(fitter.placed.record.values[:41, 0], noise(82)[::2])


def test_numbers_may_be_labels():
    fitter = read(pd.DataFrame({"shift": np.resize([3, 1, 2], 12), "y": noise(12)}), categorical="shift")
    np.testing.assert_array_equal(fitter.placed.record.values[:, 1:], np.tile(np.eye(3), (4, 1)))


def test_a_code_for_not_measured_is_a_gap():
    values = np.where(np.arange(40) == 7, -999, noise(40))
    assert np.flatnonzero(~read(values).placed.record.is_measured).tolist() == [7]


@pytest.mark.parametrize(
    ("table", "options", "words"),
    [
        (noise(9), {}, "only 9 values"),
        (noise(40), {"horizon": 21}, "twice as many; pass horizon=20"),
        (noise(40), {"horizon": 10**9}, "from 1 to 10,000"),
        (noise(40), {"lags": [30]}, "too long"),
        (noise(40), {"lags": "0:2"}, "1 or more"),
        (noise(40), {"simulate": True, "horizon": 3}, "takes no horizon"),
        (noise(40), {"simulate": True, "optimizer": "adam"}, "Levenberg-Marquardt"),
        (noise(40), {"horizn": 3}, "not an option"),
        ({"day": DAYS, "y": ["up", "down"] * 20 + ["up"]}, {}, "no column of numbers"),
        ({"day": DAYS.where(DAYS[5] != DAYS, "2204-01-25"), "y": noise(41)}, {}, "index 5, column 'day'.*far from"),
        ({"day": DAYS.where(DAYS[5] != DAYS), "y": noise(41)}, {}, "index 5, column 'day'"),
    ],
)
def test_bad_input_gets_one_clear_message(table, options, words):
    with pytest.raises(hm.InputError, match=words):
        hm.fit_series(table, **options)


@pytest.mark.parametrize("spelling", ["{:%m.%Y}", "{:%Y.%m}", "{0.year}.{0.month}"])
def test_months_that_look_like_numbers_in_a_file(spelling, tmp_path):
    table = pd.DataFrame({"Monat": list(map(spelling.format, MONTHS[:40])), "y": noise(40)})
    table.to_csv(tmp_path / "sales.csv", sep=";", decimal=",", index=False)
    fitter = read(tmp_path / "sales.csv")
    assert (len(fitter.placed.record), next_times(fitter, 1)) == (40, [MONTHS[40]])


@pytest.mark.parametrize("marks", [["yes", "yes"], [1, 1], ["TV", "radio"]])
def test_a_blank_beside_ticks_means_none(marks, shop, blank):
    offer = [marks[0], None, None, marks[0], None, None, None, None, marks[1], None] * 6
    fitter = read(blank(shop(60)[["day", "sales"]].assign(offer=offer), 55, "sales"), target="sales")
    assert [one.name for one in fitter.schema.known] == ["offer"]
    np.testing.assert_array_equal(fitter.placed.record.values[:, 1:].sum(axis=1), pd.notna(offer))


def test_a_formula_that_gives_0_beside_a_blank_target_is_not_known_ahead(shop, blank):
    table = blank(shop(60)[["day", "price", "sales"]], 55, "sales")
    table = table.assign(revenue=(table.price * table.sales).fillna(0), holiday=(table.index % 20 == 3).astype(int))
    assert [one.name for one in read(table).schema.known] == ["price", "holiday"]


@pytest.mark.parametrize("spelling", ["%I:%M %p", "%H:%M", "%H"])
def test_times_of_day_with_no_date_are_not_folded_into_one_day(spelling):
    times = pd.date_range("2024-01-01 05:00", periods=120, freq="h").strftime(spelling)
    fitter = read(pd.DataFrame({"time": times, "y": noise(120)}))
    np.testing.assert_array_equal(fitter.placed.record.values[:, 0], noise(120))
