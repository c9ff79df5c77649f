"""Users who speak in words, which the model's own parser then has to understand."""

from collections.abc import Sequence
from datetime import datetime
from random import Random

from budwood.compiler.bot import Bot
from budwood.runtime.dialogue.listening import listen
from budwood.runtime.dialogue.state import State
from budwood.runtime.language.parser import Parser
from budwood.runtime.language.phrasing import Phraser
from budwood.runtime.model.acts import Act, Hypothesis
from budwood.runtime.model.model import Model

# Just before the dates that users ask for, so that a run does not depend on the day.
_NOW = datetime(2030, 5, 31, 9)


class Speech:
    def __init__(self, model: Model, user: Bot | Model) -> None:
        self._program = model.program
        self._parser = Parser(model.language, model.program, model.table)
        self._phraser = Phraser(user.program, user.table)

    def relay(self, acts: Sequence[Act], state: State, rng: Random) -> tuple[str, list[Hypothesis]]:
        text = self._phraser.say(acts, rng)
        return text, listen(self._parser, self._program, state.question, text, _NOW)
