"""The learner of Wang et al. (2018): REINFORCE with a batch baseline, and Adadelta."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from budwood.runtime.learning.rollouts import log_softmax, play
from budwood.runtime.learning.student import Student
from budwood.runtime.simulation.dialogue import Dialogue
from budwood.runtime.simulation.simulator import Simulator

BATCH = 32


def reinforce(
    student: Student, simulator: Simulator, seeds: range, rng: np.random.Generator
) -> Iterator[int]:
    """Train, and yield the number of dialogues so far after each batch."""
    optimiser = _Adadelta(student.trainable)
    for start in range(0, len(seeds), BATCH):
        dialogues = [simulator.start(seed) for seed in seeds[start : start + BATCH]]
        rollouts = play(student.network(), dialogues, _anything_allowed, rng)
        returns = rollouts.accumulate(rollouts.reward, simulator.rewards.discount)
        rows, scores = rollouts.replay(student, np.arange(len(dialogues)))
        options = torch.from_numpy(rollouts.options[rows])
        taken = log_softmax(scores, options)[np.arange(len(rows)), rollouts.chosen[rows]]
        advantages = torch.from_numpy(returns[rows] - returns.mean()) * options.any(-1)
        optimiser.step(-(taken * advantages).sum() / len(dialogues))
        yield start + len(dialogues)


def _anything_allowed(dialogues: Sequence[Dialogue]) -> list[frozenset[str]]:
    return [each.turn.allowed if each.turn.is_open else frozenset() for each in dialogues]


class _Adadelta:
    """With Zeiler's (2012) constants. Building torch's own costs over a second of imports."""

    _DECAY, _EPSILON = 0.95, 1e-6

    def __init__(self, weights: Mapping[str, Tensor]) -> None:
        self._weights = list(weights.values())
        self._squares = [(torch.zeros_like(w), torch.zeros_like(w)) for w in self._weights]

    def step(self, loss: Tensor) -> None:
        gradients = torch.autograd.grad(loss, self._weights)
        with torch.no_grad():
            for weight, gradient, (slopes, steps) in zip(
                self._weights, gradients, self._squares, strict=True
            ):
                slopes.lerp_(gradient.square(), 1 - self._DECAY)
                change = gradient * ((steps + self._EPSILON) / (slopes + self._EPSILON)).sqrt()
                steps.lerp_(change.square(), 1 - self._DECAY)
                weight.sub_(change)
