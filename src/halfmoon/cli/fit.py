import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from halfmoon.cli.dataset import add_dataset, describe, fitter_in, line
from halfmoon.cli.flags import add_options, add_output, keywords_in
from halfmoon.evaluation import Evaluation, evaluate_with
from halfmoon.files import refuse_overwriting
from halfmoon.recipe import Recipe
from halfmoon.tables.writing import Output


def add_flags(parser: ArgumentParser) -> None:
    add_output(parser, "fit")
    parser.add_argument(
        "--json", action="store_true", help="print one JSON object, and nothing else, on standard output"
    )
    add_dataset(parser)
    add = parser.add_argument_group("fitting").add_argument
    add("--test", type=Path, metavar="FILE", help="a table of test rows, in place of a split")
    add("--test-sheet", metavar="SHEET", help="as --sheet, for that file, which may be TABLE itself")
    add("--no-refit", action="store_true", help="save the very model that was scored")
    add("--effort", choices=("quick", "normal", "thorough"), default="normal")
    add("--single", action="store_true", help="one small network in place of a committee")
    add("--preset", choices=["fitnet"], help="do what MATLAB's fitnet does by default")
    add_options(parser, Recipe)


def run(options: Namespace) -> None:
    model, report, predictions = (options.out / name for name in ("model.halfmoon", "report.html", "predictions.csv"))
    refuse_overwriting([options.table, options.test], [model, report, predictions])
    fitter = fitter_in(
        options, effort=options.effort, single=options.single, preset=options.preset, **keywords_in(options, Recipe)
    )
    dataset, stream = fitter.dataset, sys.stderr if options.json else sys.stdout
    print(describe(dataset), file=stream, flush=True)
    options.out.mkdir(parents=True, exist_ok=True)

    evaluation = evaluate_with(fitter, options.test, options.test_sheet, options.split, not options.no_refit)
    evaluation.write_report(report, options.lang)
    written = [model, report]
    if len(waiting := np.setdiff1d(np.arange(len(dataset.table)), dataset.rows)):
        added = evaluation.model.frame_for(evaluation.model.encoder.values_in(dataset, waiting))
        Output(dataset.table, added, waiting).write(predictions)
        written.append(predictions)
    evaluation.model.save(model)  # last, so that any failure leaves an earlier model as it was

    print(
        *(line(*pair) for pair in _results(evaluation)),
        line("Wrote", ", ".join(map(str, written))),
        sep="\n",
        file=stream,
    )
    if options.json:
        print(json.dumps(evaluation.summary(), allow_nan=False))


def _scores(scores: dict[str, Any]) -> str:
    if "accuracy" in scores:
        return f"accuracy {scores['accuracy']:.1%}"
    return "; ".join(
        f"{name}: " * (len(scores["by_target"]) > 1)
        + ", ".join(f"{key.upper()} {one[key]:.4g}" for key in ("rmse", "mae", "r2") if one[key] is not None)
        for name, one in scores["by_target"].items()
    )


def _results(evaluation: Evaluation) -> Iterator[tuple[str, str]]:
    scores, count = evaluation.scores, len(evaluation.model.networks)
    rows = scores["test"]["rows"]
    how = {
        "held_out": f"the latest {rows:,} rows" if evaluation.by_time else f"{rows:,} held-out rows",
        "cross_validation": f"{rows:,} rows by cross-validation, as a test set would be too small",
        "test_file": f"{rows:,} rows of the test file",
    }
    yield "Test", f"{_scores(scores['test'])}, on {how[evaluation.method]}"
    if "cross_validation" in scores:
        yield "", f"{_scores(scores['cross_validation'])} by cross-validation, as the test rows are few"
    if evaluation.shared_rows:
        yield "", f"{evaluation.shared_rows:,} training rows were left out, as the test file has the same inputs"
    yield (
        "Linear",
        _scores(scores["baseline"]) + ". The network does no better than this" * (not evaluation.beats_baseline),
    )
    shapes = dict.fromkeys("-".join(map(str, network.sizes)) for network in evaluation.model.networks)
    trained = "refitted on all rows after scoring" if evaluation.refitted else "not refitted on the test rows"
    yield (
        "Model",
        f"{f'a committee of {count} networks' if count > 1 else 'one network'} ({', '.join(shapes)}), {trained}",
    )
