"""Tying slots and placeholders to the columns of the bot's table."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from budwood.compiler.declarations import Declared
from budwood.compiler.program import Entities, Slot
from budwood.compiler.report import Report
from budwood.compiler.scope import Scope, unknown
from budwood.compiler.sheets import Sheet, read_sheet
from budwood.compiler.sources import Files, beside
from budwood.compiler.table import Table, build_table, read_column
from budwood.dsl import syntax
from budwood.dsl.diagnostics import Fault, Related, listing, nearest
from budwood.dsl.errors import InputError
from budwood.dsl.syntax import Name
from budwood.dsl.values import fold, quote


class Tables(NamedTuple):
    """The two slow steps, which an editor replaces with ones that remember."""

    read: Callable[[Path, str | None, Collection[str]], Sheet] = lambda path, table, expect: (
        read_sheet(path, table=table, expect=expect)
    )
    build: Callable[[Sheet, Entities, Mapping[str, Slot]], Table] = build_table


class Bound(NamedTuple):
    entities: Entities
    table: Table
    path: Path


def find_table(files: Files, report: Report) -> syntax.Entities | None:
    """The one `entities` statement. An including file may point the same table at other rows."""
    found = None
    for statement in files.each(syntax.Entities):
        name = statement.name
        if found and not (
            found.name.text == name.text and files.overrides(name.span, found.name.span)
        ):
            related = [Related(found.name.span, "the other table")]
            hint = "keep one; a file may replace an included table by giving it the same name"
            report.add(
                "contradiction", name.span, "a bot has one table at most", hint, None, related
            )
        else:
            found = statement
    return found


def open_table(
    statement: syntax.Entities, slots: Mapping[str, Declared], scope: Scope, tables: Tables
) -> Sheet:
    """Read the file, and let the scope see its cells: they outrank synonyms."""
    expect = [statement.key.text, *(text for slot in slots.values() for text in _headings(slot))]
    with _blaming(statement):
        sheet = tables.read(
            beside(statement.path), statement.table and statement.table.text, expect
        )

    @cache
    def cells(slot: str) -> set[str]:
        with suppress(InputError):  # reported when the table is bound
            if heading := _column_of(slots[slot], sheet):
                column = set(read_column(sheet, heading, "text"))
                lists = (cell if isinstance(cell, tuple) else (cell,) for cell in column - {None})
                return {fold(str(value)) for values in lists for value in values}
        return set()

    scope.cells = cells
    return sheet


def bind_table(
    statement: syntax.Entities,
    sheet: Sheet,
    slots: Mapping[str, Declared],
    placeholders: Sequence[Name],
    scope: Scope,
    tables: Tables,
    report: Report,
) -> Bound | None:
    errors = report.errors
    with _blaming(statement):
        if not sheet.size:
            raise InputError(sheet.path, "has no rows; a bot needs some to train on")
        columns = _slot_columns(sheet, slots, scope, report)
        for name in _unexplained(placeholders, scope):
            if heading := sheet.find(name.text):
                columns[name.text] = heading
            else:
                _report_placeholder(name, scope, sheet.headings, report)
        key = _field(statement.key.text, sheet, columns, scope)
        if key is None:
            raise _no_column(statement.key, statement.key.text, sheet, "name a column as the key")
        label = _field("name", sheet, columns, scope) or key
        entities = Entities(statement.name.text, key, label, columns)
        if report.errors > errors:
            return None
        return Bound(entities, tables.build(sheet, entities, scope.slots), Path(sheet.path))


@contextmanager
def _blaming(statement: syntax.Entities) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise Fault("bad-table", statement.path.span, str(error)) from error


def check_without_table(
    slots: Mapping[str, Declared], placeholders: Sequence[Name], scope: Scope, report: Report
) -> None:
    returned = _returned(scope)
    for name, slot in scope.slots.items():
        if slot.informable or (slot.requestable and name not in returned):
            use = "search by" if slot.informable else "ask for"
            message = f"users may {use} `{name}`, but the bot has no table"
            hint = "add an `entities` statement, or remove `informable` and `requestable`"
            report.add("no-table", slots[name].name.span, message, hint)
    for placeholder in _unexplained(placeholders, scope):
        _report_placeholder(placeholder, scope, (), report)


def _headings(slot: Declared) -> list[str]:
    """Where to look for a slot's column. A renamed slot keeps the one that it had."""
    stated = [str(heading.value) for heading in slot.values("column")]
    return stated or [*slot.former_names, slot.name.text]


def _column_of(slot: Declared, sheet: Sheet) -> str | None:
    return next(filter(None, map(sheet.find, _headings(slot))), None)


def _slot_columns(
    sheet: Sheet, slots: Mapping[str, Declared], scope: Scope, report: Report
) -> dict[str, str]:
    columns = {}
    returned = _returned(scope)
    for name, slot in scope.slots.items():
        stated = slots[name].values("column")
        if heading := _column_of(slots[name], sheet):
            columns[name] = heading
        elif stated or slot.informable or (slot.requestable and name not in returned):
            blame = Name(name, stated[0].span) if stated else slots[name].name
            hint = f'say which is meant: `slot {name} column "..."`'
            report.keep(_no_column(blame, _headings(slots[name])[0], sheet, hint).diagnostic)
    return columns


def _field(heading: str, sheet: Sheet, columns: dict[str, str], scope: Scope) -> str | None:
    """The field for a column, which is added unless a slot has the column already."""
    found = sheet.find(heading)
    if found is None:
        return heading if heading in columns else None
    if columns.get(heading) == found:
        return heading
    field = next((field for field, taken in columns.items() if taken == found), None)
    if field is None:
        field = heading
        while field in scope.slots or field in columns:
            field += "_"
        columns[field] = found
    return field


def _no_column(blame: Name, heading: str, sheet: Sheet, hint: str) -> Fault:
    headings = [text for text in sheet.headings if text]
    near = nearest(heading, headings)
    message = f"{Path(sheet.path).name} has no column {quote(heading)}"
    message += f"; its columns are {listing([quote(text) for text in headings], 'and')}"
    if near and blame.role != "slot":
        return Fault("missing-column", blame.span, message, fix=quote(near))
    return Fault("missing-column", blame.span, message, hint.replace('"..."', quote(near or "...")))


def _returned(scope: Scope) -> set[str]:
    return {name for action in scope.actions.values() for name in action.returns}


def _unexplained(placeholders: Sequence[Name], scope: Scope) -> list[Name]:
    known = {*scope.slots, *_returned(scope), "matches"}
    return [name for name in placeholders if name.text not in known]


def _report_placeholder(name: Name, scope: Scope, columns: Sequence[str], report: Report) -> None:
    others = [*sorted(_returned(scope)), *columns, "matches"]
    found = unknown("unknown-placeholder", "slot", name, scope.slots, others).diagnostic
    if found.code == "former-name":
        report.keep(found)
        return
    message = f"`{name.text}` is not a slot, a column, `matches` or a value that a call returns"
    hint = None if found.fix else r"declare it, or write `\{` and `\}` for the braces themselves"
    report.add(found.code, name.span, message, hint, found.fix)
