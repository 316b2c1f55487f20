"""The lecture's experiments: one step by hand, two sines, and the half moons."""

from dataclasses import asdict
from typing import Any

import numpy as np

from halfmoon import explain
from halfmoon.checks import Array
from halfmoon.curves import draw_band, quartiles
from halfmoon.datasets import double_moon, sine
from halfmoon.lab.bench import Bench, Results
from halfmoon.lab.drawing import draw_map, over_plane
from halfmoon.network import Network
from halfmoon.recipe import Recipe
from halfmoon.report.page import BLUE, GREY, ORANGE
from halfmoon.training import Run
from halfmoon.training.perceptron import perceptron
from halfmoon.training.starts import draw_starts

DISTANCES = (2, 1, 0, -1, -2, -3, -4, -5, -6, -7, -8)
FITTED = 0.1  # a summed squared error below this is a fit


def summary(run: Run) -> Results:
    return {
        "recipe": run.recipe.changes(),
        "sizes": run.network.sizes,
        "epochs": len(run.losses),
        "stop_reason": run.stop_reason,
        "weights": run.network.weights,
        "biases": run.network.biases,
    }


def by_hand(bench: Bench) -> Results:
    recipe = bench.recipe(hidden=[2], activation="sigmoid", learning_rate=explain.LECTURE_RATE)
    weights: Any = explain.LECTURE_WEIGHTS
    biases: Any = explain.LECTURE_BIASES
    if recipe.hidden != (2,):
        drawn = draw_starts(recipe.replace(init=1), recipe.sizes(1, 1), np.array([bench.seed]))
        weights, biases = ([layer[0].round(2) for layer in layers] for layers in drawn)
    network, rate = Network(weights, biases, recipe.activations), recipe.rates(np.zeros(1))[0]
    step = explain.work_step(network, explain.LECTURE_INPUT, explain.LECTURE_TARGET, rate)
    check = explain.check_step(step)
    layers = [asdict(layer) | derived._asdict() for layer, derived in zip(step.layers, check.layers, strict=True)]
    return asdict(step) | check._asdict() | {"layers": layers, "sizes": network.sizes}


def sine_recipe(bench: Bench, neurons: int) -> Recipe:
    return bench.recipe(
        hidden=[neurons], activation="sigmoid", init=1, learning_rate=0.1, batch_size=1, shuffle=False, epochs=100
    )


def approximate(bench: Bench, name: str, frequency: float, neurons: int) -> Results:
    recipe = sine_recipe(bench, neurons)
    data = bench.settings(points=21, frequency=frequency)
    (p, t), (dense, truth) = sine(*data.values()), sine(441, data["frequency"], extent=2.2)
    run, many = bench.train(p, t, recipe), bench.sweep(p, t, recipe)
    errors = len(p) * run.losses

    say = bench.page.say
    with bench.page.figure(name) as figure:
        left, right = figure.subplots(1, 2)
        epochs, band = np.arange(1, recipe.epochs + 1), np.log10(quartiles(len(p) * many.losses))
        draw_band(left, epochs, band, color=GREY, linestyle=":", label=say("figure.over_seeds", seeds=len(many)))
        left.plot(epochs[: len(errors)], np.log10(errors), color=BLUE, label=say("figure.this_run"))
        left.set(xlabel=say("figure.epoch"), ylabel=say("figure.log_sse"))
        left.legend()
        right.plot(dense, truth, "--", color=GREY, label="g(p)", linewidth=1)
        right.plot(p, t, "o", color=GREY, markersize=3)
        right.plot(dense, run.network.predict(dense), color=ORANGE, label=say("figure.network"))
        right.set(xlabel="p")
        right.legend(ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))
    finals = len(p) * many.final_losses
    return summary(run) | {
        "data": data,
        "summed_squared_errors": errors,
        "fits": errors[-1] < FITTED,
        "threshold": FITTED,
        "seeds": {"count": len(many), "finals": finals, "median": np.median(finals), "fitted": (finals < FITTED).sum()},
    }


