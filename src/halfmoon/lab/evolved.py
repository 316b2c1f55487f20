"""The claim that a genetic algorithm or a particle swarm cures local minima, tested at equal work."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from halfmoon.checks import Array
from halfmoon.curves import draw_band, quartiles
from halfmoon.datasets import sine
from halfmoon.lab import verdicts
from halfmoon.lab.bench import Bench, Results
from halfmoon.lab.lecture import sine_recipe
from halfmoon.lab.trials import StudyData, with_constant
from halfmoon.recipe import EVOLUTION_SETTINGS, EVOLVED, Recipe
from halfmoon.report.page import COLOURS, GREY
from halfmoon.training.costs import passes_per_epoch

SEVERAL = 4
MARGIN = 1.2  # how many times smaller an error must be to count as better
_COLOURS = {"one": GREY, "several": GREY, "ga": COLOURS[0], "pso": COLOURS[1]}


class StartsProblem(NamedTuple):
    training: tuple[Array, Array]
    test: tuple[Array, Array]
    recipe: Recipe  # its epochs are those that follow an evolved start


def _contests(bench: Bench) -> dict[str, StartsProblem]:
    homework, moons = sine_recipe(bench, 5), StudyData(bench)
    sines = sine(frequency=6), sine(401, 6)
    points = ((with_constant(x), (t > 0).astype(float)) for x, t in ((moons.x, moons.t), (moons.test_x, moons.test_t)))
    narrow = Recipe(hidden=[3], activation="sigmoid", output="sigmoid", learning_rate=0.1 * moons.rate_factor)
    return {
        "homework_sgd": StartsProblem(*sines, homework.replace(epochs=5000)),
        "homework_lm": StartsProblem(*sines, homework.replace(optimizer="lm", epochs=100)),
        "moons_sgd": StartsProblem(next(points), next(points), narrow.replace(epochs=2000)),
    }


def _compete(bench: Bench, contest: StartsProblem, search: Results) -> Results:
    """Every method may spend the same work. Of several starts, the one with the lowest training error is scored."""
    (x, t), (test_x, test_t), recipe = contest
    recipe = recipe.replace(init=search["init_range"])
    epoch = passes_per_epoch(recipe, recipe.sizes(x.shape[1], 1), len(x))
    allowed = search["population"] * search["generations"] + recipe.epochs * epoch
    plans = {"one": (recipe.replace(epochs=int(allowed / epoch)), 1)}
    plans["several"] = recipe.replace(epochs=int(allowed / epoch / SEVERAL)), SEVERAL
    plans |= {init: (recipe.replace(init=init, **search), 1) for init in EVOLVED}

    methods = {}
    for name, (own, starts) in plans.items():
        many = bench.sweep(x, t, own, count=starts * len(bench.seeds))
        chosen = many.final_losses.reshape(-1, starts).argmin(axis=1) + np.arange(0, len(many), starts)
        errors = np.array([np.square(many.network(k).predict(test_x) - test_t).mean() for k in chosen])
        methods[name] = {
            "epochs": own.epochs,
            "work": np.median(many.work.reshape(-1, starts).sum(axis=1)),
            "test_errors": errors,
            "quartiles": quartiles(errors),
            "best_fitness": quartiles(many.best_fitness) if own.evolves else None,
        }
    return {"allowed": allowed, "methods": methods}


def _draw(bench: Bench, top: Axes, bottom: Axes, methods: Results) -> None:
    say = bench.page.say
    for place, (name, method) in enumerate(methods.items()):
        if name in EVOLVED:
            steps = np.arange(method["best_fitness"].shape[1]) + 1
            draw_band(top, steps, method["best_fitness"], label=say(f"method.{name}"), color=_COLOURS[name])
        errors = method["test_errors"]
        bottom.plot(place + np.linspace(-0.2, 0.2, len(errors)), errors, ".", color=_COLOURS[name], alpha=0.5)
        bottom.plot([place - 0.3, place + 0.3], [method["quartiles"][1]] * 2, color="black")
    top.set_xlabel(say("figure.generation"))
    bottom.set_xticks(range(len(methods)), [say(f"tick.{name}", count=SEVERAL) for name in methods])
    bottom.set_yscale("log")


def evolved_starts(bench: Bench) -> Results:
    checked = Recipe(init="ga", **bench.settings(population=40, generations=50, init_range=1))
    search = {name: getattr(checked, name) for name in EVOLUTION_SETTINGS}
    contests = {name: _compete(bench, contest, search) for name, contest in _contests(bench).items()}
    claims = []
    for init in EVOLVED:
        for rival in ("one", "several"):
            checks = []
            for name, contest in contests.items():
                ratio = verdicts.median_ratio(*(contest["methods"][one]["test_errors"] for one in (rival, init)))
                checks.append(verdicts.Check("error_ratio", name, ratio, MARGIN))
            claims.append(verdicts.claim(f"{init}_beats_{rival}", checks))

    say = bench.page.say
    with bench.page.figure("cure_evolution", height=4.8) as figure:
        grid = figure.subplots(2, len(contests))
        for (top, bottom), (name, contest) in zip(grid.T, contests.items(), strict=True):
            top.set_title(say(f"contest.{name}"))
            _draw(bench, top, bottom, contest["methods"])
        grid[0, 0].set_ylabel(say("figure.best_fitness"))
        grid[1, 0].set_ylabel(say("figure.test_mse"))
        grid[0, 0].legend()
    settings = search | {"count": SEVERAL, "margin": MARGIN}
    return {"settings": settings, "contests": contests, "claims": claims}
