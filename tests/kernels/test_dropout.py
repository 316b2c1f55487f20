import numpy as np
import pytest

import halfmoon as hm
from halfmoon.training.examples import Examples
from halfmoon.training.families import solver_for_seed
from halfmoon.training.run import finish

X = np.random.default_rng(0).normal(size=(4000, 3))
T = X @ [1.0, -2.0, 0.5]


def trained(recipe, inputs, hidden, seconds=1.0):
    rows = Examples(X, T, dtype=recipe.dtype)
    solver = solver_for_seed(recipe, 0, rows, rows)
    solver.drop_out(inputs, hidden)
    while solver.running:
        solver.advance(seconds)
    return finish(solver, 0), solver


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("share", [0.1, 0.4])
def test_dropout_of_a_linear_models_inputs_is_ridge_regression(share, dtype):
    """With uncorrelated inputs of variance 1, the expected loss is least at (1 - share) times the true weights."""
    recipe = hm.Recipe(hidden=[], optimizer="adam", learning_rate=0.02, schedule="cosine", batch_size=64, dtype=dtype)
    _, solver = trained(recipe.replace(epochs=60, patience=60), share, 0)
    solver.kept[...] = solver.parameters
    np.testing.assert_allclose(solver.weights()[0][0].ravel(), (1 - share) * np.array([1, -2, 0.5]), atol=0.03)


def test_only_training_drops_out_and_slices_change_nothing():
    recipe = hm.Recipe(hidden=[16], activation="relu", optimizer="adam", batch_size=64, epochs=5)
    (whole, _), (sliced, _) = (trained(recipe, 0.2, 0.3, seconds) for seconds in (1.0, 1e-5))
    np.testing.assert_array_equal(whole.network.weights[0], sliced.network.weights[0])
    assert whole.validation_losses.min() == pytest.approx(np.mean((whole.network.predict(X) - T) ** 2))
    assert not np.allclose(whole.losses, trained(recipe, 0.2, 0)[0].losses)
