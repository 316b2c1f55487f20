"""The figures of `halfmoon sweep`."""

from pathlib import Path

import numpy as np
import pandas as pd

from halfmoon.checks import Array
from halfmoon.curves import draw_band, fit_scale, quartiles
from halfmoon.evaluation.comparison import Comparison
from halfmoon.messages import Message
from halfmoon.report.page import BLUE, Page, plain

_MOST_SETTINGS, _MOST_DOTS, _MOST_CURVES = 30, 200, 8


def draw_ranking(comparison: Comparison, folder: Path, language: str) -> None:
    page = Page("halfmoon.evaluation", language, png=True)
    ranked = comparison.ranking.index.tolist()
    shown = {k: comparison.scores[k][np.isfinite(comparison.scores[k])] for k in ranked[:_MOST_SETTINGS]}
    with page.figure("sweep", height=1 + 0.32 * len(shown)) as figure:
        axes = figure.add_subplot(xlabel=page.say("figure.validation_score", measure=comparison.measure))
        for place, scores in enumerate(shown.values()):
            dots = scores[:_MOST_DOTS]
            axes.plot(dots, place + np.linspace(-0.18, 0.18, len(dots)), ".", color=BLUE, alpha=0.5)
            if len(scores):
                axes.plot([np.median(scores)] * 2, [place - 0.3, place + 0.3], color="black")
        axes.set_yticks(range(len(shown)), [plain(comparison.labels[k], 60) for k in shown])
        axes.set_ylim(len(shown) - 0.5, -0.5)
        everything = np.concatenate([*shown.values()])
        if len(everything) and everything.max() > 20 * everything.min() > 0:
            axes.set_xscale("log")
    if evolved := [k for k in ranked if k in comparison.fitness][:_MOST_CURVES]:
        with page.figure("fitness", 6, 3.2) as figure:
            measure = Message("best fitness (training loss):\nmedian and quartiles of the seeds")
            axes = figure.add_subplot(xlabel=Message("generation").worded(language), ylabel=measure.worded(language))
            for k in evolved:
                band = _band(comparison.fitness[k])
                draw_band(axes, np.arange(band.shape[1]) + 1, band, label=plain(comparison.labels[k], 60))
            fit_scale(axes)
            axes.legend()
    page.write_figures(folder)


def _band(fitness: Array) -> Array:
    """The quartiles by generation. A search that stopped early keeps its last."""
    reached = ~np.isnan(fitness)
    return quartiles(np.fmin.accumulate(fitness[reached[:, 0]][:, reached.any(axis=0)], axis=1))


def fitness_table(comparison: Comparison) -> pd.DataFrame:
    """The numbers behind the figure of the best fitness."""
    rows = [
        (comparison.labels[k], generation, middle, low, high)
        for k, fitness in comparison.fitness.items()
        for generation, (low, middle, high) in enumerate(_band(fitness).T, 1)
    ]
    return pd.DataFrame(rows, columns=["setting", "generation", "median", "q1", "q3"])
