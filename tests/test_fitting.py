import signal

import numpy as np
import pandas as pd
import pytest
from generated import QUICK, wavy

import halfmoon as hm
from halfmoon import search
from halfmoon.search import trainer


def test_it_reaches_the_noise_and_its_intervals_hold():
    """Over three tables, since the coverage of one is itself uncertain by 3%."""
    models, new = [hm.fit(wavy(600, seed), "y", **QUICK) for seed in (0, 2, 3)], wavy(4000, seed=1)
    assert max(np.sqrt(np.mean((model.predict(new) - new.y) ** 2)) for model in models) < 0.6
    for level in (0.5, 0.9):
        low, high = np.stack([model.predict_interval(new, level) for model in models], axis=1)
        assert ((low <= new.y.values) & (new.y.values <= high)).mean() == pytest.approx(level, abs=0.06)


@pytest.mark.parametrize(
    "pinned",
    [{}, {"hidden": [10], "optimizer": "lm"}, {"output": "sigmoid"}, {"preset": "fitnet"}, {"single": True}],
    ids=str,
)
def test_predictions_come_in_the_original_units(pinned):
    x = np.arange(1, 51)
    predicted = hm.fit(x, 100 * x, **QUICK, **pinned).predict(x)
    assert 1 - np.mean((predicted - 100 * x) ** 2) / np.var(100 * x) > 0.999


def test_pure_noise_is_not_fitted():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(10_000, 8)), rng.normal(size=10_000)
    predicted = hm.fit(x[:5000], y[:5000], **QUICK).predict(x[5000:])
    assert 1 - np.mean((predicted - y[5000:]) ** 2) / np.var(y[5000:]) > -0.05


@pytest.mark.parametrize("labels", [["合格", "不合格", "待定"], [False, True], [3, 7], ["01", "b", 2]], ids=str)
def test_labels_come_back_as_written(labels, tmp_path):
    codes = np.arange(90) % len(labels)
    x, y = codes + np.random.default_rng(0).normal(0, 0.05, 90), [labels[k] for k in codes]
    hm.fit(x, pd.Series(y), categorical=["y"], **QUICK).save(tmp_path / "m")
    model = hm.load(tmp_path / "m")
    assert list(map(repr, model.predict(x).tolist())) == list(map(repr, y))
    np.testing.assert_allclose(model.predict_proba(x).sum(axis=1), 1)


def test_a_truth_table_is_learned():
    x, t = hm.xor()
    np.testing.assert_array_equal(hm.fit(x, t, **QUICK).predict(x), t)


def test_balanced_weights_raise_the_rare_recall():
    rng = np.random.default_rng(0)
    y = rng.random(3000) < 0.06
    x = y + rng.normal(size=3000)
    plain, balanced = (
        hm.fit(x[:800], y[:800], class_weight=w, **QUICK).predict(x[y]).mean() for w in (None, "balanced")
    )
    assert balanced > plain + 0.3


def test_the_seed_alone_decides_the_model(tmp_path, monkeypatch):
    for name, seed in (("first", 1), ("other", 2)):
        hm.fit(wavy(100), seed=seed, **QUICK).save(tmp_path / name)
    monkeypatch.setattr(search, "cores", lambda: 1)
    hm.fit(wavy(100), seed=1, **QUICK).save(tmp_path / "again")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "again").read_bytes() != (tmp_path / "other").read_bytes()


@pytest.mark.parametrize(
    "pinned",
    [
        {"hidden": (7,)},
        {"optimizer": "lbfgs"},
        {"optimizer": "rprop"},
        {"momentum": 0.5},
        {"activation": ("relu", "tanh")},
        {"epochs": 9, "patience": 2},
    ],
    ids=str,
)
def test_pinned_settings_hold_in_every_candidate(pinned):
    candidates = hm.fit(wavy(80), **QUICK, **pinned).search["candidates"]
    assert len(candidates) > 1
    assert all(pinned.items() <= candidate["recipe"].items() for candidate in candidates)


def test_single_and_fitnet_give_one_small_network():
    for options in ({"single": True}, {"preset": "fitnet"}):
        model = hm.fit(wavy(200), **QUICK, **options)
        (network,) = model.networks
        assert len(network.sizes) == 3
        assert network.sizes[1] <= 10
    x = model.ensemble.encodings[0].apply(model.schema.inputs(model.read(wavy(200))))
    np.testing.assert_allclose([x.min(axis=0), x.max(axis=0)], [[-1] * 3, [1] * 3])


def test_a_time_limit_cuts_the_search_short_and_still_gives_a_model():
    model = hm.fit(wavy(3000), effort="thorough", time_limit=0.001, progress=False)
    assert np.isfinite(model.predict(wavy(5))).all()
    assert all(one["folds"] <= 2 for one in model.search["candidates"] if not one["ridge"])


