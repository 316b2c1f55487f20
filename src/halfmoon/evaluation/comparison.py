"""A sweep on a table: settings ranked by their validation scores over seeds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from halfmoon import checks
from halfmoon.checks import Array
from halfmoon.dataset import Dataset
from halfmoon.dataset.splits import Split
from halfmoon.evaluation.encoded import Encoded
from halfmoon.evaluation.pairing import against_first
from halfmoon.evaluation.plans import FEWEST_TEST_ROWS, TEST_SHARE
from halfmoon.model.heads import Classes, Quantities
from halfmoon.options.fitting import Fitting, Testing
from halfmoon.recipe import EVOLUTION_SETTINGS, Recipe
from halfmoon.search.targets import settings_for
from halfmoon.sweeps import Sweep, sweep
from halfmoon.sweeps.grid import shown

USUAL = Recipe(optimizer="adam", learning_rate=0.01, batch_size=32, epochs=300)


@dataclass(frozen=True)
class Comparison:
    recipe: Recipe
    measure: str  # the name of the score, which is better when lower
    validation_rows: int
    networks: pd.DataFrame  # a row for each network
    ranking: pd.DataFrame  # a row for each setting, the best first
    labels: list[str]  # of the settings, as they were listed; the ranking's index points into these
    scores: Array  # (settings, seeds)
    fitness: dict[int, Array]  # for each setting that evolved its starts, the best fitness (seeds, generations)


def _validation_split(dataset: Dataset, seed: int, share: float | None) -> Split:
    """The rows that `fit` holds out with the same `split` are left untouched, to test the best setting."""
    splitter = dataset.splitter(seed)
    usable, test = splitter.hold_out(share or TEST_SHARE)
    if len(test) < FEWEST_TEST_ROWS and not share:
        usable = np.arange(len(dataset.rows))
    return Split(*(usable[part] for part in splitter.within(usable).hold_out(TEST_SHARE)))


def _scores(result: Sweep, data: Encoded, weights: Array | None) -> tuple[str, Array]:
    """The same measure whatever loss the networks were trained on."""
    head = data.head
    if isinstance(head, Quantities):
        errors = np.sqrt(result.validation_scores / head.width)
        return ("rmse", head.spreads[0] * errors) if head.width == 1 else ("scaled rmse", errors)
    losses = np.full(len(result), np.nan)
    for k in np.flatnonzero(np.isfinite(result.validation_scores)).tolist():
        probabilities = head.decode(result.network(k).predict(data.test_x))[:, -head.width :]
        losses[k] = np.average(head.errors(probabilities, data.test_t), weights=weights)
    return "log_loss", losses


def _train(
    data: Encoded, settings: dict[str, Any], vary: dict[str, Any], seeds: range, balanced: bool, where: dict[str, Any]
) -> tuple[Recipe, str, pd.DataFrame, Array]:
    recipe, weights, test_weights = USUAL.replace(**settings_for(data.head, settings)), None, None
    if balanced and isinstance(data.head, Classes):
        by_class = Classes.learn(data.head.column, balanced=True).weights
        weights, test_weights = (by_class[rows.targets[:, 0].astype(int)] for rows in (data.training, data.test))
    validation = data.test_x, data.test_t, test_weights
    result = sweep(
        data.x, data.t, recipe, vary=vary, seeds=seeds, validation=validation, sample_weight=weights, **where
    )
    networks = result.to_frame().assign(work=result.work.round().astype(int)).astype(dict.fromkeys(vary, object))
    for name, values in result.settings.items():
        networks[name] = pd.Series(map(shown, values.tolist()), dtype=object)
    measure, scores = _scores(result, data, test_weights)
    scores = np.where(result.stop_reasons == "diverged", np.inf, scores)
    networks[measure] = np.where(result.stop_reasons == "interrupted", np.nan, scores)
    return recipe, measure, networks, result.best_fitness


def compare(
    dataset: Dataset, options: dict[str, Any], settings: dict[str, Any], vary: dict[str, Any], seeds: int, **where: Any
) -> Comparison:
    """`options` may hold seed, split and class_weight. `where` is the `device` or `executor` of the sweep."""
    fitting = Fitting.among(options)
    split = _validation_split(dataset, fitting.seed, Testing.among(options).split)
    if "optimizer" not in settings | vary and {"momentum", "nesterov"} & {*settings, *vary}:
        settings = settings | {"optimizer": "sgd"}
    if settings.keys() & EVOLUTION_SETTINGS and any(Recipe(init=init).evolves for init in vary.get("init", ())):
        settings = settings | {"init": "ga"}  # so that the recipe can hold them; each varied init takes its place
    numbers, parts, curves = range(fitting.seed, fitting.seed + checks.whole("seeds", seeds, 1)), [], list[Array]()
    others = {name: values for name, values in vary.items() if name != "loss"}
    for own in [{"loss": loss} for loss in vary["loss"]] if "loss" in vary else [{}]:  # each needs its own output
        data = Encoded.of(dataset, split, fitting, settings | own)
        balanced = bool(fitting.class_weight)
        recipe, measure, networks, fitness = _train(data, settings | own, others, numbers, balanced, where)
        curves += np.split(fitness, len(fitness) // seeds)
        parts.append(networks.assign(**own)[[*vary, *networks.columns.drop(list(others))]])
        if (networks["stop_reason"] == "interrupted").any():
            break
    networks = pd.concat(parts, ignore_index=True)
    scores = networks[measure].to_numpy().reshape(-1, seeds)
    ranking = _ranking(networks, scores, list(vary))
    labels = [", ".join(f"{name}={networks[name][k]}" for name in vary) for k in range(0, len(networks), seeds)]
    evolved = {k: curve for k, curve in enumerate(curves) if np.isfinite(curve).any()}
    return Comparison(recipe, measure, len(data.test_x), networks, ranking, labels, scores, evolved)


def _ranking(networks: pd.DataFrame, scores: Array, varied: list[str]) -> pd.DataFrame:
    rows, costs = [], [name for name in ("epochs_run", "evaluations", "work") if name in networks]
    for k, group in networks.groupby(np.arange(len(networks)) // scores.shape[1]):
        is_finished = ~np.isnan(scores[k])
        finished, spread = scores[k, is_finished], [np.nan] * 5
        if len(finished):
            spread = [np.median(finished), *np.quantile(finished, [0.25, 0.75, 0, 1], method="nearest")]
        row = group.iloc[0][varied].to_dict() | dict(zip(("median", "q1", "q3", "best", "worst"), spread, strict=True))
        row |= {"seeds": len(finished), "diverged": int(np.isinf(finished).sum())}
        rows.append(row | group.loc[is_finished, costs].median().to_dict())
    ranking = pd.DataFrame(rows)
    if len(ranking) > 1:
        ranking = ranking.join(against_first(scores))
    ranking = ranking.sort_values("median", kind="stable")
    ranking.insert(0, "rank", range(1, len(ranking) + 1))
    return ranking
