"""From a table to a model, with everything chosen from the data."""

import sys
import warnings
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from halfmoon.checks import Array
from halfmoon.dataset import Dataset, assign_roles
from halfmoon.dataset.splits import Splitter
from halfmoon.errors import Doubt, InputError, Notice
from halfmoon.messages import Option
from halfmoon.model import Model
from halfmoon.model.schema import Category
from halfmoon.monitor import Monitor, watching
from halfmoon.options import names_in, refuse_unknown, taking
from halfmoon.options.fitting import CLASSIFICATION, Fitting, Roles
from halfmoon.options.reading import Reading
from halfmoon.recipe import Recipe
from halfmoon.search import Brief, Folds, Observations, SearchResult, presets, search
from halfmoon.search.candidates import fold_count
from halfmoon.tables.examples import read_examples

_MOST_PERIODS, _ROWS_IN_PERIOD = 60, 100
_LATEST_SHARE = 0.2


def read_dataset(x: Any, y: Any = None, **options: Any) -> Dataset:
    """Takes the options of `Reading` and `Roles`, and passes over any others."""
    roles = Roles.among(options)
    table, target = read_examples(x, y, Reading.among(options))
    if target is not None and roles.target is not None:
        raise InputError("the targets are already given, so leave out {option}", option=Option("target"))
    if options.get("preset") == "patternnet":
        roles = replace(roles, task=roles.task or CLASSIFICATION)
    return assign_roles(table, roles if target is None else replace(roles, target=target))


def announce(dataset: Dataset, progress: bool | Monitor) -> None:
    """Tell a Python user what was decided. Columns or cells that will not be used are always worth a warning."""
    for notice in dataset.omissions:
        warnings.warn(Notice(notice), stacklevel=3)
    for notice in dataset.notices if progress is True else []:
        if notice not in dataset.omissions:
            print(f"halfmoon: {notice}", file=sys.stderr)


def brief_from(options: dict[str, Any]) -> Brief:
    pinned = {name: options[name] for name in names_in(Recipe) if name in options and name != "time_limit"}
    for name in pinned.keys() & {"optimizer", "loss", "dtype"}:
        pinned[name] = getattr(Recipe(**{name: pinned[name]}), name)  # in its one spelling
    return Brief(Fitting.among(options), pinned)


@dataclass(frozen=True)
class Fitter:
    """Fits any part of a dataset's rows in the same way. Parts are indices into `dataset.rows`."""

    dataset: Dataset
    splitter: Splitter
    brief: Brief

    @classmethod
    def of(cls, dataset: Dataset, options: dict[str, Any]) -> Self:
        brief = brief_from(options)
        return cls(dataset, dataset.splitter(brief.options.seed), brief)

    @property
    def everything(self) -> Array:
        return np.arange(len(self.dataset.rows))

    def observe(self, part: Array) -> Observations:
        observations = Observations.of(self.dataset, part)
        target = observations.target_columns[0]
        if isinstance(target, Category) and np.count_nonzero(target.shares) < 2 and self.dataset.clock:
            problem = "the earlier rows hold only one class of {name!r}"
            raise Doubt(problem, answers=[Option("split_by", "random")], name=target.name)
        return observations

    def _folds(self, part: Array) -> Folds:
        """A few long periods, such as months, hold too little time to choose by. Time then only sets the intervals."""
        splitter, count = self.splitter.within(part), fold_count(len(part), self.brief.options)
        if self.brief.options.preset:
            return Folds([splitter.hold_out(presets.VALIDATION_SHARE)])
        if self.dataset.clock and len(np.unique(splitter.keys)) <= min(_MOST_PERIODS, len(part) / _ROWS_IN_PERIOD):
            shuffled = replace(self.dataset, clock=None).splitter(self.brief.options.seed).within(part)
            return Folds(shuffled.folds(count), splitter.hold_out(_LATEST_SHARE))
        return Folds(splitter.folds(count))

    def fit(self, part: Array, monitor: Monitor, threads: int | None = None) -> SearchResult:
        found = search(self.observe(part), self._folds(part), self.brief, monitor, threads)
        return found._replace(model=replace(found.model, reading=self.dataset.table.reading_used()))


@taking(Roles, Fitting, Reading)
def fit(x: Any, y: Any = None, *, progress: bool | Monitor = True, **options: Any) -> Model:
    """Fit a model to every row that has a target. `evaluate` also scores it.

    `x` is a DataFrame, an array or the path of a file. `y` is the targets' values, or names of columns of `x`.
    Any field of a `Recipe` is fixed at the value given, and the rest are searched.
    """
    refuse_unknown(options, "fit", Roles, Fitting, Reading, Recipe)
    fitter = Fitter.of(read_dataset(x, y, **options), options)
    announce(fitter.dataset, progress)
    with watching(progress, "fitting") as monitor:
        return fitter.fit(fitter.everything, monitor).model
