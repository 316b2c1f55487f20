"""What every experiment is given: the page to draw on, and the settings that a student has changed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from halfmoon import checks
from halfmoon.errors import InputError
from halfmoon.recipe import FIELDS, Recipe, usable_with
from halfmoon.report.page import Page
from halfmoon.sweeps import Sweep, sweep
from halfmoon.training import Run, train

Results = dict[str, Any]

SEEDS = 36  # the fewest whose 95% interval for a share of 0 stays under 10%, with one to spare


@dataclass
class Bench:
    page: Page
    changes: Mapping[str, Any]
    tick: Callable[[], None]  # called after each sweep, for the progress bar
    threads: int
    trials: dict[Any, Any] = field(default_factory=dict)  # the studies share some settings

    @property
    def seed(self) -> int:
        return checks.whole("seed", self.changes.get("seed", 0), 0)

    @property
    def seeds(self) -> range:
        return range(self.seed, self.seed + checks.whole("seeds", self.changes.get("seeds", SEEDS), 2, 10_000))

    def settings(self, **defaults: Any) -> dict[str, Any]:
        return {name: self.changes.get(name, value) for name, value in defaults.items()}

    def recipe(self, **defaults: Any) -> Recipe:
        """The text's recipe with the student's changes. Another optimizer brings its own rate and batches."""
        if self.changes.get("optimizer", "sgd") != "sgd":
            defaults = {name: value for name, value in defaults.items() if "learning_rate" not in name}
            defaults.pop("batch_size", None)
        settings = defaults | {name: value for name, value in self.changes.items() if name in FIELDS}
        recipe = Recipe(**usable_with(settings.get("init", Recipe.init), settings))
        if recipe.loss not in ("squared", defaults.get("loss")):
            raise InputError("the lab's experiments measure squared error, so loss cannot be changed")
        return recipe

    def train(self, *arguments: Any, **options: Any) -> Run:
        options.setdefault("seed", self.seed)
        run = train(*arguments, threads=self.threads, progress=False, **options)
        if run.stop_reason == "interrupted":
            raise KeyboardInterrupt
        return run

    def timing(self, *arguments: Any, **options: Any) -> Callable[[], float]:
        """The seconds of a run, to be measured once all the experiments are done. The first may compile."""
        return lambda: min(self.train(*arguments, **options).seconds for _ in range(2))

    def sweep(self, *arguments: Any, count: int | None = None, **options: Any) -> Sweep:
        seeds = range(self.seed, self.seed + count) if count else self.seeds
        result = sweep(*arguments, seeds=seeds, threads=self.threads, progress=False, **options)
        if "interrupted" in result.stop_reasons:
            raise KeyboardInterrupt
        self.tick()
        return result
