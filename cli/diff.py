"""budwood diff"""

from dataclasses import asdict
from pathlib import Path

import click

from budwood.cli import options
from budwood.cli.diff_report import show_diff
from budwood.cli.terminal import say_json


@click.command()
@click.argument("old", type=options.PATH)
@click.argument("new", type=options.PATH)
@options.logs
@options.max_changed
@options.seed
@options.as_json
def command(
    old: Path, new: Path, logs: Path | None, max_changed: float, seed: int, as_json: bool
) -> None:
    """Show which decisions differ between two models, on logs or with simulated users.

    \b
    Example:
      budwood diff v1.bud v2.bud --logs held_out.jsonl --max-changed 0
    """
    from budwood.runtime.evaluation.diff import diff

    report = diff(old, new, logs=logs, seed=seed)
    if as_json:
        say_json(asdict(report))
    else:
        show_diff(report)
    if report.changed_share > max_changed:
        raise click.ClickException(
            f"{report.changed_share:.2%} of untouched decisions changed: over --max-changed"
        )
