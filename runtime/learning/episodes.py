"""Dialogues with a target for each turn, served in batches."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from budwood.runtime.model.encoding import Encoding, Floats, Indices, Mask
from budwood.runtime.model.network import Network
from budwood.runtime.model.progress import Progress

# Longer dialogues are cut into windows, to bound the cost of a step.
LONGEST = 40


class Batch(NamedTuple):
    """All but `hidden` begin with the axes (turns, windows). Padding has no weight."""

    features: Floats
    hidden: Floats  # (windows, units): the state in which each begins
    legal: Mask
    targets: Floats
    weights: Floats


class Episodes:
    """Features are kept sparse, and made dense a batch at a time."""

    def __init__(
        self,
        network: Network,
        dialogues: Sequence[Sequence[Mapping[str, float]]],
        *,
        legal: Mask,
        targets: Floats,
        weights: Floats,
        hidden: Floats | None = None,
    ) -> None:
        """`legal`, `targets` and `weights` have a row for each turn, one dialogue after another.

        `hidden` is the state in which each turn begins; without it, every window starts from zeros.
        """
        self._legal, self._targets, self._weights, self._hidden = legal, targets, weights, hidden
        self._width, self._units = len(network.encoding.features), network.state_size
        turns = [features for dialogue in dialogues for features in dialogue]
        self._counts, self._columns, self._values = network.encoding.sparse(turns)
        self._offsets = np.cumsum(self._counts) - self._counts
        windows, start = [], 0
        for length in map(len, dialogues):
            windows += [(start + at, min(LONGEST, length - at)) for at in range(0, length, LONGEST)]
            start += length
        taught = [(at, length) for at, length in windows if weights[at : at + length].any()]
        self._starts, self._lengths = np.array(taught, np.intp).reshape(-1, 2).T

    def __len__(self) -> int:
        return len(self._starts)

    def used_columns(self) -> Mask:
        """Which features occur at all."""
        return np.isin(np.arange(self._width), self._columns)

    def batches(self, size: int, rng: np.random.Generator) -> Iterator[Batch]:
        """Endless, if there is anything to learn. Windows of like length go together."""
        while len(self):
            order = np.argsort(self._lengths * rng.uniform(0.7, 1.3, len(self)))
            batches = np.array_split(order, -(-len(order) // size))
            yield from (self._batch(batches[at]) for at in rng.permutation(len(batches)))

    def _batch(self, windows: Indices) -> Batch:
        starts, lengths = self._starts[windows], self._lengths[windows]
        turns = np.arange(lengths.max())[:, None]
        rows = starts + np.minimum(turns, lengths - 1)
        blank = np.zeros((len(windows), self._units), np.float32)
        return Batch(
            self._dense(rows),
            blank if self._hidden is None else self._hidden[starts],
            self._legal[rows],
            self._targets[rows],
            self._weights[rows] * (turns < lengths),
        )

    def _dense(self, rows: Indices) -> Floats:
        counts = self._counts[rows.ravel()]
        firsts = np.cumsum(counts) - counts
        entries = np.arange(counts.sum()) + (self._offsets[rows.ravel()] - firsts).repeat(counts)
        dense = np.zeros((rows.size, self._width + 1), np.float32)
        dense[np.arange(rows.size).repeat(counts), self._columns[entries]] = self._values[entries]
        return dense[:, :-1].reshape(*rows.shape, self._width)


def paces(steps: int, progress: Progress) -> Iterator[float]:
    """The share of the full rate for each step: it slows to a stop over the second half."""
    for step in range(steps):
        yield min(1, 2 - 2 * step / steps)
        progress("Training", (step + 1) / steps)


def softmax(logits: Floats) -> Floats:
    """For each row. A row that is all -inf gives zeros."""
    shifted = logits - logits.max(1, keepdims=True, initial=-1e30)
    # Arithmetic on denormal numbers is a hundred times slower, so the least shares are cut to 0.
    weights = np.exp(np.where(shifted > -20, shifted, -np.inf))
    shares: Floats = weights / np.maximum(weights.sum(1, keepdims=True), 1e-30)
    return shares


def one_hot(encoding: Encoding, actions: Sequence[str | None]) -> Floats:
    """A row for each action, which is all zeros for None."""
    targets = np.zeros((len(actions), len(encoding.actions) + 1), np.float32)
    targets[np.arange(len(actions)), [encoding.positions.get(a or "", -1) for a in actions]] = 1
    return targets[:, :-1]
