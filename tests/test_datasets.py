import numpy as np
import pytest
from scipy import stats

import halfmoon as hm


@pytest.mark.parametrize(("sampling", "power"), [("radius", 1), ("area", 2)])
def test_double_moon_geometry(sampling, power):
    x, t = hm.double_moon(4000, radius=10, width=6, distance=-4, sampling=sampling)
    assert (x.shape, t.shape, t.sum()) == ((4000, 2), (4000,), 0)
    upper, lower = x[t == 1], (x[t == -1] - [10, 4]) * [1, -1]
    for moon in (upper, lower):
        assert stats.kstest(np.hypot(*moon.T) ** power, stats.uniform(7**power, 13**power - 7**power).cdf).pvalue > 0.01
        assert stats.kstest(np.arctan2(moon[:, 1], moon[:, 0]), stats.uniform(0, np.pi).cdf).pvalue > 0.01
    assert not np.allclose(np.sort(upper[:, 0]), np.sort(lower[:, 0]))


def test_a_ring_wider_than_its_hole_is_refused():
    with pytest.raises(hm.InputError, match="radius must be at least half of width"):
        hm.double_moon(radius=2, width=6)


def test_sine():
    p, t = hm.sine(frequency=6)
    assert p.shape == (21, 1)
    assert t[[0, 5, 10, 15]] == pytest.approx([1, 2, 1, 0])


@pytest.mark.parametrize("data", [hm.xor(), hm.two_spirals(turns=1)], ids=["xor", "spirals"])
def test_a_network_learns_what_no_line_can(data):
    x, t = data
    run = hm.train(x, t, hm.Recipe(hidden=[16, 16], optimizer="adam", learning_rate=0.01, output="tanh"))
    np.testing.assert_array_equal(np.sign(run.network.predict(x)), t)
    assert (hm.perceptron(x, t).predict(x) != t).mean() > 0.2
