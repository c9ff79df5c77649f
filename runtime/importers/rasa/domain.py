"""A Rasa domain, in Rasa's own names, with formats 2 and 3 made alike."""

from collections.abc import Collection
from dataclasses import dataclass, field

from budwood.compiler.program import Place
from budwood.dsl.values import Value
from budwood.runtime.importers.folder import Notes
from budwood.runtime.importers.rasa.nodes import Node
from budwood.runtime.importers.rasa.sources import Sources


@dataclass(frozen=True)
class Mapping:
    """One way for a slot to be filled."""

    kind: str  # from_entity, from_text, from_intent, from_trigger_intent or custom
    place: Place = field(compare=False)
    entity: str | None = None  # with its role: "city:to"
    intents: tuple[str, ...] = ()
    not_intents: tuple[str, ...] = ()
    value: Value | None = None
    when_asked: bool = False
    forms: frozenset[str] = frozenset()  # if it applies only while one of these is active
    in_group: bool = False

    def admits(self, intent: str) -> bool:
        return intent not in self.not_intents and (not self.intents or intent in self.intents)


@dataclass
class DomainSlot:
    place: Place
    type: str = "any"
    influences: bool = False
    values: tuple[Value, ...] = ()
    initial: Value | None = None
    mappings: list[Mapping] = field(default_factory=list)

    def mapped(self, kind: str) -> list[Mapping]:
        return [mapping for mapping in self.mappings if mapping.kind == kind]


@dataclass(frozen=True)
class Variant:
    text: str
    place: Place
    buttons: tuple[tuple[str, str], ...] = ()  # title and payload
    condition: tuple[tuple[str, Value | None], ...] = ()  # slot and value


@dataclass(frozen=True)
class Form:
    place: Place
    slots: tuple[str, ...]
    ignored_intents: tuple[str, ...]


@dataclass(frozen=True)
class Domain:
    intents: dict[str, Node]  # with their settings
    entities: dict[str, Node]  # likewise
    slots: dict[str, DomainSlot]
    responses: dict[str, list[Variant]]
    actions: dict[str, Place]
    forms: dict[str, Form]

    def heeds(self, intent: str, entity: str) -> bool:
        """Whether Rasa's policies see this entity when it comes with this intent."""
        name = entity.partition(":")[0]
        if settings := self.intents.get(intent):
            used = settings["use_entities"]
            if name in settings["ignore_entities"].texts():
                return False
            if used.raw is not None and used.value() is not True:
                return used.is_list and name in used.texts()
        declared = self.entities.get(name)
        return declared is None or declared["influence_conversation"].value() is not False


def entity_key(entity: str, role: str | None) -> str:
    return f"{entity}:{role}" if role else entity


def read_domain(sources: Sources, notes: Notes) -> Domain:
    entities = dict(item.named() for item in sources.items("entities"))
    for settings in entities.values():
        settings.note_others(("roles", "influence_conversation"), notes)
    slots = {name: _slot(name, node, entities, notes) for name, node in sources.fields("slots")}
    forms = {name: _form(node, slots, notes) for name, node in sources.fields("forms")}
    intents = dict(item.named() for item in sources.items("intents"))
    for settings in intents.values():
        settings.note_others(("use_entities", "ignore_entities", "is_retrieval_intent"), notes)
    return Domain(
        intents,
        entities,
        slots,
        {name: _variants(node, notes) for name, node in sources.fields("responses")},
        {item.named()[0]: item.place for item in sources.items("actions")},
        forms,
    )


def _slot(name: str, node: Node, entities: Collection[str], notes: Notes) -> DomainSlot:
    known = ("type", "influence_conversation", "values", "initial_value", "mappings", "auto_fill")
    node.note_others(known, notes)
    kind = node["type"].optional_text() or "any"
    influences = node["influence_conversation"].value() is not False
    slot = DomainSlot(
        node.place,
        kind,
        influences and kind not in ("any", "unfeaturized"),
        tuple(value for item in node["values"].items() if (value := item.value()) is not None),
        node["initial_value"].value(),
        [_mapping(item, notes) for item in node["mappings"].items()],
    )
    # In format 2, an entity fills the slot of the same name.
    if node["mappings"].is_null and name in entities and node["auto_fill"].value() is not False:
        slot.mappings.append(Mapping("from_entity", node.place, name))
    return slot


def _mapping(node: Node, notes: Notes, *, in_form: bool = False) -> Mapping:
    node.note_others(
        ("type", "entity", "role", "intent", "not_intent", "value", "conditions"), notes
    )
    entity, conditions = node["entity"].optional_text(), node["conditions"].items()
    forms = [each["active_loop"].optional_text() for each in conditions]
    return Mapping(
        node["type"].text(),
        node.place,
        entity and entity_key(entity, node["role"].optional_text()),
        node["intent"].texts(),
        node["not_intent"].texts(),
        node["value"].value(),
        in_form or any(not each["requested_slot"].is_null for each in conditions),
        frozenset(filter(None, forms) if all(forms) else ()),
        not node["group"].is_null,
    )


def _form(node: Node, slots: dict[str, DomainSlot], notes: Notes) -> Form:
    """Format 3 lists the slots. Format 2 gives their mappings, at first with no heading."""
    required = node["required_slots"]
    if "required_slots" in node.fields():
        node.note_others(("required_slots", "ignored_intents"), notes)
    else:
        required = node
    entries = dict(map(Node.named, required.items())) if required.is_list else required.fields()
    entries.pop("ignored_intents", None)
    for name, mappings in entries.items():
        slot = slots.setdefault(name, DomainSlot(mappings.place))
        slot.mappings += [_mapping(item, notes, in_form=True) for item in mappings.items()]
    return Form(node.place, tuple(entries), node["ignored_intents"].texts())


def _variants(node: Node, notes: Notes) -> list[Variant]:
    items = node.items()
    general = [item for item in items if item["channel"].is_null] or items[:1]
    for item in items:
        if item not in general:
            notes.at(item.place, "a variant for one channel is left out")
    return [_variant(item, notes) for item in general]


def _variant(node: Node, notes: Notes) -> Variant:
    node.note_others(("text", "image", "buttons", "quick_replies", "condition", "id"), notes)
    if not node["image"].is_null:
        notes.at(node["image"].place, "replies are text, so this image is given as its address")
    lines = [line for key in ("text", "image") if (line := node[key].optional_text())]
    buttons = []
    for button in (*node["buttons"].items(), *node["quick_replies"].items()):
        title, payload, url = (button[key].optional_text() for key in ("title", "payload", "url"))
        if url and not payload:
            notes.at(button.place, "replies are text, so this link is given as its address")
            lines.append(f"{title}: {url}" if title else url)
        elif title:
            buttons.append((title, payload or title))
    return Variant(
        "\n".join(line.strip() for line in lines),
        node.place,
        tuple(buttons),
        tuple((each["name"].text(), each["value"].value()) for each in node["condition"].items()),
    )
