"""`budwood import`: bring in another system's logs or bot."""

from dataclasses import asdict
from pathlib import Path

import click

from budwood.cli import options
from budwood.cli.terminal import say, say_json


@click.group("import")
def command() -> None:
    """Bring in logs, or a whole bot, from another system.

    \b
    Example:
      budwood import dstc2 dstc2 -o logs.jsonl
    """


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
