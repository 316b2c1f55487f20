"""Predicting, the scikit-learn estimators, and `fit`."""

from itertools import pairwise

import numpy as np
from timing import Line, once, seconds, table

import halfmoon as hm
from halfmoon.export import export


def _session(network):
    """The same network under onnxruntime, as a function."""
    import onnxruntime
    from onnx import helper, numpy_helper

    nodes, constants, last = [], [], "x"
    for m, (weights, biases, name) in enumerate(zip(network.weights, network.biases, network.activations, strict=True)):
        constants += [numpy_helper.from_array(weights, f"W{m}"), numpy_helper.from_array(biases, f"b{m}")]
        nodes.append(helper.make_node("Gemm", [last, f"W{m}", f"b{m}"], [last := f"n{m}"], transB=1))
        if name != "linear":
            nodes.append(helper.make_node(name.title(), [last], [last := f"a{m}"]))
    kind = helper.np_dtype_to_tensor_dtype(np.dtype(network.dtype))
    ends = [[helper.make_tensor_value_info(name, kind, None)] for name in ("x", last)]
    graph = helper.make_graph(nodes, "network", *ends, constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    session = onnxruntime.InferenceSession(model.SerializeToString())
    return lambda x: session.run(None, {"x": x})[0]


def _beside(feature, work, ours, peer, theirs, x, goal=1):
    np.testing.assert_allclose(np.ravel(ours(x)), np.ravel(theirs(x)), rtol=1e-3, atol=1e-3)
    work += f", {len(x):,} row{'s' * (len(x) > 1)}"
    return Line(feature, work, seconds(lambda: ours(x)), peer, seconds(lambda: theirs(x)), goal)


def prediction(folder):
    import onnxruntime

    rng = np.random.default_rng(0)
    for sizes, activations, dtype, counts in (
        ((6, 29, 1), ["tanh", "linear"], "float64", (1, 100, 1000, 5000, 10**6, 10**7)),
        ((21, 90, 45, 5), ["relu", "relu", "softmax"], "float32", (1, 100, 1000, 5000, 10**6)),
        ((600, 200, 12), ["sigmoid", "linear"], "float32", (1, 100, 1000, 10**5)),
    ):
        weights = [rng.normal(0, a**-0.5, (b, a)).astype(dtype) for a, b in pairwise(sizes)]
        network = hm.Network(weights, [rng.normal(size=b) for b in sizes[1:]], activations)
        for rows in counts:
            x, work = rng.standard_normal((rows, sizes[0]), dtype), f"{'-'.join(map(str, sizes))} {dtype}"
            goal = {1: 2, 100: 1.2, 1000: 1.2, 5000: 1.2}.get(rows, 1)
            yield _beside("Network.predict", work, network.predict, "onnxruntime", _session(network), x, goal)

    model = hm.fit(table(1500, 9), progress=False)
    export(model, "onnx", folder / "model.onnx")
    session = onnxruntime.InferenceSession(folder / "model.onnx")
    for rows in (1, 1000, 10**6):
        frame, work = table(rows, 9).drop(columns="y"), f"{len(model.networks)} networks"
        for kind, x in (("an array", frame.to_numpy().copy()), ("a DataFrame", frame)):

            def exported(x):
                return session.run(None, {"numbers": x if isinstance(x, np.ndarray) else x[model.inputs].to_numpy()})

            yield _beside("Model.predict", f"{work}, {kind}", model.predict, "onnxruntime", exported, x)


def estimators(folder):
    """At scikit-learn's defaults, for equal epochs."""
    from sklearn import neural_network

    for name, rows, inputs, classes in (("MLPRegressor", 700, 13, 0), ("MLPClassifier", 30_000, 40, 6)):
        frame, kinds = table(rows, inputs, classes), (getattr(hm, name), getattr(neural_network, name))
        x, y = frame.drop(columns="y").to_numpy().copy(), frame.y.to_numpy()
        for work, part, settings in (
            ("batch_size=1", 700, {"batch_size": 1, "max_iter": 2}),
            ("fit", rows, {"max_iter": 30}),
        ):
            ours, theirs = (kind(n_iter_no_change=30, random_state=0, **settings) for kind in kinds)
            times = [seconds(lambda one=one, x=x[:part], y=y[:part]: one.fit(x, y)) for one in (ours, theirs)]
            yield Line(name, f"{work}, {part:,} rows of {inputs}", times[0], "scikit-learn", times[1], 2)
        for count in (1, 100_000):
            yield _beside(
                name, "predict", ours.predict, "scikit-learn", theirs.predict, np.resize(x, (count, inputs)), 2
            )


def fit(folder):
    """Each with its defaults. The errors are on 5,000 new rows."""
    from pytabkit import RealMLP_TD_Regressor

    hm.fit(table(1000, 8), progress=False)
    RealMLP_TD_Regressor(n_epochs=1).fit(table(50, 8), np.arange(50.0))
    for rows, inputs in ((1200, 7), (12_000, 15), (10**6, 20)):
        (x, y), (new, truth) = ((f.drop(columns="y"), f.y) for f in (table(rows, inputs), table(5000, inputs, seed=1)))
        rivals = [hm.CommitteeRegressor(), RealMLP_TD_Regressor(random_state=0)][: 1 + (rows < 10**5)]
        times = [once(lambda one=one, x=x, y=y: one.fit(x, y)) for one in rivals]
        errors = [f"{np.sqrt(np.mean((one.predict(new) - truth) ** 2)):.3f}" for one in rivals]
        yield Line(
            "fit",
            f"{rows:,} rows of {inputs}",
            times[0],
            "RealMLP",
            [*times, None][1],
            2,
            "RMSE " + " beside ".join(errors),
        )
