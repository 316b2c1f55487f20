"""A model's domain and intervals, from the misses on rows that its networks had not seen."""

from dataclasses import replace

import numpy as np

from halfmoon.checks import Array
from halfmoon.dataset.splits import RandomSplitter
from halfmoon.model.domain import Domain
from halfmoon.model.ensemble import Ensemble
from halfmoon.model.intervals import LEVELS, Interval, conformal_quantiles, stretch
from halfmoon.model.schema import Inputs
from halfmoon.model.transforms import Asinh, Encoding, OneHot, Standard, smooth_encoding
from halfmoon.network import Network
from halfmoon.recipe import Recipe
from halfmoon.search.blend import is_surely_better
from halfmoon.search.observations import Observations
from halfmoon.search.trainer import Exercise, Trainer

_MOST_INPUTS = 12  # distances mean little in more
_RARE = 0.02  # of the rows: a label that is not told from other rare ones
_FEWEST_MISSES = 80  # to learn the noise from
_NOISE_FOLDS = 4
_NOISE = Recipe(
    hidden=(16,), loss="poisson", optimizer="adam", learning_rate=0.02, schedule="cosine", batch_size=64,
    weight_decay=1e-4, dtype="float32",
)  # fmt: skip
_NOISE_ROWS = 100_000  # presented to each of its networks


def main_encoding(observations: Observations, relevance: Array) -> Encoding:
    """Of the inputs that matter most."""
    ranked = np.argsort(-relevance, kind="stable")
    chosen = ([c for c in ranked if c not in observations.clock_columns] or list(ranked))[:_MOST_INPUTS]
    transforms = []
    for one in smooth_encoding(observations.schema.columns, observations.sample).transforms:
        is_common = one.shares >= min(_RARE, one.shares.max()) if isinstance(one, OneHot) else True
        transforms.append(one.only(np.isin(one.columns, chosen) & is_common))
    encoding = Encoding(transforms)
    return encoding if encoding.transforms else Encoding([Standard.learn(observations.sample, np.array(chosen))])


def _squared(network: Network) -> Network:
    """Its output is an exponential."""
    weights, biases = ([*layers[:-1], 2 * layers[-1]] for layers in (network.weights, network.biases))
    return Network(weights, biases, network.activations)


class Uncertainty:
    def __init__(
        self,
        observations: Observations,
        relevance: Array,
        trainer: Trainer | None,
        seed: int = 0,
        keep_rows: bool = True,
    ) -> None:
        """Without a trainer the noise is taken to be the same in every row. Without rows there is no domain."""
        self._trainer, self._seed = trainer, seed
        values, targets, groups = observations.values, observations.targets, observations.groups
        self._encoding = main_encoding(observations, relevance)
        self.domain: Domain | None = None
        if keep_rows:
            self.domain, sample = Domain.learn(observations.schema, self._encoding, values, targets, groups)
            self._sample_groups = groups[sample]

    def interval(self, held_out: Observations, outputs: Array, t: Array) -> Interval:
        """Of one target, from its outputs and encoded targets for rows that the networks had not seen."""
        inputs, groups = held_out.schema.inputs(held_out.values), held_out.groups
        misses = np.abs(outputs - t) / stretch(self._novelty(inputs, groups))
        learnt = self._learn_noise(inputs.beside(outputs[:, None]), misses, groups)
        return learnt or Interval(conformal_quantiles(misses, len(np.unique(groups))))

    def widened(self, interval: Interval, latest: Observations, outputs: Array, t: Array) -> Interval:
        """So that it also holds on the latest rows. They alone would show the noise of only one season."""
        inputs, unit = latest.schema.inputs(latest.values), replace(interval, quantiles=np.ones(len(LEVELS)))
        misses = np.abs(outputs - t) / unit.half_widths(inputs, outputs, self._novelty(inputs, latest.groups), 1)
        quantiles = conformal_quantiles(misses, len(np.unique(latest.groups)))
        return replace(interval, quantiles=np.maximum(interval.quantiles, quantiles))

    def _novelty(self, inputs: Inputs, groups: Array) -> Array:
        if not self.domain:
            return np.zeros(len(groups))
        return np.nan_to_num(self.domain.novelty(inputs, groups, self._sample_groups), posinf=1)

    def _learn_noise(self, inputs: Inputs, misses: Array, groups: Array) -> Interval | None:
        """Small networks learn the size of a miss. They are kept if they surely beat one size for all rows."""
        names, groups = np.unique(groups, return_inverse=True)
        if not (self._trainer and len(names) >= _FEWEST_MISSES and misses.any() and np.ptp(inputs.filled[:, -1])):
            return None
        output = np.array([inputs.filled.shape[1] - 1])
        encoding = Encoding([*self._encoding.transforms, Asinh.learn(inputs, output)])
        sizes = misses / misses.mean()
        x, t = encoding.apply(inputs).astype(np.float32), np.minimum(sizes, np.quantile(sizes, 0.995))[:, None]
        folds = RandomSplitter(groups, np.zeros(len(x), int), self._seed).folds(_NOISE_FOLDS)
        recipe = _NOISE.replace(epochs=int(np.clip(_NOISE_ROWS / len(x), 8, 100)), patience=100)
        # On the roots of the sizes, the quiet rows count for more beside the noisy ones.
        runs = self._trainer.train([Exercise(recipe, k, x, np.sqrt(t), fold) for k, fold in enumerate(folds)], 1)
        networks = [_squared(run.network) for run in runs if run]
        if len(networks) < len(folds):
            return None
        noise = np.empty(len(x))
        for network, fold in zip(networks, folds, strict=True):
            noise[fold.held_out] = network.predict(x[fold.held_out])[:, 0]
        scale = np.mean(t[:, 0] / noise)
        noise *= scale
        low, high = max(np.quantile(noise, 0.005), 0.02), 2 * noise.max()
        noise = np.clip(noise, low, high)
        # Laplace's negative log likelihood, with this noise and with none.
        if not is_surely_better(np.log(noise) + t[:, 0] / noise, np.log(t.mean()) + t[:, 0] / t.mean()):
            return None
        quantiles = conformal_quantiles(scale * misses / noise, len(names))
        return Interval(quantiles, Ensemble.of(encoding, networks), (low / scale, high / scale))
