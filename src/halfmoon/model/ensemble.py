"""Networks, each with its encoding, whose outputs are averaged."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from halfmoon.activations import ACTIVATIONS
from halfmoon.checks import Array
from halfmoon.model.schema import Inputs
from halfmoon.model.transforms import Encoding
from halfmoon.network import Network, predict_each
from halfmoon.program import Matrix, Step, affine


class Member(NamedTuple):
    encoding: Encoding
    network: Network
    votes: Array  # its weight in the average, for each output


def _traced(network: Network, x: Matrix) -> Matrix:
    for weights, biases, activation in zip(network.weights, network.biases, network.activations, strict=True):
        x = affine(x, weights, biases)
        if activation == "softmax":
            x = np.exp(x - x.max(axis=1, keepdims=True))
            x = x / x.sum(axis=1, keepdims=True)
        else:
            x = ACTIVATIONS[activation].function(x)
    return x


def forward_each(networks: Sequence[Network], x: Matrix) -> Iterable[Matrix]:
    if isinstance(x, Step):
        return [_traced(network, x) for network in networks]
    return predict_each(networks, np.require(x, float, "A"))


def in_float64(network: Network) -> Network:
    return Network([weights.astype(float) for weights in network.weights], network.biases, network.activations)


@dataclass(frozen=True, eq=False)
class Ensemble:
    members: Sequence[Member]

    @classmethod
    def of(cls, encoding: Encoding, networks: Sequence[Network]) -> Self:
        """With equal votes."""
        return cls([Member(encoding, in_float64(one), np.ones(one.sizes[-1])) for one in networks])

    @classmethod
    def side_by_side(cls, parts: Sequence[Self], places: Sequence[Array]) -> Self:
        """Each part gives the outputs at its `places`, and has no vote on the others."""
        width, members = sum(map(len, places)), []
        for part, own in zip(parts, places, strict=True):
            spread = np.eye(width)[:, own]
            for encoding, network, votes in part.members:
                weights, biases = ([*layers[:-1], spread @ layers[-1]] for layers in (network.weights, network.biases))
                members.append(Member(encoding, Network(weights, biases, network.activations), spread @ votes))
        return cls(members)

    @cached_property
    def encodings(self) -> list[Encoding]:
        return list(dict.fromkeys(member.encoding for member in self.members))

    @cached_property
    def shares(self) -> Array:
        """(members, outputs): the votes, summing to 1 for each output."""
        votes = np.array([member.votes for member in self.members])
        return np.asarray(votes / votes.sum(axis=0))

    @cached_property
    def _readers(self) -> dict[Encoding, list[Network]]:
        readers: dict[Encoding, list[Network]] = {encoding: [] for encoding in self.encodings}
        for encoding, network, _ in self.members:
            readers[encoding].append(network if network.dtype == "float64" else in_float64(network))
        return readers

    def each(self, inputs: Inputs) -> list[Matrix]:
        """Every member's outputs."""
        outputs = {one: iter(forward_each(networks, one.apply(inputs))) for one, networks in self._readers.items()}
        return [next(outputs[member.encoding]) for member in self.members]

    def outputs(self, inputs: Inputs) -> Matrix:
        each = self.each(inputs)
        if not isinstance(each[0], Step):
            weighted = np.array(each) * self.shares[:, None]
            return weighted.cumsum(axis=0)[-1]  # `sum` would add a single row's in another order
        first, *others = (outputs * share for outputs, share in zip(each, self.shares, strict=True))
        return sum(others, first)
