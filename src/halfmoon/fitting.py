"""From a table to a model, with everything chosen from the data."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from halfmoon import checks, search
from halfmoon.activations import ACTIVATIONS
from halfmoon.checks import Array
from halfmoon.errors import InputError
from halfmoon.model import Model, error_levels
from halfmoon.model.encoder import Encoder
from halfmoon.network import Network
from halfmoon.options.reading import Reading
from halfmoon.recipe import FIELDS, activation_name
from halfmoon.search.candidates import EFFORTS
from halfmoon.search.trainer import Problem
from halfmoon.tables import examples
from halfmoon.tables.reading import as_table
from halfmoon.tables.roles import CLASSIFICATION, Dataset, assign_roles
from halfmoon.tables.splits import Splitter
from halfmoon.tables.table import Table

READING_OPTIONS = {"task", "ignore", "categorical", *Reading.__dataclass_fields__}


def read_dataset(
    x: Any, y: Any = None, task: str | None = None, ignore: Any = None, categorical: Any = None, **reading: Any
) -> Dataset:
    """`y` is the targets' values, or names or numbers of columns of `x`; by default its last column."""
    table = as_table(x, Reading(**reading))
    listed = isinstance(y, list | tuple | pd.Index) and all(isinstance(name, str) for name in y)
    if not (y is None or np.isscalar(y) or (listed and (len(y) != len(table) or set(y) <= set(table.names)))):
        table = joined(table, y)
        y = table.names[-table.joined :]
    return assign_roles(table, y, task, ignore, categorical)


def joined(table: Table, y: Any) -> Table:
    """The table with the targets' values beside it, row by row."""
    return examples.joined(table, as_table(y, name="y"))


class Fitted(NamedTuple):
    model: Model
    found: search.Found
    rows: Array  # of the table


@dataclass(frozen=True)
class Fitter:
    """Fits any part of a dataset's rows, by the same wishes. Parts are indices into `dataset.rows`."""

    dataset: Dataset
    splitter: Splitter
    wishes: search.Wishes
    class_weight: str | None
    preset: str | None

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        *,
        seed: int = 0,
        effort: str = "normal",
        time_limit: float | None = None,
        single: bool = False,
        preset: str | None = None,
        class_weight: str | None = None,
        split_by: str = "time",
        progress: bool = True,
        **pinned: Any,
    ) -> "Fitter":
        for name in pinned.keys() - FIELDS.keys():
            raise InputError(f"{name!r} is not an option of fit, nor one of the settings {', '.join(FIELDS)}")
        if "optimizer" in pinned:
            pinned["optimizer"] = str(pinned["optimizer"]).lower()
        if pinned.get("loss") == "poisson":
            raise InputError("fit scales its targets, so it cannot use loss poisson; use train or MLPRegressor")
        if dataset.task == CLASSIFICATION:
            two = len(dataset.targets[0].labels or []) == 2
            loss = "binary_cross_entropy" if two else "softmax_cross_entropy"
            pinned = (
                pinned | {"loss": loss}
                if pinned.get("loss") in (None, "softmax_cross_entropy")
                else {"output": "sigmoid"} | pinned
            )
        elif class_weight or pinned.get("loss", "squared") != "squared":
            raise InputError(
                f"{'class_weight' if class_weight else 'that loss'} is for classes, and the target is a quantity"
            )
        seed = checks.whole("seed", seed, 0, checks.LARGEST_SEED)
        time_limit = None if time_limit is None else checks.number("time_limit", time_limit, above=0)
        wishes = search.Wishes(pinned, seed, checks.choice("effort", effort, EFFORTS), time_limit, single, progress)
        splitter = Splitter.of(dataset, seed, checks.choice("split_by", split_by, ("time", "random")) == "time")
        class_weight = class_weight and checks.choice("class_weight", class_weight, ["balanced"])
        return cls(dataset, splitter, wishes, class_weight, preset and checks.choice("preset", preset, ["fitnet"]))

    def prepare(self, part: Array) -> tuple[Encoder, Problem]:
        """Everything that is learned about scales and categories comes from these rows alone."""
        pinned, rows = self.wishes.pinned, self.dataset.rows[part]
        span = target_span = (-1.0, 1.0) if self.preset else None
        if pinned.get("output") and self.dataset.task != CLASSIFICATION:
            _, _, low, high, _ = ACTIVATIONS[activation_name("output", pinned["output"])]
            target_span = (low + 0.1, min(high, low + 3) - 0.1) if np.isfinite(low) else span  # within its reach
        encoder = Encoder.learn(self.dataset, rows, span, target_span)
        x, t = encoder.examples(self.dataset, rows, float if self.preset or "dtype" in pinned else np.float32)
        return encoder, Problem(x, t, self.weights(part))

    def weights(self, part: Array) -> Array | None:
        classes = self.splitter.classes[part]
        return 1 / np.bincount(classes)[classes] if self.class_weight else None

    def wishes_for(self, problem: Problem) -> search.Wishes:
        if (
            problem.t.shape[1] == 1 and self.wishes.pinned.get("loss") == "softmax_cross_entropy"
        ):  # a part with 2 classes
            return replace(self.wishes, pinned=self.wishes.pinned | {"loss": "binary_cross_entropy"})
        return self.wishes

    def fit(self, part: Array) -> Fitted:
        encoder, problem = self.prepare(part)
        choose = search.fitnet if self.preset else search.search
        found = choose(problem, self.splitter.within(part), self.wishes_for(problem))
        errors = error_levels(encoder, found.outputs, problem.t[found.held_out])
        return Fitted(
            Model(encoder, _in_float64(found.networks), errors, found.summary), found, self.dataset.rows[part]
        )

    def refit(self, earlier: Fitted, part: Array) -> Model | None:
        """The earlier choice of recipes on more rows. None if it cannot be had."""
        encoder, problem = self.prepare(part)
        wishes = self.wishes_for(problem)
        plan = [recipe.replace(loss=wishes.pinned.get("loss", recipe.loss)) for recipe in earlier.found.plan]
        networks = search.retrain(problem, self.splitter.within(part), plan, wishes) if plan else []
        return replace(earlier.model, encoder=encoder, networks=_in_float64(networks)) if networks else None


def _in_float64(networks: list[Network]) -> list[Network]:
    return [Network([w.astype(float) for w in one.weights], one.biases, one.activations) for one in networks]


def fitter_for(x: Any, y: Any, options: dict[str, Any]) -> Fitter:
    """Sorts `options` into those for reading the data and those for fitting it."""
    dataset = read_dataset(x, y, **{name: value for name, value in options.items() if name in READING_OPTIONS})
    return Fitter.of(dataset, **{name: value for name, value in options.items() if name not in READING_OPTIONS})


def fit(x: Any, y: Any = None, **options: Any) -> Model:
    """Fit a model to every row that has a target. `evaluate` also holds rows out and scores it.

    `x` is a DataFrame, an array or the path of a file. `y` is the targets' values, or names of columns of `x`.

    task           "regression" or "classification", where the targets leave a doubt
    seed           the same data and seed give the same model
    effort         "quick", "normal" or "thorough"; `time_limit` caps it in seconds
    single         one small network in place of a committee
    preset         "fitnet" does what MATLAB does by default
    class_weight   "balanced" makes every class count equally
    ignore, categorical        columns to leave out, and columns of numbers that are labels
    any field of a Recipe      is pinned, and the rest is searched

    `docs/fit.md` lists the options for reading files.
    """
    fitter = fitter_for(x, y, options)
    return fitter.fit(np.arange(len(fitter.dataset.rows))).model
