"""What each option was worth: the chance of success after it, and the turns left.

The critic is thrown away after training, so it may read the user's mind (Pinto et al., 2018). That
takes most of the luck out of a reward, and it judges the options that were not taken as well.
"""

from collections.abc import Sequence

import numpy as np
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from budwood.runtime.learning.coach import Coach
from budwood.runtime.learning.experience import Experience
from budwood.runtime.learning.perceptron import Perceptron
from budwood.runtime.model.encoding import Floats
from budwood.runtime.simulation.rewards import Rewards

_LAMBDA = 0.5
_HORIZON = 12  # turns of a return that are counted, at most; the rest is forecast
_TURNS = 4.0  # the scale of the turns left


class Critic:
    def __init__(self, first: Experience, rewards: Rewards, rng: np.random.Generator) -> None:
        self._worth = np.array([rewards.success - rewards.failure, rewards.turn], np.float32)
        self._network = Perceptron(first.described().shape[1], 2, rng)
        self._is_new = True

    def learn(self, played: Sequence[Experience], coach: Coach, *, steps: int, pace: float) -> None:
        inputs = np.concatenate([each.described(each.chosen) for each in played])
        returns = np.concatenate([self._returns(each, coach) for each in played])
        self._network.fit(self._loss, inputs, returns, steps=steps, pace=pace)
        self._is_new = False

    def values(self, experience: Experience) -> Floats:
        """For each option of each turn."""
        return self._forecast(experience.described()) @ self._worth

    def _returns(self, experience: Experience, coach: Coach) -> Floats:
        """Watkins's Q(λ): what follows an action that the coach would not take is only forecast."""
        best, following = experience.best(coach), experience.following
        is_kept = (best == experience.chosen)[:, None]
        # A new critic's forecasts are worth nothing.
        trace = np.float32(1) if self._is_new else np.float32(_LAMBDA) * is_kept
        outcome = np.column_stack([experience.succeeded, np.ones_like(experience.succeeded)])
        returns = forecast = self._forecast(experience.described(best))
        for _ in range(_HORIZON):
            later = forecast + trace * (returns - forecast)
            returns = outcome + later[following] * (following >= 0)[:, None]
        return returns

    def _forecast(self, inputs: Floats) -> Floats:
        odds, turns = self._network(inputs).T
        return np.column_stack([0.5 + 0.5 * np.tanh(odds / 2), _TURNS * turns])

    def _loss(self, inputs: Tensor, returns: Tensor) -> Tensor:
        odds, turns = self._network.forward(inputs).unbind(1)
        surprise = binary_cross_entropy_with_logits(odds, returns[:, 0])
        return surprise + 0.5 * (turns - returns[:, 1] / _TURNS).square().mean()
