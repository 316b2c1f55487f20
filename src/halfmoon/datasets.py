"""Generated problems. Each returns inputs (rows, inputs) and targets (rows,)."""

import numpy as np

from halfmoon import checks
from halfmoon.checks import Array
from halfmoon.errors import InputError

MAX_POINTS = 100_000_000


def _two_classes(n: int, seed: int) -> tuple[np.random.Generator, Array]:
    """A generator, and n labels of +1 and -1 in equal shares and random order."""
    rng = np.random.default_rng(checks.whole("seed", seed, 0, checks.LARGEST_SEED))
    return rng, rng.permutation(np.resize([1.0, -1.0], checks.whole("n", n, 1, MAX_POINTS)))


def double_moon(
    n: int = 1000, radius: float = 10, width: float = 6, distance: float = -4, seed: int = 0, sampling: str = "radius"
) -> tuple[Array, Array]:
    """Haykin's two half rings, n points in all.

    The upper moon (+1) is centred on the origin. The lower (-1) is its mirror image, moved right by `radius` and
    down by `distance`. Points are uniform in angle and "radius", as in the lecture, or in "area", as in the report.
    """
    radius, width = checks.number("radius", radius, above=0), checks.number("width", width, at_least=0)
    distance = checks.number("distance", distance)
    if radius < width / 2:
        raise InputError(f"radius must be at least half of width, but {radius:g} < {width:g} / 2")
    power = 1 if checks.choice("sampling", sampling, ("radius", "area")) == "radius" else 2
    rng, t = _two_classes(n, seed)
    r = rng.uniform((radius - width / 2) ** power, (radius + width / 2) ** power, len(t)) ** (1 / power)
    angle = rng.uniform(0, np.pi, len(t))
    lower = t < 0
    return np.column_stack([r * np.cos(angle) + lower * radius, t * r * np.sin(angle) - lower * distance]), t


def sine(n: int = 21, frequency: float = 1, extent: float = 2) -> tuple[Array, Array]:
    """1 + sin(frequency pi p / 4) at n even steps from -extent to extent. The homework has frequency 6."""
    extent = checks.number("extent", extent, above=0)
    p = np.linspace(-extent, extent, checks.whole("n", n, 1, MAX_POINTS))
    return p[:, None], 1 + np.sin(checks.number("frequency", frequency) * np.pi * p / 4)


def xor(n: int = 4, noise: float = 0, seed: int = 0) -> tuple[Array, Array]:
    """The corners (±1, ±1) in turn, with normal noise. The label is +1 where the signs differ, and otherwise -1."""
    rng, _ = _two_classes(n, seed)
    corners = np.resize([[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]], (int(n), 2))
    return corners + rng.normal(0, checks.number("noise", noise, at_least=0), corners.shape), -corners.prod(axis=1)


def two_spirals(n: int = 200, turns: float = 1.5, noise: float = 0, seed: int = 0) -> tuple[Array, Array]:
    """Two interlocked spirals inside the unit circle, labelled +1 and -1, with normal noise."""
    rng, t = _two_classes(n, seed)
    r = np.sqrt(rng.uniform(0.01, 1, len(t)))  # evenly spread along the arms
    angle = 2 * np.pi * checks.number("turns", turns, above=0) * r
    x = (t * r * [np.cos(angle), np.sin(angle)]).T
    return x + rng.normal(0, checks.number("noise", noise, at_least=0), x.shape), t
