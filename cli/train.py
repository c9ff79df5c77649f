"""budwood train"""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from budwood.cli import options
from budwood.cli.log_report import show_undeclared, show_unknown
from budwood.cli.terminal import progress, say, say_json
from budwood.cli.users import refuse_options, show_users

if TYPE_CHECKING:
    from budwood.runtime.learning.train import LogsReport


@click.command()
@click.argument("bot", type=options.PATH)
@options.output
@options.logs
@click.option("--network", type=click.Choice(["gru", "q"]), default="gru", show_default=True)
@click.option(
    "--method",
    type=click.Choice(["improve", "imitate", "reinforce"]),
    default="improve",
    show_default=True,
    help="Without logs: imitate the advice and then improve on it by reinforcement; only imitate "
    "it, which takes seconds; or reinforce from scratch, as Wang et al. (2018) did.",
)
@click.option(
    "--dialogues",
    type=click.IntRange(1),
    help="The most dialogues to simulate.  [default: until it stops improving]",
)
@click.option("--embeddings", help="A sentence-embedding model, by hub name or folder.")
@options.seed
@options.as_json
def command(
    bot: Path,
    output: Path,
    logs: Path | None,
    network: Literal["gru", "q"],
    method: Literal["improve", "imitate", "reinforce"],
    dialogues: int | None,
    embeddings: str | None,
    seed: int,
    as_json: bool,
) -> None:
    """Train a first model: from logs if there are any, or else with simulated users.

    Given a model instead of a .dm file, refine it by reinforcement. That may change any decision
    about how to search, so check the result with `budwood diff`.

    \b
    Examples:
      budwood train bot.dm -o bot.bud
      budwood train bot.dm --logs logs.jsonl -o bot.bud
      budwood train extended.bud -o refined.bud
    """
    if is_model := bot.suffix.lower() == ".bud":
        refuse_options(["logs", "network", "method", "embeddings"], "a model to refine")
    if logs:
        refuse_options(["method", "dialogues"], "--logs")
    from budwood.runtime.learning.train import LogsReport, PracticeReport, refine_file, train

    report: LogsReport | PracticeReport
    with progress() as show:
        if is_model:
            report = refine_file(bot, output, dialogues=dialogues, seed=seed, progress=show)
        else:
            report = train(
                bot,
                output,
                logs=logs,
                network=network,
                method=method,
                dialogues=dialogues,
                embeddings=embeddings,
                seed=seed,
                progress=show,
            )
    if as_json:
        say_json(asdict(report))
        return
    if isinstance(report, LogsReport):
        _show_logs(report)
    else:
        say(f"Practised in {report.dialogues:,} simulated dialogues.")
        show_users(report.test, report.error_rate)
        if before := report.before:
            say(f"Before, its success was {before.success:.3f} and its reward {before.reward:.2f}.")
    show_undeclared(report.undeclared_labels)
    say(f"Wrote {output}.")


def _show_logs(report: "LogsReport") -> None:
    say(f"Learned from {report.turns:,} turns in {report.conversations:,} conversations.")
    if report.guarded_turns:
        say(f"Left out {report.guarded_turns:,} turns in which a guard forbids the logged action.")
    show_unknown(report.unknown_acts, report.unknown_actions, report.unmatched_replies)
