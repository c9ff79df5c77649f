"""How much better than expected each turn went.

The critic is thrown away after training, so it may read the user's mind. That takes most of the
luck out of a reward, and the policy, which cannot, needs far fewer dialogues (Pinto et al., 2018).
"""

import numpy as np
import torch
from torch import Tensor

from budwood.dsl.values import DONTCARE
from budwood.runtime.learning.rollouts import Rollouts
from budwood.runtime.learning.student import Adam, uniform
from budwood.runtime.model.encoding import Floats
from budwood.runtime.simulation.dialogue import Dialogue

_LAMBDA = 0.3
_UNITS = 64
_SCALE = 10.0
_BATCH = 256
_MEMORY = 12_000  # turns


def insight(dialogue: Dialogue) -> list[float]:
    """What the bot has right and wrong in the waiting turn, and what the user has left to do."""
    user, state, turn = dialogue.user, dialogue.state, dialogue.turn
    seeker, meant = user.seeker, {act.intent for act in dialogue.meant}
    wishes = seeker.constraints if seeker else {}
    missed = doubt = wrong = 0.0
    for slot, wish in wishes.items():
        if seeker and slot in seeker.told:
            missed += state.known.get(slot) != wish
    found = turn.found
    for slot, value in found.constraints.items() if found else ():
        wrong += value != wishes.get(slot, DONTCARE)
        doubt += 1 - state.beliefs[slot][0][1]
    fits = bool(seeker and found and found.rows and seeker.would_accept(found.rows[-1]))
    return [
        *(missed, wrong, doubt, fits, turn.fits, turn.is_open, len(state.pending)),
        bool(found and found.count), state.offered is not None,
        list(turn.acts) == dialogue.meant, "user.bye" in turn.heard, "user.null" in turn.heard,
        bool(turn.asked), dialogue.turns / 10, 3 * dialogue.noise.rate, turn.hypotheses[0].score,
        *(intent in meant for intent in ("inform", "request", "confirm", "reqalts", "affirm")),
        *user.mood(),
    ]  # fmt: skip


class Critic:
    def __init__(self, discount: float, rng: np.random.Generator) -> None:
        self._discount, self._rng = discount, rng
        self._weights: dict[str, Tensor] = {}

    def advantages(self, rollouts: Rollouts, insights: Floats) -> Floats:
        """Generalised advantage estimates (Schulman et al., 2016), after learning from them."""
        if not self._weights:
            self._begin(insights.shape[1])
            self._fit(insights, rollouts.accumulate(rollouts.reward, self._discount), 8)
        values = self._values(insights)
        surprise = rollouts.reward + self._discount * rollouts.following(values) - values
        self._fit(insights, values + rollouts.accumulate(surprise, self._discount * 0.6), 1)
        return rollouts.accumulate(surprise, self._discount * _LAMBDA)

    def _begin(self, width: int) -> None:
        for layer, shape in enumerate([(width, _UNITS), (_UNITS, _UNITS), (_UNITS, 1)]):
            weight = uniform(self._rng, shape, inputs=shape[0])
            self._weights[f"weight{layer}"] = torch.tensor(weight, requires_grad=True)
            self._weights[f"bias{layer}"] = torch.zeros(shape[1], requires_grad=True)
        self._optimiser = Adam(self._weights, rate=3e-3)
        self._seen = np.zeros((0, width + 1), np.float32)

    def _values(self, insights: Floats) -> Floats:
        with torch.no_grad():
            return self._forward(torch.from_numpy(insights)).numpy()

    def _forward(self, x: Tensor) -> Tensor:
        for layer in range(3):
            x = x.relu() if layer else x
            x = x @ self._weights[f"weight{layer}"] + self._weights[f"bias{layer}"]
        return _SCALE * x[:, 0]

    def _fit(self, insights: Floats, targets: Floats, effort: int) -> None:
        self._seen = np.concatenate([self._seen, np.column_stack([insights, targets])])[-_MEMORY:]
        for _ in range(25 * effort):
            batch = torch.from_numpy(self._seen[self._rng.integers(len(self._seen), size=_BATCH)])
            self._optimiser.step((self._forward(batch[:, :-1]) - batch[:, -1]).square().mean())
