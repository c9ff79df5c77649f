"""Finding the entities that meet a user's constraints: in a table, or through the application."""

import logging
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain, islice
from typing import Any, TypeVar

import numpy as np

from budwood.compiler.program import Entities, Program
from budwood.compiler.slot_types import interval
from budwood.compiler.table import Cell, Row, Table, table_from_rows
from budwood.dsl.values import DONTCARE, Value, fold
from budwood.runtime.dialogue.state import Found, Query, State

Search = Callable[[dict[str, Value]], Iterable[Mapping[str, object]]]
T = TypeVar("T")
_Pairs = Collection[tuple[str, Value]]

_LIVE_ROWS_KEPT = 5
_MOST_SETS_KEPT, _MOST_BITS_KEPT = 512, 2**26
# In a table this long, a rare value's rows are quicker to check one by one than to intersect.
_LONG_TABLE, _FEW_ROWS = 50_000, 64
_PIECE = 4096
_PIECE_BITS = (1 << _PIECE) - 1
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
    """One column, with a code for each value. A set of rows is an int with a bit for each.

    Numbers have the first codes, in their order, so that a bound is a range of codes.
    """

    def __init__(self, cells: list[Cell]) -> None:
        self._length = len(cells)
        items: list[Any] = cells
        self._owners = None  # the row of each item, where that is not its position
        if tuple in set(map(type, cells)):
            lists = [cell if isinstance(cell, tuple) else (cell,) for cell in cells]
            items = list(chain.from_iterable(lists))
            self._owners = np.arange(len(cells), dtype=np.int32).repeat(list(map(len, lists)))
        written = dict.fromkeys(items, 0)
        self._numbers = sorted(each for each in written if isinstance(each, int | float))
        self._values = [*self._numbers, *(each for each in written if isinstance(each, str))]
        self._codes: dict[Value, int] = {}
        for code, value in enumerate(self._values):
            written[value] = self._codes.setdefault(comparable(value), code)
        written[None] = len(self._values)
        kind = np.min_scalar_type(len(self._values))
        self._items = np.fromiter(map(written.__getitem__, items), kind, len(items))
        self._by_code = None  # the positions of the items, in order of their codes
        if len(cells) >= _LONG_TABLE and len(self._values) * _FEW_ROWS >= len(items):
            self._by_code = self._items.argsort(kind="stable").astype(np.int32)
            self._starts = np.append(0, np.bincount(self._items)).cumsum(dtype=np.int32)

    def spelling(self, value: Value) -> Value | None:
        code = self._codes.get(comparable(value))
        return None if code is None else self._values[code]

    def few_rows(self, wanted: Value) -> list[int] | None:
        """The rows that hold a value, in order, if they are a few of a long table's."""
        if self._by_code is None or interval(wanted):
            return None
        if (code := self._codes.get(comparable(wanted))) is None:
            return []
        items = self._by_code[self._starts[code] : self._starts[code + 1]]
        if len(items) > _FEW_ROWS:
            return None
        return sorted(set((items if self._owners is None else self._owners[items]).tolist()))

    def rows(self, wanted: Value) -> int:
        if self._numbers and (bound := interval(wanted)):
            low, high = bisect_left(self._numbers, bound[0]), bisect_right(self._numbers, bound[1])
            hits = (self._items >= low) & (self._items < high)
        elif (code := self._codes.get(comparable(wanted))) is not None:
            hits = self._items == code
        else:
            return 0
        if self._owners is not None:
            holders, hits = self._owners[hits], np.zeros(self._length, np.bool_)
            hits[holders] = True
        return int.from_bytes(np.packbits(hits, bitorder="little").tobytes(), "little")


def _positions(keys: list[Cell]) -> dict[Cell, int]:
    return dict(zip(keys, range(len(keys)), strict=True))


class Index:
    """A table, searched by intersecting sets of rows."""

    def __init__(self, table: Table, entities: Entities, searched: Collection[str]) -> None:
        self._table = table
        self._key = entities.key
        self._is_long = len(table) >= _LONG_TABLE
        self._everything = (1 << len(table)) - 1
        self._positions = _shared(table, self._key, _positions)
        self._columns = {name: _shared(table, name, _Column) for name in searched}
        kept = min(_MOST_SETS_KEPT, _MOST_BITS_KEPT // (len(table) + 1))
        self._rows = lru_cache(kept)(lambda field, value: self._columns[field].rows(value))
        self._find = lru_cache(maxsize=8192)(self._find_afresh)

    def search(self, state: State, query: Query) -> Found:
        offered = state.offered[self._key] if state.offered else None
        wanted = frozenset(query.constraints.items())
        return self._find(wanted, tuple(query.excluded), offered, tuple(state.rejected))

    def spelling(self, field: str, value: Value) -> Value | None:
        column = self._columns.get(field)
        return column.spelling(value) if column else None

    def entity(self, key: Value) -> Row | None:
        at = self._position(key)
        return None if at is None else self._table.row(at)

    def _position(self, key: Value) -> int | None:
        """If users do not search by the key, its column is made when a log first misspells one."""
        if key in self._positions:
            return self._positions[key]
        return self._positions.get(_shared(self._table, self._key, _Column).spelling(key))

    def _find_afresh(
        self,
        constraints: frozenset[tuple[str, Value]],
        excluded: tuple[tuple[str, Value], ...],
        offered: Cell,
        rejected: tuple[Cell, ...],
    ) -> Found:
        keys = self._table.columns[self._key]
        current = self._position(offered) if isinstance(offered, Value) else None
        if (few := self._check_few(constraints, excluded)) is not None:
            count, members, fits = len(few), iter(few), current in few
        else:
            matches = self._everything
            for field, wanted in constraints:
                matches &= self._rows(field, wanted)
            for field, unwanted in excluded:
                matches ^= matches & self._rows(field, unwanted)
            count, members = matches.bit_count(), _members(matches)
            fits = current is not None and bool(matches & (1 << current))
        kept = [current] if current is not None and fits else []
        others = (at for at in members if at != current and keys[at] not in rejected)
        rows = [self._table.row(at) for at in (*kept, *islice(others, 1))]
        return Found(Query(dict(constraints), list(excluded)), count, rows)

    def _check_few(self, constraints: _Pairs, excluded: _Pairs) -> list[int] | None:
        """The rows that match, if one constraint alone leaves only a few."""
        cells = self._table.columns
        for field, rare in constraints if self._is_long else ():
            if (rows := self._columns[field].few_rows(rare)) is not None:
                return [
                    at
                    for at in rows
                    if all(satisfies(cells[name][at], value) for name, value in constraints)
                    and not any(satisfies(cells[name][at], value) for name, value in excluded)
                ]
        return None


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
        if not rows & _PIECE_BITS:
            skipped = (rows ^ (rows - 1)).bit_length() - 1
            rows, start = rows >> skipped, start + skipped
        piece = rows & _PIECE_BITS
        while piece:
            yield start + (piece & -piece).bit_length() - 1
            piece &= piece - 1
        rows, start = rows >> _PIECE, start + _PIECE
