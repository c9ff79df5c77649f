"""`test` blocks as pytest items."""

import hashlib
import os
from collections.abc import Generator, Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import pytest

from budwood import compiler, dsl, runtime
from budwood.cli.calls import load_calls
from budwood.cli.terminal import visible
from budwood.compiler.bot import Bot
from budwood.compiler.build import compile_file
from budwood.compiler.program import Program, Script
from budwood.dsl.errors import BudwoodError
from budwood.runtime.dialogue.agent import Agent
from budwood.runtime.evaluation.scripts import run_scripts, trial_agent
from budwood.runtime.evaluation.scripts_files import read_scripts
from budwood.runtime.evaluation.scripts_report import describe_failure
from budwood.runtime.model.bud import load_model, save_model
from budwood.runtime.model.model import Model


class Subjects:
    """The bots under test in one run."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self.at = cache(lambda path: Subject(path, config))

    @cached_property
    def shared(self) -> "Subject | None":
        """The one that was named for all tests, if any."""
        config = self._config
        if given := config.getoption("budwood_model"):
            return self.at(config.invocation_params.dir / given)
        if given := config.getini("budwood_model"):
            return self.at(config.rootpath / given)
        return None

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if isinstance(item, ScriptItem) and report.when == "call":
            vars(report)["budwood_unreached"] = item.unreached
        return report


class Subject:
    """A model file, or a .dm file that is trained when the first of its tests runs."""

    def __init__(self, path: Path, config: pytest.Config) -> None:
        self.name = os.path.relpath(path, config.rootpath)
        self._config = config
        self._source = compile_file(path) if path.suffix == ".dm" else load_model(path)
        self.program: Program = self._source.program

    @cached_property
    def agent(self) -> Agent:
        source, config = self._source, self._config
        calls = config.getoption("budwood_calls") or config.getini("budwood_calls")
        model = source if isinstance(source, Model) else self._trained(source)
        return trial_agent(model, load_calls(calls) if calls else None)

    def _trained(self, bot: Bot) -> Model:
        """Kept in pytest's cache until one of the bot's files, or Budwood itself, changes."""
        store: pytest.Cache | None = getattr(self._config, "cache", None)
        if store is None:
            return _train(bot)
        folder = store.mkdir(f"budwood-{hashlib.sha256(self.name.encode()).hexdigest()[:16]}")
        kept = folder / f"{_digest(bot)}.bud"
        if not kept.exists():
            for stale in set(folder.glob("*.bud")) - {kept}:
                stale.unlink(missing_ok=True)
            save_model(_train(bot), kept)
        return load_model(kept)


class ScriptFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        subjects = _subjects(self.config)
        try:
            subject = subjects.shared or subjects.at(self.path)
            scripts = read_scripts([self.path], subject.program)
        except BudwoodError as error:
            raise self.CollectError(visible(str(error))) from error
        for script in scripts:
            # A bot must pass the tests that it includes. Against one model, they run only once.
            if subjects.shared is None or Path(script.place.file) == self.path:
                name = visible(script.title).replace("\n", " ")
                yield ScriptItem.from_parent(self, name=name, script=script, subject=subject)


class ScriptItem(pytest.Item):
    def __init__(self, *, script: Script, subject: Subject, **node: Any) -> None:
        super().__init__(**node)
        self.script = script
        self.subject = subject
        self.unreached: tuple[str, dict[str, str]] | None = None

    def runtest(self) -> None:
        report = run_scripts(self.subject.agent, [self.script])
        self.unreached = self.subject.name, {str(r.place): r.source for r in report.unreached}
        if not report.results[0].passed:
            raise BudwoodError(describe_failure(report.results[0]))

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, BudwoodError):
            return visible(str(excinfo.value))
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[str, int, str]:
        return self.script.place.file, self.script.place.line - 1, self.name


def _subjects(config: pytest.Config) -> Subjects:
    subjects: Subjects | None = config.pluginmanager.get_plugin("budwood-subjects")
    if subjects is None:
        subjects = Subjects(config)
        config.pluginmanager.register(subjects, "budwood-subjects")
    return subjects


def _train(bot: Bot) -> Model:
    from budwood.runtime.learning.train import train_model

    return train_model(bot)[0]


def _digest(bot: Bot) -> str:
    digest = hashlib.sha256(str(_installed_at()).encode())
    for path in bot.sources:
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:16]


@cache
def _installed_at() -> int:
    """When Budwood last changed. Its version would not tell two checkouts apart."""
    folders = (Path(package.__path__[0]) for package in (dsl, compiler, runtime))
    files = (file for folder in folders for file in folder.rglob("*"))
    return max(f.stat().st_mtime_ns for f in files if f.suffix in (".py", ".toml", ".dm"))
