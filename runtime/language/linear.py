"""Linear models and a linear-chain CRF, served in NumPy."""

from collections.abc import Sequence
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

Weights = NDArray[np.float32]

# What a feature never seen adds to a sentence's squared length. The more of a sentence is unknown,
# the less its known words count, which is what sends off-topic talk to `null`.
UNKNOWN_WEIGHT = 1.5


class Linear:
    """A row of weights for each feature, then a row for any other feature, then the biases."""

    def __init__(self, features: Sequence[str], weights: Weights) -> None:
        self._rows = {feature: row for row, feature in enumerate(features)}
        self._weights = weights

    def margins(self, features: Sequence[str]) -> Weights:
        margins: Weights = np.add.reduce(self._gather(features)) + self._weights[-1]
        return margins

    def scaled_margins(self, features: Sequence[str]) -> Weights:
        """For a vector of unit length. The last column holds each feature's squared size."""
        total = np.add.reduce(self._gather(features))
        scaled: Weights = total[:-1] / total[-1] ** 0.5 + self._weights[-1, :-1]
        return scaled

    def each(self, rows: Sequence[Sequence[str]]) -> Weights:
        """Sums without the biases, (rows, columns). No row is empty."""
        starts, flat = [], list[str]()
        for row in rows:
            starts.append(len(flat))
            flat += row
        return np.add.reduceat(self._gather(flat), starts)

    def _gather(self, features: Sequence[str]) -> Weights:
        rows = map(self._rows.get, features, repeat(len(self._rows)))
        return self._weights.take(np.fromiter(rows, np.intp, len(features)), axis=0)


def viterbi(emissions: Weights, transitions: Weights) -> list[int]:
    """The best path through (steps, labels) scores, given (to, from) scores between labels."""
    best = [emissions[0]]
    for scores in emissions[1:]:
        best.append(np.maximum.reduce(transitions + best[-1], axis=1) + scores)
    path = [int(best.pop().argmax())]
    while best:
        path.append(int((transitions[path[-1]] + best.pop()).argmax()))
    return path[::-1]
