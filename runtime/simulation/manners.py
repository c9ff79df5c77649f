"""What a person would find odd in a bot, though a simulated user's reward may not show it.

Reinforcement decides how to search and what to doubt. It chooses only within these bounds, and the
network is trained to stay within them, so no reward can teach it to ignore a question.
"""

from budwood.compiler.program import Program, action_key
from budwood.runtime.dialogue.state import QUESTIONS, State, Turn

CERTAIN = 0.9  # a score or a belief that is not to be questioned
_LIKELY = 0.8
PLAUSIBLE = 0.1
_FEW_MATCHES = 4


class Manners:
    def __init__(self, program: Program) -> None:
        entities = program.entities
        columns = entities.columns if entities else {}
        names = (entities.key, entities.label) if entities else ()
        self._key = entities.key if entities else ""
        self._searched = [
            s.name for s in program.slots.values() if s.informable and s.name in columns
        ]
        # Nobody who is looking for something knows its name.
        self._askable = [slot for slot in self._searched if slot not in names]
        self.search_actions = frozenset(
            [action_key("request", slot) for slot in self._askable]
            + [action_key(name, slot) for name in ("confirm", "select") for slot in self._searched]
            + (["offer", "nomatch"] if entities else [])
        )
        questions = {action_key(name, slot) for name in QUESTIONS for slot in program.slots}
        self._untimely = questions - self.search_actions
        self._facts = {action_key("inform", column) for column in columns}

    def pertinent(self, state: State, turn: Turn) -> frozenset[str]:
        """The allowed actions, less those that would be beside the point."""
        heard, actions = turn.heard, turn.allowed - self._untimely
        if _is_doubtful_goodbye(state, turn):
            actions -= {"bye"}
        if state.offered is None:
            return actions
        searches = any(f"user.inform.{slot}" in heard for slot in self._searched)
        if searches and not turn.fits:
            return actions - self._facts
        is_settled = turn.fits and state.offered[self._key] not in state.rejected
        if is_settled and not searches and "user.repeat" not in heard:
            return actions - {"offer"}
        return actions

    def latitude(self, state: State, turn: Turn, advised: str) -> frozenset[str]:
        """The actions that would do as well as the advised one, for all that manners can tell."""
        is_sure = turn.hypotheses[0].score >= CERTAIN
        actions = set() if is_sure else self._hedges(state, turn, advised)
        if advised in self.search_actions and not (is_sure and "user.repeat" in turn.heard):
            actions |= self._searches(state, turn, is_sure)
        return turn.allowed & actions | {advised}

    def _hedges(self, state: State, turn: Turn, advised: str) -> set[str]:
        """Ways to allow for having misheard."""
        actions = {"bye", "reqmore"} if "user.bye" in turn.heard else set()
        if advised.startswith("inform(") or state.streaks.get("user.bye", 0) > 1:
            return set()
        for rival in turn.hypotheses[1:]:
            for act in rival.acts if rival.score >= PLAUSIBLE else ():
                if act.intent in ("request", "confirm"):
                    actions.add(action_key("inform", act.slot))
                elif act.intent == "inform" and act.slot in self._searched:
                    actions |= self._doubts(state, act.slot)
        return actions

    def _searches(self, state: State, turn: Turn, is_sure: bool) -> set[str]:
        actions = {"nomatch"}
        for slot in state.beliefs.keys() & self._searched:
            actions |= self._doubts(state, slot)
        if is_sure and state.question:
            actions.discard(str(state.question))
        if state.known.keys().isdisjoint(self._searched):
            return actions
        actions.add("offer")
        matches = turn.found.count if turn.found else 0
        is_lost = state.streaks.get("user.reqalts", 0) > 1
        is_narrow = matches <= _FEW_MATCHES or state.offered is not None
        if matches and (is_lost or not (is_sure and is_narrow)):
            asked = {s for s in self._askable if is_sure and f"system.request.{s}" in state.earlier}
            unknown = (s for s in self._askable if s not in state.known and s not in asked)
            actions.update(action_key("request", slot) for slot in unknown)
        return actions

    def _doubts(self, state: State, slot: str) -> set[str]:
        belief = state.beliefs.get(slot)
        if not belief or not PLAUSIBLE <= belief[0][1] < CERTAIN:
            return set()
        has_rival = len(belief) > 1 and belief[1][1] >= PLAUSIBLE
        return {action_key(name, slot) for name in ("confirm", "select")[: 1 + has_rival]}


def _is_doubtful_goodbye(state: State, turn: Turn) -> bool:
    """Hanging up is the one mistake that cannot be put right."""
    is_first = state.streaks.get("user.bye") == 1 and "user.thankyou" not in turn.heard
    return is_first and turn.features["user.bye"] < _LIKELY
