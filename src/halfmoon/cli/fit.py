import json
import sys
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

import numpy as np

from halfmoon.cli.dataset import describe, fitter_in, line
from halfmoon.cli.parser import settings_in
from halfmoon.evaluation import Evaluation, evaluate_with
from halfmoon.files import refuse_overwriting
from halfmoon.tables.writing import Output


def run(options: Namespace) -> None:
    model, report, predictions = (options.out / name for name in ("model.halfmoon", "report.html", "predictions.csv"))
    refuse_overwriting([options.table, options.test], [model, report, predictions])
    fitter = fitter_in(
        options, effort=options.effort, single=options.single, preset=options.preset, **settings_in(options)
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
