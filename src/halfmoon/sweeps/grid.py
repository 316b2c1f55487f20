"""The networks that a sweep is asked for."""

import math
from collections.abc import Iterable, Mapping
from itertools import islice, product
from typing import Any

import numpy as np

from halfmoon import checks
from halfmoon.activations import label
from halfmoon.errors import InputError
from halfmoon.recipe import Recipe, usable_by, usable_with

MAX_SETTINGS = 1_000_000
MAX_NETWORKS = 10_000_000


def _listed(name: str, values: Any, most: int) -> list[Any]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"{name} must be a list of values, such as [{values!r}]")
    listed = list(islice(values, most + 1))
    if not 0 < len(listed) <= most:
        raise InputError(f"{name} must have from 1 to {most:,} values")
    return listed


def shown(value: Any) -> Any:
    """A setting's value as it would be typed in a command."""
    if isinstance(value, tuple):
        return "x".join(str(shown(part)) for part in value) or "none"
    if isinstance(value, str):
        return label(value)
    return "none" if value is None else value


class Grid:
    """Network k has recipe k // len(seeds) and seed k % len(seeds). The last name in `vary` changes fastest."""

    def __init__(self, recipe: Recipe, vary: Mapping[str, Iterable[Any]] | None, seeds: int | Iterable[int]) -> None:
        if not isinstance(vary, Mapping | None):
            raise InputError("vary must map settings to lists of values, such as {'learning_rate': [0.01, 0.1]}")
        axes = {name: _listed(f"vary[{name!r}]", values, MAX_SETTINGS) for name, values in (vary or {}).items()}
        if isinstance(seeds, Iterable):
            given = _listed("seeds", seeds, MAX_NETWORKS)
            self.seeds = np.array([checks.whole("seeds", seed, 0, checks.LARGEST_SEED) for seed in given])
        else:
            self.seeds = np.arange(checks.whole("seeds, to fit in memory,", seeds, 1, MAX_NETWORKS))
        settings = math.prod(map(len, axes.values()))
        if settings > MAX_SETTINGS or settings * len(self.seeds) > MAX_NETWORKS:
            raise InputError(
                f"vary and seeds ask for {settings:,} settings and {settings * len(self.seeds):,} networks; "
                f"to fit in memory the limits are {MAX_SETTINGS:,} and {MAX_NETWORKS:,}"
            )
        self.names = tuple(axes)
        combinations = (dict(zip(axes, values, strict=True)) for values in product(*axes.values()))
        if "optimizer" in axes:  # another axis, such as the rate, may mean nothing to some of them
            combinations = (usable_by(changes["optimizer"], changes) for changes in combinations)
        if "init" in axes:
            combinations = (usable_with(changes["init"], changes) for changes in combinations)
        self.recipes = [recipe.replace(**changes) for changes in combinations]

    def label(self, setting: int) -> str:
        """Such as "hidden=20x10, init=ga"."""
        recipe = self.recipes[setting]
        return ", ".join(f"{name}={shown(getattr(recipe, name))}" for name in self.names) or "all seeds"

    def __len__(self) -> int:
        return len(self.recipes) * len(self.seeds)
