"""Finding the entities that meet a user's constraints: in a table, or through the application."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from budwood.compiler.program import Entities, Program
from budwood.compiler.slot_types import interval
from budwood.compiler.table import Cell, Table, table_from_rows
from budwood.dsl.values import DONTCARE, Value, fold
from budwood.runtime.dialogue.state import Found, State

Search = Callable[[dict[str, Value]], Iterable[Mapping[str, object]]]

_LIVE_ROWS_KEPT = 5
_log = logging.getLogger(__name__)


def comparable(value: Value) -> Value:
    return fold(value) if isinstance(value, str) else value


def satisfies(cell: Cell, wanted: Value) -> bool:
    """Whether a cell, or any item of a list, is the value or lies within the bound."""
    if cell is None or wanted == DONTCARE:
        return cell is not None
    items = cell if isinstance(cell, tuple) else (cell,)
    if bound := interval(wanted):
        numbers = [item for item in items if not isinstance(item, str)]
        if numbers:
            return any(bound[0] <= number <= bound[1] for number in numbers)
    return comparable(wanted) in map(comparable, items)


class _Column:
    """One column's rows, grouped by value."""

    def __init__(self, cells: list[Cell]) -> None:
        distinct: dict[Cell, int] = {}
        self.codes = np.array(
            [distinct.setdefault(cell, len(distinct)) for cell in cells], np.int32
        )
        self.size = len(distinct)
        self.spellings: dict[Value, Value] = {}
        self.holders: dict[Value, list[int]] = {}
        for cell, code in distinct.items():
            for value in cell if isinstance(cell, tuple) else () if cell is None else (cell,):
                plain = comparable(value)
                self.spellings.setdefault(plain, value)
                self.holders.setdefault(plain, []).append(code)
        numbers = [
            (value, code)
            for value, codes in self.holders.items()
            if not isinstance(value, str)
            for code in codes
        ]
        self.numbers = np.array(numbers, np.float64).reshape(-1, 2)

    def rows(self, wanted: Value) -> NDArray[np.bool_]:
        if len(self.numbers) and (bound := interval(wanted)):
            values, codes = self.numbers.T
            holders = codes[(bound[0] <= values) & (values <= bound[1])].astype(np.intp).tolist()
        else:
            holders = self.holders.get(comparable(wanted), [])
        if len(holders) == 1:
            equal: NDArray[np.bool_] = self.codes == holders[0]
            return equal
        chosen = np.zeros(self.size, np.bool_)
        chosen[holders] = True
        return chosen.take(self.codes)


class Index:
    """A table, searched by intersecting sets of rows. A set is an int with a bit for each row."""

    def __init__(self, table: Table, entities: Entities, searched: Iterable[str]) -> None:
        self._table = table
        self._key = entities.key
        self._everything = (1 << len(table)) - 1
        self._columns = {name: _Column(table.columns[name]) for name in {*searched, entities.key}}
        self._rows = lru_cache(maxsize=1024)(self._rows_with)
        self._find = lru_cache(maxsize=8192)(self._find_afresh)

    def search(self, state: State, constraints: dict[str, Value]) -> Found:
        offered = state.offered[self._key] if state.offered else None
        return self._find(frozenset(constraints.items()), offered, tuple(state.rejected))

    def spelling(self, field: str, value: Value) -> Value | None:
        column = self._columns.get(field)
        return column.spellings.get(comparable(value)) if column else None

    def entity(self, key: Value) -> dict[str, Cell] | None:
        return next(map(self._table.row, _members(self._rows(self._key, key))), None)

    def _rows_with(self, field: str, wanted: Value) -> int:
        bits = np.packbits(self._columns[field].rows(wanted), bitorder="little")
        return int.from_bytes(bits.tobytes(), "little")

    def _find_afresh(
        self, constraints: frozenset[tuple[str, Value]], offered: Cell, rejected: tuple[Cell, ...]
    ) -> Found:
        matches = self._everything
        for field, wanted in constraints:
            matches &= self._rows(field, wanted)
        keys = self._table.columns[self._key]
        current = matches & self._rows(self._key, offered) if isinstance(offered, Value) else 0
        others = (at for at in _members(matches ^ current) if keys[at] not in rejected)
        rows = [self._table.row(at) for at in (*_members(current), *islice(others, 1))]
        return Found(dict(constraints), matches.bit_count(), rows)


class LiveSearch:
    """The application's own search, asked again only when the constraints change."""

    def __init__(self, function: Search, program: Program, entities: Entities) -> None:
        self._function = function
        self._slots = program.slots
        self._entities = entities

    def search(self, state: State, constraints: dict[str, Value]) -> Found | None:
        """None if the search failed, which is not the same as finding nothing."""
        key, found = self._entities.key, state.found
        if found and found.constraints == constraints:
            untried = any(row[key] not in state.rejected for row in found.rows)
            if untried or len(found.rows) == found.count:
                return found
        try:
            rows = self._function(dict(constraints))
            table = table_from_rows(rows, self._entities, self._slots)
        except Exception:
            _log.exception("The search for %s failed", self._entities.name)
            return None
        keys, offered = table.columns[key], state.offered[key] if state.offered else None
        current = [keys.index(offered)] if offered in keys else []
        others = (at for at, k in enumerate(keys) if at not in current and k not in state.rejected)
        kept = [table.row(at) for at in (*current, *islice(others, _LIVE_ROWS_KEPT))]
        state.found = Found(constraints, len(table), kept)
        return state.found


def _members(rows: int) -> Iterator[int]:
    while rows:
        rest = rows & (rows - 1)
        yield (rows ^ rest).bit_length() - 1
        rows = rest
