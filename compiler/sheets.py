"""Reading a file of rows as it is: CSV, TSV, JSON, JSON Lines or SQLite."""

import csv
import json
import re
import sqlite3
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, MutableSequence, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, islice, zip_longest
from os import PathLike
from pathlib import Path
from types import NoneType
from typing import TYPE_CHECKING, TextIO

from budwood.compiler.json_lists import JsonLists, starts_with_more_objects
from budwood.dsl.errors import InputError
from budwood.dsl.values import fold

if TYPE_CHECKING:
    from _csv import Reader

MAX_ROWS = 2_000_000
MAX_COLUMNS = 2_000
MAX_JSON_BYTES = 2 * 2**30  # its text is held whole
_BATCH = 128  # rows; few enough to stay in the processor's cache
_MOST_SHARED = 200_000  # a column with more distinct texts has few repeats to share
_SEPARATORS = ",\t;|"
_TITLE_LINES = 50  # how far down the headings are looked for
_TITLE_WIDTH = 100_000  # and how far along a line
_TOTALS = ("total", "totals", "grand total", "合计", "总计")
_SEPARATED = (".csv", ".tsv", ".txt")
_JSON_LINES = (".jsonl", ".ndjson")
_SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
_ARCHIVES = (".gz", ".zip", ".bz2", ".xz", ".zst")
_SQLITE = (".db", ".db3", ".sqlite", ".sqlite3")
SUFFIXES = (*_SEPARATED, ".json", *_JSON_LINES, *_SQLITE)


@dataclass(frozen=True)
class Sheet:
    """Headings and raw cells."""

    path: str | PathLike[str]
    headings: tuple[str, ...]
    columns: Sequence[Sequence[object]]
    lines: Sequence[int] | None = None  # where each row starts, in a file that has lines
    separator: str | None = None

    @property
    def size(self) -> int:
        """The number of rows."""
        return len(self.columns[0])

    def find(self, heading: str) -> str | None:
        """The sheet's own spelling of a heading, whatever its case, spaces and underscores."""
        wanted = plain_heading(heading)
        return next((own for own in self.headings if plain_heading(own) == wanted), None)

    def column(self, heading: str) -> Sequence[object]:
        wanted = plain_heading(heading)
        found = [at for at, own in enumerate(self.headings) if plain_heading(own) == wanted]
        if not found:
            known = ", ".join(filter(None, self.headings))
            raise InputError(self.path, f"there is no column {heading!r}; the columns are {known}")
        if len(found) > 1:
            raise InputError(self.path, f"{len(found)} columns are headed {heading!r}; keep one")
        return self.columns[found[0]]

    def place(self, row: int) -> str:
        return f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"

    def fault(self, row: int, cause: str) -> InputError:
        if self.lines is None:
            return InputError(self.path, f"{self.place(row)}: {cause}")
        return InputError(self.path, cause, self.lines[row])


@lru_cache(maxsize=4096)
def plain_heading(heading: str) -> str:
    return fold(heading.replace("_", " "))


def read_sheet(
    path: str | PathLike[str], *, table: str | None = None, expect: Collection[str] = ()
) -> Sheet:
    """Read a file in the format that its suffix names.

    `table` names a table of a database, or a list in a JSON object. `expect` holds the headings
    hoped for, which show where a spreadsheet's title ends and what separates its cells.
    """
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix in _SPREADSHEETS:
        raise InputError(path, 'is a workbook; save the sheet as "CSV UTF-8", and name that file')
    if suffix in _ARCHIVES:
        raise InputError(path, "is compressed; unpack it, and name the table itself")
    if suffix in (*_SEPARATED, *_JSON_LINES) and table is not None:
        raise InputError(path, f"is one table, so there is no {table!r} to choose in it")
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            if suffix == ".json":
                return _read_json(path, file, table)
            if suffix in _SQLITE or table is not None:
                return _read_sqlite(path, table)
            if suffix in _JSON_LINES:
                return _read_json_lines(path, file)
            if suffix in _SEPARATED:
                return _read_separated(path, file, expect)
    except OSError as error:
        raise InputError(path, f"cannot be read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(path, "is not UTF-8 text; save it as UTF-8") from error
    raise InputError(path, "a table is a .csv, .tsv, .json, .jsonl or SQLite (.db) file")


def by_column(
    path: str | PathLike[str], rows: Iterable[Sequence[object]], width: int = 0
) -> list[list[object]]:
    """At least `width` columns, in which a text that repeats is held once. Short rows get None."""
    columns: list[list[object]] = [[] for _ in range(width)]
    texts: defaultdict[int, dict[object, object]] = defaultdict(dict)
    size, rows = 0, iter(rows)
    while batch := list(islice(rows, _BATCH)):
        for at, cells in enumerate(zip_longest(*batch)):
            if at == len(columns):
                columns.append([None] * size)
            shared = texts[at]
            is_text = len(shared) < _MOST_SHARED and set(map(type, cells)) <= {str, NoneType}
            columns[at] += map(shared.setdefault, cells, cells) if is_text else cells
        size += len(batch)
        if size > MAX_ROWS:
            raise _too_many_rows(path)
    return columns


def _too_many_rows(path: str | PathLike[str]) -> InputError:
    return InputError(path, f"has more than the limit of {MAX_ROWS:,} rows")


def _too_many_columns(path: Path) -> InputError:
    return InputError(path, f"has more than the limit of {MAX_COLUMNS:,} columns")


def _has_too_many_lines(path: Path) -> bool:
    """If so, rows are counted before they are read, which refuses them several times sooner."""
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(2**20), b"")
        return any(lines > MAX_ROWS for lines in accumulate(b.count(b"\n") for b in blocks))


