"""The entry point. A command's module is imported only when that command runs."""

import atexit
import errno
import gc
import os
from importlib import import_module
from typing import Any

import click

from budwood.cli.terminal import visible
from budwood.dsl.errors import BudwoodError

COMMANDS = (
    "init", "check", "compile", "train", "extend", "diff", "eval", "simulate",
    "test", "chat", "review", "learn", "serve", "import", "fmt", "lsp",
)  # fmt: skip


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = "import_" if cmd_name == "import" else cmd_name
        command: click.Command = import_module(f"budwood.cli.{module}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BudwoodError as error:
            raise click.ClickException(visible(str(error))) from error
        except MemoryError as error:
            raise click.ClickException("there is not enough memory for this job") from error
        except OSError as error:
            if error.filename is None and error.errno != errno.ENOSPC:
                raise
            place = "" if error.filename is None else f"{error.filename}: "
            raise click.ClickException(visible(f"{place}{error.strerror}")) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="budwood")
def main() -> None:
    """Compile, train and extend task-oriented dialogue bots.

    \b
    Example:
      budwood extend v1.bud v2.dm --logs logs.jsonl -o v2.bud
    """
    # The matrices are small: more threads only spin.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    # Collecting every 700 objects would walk all of torch's, again and again.
    gc.set_threshold(50_000, 20, 100)
    atexit.register(gc.freeze)  # and once more at exit, for nothing
