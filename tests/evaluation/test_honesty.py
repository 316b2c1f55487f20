"""The printed score is what the saved model gets on new rows."""

import threading

import numpy as np
import pandas as pd
import pytest
from generated import QUICK, covered, noise, readings, rmse, wavy

import halfmoon as hm
from halfmoon.evaluation import account
from halfmoon.monitor import Cancelled, Monitor


def subjects(seed):
    """Half of the target's variance is each subject's own, which no input can tell of a new one."""
    table, who = readings(70, 6, 0.2, seed, "abc")
    return table.assign(patient=who, y=table.a + noise(70, "u", seed + 50).u[who].to_numpy())


def specimens(seed):
    table, who = readings(90, 4, 1e-3, seed, "abcd")
    return table.assign(y=table.a + noise(90, "u", seed + 50).u[who].to_numpy())


def design(seed):
    alloy = np.random.default_rng(seed).integers(5, size=200)
    return pd.DataFrame(
        {"alloy": np.array(list("ABCDE"))[alloy], "y": 20.0 * (alloy * 3 % 5) + noise(200, seed=seed).a}
    )


def counted(seed):
    return wavy(300, seed).sort_values("y").assign(n=range(300))


def mistyped(seed):
    table = wavy(300, seed)
    if seed == 0:
        table.loc[5, "a"], table.loc[9, "y"] = 1234.5, -999
    return table


@pytest.mark.filterwarnings("ignore::halfmoon.errors.Notice")
@pytest.mark.parametrize("make", [subjects, specimens, design, counted, mistyped])
def test_the_score_and_the_coverage_hold_on_fresh_rows(make, tmp_path):
    evaluation = hm.evaluate(make(0), "y", **QUICK)
    evaluation.model.save(tmp_path / "m")
    model, fresh = hm.load(tmp_path / "m"), pd.concat([make(seed) for seed in range(100, 110)], ignore_index=True)
    low, high = evaluation.verdicts["y"].ranges["rmse"]
    assert 0.85 * low < rmse(model, fresh) < high  # the saved model has a quarter more rows, so it may do better
    assert covered(model, fresh).mean() == pytest.approx(evaluation.coverage, abs=0.07)
    assert sorted(evaluation.held_out().index) == evaluation.dataset.rows.tolist()


def test_the_score_on_the_latest_rows_holds_for_the_next():
    table = wavy(600).assign(day=pd.date_range("2020", periods=600))
    table["y"] += np.arange(600) / 40
    evaluation = hm.evaluate(table[:500].sample(frac=1, random_state=0), "y", **QUICK)
    assert evaluation.by_time
    assert 0.6 < rmse(evaluation.model, table[500:]) / evaluation.scores["test"]["rmse"] < 1.4


def test_random_labels_of_subjects_are_not_learnt_and_it_says_so():
    table, who = readings(50, 8, 0.15)
    evaluation = hm.evaluate(table.assign(受试者=who, y=np.array(["ill", "well"])[who % 2]), "y", **QUICK)
    low, high = evaluation.verdicts["y"].ranges["accuracy"]
    assert low < 0.5 < high
    assert high - low > 0.15  # 50 subjects, and not 400 rows
    assert evaluation.importance == {}
    (verdict,) = account.verdicts(evaluation)
    assert "learnt nothing" in str(verdict)


def test_each_target_is_judged_apart():
    evaluation = hm.evaluate(wavy(150).assign(z=noise(150, seed=5).a), ["y", "z"], **QUICK)
    assert [(one.has_skill, one.linear_suffices) for one in evaluation.verdicts.values()] == [
        (True, False),
        (False, False),
    ]
    assert evaluation.scores["guess"]["by_target"]["z"]["r2"] < 0


