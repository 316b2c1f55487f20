"""The Python that repeats one network's run. A user's text appears in it only as `repr` writes it."""

from halfmoon.playground.problems import Call, Problem
from halfmoon.playground.race import Side

_UNSTARTED_EPOCHS = 100


def _spelled(call: Call) -> str:
    return f"hm.{call.function}({', '.join(f'{name}={value!r}' for name, value in call.arguments.items())})"


def script(problem: Problem, side: Side, seed: int) -> str:
    """It trains for the whole epochs done so far."""
    done, signed = side.networks[seed].epochs, side.data.is_signed
    epochs = int(done) or _UNSTARTED_EPOCHS
    remark = [f"# The page is at epoch {done:.4g}. A script trains for whole epochs."] * (done != epochs)
    settings = side.recipe.changes() | {"hidden": list(side.recipe.hidden), "epochs": epochs}
    recipe = ["recipe = hm.Recipe(", *(f"    {name}={value!r}," for name, value in settings.items()), ")"]
    is_table, classes = len(problem.calls) == 1, problem.data.encoder.classes

    if is_table:
        data, examples = [f"data = {_spelled(problem.calls[0])}" + ".signed()" * signed], "data.x, data.t"
        result = [f'print("test {"accuracy" if classes else "RMSE"}", data.score(run.network))']
        result += ["model = data.model(run.network)  # predicts in the table's own units and labels"]
    else:
        data = [f"x, t = {_spelled(problem.calls[0])}", f"test_x, test_t = {_spelled(problem.calls[1])}"]
        if problem.scaled:
            data += ["centre = x.mean(axis=0)", "spread = abs(x - centre).max(axis=0)"]
            data += ["x, test_x = (x - centre) / spread, (test_x - centre) / spread"]
        examples = "x, (t + 1) / 2" if classes and not signed else "x, t"
        result = ["outputs = run.network.predict(test_x)"]
        if classes:
            result += [f'print("test accuracy", ((outputs > {0 if signed else 0.5}) == (test_t > 0)).mean())']
        else:
            result += ['print("test RMSE", ((outputs - test_t) ** 2).mean() ** 0.5)']
    training = f"run = hm.train({examples}, recipe, seed={seed}, threads=1)"
    return "\n".join(["import halfmoon as hm", "", *data, "", *remark, *recipe, training, "", *result, ""])
