"""The lab report's network: its one run, and trials of a variation over many seeds."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from halfmoon.activations import ACTIVATIONS
from halfmoon.checks import Array
from halfmoon.curves import log_band, quartiles
from halfmoon.datasets import double_moon
from halfmoon.errors import InputError
from halfmoon.lab import verdicts
from halfmoon.lab.bench import Bench, Results
from halfmoon.lab.drawing import draw_map, over_plane
from halfmoon.lab.lecture import summary
from halfmoon.recipe import Recipe
from halfmoon.training.examples import unreachable_on_purpose
from halfmoon.training.perceptron import perceptron

CONVERGED = 0.01  # mean squared error, with targets mapped to 0 and 1
GOAL = 0.001  # runs go on to this, so that their boundaries have settled
LOG_EVERY = 500
PERCEPTRON_EPOCHS = 1000


class StudyData:
    """The report's unscaled moons. Its gradient is the sum of e²/2, so our rate is its rate times half the rows."""

    def __init__(self, bench: Bench) -> None:
        self.settings = bench.settings(points=200, radius=10, width=2, distance=-4, sampling="area")
        shape = {name: value for name, value in self.settings.items() if name != "points"}
        self.x, self.t = double_moon(self.settings["points"], seed=bench.seed, **shape)
        self.test_x, self.test_t = double_moon(2000, seed=bench.seed + 1, **shape)
        self.rate_factor = len(self.x) / 2


def with_constant(x: Array, inputs: int = 3) -> Array:
    return np.column_stack([x, np.ones(len(x))])[:, :inputs]


def _recipe(bench: Bench, problem: StudyData, neurons: int, rate: float, activation: str, **more: Any) -> Recipe:
    text = {"init": 1, "init_bias": 0.5, "epochs": 20_000, "learning_rate": rate * problem.rate_factor}
    return bench.recipe(**text | {"hidden": [neurons], "activation": activation, "output": activation} | more)


def _span(recipe: Recipe) -> tuple[float, float]:
    """The labels that the output layer can reach."""
    return (0, 1) if ACTIVATIONS[recipe.activations[-1]].low == 0 else (-1, 1)


