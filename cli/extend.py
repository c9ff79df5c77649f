"""budwood extend"""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from budwood.cli import options
from budwood.cli.diff_report import show_diff
from budwood.cli.log_report import show_undeclared
from budwood.cli.terminal import progress, say, say_json

if TYPE_CHECKING:
    from budwood.runtime.evaluation.rereading import Reread
    from budwood.runtime.learning.extend import Method

_SENTENCES_SHOWN = 5


@click.command()
@click.argument("model", type=options.PATH)
@click.argument("bot", type=options.PATH)
@options.output
@options.logs
@click.option(
    "--method",
    type=click.Choice(["graft", "distil"]),
    default="graft",
    show_default=True,
    help="graft keeps every untouched decision; distil retrains every weight.",
)
@options.max_changed
@options.seed
@options.as_json
def command(
    model: Path,
    bot: Path,
    output: Path,
    logs: Path | None,
    method: "Method",
    max_changed: float,
    seed: int,
    as_json: bool,
) -> None:
    """Teach a trained model a new version of its bot, and report what changed.

    \b
    Example:
      budwood extend v1.bud v2.dm --logs logs.jsonl -o v2.bud
    """
    from budwood.runtime.learning.extend import extend

    with progress() as show:
        report = extend(
            model,
            bot,
            output,
            logs=logs,
            method=method,
            max_changed=max_changed,
            seed=seed,
            progress=show,
        )
    if as_json:
        fields = asdict(report)
        say_json(fields.pop("diff") | fields)
    else:
        show_diff(report.diff)
        if method == "graft" and "advice" in report.diff.changes.added:
            say(
                "\nA graft follows advice only where a new act has no rule. `learn` uses all of it."
            )
        _show_reread(report.reread)
        show_undeclared(report.undeclared_labels)
        if report.written:
            say(
                f"\nWrote {output}." + ("" if report.trained else " The policy needed no training.")
            )
    if not report.written:
        raise click.ClickException(
            f"{report.diff.changed_share:.2%} of untouched decisions changed, which is over "
            f"--max-changed, so {output} was not written"
        )


def _show_reread(sentences: list["Reread"]) -> None:
    if not sentences:
        return
    say(f"\nLogged sentences that are now understood differently: {len(sentences):,}", bold=True)
    for sentence in sentences[:_SENTENCES_SHOWN]:
        say(f"  {sentence.count:>5,} × {sentence.text}")
        say(f"          {sentence.before} → {sentence.after}")
    if sentences[_SENTENCES_SHOWN:]:
        say("  --json lists them all.")
