"""Answers beside optima that are known. A model here is its true function, unless the test is of a fitted one."""

import itertools
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from generated import QUICK
from scipy.optimize import linprog

import halfmoon as hm
from halfmoon.cli import main
from halfmoon.errors import Doubt, Notice
from halfmoon.monitor import Cancelled, Monitor
from halfmoon.optimizing import find_optimum
from halfmoon.optimizing.sums import constant_sums


def linear(table, weights, noise=0.0):
    """y is a weighted sum of the columns."""
    rows = table.assign(y=table @ np.array(weights, float) + np.random.default_rng(1).normal(0, noise, len(table)))
    network = hm.Network([[weights]], [[0.0]], ["linear"])
    return hm.wrap(network, rows[::2], "y", held_out=(rows[1::2], "y") if noise else None)


def uniform(columns, rows=600):
    return pd.DataFrame(np.random.default_rng(0).uniform(0, 10, (rows, len(columns))), columns=list(columns))


def mixtures(decimals):
    parts = 100 * np.random.default_rng(0).dirichlet(np.ones(4), 400)
    return pd.DataFrame(parts.round(decimals), columns=list("abcd")).assign(heat=uniform("h", 400)["h"])


@pytest.fixture(scope="module")
def plane():
    return linear(uniform("abc"), [3, 2, -1], noise=0.5)