def _check_count(path: Path, rows: Iterable[object]) -> None:
    for _ in islice(rows, MAX_ROWS, None):
        raise _too_many_rows(path)


def _read_separated(path: Path, file: TextIO, expect: Collection[str]) -> Sheet:
    top = [line[:_TITLE_WIDTH] for line in islice(file, _TITLE_LINES)]
    separator, titles = _find_headings(path, top, expect)

    def start() -> "Reader":
        file.seek(0)
        below = islice(file, titles, None)
        return csv.reader(below, delimiter=separator, skipinitialspace=True, strict=True)

    if _has_too_many_lines(path):
        with suppress(csv.Error):  # reported, with its line, below
            _check_count(path, (row for row in islice(start(), 1, None) if any(row)))
    lines = array("L")
    rows = _even_rows(path, start(), titles, lines)
    headings = [heading.strip() for heading in next(rows)]
    named = _last_filled(headings)
    columns = by_column(path, rows, named)[:named]
    if lines and _is_total([str(cells[-1]) for cells in columns]):
        cause = "the last row looks like a total, not an entity; remove it"
        raise InputError(path, cause, lines[-1])
    return Sheet(path, tuple(headings[:named]), columns, lines, separator)


def _even_rows(
    path: Path, reader: "Reader", titles: int, lines: MutableSequence[int]
) -> Iterator[list[str]]:
    """The headings, then the rows that hold anything. Where each starts is added to `lines`."""
    line, padded = titles + 1, 0
    try:
        header = next(reader)
        if any(islice(header, MAX_COLUMNS, None)):
            raise _too_many_columns(path)
        named = _last_filled(header)
        yield header
        line = titles + reader.line_num + 1
        for row in reader:
            # The headings come again where two exports were joined.
            if "".join(row).strip() and row != header:
                padded = padded or len(row)
                # Empty cells to spare are padding if every row has them, else a stray separator.
                if len(row) != len(header) and not _last_filled(row) <= named <= len(row) == padded:
                    raise InputError(path, _ragged(len(row), named, reader.dialect.delimiter), line)
                lines.append(line)
                yield row
            line = titles + reader.line_num + 1
    except csv.Error as error:
        cause = 'a quoted cell is not closed properly; write a quote inside one as ""'
        if "field limit" in str(error):
            cause = f"a cell is over {csv.field_size_limit():,} characters, or a quote is left open"
        raise InputError(path, cause, line) from error


def _last_filled(row: Sequence[str]) -> int:
    return max((at for at, cell in enumerate(row, 1) if cell.strip()), default=0)


def _find_headings(path: Path, top: list[str], expect: Collection[str]) -> tuple[str, int]:
    """The separator, and the number of lines above the headings.

    The headings are the row with most of those expected; of equals, the fullest, then the first.
    """
    wanted = set(map(plain_heading, expect))
    merits: dict[tuple[str, int], tuple[int, int]] = {}
    for start in range(len(top)):
        for separator in _SEPARATORS:
            with suppress(csv.Error):  # reported, with its line, when the file is read
                row = next(csv.reader(top[start:], delimiter=separator, skipinitialspace=True))
                if "".join(row).strip(_SEPARATORS).strip():
                    cells = [plain_heading(cell) for cell in row if cell.strip()]
                    # A data frame leaves the heading of its index blank.
                    fullness = len(cells) + (not row[0].strip())
                    merits[separator, start] = len(wanted.intersection(cells)), fullness
    if not merits:
        raise InputError(path, "has no row of headings")
    return max(merits, key=merits.__getitem__)


