"""What reinforcement learns: how much better than the advised action each of the others is."""

import numpy as np
from torch import Tensor

from budwood.compiler.program import Program
from budwood.runtime.dialogue.state import State, Turn
from budwood.runtime.learning.insight import Describer
from budwood.runtime.learning.perceptron import Perceptron
from budwood.runtime.model.encoding import Floats, Mask

_SCALE = 4.0  # of a difference in reward
# An action has to beat the advised one by a margin: 1 after this many dialogues, and then less.
_SCEPTICISM = 1500


class Coach:
    """Sees only what is evident, and sees all slots alike, so it needs few dialogues."""

    def __init__(self, program: Program, rng: np.random.Generator) -> None:
        self.describer = Describer(program)
        self.dialogues = 0  # that it has learned from
        self._rng = rng
        self._network: Perceptron | None = None

    def __call__(self, state: State, turn: Turn, options: list[str]) -> Floats:
        """The worth of each option. The advised one comes first."""
        rows = np.array(self.describer.evident(state, turn, options), np.float32)
        return self.worth(rows, np.arange(len(options)) == 0)

    def worth(self, evident: Floats, is_advised: Mask) -> Floats:
        """Only differences within a turn mean anything."""
        if self._network is None:
            return _SCALE / 2 * is_advised.astype(np.float32)
        margin = np.float32(_SCEPTICISM / self.dialogues)
        return _SCALE * self._network(evident)[:, 0] + margin * is_advised

    def learn(
        self, other: Floats, advised: Floats, gains: Floats, *, steps: int, pace: float
    ) -> None:
        """Least squares averages over what the gains depend on and the coach cannot see."""
        network = self._network = self._network or Perceptron(other.shape[1], 1, self._rng)

        def loss(other: Tensor, advised: Tensor, gains: Tensor) -> Tensor:
            estimates = (network.forward(other) - network.forward(advised))[:, 0]
            return (estimates - gains / _SCALE).square().mean()

        network.fit(loss, other, advised, gains, steps=steps, pace=pace)