@pytest.fixture(scope="module")
def reactions():
    """The true best is 90, with L2 at a heat of 70 and 3 passes."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"heat (°C)": rng.uniform(20, 100, 240), "passes": rng.integers(1, 6, 240)})
    table["ligand"] = rng.choice(["L1", "L2", "L3"], 240)
    table["yield"] = true_yield(table) + rng.normal(0, 1.5, 240)
    return table, hm.fit(table, "yield", **QUICK)


def true_yield(table):
    bonus = table["ligand"].map({"L1": 0, "L2": 20, "L3": 10}).astype(float)
    return 20 + bonus + 50 * np.exp(-(((table["heat (°C)"] - 70) / 25) ** 2)) - 4 * (table["passes"] - 3) ** 2


def test_a_fitted_model_finds_the_true_optimum(reactions):
    table, model = reactions
    best = hm.optimize(model, maximize="yield")
    assert true_yield(best)[0] > 88.5
    pd.testing.assert_frame_equal(best, pd.concat([best[model.inputs], model.predict_frame(best)], axis=1))
    assert (len(best), best["passes"].dtype.kind, set(best["caution"])) == (5, "i", {""})
    assert best["predicted yield"].is_monotonic_decreasing
    assert best.attrs["measured"] == table.loc[table["yield"].idxmax()].to_dict()
    pd.testing.assert_frame_equal(best, hm.optimize(model, maximize="YIELD"))


@pytest.mark.parametrize(
    ("options", "ligand"),
    [
        ({"fix": {"ligand": "l1"}}, "L1"),
        ({"fix": "ligand = L3"}, "L3"),
        ({"where": "ligand != L2"}, "L3"),
        ({"where": ["ligand in (L1, L3)", "ligand not in L3"]}, "L1"),
    ],
)
def test_labels(reactions, options, ligand):
    best = hm.optimize(reactions[1], maximize="yield", answers=1, **options)
    assert best["ligand"].tolist() == [ligand] == [best.attrs["measured"]["ligand"]]


def test_whole_numbers_and_bounds(reactions):
    best = hm.optimize(
        reactions[1], maximize="yield", where=["passes < 3", "30 <= heat (°C) <= 50.5"], whole="heat (°C)"
    )
    assert best.loc[0, ["heat (°C)", "passes"]].tolist() == [50, 2]
    assert hm.optimize(reactions[1], maximize="yield", where="passes <= 1.5", continuous="passes")["passes"][0] == 1.5


@pytest.mark.parametrize("seed", range(4))
def test_a_linear_programme_gets_its_exact_answer(seed):
    rng, names = np.random.default_rng(seed), list("abcdefgh")
    gains, uses = rng.uniform(1, 5, 8).round(2), rng.uniform(0.5, 3, (2, 8)).round(2)
    where = [" + ".join(f"{one}*{name}" for one, name in zip(row, names, strict=True)) + " <= 60" for row in uses]
    where += ["a + b = 7", "c / d = 0.5", *(f"0 <= {name} <= 10" for name in names)]
    equalities = [[1, 1, 0, 0, 0, 0, 0, 0], [0, 0, 1, -0.5, 0, 0, 0, 0]]
    exact = -linprog(-gains, uses, [60, 60], equalities, [7, 0], (0, 10)).fun
    best = hm.optimize(linear(uniform(names), gains), maximize="y", where=where, extrapolate=True)
    assert exact * 0.997 < best["predicted y"][0] <= exact + 1e-9
    assert (best[names] @ uses.T <= 60 + 1e-9).all(axis=None)
    np.testing.assert_allclose(best[names] @ np.transpose(equalities), [[7, 0]] * 5, atol=1e-9)


def test_a_condition_on_a_target_is_met_by_its_interval(plane):
    for where, end, sign in (("y >= 25", "90% low y", 1), ("2*y <= 10", "90% high y", -1)):
        ends = hm.optimize(plane, minimize=f"{sign}*(a + b)", where=where)[end]
        slack = sign * (ends - (25 if sign > 0 else 5))
        assert 0 <= slack.min() <= slack[0] < 0.1
    bare = hm.optimize(plane, minimize="a + b", where="y >= 25", intervals=False)
    assert 25 <= bare["predicted y"][0] < 25.1


def test_a_value_is_hit_by_distinct_answers(plane):
    for best in (hm.optimize(plane, aim={"y": 20}), hm.optimize(plane, minimize="a", where="y = 20")):
        np.testing.assert_allclose(best["predicted y"], [20] * 5, atol=0.05)
        rows = best[plane.inputs].to_numpy()
        assert np.linalg.norm(rows[:, None] - rows, axis=2)[np.triu_indices(5, 1)].min() > 2.4


def test_answers_keep_to_the_evidence():
    """b always followed a, so the corner where a - b is greatest was never seen."""
    table = uniform("ab").assign(b=lambda rows: rows.a + rows.b / 2)
    model = linear(table, [1, -1])
    best = hm.optimize(model, maximize="y")
    assert best["predicted y"][0] < 1
    assert set(best["caution"]) == {""}
    assert "unlike any" in hm.optimize(model, maximize="y", extrapolate=True)["caution"][0]
    with pytest.raises(Doubt, match=r"unlike any.*extrapolate=True"):
        hm.optimize(model, maximize="y", fix={"a": 9, "b": 2})


def test_a_designed_experiment_is_not_left_far_behind():
    """Every run of this central composite design is within 2 of its centre, and the corners are at 4."""
    runs = [*itertools.product([-1, 1], repeat=4), *2 * np.eye(4), *-2 * np.eye(4), [0] * 4]
    model = linear(pd.DataFrame(np.repeat(runs, 2, axis=0), columns=list("abcd")), [1, 1, 1, 1])
    assert hm.optimize(model, maximize="y")["predicted y"][0] == pytest.approx(4 * np.sqrt(1.5), abs=0.01)
    assert hm.optimize(model, maximize="y", where="a + b + c + d >= 6")["caution"][0] == ""


def test_every_input_of_a_wide_table_keeps_to_the_evidence():
    """Forty gauges read one thing, so their differences are small, though each has a wide range."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(400, 1)) + rng.normal(0, 0.1, (400, 40))).add_prefix("g")
    best = hm.optimize(linear(table, [1, -1] * 20), maximize="y", answers=1)
    assert best.attrs["measured"]["y"] <= best["predicted y"][0] < 10  # within the ranges alone it reaches 100


