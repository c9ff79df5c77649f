"""Printing what `learn` found."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from budwood.cli.terminal import say
from budwood.runtime.evaluation.plots import Curves, plot_curves
from budwood.runtime.learning.companion.learn import MARGIN, Learned, RunReport
from budwood.runtime.learning.companion.proposals import Review


def to_json(learned: Learned) -> dict[str, Any]:
    verdict = learned.verdict
    return _figures(learned.best) | {
        "promoted": verdict.promoted,
        "written": learned.written,
        "student_success": verdict.student,
        "current_success": verdict.current,
        "evidence": verdict.evidence,
        "review": learned.review and asdict(learned.review),
        "runs": list(map(_figures, learned.runs)),
    }


def show(learned: Learned, output: Path) -> None:
    if len(learned.runs) > 1:
        say(f"{'':<18}{'seed':>6}{'final':>8}{'worst':>8}{'risk':>8}{'hitting time':>14}")
        for run in learned.runs:
            figures = f"{_or(run.final_success):>8}{_or(run.worst_window):>8}"
            times = f"{_or(run.risk_index, 1):>8}{_or(run.hitting_time, 0):>14}"
            say(f"{run.scheme:<18}{run.seed:>6}{figures}{times}")
        say()
    _show_run(learned.best)
    if learned.review:
        _show_review(learned.review)
    say()
    for sentence in learned.verdict.evidence:
        say(sentence)
    if learned.written:
        caveat = "" if learned.verdict.promoted else " It may be worse than the rules."
        say(f"Wrote {output}.{caveat}", bold=True)


def plot(learned: Learned, path: Path) -> None:
    schemes: dict[str, list[Curves]] = {}
    for run in learned.runs:
        schemes.setdefault(run.scheme, []).append(Curves(run.outcomes, run.tests))
    plot_curves(path, schemes, learned.best.teacher_success)


def _figures(run: RunReport) -> dict[str, Any]:
    return {name: value for name, value in vars(run).items() if name != "outcomes"}


def _show_run(run: RunReport) -> None:
    if run.final_success is None:
        say(f"Read {run.dialogues:,} conversations; success in them is {run.teacher_success:.3f}.")
        return
    say(f"{run.dialogues:,} simulated dialogues ({run.scheme}, seed {run.seed})", bold=True)
    say(f"{'':<36}{'users met':>10}{'teacher':>10}")
    for title, own, teachers in (
        ("Success (users: the last quarter)", run.final_success, run.teacher_success),
        ("Worst 250 dialogues", run.worst_window, run.teacher_worst_window),
    ):
        say(f"  {title:<34}{_or(own):>10}{_or(teachers):>10}")
    low, high = run.teacher_success - MARGIN, run.teacher_success + MARGIN
    say(f"  {f'Risk index, below {low:.2f}':<34}{_or(run.risk_index, 1):>10}")
    if high < 1:
        say(f"  {f'Hitting time, to {high:.2f}':<34}{_or(run.hitting_time, 0):>10}")
        say(f"  {'First test at that level':<34}{_or(run.first_crossing, 0):>10}")
    if run.questions:
        say(f"  {'Questions answered':<34}{run.questions:>10,}")


def _show_review(review: Review) -> None:
    say(f"\nThe student departs from the rules in {review.disagreement:.0%} of its turns.")
    for each in review.commonest:
        say(f"  {each.share:>6.1%}  {each.rules} → {each.student}")
    if not review.suggestions:
        say("No `advise` line was found that improves on the rules.")
        return
    say("Put first among the advice, in this order, these gain success (± one standard error):")
    for suggestion in review.suggestions:
        say(f"{suggestion.line}    # {suggestion.gain:+.3f} ± {suggestion.error:.3f}")


def _or(figure: float | None, digits: int = 3) -> str:
    return "-" if figure is None else f"{figure:,.{digits}f}"
