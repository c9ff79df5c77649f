"""budwood simulate"""

from dataclasses import asdict
from pathlib import Path

import click

from budwood.cli import options
from budwood.cli.terminal import progress, say, say_json
from budwood.cli.users import error_rate_or_default, user_options


@click.command()
@click.argument("model", type=options.PATH)
@options.output
@user_options
@options.seed
@options.as_json
def command(
    model: Path,
    output: Path,
    user: Path | None,
    dialogues: int,
    error_rate: float | None,
    profile: str,
    words: bool,
    seed: int,
    as_json: bool,
) -> None:
    """Write a model's conversations with simulated users, as a log.

    \b
    Example:
      budwood simulate v1.bud --user v2.dm --dialogues 500 -o logs.jsonl
    """
    from budwood.runtime.simulation.habits import PROFILES
    from budwood.runtime.simulation.logs import simulate

    with progress() as show:
        report = simulate(
            model,
            output,
            user=user,
            dialogues=dialogues,
            error_rate=error_rate_or_default(error_rate, words),
            profile=PROFILES[profile],
            words=words,
            seed=seed,
            progress=show,
        )
    if as_json:
        say_json(asdict(report))
        return
    say(f"Wrote {report.dialogues:,} conversations ({report.turns:,} turns) to {output}.")
    say(f"{report.success:.1%} of them succeeded.")
