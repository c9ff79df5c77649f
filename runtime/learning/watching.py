"""Keeping a model in step with its .dm files while they are edited."""

from collections.abc import Iterable
from pathlib import Path

from budwood.compiler.build import CompileError, analyse
from budwood.compiler.program import Program
from budwood.runtime.learning.extend import Extension, extend_model
from budwood.runtime.model.model import Model
from budwood.runtime.model.progress import Progress, no_progress

Stamps = dict[Path, tuple[int, int] | None]


class Watcher:
    def __init__(self, model: Model, bot: Path) -> None:
        self._first = self._latest = model
        self._bot = bot
        self._read: Stamps = {}  # the bot's files, as they were when they were last compiled

    @property
    def sources(self) -> list[Path]:
        return list(self._read or [self._bot])

    def changes(self) -> Stamps:
        """The files that have been saved since they were read."""
        now = _stamps(self.sources)
        return {path: stamp for path, stamp in now.items() if self._read.get(path, ()) != stamp}

    def refresh(self, progress: Progress = no_progress) -> Extension | None:
        """Extend the model, unless the files say what it holds already."""
        before = _stamps(self.sources)
        analysis = analyse(self._bot)
        bot, latest = analysis.bot, self._latest
        sources = bot.sources if bot else [*before, *(tree.source.path for tree in analysis.trees)]
        # A save during the compilation must still count as a change.
        self._read = {path: before.get(path, stamp) for path, stamp in _stamps(sources).items()}
        if bot is None:
            raise CompileError([each for each in analysis.diagnostics if each.severity == "error"])
        if not bot.utterances and (bot.program, bot.table) == (latest.program, latest.table):
            return None
        # From the first model, a slot that was commented out for a while comes back as it was.
        old = latest if _names(bot.program) == _names(latest.program) else self._first
        extension = extend_model(old, bot, progress=progress)
        self._latest = extension.model
        return extension


def _names(program: Program) -> list[set[str]]:
    return [set(program.slots), set(program.intents), set(program.actions)]


def _stamps(paths: Iterable[Path]) -> Stamps:
    stamps: Stamps = {}
    for path in map(Path.resolve, paths):
        try:
            status = path.stat()
        except OSError:
            stamps[path] = None
        else:
            stamps[path] = status.st_mtime_ns, status.st_size
    return stamps
