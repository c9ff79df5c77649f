"""budwood init"""

import shlex
from importlib.resources import files
from pathlib import Path

import click

from budwood.cli import options
from budwood.cli.terminal import say

_STARTER = ("bot.dm", "hotels.csv", "app.py")


@click.command()
@click.argument("folder", type=options.PATH, default=".", metavar="[DIR]")
@click.option(
    "--from",
    "source",
    type=options.PATH,
    metavar="TABLE",
    help="Propose a bot for this table: .csv, .tsv, .json, .jsonl or SQLite.",
)
@click.option("--table", metavar="NAME", help="Which table, if the file holds several.")
def command(folder: Path, source: Path | None, table: str | None) -> None:
    """Write a starter bot, or one for your own table. No file is overwritten.

    \b
    Examples:
      budwood init hotels
      budwood init shop --from products.csv
    """
    if table and not source:
        raise click.UsageError("--table goes with --from")
    from budwood.runtime.importers.starter import write_project

    if source:
        from budwood.runtime.importers.table import import_table

        written = import_table(source, folder, table=table)
    else:
        starter = files("budwood.cli") / "starter"
        written = write_project(folder, {name: (starter / name).read_bytes() for name in _STARTER})
    say(f"Wrote {', '.join(map(str, written))}.")
    say("\nLook over the slots in bot.dm, and then:" if source else "\nNext:")
    if folder != Path():
        say(f"  cd {shlex.quote(str(folder))}")
    say("  budwood train bot.dm -o bot.bud")
    say("  budwood chat bot.bud --watch bot.dm")
    say("  budwood test bot.bud bot.dm")