def test_a_row_never_helps_to_choose_the_model_that_scores_it():
    table = wavy(100)
    first = hm.evaluate(table, "y", folds=2, **QUICK).held_out()
    rows = first.index[first.fold == 1]
    table.loc[rows, "y"] = table.y[rows].to_numpy()[::-1]
    second = hm.evaluate(table, "y", folds=2, **QUICK).held_out()
    pd.testing.assert_frame_equal(first.loc[rows].drop(columns="actual y"), second.loc[rows].drop(columns="actual y"))


def test_folds_and_repeats():
    evaluation = hm.evaluate(wavy(60), "y", folds=3, repeats=2, hidden=[3], optimizer="lm", **QUICK)
    frame = evaluation.held_out()
    assert (evaluation.scores["test"]["rows"], frame.groupby(["repeat", "fold"]).size().tolist()) == (60, [20] * 6)
    assert (frame.fold[:60].to_numpy() != frame.fold[60:].to_numpy()).any()
    with pytest.raises(hm.InputError, match=r"pass folds=\.\.\. or split=\.\.\., not both"):
        hm.evaluate(wavy(60), "y", folds=3, split=0.2)


def test_a_test_table_shares_no_subject_with_the_training_rows():
    table = subjects(0)
    evaluation = hm.evaluate(table[:300], "y", test=table[297:], **QUICK)
    assert evaluation.scores["train"]["rows"] == 294


def test_balancing_changes_the_decision_and_not_the_probabilities():
    table = noise(1200)
    table["y"] = np.random.default_rng(1).random(1200) < 1 / (1 + np.exp(3.5 - 1.5 * table.a))
    plain, balanced = (hm.fit(table, "y", class_weight=weight, **QUICK) for weight in (None, "balanced"))
    np.testing.assert_array_equal(plain.predict_proba(table), balanced.predict_proba(table))
    assert balanced.predict(table[table.y]).mean() > 0.65 > 0.35 > plain.predict(table[table.y]).mean()


def test_a_class_that_never_trained_counts_as_wrong_for_a_network_of_ones_own():
    table = pd.DataFrame({"day": pd.date_range("2024", periods=200), "x": np.r_[np.arange(190) % 2, np.ones(10)]})
    data = hm.encode(table.assign(y=["low", "high"] * 95 + ["new"] * 10))
    recipe = hm.Recipe(hidden=[], loss="softmax_cross_entropy", optimizer="lm", epochs=20)
    assert data.score(hm.train(data.x, data.t, recipe).network) == 0.75


def test_the_goal_of_fitnet_is_in_the_targets_own_units():
    table = wavy(300).assign(y=lambda t: 500 + 100 * t.b**2 + 80 * t.c)
    model = hm.fit(table, "y", preset="fitnet", goal=25, progress=False)
    assert model.search["stop_reason"] == "goal"
    assert 1 < rmse(model, table) ** 2 < 40


def test_a_busy_machine_gives_the_same_model(tmp_path):
    def fit(k):
        hm.fit(wavy(150), "y", **QUICK).save(tmp_path / str(k))

    threads = [threading.Thread(target=fit, args=[k]) for k in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    hm.evaluate(wavy(150), "y", folds=2, **QUICK).model.save(tmp_path / "4")
    assert len({(tmp_path / str(k)).read_bytes() for k in range(5)}) == 1


def test_a_monitor_hears_the_progress_and_cancels():
    heard = []

    def listen(fraction, stage):
        heard.append(fraction)
        if fraction > 0.3:
            monitor.cancel()

    monitor = Monitor(listen)
    with pytest.raises(Cancelled):
        hm.evaluate(wavy(100), "y", effort="quick", progress=monitor)
    assert heard == sorted(heard)
    assert heard[-1] < 0.7


def test_a_model_that_names_no_row_rightly_has_learnt_nothing():
    table = wavy(40)
    result = hm.evaluate(table.assign(y=[f"class {k}" for k in range(40)]), "y", task="classification", **QUICK)
    assert (result.scores["test"]["accuracy"], result.verdicts["y"].has_skill) == (0, False)
