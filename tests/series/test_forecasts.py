import numpy as np
import pandas as pd
import pytest

import halfmoon as hm
from halfmoon.monitor import Cancelled, Monitor
from halfmoon.series import account
from halfmoon.series.intervals import Intervals


def test_the_score_and_the_intervals_hold_on_new_rows(shop_evaluation, shop, blank):
    model, table, misses, hits = shop_evaluation.model, shop(), [], []
    for origin in range(200, 323, 7):
        frame = model.predict_frame(blank(table[: origin + 7], origin, "sales", "visits"))
        truth = table.sales[frame.index]
        misses += list(abs(frame["predicted sales"] - truth))
        hits += list(truth.between(frame["90% low sales"], frame["90% high sales"]))
    scores = shop_evaluation.scores["sales"]
    assert (model.seasons, model.known, model.horizon) == ([7], ["price", "kind"], 7)
    assert np.mean(misses) < 2.2  # the noise alone gives 1.6
    assert scores["model"]["mae"] == pytest.approx(np.mean(misses), rel=0.3)
    assert scores["last season"]["mae"] > 4 * scores["model"]["mae"]
    assert 0.85 <= np.mean(hits) <= 0.99


def test_the_baselines_are_what_their_names_say(shop_evaluation):
    rows, sales = shop_evaluation.held_out, shop_evaluation.history.set_index("day").sales
    for name, days in (("last value", rows.origin), ("last season", rows.day - pd.Timedelta(days=7))):
        expected = np.abs(sales[days].to_numpy() - rows.actual).mean()
        assert shop_evaluation.scores["sales"][name]["mae"] == pytest.approx(expected)
    means = sales.expanding().mean()[rows.origin].to_numpy()
    assert shop_evaluation.scores["sales"]["mean"]["mae"] == pytest.approx(np.abs(means - rows.actual).mean())


def test_the_inputs_that_matter_come_first(shop_evaluation):
    top = shop_evaluation.outcomes[0].influences[:2]
    assert set(zip(top["column"], top["lag"], strict=True)) == {("price", 0), ("kind = fair", 0)}


def test_changing_the_future_never_changes_a_forecast_from_before_it(shop):
    table = shop(120).drop(columns=["kind", "price"])
    table.loc[[50, 83, 84, 103], "sales"] = np.nan
    changed = table.copy()
    changed.loc[105:, ["sales", "visits"]] *= -40
    first, second = (
        hm.evaluate_series(one, horizon=5, effort="quick", progress=False).held_out for one in (table, changed)
    )
    is_before = first.origin < table.day[105]
    assert (first.day[is_before] >= table.day[105]).any()
    np.testing.assert_array_equal(first.predicted[is_before], second.predicted[is_before])
    assert (first.predicted[~is_before] != second.predicted[~is_before]).all()


def test_an_input_that_is_not_known_ahead_counts_only_for_the_past(shop_evaluation, shop, blank):
    table, model = blank(shop(227), 220, "sales"), shop_evaluation.model
    np.testing.assert_array_equal(model.predict(table), model.predict(blank(table, 220, "visits")))


def test_rows_are_answered_in_their_own_order(shop_evaluation, shop, blank):
    table = blank(shop(227), 220, "sales")
    shuffled = table.drop(222).sample(frac=1, random_state=0)
    frame = shop_evaluation.model.predict_frame(shuffled)
    assert list(frame.day) == list(shuffled.day[shuffled.sales.isna()])
    np.testing.assert_allclose(frame["predicted sales"][[220, 221]], shop_evaluation.model.predict(table)[:2])


def test_each_series_goes_on_at_its_own_size_and_a_new_one_too(stores_evaluation):
    frame = stores_evaluation.forecast
    assert list(frame.month[:3].astype(str)) == ["2022-05-31", "2022-06-30", "2022-07-31"]
    np.testing.assert_allclose(frame["predicted units"], [38, 39, 40, 38_000, 39_000, 40_000], rtol=0.01)
    np.testing.assert_allclose(frame["predicted returns"], frame["predicted units"] / -10, rtol=0.01)
    new = stores_evaluation.history[:28].assign(store="east", units=lambda rows: 7 * rows.units)
    np.testing.assert_allclose(stores_evaluation.model.predict(new)[:, 0], [266, 273, 280], rtol=0.01)


