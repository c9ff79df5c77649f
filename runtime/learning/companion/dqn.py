"""The papers' learners: DQN, with a head for each part of the reward or with dropout's votes."""

from typing import NamedTuple

import numpy as np
import torch

from budwood.compiler.program import Program
from budwood.runtime.learning.companion.experience import Columns, Move
from budwood.runtime.learning.companion.qnet import UNITS, QNet, best_allowed, taken, total
from budwood.runtime.learning.companion.scheme import TURN_COST, Learner
from budwood.runtime.learning.student import Adam
from budwood.runtime.model.encoding import Floats

# The papers give none of these. docs/figures/companion.md says how they were chosen.
BATCH = 128
MOVES_FOR_UPDATE = 8
RATES = {"dqn": 5e-4, "multitask": 5e-4, "dropout": 2e-3}
DISCOUNT = 0.95
TARGET_EVERY = 50
EXPLORATION = (0.3, 0.01)
EXPLORING_DIALOGUES = 1000

DROPOUT = 0.2
VOTES = 32


class Proposal(NamedTuple):
    """What a student would do."""

    action: int
    values: Floats
    prospect: float  # the value of the action; with two heads, its chance of success
    certainty: float = 1.0


class DQN:
    KEPT = ("net", "target", "updates", "optimiser")

    def __init__(
        self, program: Program, kind: Learner, rate: float | None, rng: np.random.Generator
    ) -> None:
        self.net = QNet(program, rng, heads=2 if kind == "multitask" else 1)
        self.target = {name: array.copy() for name, array in self.net.arrays.items()}
        self.updates = 0
        self._kind = kind
        self.optimiser = Adam(self.net.tensors, rate or RATES[kind])

    def propose(self, move: Move, dialogues: int, rng: np.random.Generator) -> Proposal:
        if self._kind == "dropout":
            return self._vote(move, rng)
        heads = self.net.values(move.features, self.net.arrays)
        values = total(heads)
        first, last = EXPLORATION
        if rng.random() < max(last, first * (1 - dialogues / EXPLORING_DIALOGUES)):
            action = int(rng.choice(np.flatnonzero(move.allowed)))
        else:
            action = int(best_allowed(values, move.allowed))
        return Proposal(action, values, float(heads[-1][action]))

    def update(self, batch: Columns, rng: np.random.Generator) -> None:
        net = self.net
        if self.updates % TARGET_EVERY == 0:
            self.target = {name: array.copy() for name, array in net.arrays.items()}
        self.updates += 1
        # The teacher's reward goes to the turn head, so that the other stays a chance of success.
        rewards = [batch["extra"] - TURN_COST * batch["turns"], batch["success"]]
        if self._kind != "multitask":
            rewards = [rewards[0] + rewards[1]]
        ahead = net.values(batch["next_features"], self.target)
        # With a best action of its own, the turn head would learn to make users hang up.
        following = np.arange(BATCH), best_allowed(total(ahead), batch["next_allowed"])
        discount = np.float32(DISCOUNT) * (batch["left"] > 0)
        kept = torch.from_numpy(_kept(BATCH, rng)) if self._kind == "dropout" else None
        heads = net.values(torch.from_numpy(batch["features"]), net.tensors, kept)
        errors = [
            taken(head, batch["action"]) - torch.from_numpy(reward + discount * later[following])
            for head, reward, later in zip(heads, rewards, ahead, strict=True)
        ]
        self.optimiser.step(torch.cat(errors).square().mean())

    def _vote(self, move: Move, rng: np.random.Generator) -> Proposal:
        (passes,) = self.net.values(move.features, self.net.arrays, _kept(VOTES, rng))
        votes = np.bincount(best_allowed(passes, move.allowed), minlength=len(move.allowed))
        values = passes.mean(0)
        action = int(best_allowed(values, votes == votes.max()))
        return Proposal(action, values, float(values[action]), float(votes[action] / VOTES))


def with_next(rows: Columns) -> Columns:
    """Transitions carry their next state, since two pools part a dialogue's moves."""
    following = np.minimum(np.arange(len(rows["left"])) + 1, len(rows["left"]) - 1)
    return rows | {f"next_{name}": rows[name][following] for name in ("features", "allowed")}


def _kept(rows: int, rng: np.random.Generator) -> Floats:
    survives = rng.random((2, rows, UNITS), np.float32) >= DROPOUT
    return survives * np.float32(1 / (1 - DROPOUT))
