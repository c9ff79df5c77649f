"""What simulated users can want and say, generated from a bot: its table, slots and intents."""

from collections.abc import Mapping
from dataclasses import dataclass
from random import Random

from budwood.compiler.program import Program, Slot
from budwood.compiler.table import Cell, Row, Table
from budwood.dsl.values import DONTCARE, Value
from budwood.runtime.dialogue.search import Index
from budwood.runtime.dialogue.state import Found, Query, State
from budwood.runtime.simulation.errands import Errand, list_errands

_BY_NAME = 0.08
_UNMEETABLE = 0.15
_WITHOUT_SEARCH = 0.15  # where there are errands to come for instead
_CONSTRAINTS = (1, 2, 2, 2, 3, 3, 3, 4)
_REQUESTS = (0, 1, 1, 1, 2, 2, 2, 3)
_ERRANDS_WITH_SEARCH = (0, 1, 1, 2)
_ERRANDS_ALONE = (1, 1, 2, 3)
_ROWS_SAMPLED = 5_000
_TYPICAL: dict[str, list[Value]] = {
    "flag": [True, False],
    "number": list(range(1, 9)),
    "date": [f"2030-06-{day:02}" for day in range(1, 29)],
    "time": [f"{hour}:{minute}" for hour in range(11, 22) for minute in ("00", "30")],
}
_NO_CONVERSATION = State()


@dataclass(frozen=True, slots=True)
class Goal:
    constraints: dict[str, Value] | None  # None for a user who is not searching
    requests: list[str]
    errands: list[Errand]  # in the order in which they are run, after the search
    row: Row  # where the constraints came from; empty with no table


class World:
    def __init__(self, program: Program, table: Table | None, index: Index | None) -> None:
        self.program = program
        self.intents = frozenset(program.intents)
        self.intent_names = list(program.intents)
        self.errands = list_errands(program)
        self.errand_tasks = {task.name for errand in self.errands for task in errand.tasks}
        self._table, self._index = table, index
        columns = table.columns if table else {}
        slots = program.slots.values()
        self.values = {slot.name: _values(slot, columns.get(slot.name), program) for slot in slots}
        self.given = [slot.name for slot in slots if slot.given]
        self.requestable = [slot.name for slot in slots if slot.requestable]
        names = (program.entities.key, program.entities.label) if program.entities else ()
        can_inform, can_request = "inform" in self.intents, "request" in self.intents
        self.searched = searched = [
            s.name for s in slots if s.informable and s.name in columns and can_inform
        ]
        self.searchable = [slot for slot in searched if slot not in names]
        self._names = [slot for slot in searched if slot in names]
        self._facts = [
            s for s in self.requestable if s in columns and s not in names and can_request
        ]

    def draw_row(self, rng: Random) -> Row:
        return self._table.row(rng.randrange(len(self._table))) if self._table else {}

    def draw_goal(self, rng: Random) -> Goal:
        row = self.draw_row(rng)
        if not row or (self.errands and rng.random() < _WITHOUT_SEARCH):
            return Goal(None, [], self._draw_errands(rng.choice(_ERRANDS_ALONE), rng), row)
        constraints = self._draw_constraints(row, rng)
        facts = [slot for slot in self._facts if slot not in constraints]
        requests = rng.sample(facts, min(len(facts), rng.choice(_REQUESTS)))
        errands = self._draw_errands(rng.choice(_ERRANDS_WITH_SEARCH), rng)
        return Goal(constraints if constraints or requests else None, requests, errands, row)

    def search(self, constraints: dict[str, Value]) -> Found:
        assert self._index is not None
        return self._index.search(_NO_CONVERSATION, Query(constraints))

    def entity(self, key: Cell) -> Row:
        """The row with this key. Empty if there is none, so that it meets no constraint."""
        return (self._index.entity(key) if self._index and isinstance(key, Value) else None) or {}

    def other_value(self, slot: str, value: Value | None, rng: Random) -> Value:
        values = self.values[slot]
        at = rng.randrange(len(values))
        other = values[at] if values[at] != value else values[at - 1]
        return other if other != value else DONTCARE

    def relax(self, constraints: Mapping[str, Value], rng: Random) -> tuple[str, Value]:
        """A change to one constraint that finds a match, if any one change does."""
        for slot in rng.sample(list(constraints), len(constraints)):
            found = self.search({s: value for s, value in constraints.items() if s != slot})
            if found.count and rng.random() < 0.7:
                return slot, self._wish(slot, found.rows[0][slot], rng)
            if found.count:
                break
        return slot, DONTCARE

    def _draw_constraints(self, row: Row, rng: Random) -> dict[str, Value]:
        slots = [slot for slot in self.searchable if row[slot] not in (None, ())]
        if self._names and (not slots or rng.random() < _BY_NAME):
            slots = [slot for slot in self._names[-1:] if row[slot] is not None]
        slots = rng.sample(slots, min(len(slots), rng.choice(_CONSTRAINTS)))
        constraints = {slot: self._wish(slot, row[slot], rng) for slot in slots}
        if len(slots) > 1 and rng.random() < _UNMEETABLE:
            for slot in slots * 3:
                altered = constraints | {slot: rng.choice(self.values[slot])}
                if not self.search(altered).count:
                    return altered
        return constraints

    def _wish(self, slot: str, cell: Cell, rng: Random) -> Value:
        """A constraint that this cell meets."""
        value = rng.choice(cell) if isinstance(cell, tuple) and cell else cell
        if not isinstance(value, Value):
            return DONTCARE
        spec = self.program.slots[slot]
        if spec.type == "number" and not spec.choices and rng.random() < 0.7:
            return f"{rng.choice(('<=', '>='))}{value}"
        return value

    def _draw_errands(self, count: int, rng: Random) -> list[Errand]:
        drawn = rng.sample(self.errands, min(count, len(self.errands)))
        return [e for e in drawn if not e.ends] + [e for e in drawn if e.ends][:1]


def _values(slot: Slot, cells: list[Cell] | None, program: Program) -> list[Value]:
    """Some values that a user could give for a slot. Never none."""
    if slot.choices:
        return list(slot.choices)
    sample = cells[:: 1 + len(cells) // _ROWS_SAMPLED] if cells else []
    items = (item for cell in sample for item in (cell if isinstance(cell, tuple) else (cell,)))
    if seen := [item for item in dict.fromkeys(items) if item is not None]:
        return seen
    if slot.type in _TYPICAL:
        return _TYPICAL[slot.type]
    phrases = (phrase for intent in program.intents.values() for phrase in intent.phrases)
    named = [slot.default, *(phrase.value for phrase in phrases if phrase.slot == slot.name)]
    return [
        *(value for value in dict.fromkeys(named) if value is not None),
        *("Alder", "Birch", "Cedar", "Hazel"),
    ]
