"""budwood eval"""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from budwood.cli import options, users
from budwood.cli.log_report import show_unknown
from budwood.cli.terminal import progress, say, say_json

if TYPE_CHECKING:
    from budwood.runtime.model.model import Model


@click.command()
@click.argument("model", type=options.PATH)
@options.logs
@click.option("--utterances", type=options.PATH, help="Labelled sentences, as JSON Lines.")
@users.user_options
@click.option(
    "--rewards",
    type=click.Choice(["pydial", "wang", "companion"]),
    default="pydial",
    show_default=True,
    help="The rewards and turn limit of a published benchmark.",
)
@options.seed
@options.as_json
def command(
    model: Path,
    logs: Path | None,
    utterances: Path | None,
    user: Path | None,
    dialogues: int,
    error_rate: float | None,
    profile: str,
    words: bool,
    rewards: str,
    seed: int,
    as_json: bool,
) -> None:
    """Measure a model: with simulated users, on logs, or on labelled sentences.

    \b
    Examples:
      budwood eval v1.bud --user v2.dm --error-rate 0.1
      budwood eval bot.bud --logs held_out.jsonl
    """
    if logs and utterances:
        raise click.UsageError("give only one of --logs and --utterances")
    if logs or utterances:
        users.refuse_options(users.NAMES, "--logs" if logs else "--utterances")
    from budwood.runtime.model.bud import load_model

    if logs:
        return _on_logs(load_model(model), logs, seed, as_json)
    if utterances:
        return _on_utterances(load_model(model), utterances, as_json)
    from budwood.compiler.build import compile_file
    from budwood.runtime.evaluation.users import evaluate_users
    from budwood.runtime.simulation.habits import PROFILES
    from budwood.runtime.simulation.rewards import PRESETS

    error_rate = users.error_rate_or_default(error_rate, words)
    with progress() as show:
        report = evaluate_users(
            load_model(model),
            compile_file(user) if user else None,
            dialogues=dialogues,
            error_rate=error_rate,
            rewards=PRESETS[rewards],
            profile=PROFILES[profile],
            words=words,
            seed=seed,
            progress=show,
        )
    return say_json(asdict(report)) if as_json else users.show_users(report, error_rate)


def _on_logs(model: "Model", logs: Path, seed: int, as_json: bool) -> None:
    from budwood.runtime.evaluation.accuracy import evaluate_logs

    report = evaluate_logs(model, logs, seed=seed)
    if as_json:
        say_json(asdict(report))
        return
    say(f"Accuracy {report.accuracy:.3f} on {report.turns:,} turns", bold=True)
    if report.confusions:
        say("Commonest differences (logged → the model's):")
    for logged, decided, count in report.confusions:
        say(f"  {count:>5,}  {logged} → {decided}")
    show_unknown(report.unknown_acts, report.unknown_actions, report.unmatched_replies)


def _on_utterances(model: "Model", utterances: Path, as_json: bool) -> None:
    from budwood.cli.understanding_report import show
    from budwood.runtime.evaluation.understanding import evaluate_utterances

    report = evaluate_utterances(model, utterances)
    if as_json:
        say_json(asdict(report))
    else:
        show(report)
