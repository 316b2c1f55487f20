import numpy as np
import pytest

import halfmoon as hm

X, T = hm.double_moon(400)


@pytest.mark.parametrize(("output", "signed"), [("sigmoid", False), ("linear", False), ("tanh", False), ("tanh", True)])
def test_any_output_is_scored_on_the_targets_that_it_learned(output, signed):
    data = hm.encode(X, T).signed() if signed else hm.encode(X, T)
    assert (data.t.min(), data.t.max()) == (-signed, 1)
    network = hm.train(data.x, data.t, hm.Recipe(output=output, optimizer="lm", epochs=30)).network
    assert data.score(network) == 1
    np.testing.assert_array_equal(data.model(network).predict(X), T)


def test_the_test_rows_play_no_part_in_the_scaling():
    data = hm.encode(X, X[:, 0] * X[:, 1], split=0.25)
    assert (len(data.x), len(data.test_x)) == (300, 100)
    np.testing.assert_allclose([data.x.mean(axis=0), data.x.std(axis=0)], [[0, 0], [1, 1]], atol=1e-12)


def test_refusals():
    data = hm.encode(X, T)
    run = hm.train(data.x, data.t, hm.Recipe(epochs=1))
    for call, message in [
        (lambda: data.score(run), "such as run.network"),
        (lambda: data.signed().model(run.network), "for a tanh output"),
        (lambda: hm.encode(X, T, hidden=3), "not an option of encode"),
        (lambda: data.model(run.network).predict([[2, 3], [1]]), "differ in length"),
    ]:
        with pytest.raises(hm.InputError, match=message):
            call()
