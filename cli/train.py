"""budwood train"""

from dataclasses import asdict
from pathlib import Path
from typing import Literal

import click

from budwood.cli import options
from budwood.cli.log_report import show_unknown
from budwood.cli.terminal import progress, say, say_json


@click.command()
@click.argument("bot", type=options.PATH)
@options.output
@options.logs
@click.option("--network", type=click.Choice(["gru", "q"]), default="gru", show_default=True)
@click.option("--embeddings", help="A sentence-embedding model, by hub name or folder.")
@options.seed
@options.as_json
def command(
    bot: Path,
    output: Path,
    logs: Path,
    network: Literal["gru", "q"],
    embeddings: str | None,
    seed: int,
    as_json: bool,
) -> None:
    """Train a first model.

    \b
    Example:
      budwood train bot.dm --logs logs.jsonl -o bot.bud
    """
    from budwood.runtime.learning.train import train

    with progress() as show:
        report = train(
            bot, output, logs=logs, network=network, embeddings=embeddings, seed=seed, progress=show
        )
    if as_json:
        say_json(asdict(report))
        return
    say(f"Learned from {report.turns:,} turns in {report.conversations:,} conversations.")
    if report.guarded_turns:
        say(f"Left out {report.guarded_turns:,} turns in which a guard forbids the logged action.")
    show_unknown(report.unknown_acts, report.unknown_actions, report.unmatched_replies)
    say(f"Wrote {output}.")
