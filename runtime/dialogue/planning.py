"""Who answers a turn: the rules, the runtime itself, a pending action or the network."""

from collections.abc import Sequence

from budwood.compiler.program import Program, Rule, action_key
from budwood.runtime.dialogue.rules import Rules
from budwood.runtime.dialogue.state import QUESTIONS, State, Turn
from budwood.runtime.dialogue.vocabulary import Reading

# What a user says while filling in a pending action, as opposed to interrupting it.
_FILLING = frozenset(
    (
        "inform",
        "deny",
        "affirm",
        "negate",
        "reqalts",
        "cancel",
        "null",
        "hello",
        "thankyou",
        "repeat",
    )
)
# Out of place once a rule has answered.
_FILLERS = frozenset(("hello", "repeat"))


class Planner:
    def __init__(self, program: Program, rules: Rules) -> None:
        self._program = program
        self._rules = rules
        self._names = (program.entities.key, program.entities.label) if program.entities else ()
        self._answers = frozenset(
            key
            for key, action in program.actions.items()
            if action.declared or action.name not in (*QUESTIONS, *_FILLERS, "reqmore", "bye")
        )

    def plan_opening(self, state: State, turn: Turn) -> None:
        rule = self._rules.standing(state, turn)
        turn.fired, turn.stepping = [rule] if rule else [], True
        if rule is None or rule.continues:
            turn.notices = ["hello"]

    def plan(self, state: State, turn: Turn, readings: Sequence[Reading]) -> None:
        """Fill in the turn's `fired`, `cancelled`, `notices`, `stepping` and `is_open`."""
        turn.notices, turn.is_open, turn.stepping = [], False, True
        cancels = state.pending and "user.cancel" in turn.heard
        turn.cancelled = state.pending[-1] if cancels else None
        standing = self._rules.standing(state, turn)
        if standing and self._is_called_off(standing, turn):
            standing = None
        if standing and not standing.continues:
            turn.fired, turn.stepping = [standing], self._starts_task(standing.then)
            return
        fired, unanswered = self._rules.answering(state, turn, readings)
        fired = [rule for rule in fired if not self._is_called_off(rule, turn)]
        turn.fired = [standing, *fired] if standing else fired
        taken = [key for rule in turn.fired for key in rule.then]
        if any(self._program.actions[key].ends for key in taken):
            return
        if turn.found is None and self._program.entities and self._needs_search(state, turn):
            turn.notices = ["search_failed"]
        elif state.pending or self._starts_task(taken):
            self._plan_interruption(state, turn, unanswered, taken)
        elif turn.invalid is not None:
            return
        elif not fired:
            turn.is_open = True
        elif any(rule.continues for rule in fired):
            self._plan_continuation(state, turn, unanswered)

    def _plan_continuation(self, state: State, turn: Turn, unanswered: Sequence[Reading]) -> None:
        """After a side question, the bot's own question is put again."""
        if not unanswered and state.question and str(state.question) in turn.possible:
            turn.notices = [str(state.question)]
        else:
            turn.is_open, turn.allowed = True, turn.allowed - _FILLERS

    def _plan_interruption(
        self, state: State, turn: Turn, unanswered: Sequence[Reading], taken: Sequence[str]
    ) -> None:
        """Answer whatever is not for the pending action, which then asks again."""
        actions, slots = self._program.actions, self._program.slots
        waiting = [actions[key] for key in (*state.pending, *taken)]
        wanted = {slot for action in waiting for slot in (*action.needs, *action.accepts)}
        answers = []
        for act in (reading.act for reading in unanswered):
            if act.intent == "bye":
                answers.append("bye")
            elif act.intent in ("request", "confirm"):
                answers.append(action_key("inform", act.slot))
            elif (act.intent == "reqalts" and state.offered) or (
                act.intent == "inform"
                and act.slot is not None
                and (act.slot not in wanted or state.offered or act.slot in self._names)
                and slots[act.slot].informable
                and not turn.fits
            ):
                answers[:0] = ["offer", "nomatch"]
            elif act.intent not in _FILLING:
                turn.is_open = True
        turn.notices = [key for key in answers if key in turn.possible]
        if turn.is_open:
            turn.allowed &= self._answers

    def _needs_search(self, state: State, turn: Turn) -> bool:
        slots = self._program.slots
        searching = any(
            act.intent == "reqalts"
            or (act.intent in ("inform", "deny") and act.slot and slots[act.slot].informable)
            for act in turn.acts
        )
        otherwise_answered = turn.fired or turn.asked or state.pending or "user.bye" in turn.heard
        return searching or (bool(state.known) and not otherwise_answered)

    def _is_called_off(self, rule: Rule, turn: Turn) -> bool:
        """In a turn that cancels, only a rule about `cancel` can start a task."""
        return (
            "user.cancel" in turn.heard
            and self._starts_task(rule.then)
            and all(fact.name != "cancel" for facts in rule.when for fact in facts)
        )

    def _starts_task(self, keys: Sequence[str]) -> bool:
        actions = self._program.actions
        return any(actions[part].is_task for key in keys for part in (key, *actions[key].does))
