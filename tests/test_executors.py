"""Sweeps on executors: real processes and a real Dask cluster, on loopback."""

import pickle
import signal
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster

import halfmoon as hm
from halfmoon.cli import main
from halfmoon.sweeps.result import Sweep

X, T = hm.double_moon(3000)
X = X / 20
ONLINE = hm.Recipe(hidden=[5], batch_size=1, epochs=3, learning_rate=0.05)
MIXED = {
    "recipe": hm.Recipe(epochs=3),
    "vary": {"optimizer": ["sgd", "adam", "lm"], "batch_size": [1, None], "momentum": [0, 0.5]},
    "seeds": 19,
    "validation": (X[:99], T[:99]),
    "sample_weight": np.linspace(1, 2, len(X)),
}


def assert_same(**given):
    there, here = hm.sweep(X, T, **given), hm.sweep(X, T, **given | {"executor": None})
    pd.testing.assert_frame_equal(there.to_frame(), here.to_frame(), check_exact=True)
    for name in ("weights", "losses", "validation_losses"):
        np.testing.assert_array_equal(getattr(there, name), getattr(here, name))


class Post(Executor):
    """Pickles all that it is given. `lose` stands for workers that cannot see this machine's files."""

    def __init__(self, lose=False):
        self.parcels, self.lose = [], lose

    def submit(self, function, given):
        given = given.with_name("elsewhere") if self.lose and isinstance(given, Path) else given
        self.parcels.append(pickle.dumps((function, given)))
        function, given = pickle.loads(self.parcels[-1])
        (future := Future()).set_result(function(given))
        return future


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    hm.sweep(X, T, **MIXED)  # so that the workers find the kernels compiled
    with LocalCluster(**options) as cluster, Client(cluster) as connected:
        yield connected


def test_threads():
    with ThreadPoolExecutor(3) as pool:
        assert_same(executor=pool, **MIXED)
        assert_same(executor=pool, recipe=hm.Recipe(hidden=[64, 64], epochs=3), seeds=3)  # the last has every core


def test_processes():
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        assert_same(executor=pool, **MIXED)


def test_the_data_does_not_travel_with_each_task():
    assert_same(executor=(post := Post()), **MIXED)
    assert len(post.parcels) > 10
    assert max(map(len, post.parcels)) < X.nbytes / 4


def test_workers_that_cannot_see_this_machines_files():
    assert_same(executor=Post(lose=True), **MIXED)


def test_dask_gives_the_local_results_and_moves_the_data_once(client):
    client.run(hm.sweep, X, T, **MIXED)  # or one worker may do everything while the other compiles
    assert_same(executor=client.get_executor(), **MIXED)
    for transfers in client.run(lambda dask_worker: list(dask_worker.transfer_incoming_log)).values():
        assert len(transfers) <= 1
    assert min(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 1


def test_dask_finishes_when_a_worker_is_killed(client, monkeypatch):
    record, victim = Sweep.record, psutil.Process(min(client.run(lambda: psutil.Process().pid).values()))

    def record_and_kill(*given):
        record(*given)
        monkeypatch.undo()
        victim.kill()

    monkeypatch.setattr(Sweep, "record", record_and_kill)
    assert_same(executor=client, recipe=ONLINE.replace(epochs=20), seeds=1500)
    assert not victim.is_running()


def test_the_command_line(client, tmp_path, capsys):
    pd.DataFrame(X[:300], columns=["a", "b"]).assign(t=X[:300, 0] ** 2).to_csv(tmp_path / "t.csv", index=False)
    command = ["sweep", str(tmp_path / "t.csv"), "--vary", "hidden=2,3", "--epochs", "5", "--out"]
    assert main([*command, str(tmp_path / "here")]) == 0
    assert main([*command, str(tmp_path / "there"), "--scheduler", client.scheduler.address]) == 0
    assert (tmp_path / "here/sweep.csv").read_bytes() == (tmp_path / "there/sweep.csv").read_bytes()
    assert main([*command, str(tmp_path / "there"), "--scheduler", "nonsense://"]) == 1
    assert "no Dask scheduler answers at nonsense://" in capsys.readouterr().err


def test_ctrl_c_cancels_the_rest(monkeypatch):
    record = Sweep.record
    monkeypatch.setattr(Sweep, "record", lambda *given: (record(*given), monkeypatch.undo(), signal.raise_signal(2)))
    with ThreadPoolExecutor(1) as pool:
        result = hm.sweep(X, T, ONLINE.replace(epochs=100), seeds=100_000, executor=pool)
    assert set(result.stop_reasons) == {"epochs", "interrupted"}


@pytest.mark.parametrize(
    ("given", "message"),
    [({"executor": "dask"}, "must be a concurrent.futures.Executor"), ({"executor": Post(), "device": "cuda"}, "one")],
)
def test_refusals(given, message):
    with pytest.raises(hm.InputError, match=message):
        hm.sweep(X, T, **given)
