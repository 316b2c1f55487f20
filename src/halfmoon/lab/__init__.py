"""The experiments of the two course texts, as one lab report."""

import json
import math
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from halfmoon.datasets import double_moon
from halfmoon.errors import InputError
from halfmoon.files import write
from halfmoon.lab import cures, lecture, studies, trials
from halfmoon.lab.bench import Bench, Results
from halfmoon.lab.drawing import draw_points
from halfmoon.lab.script import student_script
from halfmoon.progress import Progress
from halfmoon.recipe import FIELDS
from halfmoon.report.page import Page

_SINE = {*FIELDS, "seed", "seeds", "points", "frequency"}
_MOONS = {*FIELDS, "seed", "seeds", "points", "radius", "width", "distance", "sampling"}


class Experiment(NamedTuple):
    number: str
    run: Callable[[Bench], Results]
    settings: set[str]  # what a student may change
    sweeps: int  # its share of the progress bar


EXPERIMENTS = {
    "step": Experiment("1", lecture.by_hand, {"hidden", "activation", "output", "learning_rate", "seed"}, 0),
    "sine": Experiment("2", partial(lecture.approximate, name="sine", frequency=1, neurons=2), _SINE, 1),
    "homework": Experiment("3", cures.homework, _SINE, 2),
    "moons": Experiment("4", lecture.half_moons, _MOONS, 1),
    "distances": Experiment("4", lecture.distances, _MOONS - {"distance"}, len(lecture.DISTANCES)),
    "report": Experiment("5", trials.single_run, _MOONS - {"seeds"}, 0),
    "starts": Experiment("6", studies.starting_weights, _MOONS - {"init"}, 6),
    "structure": Experiment("6", studies.structure, _MOONS - {"hidden"}, 16),
    "rates": Experiment("6", studies.learning_rate, _MOONS - {"learning_rate"}, 7),
    "activations": Experiment("6", studies.activation, _MOONS - {"activation", "output", "learning_rate"}, 7),
    "cures": Experiment("7", cures.cures, {"seed", "seeds"}, 10),
}


def run_lab(out: Path, language: str, only: list[str], changes: Mapping[str, Any]) -> Results:
    """Run the experiments named or numbered in `only`, or all of them, and write the report into `out`."""
    for wanted in only:
        if not any(wanted in (name, experiment.number) for name, experiment in EXPERIMENTS.items()):
            choices = ", ".join(f"{name} ({experiment.number})" for name, experiment in EXPERIMENTS.items())
            raise InputError(f"--only takes a name or number of these, not {wanted!r}: {choices}")
    chosen = {name: one for name, one in EXPERIMENTS.items() if not only or {name, one.number} & set(only)}
    allowed = set.union(*(experiment.settings for experiment in chosen.values()))
    for name in changes.keys() - allowed:
        raise InputError(f"--set cannot change {name!r} here; the settings are {', '.join(sorted(allowed))}")
    write(out / "half_moon.py", student_script())

    page, results, done = Page(__name__, language), {}, 0
    total = sum(experiment.sweeps + 1 for experiment in chosen.values())
    with Progress("lab", at_once=True) as bar:

        def tick() -> None:
            nonlocal done
            done += 1
            bar.show(min(done / total, 1), name)

        bench = Bench(page, changes, tick)
        for name, experiment in chosen.items():
            tick()
            own = {key: value for key, value in changes.items() if key in experiment.settings}
            results[name] = _plain(experiment.run(Bench(page, own, tick, bench.trials)))
        _draw_data(page)
        results = {"changes": _plain(dict(changes)), "experiments": results}
        page.write("lab.html", out / "index.html", converged=trials.CONVERGED, goal=trials.GOAL, **results)
    write(out / "results.json", json.dumps(_finite(results), ensure_ascii=False, allow_nan=False))
    return results


def _draw_data(page: Page) -> None:
    with page.figure("data", height=2.3) as figure:
        shapes = (6, 1, "radius"), (6, -4, "radius"), (2, -4, "area")
        for axes, (width, distance, sampling) in zip(figure.subplots(1, 3, sharey=True), shapes, strict=True):
            draw_points(axes, *double_moon(1000 if width == 6 else 200, 10, width, distance, sampling=sampling))
            axes.set_title(f"r = 10, w = {width}, d = {distance}")


def _plain(value: Any) -> Any:
    """Without NumPy's types."""
    return json.loads(json.dumps(value, default=lambda array: np.asarray(array).tolist()))


def _finite(value: Any) -> Any:
    """JSON has no infinity and no NaN, so they become null."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
