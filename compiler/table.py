"""A bot's entities, stored by column, and how raw cells become them."""

import ast
import dataclasses
import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import starmap
from types import NoneType
from typing import Any, cast

from budwood.compiler.program import Entities, Slot
from budwood.compiler.sheets import Sheet, by_column, plain_heading
from budwood.compiler.slot_types import SlotType
from budwood.compiler.spellings import readings
from budwood.dsl.errors import InputError
from budwood.dsl.values import Value, fold

Cell = Value | tuple[Value, ...] | None
Row = dict[str, Cell]

_Written = str | tuple[str, ...] | None  # a cell as text, whatever kind of file it came from
_Fault = Callable[[str, str], InputError]  # from a text in the column, and what is wrong with it

# How exports write "no value". In a column of text they may be meant, so there they stay.
NO_VALUE = frozenset(
    {"-", "–", "—", "n/a", "#n/a", "na", "nan", "none", "null", "\\n", "not available", "unknown"}
)
_EXAMPLES = {"number": "1234.5", "flag": "yes or no", "date": "2027-01-31", "time": "19:30"}


@dataclass(frozen=True)
class Table:
    """Columns by field name (see `Entities`), with each cell in its slot's stored form."""

    columns: dict[str, list[Cell]]
    # What the runtime derives from a column, so that all who search this table share it.
    indexes: dict[str, Any] = dataclasses.field(default_factory=dict, compare=False, repr=False)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def row(self, position: int) -> Row:
        return {field: cells[position] for field, cells in self.columns.items()}


def build_table(sheet: Sheet, entities: Entities, slots: Mapping[str, Slot]) -> Table:
    """The columns that `entities` names. One that is no slot's is text."""
    columns = {
        field: read_column(sheet, heading, slots[field].type if field in slots else "text")
        for field, heading in entities.columns.items()
    }
    _check_keys(sheet, entities.columns[entities.key], columns[entities.key])
    return Table(columns)


def table_from_rows(
    rows: Iterable[Mapping[str, object]], entities: Entities, slots: Mapping[str, Slot]
) -> Table:
    """An application's own rows, keyed by heading or by field. What a row lacks is empty."""
    source = f"the rows given for {entities.name}"
    names = {
        heading: (plain_heading(heading), plain_heading(field))
        for field, heading in entities.columns.items()
    }

    def cells(number: int, row: Mapping[str, object]) -> list[object]:
        try:
            given = {plain_heading(str(name)): cell for name, cell in dict(row).items()}
        except (TypeError, ValueError) as error:
            cause = f"row {number} is not a mapping of columns to cells"
            raise InputError(source, cause) from error
        return [given.get(own, given.get(field)) for own, field in names.values()]

    columns = by_column(source, starmap(cells, enumerate(rows, 1)), len(names))
    return build_table(Sheet(source, tuple(names), columns), entities, slots)


def read_column(sheet: Sheet, heading: str, slot_type: SlotType) -> list[Cell]:
    """A column's cells in the stored form of that type. Raises InputError if one has none."""
    cells = sheet.column(heading)

    def write(cell: object) -> _Written:
        try:
            return _written(cell)
        except (UnicodeEncodeError, TypeError) as error:
            is_nested = isinstance(error, TypeError)
            held = f"{error}, not a value or a list" if is_nested else "half of a character"
            row = next(at for at, other in enumerate(cells) if other is cell)
            raise sheet.fault(row, f"{heading} holds {held}") from error

    def fault(text: str, cause: str) -> InputError:
        row = next(at for at, cell in enumerate(cells) if text in _items(written[cell]))
        return sheet.fault(row, f"{heading} is {text[:80]!r}, {cause}")

    # Each distinct cell is read once, and its repeats share the result.
    distinct = _distinct(cells)
    if distinct is None:
        cells = list(map(write, cells))
        distinct = dict.fromkeys(cells)
    if slot_type not in _EXAMPLES:
        changed = {cell: text for cell in distinct if (text := write(cell)) is not cell}
        return cast(list[Cell], list(map(changed.get, cells, cells) if changed else cells))
    written = {cell: write(cell) for cell in distinct}
    texts = dict.fromkeys(text for each in written.values() for text in _items(each))
    values = _read_alike(texts, slot_type, sheet.separator, fault)
    stored: dict[object, Cell] = {}
    for cell, each in written.items():
        if isinstance(each, tuple):
            stored[cell] = tuple(values[text] for text in each if text in values) or None
        elif each is not None:
            stored[cell] = values.get(each)
    return list(map(stored.get, cells))


