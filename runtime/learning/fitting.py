"""Fitting a student to dialogues, with torch."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from budwood.runtime.learning.episodes import Batch, Episodes, paces
from budwood.runtime.learning.student import Adam, Student
from budwood.runtime.model.progress import Progress, no_progress

Loss = Callable[[Tensor, Tensor, Tensor], Tensor]  # scores, targets, legal -> a loss for each turn


def cross_entropy(scores: Tensor, targets: Tensor, legal: Tensor) -> Tensor:
    """Over the legal actions; all inputs are (..., actions), and the targets are probabilities."""
    return -(targets * scores.masked_fill(~legal, -1e9).log_softmax(-1)).sum(-1)


def squared_error(scores: Tensor, targets: Tensor, legal: Tensor) -> Tensor:
    """Over the legal actions; the targets are values."""
    return ((scores - targets) * legal).square().sum(-1)


def mean_loss(student: Student, batch: Batch, loss: Loss) -> Tensor:
    features, hidden, legal, targets, weights = map(torch.from_numpy, batch)
    losses = loss(student.unroll(features, hidden), targets, legal)
    return (losses * weights).sum() / float(batch.weights.sum())


def fit(
    student: Student,
    episodes: Episodes,
    optimiser: Adam,
    *,
    steps: int,
    rng: np.random.Generator,
    loss: Loss = cross_entropy,
    batch_size: int = 32,
    progress: Progress = no_progress,
) -> None:
    for pace, batch in zip(paces(steps, progress), episodes.batches(batch_size, rng), strict=False):
        optimiser.step(mean_loss(student, batch, loss), pace)
