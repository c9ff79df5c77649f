"""A Rasa project's intents, slots and actions, under the names that they have here."""

import keyword
from collections import defaultdict
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from functools import cache

from budwood.compiler.program import NULL, Place, Slot
from budwood.compiler.revisions import GENERATED_ACTIONS
from budwood.compiler.slot_types import coerce
from budwood.dsl.syntax import NOTICES
from budwood.dsl.values import Value, fold
from budwood.runtime.importers.folder import Notes
from budwood.runtime.importers.names import Names
from budwood.runtime.importers.rasa import slots
from budwood.runtime.importers.rasa.domain import Domain, DomainSlot
from budwood.runtime.importers.rasa.examples import Entity, Nlu
from budwood.runtime.importers.rasa.stories import Path, Step, forms_started
from budwood.runtime.model.utterances import LabelledAct

FALLBACK = "utter_default"
DEACTIVATE = "action_deactivate_loop"
REQUESTED = "requested_slot"
TWO_STAGES = "action_two_stage_fallback"
_BUILT_IN = (
    "action_listen", "action_restart", "action_session_start", "action_back",
    "action_default_ask_affirmation", "action_default_ask_rephrase", "action_unlikely_intent",
    "action_revert_fallback_events", "action_extract_slots",
)  # fmt: skip
_BUILT_IN_INTENTS = ("nlu_fallback", "restart", "back", "session_start", "out_of_scope")
_SAMPLES: dict[str, Value] = {"flag": True, "number": 1}


