"""The files of a fit."""

from pathlib import Path

import numpy as np

from halfmoon.dataset import Dataset
from halfmoon.evaluation.result import Evaluation
from halfmoon.search.observations import values_of
from halfmoon.tables.writing import Output

MODEL, REPORT, HELD_OUT, PREDICTIONS = "model.halfmoon", "report.html", "held_out.csv", "predictions.csv"
SCORED = "scored.csv"  # the predictions of a given model, which may have seen the rows


def file_names(dataset: Dataset) -> list[str]:
    return [MODEL, REPORT, HELD_OUT, *([PREDICTIONS] if len(dataset.rows) < len(dataset.table) else [])]


def write_scored(evaluation: Evaluation, path: Path) -> None:
    """Each scored row with its prediction."""
    dataset, targets, scored = evaluation.dataset, evaluation.model.targets, evaluation.held_out()
    if evaluation.method == "test_file" or "repeat" in scored:
        scored.insert(0, "sample", scored.index + 1)
        Output(None, scored).write(path)
    else:
        repeated = [f"actual {name}" for name in targets if len(dataset.target_places) == len(targets)]
        Output(dataset.table, scored.drop(columns=repeated), scored.index.to_numpy()).write(path)


def write_tables(evaluation: Evaluation, folder: Path, language: str = "en") -> None:
    """The held-out predictions, and those for any rows that have no target."""
    dataset, model = evaluation.dataset, evaluation.model
    write_scored(evaluation, folder / HELD_OUT)
    if len(waiting := np.setdiff1d(np.arange(len(dataset.table)), dataset.rows)):
        added = model.frame(values_of(model.schema.columns, dataset.inputs, waiting), language=language)
        Output(dataset.table, added, waiting).write(folder / PREDICTIONS)
