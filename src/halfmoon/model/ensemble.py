"""Networks, each with its encoding, whose outputs are averaged."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from halfmoon.activations import ACTIVATIONS
from halfmoon.checks import Array
from halfmoon.model.schema import Inputs
from halfmoon.model.transforms import Encoding
from halfmoon.network import Network
from halfmoon.program import Matrix, Step, affine


class Member(NamedTuple):
    encoding: Encoding
    network: Network
    votes: Array  # its weight in the average, for each output


def forward(network: Network, x: Matrix) -> Matrix:
    if not isinstance(x, Step):
        return network.predict(x)
    for weights, biases, activation in zip(network.weights, network.biases, network.activations, strict=True):
        x = affine(x, weights, biases)
        if activation == "softmax":
            x = np.exp(x - x.max(axis=1, keepdims=True))
            x = x / x.sum(axis=1, keepdims=True)
        else:
            x = ACTIVATIONS[activation].function(x)
    return x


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

    def each(self, inputs: Inputs) -> list[Matrix]:
        """Every member's outputs."""
        features = {encoding: encoding.apply(inputs) for encoding in self.encodings}
        return [forward(network, features[encoding]) for encoding, network, _ in self.members]

    def outputs(self, inputs: Inputs) -> Matrix:
        first, *others = (outputs * share for outputs, share in zip(self.each(inputs), self.shares, strict=True))
        return sum(others, first)
