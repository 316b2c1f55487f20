import json
import pickle

import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st

import halfmoon as hm
from halfmoon import textbook
from halfmoon.activations import ACTIVATIONS
from halfmoon.network import predict_each


@pytest.fixture(autouse=True, params=[0, 10**12], ids=["kernel", "plain"])
def either_way(request, monkeypatch):
    monkeypatch.setattr(hm.Network, "_plain_cycles_left", request.param)


@given(
    st.lists(st.integers(1, 70), min_size=2, max_size=5),
    st.sampled_from([*ACTIVATIONS, "softmax"]),
    st.integers(1, 600),
)
def test_predictions_are_the_textbooks_and_ignore_other_rows(sizes, output, rows):
    loss = "softmax_cross_entropy" if output == "softmax" else "squared"
    network = reference.start_of(hm.Recipe(hidden=sizes[1:-1], output=output, loss=loss, init=1), sizes[0], sizes[-1])
    x = np.random.default_rng(0).normal(size=(rows, sizes[0]))
    predicted = network.predict(x)
    expected = textbook.forward(network.weights, network.biases, network.activations, x)[1][-1]
    np.testing.assert_allclose(predicted, expected, atol=1e-11)
    np.testing.assert_array_equal(network.predict(x[-1]), predicted[-1:])


def test_many_rows_on_threads():
    network, x = reference.start_of(hm.Recipe(hidden=[64, 64]), 3, 2), np.random.default_rng(0).normal(size=(20_001, 3))
    np.testing.assert_array_equal(
        network.predict(x), np.concatenate([network.predict(p) for p in np.array_split(x, 20)])
    )


def test_predictions_have_the_shape_of_the_targets():
    x, t = hm.xor()
    for targets in (t, t[:, None]):
        network = hm.train(x, targets, hm.Recipe(epochs=1)).network
        assert pickle.loads(pickle.dumps(network)).predict(x).shape == targets.shape


@pytest.mark.parametrize(
    ("weights", "biases", "message"),
    [
        ([np.ones((5, 2)), np.ones((5, 1))], [np.ones(5), [1]], r"weights\[1\] has shape \(5, 1\); expected \(1, 5\)"),
        ([np.ones((5, 2)), np.ones((1, 5))], [np.ones(2), [1]], r"biases\[0\] has shape \(2,\); expected \(5,\)"),
        ([np.ones((5, 2)), np.ones((1, 5))], [np.ones(5)], "biases must be a list with one entry for each of the 2"),
        ([np.full((5, 2), np.nan), np.ones((1, 5))], [np.ones(5), [1]], r"weights\[0\]\[0, 0\] is nan"),
    ],
)
def test_a_wrong_shape_gets_the_expected_one(weights, biases, message):
    with pytest.raises(hm.InputError, match=message):
        hm.Network(weights, biases, ["tansig", "purelin"])


def test_matlabs_column_biases_are_accepted_and_inputs_are_checked():
    network = hm.Network([np.eye(2)], [[[1], [2]]], ["purelin"])
    assert network.predict([[10, 20]]).tolist() == [[11, 22]]
    with pytest.raises(hm.InputError, match=r"expected \(rows, 2\)"):
        network.predict(np.ones((2, 5)))


@pytest.mark.parametrize("bad", [np.nan, -np.inf, 1e300])
@pytest.mark.parametrize("place", [(0, 0), (40, 17), (69, 18)])
def test_an_input_that_is_not_finite_is_named(bad, place):
    network, x = hm.Network([np.ones((3, 19), np.float32)], [np.zeros(3)], ["tanh"]), np.zeros((70, 19))
    x[place] = bad
    with pytest.raises(hm.InputError, match=rf"x\[{place[0]}, {place[1]}\] is"):
        network.predict(x)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_saved_network_comes_back_to_the_last_bit(tmp_path, dtype):
    x, t = hm.double_moon(40)
    recipe = hm.Recipe(activation=hm.activation(np.sin, np.cos), loss="binary_cross_entropy", epochs=3, dtype=dtype)
    network = hm.train(x, np.where(t > 0, "上", "下"), recipe).network
    network.save(tmp_path / "net.json")
    again = hm.Network.load(tmp_path / "net.json")
    assert again.dtype == dtype
    np.testing.assert_array_equal(again.predict(x), network.predict(x), strict=True)
    np.testing.assert_array_equal(again.classify(x), network.classify(x))


def test_a_damaged_file_gets_one_clear_error(tmp_path):
    path = tmp_path / "net.json"
    hm.Network([[[1.0, 2.0]]], [[0.5]], ["sigmoid"], classes=["a", "b"]).save(path)
    whole = path.read_text(encoding="utf-8")
    document = json.loads(whole)
    texts = [whole[:-9], "", "[" * 100_000, whole.replace("2.0", "NaN"), whole.replace("sigmoid", "exit(); 1")]
    for field in document:
        texts += [json.dumps(document | {field: value}) for value in (7, "x", [[], {}], {"a": 1})]
        texts.append(json.dumps({key: value for key, value in document.items() if key != field}))
    for text in texts:
        path.write_text(text, encoding="utf-8")
        with pytest.raises(hm.InputError, match=r"net\.json"):
            hm.Network.load(path)


@pytest.mark.parametrize("rows", [1, 7, 30_000])
def test_networks_predicted_together_give_their_own_bits(rows):
    rng = np.random.default_rng(0)
    networks = [
        hm.Network([rng.normal(size=(n, 4)), rng.normal(size=(3, n))], [np.ones(n), np.ones(3)], ["tanh", "softmax"])
        for n in (2, 150, 9)
    ]
    x = rng.normal(size=(rows, 4))
    np.testing.assert_array_equal(predict_each(networks, x), [network.predict(x) for network in networks])
    x[-1, 2] = np.inf
    with pytest.raises(hm.InputError, match=rf"x\[{rows - 1}, 2\] is inf"):
        predict_each(networks, x)