def test_inputs_that_are_all_labels():
    table = pd.DataFrame(itertools.product("abc", "uvw", range(6)), columns=["first", "second", "y"])
    table["y"] = table.y / 10 + 3 * (table["first"] == "b") + 2 * (table["second"] == "w")
    best = hm.optimize(hm.fit(table, "y", **QUICK), maximize="y", answers=20)
    assert (len(best), best["first"][0], best["second"][0]) == (9, "b", "w")


@pytest.mark.parametrize("decimals", [9, 1, 0])
def test_a_sum_that_held_in_every_row_is_kept(decimals):
    model = linear(mixtures(decimals), [1, 2, 3, 4, 1])
    best = hm.optimize(model, maximize="y", fix={"a": 20})
    np.testing.assert_allclose(best[list("abcd")].sum(axis=1), 100, atol=1e-9)
    assert best["d"][0] > 60
    assert decimals or best["d"].dtype.kind == "i"
    with pytest.raises(Doubt, match=r"a \+ b \+ c \+ d = 100.*sums=False"):
        hm.optimize(model, maximize="y", where=["a >= 55", "b >= 55"])


def test_which_sums_are_found():
    table = uniform("abcd").assign(total=lambda rows: rows.a + 2.5 * rows.b)
    table["gauge"] = table.c + np.random.default_rng(5).normal(0, 0.1, len(table))
    assert [one.text for one in constant_sums(linear(table, np.ones(6)))] == ["a + 2.5*b - total = 0"]
    assert constant_sums(linear(uniform("abcdefghijkl", 20), np.ones(12))) == []


def test_a_front_is_the_true_one(plane):
    """With c at 5, y is cheapest from a up to 10, and then from b."""
    bounds = ["0 <= a <= 10", "0 <= b <= 10"]
    front = hm.optimize(plane, maximize="y", minimize="a + b", fix={"c": 5}, where=bounds, extrapolate=True)
    cost = front.a + front.b
    np.testing.assert_allclose(front["predicted y"], np.interp(cost, [0, 10, 20], [-5, 25, 45]), atol=0.3)
    assert (len(front), cost.iloc[0], cost.iloc[-1]) == (20, 20, 0)
    assert 0 < (-np.diff(cost)).min() < (-np.diff(cost)).max() < 2


def test_a_class():
    x = uniform("ab")
    network = hm.Network([[[1.0, 1.0]]], [[-10.0]], ["sigmoid"])
    model = hm.wrap(network, x, np.where(x.a + x.b > 10, "pass", "fail"), classes=["fail", "pass"], targets="test")
    for goal in ("P(pass)", "probability pass", "test=pass", "pass"):
        assert hm.optimize(model, maximize=goal, answers=1)["probability pass"][0] > 0.999
    for where, total in (("P(pass) >= 0.9", 10 + np.log(9)), ("test = pass", 10), ("test != fail", 10)):
        best = hm.optimize(model, minimize="a + b", where=where, answers=1)
        assert total < best.a[0] + best.b[0] < total + 0.01
        assert best.attrs["measured"]["test"] == "pass"
    with pytest.raises(Doubt, match=r"maximize='P\(fail\)'"):
        hm.optimize(model, maximize="test")