def single_run(bench: Bench) -> Results:
    problem, say = StudyData(bench), bench.page.say
    recipe = _recipe(bench, problem, 50, 0.05, "sigmoid")
    span = _span(recipe)
    x, t = with_constant(problem.x), np.where(problem.t > 0, span[1], span[0])
    every, run, log = max(LOG_EVERY, recipe.epochs // 400), None, []
    if recipe.final_learning_rate is not None or recipe.schedule or recipe.time_limit:
        every = recipe.epochs  # a schedule or a time limit spans the whole run
    for steps in range(every, recipe.epochs + every, every):
        run = bench.train(x, t, recipe.replace(epochs=min(steps, recipe.epochs)), resume=run)
        log.append((len(run.losses), np.abs(t - run.network.predict(x)).mean()))
        if run.stop_reason != "epochs":
            break
    assert run is not None
    network = run.network

    def accuracy(points: Array, labels: Array) -> float:
        return float(((network.predict(with_constant(points)) > sum(span) / 2) == (labels > 0)).mean())

    with bench.page.figure("report", height=3.1) as figure:
        left, right = figure.subplots(1, 2, width_ratios=[2, 3])
        left.semilogy(*np.transpose(log), marker=".")
        left.set(xlabel=say("figure.step"), ylabel=say("figure.mae"))
        outputs = over_plane(lambda points: network.predict(with_constant(points)), problem.x, 300)
        figure.colorbar(draw_map(right, outputs, problem.x, problem.t, span, 3), label=say("figure.output"), shrink=0.8)
        right.set(xlabel="$x_1$", ylabel="$x_2$")
    return summary(run) | {
        "data": problem.settings,
        "rate_factor": problem.rate_factor,
        "mean_absolute_errors": log,
        "training_accuracy": accuracy(problem.x, problem.t),
        "test_accuracy": accuracy(problem.test_x, problem.test_t),
    }


@dataclass(frozen=True)
class Variation:
    """A variation of the report's network, with the rate as the report would give it."""

    neurons: int = 20
    rate: float = 0.05
    activation: str = "sigmoid"
    init: float = 1
    inputs: int = 3
    as_coded: bool = False  # frozen biases, and labels of ±1 whatever the output


@dataclass(frozen=True)
class SeedResults:
    """One setting's outcome for each seed."""

    accuracy: Array
    converged: Array
    steps: Array  # from which it stays converged; a run that stuck counts as the limit
    votes: Array  # over the plane: the share of the runs that say +1
    curve_steps: Array
    curve: Array  # (3, curve_steps): quartiles of the mean squared error, on targets of 0 and 1
    recipe: Recipe | None = None

    def results(self) -> Results:
        steps = quartiles(self.steps[self.converged]) if self.converged.any() else None
        return {
            "recipe": self.recipe and self.recipe.changes(),
            "test_accuracy": verdicts.mean(self.accuracy)._asdict(),
            "stuck": verdicts.share(~self.converged)._asdict(),
            "steps_to_goal_quartiles": steps,
            "by_seed": {"test_accuracy": self.accuracy, "converged": self.converged, "steps": self.steps},
            "curve": {"steps": self.curve_steps, "quartiles": self.curve},
        }


def convergence(errors: Array) -> tuple[Array, Array]:
    """Whether each run ends at CONVERGED or below, and the step from which it stays there, or else the limit."""
    steps = np.arange(1, errors.shape[1] + 1)
    last, last_above = (np.where(counted, steps, 0).max(axis=1) for counted in (~np.isnan(errors), errors > CONVERGED))
    converged = last_above < last
    return converged, np.where(converged, last_above + 1, errors.shape[1])


def _trial(problem: StudyData, classifiers: list[Any], errors: Array, recipe: Recipe | None = None) -> SeedResults:
    """`errors` is (seeds, steps), with NaN after a run's end."""
    converged, settled = convergence(errors)
    steps, curve = log_band(errors)
    return SeedResults(
        accuracy=np.array([(classify(problem.test_x) == (problem.test_t > 0)).mean() for classify in classifiers]),
        converged=converged,
        steps=settled,
        votes=np.mean([over_plane(classify, problem.x) for classify in classifiers], axis=0),
        curve_steps=steps,
        curve=curve,
        recipe=recipe,
    )


def trial(bench: Bench, problem: StudyData, setting: Variation, varied: tuple[str, ...]) -> SeedResults:
    """Train the setting from every seed up to the goal. A student's changes never touch the `varied` fields."""
    if bench.changes.get("optimizer", "sgd") != "sgd" and "learning_rate" in varied:
        raise InputError("this study varies the rate of plain descent, so optimizer cannot be changed")
    own = replace(bench, changes={k: v for k, v in bench.changes.items() if k not in varied})
    more = {"init": setting.init, "train_biases": not setting.as_coded, "dtype": "float32"}
    recipe = _recipe(own, problem, setting.neurons, setting.rate, setting.activation, **more)
    key = recipe, setting.inputs, setting.as_coded
    if key not in bench.trials:
        low, high = _span(recipe)
        x, reachable = with_constant(problem.x, setting.inputs), np.where(problem.t > 0, high, low)
        if setting.as_coded and low == 0:
            # The loss on ±1 says nothing of convergence, so the error on 0 and 1 is followed beside it.
            with unreachable_on_purpose():
                result = bench.sweep(x, problem.t, recipe.replace(patience=recipe.epochs), validation=(x, reachable))
            errors: Any = result.validation_losses
            for row in errors:  # the weights that are scored are those of its least error, so its curve ends there
                row[np.nan_to_num(row, nan=np.inf).argmin() + 1 :] = np.nan
        else:
            recipe = recipe.replace(goal=recipe.goal or GOAL * (high - low) ** 2)
            result = bench.sweep(x, reachable, recipe)
            errors, diverged = result.losses / (high - low) ** 2, result.stop_reasons == "diverged"
            errors[diverged, result.epochs[diverged] - 1] = np.inf

        def classifier(k: int) -> Any:
            network = result.network(k)
            return lambda points: network.predict(with_constant(points, setting.inputs)) > (low + high) / 2

        bench.trials[key] = _trial(problem, [classifier(k) for k in range(len(result))], errors, recipe)
    return bench.trials[key]  # type: ignore[no-any-return]


def perceptron_trial(bench: Bench, problem: StudyData) -> SeedResults:
    """On targets of 0 and 1, its mean squared error is its share of mistakes."""
    models = [perceptron(problem.x, problem.t, epochs=PERCEPTRON_EPOCHS, seed=s, order_seed=s) for s in bench.seeds]
    errors = np.full((len(models), PERCEPTRON_EPOCHS), np.nan)
    for row, model in zip(errors, models, strict=True):
        row[: len(model.mistakes)] = model.mistakes / len(problem.x)
    return _trial(problem, [lambda points, m=model: m.predict(points) > 0 for model in models], errors)