def _is_total(row: Sequence[str]) -> bool:
    words = [fold(cell).rstrip(":") for cell in row if any(map(str.isalpha, cell))]
    return len(words) == 1 and words[0] in _TOTALS


def _ragged(cells: int, headings: int, separator: str) -> str:
    hint = f"; put quotes around a cell that holds {separator!r}" if cells > headings else ""
    return f"there are {headings} headings, but this row has {cells}{hint}"


@contextmanager
def _json_errors(path: Path, lines: Sequence[int] = ()) -> Iterator[None]:
    """In JSON Lines, the fault is on the last of the `lines` that were read."""
    try:
        yield
    except json.JSONDecodeError as error:
        line = lines[-1] if lines else error.lineno
        cause = f"this is not valid JSON: {error.msg}"
        if error.msg == "Extra data" and not lines:
            cause += "; a file with an object on each line is named .jsonl"
        raise InputError(path, cause, line) from error
    except UnicodeDecodeError:
        raise
    except (RecursionError, ValueError) as error:
        cause = "the JSON is too deep, or a number too long"
        raise InputError(path, cause, lines[-1] if lines else None) from error


def _read_json_lines(path: Path, file: TextIO) -> Sheet:
    if _has_too_many_lines(path):
        _check_count(path, (text for text in file if not text.isspace()))
        file.seek(0)
    lines = array("L")

    def objects() -> Iterator[object]:
        for line, text in enumerate(file, 1):
            if not text.isspace():
                lines.append(line)
                yield json.loads(text)

    with _json_errors(path, lines):
        return _from_objects(path, objects(), lines)


def _read_json(path: Path, file: TextIO, table: str | None) -> Sheet:
    if path.stat().st_size > MAX_JSON_BYTES:
        raise InputError(path, "is over the limit of 2 GB for a .json file; write it as .jsonl")
    text = file.read()
    if text.count("{") > MAX_ROWS and starts_with_more_objects(text, MAX_ROWS):
        raise _too_many_rows(path)
    with _json_errors(path):
        chosen = None
        if not re.match(r"\s*\[", text):
            names = []
            for name, objects in JsonLists(text).each():
                _check_count(path, objects)
                names.append(name or "")
            if not names:
                raise InputError(path, "expected a list with one {...} object for each row")
            chosen = _choose_table(path, table, names)
        lists = JsonLists(text).each()
        # Going on to the end finds what is wrong after the list.
        sheets = [_from_objects(path, objects, None) for name, objects in lists if name == chosen]
        return sheets[0]


def _from_objects(path: Path, objects: Iterable[object], lines: Sequence[int] | None) -> Sheet:
    headings: dict[str, object] = {}  # as an ordered set
    blank = Sheet(path, (), (), lines)

    def rows() -> Iterator[list[object]]:
        for at, row in enumerate(objects):
            if not isinstance(row, dict):
                raise blank.fault(at, "expected a {...} object, with a key for each column")
            headings.update(row)
            if len(headings) > MAX_COLUMNS:
                raise _too_many_columns(path)
            yield list(map(row.get, headings))

    columns = by_column(path, rows())
    if not headings:
        raise InputError(path, "has no rows")
    return Sheet(path, tuple(headings), columns, lines)


def _read_sqlite(path: Path, table: str | None) -> Sheet:
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            listed = database.execute(
                "SELECT name FROM sqlite_master"
                " WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
            )
            name = _choose_table(path, table, [name for (name,) in listed]).replace('"', '""')
            source = f'"{name}" LIMIT {MAX_ROWS + 1}'
            (count,) = database.execute(f"SELECT count(*) FROM (SELECT 1 FROM {source})").fetchone()
            if count > MAX_ROWS:
                raise _too_many_rows(path)
            cursor = database.execute(f"SELECT * FROM {source}")
            headings = tuple(each[0] for each in cursor.description)
            return Sheet(path, headings, by_column(path, cursor, len(headings)))
    except sqlite3.Error as error:
        raise InputError(path, f"cannot be read as a SQLite database: {error}") from error


def _choose_table(path: Path, table: str | None, names: list[str]) -> str:
    matching = [name for name in names if table is None or fold(name) == fold(table)]
    if len(matching) == 1:
        return matching[0]
    if not names:
        raise InputError(path, "has no tables")
    fault = (
        "say which table, with `table NAME`" if table is None else f"there is no table {table!r}"
    )
    raise InputError(path, f"{fault}; the tables are {', '.join(names)}")
