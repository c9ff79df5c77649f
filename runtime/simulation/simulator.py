"""A bot, and the users that it meets."""

from collections.abc import Sequence
from random import Random

from budwood.compiler.bot import Bot
from budwood.dsl.errors import BudwoodError
from budwood.runtime.dialogue.engine import Engine
from budwood.runtime.dialogue.state import State
from budwood.runtime.model.acts import Act, Hypothesis
from budwood.runtime.model.model import Model
from budwood.runtime.simulation.dialogue import Dialogue
from budwood.runtime.simulation.habits import ORDINARY, Profile, draw_habits
from budwood.runtime.simulation.noise import Noise
from budwood.runtime.simulation.rewards import PYDIAL, Rewards
from budwood.runtime.simulation.said import Listener
from budwood.runtime.simulation.user import User
from budwood.runtime.simulation.world import World

DEFAULT_ERROR_RATE = 0.15


class Simulator:
    """Holds no dialogue's state. A dialogue depends only on its seed and the bot's choices."""

    def __init__(
        self,
        bot: Bot | Model,
        user: Bot | None = None,
        *,
        error_rate: float | Sequence[Noise] = DEFAULT_ERROR_RATE,
        profiles: Sequence[Profile] = (ORDINARY,),
        rewards: Rewards = PYDIAL,
        words: bool = False,
    ) -> None:
        """Users are made from `user`, or else from the bot itself.

        Each dialogue draws one of the profiles and, if `error_rate` lists several, one noise.
        With `words`, what the noise leaves is put into words for the model's own parser.
        """
        self.engine = own = Engine(bot.program, bot.table)
        self.user_engine = theirs = Engine(user.program, user.table) if user else own
        self.world = World(theirs.program, (user or bot).table, theirs.index)
        self.rewards = rewards
        self._listener = Listener(bot.program, theirs.program)
        self._noises = error_rate if isinstance(error_rate, Sequence) else [Noise(error_rate)]
        self._profiles = profiles
        self._speech = None
        if words:
            from budwood.runtime.simulation.speech import Speech

            if not isinstance(bot, Model):
                raise BudwoodError("only a trained model understands words")
            self._speech = Speech(bot, user or bot)

    def start(self, seed: int, *, speak: bool = False) -> Dialogue:
        """With `speak`, the bot's responses hold their sentences."""
        rng = Random(seed)
        goal = self.world.draw_goal(rng)
        user = User(goal, draw_habits(rng.choice(self._profiles), rng), self.world, rng)
        noise = rng.choice(self._noises)
        return Dialogue(
            self.engine, user, noise, self._listener, self._transmit, self.rewards, rng, speak=speak
        )

    def _transmit(
        self, acts: Sequence[Act], noise: Noise, state: State, rng: Random
    ) -> tuple[str | None, list[Hypothesis]]:
        heard = noise.garble(acts, self.world, rng)
        return self._speech.relay(heard[0].acts, state, rng) if self._speech else (None, heard)


def dialogue_seeds(seed: int, count: int, *, skip: int = 0) -> range:
    """The seeds of a run's dialogues. Runs with different seeds share none."""
    first = (seed << 32) + skip
    return range(first, first + count)
