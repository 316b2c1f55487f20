import dataclasses

import numpy as np
import pytest

import halfmoon as hm


@pytest.mark.parametrize(
    "settings",
    [
        {"hidden": [0]},
        {"hidden": [2.5]},
        {"hidden": "10"},
        {"activation": "swish"},
        {"activation": "softmax"},
        {"activation": ["tanh", "tanh"]},
        {"output": "softmax"},
        {"output": "tanh", "loss": "binary_cross_entropy"},
        {"learning_rate": 0},
        {"learning_rate": float("nan")},
        {"learning_rate": "0.1"},
        {"epochs": 0},
        {"epochs": None},
        {"epochs": True},
        {"batch_size": -1},
        {"batch_size": 8, "optimizer": "rprop"},
        {"momentum": 1},
        {"momentum": 0.9, "optimizer": "adam"},
        {"nesterov": True},
        {"final_learning_rate": 0.1, "schedule": "constant"},
        {"init": (1, 0)},
        {"shuffle": "no"},
        {"dtype": "float16"},
    ],
    ids=str,
)
def test_an_impossible_setting_is_named(settings):
    with pytest.raises(hm.InputError, match=next(iter(settings))):
        hm.Recipe(**settings)


def test_it_is_frozen_hashable_and_normalised():
    recipe = hm.Recipe(hidden=np.array([3, 4]), activation=["LogSig", "tansig"], output="purelin", dtype=np.float32)
    assert recipe.activations == ("sigmoid", "tanh", "linear")
    assert {recipe} == {eval(repr(recipe), {"Recipe": hm.Recipe})}
    with pytest.raises(dataclasses.FrozenInstanceError):
        recipe.epochs = 3
    with pytest.raises(hm.InputError, match="'rate' is not a setting"):
        recipe.replace(rate=1)


@pytest.mark.parametrize(
    ("settings", "rates"),
    [
        ({}, [1, 1, 1, 1, 1]),
        ({"final_learning_rate": 0.4}, [1, 0.8, 0.6, 0.4, 0.4]),
        ({"schedule": "cosine"}, [1, 0.75, 0.25, 0, 0]),
    ],
)
def test_schedules(settings, rates):
    np.testing.assert_allclose(hm.Recipe(learning_rate=1, epochs=4, **settings).rates(np.arange(5)), rates, atol=1e-15)
