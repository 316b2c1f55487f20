"""What `train` accepts and refuses."""

import tracemalloc

import numpy as np
import pytest
import reference

import halfmoon as hm

X = np.random.default_rng(0).integers(-2, 3, (70, 19)).astype(float)
T = X[:, :2].copy()


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


FORMS = {
    "integer": lambda a: a.astype(np.int16),
    "single": lambda a: a.astype(np.float32),
    "big-endian": lambda a: a.astype(">f8"),
    "fortran": np.asfortranarray,
    "strided": lambda a: a.repeat(2, axis=0).repeat(3, axis=1)[::2, ::3],
    "reversed": lambda a: a[::-1, ::-1].copy()[::-1, ::-1],
    "read-only": read_only,
    "list": np.ndarray.tolist,
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("batch_size", [1, 32])
def test_every_kind_of_array_gives_the_same_run_and_is_left_alone(form, batch_size):
    recipe, x, t = hm.Recipe(epochs=2, batch_size=batch_size), form(X), form(T)
    run, expected = hm.train(x, t, recipe), hm.train(X, T, recipe)
    np.testing.assert_array_equal(run.network.predict(x), expected.network.predict(X))
    np.testing.assert_array_equal(x, X)
    np.testing.assert_array_equal(t, T)


def spoiled(array, value):
    array = array.copy()
    array[3, 1] = value
    return array


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x": spoiled(X, np.nan)}, r"x\[3, 1\] is nan"),
        ({"t": spoiled(T, -np.inf)}, r"t\[3, 1\] is -inf"),
        ({"x": spoiled(X, 1e60), "recipe": hm.Recipe(dtype="float32")}, "finite in float32"),
        ({"x": X[:0], "t": T[:0]}, "x is empty"),
        ({"t": T[:5]}, "x has 70 rows but t has 5"),
        ({"x": X[:, :, None]}, r"x must have shape \(rows, columns\)"),
        ({"x": [["a"]] * 70}, "x must be a rectangular array"),
        ({"x": X + 1j}, "x must be a rectangular array"),
        ({"x": [[1, 2], [3]]}, "x must be a rectangular array"),
        ({"sample_weight": np.ones(3)}, r"sample_weight has shape \(3,\); expected \(70,\)"),
        ({"sample_weight": X[:, 0]}, "sample_weight must be 0 or more"),
        ({"sample_weight": np.zeros(70)}, "sample_weight must be 0 or more"),
        ({"validation": (X[:, :3], T)}, r"validation x has shape \(70, 3\); expected \(rows, 19\)"),
        ({"validation": X}, "validation must be"),
        ({"recipe": hm.Recipe(loss="binary_cross_entropy")}, "needs t as class labels or from 0 to 1"),
        ({"recipe": hm.Recipe(loss="softmax_cross_entropy"), "t": T * 0}, "rows that sum to 1"),
        ({"recipe": hm.Recipe(hidden=[10**5, 10**5])}, "hidden=.* the limit"),
        ({"recipe": {"epochs": 1}}, "recipe must be a halfmoon.Recipe"),
        ({"seed": -1}, "seed must be"),
        ({"start": reference.start_of(hm.Recipe(), 3, 2)}, r"expect \[\(10, 19\), \(2, 10\)\]"),
        ({"start": reference.start_of(hm.Recipe(activation="relu"), 19, 2)}, "start has activations"),
    ],
)
def test_bad_arguments_are_named(change, message):
    with pytest.raises(hm.InputError, match=message):
        hm.train(**{"x": X, "t": T} | change)


def test_targets_beyond_the_output_are_pointed_out():
    x = np.arange(1.0, 51)
    with pytest.warns(UserWarning, match="tanh gives -1 to 1, so it cannot reach t"):
        hm.train(x, 100 * x, hm.Recipe(output="tanh", epochs=1))


def test_weight_two_equals_a_duplicated_row():
    weights, recipe = np.r_[2, np.ones(69)], hm.Recipe(epochs=20)
    twice = hm.train(np.r_[X[:1], X], np.r_[T[:1], T], recipe)
    np.testing.assert_allclose(hm.train(X, T, recipe, sample_weight=weights).losses, twice.losses, rtol=1e-12)


@pytest.mark.parametrize("batch_size", [None, 128])
def test_memory_grows_only_by_the_shuffle_index(batch_size):
    x, recipe = np.zeros((1_000_000, 8), np.float32), hm.Recipe(epochs=1, batch_size=batch_size)
    hm.train(x[:1000], x[:1000, 0], recipe)
    tracemalloc.start()
    hm.train(x, x[:, 0], recipe)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * len(x) * bool(batch_size) + 1e6


@pytest.mark.parametrize(("given", "dtype"), [("float32", "float64"), ("float64", "float32"), ("float32", "float32")])
@pytest.mark.parametrize("shuffle", [False, True])
def test_the_datas_order_in_memory_changes_no_bit(monkeypatch, given, dtype, shuffle):
    monkeypatch.setattr("halfmoon.training.examples._MOST_COPIED", 0)
    x, t = np.split(np.random.default_rng(0).normal(size=(333, 21)).astype(given), [19], axis=1)
    recipe = hm.Recipe(epochs=2, batch_size=101, shuffle=shuffle, dtype=dtype)
    runs = [hm.train(np.array(x, order=order), np.array(t, order=order), recipe, threads=1) for order in "CF"]
    np.testing.assert_array_equal(*(run.network.weights[0] for run in runs))
