"""The pytest plug-in. Every run of pytest imports it, so it imports nothing else until it must."""

import re
from pathlib import Path

import pytest

_TEST_BLOCK = re.compile(rb"^(?:\xef\xbb\xbf)?test\s+[\"\xef]", re.MULTILINE)
_SETTINGS = {
    "model": (
        "PATH",
        "the .bud model, or the .dm bot to train, that every test block runs against"
        " (default: train each file that has tests)",
    ),
    "calls": ("MODULE:NAME", "the functions that the bot calls (default: placeholders)"),
}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("budwood", "test blocks in .dm files")
    for name, (metavar, description) in _SETTINGS.items():
        group.addoption(f"--budwood-{name}", metavar=metavar, help=description)
        parser.addini(f"budwood_{name}", description)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix != ".dm" or not _TEST_BLOCK.search(file_path.read_bytes()):
        return None
    from budwood.cli.pytest_items import ScriptFile

    return ScriptFile.from_parent(parent, path=file_path)


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    """List the rules that no test reached. The reports carry them, also from xdist's workers."""
    unreached: dict[str, dict[str, str]] = {}
    for outcome in ("passed", "failed"):
        for report in terminalreporter.stats.get(outcome, ()):
            if found := getattr(report, "budwood_unreached", None):
                bot, rules = found
                unreached[bot] = {p: r for p, r in unreached.get(bot, rules).items() if p in rules}
    for bot, rules in unreached.items():
        if rules:
            from budwood.cli.terminal import visible

            terminalreporter.section(f"rules of {bot} that no test reaches")
            for place, source in rules.items():
                terminalreporter.line(visible(f"{place}: {source}"))
