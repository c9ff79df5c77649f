"""Reading acts as one bot understands them: its names, its spellings, its last question."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

from budwood.compiler.layout import SLOT_INTENTS, dotted
from budwood.compiler.program import NULL, Program, Slot
from budwood.compiler.renaming import Renaming
from budwood.compiler.slot_types import is_loose, stored_form
from budwood.dsl.values import Value, fold, quote
from budwood.runtime.dialogue.search import Index
from budwood.runtime.dialogue.state import State, Turn
from budwood.runtime.model.acts import Act, Action, Hypothesis


class Reading(NamedTuple):
    """An act that the bot knows, with the names under which it is looked up."""

    act: Act
    names: tuple[str, ...]  # from the widest to the narrowest


class _Sense(NamedTuple):
    """All that follows from a hypothesis's acts. People repeat themselves, so it is cached."""

    readings: Sequence[Reading]
    acts: Sequence[Act]
    score_features: Sequence[str]
    best_features: dict[str, float]
    heard: frozenset[str]
    asked: Mapping[str, Value | None]
    unknown: Sequence[Act]
    invalid: str | None


def act_names(intent: str, slot: str | None = None, value: Value | None = None) -> tuple[str, ...]:
    wide = dotted("user", intent)
    if slot is None:
        return (wide,)
    narrow = dotted(wide, slot)
    if value is None:
        return wide, narrow
    return wide, narrow, f"{narrow}={quote(fold(value) if isinstance(value, str) else value)}"


def _reading(act: Act) -> Reading:
    return Reading(act, act_names(act.intent, act.slot, act.value))


_NULL = _reading(Act(NULL))
_SCORE, _VALUE = attrgetter("score"), attrgetter("value")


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
        self._sense = lru_cache(maxsize=8192)(self._make_sense)

    def hear(self, state: State, hypotheses: Sequence[Hypothesis], turn: Turn) -> Sequence[Reading]:
        """Fill in what the turn heard, and return the best hypothesis's readings.

        Acts that the bot does not know are removed without renormalising.
        """
        question = state.question
        about, is_request = (
            (question.slot, question.name == "request") if question else (None, False)
        )
        if len(hypotheses) != 1:
            hypotheses = sorted(hypotheses, key=_SCORE, reverse=True) or [Hypothesis([])]
        total = max(1.0, sum(map(_SCORE, hypotheses)))
        # The types are part of the key because True == 1.
        senses = [
            self._sense(tuple(h.acts), about, is_request, tuple(map(type, map(_VALUE, h.acts))))
            for h in hypotheses
        ]
        best = senses[0]
        turn.features = features = best.best_features.copy()
        turn.hypotheses = []
        for hypothesis, sense in zip(hypotheses, senses, strict=True):
            score = hypothesis.score / total
            for name in sense.score_features:
                features[name] = features.get(name, 0.0) + score
            turn.hypotheses.append(Hypothesis(sense.acts, score))
        turn.acts, turn.heard, turn.asked = best.acts, best.heard, best.asked
        turn.unknown, turn.invalid = best.unknown, best.invalid
        return best.readings

    def action(self, action: Action) -> Action | None:
        """A logged or stored action under its present name, or None if the bot lacks it."""
        name, slot = self._renaming.action(action.name, action.slot)
        if name != action.name or slot != action.slot:
            action = Action(name, slot, action.value)
        return action if str(action) in self._program.actions else None

    def value(self, slot: Slot, given: Value, *, closed: bool = True) -> Value | None:
        """A value as the bot spells it, or None if the slot cannot take it."""
        value = stored_form(
            given,
            slot.type,
            self._program.synonyms,
            is_listed=lambda text: self._spelling(slot, text) is not None,
        )
        if value is None or slot.type == "verbatim" or is_loose(value, slot.type):
            return value
        spelling = self._spelling(slot, value)
        return value if spelling is None and not (closed and slot.choices) else spelling

    def _spelling(self, slot: Slot, value: Value) -> Value | None:
        if slot.choices:
            return self._choices[slot.name].get(fold(str(value)))
        return self._index.spelling(slot.name, value) if self._index else None

    def _make_sense(
        self, acts: tuple[Act, ...], about: str | None, is_request: bool, types: tuple[type, ...]
    ) -> _Sense:
        read = [self._read(act, about, kind) for act, kind in zip(acts, types, strict=True)]
        readings = [reading for each in read for reading in each]
        if is_request and about is not None:
            readings += self._flag_answer(about, readings)
        readings = readings or [_NULL]
        unknown = [a for a, each in zip(acts, read, strict=True) if not each and a.intent != NULL]
        names = [dotted(act.intent, act.slot) for act, _ in readings]
        return _Sense(
            readings=readings,
            acts=tuple(reading.act for reading in readings),
            score_features=tuple(dict.fromkeys(f"user.{name}" for name in names)),
            best_features={f"best.{name}": 1.0 for name in names},
            heard=frozenset(name for reading in readings for name in reading.names),
            asked={
                act.slot: act.value
                for act, _ in readings
                if act.slot is not None and act.intent in ("request", "confirm")
            },
            unknown=unknown,
            invalid=self._refused_slot(unknown, about),
        )

    def _read_act(self, act: Act, about: str | None, kind: type) -> tuple[Reading, ...]:
        intent = self._renaming.intent(act.intent)
        if intent not in self._program.intents:
            return ()
        if intent not in SLOT_INTENTS:
            # Any other intent that carries a value is itself, followed by an inform.
            carried = act.slot is not None and act.value is not None
            informs = self._read(Act("inform", act.slot, act.value), None, kind) if carried else ()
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

    def _flag_answer(self, about: str, readings: Sequence[Reading]) -> list[Reading]:
        """When a flag was asked for, yes or no fills it."""
        slot = self._program.slots.get(about)
        intents = {act.intent for act, _ in readings} & {"affirm", "negate"}
        is_answer = len(intents) == 1 and all(act.slot != about for act, _ in readings)
        if slot and slot.type == "flag" and is_answer:
            return [_reading(Act("inform", about, "affirm" in intents))]
        return []
