"""The estimators beside scikit-learn's own."""

import inspect
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import neural_network
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

import halfmoon as hm

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
needs_recent_peer = pytest.mark.skipif(
    "loss" not in neural_network.MLPRegressor().get_params(), reason="scikit-learn's MLP gained loss and weights in 1.7"
)

RNG = np.random.default_rng(0)
X = RNG.normal(size=(130, 5)) * (RNG.random((130, 5)) < 0.7)
Z = X @ RNG.normal(size=(5, 3))
WEIGHTS = RNG.uniform(0.2, 3, 130)
PROBLEMS = {
    "one output": ("MLPRegressor", Z[:, 0], {}),
    "three outputs": ("MLPRegressor", Z, {}),
    "poisson": ("MLPRegressor", RNG.poisson(np.exp(Z[:, 0] / 2)), {"loss": "poisson"}),
    "binary": ("MLPClassifier", np.where(Z[:, 0] > 0, "yes", "no"), {}),
    "classes": ("MLPClassifier", Z.argmax(axis=1) * 10, {}),
    "multilabel": ("MLPClassifier", 1 * (Z > 0), {}),
}
SMALL = {"effort": "quick", "hidden": [6], "optimizer": "bayes", "epochs": 25}  # the checks fit hundreds of times
RECORDS = ["loss_", "loss_curve_", "best_loss_", "validation_scores_", "best_validation_score_", "n_iter_", "t_"]


def pair(problem, **settings):
    name, y, more = PROBLEMS[problem]
    return [getattr(home, name)(random_state=1, **more | settings) for home in (hm, neural_network)], y


def assert_alike(ours, theirs, x=X):
    for name in RECORDS:
        assert getattr(ours, name) == pytest.approx(getattr(theirs, name), abs=1e-8), name
    for name in ("n_layers_", "n_outputs_", "out_activation_", "n_features_in_"):
        assert getattr(ours, name) == getattr(theirs, name)
    for a, b in zip(ours.coefs_ + ours.intercepts_, theirs.coefs_ + theirs.intercepts_, strict=True):
        np.testing.assert_allclose(a, b, rtol=0, atol=1e-8)
    method = "predict_proba" if hasattr(ours, "classes_") else "predict"
    np.testing.assert_allclose(getattr(ours, method)(x), getattr(theirs, method)(x), atol=1e-8)
    assert method == "predict" or (ours.predict(x) == theirs.predict(x)).all()


SETTINGS = st.fixed_dictionaries(
    {
        "hidden_layer_sizes": st.sampled_from([(), 7, (20, 3)]),
        "activation": st.sampled_from(["identity", "logistic", "tanh", "relu"]),
        "solver": st.sampled_from(["sgd", "sgd", "adam"]),
        "alpha": st.sampled_from([0, 0.3]),
        "batch_size": st.sampled_from(["auto", 1, 3, 50]),
        "learning_rate": st.sampled_from(["constant", "invscaling", "adaptive"]),
        "momentum": st.sampled_from([0, 0.5]),
        "nesterovs_momentum": st.booleans(),
        "shuffle": st.booleans(),
        "tol": st.sampled_from([1e-4, 0.05]),
        "n_iter_no_change": st.sampled_from([1, 10]),
    }
)


@needs_recent_peer
@given(
    st.sampled_from(list(PROBLEMS)),
    SETTINGS,
    st.booleans(),
    st.sampled_from([None, WEIGHTS]),
    st.sampled_from([np.asarray, sparse.csc_array]),
)
def test_fit_and_a_warm_start_follow_scikit_learn(problem, settings, early_stopping, weights, form):
    both, y = pair(problem, max_iter=8, warm_start=True, early_stopping=early_stopping, **settings)
    # After early stopping, a warm start of theirs overwrites the best weights that it means to keep.
    for _ in range(1 if early_stopping else 2):
        assert_alike(*(one.fit(form(X), y, sample_weight=weights) for one in both), x=form(X))


@needs_recent_peer
@given(st.sampled_from(list(PROBLEMS)), SETTINGS)
def test_partial_fit_follows_scikit_learn_through_a_pickle(problem, settings):
    both, y = pair(problem, **settings)
    classes = {"classes": np.arange(3) if y.ndim == 2 else np.unique(y)} if hasattr(both[0], "predict_proba") else {}
    for rows in [slice(0, 60), slice(60, None)] * 2:
        both = [pickle.loads(pickle.dumps(one.partial_fit(X[rows], y[rows], **classes))) for one in both]
    assert_alike(*both)


