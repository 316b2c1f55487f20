"""A table model that forecasts each step straight from the origin. It has a row for each origin and step ahead."""

from dataclasses import dataclass, replace

import numpy as np

from halfmoon.checks import Array
from halfmoon.dataset.splits import RandomSplitter
from halfmoon.fitting import brief_from
from halfmoon.model import Model
from halfmoon.monitor import Monitor
from halfmoon.narx import Windows
from halfmoon.program import Matrix, affine
from halfmoon.search import Observations, search
from halfmoon.search.candidates import FOLDS
from halfmoon.series.patterns import Pattern
from halfmoon.series.plan import ForecastPlan
from halfmoon.series.record import Signals

AT_STEP, AT_ORIGIN = 0, 1  # periods
_ROWS, _ROWS_PER_VALUE = 40_000, 6  # the most that the search is given
_STRETCHES = 20
_CHUNK_ROWS = 4000


def taps_for(pattern: Pattern, plan: ForecastPlan, known: int, columns: int, rows: int) -> Array:
    """(taps, 3) of column, delay and period. At step h, a tap reads row   t - delay - period (h // period).

    So period 1 counts from the origin, a season finds the same place in the last ones, and 0 counts from t itself.
    """
    is_long, is_pinned = rows > 2000, bool(plan.options.lags)
    recent = set(pattern.lags)
    if not is_pinned:
        recent |= set(range(1, min(min(pattern.seasons, default=1), 24 if is_long else 12) + 1))
    taps = [(0, lag, AT_ORIGIN) for lag in sorted(recent)]
    for season in () if is_pinned else pattern.seasons:
        taps += [(0, k * season, season) for k in range(1, int(np.clip(rows // season // 4, 1, 3)) + 1)]
    for column in range(1, 1 + known):
        taps += [
            (column, delay, AT_STEP) for delay in plan.input_lags((0, 1, 2, 4, 8) if is_long and known <= 8 else (0, 1))
        ]
        if not (is_pinned or plan.options.input_lags):
            taps += [(column, 1, AT_ORIGIN), *((column, season, season) for season in pattern.seasons if is_long)]
    waves_end = 1 + known + 2 * len(pattern.waves)
    taps += [(column, 0, AT_STEP) for column in range(1 + known, waves_end)]
    past_lags = plan.options.lags or ((1, 2, 4, 12) if is_long and columns - waves_end <= 12 else (1, 2))
    taps += [(column, lag, AT_ORIGIN) for column in range(waves_end, columns) for lag in past_lags]
    return np.array(taps)


def read_taps(taps: Array, signals: Signals, rows: Array, steps: Array) -> Array:
    """(rows, taps + 1): the last column is the step."""
    columns, delays, periods = taps.T
    back = delays + periods * (steps[:, None] // np.maximum(periods, 1))
    return np.column_stack([signals.values[rows[:, None] - back, columns], steps])


@dataclass(frozen=True, eq=False)
class Direct:
    """The model sees the target's values less their recent level, and gives the same of the value to come."""

    taps: Array
    has_trend: bool  # if not, it sees the level too
    model: Model

    @property
    def reach(self) -> int:
        return int(self.taps[:, 1].max())

    def step(self, x: Matrix) -> Matrix:
        level, features = features_of(self.taps, self.has_trend, x)
        return level + self.model.formula(features)

    def run(self, signals: Signals, windows: Windows) -> Array:
        parts = windows.lengths.sum() // _CHUNK_ROWS + 1
        chunks = zip(np.array_split(windows.rows(), parts), np.array_split(windows.steps(), parts), strict=True)
        return np.vstack([self.step(read_taps(self.taps, signals, rows, steps)) for rows, steps in chunks])


def features_of(taps: Array, has_trend: bool, x: Matrix) -> tuple[Matrix, Matrix]:
    """The level, and the model's inputs, from what `read_taps` gives."""
    is_target = np.append(taps[:, 0] == 0, False)
    shares = np.append(is_target[:-1] & (taps[:, 2] == AT_ORIGIN), False).astype(float)
    level = affine(x, shares[None] / shares.sum(), np.zeros(1))
    features = [x - level * is_target.astype(float), 1 / np.sqrt(1 + x[:, [len(taps)]])]
    return level, np.hstack(features if has_trend else [*features, level])


def fit_direct(
    taps: Array, has_trend: bool, signals: Signals, windows: Windows, plan: ForecastPlan, monitor: Monitor
) -> Direct:
    """The search's folds are stretches of time, since neighbouring rows share their errors."""
    rows, steps = windows.rows(), windows.steps()
    measured = np.flatnonzero(~np.isnan(signals.truth[rows, 0]))
    count = min(int(_ROWS * min(plan.work, 1.5)), _ROWS_PER_VALUE * len(np.unique(rows)))
    kept = np.sort(np.random.default_rng(plan.seed(0)).permutation(measured)[:count])
    rows, steps = rows[kept], steps[kept]
    level, features = features_of(taps, has_trend, read_taps(taps, signals, rows, steps))
    names = [f"x{k + 1}" for k in range(features.shape[1])]
    stretches = np.unique((rows - rows.min()) * _STRETCHES // (np.ptp(rows) + 1), return_inverse=True)[1]
    folds = RandomSplitter(stretches, np.zeros_like(stretches), plan.options.seed).folds(FOLDS)
    brief = brief_from({"effort": "normal" if plan.work > 1 else "quick", "seed": plan.options.seed} | plan.pinned)
    found = search(Observations.of_arrays(features, signals.truth[rows] - level, names, ["y"]), folds, brief, monitor)
    return Direct(taps, has_trend, replace(found.model, intervals=(), domain=None))