class Ontology:
    """It takes Rasa's names, and gives ours. Test stories have no part in making it."""

    def __init__(self, domain: Domain, nlu: Nlu, paths: Sequence[Path], notes: Notes) -> None:
        self.domain, self._nlu, self.notes = domain, nlu, notes
        self._filling = slots.Filling(domain, forms_started(paths, domain.forms))
        self.slot_for = cache(self._filling.slot_for)
        steps = [step for path in paths for step in path]
        said = [(example.intent, example.entities) for example in nlu.examples]
        said += [(step.name, step.entities) for step in steps if step.kind == "user"]
        self._values: defaultdict[str, list[Value]] = defaultdict(list)
        self._marked: set[str] = set()  # slots whose values are marked in some sentence
        self._carried: defaultdict[str, set[str]] = defaultdict(set)
        self._implied: defaultdict[str, dict[str, Value]] = defaultdict(dict)
        self._survey(said)
        self._filling.note_losses(self._carried, notes)

        self.slot_names = Names([*self._given_slots(), *domain.slots], reserved=("reply",))
        for twin, first in self._filling.twins.items():
            self.slot_names.assign(twin, self.slot_names(first))
        self._answers = {(self.slot_names(s), word): yes for s, word, yes in self._filling.flags()}
        self.slots = {self.slot_names(name): self._slot(name) for name in self._given_slots()}
        self._topics = self._add_topics(name for name, _ in said)
        self.intent_names = self._name_intents([*domain.intents, *(name for name, _ in said)])

        self._note_strays(steps)

        self.responses = {name.partition("/")[0] for name in domain.responses} | {FALLBACK}
        taken = {step.name: step.place for step in reversed(steps) if step.kind == "action"}
        self._custom = self._custom_actions(taken)
        self.action_names = Names(
            [*domain.forms, *sorted(self.responses), *self._custom, DEACTIVATE],
            reserved=(*GENERATED_ACTIONS, *NOTICES, *keyword.kwlist, "Call"),
        )
        self.calls = {self.action_names(name): place for name, place in self._custom.items()}
        self.forms = {
            self.action_names(name): tuple(map(self.slot_names, form.slots))
            for name, form in domain.forms.items()
        }

    def intent(self, name: str) -> str | None:
        return self.intent_names.given.get(name.partition("/")[0])

    def slot(self, name: str) -> Slot | None:
        """None for a slot that only custom actions set."""
        return self.slots.get(self.slot_names.given.get(name, ""))

    def action(self, step: Step) -> str | None:
        """None, with a note, for one that has no counterpart."""
        name = step.name if step.name in self._custom else step.name.partition("/")[0]
        if name == TWO_STAGES:
            self.notes.at(step.place, f"`{name}` becomes one stage: `{FALLBACK}`")
        if name in (TWO_STAGES, "action_default_fallback") and name not in self._custom:
            name = FALLBACK
        if name not in self.action_names.given and name != "action_listen":
            why = "has no counterpart" if name in _BUILT_IN else "is not in the domain"
            self.notes.at(step.place, f"`{name}` {why}, so this step is left out")
        return self.action_names.given.get(name)

    def acts(self, intent: str, entities: Iterable[Entity]) -> list[LabelledAct]:
        """What a message with a known intent does: its own act, then the values that it gives."""
        base, name = intent.partition("/")[0], self.intent_names(intent.partition("/")[0])
        acts = []
        for entity in entities:
            target = self.slot_for(base, entity.name)
            slot = self.slot(target or entity.name)
            # A value that fills no slot is what `deny` has always been about.
            if slot and (target or name == "deny"):
                value = self.fit(
                    slot, None if entity.value is None else self.answer(slot, entity.value)
                )
                span = entity.span or (None, None)
                if entity.span and coerce(entity.value or "", slot.type) is None:
                    value = entity.value or value  # such as "seven", which the parser reads itself
                acts.append(LabelledAct("inform" if target else name, slot.name, value, *span))
        implied = {self.slot_names(slot): value for slot, value in self._implied[base].items()}
        if base in self._topics:
            slot_name, first = self._topics[base]
            implied[slot_name] = first if intent == base else intent
        given = {act.slot for act in acts}
        acts += [
            LabelledAct("inform", slot_name, self.fit(each, self.answer(each, value)))
            for slot_name, value in implied.items()
            if slot_name not in given
            for each in [self.slots[slot_name]]
        ]
        return acts if any(act.intent == name for act in acts) else [LabelledAct(name), *acts]

    def answer(self, slot: Slot, value: Value) -> Value:
        """A flag here says whether the user said yes, whatever value Rasa gave a yes."""
        return self._answers.get((slot.name, value), value)

    def stored(self, slot: Slot, value: Value) -> Value | None:
        """A value as the slot stores it, or None if the slot cannot hold it."""
        if isinstance(value, str) and slot.type != "verbatim":
            value = self._meaning(value)
        stored = coerce(value, slot.type)
        if slot.choices:
            return next((c for c in slot.choices if fold(str(c)) == fold(str(stored))), None)
        return stored

    def fit(self, slot: Slot, value: Value | None) -> Value:
        """A value as the slot stores it, or a stand-in where there is none that it can take."""
        if value is not None and (stored := self.stored(slot, value)) is not None:
            return stored
        return slot.choices[0] if slot.choices else _SAMPLES.get(slot.type, "something")

    def carried(self, intent: str) -> list[str]:
        """The slots that one of our intents is known to give."""
        originals = (old for old, new in self.intent_names.given.items() if new == intent)
        names = {self.slot_names(slot) for old in originals for slot in self._carried[old]}
        return [name for name in self.slots if name in names]

    def topic(self, response: str) -> tuple[str, str] | None:
        """The slot and value that pick the response `utter_faq/hours`."""
        intent = response.removeprefix("utter_")
        topic = self._topics.get(intent.partition("/")[0])
        return (topic[0], intent) if topic else None

    def _note_strays(self, steps: Sequence[Step]) -> None:
        """An intent that only stories name is most likely misspelt."""
        real = {*_BUILT_IN_INTENTS, *self.domain.intents}
        real.update(example.intent for example in self._nlu.examples)
        known = {name.partition("/")[0] for name in real}
        said = {s.name.partition("/")[0]: s.place for s in reversed(steps) if s.kind == "user"}
        for name in said.keys() - known - {""}:
            hint = "".join(f"; did you mean `{n}`?" for n in get_close_matches(name, known, 1))
            self.notes.at(said[name], f"`{name}` is not in the domain and has no examples{hint}")

    def _meaning(self, words: str) -> str:
        return self._nlu.synonyms.get(fold(words), (words, words))[1]

    def _survey(self, said: Iterable[tuple[str, Iterable[Entity]]]) -> None:
        for intent, entities in said:
            base = intent.partition("/")[0]
            for entity in entities:
                if slot := self.slot_for(base, entity.name):
                    self._carried[base].add(slot)
                    self._values[slot] += [] if entity.value is None else [entity.value]
                    self._marked.update([slot] if entity.span else [])
        for intent, slot, value in self._filling.set_by_intents():
            self._implied[intent][slot] = value
            self._carried[intent].add(slot)
            self._values[slot].append(value)

    def _given_slots(self) -> list[str]:
        given = (
            name
            for name, slot in self.domain.slots.items()
            if name in self._filling.required
            or any(mapping.kind.startswith("from_") for mapping in slot.mappings)
        )
        names = dict.fromkeys([*given, *sorted(self._values)])
        return [name for name in names if name not in self._filling.twins]

    def _slot(self, name: str) -> Slot:
        declared = self.domain.slots.get(name) or DomainSlot(Place("", 0))
        asked, new = name in self._filling.required, self.slot_names(name)
        kind = slots.slot_type(declared, asked, name in self._marked)
        slots.note_type_losses(name, declared, kind, asked, self.notes)
        mentioned = [self._meaning(str(value)) for value in self._values.get(name, ())]
        choices = slots.choices(declared, mentioned) if kind == "text" else ()
        slot = Slot(new, kind, choices=tuple(dict.fromkeys(self._meaning(str(c)) for c in choices)))
        initial = None if declared.initial is None else self.answer(slot, declared.initial)
        if initial is None or coerce(initial, kind) is None:
            return slot
        return Slot(new, kind, choices=slot.choices, default=self.fit(slot, initial))

    def _add_topics(self, intents: Iterable[str]) -> dict[str, tuple[str, str]]:
        """A retrieval intent is one intent here, with a slot that says which answer is wanted."""
        topics = {}
        for intent in sorted({intent for intent in intents if "/" in intent}):
            if (base := intent.partition("/")[0]) not in topics:
                name = self.slot_names(f"{base}/topic")
                self.slots[name], topics[base] = Slot(name), (name, intent)
                self._carried[base].add(f"{base}/topic")
        return topics

    def _name_intents(self, intents: Iterable[str]) -> Names:
        bases = dict.fromkeys(intent.partition("/")[0] for intent in intents)
        # Whatever gives a slot its value is an `inform` here.
        special = {"nlu_fallback": NULL} | ({"inform": "inform"} if self.slots else {})
        if "deny" in bases and "negate" not in bases:
            special["deny"] = "negate"
        # Here these two ask about a slot, and never give it a value.
        reserved = [name for name in ("request", "confirm") if self._carried[name]]
        names = Names([b for b in bases if b not in special], [*reserved, *special.values()])
        for original, name in special.items():
            names.assign(original, name)
        return names

    def _custom_actions(self, taken: dict[str, Place]) -> dict[str, Place]:
        """Those that stories take, or could. Rasa itself runs the others, at fixed moments."""
        custom = {}
        for name, place in (taken | self.domain.actions).items():
            is_built_in = name in (*_BUILT_IN, DEACTIVATE, TWO_STAGES, "action_default_fallback")
            is_hook = is_built_in or name.startswith(
                ("validate_", "action_ask_", "action_validate")
            )
            if name in self.responses or name in self.domain.forms or name.startswith("utter_"):
                continue
            if name in self.domain.actions and is_hook and name not in taken:
                hint = "; raise `Refused` in the form's call" if "validate_" in name else ""
                self.notes.at(place, f"nothing here runs `{name}`{hint}")
            elif name in self.domain.actions or not is_built_in:
                custom[name] = place
        return dict(sorted(custom.items()))