@needs_recent_peer
@pytest.mark.parametrize("problem", ["one output", "poisson", "binary", "classes", "multilabel"])
def test_lbfgs_finds_the_same_minimum(problem):
    (ours, theirs), y = pair(problem, solver="lbfgs", hidden_layer_sizes=(), alpha=1, tol=1e-8)
    assert ours.fit(sparse.csr_matrix(X), y, WEIGHTS).loss_ == pytest.approx(theirs.fit(X, y, WEIGHTS).loss_, abs=1e-6)
    assert not hasattr(ours, "partial_fit")


@needs_recent_peer
@pytest.mark.parametrize("name", ["MLPRegressor", "MLPClassifier"])
def test_the_signatures_are_the_same(name):
    def described(function):
        return [(p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()]

    ours, theirs = getattr(hm, name), getattr(neural_network, name)
    assert described(ours) == described(theirs)
    assert {one for one in dir(theirs) if not one.startswith("_")} <= set(dir(ours))
    assert described(ours().partial_fit) == described(theirs().partial_fit)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [
        hm.MLPRegressor(),
        hm.MLPClassifier(),
        hm.CommitteeRegressor(options=SMALL),
        hm.CommitteeClassifier(options=SMALL),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_check_estimator(estimator):
    def failures(one):
        results = check_estimator(one, on_fail=None)
        assert len(results) > 40
        return {result["check_name"]: result["exception"] for result in results if result["status"] == "failed"}

    ours, peer = failures(estimator), getattr(neural_network, type(estimator).__name__, None)
    excused = failures(peer()) if ours and peer else {}
    assert {name: error for name, error in ours.items() if name not in excused} == {}


@pytest.mark.parametrize("solver", ["lm", "bayes", "rprop"])
@pytest.mark.parametrize("problem", ["three outputs", "classes"])
def test_our_own_solvers_with_an_activation_for_each_layer(solver, problem):
    settings = {"hidden_layer_sizes": (6, 5), "activation": ["softplus", "tanh"], "learning_rate_init": 0.05}
    (ours, _), y = pair(problem, solver=solver, early_stopping=True, validation_fraction=0.3, **settings)
    assert ours.fit(X, y).score(X, y) > 0.85
    assert len(ours.validation_loss_curve_) == ours.n_iter_


def test_warnings_float32_and_many_rows():
    with pytest.warns(ConvergenceWarning, match="Maximum iterations"):
        ours = hm.MLPRegressor(max_iter=2).fit(X.astype("float32"), Z[:, 0])
    many = np.tile(X, (100, 1)).astype("float32")
    assert ours.coefs_[0].dtype == ours.predict(many).dtype == ours.predict(many[:1]).dtype == np.float32
    np.testing.assert_allclose(ours.predict(many)[:3], ours.predict(many[:3]), atol=1e-5)
    with pytest.raises(ValueError, match="non-finite"):
        hm.MLPRegressor(solver="sgd", learning_rate_init=1e9).fit(X, Z)


def test_sparse_input_is_never_dense_all_at_once():
    x = sparse.random(20_000, 1000, density=0.002, random_state=np.random.default_rng(0), format="csr")
    estimator = hm.MLPRegressor(hidden_layer_sizes=4, max_iter=1).fit(x[:500], np.ones(500))
    tracemalloc.start()
    estimator.fit(x, np.ones(20_000)).predict(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * np.prod(x.shape) / 5


def test_in_a_grid_search_and_from_threads():
    y, grid = Z.argmax(axis=1), {"hidden_layer_sizes": [(1,), (30,)]}
    search = GridSearchCV(hm.MLPClassifier(random_state=0, learning_rate_init=0.01), grid, n_jobs=2, cv=2).fit(X, y)
    assert search.best_params_ == {"hidden_layer_sizes": (30,)}
    with ThreadPoolExecutor(4) as pool:
        losses = set(pool.map(lambda _: hm.MLPClassifier(random_state=0).fit(X, y).loss_, range(4)))
    assert len(losses) == 1


def test_a_committee_in_a_pipeline_takes_text_and_gaps():
    frame = pd.DataFrame({"a": np.where(X[:, 1] == 0, np.nan, X[:, 0]), "kind": np.where(X[:, 2] > 0, "up", "down")})
    y = frame.a.fillna(frame.a.median()) + (frame.kind == "up")
    pipeline = make_pipeline(FunctionTransformer(), hm.CommitteeRegressor(effort="quick"))
    assert (
        GridSearchCV(pipeline, {"committeeregressor__single": [True, False]}, n_jobs=2, cv=2).fit(frame, y).best_score_
        > 0.95
    )
