"""Class labels as targets, and accuracy by epoch."""

import numpy as np
import pandas as pd
import pytest
import reference

import halfmoon as hm

SOFTMAX = hm.Recipe(hidden=[4], loss="softmax_cross_entropy", learning_rate=0.3, epochs=6)
BINARY = SOFTMAX.replace(loss="binary_cross_entropy")
X = np.random.default_rng(0).normal(size=(90, 3))
NUMBERS = X.argmax(axis=1)
NAMES = np.array(["cat", "dog", "鱼"])[NUMBERS]


@pytest.mark.parametrize(
    "labels",
    [NUMBERS, 7.0 * NUMBERS - 2, NUMBERS[:, None], NAMES, list(NAMES), pd.Series(NAMES), pd.Categorical(NAMES)],
    ids=lambda labels: type(labels).__name__,
)
def test_labels_train_as_their_one_hot_columns_do(labels):
    recipe = SOFTMAX.replace(epochs=200)
    run, plain = hm.train(X, labels, recipe), hm.train(X, np.eye(3)[NUMBERS], recipe)
    np.testing.assert_array_equal(reference.flat(run.network), reference.flat(plain.network))
    assert (run.network.classify(X) == np.ravel(labels)).mean() == run.accuracies[-1] > 0.9
    assert plain.accuracies is None
    assert (plain.network.classify(X) == NUMBERS).mean() == run.accuracies[-1]
    assert set(hm.sweep(X, labels, recipe).network(0).classify(X)) == set(np.ravel(labels))


@pytest.mark.parametrize("pair", [(-1, 1), (1, 2), ("no", "yes")])
def test_two_labels_take_one_sigmoid(pair):
    labels = np.array(pair)[(X[:, 0] > 0).astype(int)]
    run = hm.train(X, labels, BINARY.replace(epochs=200))
    assert run.network.sizes[-1] == 1
    assert (run.network.classify(X) == labels).mean() == run.accuracies[-1] > 0.95


@pytest.mark.parametrize(
    "settings", [{"batch_size": 7}, {"optimizer": "adam"}, {"optimizer": "lm"}, {"optimizer": "lbfgs"}, {"init": "ga"}]
)
def test_each_accuracy_is_that_of_a_run_stopped_there(settings):
    recipe, weights = SOFTMAX.replace(**settings), np.arange(60) % 3
    held_out = X[60:], NAMES[60:]
    run = hm.train(X[:60], NAMES[:60], recipe, validation=held_out, sample_weight=weights)
    assert len(run.accuracies) == len(run.validation_accuracies) == len(run.losses) == 6
    for epochs in range(1, 7):
        shorter = hm.train(X[:60], NAMES[:60], recipe.replace(epochs=epochs), sample_weight=weights, accuracy=False)
        right = shorter.network.classify(X) == NAMES
        assert run.accuracies[epochs - 1] == pytest.approx(np.average(right[:60], weights=weights))
        assert run.validation_accuracies[epochs - 1] == pytest.approx(right[60:].mean())
    np.testing.assert_array_equal(shorter.losses, run.losses)


def test_accuracy_on_request_and_across_a_resumed_run():
    (x, t), recipe = hm.double_moon(100), hm.Recipe(output="tanh", epochs=4)
    whole = hm.train(x, t, recipe.replace(epochs=8), accuracy=True)
    assert whole.accuracies[-1] == (whole.network.classify(x) == t).mean()
    resumed = hm.train(x, t, recipe.replace(epochs=8), resume=hm.train(x, t, recipe, accuracy=True))
    np.testing.assert_array_equal(resumed.accuracies, whole.accuracies)
    diverged = hm.train(x, t, hm.Recipe(learning_rate=1e300), accuracy=True)
    assert len(diverged.accuracies) == len(diverged.losses)


def test_further_training_keeps_the_classes_that_these_rows_lack():
    first, some = hm.train(X, NAMES, SOFTMAX), NUMBERS > 0
    assert list(hm.train(X[some], NAMES[some], SOFTMAX, start=first.network).network.classes) == ["cat", "dog", "鱼"]


@pytest.mark.parametrize(
    ("t", "recipe", "more", "message"),
    [
        (NUMBERS, BINARY, {}, "has 3; pass loss='softmax_cross_entropy'"),
        (NAMES, hm.Recipe(), {}, "pass loss='softmax_cross_entropy'"),
        (pd.Series(NAMES), hm.Recipe(), {}, "pass loss='softmax_cross_entropy'"),
        (pd.Series([None, *NAMES[1:]]), SOFTMAX, {}, "row 0 has"),
        ([*NAMES[1:], np.nan], SOFTMAX, {}, "row 89 has nan"),
        ([np.nan, *NUMBERS[1:]], SOFTMAX, {}, r"t\[0\] is nan"),
        (X[:, 0], SOFTMAX, {}, "class labels"),
        (0 * NUMBERS, SOFTMAX, {}, "only the class 0"),
        (NAMES, SOFTMAX, {"validation": (X[:1], ["cow"])}, "validation t has 'cow'"),
        (X[:, 0], hm.Recipe(), {"accuracy": True}, "accuracy needs classes"),
    ],
)
def test_refusals_say_how(t, recipe, more, message):
    with pytest.raises(hm.InputError, match=message):
        hm.train(X, t, recipe, **more)
