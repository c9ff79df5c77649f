"""Proposing a bot for a table."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain, count
from pathlib import Path

from budwood.compiler.program import Template
from budwood.compiler.sheets import Sheet, plain_heading, read_sheet
from budwood.dsl.errors import InputError
from budwood.dsl.formatter import format_text
from budwood.dsl.lexer import RESERVED, is_word
from budwood.dsl.values import quote
from budwood.runtime.importers import table_columns
from budwood.runtime.importers.names import Names
from budwood.runtime.importers.starter import write_project
from budwood.runtime.importers.statements import comment, reply_string
from budwood.runtime.importers.table_columns import Column
from budwood.runtime.model.files import StrPath

_MOST_SLOTS = 500
_NAME = re.compile(r"\b(?:name|title)$|(?:名称|名字|[姓店书品片]名|标题)$")
_CHINESE = re.compile("[\u4e00-\u9fff]")
_FILE_WORDS = ("db", "dbase", "database", "data", "table", "list", "export", "final", "sheet1")
_INTENTS = "hello, bye, thankyou, inform, request, confirm, affirm, negate, deny, reqalts"


def import_table(source: StrPath, folder: StrPath, *, table: str | None = None) -> list[Path]:
    """Write bot.dm into a folder, beside a copy of the table."""
    source = Path(source)
    sheet = read_sheet(source, table=table)
    columns, left_out = _columns(sheet)
    label, domain = _label(columns), _domain(table or source.stem)
    # By the name where possible, since that is what logs then show.
    unique = [column for column in (label, *columns) if column and column.is_unique]
    keys = (column.heading for column in unique if column is label or _is_id(column))
    # The compiler reads a column called `name` whether or not it is a slot.
    name_is_usable = sheet.find("name") in (None, *(column.heading for column in columns))
    if name_is_usable and (key := next(keys, None)):
        file, copy = source.name, source.read_bytes()
    else:
        key = next(f"row{n}" for n in chain([""], count(2)) if not sheet.find(f"row{n}"))
        file, copy, table = f"{source.stem}_numbered.csv", _numbered(sheet, columns, key), None
    entities = f"from {quote(file)}{f' table {quote(table)}' if table else ''}"
    entities += f" key {key if is_word(key) and key not in RESERVED else quote(key)}"
    lines = _bot(domain, entities, [c for c in columns if c is label or c.heading != key], label)
    text = "\n".join([*lines, "", *(comment(f"Left out: {why}") for why in left_out)])
    files = {"bot.dm": format_text(text).encode()}
    if Path(folder, file).resolve() != source.resolve():
        files[file] = copy
    return write_project(folder, files)


def _columns(sheet: Sheet) -> tuple[list[Column], list[str]]:
    """The columns that can be slots, and why the others cannot."""
    if not sheet.size:
        raise InputError(sheet.path, "has no rows below its headings")
    if len(sheet.headings) > _MOST_SLOTS:
        raise InputError(sheet.path, f"has more columns than the limit of {_MOST_SLOTS} slots")
    columns, left_out = [], []
    for heading in filter(None, sheet.headings):
        try:
            column = table_columns.read(sheet, heading)
        except InputError as error:
            left_out.append(error.cause)
            continue
        if column.values:
            columns.append(column)
        else:
            left_out.append(f"{heading} is empty")
    if not columns:
        raise InputError(sheet.path, f"no column can be used: {left_out[0]}")
    return columns, list(dict.fromkeys(left_out))


def _label(columns: Sequence[Column]) -> Column | None:
    """The column that names a row to users."""
    texts = [c for c in columns if c.type == "text" and not c.is_code and not c.has_lists]
    named = [column for column in texts if _NAME.search(column.words)]
    varied = [c for c in (*named, *texts) if len(c.values) > 0.7 * len(c.cells)]
    candidates = (
        *(column for column in columns if column.words in ("name", "名称")),
        *(column for column in columns if column.words == "title"),
        *(column for column in varied if column in named or column.is_short),
        *named,
    )
    return candidates[0] if candidates else None


def _domain(file_name: str) -> str:
    """What the rows are, as far as the file's name says."""
    words = table_columns.spoken(file_name).split()
    noun = " ".join(word.rstrip("0123456789") for word in words if word not in _FILE_WORDS)
    return Names().fresh(noun.strip() or "items")


