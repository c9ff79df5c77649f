"""budwood test"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from budwood.cli import calls, options
from budwood.cli.terminal import say, say_json

if TYPE_CHECKING:
    from budwood.runtime.evaluation.scripts import ScriptsReport

_RULES_SHOWN = 10


@click.command()
@click.argument("model", type=options.PATH)
@click.argument("files", type=options.PATH, nargs=-1, metavar="[FILE.dm]...")
@calls.option
@click.option("--junit", type=options.PATH, help="Also write the results as JUnit XML.")
@options.as_json
def command(
    model: Path, files: tuple[Path, ...], calls: str | None, junit: Path | None, as_json: bool
) -> None:
    """Run `test` blocks: those in the files or, with none, those that the model was made with.

    Without --calls, the bot's calls return placeholders such as <reference>.

    \b
    Example:
      budwood test bot.bud bot.dm --junit results.xml
    """
    from budwood.cli.calls import load_calls
    from budwood.runtime.evaluation import scripts_report
    from budwood.runtime.evaluation.scripts import run_tests
    from budwood.runtime.model.files import refuse_overwrite, write_whole

    if junit and junit.suffix == ".dm":
        raise click.UsageError("--junit takes the XML file to write, not a .dm file")
    if junit:
        refuse_overwrite(junit, [model, *files])
    report = run_tests(model, files, calls=None if calls is None else load_calls(calls))
    if junit:
        with write_whole(junit) as file:
            file.write(scripts_report.as_junit(report))
    if as_json:
        say_json(scripts_report.as_json(report))
    else:
        _show(report)
    if report.passed < report.turns:
        raise SystemExit(1)


def _show(report: "ScriptsReport") -> None:
    from budwood.runtime.evaluation.scripts_report import describe_failure

    for result in report.results:
        if result.passed:
            say(f"ok    {result.script.title}", colour="green")
        else:
            say(f"FAIL  {result.script.title} ({result.script.place})", bold=True, colour="red")
            say(f"{describe_failure(result)}\n")
    if report.unreached:
        say("\nRules that no test reaches:")
    for rule in report.unreached[:_RULES_SHOWN]:
        say(f"  {rule.place}: {rule.source}")
    if more := len(report.unreached[_RULES_SHOWN:]):
        say(f"  and {more:,} more; --json lists them all")
    passed = sum(result.passed for result in report.results)
    turns = f"{report.passed:,} of {report.turns:,} turns"
    say(f"\n{passed:,} of {len(report.results):,} tests passed ({turns}).", bold=True)
