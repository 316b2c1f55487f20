from dataclasses import replace

import numpy as np
import pytest

import halfmoon as hm
from halfmoon.narx import Narx, Windows
from halfmoon.training import free_run
from halfmoon.training.free_run import Form, FreeRun
from halfmoon.training.gauss_newton import Primal
from halfmoon.training.objective import products_of

# Two measured outputs, one latent state and one input.
COLUMNS, DELAYS = np.array([0, 0, 1, -1, -1, 2, 2]), np.array([1, 3, 1, 1, 2, 0, 2])
WINDOWS = Windows(np.array([3, 40, 90]), np.array([300, 1, 410]))


def problem(hidden, activation="tanh"):
    chance = np.random.default_rng(0)
    base = Narx(COLUMNS, DELAYS, chance.normal(0, 0.2, (3, 7)), np.zeros(3))
    form = Form(
        base, chance.normal(size=(6, 7)), np.array([0.1, 0.2, 0.3]), hm.Recipe(hidden=hidden, activation=activation)
    )
    form = replace(form, seen=4) if len(hidden) > 1 else form
    return form, chance.normal(0, 0.1, form.size), chance.normal(size=(500, 3))


@pytest.mark.parametrize("hidden", [(), (19,), (4, 3)])
def test_the_kernel_runs_the_formula_on_its_own_outputs(hidden):
    form, point, record = problem(hidden)
    model, expected = form.model(point), []
    for start, length in zip(*WINDOWS, strict=True):
        signals = np.column_stack([record, np.zeros(len(record))])
        for t in range(start, start + length):
            signals[t, [0, 1, -1]] = model.step(signals[t - DELAYS, COLUMNS][None])[0]
        expected.append(signals[start : start + length, :2])
    np.testing.assert_allclose(model.run(record, WINDOWS), np.vstack(expected), atol=1e-12)


@pytest.mark.parametrize(
    ("hidden", "activation"), [((), "tanh"), ((5,), "softplus"), ((4, 3), "tanh"), ((3, 2), "radbas")]
)
def test_the_jacobian_matches_finite_differences_across_chunks_and_gaps(hidden, activation, monkeypatch):
    monkeypatch.setattr(free_run, "_CHUNK_NUMBERS", 1)
    form, point, record = problem(hidden, activation)
    truth = record[:, :2].copy()
    truth[::7, 1] = np.nan
    run = FreeRun(form, record, truth, WINDOWS, settling=2)
    measured = [(run.loss(point + nudge) - run.loss(point - nudge)) / 2e-6 for nudge in 1e-6 * np.eye(form.size)]
    assert np.count_nonzero(measured) == form.size
    np.testing.assert_allclose(2 * Primal(products_of(run.jacobians(point))).slope, measured, rtol=1e-5, atol=1e-5)


def test_the_free_run_finds_the_pole_that_noise_hides_from_one_step():
    chance = np.random.default_rng(1)
    record = np.column_stack([np.zeros(3000), chance.normal(size=3000)])
    for t in range(1, 3000):
        record[t, 0] = 0.9 * record[t - 1, 0] + 0.3 * record[t, 1]
    record[:, 0] += chance.normal(0, 0.4, 3000)
    form = Form(
        Narx(np.arange(2), np.array([1, 0]), np.zeros((1, 2)), np.zeros(1)), np.eye(2), np.ones(1), hm.Recipe(hidden=())
    )
    whole, poles = Windows(np.array([1]), np.array([2999])), []
    for windows in (whole.cut(1), whole):
        point = FreeRun(form, record, record[:, :1], windows).descend(form.start(0), 50, np.zeros(3), lambda: None)
        poles.append(form.model(point).linear[0, 0])
    assert poles[0] < 0.75
    assert poles[1] == pytest.approx(0.9, abs=0.01)


def test_a_window_outside_the_record_is_refused():
    form, point, record = problem(())
    with pytest.raises(IndexError):
        form.model(point).run(record, Windows(np.array([2]), np.array([5])))
