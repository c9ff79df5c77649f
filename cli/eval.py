"""budwood eval"""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from budwood.cli import options
from budwood.cli.log_report import show_unknown
from budwood.cli.terminal import say, say_json

if TYPE_CHECKING:
    from budwood.runtime.model.model import Model


@click.command()
@click.argument("model", type=options.PATH)
@options.logs
@click.option("--utterances", type=options.PATH, help="Labelled sentences, as JSON Lines.")
@options.seed
@options.as_json
def command(
    model: Path, logs: Path | None, utterances: Path | None, seed: int, as_json: bool
) -> None:
    """Measure a model: its decisions on logs, or its understanding of labelled sentences.

    \b
    Example:
      budwood eval bot.bud --logs held_out.jsonl
    """
    if logs and utterances:
        raise click.UsageError("give only one of --logs and --utterances")
    from budwood.runtime.model.bud import load_model

    if logs:
        _on_logs(load_model(model), logs, seed, as_json)
    elif utterances:
        _on_utterances(load_model(model), utterances, as_json)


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
