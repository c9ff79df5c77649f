"""Dialogues with a target for each turn, and fitting a student to them."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from budwood.runtime.learning.student import Adam, Student
from budwood.runtime.model.encoding import Encoding, Floats, Indices, Mask
from budwood.runtime.model.progress import Progress, no_progress

Loss = Callable[[Tensor, Tensor, Tensor], Tensor]  # scores, targets, legal -> a loss for each turn

# Longer dialogues are cut into windows, to bound the cost of a step.
LONGEST = 40


def cross_entropy(scores: Tensor, targets: Tensor, legal: Tensor) -> Tensor:
    """Over the legal actions; all inputs are (..., actions), and the targets are probabilities."""
    return -(targets * scores.masked_fill(~legal, -1e9).log_softmax(-1)).sum(-1)


def squared_error(scores: Tensor, targets: Tensor, legal: Tensor) -> Tensor:
    """Over the legal actions; the targets are values."""
    return ((scores - targets) * legal).square().sum(-1)


class Episodes:
    """Features are kept sparse, and made dense a batch at a time."""

    def __init__(
        self,
        encoding: Encoding,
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
        self.legal, self.targets, self.weights, self.hidden = legal, targets, weights, hidden
        self._width = len(encoding.features)
        turns = [features for dialogue in dialogues for features in dialogue]
        self._counts, self._columns, self._values = encoding.sparse(turns)
        self._offsets = np.cumsum(self._counts) - self._counts
        windows, start = [], 0
        for length in map(len, dialogues):
            windows += [(start + at, min(LONGEST, length - at)) for at in range(0, length, LONGEST)]
            start += length
        taught = [(at, length) for at, length in windows if weights[at : at + length].any()]
        self._starts, self._lengths = np.array(taught, np.intp).reshape(-1, 2).T

    def __len__(self) -> int:
        return len(self._starts)

    def batches(self, size: int, rng: np.random.Generator) -> Iterator[Indices]:
        """Endless batches of windows. Those in a batch are of like length, to waste no padding."""
        while True:
            order = np.argsort(self._lengths * rng.uniform(0.7, 1.3, len(self)))
            batches = np.array_split(order, -(-len(order) // size))
            yield from (batches[at] for at in rng.permutation(len(batches)))

    def loss(self, student: Student, batch: Indices, loss: Loss) -> Tensor:
        starts, lengths = self._starts[batch], self._lengths[batch]
        turns = np.arange(lengths.max())[:, None]
        rows = starts + np.minimum(turns, lengths - 1)
        weights = self.weights[rows] * (turns < lengths)
        hidden = None if self.hidden is None else torch.from_numpy(self.hidden[starts])
        scores = student.unroll(torch.from_numpy(self._dense(rows)), hidden)
        losses = loss(
            scores, torch.from_numpy(self.targets[rows]), torch.from_numpy(self.legal[rows])
        )
        return (losses * torch.from_numpy(weights)).sum() / float(weights.sum())

    def _dense(self, rows: Indices) -> Floats:
        counts = self._counts[rows.ravel()]
        firsts = np.cumsum(counts) - counts
        entries = np.arange(counts.sum()) + (self._offsets[rows.ravel()] - firsts).repeat(counts)
        dense = np.zeros((rows.size, self._width + 1), np.float32)
        dense[np.arange(rows.size).repeat(counts), self._columns[entries]] = self._values[entries]
        return dense[:, :-1].reshape(*rows.shape, self._width)


def fit(
    student: Student,
    episodes: Episodes,
    optimiser: Adam,
    *,
    steps: int,
    rng: np.random.Generator,
    loss: Loss = cross_entropy,
    batch: int = 32,
    progress: Progress = no_progress,
) -> None:
    """Take `steps` steps, slowing to a stop over the second half."""
    if not len(episodes):
        return
    for step, windows in zip(range(steps), episodes.batches(batch, rng), strict=False):
        optimiser.step(episodes.loss(student, windows, loss), pace=min(1, 2 - 2 * step / steps))
        progress("Training", (step + 1) / steps)


def one_hot(encoding: Encoding, actions: Sequence[str | None]) -> Floats:
    """A row for each action, which is all zeros for None."""
    targets = np.zeros((len(actions), len(encoding.actions) + 1), np.float32)
    targets[np.arange(len(actions)), [encoding.positions.get(a or "", -1) for a in actions]] = 1
    return targets[:, :-1]