def test_ctrl_c_stops_a_fit(monkeypatch):
    def interrupted(*_):
        monkeypatch.undo()
        signal.raise_signal(signal.SIGINT)
        return trainer.finish(*_)

    monkeypatch.setattr(trainer, "finish", interrupted)
    monkeypatch.setattr(search, "cores", lambda: 1)
    with pytest.raises(KeyboardInterrupt):
        hm.fit(wavy(100), progress=False)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": np.ones(3)}, "x has 50 rows but y has 3"),
        ({"y": "z"}, "no column 'z'"),
        ({"y": wavy(50).y}, "x holds the target 'y' too"),
        ({"hiden": [3]}, "'hiden' is not an option"),
        ({"hidden": [0]}, "hidden must be"),
        ({"effort": "max"}, "effort must be"),
        ({"class_weight": "balanced"}, "class_weight is for classes"),
        ({"optimizer": "lm", "learning_rate": 0.1}, "learning_rate applies to"),
        ({"optimizer": "sgd", "learning_rate": 1e9}, "diverged"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(hm.InputError, match=message):
        hm.fit(wavy(50), **QUICK | arguments)


class TestEvaluate:
    def test_test_rows_never_touch_the_model(self, tmp_path):
        frame = wavy(200)
        first = hm.evaluate(frame, refit=False, **QUICK)
        test = first.predictions["test"].rows
        frame.loc[test, "y"] *= -3
        frame.loc[test, "a"] += 100
        second = hm.evaluate(frame, refit=False, **QUICK)
        for name, evaluation in (("first", first), ("second", second)):
            evaluation.model.save(tmp_path / name)
        assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
        assert (len(test), first.refitted) == (40, False)
        assert second.scores["test"]["rmse"] > 100 > first.scores["test"]["rmse"]

    def test_scores_follow_their_definitions(self):
        frame = wavy(200).assign(z=lambda f: np.maximum(f.b, 0))
        evaluation = hm.evaluate(frame, ["y", "z"], refit=False, **QUICK)
        test = frame.iloc[evaluation.predictions["test"].rows]
        errors = evaluation.model.predict(test)[:, 0] - test.y
        expected = {
            "rmse": np.sqrt(np.mean(errors**2)),
            "mae": errors.abs().mean(),
            "r2": 1 - np.mean(errors**2) / np.var(test.y),
        }
        expected |= {"r": test.y.corr(test.y + errors), "mape": (errors / test.y).abs().mean(), "bias": errors.mean()}
        assert evaluation.scores["test"]["by_target"]["y"] == pytest.approx(expected)
        assert evaluation.scores["test"]["by_target"]["z"]["mape"] is None
        assert [(one.has_skill, one.linear_suffices) for one in evaluation.verdicts.values()] == [(True, False)] * 2

    def test_a_small_table_is_cross_validated(self):
        evaluation = hm.evaluate(wavy(30).assign(y=lambda f: f.a + f.b), hidden=[2], **QUICK)
        assert (evaluation.method, evaluation.scores["test"]["rows"]) == ("cross_validation", 30)
        assert evaluation.verdicts["y"].linear_suffices

    def test_rows_shared_with_a_test_table_do_not_train(self):
        frame = wavy(150)
        evaluation = hm.evaluate(frame[:120], test=frame[100:][["y", "c", "b", "a"]], **QUICK)
        assert (evaluation.plan.shared_rows, evaluation.scores["train"]["rows"], evaluation.scores["test"]["rows"]) == (
            20,
            100,
            50,
        )

    def test_test_rows_as_arrays(self):
        x, y = wavy(100).to_numpy()[:, :3], wavy(100).y.to_numpy()
        evaluation = hm.evaluate(x[:80], y[:80], test=(x[80:], y[80:]), preset="fitnet")
        np.testing.assert_array_equal(evaluation.predictions["test"].outputs[:, 0], evaluation.model.predict(x[80:]))
        assert evaluation.scores["cross_validation"]["rows"] == 80

    def test_a_class_that_appears_only_in_the_future_counts_as_missed(self):
        labels = ["low", "high"] * 95 + ["new"] * 10
        frame = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=200), "x": np.arange(200) % 2, "y": labels})
        evaluation = hm.evaluate(frame, **QUICK)
        assert (evaluation.by_time, evaluation.scores["test"]["accuracy"]) == (True, 0.75)
        assert evaluation.model.classes.tolist() == ["high", "low", "new"]

    @pytest.mark.parametrize(("seed", "scale"), [(0, 1), (1, 1), (2, 1), (3, 1), (4, 1), (0, 1000)])
    def test_importances_are_stable(self, seed, scale):
        x = np.random.default_rng(0).normal(size=(200, 3))
        evaluation = hm.evaluate(x * [1, scale, 1], 3 * x[:, 0] + x[:, 1], seed=seed, refit=False, **QUICK)
        assert list(evaluation.importance) == ["x1", "x2", "x3"]

    def test_fitnet_splits_70_15_15(self):
        evaluation = hm.evaluate(wavy(200), preset="fitnet")
        assert [evaluation.scores[part]["rows"] for part in ("train", "validation", "test")] == [140, 30, 30]
        assert hm.Recipe(**evaluation.model.search["recipe"]) == hm.Recipe(**search.presets.PRESETS["fitnet"])
