"""A trained policy, served in NumPy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import msgspec
import numpy as np

from budwood.runtime.model.encoding import Encoding, Floats
from budwood.runtime.model.forward import Forward
from budwood.runtime.model.part import Part

Kind = Literal["gru", "q"]


@dataclass(frozen=True)
class Block:
    """The features and actions of the trunk, or of one graft. None is one that was dropped."""

    features: tuple[str | None, ...]
    actions: tuple[str | None, ...]


class Network:
    """Named weights (see `forward`), and the gates that keep a graft's actions asleep.

    A graft's `wake` matrix, of its features by its actions, says which features wake which action.
    A conversation's *memory* is the GRU's state followed by a flag for each grafted action, so
    that a graft's memory is its parent's with zeros added.
    """

    def __init__(self, blocks: Sequence[Block], weights: Mapping[str, Floats]) -> None:
        self.blocks = tuple(blocks)
        self.weights = dict(weights)
        self.encoding = Encoding(
            [name for block in blocks for name in block.features],
            [name for block in blocks for name in block.actions],
        )
        self.widths = [len(block.features) for block in blocks]
        self.forward = Forward(self.weights, self.widths, np)
        self.kind: Kind = "gru" if self.forward.is_recurrent else "q"
        self.state_size = len(weights["hidden"]) if self.kind == "gru" else 0
        self._trunk_actions = len(blocks[0].actions)
        self._wake = self._join_gates()

    def __reduce__(self) -> tuple[Any, ...]:
        return Network, (self.blocks, self.weights)

    def blank(self, *batch: int) -> Floats:
        """The memory at the start of one conversation, or of a batch of them."""
        return np.zeros((*batch, self.state_size + self._wake.shape[1]), np.float32)

    def step(self, features: Floats, memory: Floats) -> tuple[Floats, Floats]:
        """One turn, or a batch: the scores, which are -inf for sleeping actions, and the memory."""
        forward, size = self.forward, self.state_size
        hidden = forward.advance(forward.project(features), memory[..., :size])
        scores = forward.score(features, hidden)
        if not self._wake.shape[1]:
            return scores, hidden[..., :size]
        awake = memory[..., size:] + features @ self._wake > 0
        scores[..., self._trunk_actions :][~awake] = -np.inf
        return scores, np.concatenate([hidden[..., :size], awake], -1)

    def wakers(self) -> dict[str, list[str]]:
        """For each grafted action, the features that wake it."""
        features, gated = self.encoding.features, self.encoding.actions[self._trunk_actions :]
        return {
            action: [name for at in np.flatnonzero(gate) if (name := features[at])]
            for action, gate in zip(gated, self._wake.T, strict=True)
            if action is not None
        }

    def to_part(self) -> Part:
        return Part({"blocks": msgspec.to_builtins(self.blocks)}, self.weights)

    @classmethod
    def from_part(cls, part: Part) -> "Network":
        """Raises ValueError if the weights do not fit the names or each other."""
        try:
            network = cls(msgspec.convert(part.data["blocks"], list[Block]), part.arrays)
            features = np.ones(len(network.encoding.features), np.float32)
            scores, _ = network.step(features, network.blank())
        except (LookupError, TypeError, msgspec.ValidationError) as error:
            raise ValueError(f"the network lacks {error}") from error
        if scores.shape != (len(network.encoding.actions),):
            raise ValueError("the network's outputs are not its actions")
        return network

    def _join_gates(self) -> Floats:
        grafted = len(self.encoding.actions) - self._trunk_actions
        wake = np.zeros((sum(self.widths), grafted), np.float32)
        row, column = self.widths[0], 0
        for number, block in enumerate(self.blocks[1:], 1):
            rows, columns = len(block.features), len(block.actions)
            wake[row : row + rows, column : column + columns] = self.weights[f"{number}.wake"]
            row, column = row + rows, column + columns
        return wake
