"""The report's three complaints about back-propagation, each measured beside its cure."""

from functools import partial
from itertools import product
from timeit import timeit
from typing import Any

import numpy as np
from scipy.stats import hypergeom

from halfmoon.curves import draw_band, log_band
from halfmoon.datasets import sine
from halfmoon.fitting import fit
from halfmoon.lab.bench import Bench, Results
from halfmoon.lab.drawing import draw_map, over_plane
from halfmoon.lab.evolved import evolved_starts
from halfmoon.lab.lecture import FITTED, Moons, approximate, moons_recipe, sine_recipe
from halfmoon.lab.trials import GOAL, StudyData, with_constant
from halfmoon.recipe import Recipe
from halfmoon.report.page import GREY, ORANGE

HOMEWORK_STARTS = 32
MARQUARDT_EPOCHS = 300
SINE_GOAL = 1e-4


def _marquardt(recipe: Recipe) -> Recipe:
    return recipe.replace(optimizer="lm", epochs=MARQUARDT_EPOCHS)


def homework(bench: Bench) -> Results:
    """It fails as set, and is then solved."""
    results = approximate(bench, "homework", frequency=6, neurons=5)
    (p, t), (dense, truth) = sine(*results["data"].values()), sine(401, results["data"]["frequency"])
    many = bench.sweep(p, t, _marquardt(sine_recipe(bench, 5)), count=bench.changes.get("seeds", HOMEWORK_STARTS))
    best = int(many.final_losses.argmin())
    fitted, say = many.network(best).predict(dense), bench.page.say
    with bench.page.figure("homework_solved") as figure:
        left, right = figure.subplots(1, 2)
        curves = np.log10(np.maximum(len(p) * many.losses, 1e-30))
        left.plot(np.arange(1, MARQUARDT_EPOCHS + 1), curves.T, color=GREY, linewidth=0.5, alpha=0.5)
        left.plot(np.arange(1, MARQUARDT_EPOCHS + 1), curves[best], color=ORANGE)
        left.set(xlabel=say("figure.epoch"), ylabel=say("figure.log_sse"))
        right.plot(p, t, "o", color=GREY, markersize=3)
        right.plot(dense, fitted, color=ORANGE, label=say("figure.network"))
        right.plot(dense, truth, "--", color="black", label="g(p)", linewidth=0.8)
        right.set(xlabel="p")
        right.legend(ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))
    errors = len(p) * many.final_losses
    solved = {"starts": len(many), "errors": errors, "fitted": (errors < FITTED).sum(), "best": errors[best]}
    return results | {"solved": solved | {"dense_error": np.square(fitted - truth).mean()}}


def _speed(bench: Bench) -> Results:
    problem, say = StudyData(bench), bench.page.say
    report = Recipe(
        hidden=[20], activation="sigmoid", output="sigmoid", init=1, init_bias=0.5, epochs=20_000, goal=GOAL
    )
    races = {
        "sine": (sine(), sine_recipe(bench, 2).replace(epochs=20_000, goal=SINE_GOAL)),
        "report": ((with_constant(problem.x), problem.t > 0), report.replace(learning_rate=0.05 * problem.rate_factor)),
    }
    results: Results = {name: {"goal": recipe.goal, "optimizers": {}} for name, (_, recipe) in races.items()}
    bands = {}
    for (name, (data, recipe)), optimizer in product(races.items(), ("sgd", "lbfgs", "lm")):
        own = recipe if optimizer == "sgd" else recipe.replace(optimizer=optimizer, epochs=MARQUARDT_EPOCHS)
        many = bench.sweep(*data, own)
        typical = int(np.argsort(many.epochs, kind="stable")[len(many) // 2])
        results[name]["optimizers"][optimizer] = {
            "reached": (many.stop_reasons == "goal").mean(),
            "epochs": many.epochs[typical],
            "seconds": bench.timing(*data, own, seed=int(many.seeds[typical])),
        }
        bands[name, optimizer] = log_band(many.losses)
    with bench.page.figure("cure_speed") as figure:
        for axes, name in zip(figure.subplots(1, 2), races, strict=True):
            for optimizer in results[name]["optimizers"]:
                draw_band(axes, *bands[name, optimizer], label=say(f"optimizer.{optimizer}"))
            axes.set(xscale="log", yscale="log", xlabel=say("figure.epoch"), ylabel=say("figure.mse"))
            axes.set_title(say(f"cures.{name}"))
        figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return results


def _minima(bench: Bench) -> Results:
    """The chance that the best of k starts fits the homework, from k drawn out of many."""
    (p, t), recipe, results = sine(frequency=6), sine_recipe(bench, 5), {}
    for optimizer, own in (("sgd", recipe.replace(epochs=10_000)), ("lm", _marquardt(recipe))):
        many = bench.sweep(p, t, own, count=2 * HOMEWORK_STARTS)
        fits = int((len(p) * many.final_losses < FITTED).sum())
        chances = {str(k): hypergeom.sf(0, len(many), fits, k) for k in (1, 2, 4, 8, 16, 32)}
        results[optimizer] = {"starts": len(many), "epochs": own.epochs, "fitted": fits, "chances": chances}
    return results


def _architecture(bench: Bench) -> list[Results]:
    rows, maps = [], []
    for distance in (-4, -6):
        moons = Moons(bench, distance=distance)
        many = bench.sweep(moons.scaled(moons.x), moons.t, moons_recipe(bench))
        errors = [moons.test_errors(many.network(k)) for k in range(len(many))]
        search = partial(fit, moons.x, moons.t, seed=bench.seed, effort="quick", progress=False)
        model: Any = search()
        rows.append(
            {
                "distance": distance,
                "seconds": partial(timeit, search, number=1),
                "chosen": list(dict.fromkeys("-".join(map(str, network.sizes)) for network in model.networks)),
                "errors": (model.predict(moons.test_x) != moons.test_t).sum(),
                "lecture_median": np.median(errors),
                "lecture_worst": max(errors),
            }
        )
        maps.append((over_plane(model.predict_proba, moons.x, 200)[..., 1], moons.x, moons.t))
    with bench.page.figure("cure_architecture", height=2.5) as figure:
        for axes, row, shown in zip(figure.subplots(1, 2), rows, maps, strict=True):
            draw_map(axes, *shown, (0, 1), 1.5)
            axes.set_title(f"d = {row['distance']}")
            axes.set_axis_off()
    return rows


def cures(bench: Bench) -> Results:
    return {
        "seeds": len(bench.seeds),
        "speed": _speed(bench),
        "minima": _minima(bench),
        "evolution": evolved_starts(bench),
        "architecture": _architecture(bench),
    }
