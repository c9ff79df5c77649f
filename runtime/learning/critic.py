"""What each of a turn's options is worth: the chance of success after it, and the turns left.

The critic is thrown away after training, so it may read the user's mind (Pinto et al., 2018). It
sees an action only as its kind and as what is true of its slot, so what it learns of one slot holds
for all. That takes most of the luck out of a reward, and the policy needs far fewer dialogues.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from budwood.runtime.learning.insight import Insights
from budwood.runtime.learning.rollouts import Rollouts
from budwood.runtime.learning.student import Adam, uniform
from budwood.runtime.model.encoding import Floats
from budwood.runtime.simulation.rewards import Rewards

_LAMBDA = 0.5
_UNITS = 64
_TURNS = 4.0  # the scale of the turns left
_BATCH = 384
_STEPS = 40
_RATE = 6e-3
_DECAY = 0.2


class Critic:
    def __init__(self, width: int, rewards: Rewards, rng: np.random.Generator) -> None:
        self._rng = rng
        self._worth = np.array([rewards.success - rewards.failure, rewards.turn], np.float32)
        self._weights: dict[str, Tensor] = {}
        for layer, shape in enumerate([(width, _UNITS), (_UNITS, _UNITS), (_UNITS, 2)]):
            weight = uniform(rng, shape, inputs=shape[0])
            self._weights[f"weight{layer}"] = torch.tensor(weight, requires_grad=True)
            self._weights[f"bias{layer}"] = torch.zeros(shape[1], requires_grad=True)
        self._optimiser = Adam(self._weights, rate=_RATE, decay=_DECAY)
        self._has_learned = False

    def learn(self, played: Sequence[tuple[Rollouts, Insights]], pace: float) -> None:
        examples = np.concatenate([self._examples(*each) for each in played])
        steps = _STEPS if self._has_learned else 3 * _STEPS
        for step in range(steps):
            batch = torch.from_numpy(examples[self._rng.integers(len(examples), size=_BATCH)])
            odds, turns = self._forward(batch[:, :-2])
            loss = binary_cross_entropy_with_logits(odds, batch[:, -2])
            loss = loss + 0.5 * (turns - batch[:, -1] / _TURNS).square().mean()
            self._optimiser.step(loss, pace * min(1, 2 - 2 * step / steps))
        self._has_learned = True

    def values(self, insights: Insights) -> Floats:
        """(turns, actions), of which only the options' mean anything."""
        values: Floats = (self._forecast(insights.rows) @ self._worth)[insights.index]
        return values

    def _forecast(self, inputs: Floats) -> Floats:
        with torch.no_grad():
            odds, turns = self._forward(torch.from_numpy(inputs))
        return np.column_stack([odds.sigmoid().numpy(), _TURNS * turns.numpy()])

    def _forward(self, x: Tensor) -> tuple[Tensor, ...]:
        for layer in range(3):
            x = x.relu() if layer else x
            x = torch.addmm(self._weights[f"bias{layer}"], x, self._weights[f"weight{layer}"])
        return x.unbind(1)

    def _examples(self, rollouts: Rollouts, insights: Insights) -> Floats:
        """Watkins's Q(λ): what follows an exploratory action is forecast, and not counted."""
        best = rollouts.chances.argmax(1)
        follows = _LAMBDA * (best == rollouts.chosen) if self._has_learned else np.ones(len(best))
        carried = rollouts.following(follows)
        outcomes = rollouts.succeeded, np.ones(len(best), np.float32)
        returns = [
            rollouts.accumulate(outcome + (1 - carried) * rollouts.following(forecast), carried)
            for outcome, forecast in zip(outcomes, self._forecast(insights.of(best)).T, strict=True)
        ]
        return np.column_stack([insights.of(rollouts.chosen), *returns])
