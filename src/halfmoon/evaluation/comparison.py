"""A sweep on a table: settings ranked by their validation scores over seeds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from halfmoon import checks
from halfmoon.evaluation import TEST_SHARE, split_for
from halfmoon.fitting import Fitter
from halfmoon.recipe import Recipe
from halfmoon.sweeps import sweep

USUAL = Recipe(optimizer="adam", learning_rate=0.01, batch_size=32, epochs=300)


@dataclass(frozen=True)
class Comparison:
    recipe: Recipe
    measure: str  # the name of the score, which is better when lower
    validation_rows: int
    networks: Any  # a DataFrame with a row for each network
    ranking: Any  # and one with a row for each setting, the best first
    scores: dict[str, Any]  # each setting's scores by its label, in that order


def _shown(value: Any) -> Any:
    return "x".join(map(str, value)) or "none" if isinstance(value, tuple) else "none" if value is None else value


def compare(
    fitter: Fitter, share: float | None, settings: dict[str, Any], vary: dict[str, Any], seeds: int, **where: Any
) -> Comparison:
    """The test rows of `fit` are left untouched, so that its score of the best setting is still a fair one.

    `where` is the `device` or `executor` of the sweep.
    """
    split = split_for(fitter, share)
    usable = split[0] if split else np.arange(len(fitter.dataset.rows))
    training, held_out = (usable[part] for part in fitter.splitter.within(usable).hold_out(TEST_SHARE))
    encoder, problem = fitter.prepare(training)
    x, t = encoder.examples(fitter.dataset, fitter.dataset.rows[held_out])
    if "optimizer" not in settings | vary and {"momentum", "nesterov"} & {*settings, *vary}:
        settings = settings | {"optimizer": "sgd"}
    recipe = USUAL.replace(**settings | fitter.wishes_for(problem).pinned)
    first, validation = fitter.wishes.seed, (x, t, fitter.weights(held_out))
    numbers = range(first, first + checks.whole("seeds", seeds, 1))
    result = sweep(
        problem.x,
        problem.t,
        recipe,
        vary=vary,
        seeds=numbers,
        validation=validation,
        sample_weight=problem.weights,
        **where,
    )

    networks = result.to_frame().astype(dict.fromkeys(vary, object))
    for name, values in result.settings.items():
        networks[name] = pd.Series(map(_shown, values.tolist()), dtype=object)
    scores = np.where(result.stop_reasons == "diverged", np.inf, result.validation_scores)
    measure = "loss"
    if not encoder.classes:
        units = np.diff(encoder.decode(np.array([[0.0], [1.0]])), axis=0).item() if t.shape[1] == 1 else 1
        measure, scores = "rmse" if t.shape[1] == 1 else "scaled rmse", units * np.sqrt(scores / t.shape[1])
    networks[measure] = np.where(result.stop_reasons == "interrupted", np.nan, scores)

    rows, labelled = [], []
    for _, group in networks.groupby(np.arange(len(networks)) // seeds):
        finished, setting = group[measure].dropna().to_numpy(), group.iloc[0][list(vary)].to_dict()
        spread = [np.nan] * 5
        if len(finished):
            spread = [np.median(finished), *np.quantile(finished, [0.25, 0.75, 0, 1], method="nearest")]
        counts = {
            "seeds": len(finished),
            "diverged": int(np.isinf(finished).sum()),
            "epochs_run": group["epochs_run"][group[measure].notna()].median(),
        }
        rows.append(setting | dict(zip(("median", "q1", "q3", "best", "worst"), spread, strict=True)) | counts)
        labelled.append((", ".join(f"{name}={value}" for name, value in setting.items()), finished))
    ranking = pd.DataFrame(rows).sort_values("median", kind="stable")
    ordered = dict(labelled[k] for k in ranking.index)
    ranking.insert(0, "rank", range(1, len(ranking) + 1))
    return Comparison(recipe, measure, len(held_out), networks, ranking, ordered)
