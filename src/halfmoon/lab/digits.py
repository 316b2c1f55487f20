"""Handwritten digits: a 64-30-10 network, its mistakes, and what its hidden neurons respond to."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, LinearSegmentedColormap
from matplotlib.figure import Figure

from halfmoon.checks import Array
from halfmoon.curves import draw_curves
from halfmoon.lab.bench import Bench, Results
from halfmoon.lab.lecture import summary
from halfmoon.report.page import BLUE, ORANGE, Page

_COLUMNS, _MOST_IMAGES = 10, 60
_SIGNED = LinearSegmentedColormap.from_list("signed", [ORANGE, "white", BLUE])


def _draw_confusion(page: Page, axes: Axes, confusion: Array) -> None:
    axes.imshow(np.sqrt(confusion), "Blues", vmax=1.6 * np.sqrt(confusion.max()))
    for (truth, answer), count in np.ndenumerate(confusion):
        if count:
            axes.text(answer, truth, str(count), ha="center", va="center", fontsize=8)
    axes.set(xticks=range(10), yticks=range(10), xlabel=page.say("figure.answer"), ylabel=page.say("figure.digit"))


def _draw_images(
    figure: Figure, images: Array, titles: list[str], colours: Colormap | str, span: tuple[float, float]
) -> None:
    """On one pair of axes, which draws far sooner than a pair for each."""
    lines = -(-len(images) // _COLUMNS)
    figure.set_size_inches(8, 0.95 * lines)
    sheet = np.full((12 * lines, 10 * _COLUMNS), np.nan)
    axes = figure.add_subplot()
    for k, (image, title) in enumerate(zip(images, titles, strict=True)):
        top, left = 12 * (k // _COLUMNS) + 3, 10 * (k % _COLUMNS) + 1
        sheet[top : top + 8, left : left + 8] = image.reshape(8, 8)
        axes.text(left + 3.5, top - 1.2, title, ha="center")
        axes.plot(left - 0.5 + np.array([0, 8, 8, 0, 0]), top - 0.5 + np.array([0, 0, 8, 8, 0]), "#999999", lw=0.5)
    axes.imshow(sheet, colours, vmin=span[0], vmax=span[1], interpolation="nearest")
    axes.set_axis_off()


def digits(bench: Bench) -> Results:
    from sklearn.datasets import load_digits

    pixels, labels = load_digits(return_X_y=True)
    x, t, page = pixels / 16, np.eye(10)[labels], bench.page
    order = np.random.default_rng(bench.seed).permutation(len(x))
    test, validation, training = np.split(order, [len(x) // 5, 2 * (len(x) // 5)])
    loss = "squared" if "output" in bench.changes else "softmax_cross_entropy"
    recipe = bench.recipe(
        hidden=[30], activation="sigmoid", loss=loss, learning_rate=0.5, batch_size=16, epochs=50, dtype="float32"
    )
    examples, held_out = (x[training], t[training], recipe), (x[validation], t[validation])
    run, many = bench.train(*examples, validation=held_out, accuracy=True), bench.sweep(*examples, validation=held_out)
    others = np.array([(many.network(k).classify(x[test]) == labels[test]).mean() for k in range(len(many))])

    answers, confusion = run.network.classify(x[test]), np.zeros((10, 10), int)
    np.add.at(confusion, (labels[test], answers), 1)
    wrong = answers != labels[test]
    mistakes = [
        {"image": image, "digit": labels[image], "answer": answer}
        for image, answer in zip(test[wrong], answers[wrong], strict=True)
    ]
    with page.figure("digits", height=3.3) as figure:
        left, right = figure.subplots(1, 2, width_ratios=[4, 3])
        curves = {"training": run.accuracies, "validation": run.validation_accuracies}
        named = {page.say(f"figure.{name}"): curve for name, curve in curves.items()}
        draw_curves(left, named, page.say("figure.epoch"), page.say("figure.accuracy"))
        _draw_confusion(page, right, confusion)
    if shown := mistakes[:_MOST_IMAGES]:
        with page.figure("digits_mistakes") as figure:
            titles = [f"{one['digit']} → {one['answer']}" for one in shown]
            _draw_images(figure, x[[one["image"] for one in shown]], titles, "gray_r", (0, 1))
    with page.figure("digits_neurons") as figure:
        weights = run.network.weights[0][:_MOST_IMAGES]
        scaled = weights / np.maximum(np.abs(weights).max(axis=1, keepdims=True), 1e-30)
        _draw_images(figure, scaled, [str(k + 1) for k in range(len(weights))], _SIGNED, (-1, 1))

    return summary(run) | {
        "images": {"training": len(training), "validation": len(validation), "test": len(test)},
        "kept_epoch": 0 if run.best_epoch is None else run.best_epoch + 1,
        "accuracies": curves,
        "test_accuracy": 1 - wrong.mean(),
        "confusion": confusion,
        "mistakes": mistakes,
        "most_shown": _MOST_IMAGES,
        "seeds": {"count": len(many), "test_accuracies": others, "least": others.min(), "most": others.max()},
    }
