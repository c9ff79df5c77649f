"""Which slot each entity fills, and what kind of slot a Rasa slot becomes."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator

from budwood.compiler.slot_types import SlotType
from budwood.dsl.values import Value, fold
from budwood.runtime.importers.folder import Notes
from budwood.runtime.importers.rasa.domain import Domain, DomainSlot, Mapping

YES_AND_NO = frozenset(("affirm", "deny"))
_NUMERIC_ENTITIES = frozenset(("number", "ordinal"))


class Filling:
    """How messages fill a domain's slots. Here, each value goes to one slot."""

    def __init__(self, domain: Domain, started: dict[str, set[str]]) -> None:
        """`started` has the forms that each intent starts."""
        self._domain, self._started = domain, started
        self.required = {slot for form in domain.forms.values() for slot in form.slots}
        self.twins = self._find_twins()
        self._takers: defaultdict[str | None, list[tuple[str, Mapping]]] = defaultdict(list)
        for name, slot in domain.slots.items():
            for mapping in slot.mapped("from_entity") if name not in self.twins else ():
                self._takers[mapping.entity].append((name, mapping))

    def slot_for(self, intent: str, entity: str) -> str | None:
        """The slot that takes an entity, or None if its mappings turn this intent away.

        An entity that no slot takes, or that several have an equal claim to, gets a slot of its
        own name.
        """
        takers = self._takers[entity]
        claims = [(self._claim(m, intent), name) for name, m in takers if m.admits(intent)]
        if takers and not claims:
            return None
        names = {name for claim, name in claims if claim == max(claims)[0]}
        return names.pop() if len(names) == 1 else entity

    def set_by_intents(self) -> Iterator[tuple[str, str, Value]]:
        """Each intent that gives a slot a value whatever was asked, with the slot and value."""
        for name, slot in self._domain.slots.items():
            for each in (*slot.mapped("from_intent"), *slot.mapped("from_trigger_intent")):
                intents = each.intents
                if each.kind == "from_trigger_intent" and not intents:
                    intents = tuple(i for i in self._started if self._starts(i, each))
                if each.value is not None and not _is_answer(each, name in self.required):
                    yield from ((i, name, each.value) for i in intents if each.admits(i))

    def flags(self) -> Iterator[tuple[str, Value, bool]]:
        """The value that Rasa gives a slot for a yes or a no, where that slot is a flag here."""
        for name in self.required:
            slot = self._domain.slots[name]
            for each in (
                slot.mapped("from_intent") if slot_type(slot, True, False) == "flag" else ()
            ):
                if each.value is not None and YES_AND_NO.intersection(each.intents):
                    yield name, each.value, "affirm" in each.intents

    def note_losses(self, carried: dict[str, set[str]], notes: Notes) -> None:
        """`carried` has the slots that each intent is known to give."""
        for name, slot in self._domain.slots.items():
            givers = sorted(intent for intent, slots in carried.items() if name in slots)
            if twin := self.twins.get(name):
                notes.at(
                    slot.place, f"`{name}` is filled just as `{twin}` is, so they are one slot"
                )
            elif not givers and name not in self.required and _is_given(slot):
                notes.at(slot.place, f"no example gives `{name}` a value, so no words fill it")
            elif strays := [i for i in givers if self._is_stray(i, slot)]:
                notes.at(slot.place, f"`{strays[0]}` fills `{name}` outside its form too")

    def _find_twins(self) -> dict[str, str]:
        """Slots that always hold what another does, each with that other. Forms' come first."""
        firsts: dict[Hashable, str] = {}
        twins: dict[str, str] = {}
        slots = self._domain.slots
        for name in sorted(slots, key=lambda name: name not in self.required):
            slot = slots[name]
            plain = [m for m in slot.mapped("from_entity") if not (m.when_asked or m.in_group)]
            if plain and plain == slot.mappings:
                kind = slot.type if slot.type in ("bool", "float") else None
                first = firsts.setdefault((kind, slot.initial, frozenset(slot.mappings)), name)
                twins |= {name: first} if first != name and name not in self.required else {}
        return twins

    def _claim(self, mapping: Mapping, intent: str) -> tuple[bool, bool, bool]:
        is_meant = bool(mapping.intents or (mapping.forms and self._starts(intent, mapping)))
        return not mapping.when_asked, is_meant and not mapping.when_asked, not mapping.forms

    def _starts(self, intent: str, mapping: Mapping) -> bool:
        started = self._started.get(intent, set())
        return bool(started & mapping.forms if mapping.forms else started)

    def _is_stray(self, intent: str, slot: DomainSlot) -> bool:
        """Whether an intent has a story of its own, in which Rasa would not fill this slot."""
        mappings = [each for each in slot.mappings if each.admits(intent)]
        is_fenced = all(each.forms and not self._starts(intent, each) for each in mappings)
        return bool(mappings) and is_fenced and intent in self._started and intent != "inform"