def test_a_date_is_the_latest_unless_it_is_asked_about():
    model = linear(uniform("ab").assign(b=19723.0 + np.arange(600) // 10), [1, -1])
    model = replace(
        model,
        schema=replace(model.schema, columns=(model.schema.columns[0], replace(model.schema.columns[1], kind="date"))),
    )
    for options, day in (
        ({}, "2024-02-29"),
        ({"fix": "b=2024-01-09"}, "2024-01-09"),
        ({"where": "b >= 2024-02-01"}, "2024-02-01"),
    ):
        assert hm.optimize(model, maximize="y", **options)["b"][0] == pd.Timestamp(day)


def test_models_that_hold_no_rows():
    old = hm.load(Path(__file__).parents[1] / "model" / "version_1.halfmoon")
    bare = hm.wrap(hm.Network([[[1.0]]], [[0.0]], ["radbas"]))
    with pytest.warns(Notice, match="holds no training rows"):
        best = hm.optimize(old, maximize=old.targets[0] if old.task == "regression" else f"P({old.classes[0]})")
    assert (set(best["caution"]), best.attrs["measured"]) == ({""}, None)
    with pytest.warns(Notice):
        assert hm.optimize(bare, maximize="y", where="-3 <= x1 <= 4")["x1"][0] == 0
    with pytest.raises(hm.InputError, match="give both its bounds"):
        hm.optimize(bare, maximize="y")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"where": ["a + b <= 5", "y >= 30", "c <= 8"]}, "'y >= 30' with its 90% interval along with the other"),
        ({"fix": "a=5", "where": ["b <= 5", "c >= 5", "y >= 19.9"]}, "misses by 0.*intervals=False"),
        ({"where": ["a + b <= 5", "a + b >= 8"]}, r"'a \+ b >= 8' along with the other conditions: .* by 3"),
        ({"where": ["a + b = 5", "2*a + 2*b = 12"]}, r"'2\*a \+ 2\*b = 12'"),
        ({"where": ["a >= 6", "a <= 5"]}, "no value of 'a' meets 'a >= 6', 'a <= 5'"),
        ({"fix": {"a": 50}}, "outside the training range of 'a'.*extrapolate=True"),
        ({"fix": {"y": 5}}, "not an input"),
        ({"fix": {"a": "much"}}, "not a value of 'a'"),
        ({"fix": "a"}, "NAME=VALUE"),
        ({"where": "z <= 3"}, "has no 'z'; it takes a, b, c, and gives y"),
        ({"minimize": ["a", "b"]}, "3 goals"),
        ({"maximize": None}, "say what to look for"),
        ({"maximise": "y"}, "not an option"),
    ],
)
def test_refusals(plane, options, words):
    with pytest.raises(hm.InputError, match=words):
        hm.optimize(plane, **{"maximize": "y"} | options)


def test_it_can_be_cancelled(plane):
    monitor = Monitor(lambda fraction, stage: monitor.cancel())
    with pytest.raises(Cancelled):
        hm.optimize(plane, maximize="y", progress=monitor)


def test_a_notebook_shows_it(plane):
    assert "measured" in find_optimum(plane, maximize="y")._repr_html_()


def test_the_command(plane, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    plane.save("model.halfmoon")
    assert main(["optimize", "model.halfmoon", "--maximize", "y", "--minimize", "a + b", "--fix", "c=5", "--json"]) == 0
    shown, table = json.loads(capsys.readouterr().out), pd.read_csv("halfmoon-optimize/answers.csv")
    np.testing.assert_allclose([one["a + b"] for one in shown["answers"]], table.a + table.b)
    assert Path("halfmoon-optimize/front.svg").exists()
    assert main(["optimize", "model.halfmoon", "--maximize", "y", "--lang", "zh"]) == 0
    assert "实测" in capsys.readouterr().out
    assert not Path("halfmoon-optimize/front.svg").exists()
    assert main(["optimize", "model.halfmoon", "--maximize", "y", "--fix", "a=99"]) == 1
    assert "pass --extrapolate" in capsys.readouterr().err


@pytest.mark.parametrize("tick", ["x", 1])
def test_a_blank_beside_ticks_is_a_choice(tick):
    table = uniform("ab", 150).assign(coated=[tick, None, None] * 50)
    model = hm.fit(table, table.a + table.b + 20 * table.coated.notna(), **QUICK)
    assert not model.predict_frame(table[:3]).caution.any()
    best = hm.optimize(model, minimize="y")
    assert best["predicted y"][0] < 4
    np.testing.assert_allclose(model.predict(best), model.predict(best.assign(coated=None)))
    assert hm.optimize(model, maximize="y", fix={"coated": ""})["predicted y"][0] < 22


def test_a_condition_on_a_label_can_be_joined_to_another(reactions):
    best = hm.optimize(reactions[1], maximize="yield", where=["passes <= 2 AND ligand = L1"])
    assert (best["passes"].max(), set(best["ligand"])) == (2, {"L1"})