class Moons:
    """Training and test points, scaled as in the lecture but by the training rows alone."""

    def __init__(self, bench: Bench, **fixed: Any) -> None:
        self.settings = bench.settings(points=1000, radius=10, width=6, distance=-4, sampling="radius") | fixed
        points, *shape, sampling = self.settings.values()
        self.x, self.t = double_moon(points, *shape, seed=bench.seed, sampling=sampling)  # type: ignore[misc]
        self.test_x, self.test_t = double_moon(2000, *shape, seed=bench.seed + 1, sampling=sampling)  # type: ignore[misc]
        self._centre = self.x.mean(axis=0)
        self._size = np.maximum(np.abs(self.x - self._centre).max(axis=0), 1e-12)

    def scaled(self, x: Array) -> Array:
        return np.asarray((x - self._centre) / self._size)

    def test_errors(self, model: Any) -> int:
        return int((np.where(model.predict(self.scaled(self.test_x)) >= 0, 1, -1) != self.test_t).sum())


def moons_recipe(bench: Bench) -> Recipe:
    return bench.recipe(
        hidden=[20], output="tanh", init=(0, 1), batch_size=1, epochs=50, goal=1e-3,
        learning_rate=0.05, final_learning_rate=5e-6,
    )  # fmt: skip


def half_moons(bench: Bench) -> Results:
    moons, recipe, say = Moons(bench), moons_recipe(bench), bench.page.say
    many = bench.sweep(moons.scaled(moons.x), moons.t, recipe)
    run = bench.train(moons.scaled(moons.x), moons.t, recipe)
    with bench.page.figure("moons", height=3.1) as figure:
        left, right = figure.subplots(1, 2, width_ratios=[2, 3])
        left.semilogy(np.arange(1, len(run.losses) + 1), run.losses)
        left.set(xlabel=say("figure.epoch"), ylabel=say("figure.mse"))
        outputs = over_plane(lambda x: run.network.predict(moons.scaled(x)), moons.test_x, 300)
        image = draw_map(right, outputs, moons.test_x, moons.test_t, (-1, 1))
        figure.colorbar(image, label=say("figure.output"), shrink=0.8)
        right.set(xlabel="$x_1$", ylabel="$x_2$")
    errors, others = moons.test_errors(run.network), [moons.test_errors(many.network(k)) for k in range(len(many))]
    return summary(run) | {
        "data": moons.settings,
        "seconds": bench.timing(moons.scaled(moons.x), moons.t, recipe),
        "losses": run.losses,
        "test_points": len(moons.test_t),
        "test_errors": errors,
        "test_error_rate": errors / len(moons.test_t),
        "seeds": {"count": len(many), "test_errors": others, "median": np.median(others), "most": max(others)},
    }


def distances(bench: Bench) -> Results:
    rows: list[Results] = []
    recipe, maps = moons_recipe(bench), []
    for distance in DISTANCES:
        moons = Moons(bench, distance=distance)
        x = moons.scaled(moons.x)
        many = bench.sweep(x, moons.t, recipe)
        models: dict[str, list[Any]] = {
            "network": [many.network(k) for k in range(len(many))],
            "perceptron": [perceptron(x, moons.t, epochs=50, seed=seed, order_seed=seed) for seed in bench.seeds],
        }
        rates = {
            name: np.array([moons.test_errors(m) for m in some]) / len(moons.test_t) for name, some in models.items()
        }
        rows.append({"distance": distance, "error_rates": rates, "median": {k: np.median(v) for k, v in rates.items()}})
        if distance in (1, -4, -8):
            maps.append((moons, [some[0] for some in models.values()]))

    say = bench.page.say
    with bench.page.figure("distances", 6, 2.8) as figure:
        axes = figure.subplots()
        for name in ("network", "perceptron"):
            band = quartiles(100 * np.array([row["error_rates"][name] for row in rows]).T)
            draw_band(axes, np.array(DISTANCES), band, marker="o", markersize=3, label=say(f"figure.{name}"))
        axes.set(xlabel=say("figure.distance"), ylabel=say("figure.test_error"), xlim=(2.3, -8.3))
        axes.legend()
    with bench.page.figure("distance_maps", height=3.9) as figure:
        for column, (moons, pair) in zip(figure.subplots(2, len(maps)).T, maps, strict=True):
            for axes, model, name in zip(column, pair, ("network", "perceptron"), strict=True):
                outputs = over_plane(lambda x: model.predict(moons.scaled(x)), moons.x, 300)  # noqa: B023
                draw_map(axes, outputs, moons.x, moons.t, (-1, 1), size=1.5)
                axes.set_title(f"{say(f'figure.{name}')}, d = {moons.settings['distance']}")
                axes.set_axis_off()
    return {"recipe": recipe.changes(), "seeds": len(bench.seeds), "rows": rows}
