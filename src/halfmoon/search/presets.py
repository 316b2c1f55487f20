"""What MATLAB's functions do by default: one start of one network, stopped on a validation set."""

from typing import Any

import numpy as np

from halfmoon.errors import InputError
from halfmoon.model.ensemble import Ensemble
from halfmoon.model.heads import Quantities
from halfmoon.model.transforms import plain_encoding
from halfmoon.recipe import Recipe
from halfmoon.search.observations import Observations
from halfmoon.search.stages import Brief, Choice, Folds
from halfmoon.search.targets import head_for, settings_for
from halfmoon.search.trainer import Exercise, Trainer

TEST_SHARE, VALIDATION_SHARE = 0.15, 15 / 85
_SPAN = (-1.0, 1.0)  # mapminmax

_USUAL: dict[str, Any] = {"hidden": (10,), "init": "nguyen_widrow", "epochs": 1000, "patience": 6}
PRESETS = {"fitnet": _USUAL | {"optimizer": "lm"}, "patternnet": _USUAL | {"optimizer": "lbfgs"}}


def follow_preset(observations: Observations, folds: Folds, brief: Brief, trainer: Trainer, _: float) -> Choice:
    """The first fold holds out the validation set."""
    name, split = str(brief.options.preset), folds.choosing[0]
    head = head_for(observations, brief.options, brief.pinned, _SPAN)
    settings = PRESETS[name] | settings_for(head, brief.pinned)
    recipe = Recipe().replace(**settings)
    told = recipe.changes()
    if isinstance(head, Quantities) and recipe.goal:
        # MATLAB's is a mean over the targets, in their own units. Ours sums over scaled ones.
        recipe = recipe.replace(goal=recipe.goal * head.width / (head.spreads.max() or 1) ** 2)
    encoding = plain_encoding(observations.schema.columns, observations.sample, _SPAN)
    x, t = observations.features(encoding, float), head.encode(observations.targets)
    (run,) = trainer.train([Exercise(recipe, brief.options.seed, x, t, split)], 1)
    if not run:
        raise InputError("the network diverged; lower learning_rate")
    summary = {"preset": name, "recipe": told, "stop_reason": run.stop_reason, "epochs": len(run.losses)}
    outputs, relevance = run.network.predict(x[split.held_out]), np.ones(len(observations.schema.columns))
    return Choice(Ensemble.of(encoding, [run.network]), head, split.held_out, outputs, relevance, run, summary)
