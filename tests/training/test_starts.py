import numpy as np
import pytest
from scipy import stats

import halfmoon as hm
from halfmoon.training.starts import draw_starts


@pytest.mark.parametrize(
    ("init", "low", "high"), [("glorot", -0.3, 0.3), ("he", -0.5, 0.5), (0.8, -0.8, 0.8), ((0, 1), 0, 1)]
)
def test_weights_are_uniform_in_their_range(init, low, high):
    weights, _ = draw_starts(hm.Recipe(init=init), (24, 43, 1), np.arange(20))
    assert stats.kstest(weights[0].ravel(), stats.uniform(low, high - low).cdf).pvalue > 0.01


def test_a_start_depends_only_on_its_seed():
    (many, _), (one, _) = (draw_starts(hm.Recipe(), (30, 30, 30), np.array(s)) for s in ([5, 6, 7], [6]))
    np.testing.assert_array_equal(many[1][1], one[1][0])
    correlations = np.corrcoef([many[0][0].ravel(), many[0][1].ravel(), many[1][0].ravel()])
    assert np.abs(correlations - np.eye(3)).max() < 0.12


def test_nguyen_widrow_spreads_neurons_of_equal_length():
    weights, biases = draw_starts(hm.Recipe(init="nguyen_widrow"), (2, 16, 1), np.arange(1))
    np.testing.assert_allclose(np.linalg.norm(weights[0], axis=-1), 2.8)
    np.testing.assert_allclose(np.abs(biases[0][0]), np.abs(np.linspace(-2.8, 2.8, 16)))


def test_a_constant_bias_can_be_frozen():
    run = hm.train(*hm.xor(), hm.Recipe(init_bias=0.5, train_biases=False, epochs=50))
    assert set(np.concatenate(run.network.biases)) == {0.5}
    assert run.losses[-1] < run.losses[0]
