"""`test` blocks in files: read against a trained model, and written from a conversation."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from budwood.compiler.program import Place, Program, Script
from budwood.compiler.report import Abandoned, Report
from budwood.compiler.revisions import revise
from budwood.compiler.scope import Scope
from budwood.compiler.scripts import compile_tests
from budwood.compiler.sources import Files, load_tree
from budwood.dsl.diagnostics import CompileError
from budwood.dsl.errors import InputError
from budwood.dsl.strings import quote_string
from budwood.runtime.dialogue.reply import Reply
from budwood.runtime.model.files import StrPath, write_whole


def read_scripts(paths: Sequence[StrPath], program: Program) -> list[Script]:
    """The tests in these files and in those that they include, each once.

    Their names are looked up in `program`, so a file may hold nothing but tests.
    """
    scripts: dict[tuple[Path, int], Script] = {}
    for path in map(Path, paths):
        for script in _compile(path, program):
            placed = _in_folder(script, path.parent)
            scripts.setdefault((Path(placed.place.file).resolve(), placed.place.line), placed)
    return list(scripts.values())


def _compile(path: Path, program: Program) -> tuple[Script, ...]:
    scope = Scope(program.slots, program.synonyms, program.intents, program.actions)
    report, scripts = Report(), tuple[Script, ...]()
    with suppress(Abandoned):
        files = Files(path, load_tree, report)
        for file in files.in_order:
            for diagnostic in file.tree.diagnostics:
                report.keep(diagnostic)
        if not report.errors:
            revise(files, report)
            scripts = compile_tests(files, scope, report)
    if report.errors:
        raise CompileError([each for each in report.diagnostics if each.severity == "error"])
    return scripts


def _in_folder(script: Script, folder: Path) -> Script:
    def moved(place: Place) -> Place:
        return Place((folder / place.file).as_posix(), place.line)

    steps = tuple(replace(step, place=moved(step.place)) for step in script.steps)
    return Script(script.title, moved(script.place), steps)


def write_script(title: str, replies: Sequence[Reply]) -> str:
    """A `test` block which asserts that the bot takes these actions again."""
    lines = [f"test {quote_string(title)}"]
    for reply in replies:
        if reply.said is not None:
            lines.append(f"user {quote_string(reply.said)}")
        elif reply.heard:
            lines.append(f"user {', '.join(map(str, reply.heard[0].acts))}")
        if reply.actions:
            lines.append(f"system {', '.join(map(str, reply.actions))}")
    return "\n    ".join(lines) + "\n"


def append_script(path: Path, block: str) -> None:
    """Add a block to the end of a .dm file, which need not exist."""
    if path.suffix != ".dm":
        raise InputError(path, "tests are saved in a .dm file")
    before = path.read_bytes() if path.exists() else b""
    newline = "\r\n" if b"\r\n" in before else "\n"
    gap = "" if not before else "\n" if before.endswith(b"\n") else "\n\n"
    with write_whole(path) as file:
        file.write(before + (gap + block).replace("\n", newline).encode())
