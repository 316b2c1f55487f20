"""The lags that matter: how far the next value moves when one earlier value is nudged."""

import numpy as np
import pandas as pd

from halfmoon.narx import Windows
from halfmoon.series.direct import Direct
from halfmoon.series.predictor import Predictor
from halfmoon.series.record import Record, Signals
from halfmoon.series.recurrent import WARM_UP

_ORIGINS, _MOST_TAPS = 16, 150
_LATENT_MEMORY = 30  # delays of each input that are tried on a model with latent states
_NUDGE = 0.1  # standard deviations


def _taps(predictor: Predictor, columns: int) -> set[tuple[int, int]]:
    """The columns and delays that it reads. Of exponential smoothing's long tail, only the lags of the pattern."""
    targets = len(predictor.targets)
    taps = {(column, lag) for column in range(targets) for lag in predictor.pattern.lags}
    for member in predictor.members.values():
        if isinstance(member, Direct):
            taps |= {(column, delay) for column, delay, _ in member.taps.tolist()}
            continue
        for model in member.models:
            is_input = model.columns >= targets
            taps |= set(zip(model.columns[is_input].tolist(), model.delays[is_input].tolist(), strict=True))
            if model.latents:
                taps |= {(column, delay) for column in range(targets, columns) for delay in range(_LATENT_MEMORY)}
    return taps


def influences(predictor: Predictor, record: Record, names: list[str]) -> list[pd.DataFrame]:
    """For each of its targets: column, lag and influence, in standard deviations of each, the greatest first."""
    signals, labels = predictor.signals(record), [names[c] for c in predictor.columns(record)]
    first_wave = len(predictor.targets) + record.known
    labels[first_wave:first_wave] = [""] * (2 * len(predictor.pattern.waves))
    taps = [(column, lag) for column, lag in _taps(predictor, len(labels)) if labels[column]]
    taps = sorted(taps, key=lambda tap: (tap[0] >= len(predictor.targets), tap[1], tap[0]))[:_MOST_TAPS]

    # Each origin gets its own copy of its past, so that a nudge reaches no other.
    past = WARM_UP + max(predictor.reach, *(lag for _, lag in taps))
    origins = signals.places[np.linspace(len(record) // 2, len(record) - 1, _ORIGINS).astype(int)]
    rows = np.maximum(Windows(origins - past, np.full(_ORIGINS, past + 1)).rows(), 0)
    starts = past + (past + 1) * np.arange(_ORIGINS)
    copies = Signals(signals.values[rows], signals.truth[rows], np.zeros_like(rows), rows)
    windows = Windows(starts, np.ones_like(starts))
    plain, moves = predictor.run(copies, windows), []
    for column, lag in taps:
        copies.values[starts - lag, column] += _NUDGE
        moves.append(np.abs(predictor.run(copies, windows) - plain).mean(axis=0) / _NUDGE)
        copies.values[starts - lag, column] -= _NUDGE
    frame = pd.DataFrame([(labels[column], lag) for column, lag in taps], columns=["column", "lag"])
    frames = (frame.assign(influence=one) for one in np.array(moves).T)
    return [one.sort_values("influence", ascending=False, ignore_index=True) for one in frames]
