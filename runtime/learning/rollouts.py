"""Dialogues that a network has played by sampling, and replaying them with gradients."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from budwood.runtime.learning.student import Student
from budwood.runtime.model.encoding import Floats, Indices, Mask
from budwood.runtime.model.network import Network
from budwood.runtime.simulation.dialogue import Dialogue

# For each waiting turn, the actions to sample from.
Options = Callable[[Sequence[Dialogue]], Sequence[frozenset[str]]]

_NEVER = -1e9


@dataclass(frozen=True)
class Rollouts:
    """Each array has a row for each turn: all the first turns, then all the second, and so on."""

    rows: Indices  # (turn, dialogue): the row, or -1 after the dialogue's end
    features: Floats
    legal: Mask  # what the network could choose when it serves
    options: Mask  # what it was sampled from; nothing, where there is nothing to learn
    chances: Floats  # of each option
    chosen: Indices
    reward: Floats
    succeeded: Floats  # 1 in the last turn of a success

    @property
    def dialogues(self) -> int:
        return int(self.rows.shape[1])

    def accumulate(self, values: Floats, discount: float | Floats) -> Floats:
        """For each turn, its value plus the discounted sum of those after it."""
        totals = np.zeros(len(values) + 1, np.float32)  # the spare row stays 0
        discounts = np.broadcast_to(discount, len(values))
        for now, later in zip(self.rows[-2::-1], self.rows[::-1], strict=False):
            rows = now[now >= 0]
            totals[rows] = values[rows] + discounts[rows] * totals[later[now >= 0]]
        return totals[:-1]

    def following(self, values: Floats) -> Floats:
        """For each turn, the value of the next, or 0 after the last."""
        shifted = np.zeros(len(values) + 1, np.float32)
        shifted[self.rows[:-1]] = np.append(values, 0)[self.rows[1:]]
        return shifted[:-1]

    def replay(self, student: Student, batch: Indices) -> tuple[Indices, Tensor]:
        """Some dialogues' rows, and their scores. Longest first, so that nothing is padded."""
        table = self.rows[:, batch]
        table = table[:, np.argsort(-(table >= 0).sum(0), kind="stable")]
        rows, sizes = table[table >= 0], [int(size) for size in (table >= 0).sum(1) if size]
        features, forward = torch.from_numpy(self.features[rows]), student.forward
        hidden, states = torch.zeros(len(batch), student.state_size), []
        for projected in forward.project(features).split(sizes):
            states.append(hidden := forward.advance(projected, hidden[: len(projected)]))
        return rows, forward.score(features, torch.cat(states))


def play(
    network: Network, dialogues: Sequence[Dialogue], options: Options, rng: np.random.Generator
) -> Rollouts:
    encoding, live = network.encoding, np.arange(len(dialogues))
    memory, steps, table, count = network.blank(len(dialogues)), [], [], 0
    while waiting := [dialogues[at] for at in live.tolist()]:
        features = encoding.vectors([dialogue.turn.features for dialogue in waiting])
        scores, memory = network.step(features, memory)
        legal = encoding.masks([dialogue.turn.allowed for dialogue in waiting]) & (scores > -np.inf)
        among = encoding.masks(options(waiting)) & legal
        logits = np.where(among, scores, _NEVER)
        chances = np.exp(logits - logits.max(1, keepdims=True))
        chances /= chances.sum(1, keepdims=True)
        chosen = (logits + among * rng.gumbel(size=logits.shape)).argmax(1)
        choices = zip(waiting, chosen.tolist(), among.any(1).tolist(), strict=True)
        rewards = [each.step(encoding.actions[at] if can else None) for each, at, can in choices]
        outcomes = np.array([rewards, [dialogue.success for dialogue in waiting]], np.float32)
        steps.append((features, legal, among, chances, chosen, *outcomes))
        table.append(np.full(len(dialogues), -1))
        table[-1][live] = count + np.arange(len(live))
        count += len(live)
        goes_on = [not dialogue.done for dialogue in waiting]
        live, memory = live[goes_on], memory[goes_on]
    rows = np.array([*table, np.full(len(dialogues), -1)])
    return Rollouts(rows, *map(np.concatenate, zip(*steps, strict=True)))


def log_softmax(scores: Tensor, among: Tensor) -> Tensor:
    return scores.masked_fill(~among, _NEVER).log_softmax(-1)


def straying(scores: Tensor, latitude: Tensor, legal: Tensor) -> Tensor:
    """Minus the log of the probability of staying within the latitude, or 0 if there is none."""
    within = latitude > 0
    inside = scores.masked_fill(~within, _NEVER).logsumexp(-1)
    return (scores.masked_fill(~legal, _NEVER).logsumexp(-1) - inside) * within.any(-1)
