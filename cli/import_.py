"""`budwood import`: bring in another system's logs or bot."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from budwood.cli import options
from budwood.cli.terminal import say, say_json

if TYPE_CHECKING:
    from budwood.runtime.importers.folder import Imported


@click.group("import")
def command() -> None:
    """Bring in logs, or a whole bot, from another system.

    \b
    Example:
      budwood import rasa my-assistant -o bot
    """


_force = click.option("--force", is_flag=True, help="Replace files that are in the way.")


@command.command()
@click.argument("path", type=options.PATH)
@options.output
@_force
@options.as_json
def rasa(path: Path, output: Path, force: bool, as_json: bool) -> None:
    """Turn a Rasa 2 or 3 project into .dm files, logs, tests and a stub for its custom actions.

    \b
    Example:
      budwood import rasa my-assistant -o bot
    """
    from budwood.runtime.importers.rasa.project import import_rasa

    _report(import_rasa(path, output, force=force), output, as_json)


@command.command()
@click.argument("path", type=options.PATH)
@click.option("--service", help="The service to import, if the schema has several.")
@options.output
@_force
@options.as_json
def sgd(path: Path, service: str | None, output: Path, force: bool, as_json: bool) -> None:
    """Turn a service of Schema-Guided Dialogue into a bot, with its dialogues as logs.

    \b
    Example:
      budwood import sgd sgd/train --service Restaurants_1 -o bot
    """
    from budwood.runtime.importers.sgd.service import import_sgd

    _report(import_sgd(path, output, service=service, force=force), output, as_json)


@command.command()
@click.argument("path", type=options.PATH)
@options.output
@_force
@options.as_json
def pydial(path: Path, output: Path, force: bool, as_json: bool) -> None:
    """Turn a PyDial ontology, and the database beside it, into a bot.

    \b
    Example:
      budwood import pydial ontologies/Laptops6-rules.json -o bot
    """
    from budwood.runtime.importers.pydial import import_pydial

    _report(import_pydial(path, output, force=force), output, as_json)


@command.command()
@click.argument("path", type=options.PATH)
@click.option("--flist", type=options.PATH, help="Import only the calls that this file lists.")
@options.output
@options.as_json
def dstc2(path: Path, flist: Path | None, output: Path, as_json: bool) -> None:
    """Write the calls of the unpacked DSTC2 corpus as one log.

    \b
    Example:
      budwood import dstc2 dstc2 --flist dstc2/scripts/config/dstc2_train.flist -o train.jsonl
    """
    from budwood.runtime.importers.dstc2 import import_dstc2

    imported = import_dstc2(path, output, flist=flist)
    if as_json:
        say_json(asdict(imported))
    else:
        say(
            f"Wrote {imported.conversations:,} conversations ({imported.turns:,} turns) to {output}"
        )


def _report(imported: "Imported", folder: Path, as_json: bool) -> None:
    if as_json:
        say_json(asdict(imported))
        return
    for line in imported.lines():
        say(line)
    logs = f" --logs {folder / 'logs.jsonl'}" if "logs.jsonl" in imported.files else ""
    say(f"\nWrote {', '.join(imported.files)} to {folder}. Next:")
    say(f"  budwood train {folder / 'bot.dm'}{logs} -o bot.bud")
