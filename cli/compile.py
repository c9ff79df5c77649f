"""`budwood compile`."""

from dataclasses import asdict
from pathlib import Path

import click

from budwood.cli import options
from budwood.cli.diff_report import show_changes
from budwood.cli.terminal import say, say_json


@click.command("compile")
@click.argument("bot", type=options.PATH, metavar="BOT.dm")
@click.option("--against", type=options.PATH, help="A model to compare the bot with.")
@options.as_json
def command(bot: Path, against: Path | None, as_json: bool) -> None:
    """Show a bot's features, actions and grounded rules.

    \b
    Example:
      budwood compile v2.dm --against v1.bud
    """
    from budwood.compiler.build import compile_file
    from budwood.compiler.layout import feature_names

    program = compile_file(bot).program
    names = {"features": feature_names(program), "actions": list(program.actions)}
    rules = {"guards": program.guards, "rules": program.rules, "advice": program.advice}
    changes = None
    if against:
        from budwood.compiler.alignment import Alignment
        from budwood.runtime.evaluation.changelist import list_changes
        from budwood.runtime.model.bud import load_model

        changes = list_changes(Alignment(load_model(against).program, program))
    if as_json:
        texts = {kind: [rule.text for rule in listed] for kind, listed in rules.items()}
        say_json(names | texts | ({"changes": asdict(changes)} if changes else {}))
        return
    for kind, listed in names.items():
        say(f"{kind.capitalize()} ({len(listed):,})", bold=True)
        say(click.wrap_text(" ".join(listed), 100, initial_indent="  ", subsequent_indent="  "))
    for kind, grounded in rules.items():
        if grounded:
            say(f"{kind.capitalize()} ({len(grounded):,})", bold=True)
        for rule in grounded:
            say(f"  {rule.text}  # {rule.place}")
    if changes:
        kept = ", ".join(f"{count:,} {kind}" for kind, count in changes.kept.items())
        say(f"\nAgainst {against}: kept {kept}", bold=True)
        show_changes(changes, most=None)
