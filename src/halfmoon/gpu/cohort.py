"""Networks on the card, as the driver sees them."""

import threading
import time
import warnings
from typing import Any

import numpy as np

from halfmoon.checks import Array
from halfmoon.errors import InputError, needing
from halfmoon.gpu.formulas import WARP, Formulas
from halfmoon.kernels.chance import shuffle_epochs
from halfmoon.recipe import DESCENT, Recipe, parameter_count
from halfmoon.training.cohort import Entrants
from halfmoon.training.costs import CYCLES_PER_SECOND
from halfmoon.training.examples import Examples
from halfmoon.training.stepwise import Stepwise
from halfmoon.training.teamwork import Pace

MAX_PARAMETERS = 1000  # the code grows with them, and a thread has registers for about 200

_LAUNCHING = threading.Lock()  # a launch returns at once, except the first, which compiles
_ON_CPU = "leave out device, to use the CPU"


class Card:
    """The GPU, with a sweep's data on it."""

    def __init__(self, recipes: list[Recipe], training: Examples, validation: Examples | None) -> None:
        for recipe in {(recipe.optimizer, recipe.hidden): recipe for recipe in recipes}.values():
            if recipe.optimizer not in DESCENT:
                raise InputError(f"device cuda takes {', '.join(DESCENT)}, not {recipe.optimizer}; {_ON_CPU}")
            if (count := parameter_count(training.sizes(recipe))) > MAX_PARAMETERS:
                raise InputError(
                    f"hidden={list(recipe.hidden)} makes {count:,} weights and biases, "
                    f"and device cuda takes {MAX_PARAMETERS:,}; {_ON_CPU}"
                )
        with needing("gpu", "device cuda", _ON_CPU):
            from halfmoon.gpu import cuda
        if not cuda.is_available():
            raise InputError(f"device cuda needs an NVIDIA GPU and its driver, and found none; {_ON_CPU}")
        self.cuda, self.examples = cuda, (training, validation)
        self.rows = {
            dtype: [self._upload(examples, dtype) for examples in (training, validation or training)]
            for dtype in {recipe.dtype for recipe in recipes}
        }

    def _upload(self, examples: Examples, dtype: str) -> Any:
        arrays = examples.x, examples.t, examples.weights[:, 0] / examples.mean_weight
        return self.cuda.Rows(*(self.cuda.to_device(np.array(array, dtype, order="C")) for array in arrays))


class CardDescent(Stepwise):
    """A group is a warp. Each cohort has a stream of its own, so those of several threads share the card."""

    most_records = 1 << 22

    def __init__(self, entrants: Entrants, card: Card) -> None:
        super().__init__(entrants, *card.examples, WARP)
        recipe, method, cuda, groups = self.recipe, self.method, card.cuda, len(self.parameters)
        self._formulas = Formulas(
            self.sizes, recipe.activations, recipe.loss, method.rule, method.direct, recipe.train_biases, recipe.dtype
        )
        self._cuda, self._stream, self._rows = cuda, cuda.stream(), card.rows[recipe.dtype]
        # A slow guess, since a desktop ends a launch that takes two seconds.
        self.pace = Pace(max(groups / 8, 16) * self.costs.by_network / CYCLES_PER_SECOND, can_share=False)

        parameters, kept = (array.reshape(groups, -1, WARP) for array in (self.parameters, self.kept))
        moments = self.moments.reshape(groups, 2, -1, WARP)[: 1 if method.direct else None]
        self._here = cuda.State(
            parameters, kept, moments, self.settings, self.sums, self.watches.ravel(), self.recipe_of
        )
        self._there = cuda.State(*map(self._send, self._here))

    def _send(self, array: Array) -> Any:
        return self._cuda.to_device(array, stream=self._stream)

    def _fetch(self, *names: str) -> None:
        for name in names:
            getattr(self._there, name).copy_to_host(getattr(self._here, name), stream=self._stream)
        self._stream.synchronize()

    def _orders(self, epochs: range) -> Array:
        if self.method.order_seed < 0:
            return np.arange(len(self.training), dtype=np.uint32).reshape(1, -1)
        orders = np.empty((len(epochs), len(self.training)), np.uint32)
        shuffle_epochs(orders, self.method.order_seed, epochs.start)
        return orders

    def take_steps(self, steps: int, epochs: range, losses: Array, together: bool) -> float:
        began, rows, batch = time.perf_counter(), len(self.training), self.method.batch_size
        last_step = min(self.steps_taken() + steps, epochs.stop * self.steps_per_epoch) - 1
        final, within = divmod(last_step, self.steps_per_epoch)
        epochs, last = range(epochs.start, final + 1), min((within + 1) * batch, rows)
        losses = losses[: 2 if self.validation else 1]
        arrays = [self._send(array) for array in (self._orders(epochs), self.rates(epochs), losses)]
        part = self._cuda.Slice(*arrays, int(self.clock["position"][0]), last, batch, len(self.validation or ()))
        with _LAUNCHING, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Grid size")  # the other threads' launches fill the card
            self._cuda.kernel_for(self._formulas)[len(self.watches), WARP, self._stream](self._there, *self._rows, part)
        part.losses.copy_to_host(losses, stream=self._stream)
        self._fetch("watches")
        self.clock[0] = self.watches["epochs"].max(), last % rows
        if not self.running:
            self._fetch("kept")
        return time.perf_counter() - began

    def halt(self, reason: int) -> None:
        self._fetch("parameters", "kept")
        super().halt(reason)
