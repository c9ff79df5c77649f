"""Reading the `test` blocks of .dm files against a trained model."""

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
from budwood.runtime.model.files import StrPath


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
