import numpy as np
import pytest

from halfmoon.series.calendar import Calendar
from halfmoon.series.patterns import find_knee, find_pattern
from halfmoon.series.record import Record, signals_of
from halfmoon.series.smoothing import _weights

HOURLY, MONTHLY, BARE = Calendar("day", 1 / 24), Calendar("month"), Calendar()


def record_of(values):
    return Record(np.reshape(values, (len(values), -1)), np.zeros(len(values), int), np.arange(len(values)), 1, 0)


@pytest.mark.parametrize(
    ("calendar", "rows", "formula", "seasons", "has_trend"),
    [
        (HOURLY, 1500, lambda t, e: 5 * np.sin(t * np.pi / 12) + e, (24,), False),
        (HOURLY, 1500, lambda t, e: 5 * np.sin(t * np.pi / 12) - 3 * (t // 24 % 7 > 4) + e, (24, 168), False),
        (MONTHLY, 40, lambda t, e: t + 9 * (t % 12 == 11) + e, (12,), True),
        (BARE, 400, lambda t, e: 4 * np.sin(t * 2 * np.pi / 17) + e, (17,), False),
        (BARE, 400, lambda t, e: t / 5 + 8 * (t % 5 == 0) + e, (5,), True),
        (BARE, 400, lambda t, e: e, (), False),
        (HOURLY, 900, lambda t, e: e.cumsum(), (), True),
    ],
)
def test_seasons_and_trends_are_found_where_they_are(calendar, rows, formula, seasons, has_trend):
    values = formula(np.arange(rows), np.random.default_rng(0).normal(size=rows))
    pattern = find_pattern(values, record_of(values), calendar)
    assert (pattern.seasons, pattern.has_trend) == (seasons, has_trend)


def test_only_changes_that_grow_with_the_level_get_a_log_scale():
    noise, t = np.random.default_rng(0).normal(size=200), np.arange(200)
    assert find_knee(record_of(np.exp(t / 50 + noise / 10))) > 0
    assert find_knee(record_of(10 + t + 3 * noise)) == 0


def test_no_gap_is_filled_from_the_future():
    chance = np.random.default_rng(0)
    values = np.where(chance.random((80, 2)) < 0.4, np.nan, chance.normal(size=(80, 2)))
    values[0, 0] = 1
    whole = signals_of(values, record_of(values), 7, 10).values
    for end in range(7, 80):
        np.testing.assert_array_equal(
            signals_of(values[:end], record_of(values[:end]), 7, 10).values, whole[: 10 + end]
        )


def test_smoothing_continues_a_line_with_a_season_exactly():
    values = 0.5 * np.arange(25) + np.resize([3.0, -1, 0, 5], 25)
    weights = _weights(np.array([[0.3, 0.3, 0.15, 1.0], [1.0, 0, 0, 1.0]]), season=4, reach=24)
    np.testing.assert_allclose(weights @ values[:24], values[24])
