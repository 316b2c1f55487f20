import numpy as np
import pytest
from sklearn.linear_model import Perceptron

import halfmoon as hm


def test_it_separates_what_a_line_can():
    x, t = hm.double_moon(400, distance=1)
    result = hm.perceptron(x, t)
    assert (result.stop_reason, result.mistakes[-1]) == ("goal", 0)
    np.testing.assert_array_equal(result.predict(x), t)


def test_it_never_learns_xor():
    result = hm.perceptron(*hm.xor(), epochs=200)
    assert result.stop_reason == "epochs"
    assert result.mistakes.min() > 0


def test_its_rule_is_that_of_scikit_learn():
    x, t = hm.double_moon(100)
    first, later = (hm.perceptron(x, t, epochs=epochs, shuffle=False) for epochs in (1, 6))
    peer = Perceptron(eta0=0.2, max_iter=5, tol=None, shuffle=False)  # its step is eta0 t, and ours rate (t - a)
    peer.fit(x, t, coef_init=first.weights.copy(), intercept_init=first.bias)
    np.testing.assert_allclose([*later.weights, later.bias], [*peer.coef_[0], *peer.intercept_])


def test_other_labels_are_refused():
    with pytest.raises(hm.InputError, match="t must be"):
        hm.perceptron([0, 1], [0, 1])
