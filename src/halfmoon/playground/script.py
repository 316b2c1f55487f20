"""The Python that repeats one network's run. A user's text appears in it only as `repr` writes it."""

import math

from halfmoon.playground.problems import Call, Problem
from halfmoon.playground.race import Side

_LOSSES = {  # each row's, from its outputs a and targets t
    "squared": "((t - a) ** 2).sum(axis=1)",
    "binary_cross_entropy": "-np.log(np.where(t == 1, a, 1 - a))",
    "softmax_cross_entropy": "-np.log(a[t == 1])",
}


def _spelled(call: Call) -> str:
    return f"hm.{call.function}({', '.join(f'{name}={value!r}' for name, value in call.arguments.items())})"


def _data(problem: Problem, side: Side) -> list[str]:
    if problem.is_table:
        encoded = _spelled(problem.calls[0]) + (".signed()" if side.data.is_signed else "")
        return [f"data = {encoded}", "x, t, test_x, test_t = data.x, data.t, data.test_x, data.test_t"]
    lines = [f"x, t = {_spelled(problem.calls[0])}", f"test_x, test_t = {_spelled(problem.calls[1])}"]
    lines += ["t, test_t = t[:, None], test_t[:, None]"]
    if problem.scaled:
        lines += ["centre = x.mean(axis=0)", "spread = abs(x - centre).max(axis=0)"]
        lines += ["x, test_x = (x - centre) / spread, (test_x - centre) / spread"]
    if problem.classes and not side.data.is_signed:
        lines += ["t, test_t = (t + 1) / 2, (test_t + 1) / 2"]
    return lines


def _recipe(side: Side, epochs: float) -> list[str]:
    settings = side.recipe.changes() | {"hidden": list(side.recipe.hidden), "epochs": max(math.ceil(epochs), 1)}
    return ["recipe = hm.Recipe(", *(f"    {name}={value!r}," for name, value in settings.items()), ")"]


def _training(side: Side, seed: int) -> list[str]:
    shown = side.networks[seed]
    if shown.steps and shown.epochs.is_integer():
        return [f"network = hm.train(x, t, recipe, seed={seed}, threads=1).network"]
    return [
        f"# The page is at epoch {shown.epochs:.4g}. For whole epochs, use hm.train(x, t, recipe).network.",
        f"network = hm.train_steps(x, t, recipe, steps={shown.steps}, seed={seed})",
    ]


def _results(problem: Problem, side: Side) -> list[str]:
    lines = [
        'for name, inputs, t in (("training", x, t), ("test", test_x, test_t)):',
        "    a = network.predict(inputs)",
        f'    print(name, "loss", np.mean({_LOSSES[side.recipe.loss]}))',
    ]
    if problem.is_table:
        score = "accuracy" if problem.classes else "RMSE"
        model = "model = data.model(network)  # predicts in the table's own units and labels"
        return [*lines, f'print("test {score}", data.score(network))', model]
    if problem.classes:
        middle = 0 if side.data.is_signed else 0.5
        return [*lines, f'print("test accuracy", np.mean((a > {middle}) == (test_t > {middle})))']
    return [*lines, 'print("test RMSE", np.sqrt(np.mean((test_t - a) ** 2)))']


def script(problem: Problem, side: Side, seed: int) -> str:
    """It takes the steps taken so far, and prints the page's losses and score."""
    shown = side.networks[seed]
    if shown.state == "diverged":
        training = [f"run = hm.train(x, t, recipe, seed={seed}, threads=1)", "print(run.stop_reason, run.losses)"]
    else:
        training = [*_training(side, seed), "", *_results(problem, side)]
    imports = ["import halfmoon as hm", "import numpy as np"]
    return "\n".join([*imports, "", *_data(problem, side), "", *_recipe(side, shown.epochs), *training, ""])
