"""A network as torch tensors, and the optimiser that trains it."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor

from budwood.compiler.layout import action_names, feature_names
from budwood.compiler.program import Program
from budwood.runtime.model.encoding import Floats
from budwood.runtime.model.forward import Forward
from budwood.runtime.model.network import Block, Kind, Network


def fresh_network(
    program: Program, kind: Kind, rng: np.random.Generator, units: tuple[int, int] = (120, 80)
) -> Network:
    """An untrained network, with `units` in its first layer and in its second."""
    block = Block(tuple(feature_names(program)), tuple(action_names(program)))
    first, second = units
    gates = 3 * first if kind == "gru" else first
    weights = {
        # Few features are ever on at once, so their number does not set the scale.
        "input": uniform(rng, (len(block.features), gates), inputs=16),
        "input_bias": np.zeros(gates, np.float32),
        "hidden": uniform(rng, (first, second), inputs=first),
        "hidden_bias": np.zeros(second, np.float32),
        "output": uniform(rng, (second, len(block.actions)), inputs=second),
        "output_bias": np.zeros(len(block.actions), np.float32),
    }
    if kind == "gru":
        weights["recurrent"] = uniform(rng, (first, gates), inputs=first)
        weights["recurrent_bias"] = np.zeros(gates, np.float32)
    return Network([block], weights)


def uniform(rng: np.random.Generator, shape: tuple[int, ...], *, inputs: int) -> Floats:
    return (rng.uniform(-1, 1, shape) / math.sqrt(inputs)).astype(np.float32)


class Student:
    """A copy of a network that can be trained."""

    def __init__(self, network: Network) -> None:
        self.encoding = network.encoding
        self.state_size = network.state_size
        self._blocks = network.blocks
        self.weights = {name: torch.tensor(array) for name, array in network.weights.items()}
        self.trainable = {
            name: tensor.requires_grad_()
            for name, tensor in self.weights.items()
            if not name.endswith(".wake")
        }
        self.forward = Forward(self.weights, network.widths, torch)

    def unroll(self, features: Tensor, hidden: Tensor | None = None) -> Tensor:
        """Scores (turns, batch, actions) from features (turns, batch, features), with no gates."""
        scores: Tensor = self.forward.score(features, self.states(features, hidden))
        return scores

    def states(self, features: Tensor, hidden: Tensor | None = None) -> Tensor:
        """The first layer after each turn: (turns, batch, units)."""
        projected = self.forward.project(features)
        if not self.forward.is_recurrent:
            flat: Tensor = self.forward.advance(projected, None)
            return flat
        if hidden is None:
            hidden = torch.zeros(features.shape[1], self.state_size)
        return torch.stack([hidden := self.forward.advance(x, hidden) for x in projected.unbind()])

    def network(self) -> Network:
        arrays = {name: tensor.detach().numpy().copy() for name, tensor in self.weights.items()}
        return Network(self._blocks, arrays)


class Adam:
    """Adam with decoupled decay. Building torch's own costs over a second of imports."""

    KEPT = ("moments", "steps")  # by a checkpoint

    def __init__(
        self, weights: Mapping[str, Tensor], rate: float | Mapping[str, float], decay: float = 0.0
    ) -> None:
        self._weights = list(weights.values())
        self._rates = [rate[name] if isinstance(rate, Mapping) else rate for name in weights]
        self._decay = decay
        self._means = [torch.zeros_like(weight) for weight in self._weights]
        self._squares = [torch.zeros_like(weight) for weight in self._weights]
        self.steps = 0

    @property
    def moments(self) -> dict[str, Floats]:
        """As views, through which they can be restored."""
        return {str(at): each.numpy() for at, each in enumerate(self._means + self._squares)}

    def step(self, loss: Tensor, pace: float = 1.0) -> None:
        """Descend the loss, at the rate times `pace`."""
        gradients = torch.autograd.grad(loss, self._weights, allow_unused=True)
        self.steps += 1
        pace *= math.sqrt(1 - 0.999**self.steps) / (1 - 0.9**self.steps)
        moments = zip(
            self._weights, gradients, self._rates, self._means, self._squares, strict=True
        )
        with torch.no_grad():
            for weight, gradient, rate, mean, square in moments:
                if gradient is None:
                    continue
                mean.lerp_(gradient, 0.1)
                square.mul_(0.999).addcmul_(gradient, gradient, value=0.001)
                if self._decay:
                    weight.mul_(1 - rate * pace * self._decay)
                weight.addcdiv_(mean, square.sqrt().add_(1e-8), value=-rate * pace)


@contextmanager
def one_thread() -> Iterator[None]:
    """These matrices are too small to share out, and one thread sums in a repeatable order."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)
