import base64
import re

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

import halfmoon as hm

X, T = hm.double_moon(60)
LABELS = np.where(T > 0, "up", "down")
RECIPE = hm.Recipe(hidden=[3], loss="softmax_cross_entropy", init="ga", generations=4, epochs=5)


def shown(result):
    """The table's cells, and the words in the figure."""
    html = result._repr_html_()
    svg = base64.b64decode(re.search('base64,(.*?)"', html)[1]).decode()
    return re.findall("<t[dh] .*?>(.*?)</", html), re.findall(">([^<>]+)</text>", svg)


def test_a_run_shows_the_epoch_that_it_kept():
    run = hm.train(X, LABELS, RECIPE, validation=(X, LABELS[::-1]))
    cells, words = shown(run)
    table = dict(zip(cells[::2], cells[1::2], strict=True))
    assert table["Validation loss"] == f"{run.validation_losses.min():.4g}"
    assert table["Training accuracy"] == f"{(run.network.classify(X) == LABELS).mean():.1%}"
    assert {"loss", "accuracy", "generation", "validation"} <= set(words)


def test_a_figure_goes_to_matplotlib_on_request():
    matplotlib.use("agg")
    run, axes = hm.train(X, LABELS, RECIPE), Figure().add_subplot()
    assert run.plot("fitness", ax=axes) is axes
    np.testing.assert_array_equal(axes.lines[0].get_ydata(), run.best_fitness)
    np.testing.assert_array_equal(run.plot().lines[0].get_ydata(), run.losses)
    with pytest.raises(hm.InputError, match="loss, accuracy, fitness"):
        run.plot("weights")


def test_a_sweep_ranks_its_settings_and_says_how_many_it_left_out():
    rates = [1e9, *np.geomspace(1e-6, 1e-2, 9).tolist()]
    result = hm.sweep(X, T, hm.Recipe(epochs=5), vary={"learning_rate": rates}, seeds=3)
    cells, words = shown(result)
    assert cells[5:7] == ["learning_rate=0.01", f"{np.median(result.final_losses[-3:]):.4g}"]
    assert cells[-1] == "and 2 more settings"
    assert "learning_rate=0.01" in words


def test_a_network_says_when_it_draws_only_some_neurons_and_text_stays_text():
    network = hm.Network([np.zeros((30, 2)), np.ones((1, 30))], [np.zeros(30), [0]], ["n * (n < 99); 1", "linear"])
    cells, words = shown(network)
    assert cells[8:12] == ["Layer 1", "30", "n * (n &lt; 99)", "90"]
    assert "20 of 30" in words


def test_what_diverged_at_once_still_shows():
    recipe = hm.Recipe(learning_rate=1e300, batch_size=1, activation="relu")
    assert "diverged" in shown(hm.train(X, T, recipe))[0]
    assert "2 of 2" in shown(hm.sweep(X, T, recipe, seeds=2))[0]
