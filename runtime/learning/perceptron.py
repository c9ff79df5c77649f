"""A small network for the estimates that reinforcement makes along the way."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from budwood.runtime.learning.student import Adam, uniform
from budwood.runtime.model.encoding import Floats

_UNITS = 64
_BATCH = 384
_RATE, _DECAY = 6e-3, 0.2


class Perceptron:
    def __init__(self, inputs: int, outputs: int, rng: np.random.Generator) -> None:
        self._rng = rng
        self._layers = [
            (torch.tensor(uniform(rng, shape, inputs=shape[0])), torch.zeros(shape[1]))
            for shape in ((inputs, _UNITS), (_UNITS, _UNITS), (_UNITS, outputs))
        ]
        tensors = (tensor.requires_grad_() for layer in self._layers for tensor in layer)
        self._optimiser = Adam({str(at): t for at, t in enumerate(tensors)}, _RATE, _DECAY)
        self._arrays = [(w.detach().numpy(), b.detach().numpy()) for w, b in self._layers]

    def __call__(self, x: Floats) -> Floats:
        """In NumPy, which is quicker for a few rows. The arrays are views of the tensors."""
        for at, (weight, bias) in enumerate(self._arrays):
            x = (np.maximum(x, 0) if at else x) @ weight + bias
        return x

    def forward(self, x: Tensor) -> Tensor:
        for at, (weight, bias) in enumerate(self._layers):
            x = torch.addmm(bias, x.relu() if at else x, weight)
        return x

    def fit(self, loss: Callable[..., Tensor], *columns: Floats, steps: int, pace: float) -> None:
        """Descend the loss of random rows of the columns, slowing to a stop."""
        for step in range(steps):
            rows = self._rng.integers(len(columns[0]), size=_BATCH)
            batch = [torch.from_numpy(column[rows]) for column in columns]
            self._optimiser.step(loss(*batch), pace * min(1, 2 - 2 * step / steps))
