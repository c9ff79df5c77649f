"""Which slot each entity fills, and what kind of slot a Rasa slot becomes."""

from collections.abc import Collection

from budwood.compiler.slot_types import SlotType
from budwood.dsl.values import Value, fold
from budwood.runtime.importers.folder import Notes
from budwood.runtime.importers.rasa.domain import Domain, DomainSlot, Mapping

YES_AND_NO = frozenset(("affirm", "deny"))
_NUMERIC_ENTITIES = frozenset(("number", "ordinal"))


def slot_for(domain: Domain, intent: str, entity: str) -> str | None:
    """The slot that takes an entity, or None if its mappings turn this intent away.

    An entity that no slot takes, or that several share, gets a slot of its own name.
    """
    mapped = [
        (name, mapping)
        for name, slot in domain.slots.items()
        for mapping in slot.mapped("from_entity")
        if mapping.entity == entity
    ]
    admitted = [(name, mapping) for name, mapping in mapped if mapping.admits(intent)]
    if mapped and not admitted:
        return None
    names = {name for name, mapping in admitted if not mapping.when_asked}
    names = names or {name for name, _ in admitted}
    return names.pop() if len(names) == 1 else entity


def set_by_intent(slot: DomainSlot, is_required: bool) -> list[Mapping]:
    """The mappings by which an intent gives the slot a value, whatever was asked."""
    return [
        mapping
        for mapping in slot.mappings
        if mapping.value is not None
        and mapping.kind in ("from_intent", "from_trigger_intent")
        and not _is_answer(mapping, is_required)
    ]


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


def note_losses(name: str, slot: DomainSlot, kind: SlotType, asked: bool, notes: Notes) -> None:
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
        elif _is_answer(mapping, asked) and not isinstance(mapping.value, bool):
            notes.at(slot.place, f"`{name}` is a flag: yes gives it `true`, and no `false`")


def _is_answer(mapping: Mapping, is_required: bool) -> bool:
    is_yes_or_no = is_required and YES_AND_NO.issuperset(mapping.intents)
    return mapping.kind == "from_intent" and (mapping.when_asked or is_yes_or_no)
