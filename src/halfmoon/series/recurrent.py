"""NARX models of a given structure: how they start, how they are trained, and their median."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from halfmoon.checks import Array
from halfmoon.narx import Narx, Windows
from halfmoon.recipe import Recipe
from halfmoon.series.record import Signals
from halfmoon.training.free_run import Form, FreeRun

WARM_UP = 500  # the most rows before an origin through which latent states are run
_SETTLING = 50  # rows after which they are taken to have found their values
_SAMPLE_ROWS = 20_000


@dataclass(frozen=True)
class Structure:
    lags: tuple[int, ...]  # of the targets
    inputs: tuple[tuple[int, ...], ...]  # the delays of each column after the targets
    recipe: Recipe = field(default_factory=lambda: Recipe(hidden=()))
    latent_lags: int = 0  # how many of its last values a latent state feeds back; there is one for each target
    relative: bool = False  # it sees only how the targets differ from their latest values
    affine: bool = False  # the inputs take only the linear path, as a force does
    floor: float = 1e-2  # a direction with less variance than this is not magnified any further
    decay: float = 1.0  # of the network's weights; see FreeRun.descend
    ridge: float = 1e-3  # the same for the linear path

    def taps(self, targets: int) -> tuple[Array, Array]:
        """The columns and delays of its inputs."""
        taps = [(column, lag) for column in range(targets) for lag in self.lags]
        taps += [(column, lag + 1) for column in range(-targets, 0) for lag in range(self.latent_lags)]
        taps += [(targets + c, delay) for c, delays in enumerate(self.inputs) for delay in delays]
        columns, delays = np.array(taps, int).T
        return columns, delays


class Stage(NamedTuple):
    windows: Windows
    epochs: int
    decay: float = 1.0  # times the structure's


def form_of(structure: Structure, signals: Signals, rows: Array, seed: int) -> Form:
    """Its base is a ridge regression one step ahead on these rows, and random resonances for the latent states."""
    targets = signals.truth.shape[1]
    columns, delays = structure.taps(targets)
    rows = rows[~np.isnan(signals.truth[rows]).all(axis=1)]
    rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), _SAMPLE_ROWS)).astype(int)]
    x, y = signals.values[rows[:, None] - delays, columns], signals.values[rows, :targets]
    outputs = targets * (2 if structure.latent_lags else 1)
    linear, offsets, spread = np.zeros((outputs, len(columns))), np.zeros(outputs), np.full(outputs, 0.3)
    if structure.latent_lags:
        random = np.random.default_rng(seed)
        for latent in range(-targets, 0):
            linear[latent], states = _resonance(columns, delays, latent, targets, signals.values, rows, random)
            x[:, columns == latent] = states
            spread[latent] *= np.abs(linear[latent, columns >= 0]).sum()
            linear[latent + targets, (columns == latent + targets) & (delays == 1)] = 0.5
        return Form(Narx(columns, delays, linear, offsets), _basis(structure, x, columns, 0), spread, structure.recipe)

    anchored = targets if structure.relative else 0
    for target in range(anchored):
        linear[target, np.argmax(columns == target)] = 1
    basis = _basis(structure, x, columns, anchored)
    z, changes = np.column_stack([x @ basis.T, np.ones(len(x))]), y - x @ linear.T
    weights = np.linalg.solve(z.T @ z + structure.ridge * np.eye(z.shape[1]), z.T @ changes).T
    spread = np.sqrt(np.square(changes - z @ weights.T).mean(axis=0)) + 1e-9
    base = Narx(columns, delays, linear + weights[:, :-1] @ basis, weights[:, -1])
    seen = max(len(basis) - int((columns >= targets).sum()), 1) if structure.affine else None
    return Form(base, basis, spread, structure.recipe, seen)


def _resonance(
    columns: Array, delays: Array, latent: int, targets: int, values: Array, rows: Array, random: np.random.Generator
) -> tuple[Array, Array]:
    """The weights of a stable filter of the inputs whose output has unit variance, and that output at its delays."""
    from scipy.signal import lfilter

    radius, angle = 1 - 10 ** random.uniform(-1.7, -0.4), 1.2 * random.uniform() ** 2
    feedback = [2 * radius * np.cos(angle), -(radius**2)] if (columns == latent).sum() > 1 else [radius]
    inputs, firsts = np.unique(columns, return_index=True)
    firsts = firsts[inputs >= targets]
    mixture = random.normal(size=len(firsts))
    states = lfilter([1], [1, *np.negative(feedback)], values[: rows[-1] + 1, columns[firsts]] @ mixture)
    gain = 1 / (np.sqrt(np.square(states[rows]).mean()) + 1e-9)
    weights = np.zeros(len(columns))
    weights[np.flatnonzero(columns == latent)[:2]], weights[firsts] = feedback, gain * mixture
    return weights, gain * states[rows[:, None] - delays[columns == latent]]


def _basis(structure: Structure, x: Array, columns: Array, anchored: int) -> Array:
    """For each signal: its latest value, what the one before adds to that, and so on, each with unit variance."""
    blocks = []
    for column in dict.fromkeys(columns):
        block = np.eye(len(columns))[columns == column]
        if 0 <= column < anchored:
            block = block[1:] - block[0]
        parts = x @ block.T
        floor = structure.floor * (min(np.square(parts).mean(), 1) + 1e-9 if parts.size and column < anchored else 1)
        covariance = parts.T @ parts / len(parts) + floor * np.eye(len(block))
        blocks.append(np.linalg.solve(np.linalg.cholesky(covariance), block))
    return np.vstack(blocks)


def train(
    structure: Structure, form: Form, point: Array, signals: Signals, stages: list[Stage], look_in: Callable[[], object]
) -> Array:
    """The parameters after each stage in turn."""
    decay = np.full(form.size, structure.decay)
    decay[: np.prod(form.shapes[0])] = structure.ridge
    points = [point]
    for windows, epochs, share in stages:
        settling = min(int(windows.lengths.max()) // 20, _SETTLING) if structure.latent_lags else 0
        run = FreeRun(form, signals.values, signals.truth, windows, settling)
        start = min(points, key=run.loss) if len(points) > 1 else point  # short windows may leave long runs unstable
        points.append(run.descend(start, epochs, decay * share, look_in))
    return points[-1]


def run_free(model: Narx, signals: Signals, windows: Windows) -> Array:
    """Latent states need the rows before each window, so a model that has them starts earlier."""
    if not model.latents:
        return model.run(signals.values, windows)
    leads = np.minimum(windows.starts - signals.firsts[windows.starts] - 1, WARM_UP)
    longer = Windows(windows.starts - leads, windows.lengths + leads)
    return model.run(signals.values, longer)[longer.steps() >= np.repeat(leads, longer.lengths)]


@dataclass(frozen=True, eq=False)
class Recurrent:
    """The median of some models' free runs, so that one which strays on new inputs is outvoted."""

    models: tuple[Narx, ...]

    @property
    def reach(self) -> int:
        """How many of the last rows it needs."""
        return max(max(int(model.delays.max()), _SETTLING if model.latents else 0) for model in self.models)

    def run(self, signals: Signals, windows: Windows) -> Array:
        runs = [np.nan_to_num(run_free(model, signals, windows), nan=np.inf).clip(-1e30, 1e30) for model in self.models]
        return np.asarray(np.median(runs, axis=0))
