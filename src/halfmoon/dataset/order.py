"""What the order of undated rows shows: that they are readings in turn, or windows of a few recordings."""

import numpy as np

from halfmoon.checks import Array
from halfmoon.dataset.fields import Field, distinct
from halfmoon.dataset.groups import Grouping
from halfmoon.messages import Message

_FEWEST_ROWS, _SAMPLE = 100, 5000
_MANY_LEVELS = 20
_MOST_INPUTS = 50
_SHORTEST_RECORDING = 5  # rows
_SETTING_NOISE = 0.1  # of its standard deviation
_FEWEST_SPELLS, _LAG = 3, 4


def _measured(inputs: list[Field], rows: Array) -> list[Field]:
    """A counter shows nothing."""
    numbers = (field for field in inputs if field.kind == "number")
    varied = [field for field in numbers if len(distinct(field.values[rows])) > _MANY_LEVELS]
    return [field for field in varied if (np.diff(field.values[rows]) < 0).any()]


def _jitters(values: Array) -> bool:
    """Whether it often turns back, as noise does. A sweep or a sorted column does so only when it starts again."""
    steps = np.diff(values[~np.isnan(values)])
    signs = np.sign(steps[steps != 0])
    return bool(np.count_nonzero(np.diff(signs)) >= max(0.3 * len(signs), 10))


def _follows_on(values: Array) -> bool:
    """Whether the last value is a better guess than the mean."""
    values = values[~np.isnan(values)]
    return len(values) > 1 and bool(np.abs(np.diff(values)).mean() < np.abs(values - values.mean()).mean())


def _wanders(values: Array) -> bool:
    """Whether it gets further the more rows pass."""
    values = values[~np.isnan(values)]
    near, further, far = (np.quantile(np.abs(values[lag:] - values[:-lag]), 0.7) for lag in (1, 4, 16))
    return bool(0 < near < 0.8 * further and further < 0.9 * far) and _jitters(values)


def is_logged(inputs: list[Field], targets: list[Field], rows: Array) -> bool:
    """Whether most measurements wander, and a target is like its last."""
    first = rows[:_SAMPLE]
    if len(first) < _FEWEST_ROWS or not any(_follows_on(target.values[first]) for target in targets):
        return False
    measured = _measured(inputs, first)
    return sum(_wanders(field.values[first]) for field in measured) > 0.6 * len(measured)


def _changes(field: Field, rows: Array) -> Array:
    """Whether each row's value is a new setting, and not the last one read again."""
    values = np.nan_to_num(field.values[rows])
    return np.asarray(np.abs(np.diff(values)) > (0 if field.labels else _SETTING_NOISE * values.std()))


def _lags_behind(y: Array, is_change: Array) -> bool:
    """Whether it goes on moving while the settings are held, and does not leap when they change, as replicates do."""
    spells, steps = np.r_[0, is_change.cumsum()], np.diff(y)
    is_long = spells[_LAG:] == spells[:-_LAG]
    if np.count_nonzero(is_long) < _FEWEST_ROWS / 4 or min(np.mean(steps > 0), np.mean(steps < 0)) < 0.1:
        return False
    near, far = np.abs(steps[~is_change]).mean(), np.abs(y[_LAG:] - y[:-_LAG])[is_long].mean()
    return bool(far > 1.3 * near and np.abs(steps[is_change]).mean() < 2.5 * near)


def is_step_test(inputs: list[Field], targets: list[Field], rows: Array) -> bool:
    """Whether settings are held for a spell each, and a target lags behind them. No other input may be swept."""
    first = rows[np.all([target.present[rows] for target in targets], axis=0)][:_SAMPLE]
    if len(first) < _FEWEST_ROWS / 2 or targets[0].labels or len(inputs) > _MOST_INPUTS:
        return False
    if not any(_follows_on(target.values[first]) for target in targets):
        return False
    changes = {field: _changes(field, first) for field in inputs}
    held = [field for field, marks in changes.items() if _FEWEST_SPELLS <= marks.sum() <= len(first) / (_LAG + 1)]
    if not held or not all(field in held or _jitters(field.values[first]) for field in inputs):
        return False
    is_change = np.any([changes[field] for field in held], axis=0)
    return any(_lags_behind(target.values[first], is_change) for target in targets)


def recordings(inputs: list[Field], target: Field, rows: Array) -> Grouping | None:
    """Stretches within the runs of a class, if rows are far more like their neighbours than like their class."""
    classes = target.values[rows]
    if not target.labels or len(rows) < _FEWEST_ROWS or np.mean(np.diff(classes) == 0) < 0.8:
        return None
    measured = [field for field in _measured(inputs, rows[:_SAMPLE]) if field.present[rows].all()][:_MOST_INPUTS]
    if len(measured) < 3 or not all(_jitters(field.values[rows]) for field in measured):
        return None
    x = np.column_stack([field.values[rows] for field in measured]).argsort(axis=0).argsort(axis=0).astype(float)
    for code in np.unique(classes):
        x[classes == code] -= x[classes == code].mean(axis=0)
    noise = np.square(np.diff(x, axis=0)).mean(axis=0) / 2
    if np.median(noise / x.var(axis=0)) > 0.6:
        return None
    from sklearn.tree import DecisionTreeRegressor

    # A cut must explain more than chance would among this many inputs and places.
    least_gain = len(measured) + 4 * np.sqrt(2 * len(measured)) + 4 * np.log(len(rows))
    tree = DecisionTreeRegressor(min_samples_leaf=_SHORTEST_RECORDING, min_impurity_decrease=least_gain / x.size)
    places = np.arange(len(rows))[:, None]
    stretches = tree.fit(places, x / np.sqrt(noise)).apply(places)
    groups = np.r_[0, np.cumsum((np.diff(stretches) != 0) | (np.diff(classes) != 0))]
    if any(len(np.unique(groups[classes == code])) < 2 for code in np.unique(classes)):
        return None
    notice = "the rows come in stretches that are alike, as from recordings; each stays on one side ({count:,} groups)"
    return Grouping(groups, Message(notice, count=groups.max() + 1))