def _is_id(column: Column) -> bool:
    return bool(re.search(r"\b(?:id|uuid|sku|isbn|ean|code|key|no|number)$|编号", column.words))


def _bot(domain: str, entities: str, columns: list[Column], label: Column | None) -> Iterator[str]:
    sample = "".join(c.heading + "".join(list(c.values)[:20]) for c in columns)
    is_chinese = len(_CHINESE.findall(sample)) * 3 > len(re.findall("[A-Za-z]", sample))
    slots = {"name": label} if label else {}
    names = Names(reserved=["name", "true", "false"])
    for column in (column for column in columns if not label or column.heading != label.heading):
        slots[names.fresh(column.words)] = column
    yield "# Users search by an informable slot, and ask about a requestable one. These are"
    yield "# guesses: remove what users have no use for, and add their words after `called`."
    yield f"domain {domain}{' language zh' if is_chinese else ''}"
    yield f"entities {domain} {entities}"
    yield ""
    for name, column in slots.items():
        if column.doubt:
            yield comment(column.doubt)
        yield _slot(name, column, informable=column is label or _is_searched(column, label))
    yield ""
    yield f"intent {_INTENTS}"
    yield "intent repeat, restart"
    yield ""
    for name, column in slots.items():
        if column.is_property or column.unit:
            yield f"action inform({name}): {reply_string(_reply(name, column, is_chinese))}"
    yield "if user confirm(slot) then inform(slot)"
    yield from _test(slots, label)


def _reply(name: str, column: Column, is_chinese: bool) -> Template:
    """For a column of which the default reply would be nonsense, or would lack the unit."""
    colon, space, stop = ("：", "", "。") if is_chinese else (": ", " ", ".")
    start, unit = column.words.capitalize() + colon, column.unit
    if unit in ("£", "$", "€", "¥", "₹"):
        return f"{start}{unit}", name, stop
    return start, name, f"{space}{unit}{stop}" if unit else stop


def _is_searched(column: Column, label: Column | None) -> bool:
    """A column that names other rows is not: such a name would then mean two things."""
    names = column.values.keys() & label.values.keys() if label else ()
    return column.is_searchable and len(names) <= len(column.values) / 2


def _slot(name: str, column: Column, *, informable: bool) -> str:
    traits = ["informable"] * informable + ["requestable"]
    if column.type != "text":
        traits.append(f"is {column.type}")
    if plain_heading(name) != plain_heading(column.heading):
        traits.append(f"column {quote(column.heading)}")
    if column.called != name.replace("_", " "):
        traits.append(f"called {quote(column.called)}")
    return f"slot {name} {' '.join(traits)}"


def _test(slots: dict[str, Column], label: Column | None) -> Iterator[str]:
    others = [name for name, column in slots.items() if column is not label and not _is_id(column)]
    first = next((cell for cell in label.cells if isinstance(cell, str)), None) if label else None
    if first and others:
        yield ""
        yield 'test "finds a row by its name, and answers a question about it"'
        yield f"    user inform(name = {quote(first)})"
        yield f"    system offer says {quote(first)}"
        yield f"    user request({others[0]})"
        yield f"    system inform({others[0]})"


def _numbered(sheet: Sheet, columns: Sequence[Column], key: str) -> bytes:
    """The table with a column of row numbers, since none of its own tells every row apart."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([key, *(column.heading for column in columns)])
    for number, row in enumerate(zip(*(column.cells for column in columns), strict=True), 1):
        cells = (json.dumps(c, ensure_ascii=False) if isinstance(c, tuple) else c for c in row)
        writer.writerow([number, *cells])
    return text.getvalue().encode()
