"""`budwood check`."""

import gc
from pathlib import Path

import click

from budwood.cli import options
from budwood.cli.terminal import say, say_json


@click.command("check")
@click.argument("bot", type=options.PATH, metavar="BOT.dm")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@options.as_json
def command(bot: Path, strict: bool, as_json: bool) -> None:
    """Show every error and warning in a bot, with its likely fix.

    \b
    Example:
      budwood check restaurant.dm
    """
    # Compiling makes many objects and hardly any garbage: collecting takes a third of the time.
    gc.disable()
    try:
        from budwood.compiler.build import check_file
        from budwood.dsl.diagnostics import render

        diagnostics = check_file(bot, read_utterances=_read_utterances)
    finally:
        gc.enable()
    errors = sum(diagnostic.severity == "error" for diagnostic in diagnostics)
    if as_json:
        say_json({"diagnostics": [diagnostic.as_json() for diagnostic in diagnostics]})
    else:
        for diagnostic in diagnostics:
            heading, _, rest = render([diagnostic]).partition("\n")
            say(heading, bold=True, colour="red" if diagnostic.severity == "error" else "yellow")
            say(f"{rest}\n" if rest else "")
        counts = {"error": errors, "warning": len(diagnostics) - errors}
        found = [f"{count} {noun}{'s' * (count > 1)}" for noun, count in counts.items() if count]
        say(f"{bot}: {' and '.join(found) or 'no problems'}")
    if errors or (strict and diagnostics):
        raise SystemExit(1)


def _read_utterances(path: Path) -> object:
    # Most bots have none, and need not wait for the runtime to be imported.
    from budwood.runtime.model.utterances import read_utterances

    return read_utterances(path)
