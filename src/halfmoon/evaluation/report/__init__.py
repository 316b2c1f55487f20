"""The report of an `Evaluation`. Each module gives charts: a drawing, with its caption and its numbers.

chart                what a chart is
quantities, classes  the predictions beside the truth
inputs, surfaces     importance and response curves; two inputs together; `marks` is what they share
training             learning curves
"""

from functools import partial
from pathlib import Path

from matplotlib.axes import Axes

from halfmoon.display import Drawing
from halfmoon.evaluation import account
from halfmoon.evaluation.report import classes, inputs, quantities, training
from halfmoon.evaluation.report.chart import Chart, Say
from halfmoon.evaluation.result import Evaluation
from halfmoon.messages import Message, Spelling, amount
from halfmoon.model.heads import Classes
from halfmoon.monitor import Monitor
from halfmoon.recipe import Recipe
from halfmoon.report.labels import tidy_ticks
from halfmoon.report.page import Page

MOST_TARGETS = 12  # in figures; the tables have them all
MOST_RANKED = 50  # in the table of importances; its CSV has them all


def _words(page: Page, evaluation: Evaluation) -> Say:
    """{which} names the rows that were scored."""
    return partial(page.say, which=page.say("given.which" if evaluation.is_given else "page.which"))


def write_report(evaluation: Evaluation, path: Path, language: str, spell: Spelling, monitor: Monitor) -> None:
    page = Page("halfmoon.evaluation", language, png=True)
    say, targets = _words(page, evaluation), evaluation.model.targets[:MOST_TARGETS]
    scores = classes.charts if isinstance(evaluation.model.head, Classes) else quantities.charts
    sections = {"importance": inputs.importance(evaluation, say), "training": training.charts(evaluation, say)}
    for k in range(len(targets)):
        sections[f"scores_{k}"], sections[f"effects_{k}"] = (
            one(evaluation, say, k) for one in (scores, inputs.effects)
        )
    captions: dict[str, dict[str, str]] = {section: {} for section in sections}
    for done, (section, charts) in enumerate(sections.items()):
        for chart in charts:
            monitor.show(done / len(sections), Message("drawing the figures"))
            captions[section][chart.name] = chart.caption
            _keep(page, chart)
    helpers = {"account": account, "amount": amount, "Recipe": Recipe, "worded": partial(_worded, language, spell)}
    limits = {"targets": MOST_TARGETS, "ranked": MOST_RANKED}
    page.write("fit.html", path, e=evaluation, captions=captions, limits=limits, **helpers)


def _worded(language: str, spell: Spelling, message: Message) -> str:
    return message.worded(language, spell)


def _keep(page: Page, chart: Chart) -> None:
    with page.figure(chart.name, *chart.inches, simple=True) as figure:
        down = -(-chart.panels // chart.across)
        panels = figure.subplots(down, chart.across, sharey=chart.shares_height, squeeze=False).ravel()
        for spare in panels[chart.panels :]:
            spare.remove()
        chart.draw(*panels[: chart.panels])
    for ending, frame in chart.tables.items():
        page.data(chart.name + ending, frame)


def drawings(evaluation: Evaluation) -> dict[str, Drawing]:
    """For a notebook: the main chart of the first target, and the importances."""
    say = _words(Page("halfmoon.evaluation", "en"), evaluation)
    if isinstance(evaluation.model.head, Classes):
        main = classes.confusion(evaluation, say)
    else:
        main = quantities.scatter(evaluation, say, 0, ["test"])
    charts = [main, *inputs.importance(evaluation, say)]
    return {chart.name.removesuffix("_1"): partial(_draw_tidily, chart) for chart in charts}


def _draw_tidily(chart: Chart, axes: Axes) -> None:
    chart.draw(axes)
    tidy_ticks(axes)
