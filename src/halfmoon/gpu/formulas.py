"""What one GPU thread computes. These are traced once for each shape, which unrolls every loop over neurons."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from halfmoon import textbook
from halfmoon.checks import Array
from halfmoon.kernels import job, updates
from halfmoon.kernels.layout import Layout, plan, views

WARP = 32  # threads that step together: the members of a group


@dataclass(frozen=True)
class Formulas:
    """All that a kernel fixes at compile time. `w`, `g`, `m` and `v` are flat, and are changed in place."""

    sizes: tuple[int, ...]
    activations: tuple[str, ...]
    loss: str
    rule: int
    direct: bool  # as in `Method`
    train_biases: bool
    dtype: str

    @property
    def layout(self) -> Layout:
        return plan(self.sizes, self.activations, 1)

    def learn(self, w: Array, sink: Array, p: Array, t: Array, scale: Array) -> float:
        """Return a row's loss, and add `scale` times its gradient to `sink`, which may be `w` itself."""
        (W, b), f = views(self.layout, w), self.activations
        n, a = textbook.forward(W, b, f, p)
        F, last = textbook.error(self.loss, f[-1], n[-1], a[-1], t)
        d = textbook.backward(W, f, n, a, scale * last)
        for m, (weights, biases) in enumerate(zip(*views(self.layout, sink), strict=True)):
            weights += np.outer(d[m], a[m])
            if self.train_biases:
                biases += d[m]
        return F

    def assess(self, w: Array, p: Array, t: Array) -> float:
        return self.learn(w, w.copy(), p, t, np.zeros(()))  # the compiler drops the backward pass, which nothing reads

    def next_rate(self, settings: Array, rate: Array) -> Any:
        if self.rule != updates.ADAM:
            return rate
        settings[[job.BETA1_POWER, job.BETA2_POWER]] *= settings[[job.BETA1, job.BETA2]]
        return updates.corrected(rate, settings[job.BETA1_POWER, ...], settings[job.BETA2_POWER, ...])

    def update(self, w: Array, g: Array, m: Array, v: Array, settings: Array, rate: Array, is_weight: Array) -> None:
        """One parameter's step. Unrolling these too would take minutes to compile."""
        beta1, beta2, epsilon, decay = settings[[job.BETA1, job.BETA2, job.EPSILON, job.DECAY], None]
        change, m[:], v[:] = updates.RULES[self.rule](g + is_weight * decay * w, m, v, rate, beta1, beta2, epsilon)
        w += change

    @staticmethod
    def clear(g: Array) -> None:
        g[:] = 0.0

    @staticmethod
    def norm(w: Array) -> Any:
        return np.sqrt(w @ w)

    @staticmethod
    def copy(source: Array, target: Array) -> None:
        target[:] = source
