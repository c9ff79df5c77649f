"""A service's slots and intents, and the table that its searches give a glimpse of."""

import keyword
import re
from collections import Counter, defaultdict
from dataclasses import replace

from budwood.compiler.program import STANDARD_INTENTS, Slot
from budwood.compiler.revisions import GENERATED_ACTIONS
from budwood.compiler.slot_types import SlotType, coerce
from budwood.dsl.values import DONTCARE, Value
from budwood.runtime.importers.names import Names
from budwood.runtime.importers.sgd.corpus import Corpus, SchemaIntent, SchemaSlot

KEY, LABEL = "row", "name"
ACCEPT = "accept"  # the intent of SELECT: the user takes what is on offer

_TYPES: tuple[SlotType, ...] = ("date", "time", "number")


class Ontology:
    def __init__(self, corpus: Corpus) -> None:
        service, self._frames = corpus.service, corpus.frames()
        self.slot_names = Names([slot.name for slot in service.slots], (KEY, "true", "false"))
        reserved = (*STANDARD_INTENTS, *GENERATED_ACTIONS, *keyword.kwlist, ACCEPT, "null")
        self._intent_names = Names(reserved=(*reserved, *self.slot_names.given.values()))
        self.intents = {
            each.name: self._intent_names(_snake(each.name)) for each in service.intents
        }
        self.search = self._search(service.intents)
        self.tasks = [intent for intent in service.intents if intent is not self.search]
        self._values: defaultdict[str, set[str]] = defaultdict(set)
        for frame in self._frames:
            for act in frame.actions:
                self._values[act.slot].update(act.canonical_values)
            for row in frame.service_results:
                for name, cell in row.items():
                    self._values[name].add(cell)
        self.slots = {slot.name: self._slot(slot) for slot in service.slots}

    def value(self, slot: str, text: str) -> Value:
        stored = coerce(text, self.slots[slot].type)
        return text if stored is None else stored

    def names(self, slots: list[str]) -> list[str]:
        return [self.slots[slot].name for slot in slots if slot in self.slots]

    def returns(self, task: SchemaIntent) -> list[str]:
        return [slot for slot in task.result_slots if slot not in task.slots and slot in self.slots]

    def columns(self) -> list[str]:
        named = (*self.search.result_slots, *self.search.slots) if self.search else ()
        return [slot for slot in dict.fromkeys(named) if slot in self.slots]

    def rows(self) -> dict[tuple[str, ...], tuple[str, str]]:
        """Every row that a search returned, with a key and a name for it."""
        search = self.search.name if self.search else None
        frames = [f for f in self._frames if f.service_call and f.service_call.method == search]
        offered = Counter(a.slot for f in frames for a in f.actions if a.act == "OFFER")
        columns = self.columns()
        # Of the slots that offers name, the one with the most values is nearest to being a name.
        label = max(
            columns,
            key=lambda s: (s.endswith("name"), offered[s], len(self._values[s])),
            default="",
        )
        seen: Counter[str] = Counter()
        rows = {}
        for cells in sorted({self.cells(row) for frame in frames for row in frame.service_results}):
            name = cells[columns.index(label)]
            seen[name.casefold()] += 1
            rows[cells] = f"{name} #{seen[name.casefold()]}", name
        return rows

    def cells(self, row: dict[str, str]) -> tuple[str, ...]:
        return tuple(row.get(slot, "") for slot in self.columns())

    def _search(self, intents: list[SchemaIntent]) -> SchemaIntent | None:
        """A bot has one table: that of the commonest intent that returns a choice of rows."""
        choices = (f.service_call for f in self._frames if len(f.service_results) > 1)
        counts = Counter(call.method for call in choices if call)
        searches = [each for each in intents if not each.is_transactional and counts[each.name]]
        return max(searches, key=lambda each: counts[each.name], default=None)

    def _slot(self, schema: SchemaSlot) -> Slot:
        name, search = schema.name, self.search
        given = [intent for intent in (*self.tasks, search) if intent and name in intent.slots]
        kind = self._type(schema, is_given=bool(given))
        returned = any(name in task.result_slots and name not in task.slots for task in self.tasks)
        is_closed = schema.is_categorical and kind == "text" and given
        slot = Slot(
            self.slot_names(name),
            kind,
            informable=bool(search and name in search.slots),
            requestable=returned or bool(search and name in search.result_slots),
            choices=tuple(schema.possible_values) if is_closed else (),
            # What a look-up was about is what the user goes on to act upon.
            kept=any(not intent.is_transactional for intent in given if intent is not search),
        )
        defaults = (task.optional_slots.get(name, DONTCARE) for task in self.tasks)
        default = next((text for text in defaults if text != DONTCARE), None)
        # A date's default is the day on which the corpus is set.
        is_usable = default and kind != "date" and (not slot.choices or default in slot.choices)
        return replace(slot, default=coerce(default, kind)) if default and is_usable else slot

    def _type(self, schema: SchemaSlot, *, is_given: bool) -> SlotType:
        values = {*schema.possible_values, *self._values[schema.name]} - {DONTCARE, ""}
        if values and values <= {"True", "False"}:
            return "flag"
        fitting = (t for t in _TYPES if values and all(_is_a(t, value) for value in values))
        return next(fitting, "text") if is_given else "text"


def _is_a(kind: SlotType, text: str) -> bool:
    stored = coerce(text, kind)
    return stored is not None and (kind == "number" or stored == text)


def _snake(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()