def _distinct(cells: Sequence[object]) -> Iterable[object] | None:
    """None if a dict cannot tell the cells apart: a list is no key, and True equals 1."""
    with suppress(TypeError):
        distinct = dict.fromkeys(cells)
        for sample, kinds in (distinct, {str, NoneType}), (cells, {str, NoneType, int, float}):
            if set(map(type, sample)) <= kinds:
                return distinct
    return None


def _items(cell: _Written) -> tuple[str, ...]:
    return (cell,) if isinstance(cell, str) else cell or ()


def _written(cell: object) -> _Written:
    if isinstance(cell, str):
        text = cell.strip()
        if not text.isascii():
            text.encode()  # JSON can spell half of a character, which no model could store
        if text and text[0] == "[" and text[-1] == "]":
            return _listed(text)
        return text or None
    if isinstance(cell, set | frozenset):
        cell = sorted(cell, key=str)
    if isinstance(cell, list | tuple):
        return tuple(filter(None, map(_text, cell))) or None
    return _text(cell)


def _listed(text: str) -> _Written:
    """A list in one cell, as JSON or as pandas writes it."""
    try:
        items = ast.literal_eval(text) if text.startswith("['") else json.loads(text)
    except (ValueError, SyntaxError, RecursionError, MemoryError):
        return text  # such as "[closed]"
    return _written(items)


def _text(value: object) -> str | None:
    match value:
        case None:
            return None
        case str():
            value.encode()
        case bool():
            return str(value).lower()
        case float():
            # A data frame turns whole numbers into floats, and gaps into NaN.
            return None if math.isnan(value) else str(value).removesuffix(".0")
        case bytes():
            raise TypeError("binary data")
        case dict() | list() | tuple():
            raise TypeError("nested data")
    return str(value).strip() or None


def _read_alike(
    texts: Iterable[str], slot_type: SlotType, separator: str | None, fault: _Fault
) -> dict[str, Value]:
    """The value of each text, under the one convention that suits them all."""
    example = _EXAMPLES[slot_type]
    first: dict[str, Value] = {}
    second: dict[str, Value] = {}
    only_first = only_second = doubtful = None
    for text in texts:
        one, other = readings(text, slot_type)
        if one is not None:
            first[text] = one
        if other is not None:
            second[text] = other
        if one is None and other is None:
            if fold(text) not in NO_VALUE:
                raise fault(text, f"which is not a {slot_type}; write it like {example}")
        elif other is None:
            only_first = only_first or text
        elif one is None:
            only_second = only_second or text
        # "1.234" means what it says, except among semicolons: those go with decimal commas.
        elif one != other and (slot_type != "number" or "," in text or separator == ";"):
            doubtful = doubtful or text
        if only_first and only_second:
            rival = only_second if text == only_first else only_first
            raise fault(text, f"but another row has {rival!r}; write them all like {example}")
    if doubtful and not (only_first or only_second):
        meanings = f"{first[doubtful]} or {second[doubtful]}"
        raise fault(doubtful, f"which could mean {meanings}; write the column like {example}")
    return second if only_second else first


def _check_keys(sheet: Sheet, heading: str, keys: list[Cell]) -> None:
    seen: dict[str, int] = {}
    for row, key in enumerate(keys):
        if key is None or isinstance(key, tuple):
            state = "empty" if key is None else "a list"
            raise sheet.fault(row, f"the key, {heading}, is {state}; each row needs one of its own")
        earlier = seen.setdefault(fold(str(key)), row)
        if earlier != row:
            cause = f"duplicate key: {heading} {key!r} is also on {sheet.place(earlier)}"
            raise sheet.fault(row, f"{cause}; remove one, or choose another column as the key")
