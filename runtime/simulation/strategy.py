"""What a bot is advised to do: its author's advice, followed by the built-in strategy."""

from copy import copy
from pathlib import Path

from budwood.compiler.grounding import ground_rules
from budwood.compiler.program import STANDARD_INTENTS, Intent, Program, Rule
from budwood.compiler.report import Report
from budwood.compiler.scope import Scope
from budwood.compiler.sources import Files, load_tree
from budwood.runtime.dialogue.rules import Advice
from budwood.runtime.dialogue.state import State, Turn
from budwood.runtime.simulation.manners import Manners

STRATEGY = Path(__file__).with_name("strategy.dm")


class Adviser:
    def __init__(self, program: Program) -> None:
        self.manners = Manners(program)
        self.own = Advice(program.advice)
        self._strategy = Advice(ground_strategy(program))

    def __call__(self, state: State, turn: Turn) -> Rule | None:
        """The advice for a turn. Its action is one that the turn allows."""
        return self.own(state, turn) or self.built_in(state, turn)

    def built_in(self, state: State, turn: Turn) -> Rule | None:
        narrowed = copy(turn)
        narrowed.allowed = self.manners.pertinent(state, turn)
        return self._strategy(state, narrowed)


def ground_strategy(program: Program) -> list[Rule]:
    """The lines of `strategy.dm` that make sense for a bot, grounded for its slots."""
    # An intent that the bot lacks is never heard, so `not user hello` rightly always holds.
    scope = Scope(
        program.slots,
        intents={name: Intent(name) for name in STANDARD_INTENTS},
        actions=program.actions,
    )
    ignored = Report()
    return [each.rule for each in ground_rules(Files(STRATEGY, load_tree, ignored), scope, ignored)]
