"""budwood learn"""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from budwood.cli import options
from budwood.cli.terminal import progress, say_json
from budwood.cli.users import refuse_options
from budwood.dsl.errors import BudwoodError
from budwood.runtime.learning.companion.scheme import Learner, Scheme, Strategy, When

if TYPE_CHECKING:
    from budwood.runtime.learning.companion.learn import Learned

_PERSONS_BUDGET, _PAPERS_BUDGET = 50, 1000
_SIMULATED = (
    "user",
    "dialogues",
    "error_rate",
    "feedback",
    "runs",
    "cluster",
    "checkpoint",
    "plot",
)
_OF_SCHEMES = ("strategy", "learner", "heuristic", "alpha", "budget", "taught_dialogues", "pools")


@click.command()
@click.argument("source", metavar="MODEL|BOT.dm", type=options.PATH)
@options.output
@click.option(
    "--teacher",
    type=click.Choice(["rules", "model", "human", "none"]),
    help="[default: the model, or a .dm file's rules]",
)
@options.logs
@click.option("--user", type=options.PATH, metavar="BOT.dm", help="Make the users from this file.")
@click.option("--dialogues", type=click.IntRange(1, 10**8), default=2000, show_default=True)
@click.option("--error-rate", type=click.FloatRange(0, 1), default=0.15, show_default=True)
@click.option(
    "--feedback",
    type=click.FloatRange(0, 1),
    default=1.0,
    help="The share of users who report the outcome.  [default: all]",
)
@click.option(
    "--strategy",
    type=click.Choice([name for name in get_args(Strategy) if name != "none"]),
    multiple=True,
    help="How the teacher takes part. Repeat it to compare.  [default: guided]",
)
@click.option(
    "--heuristic",
    type=click.Choice(get_args(When)),
    multiple=True,
    help="When to ask a person, or the teacher of ca, ea or eapc. Repeatable.  [default: early]",
)
@click.option(
    "--budget",
    type=click.IntRange(0),
    help=f"The most answers.  [default: {_PAPERS_BUDGET}, or {_PERSONS_BUDGET} of a person]",
)
@click.option("--learner", type=click.Choice(get_args(Learner)), help="[default: the strategy's]")
@click.option("--alpha", type=float, default=Scheme.alpha, show_default=True, help="Of fpt.")
@click.option(
    "--taught-dialogues", type=click.IntRange(0), help="Of ca, ea, eapc: then stop asking."
)
@click.option("--pools", type=click.IntRange(1, 2), default=2, show_default=True, help="Of aad.")
@click.option("--learning-rate", type=click.FloatRange(0, min_open=True))
@click.option(
    "--runs", type=click.IntRange(1, 1000), default=1, help="Try so many seeds, and keep the best."
)
@click.option("--cluster", metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
@click.option("--checkpoint", type=options.PATH, help="Save progress here, and resume from it.")
@click.option("--plot", type=options.PATH, help="Draw the learning curves: .png, .svg or .pdf.")
@click.option("--no-advice", is_flag=True, help="Do not look for `advise` lines to propose.")
@options.seed
@options.as_json
def command(source: Path, output: Path, as_json: bool, **given: Any) -> None:
    """Go on learning, beside a teacher that keeps users safe.

    The student learns from logs that have `success`, or else from simulated users. It is written
    only if it is measurably no worse than the model; otherwise the exit status is 1.

    \b
    Example:
      budwood learn v1.bud --dialogues 2000 --error-rate 0.3 -o v2.bud
    """
    if given["logs"]:
        refuse_options((*_SIMULATED, *_OF_SCHEMES), "--logs")
        if given["teacher"] in ("human", "none"):
            raise click.UsageError("with --logs, the teacher is the rules or the model")
        learned = _from_logs(source, output, given)
    else:
        learned = _from_users(source, output, _schemes(given), given)
    from budwood.cli import learn_report

    if as_json:
        say_json(learn_report.to_json(learned))
    else:
        learn_report.show(learned, output)
    if given["plot"]:
        learn_report.plot(learned, given["plot"])
    if not learned.written:
        raise click.ClickException(
            f"the student is not promoted, since it may be worse. The current model stays, and "
            f"{output} was not written."
        )


def _schemes(given: dict[str, Any]) -> list[Scheme]:
    """Each strategy with each heuristic. An option that none of them reads is a mistake."""
    is_human = given["teacher"] == "human"
    strategies: Sequence[Strategy] = given["strategy"] or ("guided",)
    if given["teacher"] == "none":
        refuse_options(["strategy"], "--teacher none")
        strategies = ("none",)
    settings = {
        name: given[name] for name in ("alpha", "taught_dialogues", "pools", "learning_rate")
    }
    schemes: list[Scheme] = []
    try:
        for strategy in dict.fromkeys(strategies):
            asks = is_human or Scheme(strategy).is_budgeted
            for heuristic in dict.fromkeys((asks and given["heuristic"]) or ["early"]):
                schemes.append(Scheme(strategy, given["learner"], heuristic, **settings))
    except BudwoodError as error:
        raise click.UsageError(str(error)) from error
    is_budgeted = any(scheme.is_budgeted for scheme in schemes)
    unread = {
        "heuristic": not (is_human or is_budgeted),
        "budget": not (is_human or is_budgeted),
        "taught_dialogues": not is_budgeted,
        "pools": "aad" not in strategies,
    }
    refuse_options([name for name in unread if unread[name]], f"the scheme `{schemes[0]}`")
    return schemes


def _from_logs(source: Path, output: Path, given: dict[str, Any]) -> "Learned":
    from budwood.runtime.learning.companion.learn import learn_from_logs

    passed = {name: given[name] for name in ("teacher", "learning_rate", "seed")}
    with progress() as show:
        return learn_from_logs(source, output, given["logs"], progress=show, **passed)


def _from_users(
    source: Path, output: Path, schemes: Sequence[Scheme], given: dict[str, Any]
) -> "Learned":
    from budwood.cli.learn_teacher import TerminalTeacher
    from budwood.runtime.evaluation.plots import blank_figure
    from budwood.runtime.learning.companion.learn import learn
    from budwood.runtime.learning.companion.parallel import dask_cluster
    from budwood.runtime.model.progress import no_progress

    if given["plot"]:
        blank_figure(given["plot"])
    teacher, seed, budget = given["teacher"], given["seed"], given["budget"]
    is_human = teacher == "human"
    usual_budget = _PERSONS_BUDGET if is_human else _PAPERS_BUDGET
    passed = ("user", "dialogues", "error_rate", "feedback", "checkpoint")
    with (
        dask_cluster(given["cluster"]) if given["cluster"] else nullcontext() as executor,
        nullcontext(no_progress) if is_human else progress() as show,
    ):
        return learn(
            source,
            output,
            teacher=teacher if teacher in ("rules", "model") else None,
            schemes=schemes,
            budget=usual_budget if budget is None else budget,
            ask=TerminalTeacher() if is_human else None,
            seeds=range(seed, seed + given["runs"]),
            executor=executor,
            advise=not given["no_advice"],
            progress=show,
            **{name: given[name] for name in passed},
        )