def slot_type(slot: DomainSlot, is_required: bool, has_examples: bool) -> SlotType:
    """A slot that a form asks for must be able to take an answer, if only as it was typed."""
    entities = {mapping.entity for mapping in slot.mapped("from_entity")}
    answers = {i for each in slot.mappings if _is_answer(each, is_required) for i in each.intents}
    if slot.type == "bool" or (answers == YES_AND_NO and not entities):
        return "flag"
    if slot.type == "float":
        return "number"
    # Text that must come with some intent, such as `inform`, is an answer like the examples.
    takes_words = any(not (each.intents and has_examples) for each in slot.mapped("from_text"))
    if is_required and (answers or takes_words):
        return "verbatim"
    if entities and entities <= _NUMERIC_ENTITIES:
        return "number"
    return "verbatim" if is_required and not (has_examples or slot.values) else "text"


def choices(slot: DomainSlot, mentioned: Collection[Value]) -> tuple[Value, ...]:
    """A categorical slot is closed, unless the project itself gives it other values."""
    values = {fold(str(value)): str(value) for value in slot.values if fold(str(value))}
    values.pop("__other__", None)
    is_closed = all(fold(str(value)) in values for value in mentioned)
    return tuple(values.values()) if is_closed else ()


def note_type_losses(
    name: str, slot: DomainSlot, kind: SlotType, asked: bool, notes: Notes
) -> None:
    if slot.type == "list":
        notes.at(slot.place, f"`{name}` holds its latest value, and not a list")
    if kind == "verbatim" and not (slot.mapped("from_text") or slot.mapped("from_intent")):
        message = "takes the whole answer, since no example marks a value of it"
        notes.at(slot.place, f"`{name}` {message}; a type such as `is date` may suit it better")
    for mapping in slot.mappings:
        if mapping.kind == "from_text" and not asked:
            notes.at(mapping.place, f"no form asks for `{name}`, so `from_text` never fills it")
        elif _is_answer(mapping, asked) and kind != "flag":
            notes.at(mapping.place, f"`{name}` gets the user's words, and not this mapping's value")
        elif _is_answer(mapping, asked) and not _is_plain_answer(mapping):
            message = "is a flag: yes gives it `true`, and no `false`, in rules and calls alike"
            notes.at(slot.place, f"`{name}` {message}")


def _is_answer(mapping: Mapping, is_required: bool) -> bool:
    is_yes_or_no = is_required and YES_AND_NO.issuperset(mapping.intents)
    return mapping.kind == "from_intent" and (mapping.when_asked or is_yes_or_no)


def _is_plain_answer(mapping: Mapping) -> bool:
    return (mapping.intents, mapping.value) in ((("affirm",), True), (("deny",), False))


def _is_given(slot: DomainSlot) -> bool:
    return any(each.kind not in ("custom", "from_text") for each in slot.mappings)
