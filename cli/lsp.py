"""`budwood lsp`."""

from importlib.util import find_spec

import click

from budwood.dsl.errors import BudwoodError


@click.command("lsp")
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # editors add this
def command() -> None:
    """Run the language server, on standard input and output. An editor starts it.

    \b
    Example, for Helix's languages.toml:
      [language-server.budwood]
      command = "budwood"
      args = ["lsp"]
    """
    if find_spec("pygls") is None:
        raise BudwoodError("the language server needs an extra: pip install 'budwood[lsp]'")
    from budwood.cli.language_server.server import serve

    serve()
