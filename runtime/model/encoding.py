"""Between names and a network's positions."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import chain, repeat

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]


class Encoding:
    """An order of features and of actions. None holds the place of one that was dropped."""

    def __init__(self, features: Sequence[str | None], actions: Sequence[str | None]) -> None:
        self.features = tuple(features)
        self.actions = tuple(actions)
        self.columns = {name: at for at, name in enumerate(features) if name is not None}
        self.positions = {name: at for at, name in enumerate(actions) if name is not None}
        self.mask = lru_cache(maxsize=4096)(self._mask)

    def vector(self, features: Mapping[str, float]) -> Floats:
        # Features that this order lacks land in a spare last column.
        vector = np.zeros(len(self.features) + 1, np.float32)
        vector[list(map(self.columns.get, features, repeat(-1)))] = list(features.values())
        return vector[:-1]

    def vectors(self, turns: Sequence[Mapping[str, float]]) -> Floats:
        counts, columns, values = self.sparse(turns)
        matrix = np.zeros((len(turns), len(self.features) + 1), np.float32)
        matrix[np.arange(len(turns)).repeat(counts), columns] = values
        return matrix[:, :-1]

    def sparse(self, turns: Sequence[Mapping[str, float]]) -> tuple[Indices, Indices, Floats]:
        """How many features each turn has, then their columns (-1 if unknown) and values."""
        counts = np.fromiter(map(len, turns), np.intp)
        columns = map(self.columns.get, chain.from_iterable(turns), repeat(-1))
        values = chain.from_iterable(turn.values() for turn in turns)
        return counts, np.fromiter(columns, np.intp), np.fromiter(values, np.float32)

    def masks(self, allowed: Sequence[frozenset[str]]) -> Mask:
        masks = np.array([self.mask(names) for names in allowed], np.bool_)
        return masks.reshape(len(allowed), len(self.actions))

    def choose(self, scores: Floats, allowed: frozenset[str]) -> str | None:
        """The best allowed action that is awake. Of equals, the first."""
        legal = np.where(self.mask(allowed), scores, -np.inf)
        best = legal.argmax()
        return self.actions[best] if legal[best] > -np.inf else None

    def choose_each(self, scores: Floats, masks: Mask) -> list[str | None]:
        """`choose`, for each row of a batch."""
        legal = np.where(masks, scores, -np.inf)
        best = zip(legal.argmax(1).tolist(), legal.max(1).tolist(), strict=True)
        return [self.actions[at] if score > -np.inf else None for at, score in best]

    def _mask(self, allowed: frozenset[str]) -> Mask:
        return np.array([name in allowed for name in self.actions], np.bool_)
