"""Networks on the card, as the driver sees them."""

import threading
import time
import warnings
from types import ModuleType
from typing import Any

import numpy as np

from halfmoon.checks import Array
from halfmoon.errors import InputError, needing
from halfmoon.gpu.formulas import WARP, Formulas
from halfmoon.kernels.chance import shuffle_epochs
from halfmoon.messages import Message, Option
from halfmoon.recipe import DESCENT, Recipe, parameter_count
from halfmoon.training.costs import CYCLES_PER_SECOND
from halfmoon.training.examples import Examples
from halfmoon.training.solver import Entrants
from halfmoon.training.stepwise import Stepwise
from halfmoon.training.teamwork import Pace

MAX_PARAMETERS = 1000  # the code grows with them, and a thread has registers for about 200
MAX_THREADS = 4  # that feed the card; more would queue for the GIL and the driver

_LAUNCHING = threading.Lock()  # a launch returns at once, except the first, which compiles
_ON_CPU = Message("leave out device, to use the CPU")


def shortfall(cuda: ModuleType) -> Message | None:
    """What this machine has in place of a card and a driver that run CUDA 13."""
    version = cuda.driver_version()
    if version and version < (13, 0):
        return Message("a driver for CUDA {major}.{minor}", major=version[0], minor=version[1])
    if not (version and cuda.is_available()):
        return Message("no such card")
    name, (major, minor) = cuda.card_model()
    if (major, minor) < (7, 5):
        return Message("{name}, of compute capability {major}.{minor}", name=name, major=major, minor=minor)
    return None


class Card:
    """The GPU, with a sweep's data on it."""

    def __init__(self, recipes: list[Recipe], training: Examples, validation: Examples | None) -> None:
        for recipe in {(recipe.optimizer, recipe.hidden): recipe for recipe in recipes}.values():
            if recipe.optimizer not in DESCENT:
                raise InputError(
                    "device cuda takes {known}, not {optimizer}; {advice}",
                    known=", ".join(DESCENT),
                    optimizer=recipe.optimizer,
                    advice=_ON_CPU,
                )
            if (count := parameter_count(training.sizes(recipe))) > MAX_PARAMETERS:
                raise InputError(
                    "{hidden} makes {count:,} weights and biases, and device cuda takes {most:,}; {advice}",
                    hidden=Option("hidden", list(recipe.hidden)),
                    count=count,
                    most=MAX_PARAMETERS,
                    advice=_ON_CPU,
                )
        with needing("gpu", "device cuda", str(_ON_CPU)):
            from halfmoon.gpu import cuda
        if found := shortfall(cuda):
            raise InputError(
                "device cuda needs an NVIDIA card of compute capability 7.5 or more (GTX 16, RTX 20 or later) "
                "and a driver for CUDA 13 (580 or later), and found {found}; {advice}",
                found=found,
                advice=_ON_CPU,
            )
        self.cuda, self.examples = cuda, (training, validation)
        self.rows = {
            dtype: [self._upload(examples, dtype) for examples in (training, validation or training)]
            for dtype in {recipe.dtype for recipe in recipes}
        }

    def _upload(self, examples: Examples, dtype: str) -> Any:
        arrays = examples.x, examples.t, examples.weights[:, 0] / examples.mean_weight
        return self.cuda.CardRows(*(self.cuda.to_device(np.array(array, dtype, order="C")) for array in arrays))


class CardDescent(Stepwise):
    """A group is a warp. Each solver has a stream of its own, so those of several threads share the card."""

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

    def begin(self) -> None:
        super().begin()
        self._there = self._cuda.State(*map(self._send, self._here))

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
