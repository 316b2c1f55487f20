"""Sweeps on a GPU against those on the CPU: on a real card if there is one, and otherwise on a stand-in."""

import ctypes
import re
import signal
import sys
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import pytest
import reference

import halfmoon as hm
from halfmoon.activations import ACTIVATIONS
from halfmoon.gpu.solver import CardDescent, shortfall
from halfmoon.training.teamwork import Pace

X, T = hm.double_moon(60)
X = X / 20
ONLINE = hm.Recipe(hidden=[20], output="tanh", batch_size=1, epochs=4, learning_rate=0.05, dtype="float32")
needs_compiler = pytest.mark.skipif(not find_spec("numba_cuda_mlir"), reason='needs pip install ".[gpu]"')


@pytest.fixture
def pretend(monkeypatch):
    import pretend_gpu

    pretend_gpu.install(monkeypatch)
    return pretend_gpu


@pytest.fixture
def card(request):
    from halfmoon.gpu import cuda

    if shortfall(cuda):
        request.getfixturevalue("pretend")


def assert_same(gpu, cpu, tolerance):
    assert (gpu.stop_reasons.tolist(), gpu.epochs.tolist()) == (cpu.stop_reasons.tolist(), cpu.epochs.tolist())
    sound = cpu.stop_reasons != "diverged"
    for name in ("weights", "losses", "final_losses", "validation_scores"):
        np.testing.assert_allclose(getattr(gpu, name)[sound], getattr(cpu, name)[sound], rtol=tolerance, atol=tolerance)
    assert np.isfinite(gpu.weights).all()


@needs_compiler
def test_each_network_stops_on_its_own(card):
    vary = {"learning_rate": [0.01, 0.1], "goal": [None, 0.5], "init": ["glorot", 1e25], "shuffle": [True, False]}
    gpu, cpu = (hm.sweep(X, T, ONLINE, vary=vary, seeds=5, device=device) for device in ("cuda", "cpu"))
    assert_same(gpu, cpu, 1e-4)
    assert set(gpu.stop_reasons) == {"epochs", "goal", "diverged"}


@needs_compiler
@pytest.mark.parametrize(
    "settings",
    [
        {"optimizer": "adam", "batch_size": 7, "loss": "softmax_cross_entropy", "schedule": "cosine"},
        {"momentum": 0.8, "nesterov": True, "batch_size": 1, "loss": "binary_cross_entropy", "train_biases": False},
        {"optimizer": "rprop", "loss": "poisson"},
        {"init": "pso", "generations": 4, "activation": "sin(n) + arctan(n); cos(n) + 1 / (1 + n ** 2)"},
        {"momentum": 0.5, "batch_size": 16, "hidden": [2] * len(ACTIVATIONS), "activation": list(ACTIVATIONS)},
    ],
)
def test_every_rule_loss_and_activation(card, settings, monkeypatch):
    recipe = hm.Recipe(**{"hidden": [4], "epochs": 12, "patience": 2, "init": 0.7} | settings)
    x, t = reference.problem(50, 3, 2, recipe)
    weights = np.linspace(0.5, 3, 50)
    given = {"vary": {"weight_decay": [0, 0.02]}, "seeds": 19, "sample_weight": weights[:30]}
    given["validation"] = x[30:], t[30:], weights[30:]
    cpu, gpu = (hm.sweep(x[:30], t[:30], recipe, device=device, **given) for device in ("cpu", "cuda"))
    assert_same(gpu, cpu, 1e-9)
    np.testing.assert_allclose(gpu.validation_losses, cpu.validation_losses, rtol=1e-9)

    monkeypatch.setattr(Pace, "plan", lambda *_: (False, 3))  # launches that end within epochs
    np.testing.assert_array_equal(hm.sweep(x[:30], t[:30], recipe, device="cuda", **given).weights, gpu.weights)


@needs_compiler
def test_ctrl_c_keeps_what_was_learned(card, monkeypatch):
    advance, whole = CardDescent.advance, hm.sweep(X, T, ONLINE.replace(epochs=2), seeds=3)
    monkeypatch.setattr(Pace, "plan", lambda *_: (False, 2 * len(X)))
    monkeypatch.setattr(CardDescent, "advance", lambda *given: (advance(*given), signal.raise_signal(signal.SIGINT)))
    cut = hm.sweep(X, T, ONLINE, seeds=3, device="cuda")
    assert (set(cut.stop_reasons), set(cut.epochs)) == ({"interrupted"}, {2})
    np.testing.assert_allclose(cut.weights, whole.weights, atol=1e-4)


@needs_compiler
@pytest.mark.parametrize("chip", ["sm_90", "sm_120"])  # the compiler has one route before sm_100, and one after
def test_the_weights_stay_in_registers_and_in_float32(pretend, chip):
    hm.sweep(X, T, ONLINE, device="cuda")
    compiled = pretend.compile_for(*pretend.Kernel.launches[-1], chip)
    assert compiled["cubin"].startswith(b"\x7fELF")
    stack = sum(map(int, re.findall(r"\.local .*\[(\d+)\];", compiled["ptx"])))
    assert stack <= 16  # bytes, which CUDA 13.0 takes; the weights are 324
    assert len(re.findall(r"(?:fma|mul|add)[.a-z]*\.f64", compiled["ptx"])) < 20


@needs_compiler
@pytest.mark.parametrize(
    ("question", "answer", "found"),
    [
        ("driver_version", None, "no such card"),
        ("is_available", False, "no such card"),
        ("driver_version", (12, 9), "a driver for CUDA 12.9"),
        ("card_model", ("Tesla V100", (7, 0)), "Tesla V100, of compute capability 7.0"),
    ],
)
def test_a_missing_or_old_card_or_driver(pretend, monkeypatch, question, answer, found):
    monkeypatch.setattr(f"halfmoon.gpu.cuda.{question}", lambda: answer)
    with pytest.raises(hm.InputError, match=rf"7\.5 or more.*CUDA 13.*and found {found}; .*use the CPU"):
        hm.sweep(X, T, device="cuda")


@needs_compiler
def test_a_driver_too_old_for_the_bindings_is_asked_only_its_version(monkeypatch):
    def tell_version(place):
        ctypes.cast(place, ctypes.POINTER(ctypes.c_int))[0] = 11040

    library = SimpleNamespace(cuDriverGetVersion=tell_version)
    monkeypatch.setattr("numba_cuda_mlir.cuda.driver.find_driver", lambda: library)
    monkeypatch.delattr("halfmoon.gpu.cuda.is_available")
    with pytest.raises(hm.InputError, match=r"found a driver for CUDA 11\.4;"):
        hm.sweep(X, T, device="cuda")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"vary": {"optimizer": ["adam", "lm"]}}, "not lm; leave out device, to use the CPU"),
        ({"vary": {"hidden": [[5], [64, 64]]}}, "4,417 weights and biases.*use the CPU"),
        ({"device": "gpu"}, "one of cpu, cuda"),
        ({}, r'pip install "\.\[gpu\]"; or .*use the CPU'),
    ],
)
def test_refusals_name_the_alternative(arguments, message, monkeypatch):
    monkeypatch.setitem(sys.modules, "numba_cuda_mlir", None)
    monkeypatch.delitem(sys.modules, "halfmoon.gpu.cuda", raising=False)
    monkeypatch.delattr("halfmoon.gpu.cuda", raising=False)
    with pytest.raises(hm.InputError, match=message):
        hm.sweep(X, T, **{"device": "cuda"} | arguments)
