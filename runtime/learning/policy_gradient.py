"""The learner of Wang et al. (2018): REINFORCE with a batch baseline, and Adadelta."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from budwood.runtime.learning.student import Student
from budwood.runtime.simulation.dialogue import Dialogue
from budwood.runtime.simulation.simulator import Simulator

_BATCH = 32


def reinforce(
    student: Student, simulator: Simulator, seeds: range, rng: np.random.Generator
) -> Iterator[int]:
    """Train, and yield the number of dialogues so far after each batch."""
    optimiser, discount = _Adadelta(student.trainable), simulator.rewards.discount
    for start in range(0, len(seeds), _BATCH):
        dialogues = [simulator.start(seed) for seed in seeds[start : start + _BATCH]]
        log_chances, returns, is_live = _play(student, dialogues, rng)
        for turn in reversed(range(len(returns) - 1)):
            returns[turn] += discount * returns[turn + 1]
        baseline = returns[is_live].mean()
        optimiser.step(-(log_chances * (returns - baseline)).sum() / len(dialogues))
        yield start + len(dialogues)


def _play(
    student: Student, dialogues: Sequence[Dialogue], rng: np.random.Generator
) -> tuple[Tensor, Tensor, Tensor]:
    """The log-probability of each choice, its reward, and whether there was a turn at all.

    All are (turns, dialogues). Where the network chose nothing, the log-probability is 0.
    """
    encoding, forward, steps = student.encoding, student.forward, []
    hidden = torch.zeros(len(dialogues), student.state_size)
    while any(is_live := [not dialogue.done for dialogue in dialogues]):
        features = torch.from_numpy(encoding.vectors([each.turn.features for each in dialogues]))
        legal = torch.from_numpy(encoding.masks([each.turn.allowed for each in dialogues]))
        hidden = forward.advance(forward.project(features), hidden)
        log_chances = forward.score(features, hidden).masked_fill(~legal, -1e9).log_softmax(1)
        chosen = (log_chances.detach().numpy() + rng.gumbel(size=legal.shape)).argmax(1)
        counts = torch.tensor([not each.done and each.turn.is_open for each in dialogues])
        rewards = [
            0.0 if dialogue.done else dialogue.step(encoding.actions[at])
            for dialogue, at in zip(dialogues, chosen.tolist(), strict=True)
        ]
        taken = log_chances[np.arange(len(dialogues)), chosen] * counts
        steps.append((taken, torch.tensor(rewards), torch.tensor(is_live)))
    taken, earned, live = map(torch.stack, zip(*steps, strict=True))
    return taken, earned, live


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
