"""The folder that an import writes, and its report."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from budwood.compiler.build import compile_file
from budwood.compiler.program import Place
from budwood.dsl.formatter import format_text
from budwood.runtime.importers.starter import write_project
from budwood.runtime.model.files import StrPath, refuse_overwrite
from budwood.runtime.model.logs import LogTurn, write_logs
from budwood.runtime.model.utterances import Utterance, write_utterances

BOT = "bot.dm"
LOGS = "logs.jsonl"
UTTERANCES = "utterances.jsonl"
REPORT = "import-report.txt"


@dataclass(frozen=True, order=True)
class Note:
    """Something that could not be carried over as it was."""

    file: str
    line: int
    message: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}"


class Notes(set[Note]):
    def at(self, place: Place, message: str) -> None:
        self.add(Note(place.file, place.line, message))


@dataclass(frozen=True)
class Draft:
    """A bot before it is written."""

    files: Mapping[str, str | bytes]  # by name: bot.dm, and whatever else it needs
    logs: Sequence[LogTurn] = ()
    utterances: Sequence[Utterance] = ()
    renamed: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # by kind of name
    notes: Iterable[Note] = ()
    counts: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Imported:
    files: list[str]
    counts: dict[str, int]
    renamed: dict[str, dict[str, str]]
    notes: list[Note]

    def lines(self) -> Iterator[str]:
        yield ", ".join(f"{noun}: {count:,}" for noun, count in self.counts.items() if count)
        if self.renamed:
            yield from ("", "Renamed:")
        for kind, names in self.renamed.items():
            yield from (f"  {kind} {old} -> {new}" for old, new in names.items())
        if self.notes:
            yield from ("", "Not carried over as it was:", *(f"  {note}" for note in self.notes))


def write_folder(
    draft: Draft, output: StrPath, *, inputs: Sequence[Path], force: bool = False
) -> Imported:
    """Write a bot, once it has compiled in a scratch folder and nothing is in its way."""
    folder = Path(output)
    with TemporaryDirectory() as scratch:
        imported = _stage(draft, Path(scratch))
        for name in imported.files if folder.is_dir() else ():
            refuse_overwrite(folder / name, inputs)
        files = {name: Path(scratch, name).read_bytes() for name in imported.files}
    write_project(folder, files, force=force, remedy="choose another folder, or use --force")
    return imported


def _stage(draft: Draft, folder: Path) -> Imported:
    for name, content in draft.files.items():
        if isinstance(content, str):
            content = (
                format_text(content, Path(name)) if name.endswith(".dm") else content
            ).encode()
        (folder / name).write_bytes(content)
    if draft.logs:
        write_logs(folder / LOGS, draft.logs)
    if draft.utterances:
        write_utterances(folder / UTTERANCES, draft.utterances)
    program = compile_file(folder / BOT).program
    counts = {
        "intents": len(program.intents),
        "slots": len(program.slots),
        "actions": sum(action.declared for action in program.actions.values()),
        "rules": len(program.rules),
        "conversations": len({turn.conversation for turn in draft.logs}),
        "tests": len(program.tests),
    }
    imported = Imported(
        files=[*sorted(path.name for path in folder.iterdir()), REPORT],
        counts=counts | dict(draft.counts),
        renamed={kind: dict(names) for kind, names in draft.renamed.items() if names},
        notes=sorted(draft.notes),
    )
    (folder / REPORT).write_bytes("".join(f"{line}\n" for line in imported.lines()).encode())
    return imported
