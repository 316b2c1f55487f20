"""What the page draws: a scene for each problem, and a frame of pictures and numbers for each moment.

A picture is a square of 16-bit numbers, row by row from the top: SHADES times a colour's number, plus its strength.
Colours are the classes; for a quantity, 0 is below the middle and 1 above.
"""

import base64
import math
from typing import Any

import numpy as np

from halfmoon import explain, textbook
from halfmoon.activations import ACTIVATIONS
from halfmoon.checks import Array
from halfmoon.model.heads import Quantities
from halfmoon.network import Network
from halfmoon.playground.problems import Problem
from halfmoon.playground.race import Side
from halfmoon.search.observations import Observations
from halfmoon.web.wording import worded

SHADES = 64
_LARGE, _SMALL, _TINY = 128, 40, 16  # points along an axis: the chosen network, each seed, and each neuron
_MOST_POINTS = 1500
_MARGIN = 0.06


def _plain(values: Any, digits: int = 4) -> Any:
    return np.round(np.clip(np.nan_to_num(values), -1e30, 1e30), digits).tolist()


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None


def _picture(colours: Array, strengths: Array) -> str:
    shades = np.fmax(np.fmin(strengths, 1), 0) * (SHADES - 1)
    return base64.b64encode((SHADES * colours + shades).astype("<u2").tobytes()).decode()


def _widened(values: Array, margin: float) -> Array:
    low, high = values.min(axis=0), values.max(axis=0)
    reach = np.where(high > low, high - low, 1) * (0.5 + margin)
    return np.array([(low + high) / 2 - reach, (low + high) / 2 + reach])


