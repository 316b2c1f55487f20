"""Why runs stop, and resuming them."""

import pickle
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import reference

import halfmoon as hm
from halfmoon import progress
from halfmoon.training.descent import Descent
from halfmoon.training.teamwork import Pace

X, T = hm.double_moon(200)
X = X / 20
KINDS = [
    {"batch_size": 1},
    {"batch_size": 3, "momentum": 0.9, "nesterov": True},
    {"batch_size": 48, "optimizer": "adam", "hidden": [40, 40]},
    {"optimizer": "rprop"},
]


def assert_same(run, other):
    np.testing.assert_array_equal(run.losses, other.losses)
    np.testing.assert_array_equal(reference.flat(run.network), reference.flat(other.network))


def test_epochs_and_goal():
    recipe = hm.Recipe(batch_size=1, learning_rate=0.05, epochs=40)
    whole = hm.train(X, T, recipe)
    assert (whole.stop_reason, len(whole.losses)) == ("epochs", 40)
    short = hm.train(X, T, recipe.replace(goal=whole.losses[:20].min()))
    assert (short.stop_reason, len(short.losses)) == ("goal", whole.losses[:20].argmin() + 1)


@pytest.mark.parametrize("output", ["linear", "tanh"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("kind", [{}, {"batch_size": 1}, {"batch_size": 32}, {"optimizer": "adam"}])
def test_a_huge_rate_stops_at_once_with_finite_weights(kind, dtype, output):
    run = hm.train(X, T, hm.Recipe(learning_rate=1e6, output=output, dtype=dtype, **kind))
    assert (run.stop_reason, len(run.losses)) == ("diverged", 1)
    assert np.isfinite(run.network.predict(X)).all()


def test_slow_divergence_is_seen():
    assert hm.train(X, T, hm.Recipe(hidden=[], learning_rate=1.2, epochs=100)).stop_reason == "diverged"


def test_large_targets_and_constant_columns_are_not_divergence():
    x = np.column_stack([X, np.ones(len(X))])
    run = hm.train(x, 1e7 * X[:, 0], hm.Recipe(hidden=[], batch_size=1, epochs=50, learning_rate=0.1))
    assert run.stop_reason == "epochs"
    np.testing.assert_allclose(run.network.predict(x), 1e7 * X[:, 0], atol=1)


@pytest.mark.parametrize("batch_size", [1, None])
def test_validation_keeps_the_weights_of_its_minimum(batch_size):
    rng = np.random.default_rng(0)
    x, other = rng.normal(size=(2, 30, 3))
    t, other_t = (inputs[:, :1] + rng.normal(size=(30, 1)) for inputs in (x, other))
    recipe = hm.Recipe(hidden=[30], optimizer="adam", learning_rate=0.01, batch_size=batch_size, patience=7)
    run = hm.train(x, t, recipe, validation=(other, other_t))
    assert run.stop_reason == "validation"
    assert run.best_epoch == run.validation_losses.argmin() == len(run.losses) - 8
    assert reference.mean_loss(run.network, other, other_t, "squared") == pytest.approx(run.validation_losses.min())


def test_training_and_validation_losses_have_the_same_units():
    run = hm.train(X, T, hm.Recipe(epochs=5, weight_decay=0.1), validation=(X, T))
    np.testing.assert_allclose(run.validation_losses[:-1], run.losses[1:], rtol=1e-12)


def test_time_limit():
    run = hm.train(X, T, hm.Recipe(epochs=10**9, time_limit=0.05))
    assert run.stop_reason == "time_limit"
    assert 0 < len(run.losses) < 10**9


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("second", [5, 10])
def test_ten_epochs_equal_five_and_five_more(kind, second):
    first = pickle.loads(pickle.dumps(hm.train(X, T, hm.Recipe(epochs=5, **kind))))
    for _ in range(2):  # resuming leaves the first run as it was
        assert_same(
            hm.train(X, T, hm.Recipe(epochs=second, **kind), resume=first), hm.train(X, T, hm.Recipe(epochs=10, **kind))
        )


@pytest.mark.parametrize("kind", KINDS[:3])
@pytest.mark.parametrize("validation", [None, (X[:50], T[:50])])
def test_ctrl_c_within_an_epoch_resumes_exactly_on_the_same_schedule(kind, validation, monkeypatch):
    recipe = hm.Recipe(epochs=8, schedule="cosine", **kind)
    whole, advance = hm.train(X, T, recipe, validation=validation), Descent.advance
    with monkeypatch.context() as patch:
        patch.setattr(Pace, "plan", lambda *_: (False, 7))
        patch.setattr(Descent, "advance", lambda *given: (advance(*given), signal.raise_signal(signal.SIGINT)))
        cut = hm.train(X, T, recipe, validation=validation)
    assert cut.stop_reason == "interrupted"
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    assert_same(hm.train(X, T, resume=cut, validation=validation), whole)


def test_resume_refuses_what_it_cannot_continue():
    run = hm.train(X, T, hm.Recipe(epochs=2))
    with pytest.raises(hm.InputError, match="same optimizer"):
        hm.train(X, T, hm.Recipe(optimizer="adam"), resume=run)
    with pytest.raises(hm.InputError, match="same 200 rows"):
        hm.train(X[:50], T[:50], resume=run)


def test_a_seed_gives_one_result_even_from_competing_threads():
    recipe = hm.Recipe(hidden=[64, 64], optimizer="adam", batch_size=64, epochs=60)
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(lambda seed: hm.train(X, T, recipe, seed=seed), [3, 3, 3, 4]))
    assert_same(runs[0], runs[1])
    assert_same(runs[0], runs[2])
    assert runs[0].losses[-1] != runs[3].losses[-1]


@pytest.mark.parametrize("wanted", [True, False])
def test_long_runs_show_progress(wanted, monkeypatch, capsys):
    monkeypatch.setattr(progress, "PATIENCE_SECONDS", 0)
    hm.train(X, T, hm.Recipe(epochs=2), progress=wanted)
    assert ("training: 0%" in capsys.readouterr().err) == wanted
