"""The files that an editor has open, over those on disk, and what the compiler makes of them."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from budwood.compiler.build import Analysis, analyse
from budwood.compiler.entities import Tables
from budwood.compiler.program import Entities, Slot
from budwood.compiler.report import Abandoned, Report
from budwood.compiler.sheets import Sheet, read_sheet
from budwood.compiler.sources import Files, bot_files, load_tree, parse_within_limits
from budwood.compiler.table import Table, build_table
from budwood.dsl.diagnostics import Diagnostic, Fault, Source, Span
from budwood.dsl.parser import Tree


class Project:
    """Files go by their resolved paths. Nothing is parsed or read again until it changes."""

    def __init__(self) -> None:
        self.folders: list[Path] = []
        self.open: dict[Path, Source] = {}
        self._trees: dict[Path, tuple[object, Tree]] = {}
        self._analyses: dict[Path, Analysis] = {}
        self._sheets: dict[tuple[Path, str | None], tuple[object, Sheet]] = {}
        self._table: tuple[Sheet, object, Table] | None = None

    def edit(self, path: Path, text: str | None) -> None:
        """Take a file's text from the editor or, given None, from disk again."""
        if text is None:
            self.open.pop(path, None)
            self._sheets.clear()
        else:
            self.open[path] = Source.of(text, path)
        self.forget()

    def forget(self) -> None:
        """Something may have changed on disk."""
        self._analyses.clear()

    def tree(self, path: Path) -> Tree:
        """Empty for a file that cannot be read."""
        blank = Source.of("", path)
        try:
            return self._load(path, Span(blank))
        except Fault as fault:
            return Tree(blank, diagnostics=[fault.diagnostic])

    def analysis(self, path: Path) -> Analysis:
        """That of the outermost open file that includes this one, which may be itself."""
        root = next((root for root in self._roots() if path in self.reach(root)), path)
        if root not in self._analyses:
            tables = Tables(self._read_sheet, self._build_table)
            self._analyses[root] = analyse(root, self._load, tables)
        return self._analyses[root]

    def diagnostics(self) -> dict[Path, list[Diagnostic]]:
        """For each open file, and each file with a fault that one of them includes."""
        found: dict[Path, dict[object, Diagnostic]] = {path: {} for path in self.open}
        for root in self._roots():
            for each in self.analysis(root).diagnostics:
                same = (each.code, each.span[1:], each.message)
                found.setdefault(each.span.source.path.resolve(), {})[same] = each
        return {path: list(distinct.values()) for path, distinct in found.items()}

    def family(self, paths: Collection[Path]) -> list[Tree]:
        """The files of every bot, open or in the project's folders, that holds one of these."""
        folders = {*self.folders} or {path.parent for path in self.open}
        on_disk = (path.resolve() for folder in sorted(folders) for path in bot_files(folder))
        bots = [self.reach(root) for root in dict.fromkeys([*paths, *self.open, *on_disk])]
        members = (path for bot in bots if any(path in bot for path in paths) for path in bot)
        return [self.tree(path) for path in dict.fromkeys(members)]

    def _roots(self) -> list[Path]:
        """The open files that no other includes. Of files that include each other, the first."""
        reach = {path: self.reach(path) for path in self.open}
        roots: list[Path] = []
        for path in sorted(reach, key=lambda path: -len(reach[path])):
            if not any(path in reach[root] for root in roots):
                roots.append(path)
        return roots

    def reach(self, root: Path) -> list[Path]:
        """All that a file includes, and then itself."""
        with suppress(Abandoned):
            return [file.tree.source.path for file in Files(root, self._load, Report()).in_order]
        return [root]

    def _load(self, path: Path, blame: Span) -> Tree:
        path = path.resolve()
        source = self.open.get(path)
        version = source or _stamp(path)
        if path not in self._trees or self._trees[path][0] != version:
            tree = parse_within_limits(source) if source else load_tree(path, blame)
            self._trees[path] = version, tree
        return self._trees[path][1]

    def _read_sheet(self, path: Path, table: str | None, expect: Collection[str]) -> Sheet:
        # Each letter of a new slot changes what is expected, but not where the headings are.
        stamp, sheet = self._sheets.get((path, table), (None, None))
        if sheet is None or stamp != _stamp(path) or not any(map(sheet.find, expect)):
            stamp, sheet = _stamp(path), read_sheet(path, table=table, expect=expect)
            self._sheets[path, table] = stamp, sheet
        return sheet

    def _build_table(self, sheet: Sheet, entities: Entities, slots: Mapping[str, Slot]) -> Table:
        shape = entities, [slots[field].type for field in entities.columns if field in slots]
        if self._table is None or self._table[0] is not sheet or self._table[1] != shape:
            self._table = sheet, shape, build_table(sheet, entities, slots)
        return self._table[2]


def _stamp(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_mtime_ns, status.st_size
    return None
