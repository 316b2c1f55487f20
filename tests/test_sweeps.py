import signal
import tracemalloc

import numpy as np
import pytest
import reference

import halfmoon as hm
from halfmoon.sweeps.result import Sweep

X, T = hm.double_moon(120)
X = X / 20
ONLINE = hm.Recipe(hidden=[5], batch_size=1, epochs=12, learning_rate=0.05)


@pytest.mark.parametrize(
    "vary",
    [
        {"learning_rate": [0.01, 0.1], "momentum": [0, 0.5], "init": ["he", 0.3, (0, 1)]},
        {"hidden": [[3], [4, 2]], "activation": ["tanh", "relu"], "batch_size": [1, 7, None]},
        {"optimizer": ["sgd", "adam"], "schedule": ["cosine", None], "weight_decay": [0, 0.01], "epochs": [3, 5]},
        {"goal": [None, 0.4], "patience": [1, 20], "order_seed": [0, 1], "init_bias": [None, 0.5]},
    ],
)
def test_train_gives_any_network_again(vary):
    validation = X[:40], T[:40]
    result = hm.sweep(X, T, ONLINE, vary=vary, seeds=7, validation=validation)
    frame = result.to_frame(arrays=True)
    assert len(frame) == 7 * np.prod([len(values) for values in vary.values()])
    for k in range(0, len(result), 5):
        row = frame.iloc[k]
        assert all(row[name] == getattr(result.recipe(k), name) or row.isna()[name] for name in vary)
        run = hm.train(X, T, result.recipe(k), seed=row.seed, validation=validation)
        assert (row.stop_reason, row.epochs_run) == (run.stop_reason, len(run.losses))
        assert (row.final_loss, row.validation_score) == pytest.approx((run.losses[-1], run.validation_losses.min()))
        np.testing.assert_allclose(row.losses[: row.epochs_run], run.losses, rtol=1e-9)
        assert np.isnan(row.losses[row.epochs_run :]).all()
        np.testing.assert_allclose(reference.flat(result.network(k)), reference.flat(run.network), atol=1e-9)


def test_a_network_that_diverges_leaves_its_neighbours_alone():
    mixed = hm.sweep(X, T, ONLINE, vary={"learning_rate": [0.05, 1e6] * 20})
    calm = hm.sweep(X, T, ONLINE, vary={"learning_rate": [0.05] * 40})
    assert mixed.stop_reasons.tolist() == ["epochs", "diverged"] * 20
    np.testing.assert_array_equal(mixed.weights[::2], calm.weights[::2])
    assert np.isfinite(mixed.weights).all()
    assert np.isinf(mixed.final_losses[1::2]).all()


def test_the_number_of_threads_changes_nothing():
    one, many = (hm.sweep(X, T, ONLINE, seeds=100, threads=threads) for threads in (1, None))
    np.testing.assert_array_equal(one.weights, many.weights)


def test_working_memory_is_bounded():
    recipe = ONLINE.replace(hidden=[20], epochs=1)
    hm.sweep(*hm.xor(), recipe, seeds=64)
    tracemalloc.start()
    result = hm.sweep(*hm.xor(), recipe, seeds=100_000, threads=2)
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert np.isfinite(result.final_losses).all()
    assert peak - kept < 50e6


def test_ctrl_c_keeps_what_has_finished(monkeypatch):
    record = Sweep.record

    def record_and_interrupt(*given):
        record(*given)
        monkeypatch.undo()
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Sweep, "record", record_and_interrupt)
    result = hm.sweep(X, T, ONLINE.replace(epochs=1000), seeds=5000, threads=1)
    assert set(result.stop_reasons) == {"epochs", "interrupted"}
    assert np.isfinite(result.losses[result.stop_reasons == "epochs"]).all()
    assert result.stop_reasons[result.final_losses.argmin()] == "epochs"
    with pytest.raises(hm.InputError, match="interrupted before"):
        result.network(int(result.epochs.argmin()) + 4000)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"seeds": 10**6, "recipe": hm.Recipe(epochs=10**7)}, "GB of memory"),
        ({"seeds": 10**12}, "seeds"),
        ({"seeds": 0}, "seeds"),
        ({"vary": {"rate": [1]}}, "'rate' is not a setting"),
        ({"vary": {"learning_rate": 0.1}}, "must be a list"),
        ({"vary": {"learning_rate": []}}, "learning_rate"),
        ({"vary": {"learning_rate": [0.1, -1]}}, "learning_rate must be"),
        ({"vary": dict.fromkeys(["epochs", "patience", "order_seed"], range(1, 1000))}, "the limits are"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(hm.InputError, match=message):
        hm.sweep(X, T, **arguments)
