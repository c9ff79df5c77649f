"""What a network with no logs is taught, and how far reinforcement may depart from it."""

from budwood.compiler.program import Program
from budwood.runtime.dialogue.state import State, Turn
from budwood.runtime.learning.learnable import learnable_rules, rule_action
from budwood.runtime.model.encoding import Floats
from budwood.runtime.model.network import Network
from budwood.runtime.simulation.strategy import Adviser


class Teacher:
    """The bot's advice or, to refine a model, its network; then the built-in strategy."""

    def __init__(self, program: Program, network: Network | None = None) -> None:
        self._adviser = Adviser(program)
        self._learnable = frozenset(learnable_rules(program))
        self._network = network
        self._memories: dict[int, Floats] = {}
        self._open_to_question = self._adviser.manners.search_actions | {"repeat"}

    def options(self, state: State, turn: Turn) -> list[str]:
        """The advised action, then those that reinforcement may put in its place.

        There are none where there is nothing to learn. Ask once for each turn, in order.
        """
        action, is_firm = self._opinion(state, turn)
        if not turn.is_open:
            # A network learns the binding rules too, though they are enforced.
            action = rule_action(turn, self._learnable)
            return [action] if action and action in turn.allowed else []
        if action and (is_firm or action not in self._open_to_question):
            return [action]
        if (built_in := self._adviser.built_in(state, turn)) is None:
            return [action] if action else []
        latitude = self._adviser.manners.latitude(state, turn, built_in.then[0])
        action = action or built_in.then[0]
        return [action, *sorted(latitude - {action})]

    def _opinion(self, state: State, turn: Turn) -> tuple[str | None, bool]:
        """An action, and whether it must be kept whatever it earns."""
        if network := self._network:
            memory = network.blank() if state.turn == 1 else self._memories[id(state)]
            scores, memory = network.step(network.encoding.vector(turn.features), memory)
            self._memories[id(state)] = memory
            return network.encoding.choose(scores, turn.allowed), False
        if (rule := self._adviser.own(state, turn)) is None:
            return None, False
        # A reward cannot tell why an author wants an act answered in a certain way.
        facts = (fact for conjunction in rule.when for fact in conjunction)
        return rule.then[0], any(fact.kind == "user" and not fact.negated for fact in facts)
