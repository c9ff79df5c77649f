"""`budwood lsp`."""

import click

from budwood.dsl.errors import needs_extra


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
    with needs_extra("lsp"):
        from budwood.cli.language_server.server import serve

    serve()