def test_series_may_begin_and_end_at_any_time():
    spans = {"old": range(20), "long": range(10, 50), "new": range(47, 50), "newest": range(49, 50)}
    table = pd.DataFrame([(2000 + t, name, 100.0 * len(name) + t % 2) for name, span in spans.items() for t in span])
    table.columns = ["year", "site", "y"]
    frame = hm.fit_series(table, group="site", horizon=1, effort="quick", progress=False).predict_frame(table)
    assert list(frame.year) == [2020, 2050, 2050, 2050]
    np.testing.assert_allclose(frame["predicted y"], [300, 400, 300, 600], atol=2)


def test_pinned_lags_and_settings_are_all_that_it_uses():
    values = np.sin(np.arange(90) / 2) + np.random.default_rng(0).normal(0, 0.05, 90)
    model = hm.fit_series(values, horizon=1, lags=[1, 3], hidden=2, effort="quick", progress=False)
    others = np.where(np.isin(range(90), [89, 87]), values, 0)
    assert model.lags == [1, 3]
    assert model.predict(others) == model.predict(values) == pytest.approx(np.sin(45), abs=0.15)
    for member in model.predictors[0].members.values():
        networks = member.models if hasattr(member, "models") else member.model.networks
        assert {one.sizes[1:] for one in networks} <= {(2, 1), (1,)}


@pytest.mark.parametrize("values", [np.full(30, 7.0), np.resize([1.0, 5, 3], 45)])
def test_it_says_so_when_repeating_the_past_does_as_well(values):
    evaluation = hm.evaluate_series(values, horizon=3, progress=False)
    np.testing.assert_allclose(evaluation.model.predict(values), values[:3], atol=1e-6)
    assert "did as well" in str(next(account.verdicts(evaluation)))


def test_a_quantity_that_was_never_negative_stays_so():
    values = np.linspace(20, 0.5, 20)
    low, _ = hm.fit_series(values, horizon=5, progress=False).predict_interval(values)
    assert low.min() == 0


def test_intervals_widen_as_a_random_walk_does():
    walks = np.random.default_rng(0).normal(size=(3000, 16)).cumsum(axis=1)
    intervals = Intervals.of(walks.ravel(), np.tile(np.arange(16), 3000), np.arange(walks.size))
    steps = np.array([1, 4, 16, 64])
    np.testing.assert_allclose(intervals.margins(steps - 1, 0.9), 1.645 * np.sqrt(steps), rtol=0.06)


def test_a_table_that_the_model_cannot_answer_gets_a_clear_message(shop_evaluation, shop, blank):
    table = shop(230)
    for given, words in (
        (blank(table, 220, "sales"), "10 steps after the last value.*horizon=10"),
        (table, "no row is waiting"),
        (blank(table, 225, "sales", "price"), "'price' as known ahead"),
        (blank(table[:5], 3, "sales"), "needs the last"),
        (blank(table, 225, "sales").drop(columns="visits"), "needs a column 'visits'"),
        (blank(table[::7], 32, "sales"), "step is 1 d"),
    ):
        with pytest.raises(hm.InputError, match=words):
            shop_evaluation.model.predict(given)


def test_doubtful_rows_carry_a_caution(shop_evaluation, shop, blank):
    table = blank(shop(223), 220, "sales")
    table.loc[221:, "price"] = [50, np.nan]
    cautions = list(shop_evaluation.model.predict_frame(table).caution)
    assert cautions == ["", "outside the training range: price", "filled in: price"]


def test_newer_history_that_the_model_cannot_follow_brings_a_caution(shop_evaluation, shop, blank):
    table, model = blank(shop(303), 300, "sales"), shop_evaluation.model
    assert not any(
        model.predict_frame(blank(table[:end], end - 3, "sales")).caution.any() for end in range(213, 303, 9)
    )
    for faulty in (
        1000 * table.sales,
        table.sales + 60 * (table.index > 250),
        table.sales.mask(table.index == 298, 1300),
    ):
        assert model.predict_frame(table.assign(sales=faulty)).caution.str.contains("missed the latest").all()


def test_a_code_in_newer_history_is_a_gap_though_training_had_none(shop_evaluation, shop, blank):
    table = blank(shop(223), 220, "sales")
    coded, gapped = (table.assign(sales=table.sales.mask(table.index == 218, cell)) for cell in (-999, np.nan))
    np.testing.assert_array_equal(shop_evaluation.model.predict(coded), shop_evaluation.model.predict(gapped))


@pytest.mark.parametrize("simulate", [False, True])
def test_a_monitor_can_cancel(simulate, tank):
    monitor = Monitor(lambda fraction, stage: monitor.cancel())
    with pytest.raises(Cancelled):
        hm.fit_series(tank(), simulate=simulate, progress=monitor)
