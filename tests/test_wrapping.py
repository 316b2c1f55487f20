"""A wrapped network gives the numbers of MATLAB's documented formulas, written out here in NumPy."""

import numpy as np
import pandas as pd
import pytest
from exported import run_python

import halfmoon as hm
from halfmoon.export import export

RNG = np.random.default_rng(0)
X = RNG.uniform([100, 0, -5], [500, 1, 5], (400, 3))
LOW, HIGH = X.min(axis=0), X.max(axis=0)
TARGETS = {"xmin": [0, -300], "xmax": [80, 300], "ymin": -1, "ymax": 1}


def random_network(outputs=2, output="purelin", inputs=3):
    rng = np.random.default_rng(outputs)
    weights = [rng.normal(size=(5, inputs)), rng.normal(size=(outputs, 5))]
    return hm.Network(weights, [rng.normal(size=(5, 1)), rng.normal(size=(outputs, 1))], ["tansig", output])


def simulated(network, scaled):
    hidden = 2 / (1 + np.exp(-2 * (scaled @ network.weights[0].T + network.biases[0]))) - 1
    return (hidden @ network.weights[1].T + network.biases[1] + 1) / 2 * [80, 600] + [0, -300]


@pytest.mark.parametrize(
    ("settings", "scaled"),
    [
        ({"xmin": LOW[:, None], "xmax": HIGH[:, None], "name": "mapminmax"}, 2 * (X - LOW) / (HIGH - LOW) - 1),
        ({"xmin": LOW, "xmax": HIGH, "ymin": 0, "ymax": 1}, (X - LOW) / (HIGH - LOW)),
        ({"xoffset": LOW, "gain": 2 / (HIGH - LOW), "ymin": -1}, 2 * (X - LOW) / (HIGH - LOW) - 1),
        ({"xmean": X.mean(axis=0), "xstd": X.std(axis=0)}, (X - X.mean(axis=0)) / X.std(axis=0)),
        ({"xoffset": LOW, "gain": [0.01, 2, 3], "ymean": 0}, (X - LOW) * [0.01, 2, 3]),
        ({"xmin": [0, 0.5, 0], "xmax": [400, 0.5, 2]}, X / [200, 1, 1] - [1, 0, 1]),
    ],
)
def test_a_pasted_network_saves_predicts_and_exports(settings, scaled, tmp_path):
    network = random_network()
    hm.wrap(network, input_scaling=settings, target_scaling=TARGETS).save(tmp_path / "model.halfmoon")
    model, table = hm.load(tmp_path / "model.halfmoon"), pd.DataFrame(X, columns=["x1", "x2", "x3"])
    export(model, "python", tmp_path / "net.py")
    for found in (model.predict(X), run_python(tmp_path / "net.py", model, table)[0]):
        np.testing.assert_allclose(found, simulated(network, scaled), rtol=1e-9, atol=1e-9)


def test_the_settings_give_the_ranges_and_say_which_inputs_are_kept():
    network, settings = random_network(inputs=2), {"xmin": LOW[::2], "xmax": HIGH[::2], "keep": [1, 3]}
    model = hm.wrap(network, input_scaling=settings, target_scaling=TARGETS, inputs=["a", "b", "c"], targets=["u", "v"])
    np.testing.assert_allclose(model.predict(X), simulated(network, (2 * (X - LOW) / (HIGH - LOW) - 1)[:, ::2]))
    frame = model.predict_frame({"c": [0, 0], "b": [9, 9], "a": [300, 900]})
    assert list(frame) == ["predicted u", "predicted v", "caution"]
    assert frame["caution"].tolist() == ["", "outside the training range: a"]
    with pytest.raises(hm.InputError, match="no intervals"):
        model.predict_interval(X)


@pytest.mark.parametrize("output", ["softmax", "logsig", "tansig"])
@pytest.mark.parametrize("outputs", [1, 2, 3])
def test_a_network_of_classes_names_the_same_ones(outputs, output):
    if (outputs, output) == (1, "softmax"):
        output = "logsig"
    network, x, labels = random_network(outputs, output), RNG.normal(size=(200, 3)), ["c", "a", "b"][: max(outputs, 2)]
    shares = network.predict(x) if output != "tansig" else (1 + network.predict(x)) / 2
    shares = np.hstack([1 - shares, shares]) if outputs == 1 else shares
    model = hm.wrap(network, x, np.eye(len(labels))[shares.argmax(axis=1)], classes=labels)
    np.testing.assert_allclose(model.predict_proba(x), shares / shares.sum(axis=1, keepdims=True), atol=1e-9)
    assert model.predict(x).tolist() == [labels[k] for k in shares.argmax(axis=1)]


def test_a_trained_network_exports_as_it_is(tmp_path):
    x, t = hm.sine(40)
    network = hm.train(x, t, hm.Recipe(hidden=[3], epochs=5), progress=False).network
    export(network, "python", tmp_path / "net.py")
    found = run_python(tmp_path / "net.py", hm.wrap(network), pd.DataFrame({"x1": np.ravel(x)}))[0]
    np.testing.assert_allclose(found, np.ravel(network.predict(x)), rtol=1e-5)


def test_rows_give_it_names_cautions_and_intervals_that_hold():
    rng, network = np.random.default_rng(1), hm.Network([[[1.0, 2.0]]], [[0.0]], ["linear"])
    a = rng.normal(size=3000)
    table = pd.DataFrame({"a": a, "b": a + rng.normal(0, 0.1, 3000)})
    table["y"] = table.a + 2 * table.b + rng.normal(size=3000)
    model, fresh = hm.wrap(network, table[:500], "y", held_out=(table[500:1500], "y")), table[1500:]
    low, high = model.predict_interval(fresh)
    assert ((low <= fresh.y) & (fresh.y <= high)).mean() == pytest.approx(0.9, abs=0.03)
    assert (model.inputs, model.targets) == (["a", "b"], ["y"])
    assert "combination" in model.predict_frame({"a": [1], "b": [-1]})["caution"][0]


@pytest.mark.parametrize("settings", [None, {"xmin": LOW, "xmax": HIGH}])
def test_it_gets_a_report(settings, tmp_path):
    model = hm.wrap(random_network(outputs=1), input_scaling=settings)
    evaluation = hm.score(model, X, model.predict(X) + 0.25, progress=False)
    evaluation.write_report(tmp_path / "report.html")
    assert evaluation.scores["test"]["rmse"] == pytest.approx(0.25)
    assert "e+300" not in "".join(path.read_text("utf-8") for path in tmp_path.rglob("*.csv"))


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"input_scaling": {"xmin": [0, 0], "xmax": [1, 1]}}, "has 2 numbers, and the network needs 3"),
        ({"input_scaling": [LOW, HIGH]}, "must be a dict"),
        ({"input_scaling": {"xmin": HIGH, "xmax": LOW}}, "backwards"),
        ({"inputs": ["a", "a", "b"]}, "3 different names"),
        ({"inputs": ["a", "b", "c", "d"]}, "3 different names"),
        ({"x": X[:, :2]}, "takes 3 inputs, and x has 2"),
        ({"x": X, "y": X[:, 0] ** 2}, "gives 2 outputs, and y has 1"),
        ({"classes": ["a", "b"]}, "softmax, sigmoid or tanh"),
    ],
)
def test_refusals(keywords, words):
    with pytest.raises(hm.InputError, match=words):
        hm.wrap(random_network(), **keywords)
