"""A turn and one of its options, as numbers that name no slot.

What is *evident* can be told from the conversation. What is *hidden* only the simulator knows.
"""

from budwood.compiler.program import ActionSpec, Program
from budwood.dsl.values import DONTCARE
from budwood.runtime.dialogue.state import State, Turn
from budwood.runtime.simulation.dialogue import Dialogue

_KINDS = ("request", "confirm", "select", "inform", "offer", "nomatch", "repeat", "reqmore", "bye")
_INTENTS = ("inform", "request", "confirm", "reqalts", "affirm", "negate", "deny", "bye", "null")
_HEARD = tuple(f"user.{intent}" for intent in (*_INTENTS, "thankyou"))
_EARLIER = ("user.null", "user.negate", "user.reqalts", "system.confirm", "system.inform")
_ABOUT_SLOT, _HIDDEN_ABOUT_SLOT = 11, 6


class Describer:
    def __init__(self, program: Program) -> None:
        entities, offer = program.entities, program.actions.get("offer")
        self._specs = program.actions
        self._searched = {slot.name for slot in program.slots.values() if slot.informable}
        self._key = entities.key if entities else ""
        self._names = (entities.key, entities.label) if entities else ()
        self._shown = offer.replies[0][1::2] if offer and offer.replies else tuple(program.slots)

    def evident(self, state: State, turn: Turn, options: list[str]) -> list[list[float]]:
        """A row for each option. The advised one comes first."""
        known, last = state.known, {action.name for action in state.last}
        doubts = [1 - state.beliefs[slot][0][1] for slot in known]
        rivals = [belief[0][1] for slot, belief in state.beliefs.items() if slot not in known]
        hypotheses, matches = turn.hypotheses, turn.found.count if turn.found else 0
        common = [
            5 * (1 - hypotheses[0].score), 5 * hypotheses[1].score if hypotheses[1:] else 0.0,
            len(known) / 2, 4 * sum(doubts), 4 * max(doubts, default=0), 5 * max(rivals, default=0),
            matches > 0, matches > 1, matches > 4, state.offered is not None, turn.fits,
            state.turn / 10, state.streaks.get("user.reqalts", 0) > 1,
            *[name in turn.heard for name in _HEARD],
            *[name in last for name in _KINDS],
            *[name in state.earlier for name in _EARLIER],
        ]  # fmt: skip
        specs = map(self._specs.get, options)
        return [common + self._evident_of(spec, state, turn) for spec in specs]

    def hidden(self, dialogue: Dialogue, options: list[str]) -> list[list[float]]:
        state, turn, seeker = dialogue.state, dialogue.turn, dialogue.user.seeker
        missed = wrong = 0
        is_good = is_contrary = False
        if seeker and (found := turn.found):
            missed = sum(state.known.get(s, DONTCARE) != seeker.wish(s) for s in seeker.told)
            searched = (item for item in state.known.items() if item[0] in self._searched)
            wrong = sum(value not in (seeker.wish(slot), DONTCARE) for slot, value in searched)
            untried = [row for row in found.rows if row[self._key] not in state.rejected]
            for next_offer in (untried or found.rows)[:1]:
                faults = seeker.faults(next_offer)
                is_good, is_contrary = not faults, not seeker.told.isdisjoint(faults)
        meant = {act.intent for act in dialogue.meant}
        common = [
            missed, wrong, is_good, is_contrary, turn.is_open, len(state.pending),
            list(turn.acts) == dialogue.meant, 3 * dialogue.noise.rate,
            *[intent in meant for intent in _INTENTS], *dialogue.user.mood(),
        ]  # fmt: skip
        return [common + _hidden_of(spec, dialogue) for spec in map(self._specs.get, options)]

    def _evident_of(self, action: ActionSpec | None, state: State, turn: Turn) -> list[float]:
        name, slot = (action.name, action.slot) if action else (None, None)
        is_repeated = any(last.name == name and last.slot == slot for last in state.last)
        kind: list[float] = [*[name == each for each in _KINDS], is_repeated]
        if slot is None:
            return kind + [0.0] * _ABOUT_SLOT
        (value, top), (_, second), *_ = [*state.beliefs.get(slot, []), ("", 0.0), ("", 0.0)]
        score, is_known = turn.features.get, slot in state.known
        return [
            *kind, is_known, 5 * (1 - top) * is_known, 5 * top * (not is_known), 5 * second,
            value == DONTCARE, score(f"user.inform.{slot}", 0.0), score(f"user.deny.{slot}", 0.0),
            3 * (score(f"user.request.{slot}", 0.0) + score(f"user.confirm.{slot}", 0.0)),
            f"system.{name}.{slot}" in state.earlier, slot in self._names, slot in self._shown,
        ]  # fmt: skip


def _hidden_of(action: ActionSpec | None, dialogue: Dialogue) -> list[float]:
    state, seeker = dialogue.state, dialogue.user.seeker
    if action is None or (slot := action.slot) is None or seeker is None:
        return [0.0] * _HIDDEN_ABOUT_SLOT
    rivals, wish = [value for value, _ in state.beliefs.get(slot, ())], seeker.wish(slot)
    return [
        wish != DONTCARE, slot in seeker.told, slot in seeker.waiting, wish in rivals[:1],
        wish in rivals[1:2], state.known.get(slot, DONTCARE) == wish,
    ]  # fmt: skip
