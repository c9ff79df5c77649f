"""budwood review"""

from dataclasses import asdict
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING

import click

from budwood.cli import options
from budwood.cli.terminal import say, say_json

if TYPE_CHECKING:
    from budwood.runtime.evaluation.review import Group

_HEADINGS = {
    "intent": "The intent {}, which the bot does not declare",
    "slot": "The slot {}, which the bot does not have",
    "value": "Values of {} that the bot does not have",
    "words": '"{}"',
    "reading": "Turns heard as {}",
}
_WIDTH = 120


@click.command()
@click.argument("model", type=options.PATH)
@click.option("--logs", type=options.PATH, required=True, help="Conversations, as JSON Lines.")
@click.option(
    "--groups", type=click.IntRange(1), default=10, show_default=True, help="How many to show."
)
@options.seed
@options.as_json
def command(model: Path, logs: Path, groups: int, seed: int, as_json: bool) -> None:
    """Find what users say that the bot cannot handle, with a .dm stub for each kind.

    \b
    Example:
      budwood review bot.bud --logs logs.jsonl
    """
    from budwood.runtime.evaluation.review import review

    report = review(model, logs, groups=groups, seed=seed)
    if as_json:
        say_json(asdict(report))
        return
    sample = ", a sample of the log," if report.sampled else ""
    say(f"Of {report.turns:,} turns{sample} {report.troubled_turns:,} show signs of trouble.")
    for rank, group in enumerate(report.groups, 1):
        _show(rank, group)


def _show(rank: int, group: "Group") -> None:
    say(f"\n{rank}. {_HEADINGS[group.kind].format(group.label)}", bold=True)
    signs = ", ".join(f"{sign} {count:,}" for sign, count in group.signs.items())
    size = f"{_count(group.turns, 'turn')} in {_count(group.conversations, 'conversation')}"
    say(f"   {size}: {signs}")
    for text, count in group.examples.items():
        line = " ".join(text.split())
        say(f"   {count:>5,} × {line[:_WIDTH]}{'…' * (len(line) > _WIDTH)}")
    say(f"\n{indent(group.stub, '   ')}", colour="green")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
