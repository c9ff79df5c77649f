"""The options that set up simulated users, and the report on how a bot did with them."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from budwood.cli import options
from budwood.cli.terminal import say

if TYPE_CHECKING:
    from budwood.runtime.evaluation.users import Interval, UsersReport

NAMES = ("user", "dialogues", "error_rate", "profile", "words", "rewards")


def user_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(
        [
            click.option(
                "--user",
                type=options.PATH,
                metavar="BOT.dm",
                help="Make the users from this file.  [default: the bot itself]",
            ),
            click.option("--dialogues", type=click.IntRange(1), default=1000, show_default=True),
            click.option(
                "--error-rate",
                type=click.FloatRange(0, 1),
                help="The share of turns that are misheard.  [default: 0.15, or 0 with --words]",
            ),
            click.option(
                "--profile",
                type=click.Choice(["ordinary", "terse", "chatty"]),
                default="ordinary",
                show_default=True,
                help="How much users volunteer.",
            ),
            click.option("--words", is_flag=True, help="Users speak in words, through the parser."),
        ]
    ):
        command = option(command)
    return command


def refuse_options(names: Iterable[str], beside: str) -> None:
    """An option that would be ignored is a mistake."""
    context = click.get_current_context()
    for name in names:
        if context.get_parameter_source(name) is not ParameterSource.DEFAULT:
            raise click.UsageError(f"--{name.replace('_', '-')} does not go with {beside}")


def error_rate_or_default(error_rate: float | None, words: bool) -> float:
    """A parser makes errors of its own."""
    from budwood.runtime.simulation.simulator import DEFAULT_ERROR_RATE

    return (0.0 if words else DEFAULT_ERROR_RATE) if error_rate is None else error_rate


def show_users(report: "UsersReport", error_rate: float) -> None:
    say(
        f"With {report.dialogues:,} simulated users, {error_rate:.0%} of whose turns are misheard "
        "(95% intervals):"
    )
    _line("Success", report.success, report.success_interval, 3)
    _line("Turns", report.turns, report.turns_interval, 2)
    _line("Reward", report.reward, report.reward_interval, 2)
    if report.satisfaction is not None and report.satisfaction_interval is not None:
        _line("Satisfaction", report.satisfaction, report.satisfaction_interval, 3)


def _line(name: str, mean: float, interval: "Interval", digits: int) -> None:
    low, high = interval
    say(f"  {name:<13}{mean:>7.{digits}f}  ({low:.{digits}f} to {high:.{digits}f})")
