"""budwood chat"""

from pathlib import Path

import click

from budwood.cli import calls, options


@click.command()
@click.argument("model", type=options.PATH)
@click.argument("bot", type=options.PATH, required=False, metavar="[BOT.dm]")
@calls.option
@click.option("--explain", is_flag=True, help="Show what was heard, and why the bot answered so.")
@click.option(
    "--watch",
    is_flag=True,
    help="Extend the model whenever BOT.dm is saved. It defaults to MODEL's name with .dm.",
)
@click.option("-o", "--output", type=options.PATH, help="With --watch, write each new model here.")
def command(
    model: Path,
    bot: Path | None,
    calls: str | None,
    explain: bool,
    watch: bool,
    output: Path | None,
) -> None:
    """Talk to a model in the terminal.

    Type words, or acts after a slash: /confirm(area="north"). /save keeps the conversation as a
    `test` block, and /help lists the other commands.

    \b
    Examples:
      budwood chat bot.bud --explain
      budwood chat bot.bud --watch bot.dm --calls app
    """
    if (bot or output) and not watch:
        raise click.UsageError("BOT.dm and --output go with --watch")
    from budwood.cli.calls import load_calls
    from budwood.cli.chat_terminal import Terminal
    from budwood.runtime.evaluation.scripts_trial import Trial
    from budwood.runtime.model.bud import load_model

    trial = Trial(load_model(model), None if calls is None else load_calls(calls))
    if not watch:
        Terminal(trial, explain=explain).run()
        return
    from budwood.cli.chat_watch import WatchingTerminal

    WatchingTerminal(trial, model, bot or model.with_suffix(".dm"), output, explain=explain).run()
