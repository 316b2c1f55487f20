from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import halfmoon as hm
from halfmoon.model.profiles import profiles, surface, typical_point


@pytest.fixture(scope="module")
def model():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.uniform(-1, 1, 300), "b": rng.integers(1, 5, 300), "c": rng.choice(["p", "q"], 300)})
    table["y"] = table.a * table.b + 2 * (table.c == "q") + rng.normal(0, 0.05, 300)
    return hm.fit(table, "y", effort="quick", hidden=8, optimizer="lm", progress=False)


def test_profiles_follow_the_generator_within_their_intervals(model):
    a, b, c = profiles(model, np.array([0.5, 2, 1]))
    assert (b.settings.tolist(), c.settings.tolist()) == ([1, 2, 3, 4], [0, 1])
    for profile, truth in ((a, 2 * a.settings + 2), (b, b.settings / 2 + 2), (c, 1 + 2 * c.settings)):
        np.testing.assert_allclose(profile.results[:, 0], truth, atol=0.2)
        assert (profile.bounds[0] < profile.results).all()
        assert (profile.results < profile.bounds[1]).all()


def test_a_surface_has_its_first_input_first(model):
    found = surface(model, np.array([0, 1, 0.0]), 1, 0)
    np.testing.assert_allclose(found.results[..., 0], np.outer(*found.settings), atol=0.3)
    assert found.novelty.shape == (4, 25)


def test_a_model_without_intervals_or_a_domain(model):
    bare = replace(model, intervals=(), domain=None)
    (profile,) = profiles(bare, typical_point(bare), [1])
    assert profile.bounds is None
    np.testing.assert_array_equal(profile.results, profiles(model, typical_point(bare))[1].results)


def test_the_typical_point_is_never_in_a_hole():
    angles = np.linspace(0, 2 * np.pi, 300)
    ring = pd.DataFrame({"a": np.cos(angles), "b": np.sin(angles), "y": np.sin(2 * angles)})
    model = hm.fit(ring, "y", preset="fitnet", progress=False)
    assert np.hypot(*typical_point(model)) == pytest.approx(1)
