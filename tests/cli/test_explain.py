import numpy as np
import pytest
import reference

import halfmoon as hm
from halfmoon.cli import main, values
from halfmoon.explain import check_step, work_step


def test_by_default_it_prints_the_lectures_numbers(capsys):
    assert main(["explain"]) == 0
    out = capsys.readouterr().out
    assert out.isascii()
    by_hand = "0.320821 0.368188 0.446282 1.260825 -2.521650 -0.049451 0.099722"
    by_hand += " 0.170900 -0.077156 0.732165 -0.265055 -0.139972"
    assert set(by_hand.split()) <= set(out.split())


def test_a_students_own_numbers(capsys):
    weights = ["--weights", "[1 2; 3 4]", "[[1, 0], [0, -1]]", "-1,1"]
    assert (
        main(["explain", *weights, "--input", "1,-1", "--target", "3", "--rate", "0.5", "--activation", "purelin"]) == 0
    )
    lines = {line[:38].strip(): line[38:].split() for line in capsys.readouterr().out.splitlines()}
    assert lines["a3 = linear(n3)"] == ["2.000000"]
    assert lines["new W3 = W3 - rate dF/dW3"] == ["-2.000000", "2.000000"]
    assert main(["explain", *weights, "--input", "1"]) == 1
    assert "input has 1 numbers, but these weights need 2" in capsys.readouterr().err


@pytest.mark.parametrize("loss", ["squared", "binary_cross_entropy", "softmax_cross_entropy"])
def test_every_derivation_agrees_with_the_compiled_step(loss):
    recipe = hm.Recipe(
        hidden=[4, 3, 5], activation=["tanh", "linear", "softplus"], loss=loss, init=1, epochs=1, learning_rate=0.3
    )
    (x, t), start = reference.problem(1, 2, 3, recipe), reference.start_of(recipe, 2, 3)
    step, trained = work_step(start, x, t, 0.3, loss), hm.train(x, t, recipe, start=start).network
    check = check_step(step)
    assert check.largest_gap < 1e-7
    for layer, derived, weights in zip(step.layers, check.layers, trained.weights, strict=True):
        np.testing.assert_allclose(layer.new_W, weights, atol=1e-13)
        np.testing.assert_allclose(derived.d_by_jacobians, layer.d)
        np.testing.assert_allclose(derived.dW_by_chain_rule, layer.dW)


def test_help_imports_nothing_heavy(python):
    done = python("-X", "importtime", "-m", "halfmoon", "--help")
    assert b"explain" in done.stdout
    assert not [name for name in (b"numba", b"pandas", b"matplotlib", b"scipy") if name in done.stderr]


def test_typed_values():
    assert values.alternatives("hidden=5,20x10,[3, 4],[]") == ("hidden", [5, [20, 10], [3, 4], []])
    assert values.alternatives("batch-size=1, none") == ("batch_size", [1, None])
    assert values.assignment("init=-0.5:1e-1") == ("init", [-0.5, 0.1])
    assert [values.value(text) for text in ("False", "softmax", "tanh,relu")] == [False, "softmax", ["tanh", "relu"]]
