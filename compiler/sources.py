"""Reading a .dm file and those that it includes."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from budwood.compiler.program import Place
from budwood.compiler.report import Report
from budwood.dsl import syntax
from budwood.dsl.diagnostics import Fault, Source, Span, nearest
from budwood.dsl.parser import MAX_DEPTH, Tree, parse
from budwood.dsl.values import quote

MAX_BYTES = 8 * 2**20
MAX_RULES = 20_000
MAX_SLOTS = 500
MAX_INTENTS = 2_000

_PACKAGE_FOLDERS = ("node_modules", "site-packages")
_COUNTED = {
    "rules": (MAX_RULES, re.compile(r"^(?:if|never|advise)\b()", re.MULTILINE)),
    "slots": (MAX_SLOTS, re.compile(r"^slot[ \t]+(\w+)", re.MULTILINE)),
    "intents": (MAX_INTENTS, re.compile(r"^intent[ \t]+(\w+)", re.MULTILINE)),
}

Kind = TypeVar("Kind")
# Gives the tree of a file. The span is where to report that it cannot be read.
Loader = Callable[[Path, Span], Tree]


@dataclass(eq=False)
class File:
    tree: Tree
    name: str  # relative to the folder of the file that is compiled
    statements: list[syntax.Statement]  # as the renames and drops of later files leave them
    includes: set[Source] = field(default_factory=set)  # directly or not


class Files:
    """The files of a bot. Each comes once, after all that it includes."""

    def __init__(self, root: Path, load: Loader, report: Report) -> None:
        self.in_order: list[File] = []
        self.complete = True  # whether every include could be read
        self._folder = root.parent
        self._load = load
        self._report = report
        self._by_path: dict[str, File] = {}
        self._by_source: dict[Source, File] = {}
        with report.catching():
            self._visit(root, Span(Source.of("", root)), {})

    def each(self, kind: type[Kind]) -> Iterator[Kind]:
        return (s for file in self.in_order for s in file.statements if isinstance(s, kind))

    def declarations(self, role: syntax.Role) -> Iterator[syntax.Declaration]:
        return (each for each in self.each(syntax.Declaration) if each.name.role == role)

    def overrides(self, later: Span, earlier: Span) -> bool:
        """Whether the first place is in a file that includes the second's."""
        return earlier.source in self._by_source[later.source].includes

    def place(self, span: Span) -> Place:
        return Place(self._by_source[span.source].name, span.line)

    def _visit(self, path: Path, blame: Span, chain: dict[str, Path]) -> File:
        identity = os.path.realpath(path)
        if identity in self._by_path:
            return self._by_path[identity]
        if identity in chain:
            loop = [*list(chain.values())[list(chain).index(identity) :], path]
            message = f"files include each other: {' → '.join(each.name for each in loop)}"
            raise Fault("include-cycle", blame, message, "remove one of the includes")
        if len(chain) > MAX_DEPTH:
            raise Fault("limit", blame, f"includes may nest {MAX_DEPTH} deep at most")
        tree = self._load(path, blame)
        file = File(tree, Path(os.path.relpath(path, self._folder)).as_posix(), [*tree.statements])
        for include in (s for s in tree.statements if isinstance(s, syntax.Include)):
            try:
                inner = self._visit(
                    beside(include.path), include.path.span, chain | {identity: path}
                )
                file.includes |= {inner.tree.source, *inner.includes}
            except Fault as fault:
                self._report.keep(fault.diagnostic)
                self.complete &= fault.diagnostic.code == "include-cycle"
        self._by_path[identity] = self._by_source[tree.source] = file
        self.in_order.append(file)
        return file


def beside(path: syntax.Name) -> Path:
    """The existing file that a statement names, relative to the file that holds the statement."""
    found = path.span.source.path.parent / path.text
    if not os.path.isfile(found):  # noqa: PTH113 (pathlib raises on a name that is too long)
        folder = found.parent
        near = os.path.isdir(folder) and nearest(  # noqa: PTH112
            found.name, sorted(other.name for other in folder.glob("*") if other.is_file())
        )
        fix = quote((Path(path.text).parent / near).as_posix()) if near else None
        hint = None if fix else "a path is relative to the file that holds it"
        raise Fault("unreadable-file", path.span, f"there is no file {found}", hint, fix)
    return found


def bot_files(folder: Path) -> Iterator[Path]:
    """The .dm files in and below a folder, short of hidden folders and installed packages."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(n for n in folders if n[0] != "." and n not in _PACKAGE_FOLDERS)
        yield from (Path(parent, name) for name in sorted(names) if name.lower().endswith(".dm"))


def load_tree(path: Path, blame: Span) -> Tree:
    return parse_within_limits(read_source(path, blame))


def parse_within_limits(source: Source) -> Tree:
    """Refuse a file that is plainly over a limit before spending any time on parsing it."""
    for nouns, (limit, pattern) in _COUNTED.items():
        seen = set()
        for found in pattern.finditer(source.text):
            seen.add(found[1] or found.start())  # many statements may be about one name
            if len(seen) > limit:
                line = source.text.count("\n", 0, found.start()) + 1
                span = Span(source, line, 1, len(found[0]) + 1)
                raise Fault("limit", span, f"a bot may have {limit:,} {nouns} at most")
    return parse(source)


def read_source(path: Path, blame: Span) -> Source:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise Fault("unreadable-file", blame, f"cannot read {path}: {error.strerror}") from error
    if path.suffix == ".bud":
        hint = "give the .dm file that it was made from"
        raise Fault("unreadable-file", blame, f"{path} is a model, not a .dm file", hint)
    if b"\0" in content:
        hint = "a .dm file is text, saved as UTF-8"
        message = f"{path} is not a .dm file: it is a model, other binary data or UTF-16"
        raise Fault("unreadable-file", blame, message, hint)
    if len(content) > MAX_BYTES:
        raise Fault("limit", blame, f"{path} is over the limit of 8 MB for a .dm file")
    try:
        return Source.of(content.decode("utf-8-sig"), path)
    except UnicodeDecodeError as error:
        before = Source.of(error.object[: error.start].decode(), path)
        column = len(before.lines[-1]) + 1
        span = Span(before, len(before.lines), column, column)
        raise Fault(
            "unreadable-file", span, "this is not UTF-8 text", "save it as UTF-8"
        ) from error
