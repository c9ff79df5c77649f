"""Linear models and a linear-chain CRF, served in NumPy."""

from collections.abc import Iterable, Sequence
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

Weights = NDArray[np.float32]

# What a feature never seen adds to a sentence's squared length. The more of a sentence is unknown,
# the less its known words count, which is what sends off-topic talk to `null`.
UNKNOWN_WEIGHT = 1.5
_UNNUMBERED = 2**31 - 1


class Linear:
    """A row of weights for each feature, then a row for any other feature, then the biases."""

    def __init__(self, features: Sequence[str], weights: Weights) -> None:
        self._rows = {feature: row for row, feature in enumerate(features)}
        self._weights = weights

    def margins(self, features: Sequence[str]) -> Weights:
        margins: Weights = np.add.reduce(self._gather(features)) + self._weights[-1]
        return margins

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


class Numbering:
    """A number for each feature of a parser's sentence models, which have most in common.

    So they keep one table between them, and a sentence is looked up once for them all.
    """

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def __call__(self, features: Iterable[str]) -> list[int]:
        return list(map(self._numbers.get, features, repeat(_UNNUMBERED)))

    def add(self, features: Sequence[str]) -> NDArray[np.int32]:
        """The position of each number among these features. One that they lack is past the end."""
        known = self._numbers
        numbers = [known.setdefault(feature, len(known)) for feature in features]
        positions = np.full(len(known) + 1, len(features), np.int32)
        positions[numbers] = np.arange(len(features))
        return positions


class SentenceModel:
    """Weights as in `Linear`, with a last column that holds each feature's squared size."""

    def __init__(self, features: Sequence[str], weights: Weights, numbering: Numbering) -> None:
        self._rows = numbering.add(features)
        self._weights = weights
        self._biases = weights[-1, :-1]

    def margins(self, numbers: Sequence[int]) -> Weights:
        """For these features as a vector of unit length."""
        rows = self._rows.take(np.fromiter(numbers, np.intp, len(numbers)), mode="clip")
        total = np.add.reduce(self._weights.take(rows, axis=0))
        margins: Weights = total[:-1] / total[-1] ** 0.5 + self._biases
        return margins


class Chain:
    """The transitions of a CRF, as (to, from) scores between labels."""

    def __init__(self, transitions: Weights) -> None:
        self._transitions = transitions
        # The most that a path could gain in transitions from one label in place of another.
        self._slack = np.array(
            [
                (transitions - into).max(1, initial=0) + (transitions.T - out).max(1, initial=0)
                for into, out in zip(transitions, transitions.T, strict=True)
            ]
        )

    def best_path(self, emissions: Weights) -> list[int]:
        """Through (steps, labels) scores. Viterbi's search is for when a step is in doubt."""
        greedy = emissions.argmax(1)
        path: list[int] = greedy.tolist()
        if (emissions + self._slack.take(greedy, axis=0)).argmax(1).tolist() == path:
            return path
        transitions, best = self._transitions, [emissions[0]]
        for scores in emissions[1:]:
            best.append(np.maximum.reduce(transitions + best[-1], axis=1) + scores)
        path = [int(best.pop().argmax())]
        while best:
            path.append(int((transitions[path[-1]] + best.pop()).argmax()))
        return path[::-1]
