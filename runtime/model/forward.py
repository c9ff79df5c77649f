"""The network's arithmetic, written once for NumPy arrays (serving) and torch tensors (training).

A network is a trunk and any number of grafts. The trunk is a GRU, or for a Q-network a plain
layer, under an MLP. Each graft owns the features and actions that one extension added:

    input           its features' columns into the trunk's first layer
    direct          a linear path from its features to the scores
    side, context,  a small hidden layer to the scores: the features set its size, and the rest of
      context_bias,     the state only scales it
      side_output
    output, output_bias    its actions' rows of the last layer

Every path but the last is a product with the graft's own features. While those are zero it adds
exact zeros, and the older weights are multiplied in arrays of their old shapes. So the older
actions' scores are the same to the last bit.
"""

from collections.abc import Mapping, Sequence
from types import ModuleType
from typing import Any

Array = Any  # a NumPy array or a torch tensor, with features or units on its last axis


class Forward:
    def __init__(self, weights: Mapping[str, Array], widths: Sequence[int], xp: ModuleType) -> None:
        """`widths` counts the features of the trunk and of each graft; `xp` is numpy or torch."""
        self._weights = weights
        self._xp = xp
        self._trunk = widths[0]
        self._grafts = [
            (f"{number}.", sum(widths[:number]), sum(widths[: number + 1]))
            for number in range(1, len(widths))
        ]
        self.is_recurrent = "recurrent" in weights

    def project(self, features: Array) -> Array:
        """The first layer's input. It needs no state, so it can take whole dialogues at once."""
        weights = self._weights
        total = features[..., : self._trunk] @ weights["input"] + weights["input_bias"]
        for graft, start, end in self._grafts:
            total = total + features[..., start:end] @ weights[graft + "input"]
        return total

    def advance(self, projected: Array, hidden: Array) -> Array:
        """The state after one turn. The GRU's gates are in torch's order: reset, update, new."""
        if not self.is_recurrent:
            return _relu(projected)
        tanh, split = self._xp.tanh, 2 * hidden.shape[-1]
        carried = hidden @ self._weights["recurrent"] + self._weights["recurrent_bias"]
        gates = 0.5 + 0.5 * tanh(0.5 * (projected[..., :split] + carried[..., :split]))
        reset, update = gates[..., : split // 2], gates[..., split // 2 :]
        candidate = tanh(projected[..., split:] + reset * carried[..., split:])
        return candidate + update * (hidden - candidate)

    def score(self, features: Array, hidden: Array) -> Array:
        """A logit, or a value, for each action."""
        weights, join = self._weights, self._xp.concatenate
        top = _relu(hidden @ weights["hidden"] + weights["hidden_bias"])
        scores = top @ weights["output"] + weights["output_bias"]
        for graft, start, end in self._grafts:
            own = top @ weights[graft + "output"] + weights[graft + "output_bias"]
            scores = join([scores, own], -1)
            fresh = features[..., start:end]
            if fresh.any():
                context = join([features[..., :end], hidden], -1) @ weights[graft + "context"]
                scale = 1 + self._xp.tanh(context + weights[graft + "context_bias"])
                side = _relu(fresh @ weights[graft + "side"]) * scale
                scores = scores + side @ weights[graft + "side_output"]
                scores = scores + fresh @ weights[graft + "direct"]
        return scores


def _relu(values: Array) -> Array:
    return values * (values > 0)
