"""Finding the entities that meet a user's constraints: in a table, or through the application."""

import logging
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import islice
from typing import TypeVar

import numpy as np

from budwood.compiler.program import Entities, Program
from budwood.compiler.slot_types import interval
from budwood.compiler.table import Cell, Row, Table, table_from_rows
from budwood.dsl.values import DONTCARE, Value, fold
from budwood.runtime.dialogue.state import Found, Query, State

Search = Callable[[dict[str, Value]], Iterable[Mapping[str, object]]]
T = TypeVar("T")

_LIVE_ROWS_KEPT = 5
_PIECE = 4096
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
    """One column's rows, grouped by value. A set of rows is an int with a bit for each."""

    def __init__(self, cells: list[Cell]) -> None:
        distinct = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
        self._codes = np.fromiter(map(distinct.__getitem__, cells), np.int32, len(cells))
        self._size = len(distinct)
        self._spellings: dict[Value, Value] = {}
        self._holders: dict[Value, list[int]] = {}
        for cell, code in distinct.items():
            for value in cell if isinstance(cell, tuple) else () if cell is None else (cell,):
                plain = comparable(value)
                self._spellings.setdefault(plain, value)
                self._holders.setdefault(plain, []).append(code)
        numbers = [
            (value, code)
            for value, codes in self._holders.items()
            if not isinstance(value, str)
            for code in codes
        ]
        self._numbers = np.array(numbers, np.float64).reshape(-1, 2)

    def spelling(self, value: Value) -> Value | None:
        return self._spellings.get(comparable(value))

    def rows(self, wanted: Value) -> int:
        if len(self._numbers) and (bound := interval(wanted)):
            values, codes = self._numbers.T
            holders = codes[(bound[0] <= values) & (values <= bound[1])].astype(np.intp).tolist()
        else:
            holders = self._holders.get(comparable(wanted), [])
        if len(holders) == 1:
            rows = self._codes == holders[0]
        else:
            chosen = np.zeros(self._size, np.bool_)
            chosen[holders] = True
            rows = chosen.take(self._codes)
        return int.from_bytes(np.packbits(rows, bitorder="little").tobytes(), "little")


class _Keys:
    """The key column, in which a value has one row."""

    def __init__(self, cells: list[Cell]) -> None:
        self._cells = cells
        self._positions = dict(zip(cells, range(len(cells)), strict=True))

    @cached_property
    def _plain(self) -> dict[Value, int]:
        """Only users and logs misspell a key, so this is made when one first does."""
        return {comparable(k): at for k, at in self._positions.items() if isinstance(k, Value)}

    def position(self, key: Value) -> int | None:
        at = self._positions.get(key)
        return self._plain.get(comparable(key)) if at is None else at

    def spelling(self, value: Value) -> Value | None:
        key = None if (at := self.position(value)) is None else self._cells[at]
        return key if isinstance(key, Value) else None

    def rows(self, wanted: Value) -> int:
        return 0 if (at := self.position(wanted)) is None else 1 << at


class Index:
    """A table, searched by intersecting sets of rows."""

    def __init__(self, table: Table, entities: Entities, searched: Collection[str]) -> None:
        self._table = table
        self._key = key = entities.key
        self._everything = (1 << len(table)) - 1
        self._keys = _shared(table, key, _Keys)
        self._columns: dict[str, _Column | _Keys] = {
            name: self._keys if name == key else _shared(table, name, _Column) for name in searched
        }
        self._rows = lru_cache(maxsize=512)(lambda field, value: self._columns[field].rows(value))
        self._find = lru_cache(maxsize=8192)(self._find_afresh)

    def search(self, state: State, query: Query) -> Found:
        offered = state.offered[self._key] if state.offered else None
        wanted = frozenset(query.constraints.items())
        return self._find(wanted, tuple(query.excluded), offered, tuple(state.rejected))

    def spelling(self, field: str, value: Value) -> Value | None:
        column = self._columns.get(field)
        return column.spelling(value) if column else None

    def entity(self, key: Value) -> Row | None:
        at = self._keys.position(key)
        return None if at is None else self._table.row(at)

    def _find_afresh(
        self,
        constraints: frozenset[tuple[str, Value]],
        excluded: tuple[tuple[str, Value], ...],
        offered: Cell,
        rejected: tuple[Cell, ...],
    ) -> Found:
        matches = self._everything
        for field, wanted in constraints:
            matches &= self._rows(field, wanted)
        for field, unwanted in excluded:
            matches &= ~self._rows(field, unwanted)
        keys = self._table.columns[self._key]
        current = self._keys.position(offered) if isinstance(offered, Value) else None
        kept = [current] if current is not None and matches >> current & 1 else []
        others = (at for at in _members(matches) if at != current and keys[at] not in rejected)
        rows = [self._table.row(at) for at in (*kept, *islice(others, 1))]
        return Found(Query(dict(constraints), list(excluded)), matches.bit_count(), rows)


def _shared(table: Table, field: str, kind: Callable[[list[Cell]], T]) -> T:
    name = f"{kind.__name__} {field}"
    if name not in table.indexes:
        table.indexes[name] = kind(table.columns[field])
    index: T = table.indexes[name]
    return index


class LiveSearch:
    """The application's own search, asked again only when the constraints change."""

    def __init__(self, function: Search, program: Program, entities: Entities) -> None:
        self._function = function
        self._slots = program.slots
        self._entities = entities

    def search(self, state: State, query: Query) -> Found | None:
        """None if the search failed, which is not the same as finding nothing."""
        key, found = self._entities.key, state.found
        if found and found.query == query:
            untried = any(row[key] not in state.rejected for row in found.rows)
            if untried or len(found.rows) == found.count:
                return found
        try:
            rows = self._function(dict(query.constraints))
            table = table_from_rows(rows, self._entities, self._slots)
        except Exception:
            _log.exception("The search for %s failed", self._entities.name)
            return None
        keys, offered = table.columns[key], state.offered[key] if state.offered else None
        matches = [
            at
            for at in range(len(table))
            if not any(satisfies(table.columns[slot][at], value) for slot, value in query.excluded)
        ]
        current = [at for at in matches if keys[at] == offered]
        others = (at for at in matches if at not in current and keys[at] not in state.rejected)
        kept = [table.row(at) for at in (*current, *islice(others, _LIVE_ROWS_KEPT))]
        state.found = Found(query, len(matches), kept)
        return state.found


def _members(rows: int) -> Iterator[int]:
    """In order. Taking a bit from a long int copies it, so bits are taken from short pieces."""
    start = 0
    while rows:
        skipped = (rows & -rows).bit_length() - 1
        rows, start = rows >> skipped, start + skipped
        piece = rows & ((1 << _PIECE) - 1)
        while piece:
            yield start + (piece & -piece).bit_length() - 1
            piece &= piece - 1
        rows, start = rows >> _PIECE, start + _PIECE
