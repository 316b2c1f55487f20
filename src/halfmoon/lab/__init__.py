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
from halfmoon.files import OutputFolder, write
from halfmoon.lab import cures, digits, lecture, studies, trials
from halfmoon.lab.bench import Bench, Results
from halfmoon.lab.drawing import draw_points
from halfmoon.lab.script import student_script
from halfmoon.messages import Option
from halfmoon.progress import Progress
from halfmoon.recipe import EVOLUTION_SETTINGS, FIELDS, Recipe
from halfmoon.report.page import Page
from halfmoon.threads import cores, work_through
from halfmoon.training.driver import catching_interrupt

_SINE = {*FIELDS, "seed", "seeds", "points", "frequency"}
_MOONS = {*FIELDS, "seed", "seeds", "points", "radius", "width", "distance", "sampling"}
_PAGE, _RESULTS, _SCRIPT = "index.html", "results.json", "half_moon.py"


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
    "activations": Experiment("6", studies.activation, _MOONS - {"activation", "output", "learning_rate"}, 12),
    "cures": Experiment("7", cures.cures, {"seed", "seeds", *EVOLUTION_SETTINGS}, 22),
    "digits": Experiment("8", digits.digits, {*FIELDS, "seed", "seeds"}, 1),
}


def run_lab(out: Path, language: str, only: list[str], changes: Mapping[str, Any], force: bool = False) -> Results:
    """Run the experiments named or numbered in `only`, or all of them, and write the report into `out`."""
    for wanted in only:
        if not any(wanted in (name, experiment.number) for name, experiment in EXPERIMENTS.items()):
            choices = ", ".join(f"{name} ({experiment.number})" for name, experiment in EXPERIMENTS.items())
            raise InputError(
                "{only} takes a name or number of these, not {wanted!r}: {choices}",
                only=Option("only"),
                wanted=wanted,
                choices=choices,
            )
    chosen = {name: one for name, one in EXPERIMENTS.items() if not only or {name, one.number} & set(only)}
    allowed = set.union(*(experiment.settings for experiment in chosen.values()))
    for name in changes.keys() - allowed:
        raise InputError(
            "{set} cannot change {name!r} here; the settings are {known}",
            set=Option("set"),
            name=name,
            known=", ".join(sorted(allowed)),
        )
    if "cures" not in chosen:  # elsewhere a population means something only beside an init that evolves
        Recipe(**{name: changes[name] for name in ("init", *EVOLUTION_SETTINGS) if name in changes})

    page, output = Page(__name__, language), OutputFolder(out, [_PAGE, _RESULTS], force=force, keep=[_SCRIPT])
    with output, Progress("lab", at_once=True) as bar:
        results = {"changes": _plain(dict(changes)), "experiments": _run(chosen, page, changes, bar)}
        _draw_data(page)
        page.write("lab.html", output.draft / _PAGE, converged=trials.CONVERGED, goal=trials.GOAL, **results)
        write(output.draft / _RESULTS, json.dumps(_finite(results), ensure_ascii=False, allow_nan=False))
        write(output.draft / _SCRIPT, student_script())
    return results


def _run(chosen: dict[str, Experiment], page: Page, changes: Mapping[str, Any], bar: Progress) -> Results:
    """Two experiments run at a time, the longest first, so that one trains while the other compiles or draws."""
    ticks: list[str] = []
    results: Results = {}
    shared_trials: dict[Any, Any] = {}
    threads = max(cores() - (len(chosen) > 1), 1)

    def run(name: str) -> None:
        ticks.append(name)
        own = {key: value for key, value in changes.items() if key in chosen[name].settings}
        results[name] = chosen[name].run(Bench(page, own, partial(ticks.append, name), threads, shared_trials))

    def watch() -> None:
        bar.show(min(len(ticks) / sum(one.sweeps + 1 for one in chosen.values()), 1), "".join(ticks[-1:]))

    with catching_interrupt() as interrupted:
        work_through(sorted(chosen, key=lambda name: -chosen[name].sweeps), run, 2, interrupted, watch)
    if interrupted.is_set():
        raise KeyboardInterrupt
    return {name: _plain(results[name]) for name in chosen}


def _draw_data(page: Page) -> None:
    with page.figure("data", height=2.3) as figure:
        shapes = (6, 1, "radius"), (6, -4, "radius"), (2, -4, "area")
        for axes, (width, distance, sampling) in zip(figure.subplots(1, 3, sharey=True), shapes, strict=True):
            draw_points(axes, *double_moon(1000 if width == 6 else 200, 10, width, distance, sampling=sampling))
            axes.set_title(f"r = 10, w = {width}, d = {distance}")


def _plain(value: Any) -> Any:
    """Without NumPy's types. A timing is a function, which is called only here, when nothing else is running."""
    return json.loads(json.dumps(value, default=lambda one: one() if callable(one) else np.asarray(one).tolist()))


def _finite(value: Any) -> Any:
    """JSON has no infinity and no NaN, so they become null."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
