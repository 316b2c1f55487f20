"""The figure of `halfmoon sweep`."""

from itertools import islice
from pathlib import Path

import numpy as np

from halfmoon.evaluation.comparison import Comparison
from halfmoon.report.page import BLUE, Page, plain

_MOST_SETTINGS, _MOST_DOTS = 30, 200


def draw_ranking(comparison: Comparison, folder: Path, language: str) -> None:
    page = Page("halfmoon.evaluation", language, png=True)
    shown = {label: scores[np.isfinite(scores)] for label, scores in islice(comparison.scores.items(), _MOST_SETTINGS)}
    with page.figure("sweep", height=1 + 0.32 * len(shown)) as figure:
        axes = figure.add_subplot(xlabel=page.say("figure.validation_score", measure=comparison.measure))
        for place, scores in enumerate(shown.values()):
            dots = scores[:_MOST_DOTS]
            axes.plot(dots, place + np.linspace(-0.18, 0.18, len(dots)), ".", color=BLUE, alpha=0.5)
            if len(scores):
                axes.plot([np.median(scores)] * 2, [place - 0.3, place + 0.3], color="black")
        axes.set_yticks(range(len(shown)), [plain(label, 60) for label in shown])
        axes.set_ylim(len(shown) - 0.5, -0.5)
        everything = np.concatenate([*shown.values()])
        if len(everything) and everything.max() > 20 * everything.min() > 0:
            axes.set_xscale("log")
    page.write_figures(folder)
