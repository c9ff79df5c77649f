"""One simulated dialogue, a turn at a time, through the engine that serves real users."""

from collections.abc import Callable, Sequence
from random import Random

from budwood.compiler.program import ActionSpec
from budwood.runtime.dialogue.calls import Outcome, pretend
from budwood.runtime.dialogue.engine import Engine
from budwood.runtime.dialogue.response import Response
from budwood.runtime.dialogue.state import Request, State, Turn
from budwood.runtime.model.acts import Act, Hypothesis
from budwood.runtime.model.encoding import Floats
from budwood.runtime.simulation.noise import Noise
from budwood.runtime.simulation.rewards import Rewards
from budwood.runtime.simulation.said import Listener
from budwood.runtime.simulation.user import User

# From what a user means to the words, if there are any, and what the bot hears.
Channel = Callable[[Sequence[Act], Noise, State, Random], tuple[str | None, list[Hypothesis]]]


class Dialogue:
    """Made by `Simulator.start`. Until it is `done`, `turn` is waiting for the bot's answer."""

    turn: Turn
    meant: list[Act]  # what the user did in this turn
    text: str | None  # in which words
    heard: list[Hypothesis]  # what reached the bot

    def __init__(
        self,
        engine: Engine,
        user: User,
        noise: Noise,
        listener: Listener,
        channel: Channel,
        rewards: Rewards,
        rng: Random,
        *,
        speak: bool,
    ) -> None:
        self.user = user
        self.noise = noise
        self.state = State()
        self.memory: Floats | None = None  # for a policy to keep its own state in
        self.done = self.success = False
        self.turns = 0
        self.reward = 0.0
        self._engine, self._listener, self._channel = engine, listener, channel
        self._rewards, self._rng, self._speak = rewards, rng, speak
        self.response: Response = engine.open(self.state, caller=self._call, speak=speak)
        self.said = listener.hear(self.response)  # the response, as the user takes it
        self._hear(user.answer(self.said))

    def step(self, choice: str | None) -> float:
        """Answer the waiting turn, and return its reward. `choice` counts if the turn is open."""
        user, rewards = self.user, self._rewards
        self.response = self._engine.respond(
            self.state, self.turn, choice, caller=self._call, speak=self._speak
        )
        self.turns += 1
        self.said = said = self._listener.hear(self.response)
        reward = rewards.turn
        if self.response.ended or self.turns >= rewards.turn_limit:
            user.hear_last(said)
            self.done = True
        elif acts := user.answer(said):
            self._hear(acts)
        else:
            self.done = True
        if self.done:
            self.success = user.is_served
            reward += rewards.success if self.success else rewards.failure
        self.reward += reward
        return reward

    def _hear(self, acts: list[Act]) -> None:
        self.meant = acts
        self.text, self.heard = self._channel(acts, self.noise, self.state, self._rng)
        self.turn = self._engine.observe(self.state, self.heard)

    def _call(self, action: ActionSpec, request: Request) -> Outcome:
        name = self._listener.name
        self.user.witness(name(action.name), {name(s): v for s, v in request.slots.items()})
        return pretend(action, request)