class Painter:
    """Positions go to the page as shares of the view, from 0 to 1."""

    def __init__(self, problem: Problem) -> None:
        self._problem, data = problem, problem.data
        self._data, self._columns = data, data.schema.columns
        self._ends = _widened(np.vstack([self._filled(data.training), self._filled(data.test)]), _MARGIN)
        if not problem.is_table:  # generated shapes are not stretched
            self._ends = self._ends.mean(axis=0) + np.ptp(self._ends, axis=0).max() * np.array([[-0.5], [0.5]])
        self._is_curve = len(self._columns) == 1
        self._heights = _widened(np.vstack([data.t, data.test_t])[:, 0], 3 * _MARGIN if self._is_curve else -0.15)
        self._grids = {side: self._grid(side) for side in (_LARGE, _SMALL, _TINY)}
        self._small: dict[tuple[int, int], tuple[Network, Any]] = {}  # a seed's picture lasts while its network does

    def _filled(self, rows: Observations) -> Array:
        return np.asarray(self._data.schema.inputs(rows.values).filled)

    def _grid(self, side: int) -> Array:
        axes = self._ends[0] + np.outer((np.arange(side) + 0.5) / side, self._ends[1] - self._ends[0])
        places = axes.T if self._is_curve else np.meshgrid(axes[:, 0], axes[::-1, 1])
        return self._data.features(np.column_stack([axis.ravel() for axis in places]))

    def _height(self, outputs: Array) -> Array:
        return np.asarray((outputs[:, 0] - self._heights[0]) / (self._heights[1] - self._heights[0]))

    def _colouring(self, outputs: Array) -> tuple[Array, Array]:
        """Of outputs that learned the targets as they are encoded."""
        if outputs.shape[1] == 1:
            lead = 2 * (outputs[:, 0] if self._problem.classes else self._height(outputs)) - 1
            return lead > 0, np.abs(lead)
        best = np.partition(outputs, -2, axis=1)
        return outputs.argmax(axis=1), best[:, -1] - best[:, -2]

    def _points(self, rows: Observations, t: Array) -> dict[str, Any]:
        x, t = (values[:: len(t) // _MOST_POINTS + 1] for values in (self._filled(rows), t))
        places = (x - self._ends[0]) / (self._ends[1] - self._ends[0])
        if self._is_curve:
            return {"places": _plain(np.column_stack([places, self._height(t)]))}
        return {"places": _plain(places), "colours": _picture(*self._colouring(t))}

    def scene(self) -> dict[str, Any]:
        data, head = self._data, self._data.head
        axes = [
            {"name": one.name, "ends": ends.tolist(), "isDate": one.kind == "date"}
            for one, ends in zip(self._columns, self._ends.T, strict=True)
        ]
        target: dict[str, Any] = {"name": head.names[0]}
        if isinstance(head, Quantities):
            target["ends"] = (self._heights * head.spreads + head.centres).tolist()
        return {
            "axes": axes + [target] * self._is_curve,
            "target": target,
            "isCurve": self._is_curve,
            "classes": list(map(str, self._problem.classes)),
            "task": head.task,
            "notices": list(map(worded, self._problem.notices)),
            "options": [option.name for notice in self._problem.notices for option in notice.options()],
            "rows": [len(data.x), len(data.test_x)],
            "training": self._points(data.training, data.t),
            "test": self._points(data.test, data.test_t),
        }

    def _outputs(self, network: Network, side: Side, size: int) -> Any:
        """A picture; or for one input, the heights of a curve."""
        outputs = network.predict(self._grids[size])
        if self._is_curve:
            return _plain(np.clip(self._height(outputs), -1, 2))
        return _picture(*self._colouring((outputs + 1) / 2 if side.data.is_signed else outputs))

    def _responses(self, network: Network) -> list[list[Any]]:
        """Each input's and neuron's output over the view. An unbounded layer is scaled by its largest."""
        outputs, layers = (
            textbook.forward(network.weights, network.biases, network.activations, self._grids[_TINY])[1],
            [],
        )
        for name, a in zip(("linear", *network.activations), outputs, strict=True):
            bounded = name == "softmax" or ACTIVATIONS[name].high < np.inf
            a = (a if bounded else a / (np.abs(a).max() or 1)).T
            layers.append(_plain(0.5 + 0.4 * a, 2) if self._is_curve else [_picture(one > 0, np.abs(one)) for one in a])
        return layers

    def frame(self, place: int, side: Side, seed: int) -> dict[str, Any]:
        seeds = []
        for k, one in enumerate(side.networks):
            if self._small.get((place, k), (None,))[0] is not one.network:
                self._small[place, k] = one.network, self._outputs(one.network, side, _SMALL)
            losses = list(map(_finite, one.losses))
            seeds.append(
                {"outputs": self._small[place, k][1], "epochs": one.epochs, "losses": losses, "state": one.state}
            )
        chosen = side.networks[seed]
        return {
            "seeds": seeds,
            "outputs": self._outputs(chosen.network, side, _LARGE),
            "score": None if chosen.state == "diverged" else _finite(side.data.score(chosen.network)),
            "weights": [_plain(matrix, 3) for matrix in chosen.network.weights],
            "biases": [_plain(vector, 3) for vector in chosen.network.biases],
            "evolution": list(map(_finite, chosen.best_fitness)),
            "responses": self._responses(chosen.network),
            "step": _step(side, seed) if seed in side.last_steps else None,
        }


def _step(side: Side, seed: int) -> dict[str, Any]:
    """The stages that `explain` prints. Another optimizer's own new weights take the place of the textbook's."""
    step = side.worked_step(seed)
    stages = explain.stages(step)
    if not side.is_textbook:
        del stages["given"]["rate"]
        stages["update"] = {formula: values for formula, values in stages["update"].items() if "rate" not in formula}
        after = side.networks[seed].network
        for m, (weights, biases) in enumerate(zip(after.weights, after.biases, strict=True), 1):
            stages["update"] |= {f"new W{m}": weights, f"new b{m}": biases}
    return {
        "row": side.last_steps[seed][1] + 1,
        "command": explain.command_for(step) if side.is_textbook else None,
        "stages": {
            stage: {
                formula: [[f"{value:.6f}" for value in row] for row in np.atleast_2d(values)]
                for formula, values in lines.items()
            }
            for stage, lines in stages.items()
        },
    }
