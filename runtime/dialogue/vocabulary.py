"""Reading acts as one bot understands them: its names, its spellings, its last question."""

from collections.abc import Sequence
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

from budwood.compiler.layout import SLOT_INTENTS, dotted
from budwood.compiler.program import NULL, Program, Slot
from budwood.compiler.renaming import Renaming
from budwood.compiler.slot_types import coerce, interval
from budwood.dsl.values import DONTCARE, Value, fold, quote
from budwood.runtime.dialogue.search import Index
from budwood.runtime.dialogue.state import State, Turn
from budwood.runtime.model.acts import Act, Action, Hypothesis


class Reading(NamedTuple):
    """An act that the bot knows, with the names under which it is looked up."""

    act: Act
    score_feature: str
    best_feature: str
    names: tuple[str, ...]  # from the widest to the narrowest


def act_names(intent: str, slot: str | None = None, value: Value | None = None) -> tuple[str, ...]:
    wide = dotted("user", intent)
    if slot is None:
        return (wide,)
    narrow = dotted(wide, slot)
    if value is None:
        return wide, narrow
    return wide, narrow, f"{narrow}={quote(fold(value) if isinstance(value, str) else value)}"


def _reading(act: Act) -> Reading:
    name = dotted(act.intent, act.slot)
    names = act_names(act.intent, act.slot, act.value)
    return Reading(act, f"user.{name}", f"best.{name}", names)


_NULL = _reading(Act(NULL))
_SCORE = attrgetter("score")


class Vocabulary:
    def __init__(self, program: Program, index: Index | None) -> None:
        self._program = program
        self._index = index
        self._renaming = Renaming.into(program)
        self._choices = {
            slot.name: {fold(str(choice)): choice for choice in slot.choices}
            for slot in program.slots.values()
            if slot.choices
        }
        self._read = lru_cache(maxsize=8192)(self._read_act)

    def hear(self, state: State, hypotheses: Sequence[Hypothesis], turn: Turn) -> list[Reading]:
        """Fill in what the turn heard, and return the best hypothesis's readings.

        Acts that the bot does not know are removed without renormalising.
        """
        about = state.question.slot if state.question else None
        if len(hypotheses) != 1:
            hypotheses = sorted(hypotheses, key=_SCORE, reverse=True) or [Hypothesis([])]
        total = max(1.0, sum(map(_SCORE, hypotheses)))
        features: dict[str, float] = {}
        turn.features, turn.hypotheses = features, []
        best: list[Reading] = []
        for hypothesis in hypotheses:
            readings: list[Reading] = []
            for act in hypothesis.acts:
                readings += self._read(act, about)
            if about is not None:
                self._answer_flag(state, about, readings)
            readings = readings or [_NULL]
            score = hypothesis.score / total
            for name in {reading.score_feature: None for reading in readings}:
                features[name] = features.get(name, 0.0) + score
            turn.hypotheses.append(Hypothesis([reading.act for reading in readings], score))
            best = best or readings

        turn.acts, turn.heard, turn.asked = turn.hypotheses[0].acts, set(), {}
        for act, _, best_feature, names in best:
            features[best_feature] = 1.0
            turn.heard.update(names)
            if act.slot is not None and act.intent in ("request", "confirm"):
                turn.asked[act.slot] = act.value if act.intent == "confirm" else None
        turn.unknown = [
            act for act in hypotheses[0].acts if act.intent != NULL and not self._read(act, about)
        ]
        turn.invalid = self._refused_slot(turn.unknown, about) if turn.unknown else None
        return best

    def action(self, action: Action) -> Action | None:
        """A logged or stored action under its present name, or None if the bot lacks it."""
        name, slot = self._renaming.action(action.name, action.slot)
        if name != action.name or slot != action.slot:
            action = Action(name, slot, action.value)
        return action if str(action) in self._program.actions else None

    def value(self, slot: Slot, given: Value, *, closed: bool = True) -> Value | None:
        """A value as the bot spells it, or None if the slot cannot take it."""
        if slot.type == "verbatim":
            return coerce(given, slot.type)
        if isinstance(given, str):
            if self._spelling(slot, given) is None:
                given = self._program.synonyms.get(fold(given), given)
            if fold(given) == DONTCARE:
                return DONTCARE
            if slot.type == "number" and interval(given):
                return given
        value = coerce(given, slot.type)
        if value is None:
            return None
        spelling = self._spelling(slot, value)
        return value if spelling is None and not (closed and slot.choices) else spelling

    def _spelling(self, slot: Slot, value: Value) -> Value | None:
        if slot.choices:
            return self._choices[slot.name].get(fold(str(value)))
        return self._index.spelling(slot.name, value) if self._index else None

    def _read_act(self, act: Act, about: str | None) -> tuple[Reading, ...]:
        intent = self._renaming.intent(act.intent)
        if intent not in self._program.intents:
            return ()
        if intent not in SLOT_INTENTS:
            # Any other intent that carries a value is itself, followed by an inform.
            carried = act.slot is not None and act.value is not None
            informs = self._read(Act("inform", act.slot, act.value), None) if carried else ()
            return _reading(Act(intent)), *informs
        slot = self._slot_of(act, about)
        if slot is None:
            return () if act.slot is not None else (_reading(Act(intent)),)
        if act.value is None or intent == "request":
            return (_reading(Act(intent, slot.name)),)
        value = self.value(slot, act.value, closed=intent == "inform")
        return () if value is None else (_reading(Act(intent, slot.name, value)),)

    def _slot_of(self, act: Act, about: str | None) -> Slot | None:
        name = about if act.slot is None and act.value is not None else act.slot
        return None if name is None else self._program.slots.get(self._renaming.slot(name))

    def _refused_slot(self, unknown: Sequence[Act], about: str | None) -> str | None:
        if "inform" not in self._program.intents:
            return None
        slots = (self._slot_of(act, about) for act in unknown if act.intent == "inform")
        return next((slot.name for slot in slots if slot and slot.given), None)

    def _answer_flag(self, state: State, about: str, readings: list[Reading]) -> None:
        """When a flag was asked for, yes or no fills it."""
        slot = self._program.slots.get(about)
        if slot and slot.type == "flag" and state.question and state.question.name == "request":
            intents = {reading.act.intent for reading in readings} & {"affirm", "negate"}
            if len(intents) == 1 and all(reading.act.slot != about for reading in readings):
                readings.append(_reading(Act("inform", about, "affirm" in intents)))
