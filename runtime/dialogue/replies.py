"""Putting actions into words. Values are joined into a reply, and never read as a template."""

import re
from collections.abc import Mapping, Sequence
from datetime import date
from functools import reduce

from budwood.compiler.program import Program, Slot, Template
from budwood.compiler.slot_types import coerce, interval
from budwood.compiler.table import Cell
from budwood.dsl.values import DONTCARE, Value
from budwood.runtime.dialogue.conditions import compile_condition
from budwood.runtime.dialogue.search import satisfies
from budwood.runtime.dialogue.state import State, Turn
from budwood.runtime.model.acts import Action

Fields = Mapping[str, Cell]


def fields(program: Program, state: State, turn: Turn) -> dict[str, Cell]:
    """What a placeholder can stand for now. What the user asked for outranks the entity's cell."""
    filled = _present(state.offered or {})
    for slot, value in state.known.items():
        if slot not in filled or not (value == DONTCARE or interval(value)):
            filled[slot] = value
    filled |= _present(state.result)
    if turn.found is not None:
        filled["matches"] = turn.found.count
    defaults = {s.name: s.default for s in program.slots.values() if s.default is not None}
    return defaults | filled


class Voice:
    """Words for a bot's actions: the author's where they can be filled in, else the pack's."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._informable = [slot.name for slot in program.slots.values() if slot.informable]
        self._replies_if = {
            key: [(compile_condition(when), replies) for when, replies in action.replies_if]
            for key, action in program.actions.items()
        }

    def join(self, sentences: Sequence[str]) -> str:
        return self._pack("space").join(sentence for sentence in sentences if sentence)

    def say(self, action: Action, state: State, turn: Turn, values: Fields) -> str:
        """`values` are a task's, and outrank the conversation's."""
        slot, value = action.slot or "", action.value
        filled = fields(self._program, state, turn)
        if action.name in ("offer", "inform"):
            # These speak of the entity: a cell that is empty is not what the user asked for.
            columns = state.offered or {}
            filled = _present(filled | columns | (state.result if action.name == "inform" else {}))
        elif action.name == "confirm" and slot in self._program.slots:
            filled[slot] = value
        authored = self._authored(str(action), state, turn, filled | _present(values))
        if action.name == "inform" and action.slot:
            return self._inform(action, state, turn, authored)
        return self._default(action, state, values) if authored is None else authored

    def notice(self, name: str, state: State, *, slot: str = "", reason: str = "") -> str:
        """One of the runtime's own messages."""
        if name == "invalid":
            choices = self._list(self._program.slots[slot].choices, "or")
            form = "not_a_choice" if choices else "not_valid"
            return self._pack(form, slot=self._called(slot), choices=choices)
        return self._pack(name, entity=self._entity(state), reason=reason)

    def choices(self, state: State) -> list[str]:
        """Quick replies to the bot's last turn: the author's, or the answers to its question."""
        question = state.question
        for action in [question] if question else reversed(state.last):
            if (spec := self._program.actions.get(str(action))) and spec.choices:
                return list(spec.choices)
        if question is None:
            return []
        slot = self._program.slots.get(question.slot or "")
        if question.name == "select" and isinstance(question.value, tuple):
            return [self.show(value) for value in question.value]
        if question.name == "confirm" or slot is None or slot.type == "flag":
            return [self.show(True), self.show(False)]
        return [self.show(choice) for choice in slot.choices]

    def tells(self, sentences: Sequence[str], cell: Cell) -> bool:
        """Whether the sentences hold this text, as whole words."""
        if not isinstance(cell, str):
            return False
        whole = re.compile(rf"(?<!\w){re.escape(cell)}(?!\w)", re.ASCII)
        return any(map(whole.search, sentences))

    def show(self, cell: Cell, field: str = "") -> str:
        if isinstance(cell, tuple):
            return self._list(cell, "and")
        if isinstance(cell, bool) or cell == DONTCARE:
            return self._pack(str(cell).lower())
        slot = self._program.slots.get(field)
        if isinstance(cell, str) and slot and slot.type == "number" and interval(cell):
            number = cell.lstrip("<>=")
            low, _, high = number.partition("..")
            return self._pack(
                cell.removesuffix(number) or "..", value=number, first=low, second=high
            )
        return str(cell)

    def _authored(self, key: str, state: State, turn: Turn, filled: Fields) -> str | None:
        """The first usable variant. Those that fill the same placeholders take turns."""
        apt = [replies for holds, replies in self._replies_if[key] if holds(state, turn)]
        groups = (_usable(each, filled) for each in (*apt, self._program.actions[key].replies))
        usable = next(filter(None, groups), None)
        if not usable:
            return None
        peers = [reply for reply in usable if set(reply[1::2]) == set(usable[0][1::2])]
        reply = peers[state.spoken.get(key, 0) % len(peers)]
        if len(peers) > 1:
            state.spoken[key] = state.spoken.get(key, 0) + 1
        return _fill(reply, {name: self.show(filled[name], name) for name in reply[1::2]})

    def _inform(self, action: Action, state: State, turn: Turn, authored: str | None) -> str:
        slot, value = action.slot or "", action.value
        entity = "" if slot in state.result else self._entity(state)
        words = {"slot": self._called(slot), "entity": entity}
        if value is None or value == ():
            return self._pack("inform_unknown", **words) if authored is None else authored
        doubted = turn.asked.get(slot)
        agrees = None if doubted is None else satisfies(value, doubted)
        if authored is not None:
            verdict = "" if agrees is None else self._pack("agree" if agrees else "disagree")
            return self.join([verdict, authored])
        if isinstance(value, bool):
            return self._of_flag(f"inform_{value}".lower(), slot, entity)
        if entity == value:
            del words["entity"]
        form = {None: "inform", True: "inform_yes", False: "inform_no"}[agrees]
        return self._pack(form, **words, value=self.show(value))

    def _default(self, action: Action, state: State, values: Fields) -> str:
        spec, name, value = self._program.actions[str(action)], action.name, action.value
        slot = self._program.slots.get(action.slot or "")
        if spec.declared:
            results = {name: state.result.get(name) for name in spec.returns}
            done = spec.is_task and not spec.does
            return self._pack("done", details=self._details(results or values)) if done else ""
        if slot is None:
            if action.slot is not None:
                return self._pack("read_back", details=self._details(values))
            source = (state.offered or {}) if name == "offer" else state.known
            wanted = [s for s in self._informable if state.known.get(s, DONTCARE) != DONTCARE]
            entity = self._entity(state)
            details = {
                # Of a list of thirty dishes, only the one that was asked for.
                s: state.known[s] if isinstance(source[s], tuple) else source[s]
                for s in wanted
                if name != "offer" or source[s] != entity
            }
            return self._pack(name, entity=entity, details=self._details(details))
        choices = self._list(value if isinstance(value, tuple) else slot.choices, "or", slot.name)
        if name == "request":
            name = self._request_form(slot)
        elif name == "confirm" and (isinstance(value, bool) or value == DONTCARE):
            name = f"confirm_{value}".lower()
        if name in ("request_flag", "confirm_true", "confirm_false"):
            return self._of_flag(name, slot.name)
        shown = self.show(value, slot.name)
        return self._pack(name, slot=self._called(slot.name), value=shown, choices=choices)

    def _request_form(self, slot: Slot) -> str:
        entities = self._program.entities
        if slot.choices:
            return "request_choices"
        if slot.type == "flag":
            return "request_flag"
        if entities and slot.name == entities.label:
            return "request_entity"
        return (
            "request" if slot.informable or slot.type in ("date", "time") else "request_collected"
        )

    def _of_flag(self, form: str, slot: str, entity: str = "") -> str:
        """A flat has a balcony, but it is furnished."""
        wording, called = self._program.wording, self._called(slot)
        if any(re.fullmatch(each, called, re.I) for (each,) in wording.get("adjectives", ())):
            form += "_adjective"
        for (verb,) in wording.get("verbs", ()):
            called = called.removeprefix(verb)
        return self._pack(form, slot=called, entity=entity)

    def _pack(self, form: str, **words: str) -> str:
        filled = {name: text for name, text in words.items() if text}
        variants = self._program.wording[form]
        return _fill((_usable(variants, filled) or variants)[0], filled)

    def _entity(self, state: State) -> str:
        entities = self._program.entities
        if entities is None or state.offered is None:
            return ""
        label = state.offered.get(entities.label)
        return self.show(state.offered[entities.key] if label is None else label)

    def _called(self, name: str) -> str:
        slot = self._program.slots.get(name)
        return slot.called[0] if slot else name.replace("_", " ")

    def _details(self, values: Fields) -> str:
        details = [
            self._pack("detail", slot=self._called(name), value=self._checkable(cell, name))
            for name, cell in _present(values).items()
        ]
        return self._list(details, "comma")

    def _checkable(self, cell: Cell, field: str) -> str:
        """Whoever said "next Friday" cannot check a date without its weekday."""
        slot, shown = self._program.slots.get(field), self.show(cell, field)
        if slot is None or slot.type != "date" or coerce(shown, "date") is None:
            return shown
        weekday = self._program.wording["weekdays"][date.fromisoformat(shown).weekday()]
        return self._pack("dated", weekday=_fill(weekday, {}), value=shown)

    def _list(self, values: Sequence[Value], last: str, field: str = "") -> str:
        items = [self.show(value, field) for value in values]
        if len(items) < 2:
            return "".join(items)
        head = reduce(lambda a, b: self._pack("comma", first=a, second=b), items[:-1])
        return self._pack(last, first=head, second=items[-1])


def _present(cells: Fields) -> dict[str, Cell]:
    # "No parking" and "0 children" are answers, so truthiness won't do.
    return {name: cell for name, cell in cells.items() if cell is not None and cell != ()}


def _usable(variants: Sequence[Template], filled: Mapping[str, object]) -> list[Template]:
    return [reply for reply in variants if all(name in filled for name in reply[1::2])]


def _fill(template: Template, words: Mapping[str, str]) -> str:
    return "".join(words.get(part, "") if at % 2 else part for at, part in enumerate(template))
