"""A PyDial domain, from its ontology (NAME-rules.json) and its database (NAME-dbase.db)."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from budwood.compiler.program import Slot
from budwood.compiler.sheets import Sheet, read_sheet
from budwood.compiler.table import NO_VALUE
from budwood.dsl.diagnostics import listing
from budwood.dsl.errors import InputError
from budwood.dsl.values import Value, fold, quote
from budwood.runtime.importers.folder import BOT, UTTERANCES, Draft, Imported, Note, write_folder
from budwood.runtime.importers.json_files import read_json
from budwood.runtime.importers.names import Names
from budwood.runtime.importers.statements import section, slot_statement, trait
from budwood.runtime.importers.table_columns import Column, read
from budwood.runtime.model.files import StrPath
from budwood.runtime.model.utterances import LabelledAct, Utterance

_ONTOLOGY, _DATABASE = "-rules.json", "-dbase.db"
_INTENTS = "hello, bye, thankyou, inform, request, confirm, affirm, negate, deny, reqalts, repeat"


class _Ontology(msgspec.Struct):
    informable: dict[str, list[Value]]
    requestable: list[str] = []
    system_requestable: list[str] | None = None
    type: str = "entity"


def import_pydial(path: StrPath, output: StrPath, *, force: bool = False) -> Imported:
    """`path` is either of the domain's two files, or a folder that holds one domain."""
    rules, database, domain = _find(Path(path))
    ontology = read_json(rules, _Ontology, "a PyDial ontology")
    sheet = read_sheet(database, table=domain)
    wanted = sorted({*ontology.informable, *ontology.requestable})
    columns = {name: read(sheet, heading) for name in wanted if (heading := sheet.find(name))}
    names = Names(columns, reserved=("true", "false"))
    slots = {name: _slot(name, names(name), column, ontology) for name, column in columns.items()}
    utterances = [
        Utterance(value, [LabelledAct("inform", slots[name].name, value, 0, len(value))])
        for name, column in columns.items()
        if slots[name].type == "text"
        for value in _without_rows(ontology.informable.get(name, []), column)
    ]
    noun = Names().fresh(ontology.type)
    text = (
        f"domain {noun}\n"
        f"entities {noun} from {quote(database.name)} table {quote(domain)}"
        f" key {_key(sheet, database)}\n\n"
        + section("Slots", _slot_statements(slots, columns))
        + f"intent {_INTENTS}, restart\n"
        + (f"utterances {quote(UTTERANCES)}  # values that no row has\n" if utterances else "")
        + "\n"
        + section("Rules", _rules(slots, ontology))
    )
    notes = [
        Note(rules.name, 1, f"`{name}` is no column of {database.name}, so it is left out")
        for name in wanted
        if name not in columns
    ]
    draft = Draft(
        {BOT: text, database.name: database.read_bytes()},
        utterances=utterances,
        renamed={"slot": names.changed},
        notes=notes,
        counts={"rows": sheet.size},
    )
    return write_folder(draft, output, inputs=[rules, database], force=force)


def _find(path: Path) -> tuple[Path, Path, str]:
    if path.is_dir():
        found = sorted(path.glob(f"*{_ONTOLOGY}"))
        if len(found) != 1:
            choice = f"name one of {listing([each.name for each in found])}"
            raise InputError(path, choice if found else f"holds no file named NAME{_ONTOLOGY}")
        (path,) = found
    domain = path.name.removesuffix(_ONTOLOGY).removesuffix(_DATABASE)
    return path.with_name(domain + _ONTOLOGY), path.with_name(domain + _DATABASE), domain


def _key(sheet: Sheet, database: Path) -> str:
    for heading in filter(None, map(sheet.find, ("name", "id"))):
        if read(sheet, heading).is_unique:
            return quote(heading)
    raise InputError(database, "neither `name` nor `id` tells its rows apart")


def _slot(original: str, name: str, column: Column, ontology: _Ontology) -> Slot:
    """PyDial's values are all categories, even where they are written in digits."""
    is_flag = column.type == "flag"
    return Slot(
        name,
        "flag" if is_flag else "text",
        informable=original in ontology.informable,
        requestable=original in ontology.requestable,
        called=() if column.called == name.replace("_", " ") else (column.called,),
    )


def _slot_statements(slots: dict[str, Slot], columns: dict[str, Column]) -> Iterator[str]:
    for original, slot in sorted(slots.items(), key=lambda pair: not pair[1].informable):
        heading = [quote(columns[original].heading)] if slot.name != original else []
        yield slot_statement(slot) + trait("column", heading)


def _without_rows(values: list[Value], column: Column) -> list[str]:
    texts = (str(value).strip() for value in values)
    return [
        text
        for text in texts
        if fold(text) not in (*NO_VALUE, "") and fold(text) not in column.values
    ]


def _rules(slots: dict[str, Slot], ontology: _Ontology) -> Iterator[str]:
    if any(slot.requestable for slot in slots.values()):
        yield "if user confirm(slot) then inform(slot)"
    askable = slots if ontology.system_requestable is None else ontology.system_requestable
    for original, slot in slots.items():
        if slot.informable and original not in askable:
            yield f"never request({slot.name})"
