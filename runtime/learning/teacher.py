"""What a network with no logs is taught, and how far reinforcement may depart from it."""

from typing import NamedTuple

from budwood.compiler.program import Program, Rule
from budwood.runtime.dialogue.state import State, Turn
from budwood.runtime.learning.imitation import learnable_rules, rule_action
from budwood.runtime.simulation.strategy import Adviser


class Lesson(NamedTuple):
    action: str | None  # None where there is nothing to learn
    latitude: frozenset[str]  # what reinforcement may choose from: the action, and maybe others


def fixed(action: str | None) -> Lesson:
    return Lesson(action, frozenset([action] if action else []))


class Teacher:
    def __init__(self, program: Program) -> None:
        self._adviser = Adviser(program)
        self.manners = self._adviser.manners
        self._learnable = frozenset(learnable_rules(program))

    def lesson(self, state: State, turn: Turn) -> Lesson:
        if not turn.is_open:
            return self.rule_lesson(turn)
        own = self._adviser.own(state, turn)
        # A reward cannot tell why an author wants an act answered in a certain way.
        if own and (own.then[0] not in self.manners.search_actions or _names_an_act(own)):
            return fixed(own.then[0])
        built_in = self._adviser.built_in(state, turn)
        if built_in is None:
            return fixed(own.then[0] if own else None)
        action = (own or built_in).then[0]
        return Lesson(action, self.manners.latitude(state, turn, built_in.then[0]) | {action})

    def rule_lesson(self, turn: Turn) -> Lesson:
        """A network learns the binding rules too, though they are enforced."""
        action = rule_action(turn, self._learnable)
        return fixed(action if action in turn.allowed else None)


def _names_an_act(rule: Rule) -> bool:
    return any(fact.kind == "user" and not fact.negated for facts in rule.when for fact in facts)
