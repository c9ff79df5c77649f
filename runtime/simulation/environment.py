"""Simulated users as a Gymnasium environment, for learners from outside."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from budwood.compiler.bot import Bot
from budwood.compiler.build import compile_file
from budwood.compiler.layout import action_names, feature_names
from budwood.dsl.errors import BudwoodError, needs_extra
from budwood.runtime.model.encoding import Encoding, Floats, Mask
from budwood.runtime.model.files import StrPath
from budwood.runtime.simulation.dialogue import Dialogue
from budwood.runtime.simulation.habits import ORDINARY, Profile
from budwood.runtime.simulation.rewards import PYDIAL, Rewards
from budwood.runtime.simulation.simulator import DEFAULT_ERROR_RATE, Simulator

with needs_extra("gym"):
    import gymnasium

_MOST_TRIES = 1000


class DialogueEnv(gymnasium.Env[Floats, np.int64]):
    """An episode is a dialogue, and a step is a turn in which the network would choose.

    Turns that a rule or a pending action answers are played on the way, and their rewards are added
    to the step's. An action that is masked is answered by the first that is not. The turn limit
    terminates an episode and does not truncate it: the user has gone, and the reward is final.
    """

    def __init__(
        self,
        bot: StrPath | Bot,
        user: StrPath | Bot | None = None,
        *,
        error_rate: float = DEFAULT_ERROR_RATE,
        profile: Profile = ORDINARY,
        rewards: Rewards = PYDIAL,
    ) -> None:
        bot = _compiled(bot)
        self.feature_names = feature_names(bot.program)
        self.action_names = action_names(bot.program)
        self.observation_space = gymnasium.spaces.Box(0, 1, (len(self.feature_names),), np.float32)
        self.action_space = gymnasium.spaces.Discrete(len(self.action_names))
        self._encoding = Encoding(self.feature_names, self.action_names)
        users = None if user is None else _compiled(user)
        self._simulator = Simulator(
            bot, users, error_rate=error_rate, profiles=[profile], rewards=rewards
        )
        self._dialogue: Dialogue | None = None
        self._paid = 0.0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        super().reset(seed=seed)
        for _ in range(_MOST_TRIES):
            self._dialogue = self._simulator.start(int(self.np_random.integers(2**63)))
            self._paid = 0.0
            if not self._play_on().done:
                return self._observe()
        raise BudwoodError("this bot's rules answer every turn, so there is nothing to learn")

    def step(self, action: np.int64) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        if self._current().done:
            raise gymnasium.error.ResetNeeded("the dialogue is over: call reset()")
        if not self.action_space.contains(action):
            raise gymnasium.error.InvalidAction(f"there is no action {action!r}")
        mask = self.action_masks()
        self._current().step(self.action_names[int(action if mask[action] else mask.argmax())])
        dialogue = self._play_on()
        reward, self._paid = dialogue.reward - self._paid, dialogue.reward
        observation, info = self._observe()
        if dialogue.done:
            info["is_success"] = dialogue.success
        return observation, reward, dialogue.done, False, info

    def action_masks(self) -> Mask:
        """The actions that the guards allow now, under the name that sb3-contrib looks for."""
        return self._encoding.mask(self._current().turn.allowed).copy()

    def _current(self) -> Dialogue:
        if self._dialogue is None:
            raise gymnasium.error.ResetNeeded("there is no dialogue yet: call reset()")
        return self._dialogue

    def _play_on(self) -> Dialogue:
        dialogue = self._current()
        while not dialogue.done and not (dialogue.turn.is_open and dialogue.turn.allowed):
            dialogue.step(None)
        return dialogue

    def _observe(self) -> tuple[Floats, dict[str, Any]]:
        # A sum of scores may pass 1 by a rounding error.
        features = self._encoding.vector(self._current().turn.features).clip(0, 1)
        mask: NDArray[np.int8] = self.action_masks().astype(np.int8)  # as `sample(mask)` needs
        return features, {"action_mask": mask}


def _compiled(bot: StrPath | Bot) -> Bot:
    return bot if isinstance(bot, Bot) else compile_file(bot)


gymnasium.register("budwood/Dialogue-v0", f"{__name__}:DialogueEnv")
