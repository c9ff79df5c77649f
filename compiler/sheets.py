"""Reading a file of rows as it is: CSV, TSV, JSON, JSON Lines or SQLite."""

import csv
import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import TextIO

from budwood.dsl.errors import InputError
from budwood.dsl.values import fold

MAX_ROWS = 2_000_000
MAX_COLUMNS = 2_000  # of JSON, where each row could bring new ones
_SEPARATORS = ",\t;|"
_TITLE_LINES = 50  # how far down the headings are looked for
_TOTALS = ("total", "totals", "grand total", "合计", "总计")
_SQLITE = (".db", ".db3", ".sqlite", ".sqlite3")


@dataclass(frozen=True)
class Sheet:
    """Headings and raw cells."""

    path: str | PathLike[str]
    headings: tuple[str, ...]
    rows: Sequence[Sequence[object]]
    lines: Sequence[int] | None = None  # where each row starts, in a file that has lines
    separator: str | None = None

    def find(self, heading: str) -> str | None:
        """The sheet's own spelling of a heading, whatever its case, spaces and underscores."""
        wanted = plain_heading(heading)
        return next((own for own in self.headings if plain_heading(own) == wanted), None)

    def column(self, heading: str) -> list[object]:
        wanted = plain_heading(heading)
        found = [at for at, own in enumerate(self.headings) if plain_heading(own) == wanted]
        if not found:
            known = ", ".join(filter(None, self.headings))
            raise InputError(self.path, f"there is no column {heading!r}; the columns are {known}")
        if len(found) > 1:
            raise InputError(self.path, f"{len(found)} columns are headed {heading!r}; keep one")
        position = found[0]
        return [row[position] for row in self.rows]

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
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            if suffix == ".json":
                return _read_json(path, file, table)
            if suffix in _SQLITE or table is not None:
                return _read_sqlite(path, table)
            if suffix in (".jsonl", ".ndjson"):
                return _from_objects(path, _json_lines(path, file), numbered=True)
            if suffix in (".csv", ".tsv", ".txt"):
                return _read_separated(path, file, expect)
    except OSError as error:
        raise InputError(path, f"cannot be read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(path, "is not UTF-8 text; save it as UTF-8") from error
    raise InputError(path, "a table is a .csv, .tsv, .json, .jsonl or SQLite (.db) file")


def _too_many_rows(path: Path) -> InputError:
    return InputError(path, f"has more than the limit of {MAX_ROWS:,} rows")


def _read_separated(path: Path, file: TextIO, expect: Collection[str]) -> Sheet:
    top = list(islice(file, _TITLE_LINES))
    separator, titles = _find_headings(path, top, expect)
    reader = csv.reader(
        chain(top[titles:], file), delimiter=separator, skipinitialspace=True, strict=True
    )
    rows: list[tuple[str, ...]] = []
    lines: list[int] = []
    line = titles + 1
    try:
        header = next(reader)
        named = max(at for at, heading in enumerate(header, 1) if heading.strip())
        line = titles + reader.line_num + 1
        for row in reader:
            # The headings come again where two exports were joined.
            if "".join(row).strip() and row != header:
                if len(row) != len(header) and not _is_padded(row, named, rows):
                    raise InputError(path, _ragged(len(row), named, separator), line)
                if len(rows) == MAX_ROWS:
                    raise _too_many_rows(path)
                rows.append(tuple(row))
                lines.append(line)
            line = titles + reader.line_num + 1
    except csv.Error as error:
        cause = f'a quoted cell is not closed properly ({error}); write a quote inside one as ""'
        raise InputError(path, cause, line) from error
    if rows and _is_total(rows[-1]):
        raise InputError(
            path, "the last row looks like a total, not an entity; remove it", lines[-1]
        )
    return Sheet(path, tuple(each.strip() for each in header[:named]), rows, lines, separator)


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
                    merits[separator, start] = len(wanted.intersection(cells)), len(cells)
    if not merits:
        raise InputError(path, "has no row of headings")
    return max(merits, key=merits.__getitem__)


def _is_padded(row: list[str], named: int, earlier: list[tuple[str, ...]]) -> bool:
    """Whether it only has empty cells to spare, like every row, rather than a stray separator."""
    like_the_rest = not earlier or len(row) == len(earlier[0])
    return like_the_rest and len(row) >= named and not "".join(row[named:]).strip()


def _is_total(row: Sequence[str]) -> bool:
    words = [fold(cell).rstrip(":") for cell in row if any(map(str.isalpha, cell))]
    return len(words) == 1 and words[0] in _TOTALS


def _ragged(cells: int, headings: int, separator: str) -> str:
    hint = f"; put quotes around a cell that holds {separator!r}" if cells > headings else ""
    return f"there are {headings} headings, but this row has {cells}{hint}"


def _parse_json(path: Path, text: str, line: int | None = None) -> object:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(
            path, f"this is not valid JSON: {error.msg}", line or error.lineno
        ) from error
    except (RecursionError, ValueError) as error:
        raise InputError(path, "the JSON is too deep, or a number too long", line) from error


def _json_lines(path: Path, file: TextIO) -> Iterator[tuple[int, object]]:
    for line, text in enumerate(file, 1):
        if not text.isspace():
            yield line, _parse_json(path, text, line)


def _read_json(path: Path, file: TextIO, table: str | None) -> Sheet:
    rows = _parse_json(path, file.read())
    if isinstance(rows, dict):
        lists = [name for name, value in rows.items() if isinstance(value, list)]
        rows = rows[_choose_table(path, table, lists)] if lists else None
    if not isinstance(rows, list):
        raise InputError(path, "expected a list with one {...} object for each row")
    return _from_objects(path, enumerate(rows, 1), numbered=False)


def _from_objects(path: Path, objects: Iterable[tuple[int, object]], *, numbered: bool) -> Sheet:
    headings: dict[str, object] = {}  # as an ordered set
    rows: list[tuple[object, ...]] = []
    lines: list[int] = []
    for number, row in objects:
        if not isinstance(row, dict):
            cause = "expected a {...} object, with a key for each column"
            raise (
                InputError(path, cause, number)
                if numbered
                else InputError(path, f"row {number}: {cause}")
            )
        if len(rows) == MAX_ROWS:
            raise _too_many_rows(path)
        headings |= row
        if len(headings) > MAX_COLUMNS:
            raise InputError(path, f"has more than the limit of {MAX_COLUMNS:,} columns")
        rows.append(tuple(map(row.get, headings)))
        lines.append(number)
    if not headings:
        raise InputError(path, "has no rows")
    rows = [row + (None,) * (len(headings) - len(row)) for row in rows]
    return Sheet(path, tuple(headings), rows, lines if numbered else None)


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
            return Sheet(path, tuple(each[0] for each in cursor.description), cursor.fetchall())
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
