"""A flat Q-network that is trained in torch, and read through NumPy views of the same weights."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from budwood.compiler.program import Program
from budwood.runtime.learning.companion.experience import Columns
from budwood.runtime.learning.fitting import cross_entropy
from budwood.runtime.learning.student import Adam, Student, fresh_network
from budwood.runtime.model.encoding import Floats, Indices, Mask
from budwood.runtime.model.forward import Array
from budwood.runtime.model.network import Network

UNITS = 128
# Values that differ by this much give choices whose odds differ by a factor of e.
TEMPERATURE = 0.05

IMITATION_RATE = 3e-3

_BATCH = 128


class Lesson(NamedTuple):
    features: Floats
    allowed: Mask
    targets: Floats  # the probability with which to choose each action
    worth: Floats  # the value of the likeliest; NaN where it is not known

    @classmethod
    def copying(cls, rows: Columns, worth: Floats | None = None) -> "Lesson":
        targets = np.zeros(rows["allowed"].shape, np.float32)
        targets[np.arange(len(targets)), rows["action"]] = 1
        unknown = np.full(len(targets), np.nan, np.float32)
        return cls(rows["features"], rows["allowed"], targets, unknown if worth is None else worth)


class QNet:
    """Each head owns an equal share of the second layer, so their sum is an ordinary network."""

    KEPT = ("arrays",)

    def __init__(self, program: Program, rng: np.random.Generator, *, heads: int = 1) -> None:
        fresh = fresh_network(program, "q", rng, (UNITS, UNITS))
        self.blocks, self.encoding = fresh.blocks, fresh.encoding
        self._heads = heads
        self.tensors = Student(fresh).weights
        self.arrays = {name: tensor.detach().numpy() for name, tensor in self.tensors.items()}

    def network(self) -> Network:
        return Network(self.blocks, {name: array.copy() for name, array in self.arrays.items()})

    def values(
        self, features: Array, weights: Mapping[str, Array], kept: Any = None
    ) -> list[Array]:
        """Each head's values. `kept` scales the units of the two layers, for dropout."""
        hidden = _relu(features @ weights["input"] + weights["input_bias"])
        if kept is not None:
            hidden = hidden * kept[0]
        top = _relu(hidden @ weights["hidden"] + weights["hidden_bias"])
        if kept is not None:
            top = top * kept[1]
        output, bias = weights["output"], weights["output_bias"]
        if self._heads == 1:
            return [top @ output + bias]
        half = UNITS // 2
        return [top[..., :half] @ output[:half], top[..., half:] @ output[half:] + bias]

    def imitate(
        self, lessons: Sequence[Lesson], *, steps: int, rate: float, rng: np.random.Generator
    ) -> None:
        features, allowed, targets, worth = map(np.concatenate, zip(*lessons, strict=True))
        is_valued, known = map(torch.from_numpy, (~np.isnan(worth), np.nan_to_num(worth)))
        optimiser, best = Adam(self.tensors, rate), targets.argmax(1)
        for step in range(steps):
            rows = rng.integers(len(features), size=_BATCH)
            values = total(self.values(torch.from_numpy(features[rows]), self.tensors))
            wanted, legal = torch.from_numpy(targets[rows]), torch.from_numpy(allowed[rows])
            errors = (taken(values, best[rows]) - known[rows]) * is_valued[rows]
            losses = cross_entropy(values / TEMPERATURE, wanted, legal) + errors.square()
            optimiser.step(losses.mean(), pace=min(1 - step / steps, (step + 1) / 10))


def total(heads: Sequence[Array]) -> Array:
    return sum(heads[1:], heads[0])


def taken(values: Tensor, actions: Indices) -> Tensor:
    return values.gather(1, torch.from_numpy(actions)[:, None])[:, 0]


def best_allowed(values: Floats, allowed: Mask) -> Indices:
    """Over the last axis. The choice is allowed even if training has left no finite value."""
    best: Indices = np.where(allowed, np.fmax(values, -1e30), -np.inf).argmax(-1)
    return best


def chances(values: Floats, allowed: Mask, temperature: float) -> Floats:
    legal = np.where(allowed, values, -np.inf)
    odds = np.exp((legal - legal.max(-1, keepdims=True)) / temperature)
    shares: Floats = odds / odds.sum(-1, keepdims=True)
    return shares.astype(np.float32)


def _relu(values: Array) -> Array:
    return values.relu() if isinstance(values, Tensor) else np.maximum(values, 0)
