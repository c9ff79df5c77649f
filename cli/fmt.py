"""`budwood fmt`."""

from pathlib import Path

import click

from budwood.cli import options
from budwood.cli.terminal import say


@click.command("fmt")
@click.argument("paths", nargs=-1, required=True, type=options.PATH, metavar="FILE...")
@click.option("--check", is_flag=True, help="Change nothing, and fail if a file would change.")
def command(paths: tuple[Path, ...], check: bool) -> None:
    """Rewrite .dm files in the canonical layout, keeping their comments.

    A folder stands for the .dm files in and below it.

    \b
    Example:
      budwood fmt --check bots/
    """
    from budwood.compiler.sources import bot_files
    from budwood.dsl.errors import BudwoodError

    failed = False
    files = [file for given in paths for file in (bot_files(given) if given.is_dir() else [given])]
    for path in files:
        try:
            if format_file(path, write=not check):
                say(f"{path}: {'would be reformatted' if check else 'reformatted'}")
                failed |= check
        except BudwoodError as error:
            say(f"{error}\n", err=True)
            failed = True
    if failed:
        raise SystemExit(1)


def format_file(path: Path, *, write: bool = True) -> bool:
    """Whether the file was out of layout. It keeps its kind of line ending."""
    from budwood.compiler.sources import read_source
    from budwood.dsl.diagnostics import CompileError, Fault, Source, Span
    from budwood.dsl.formatter import format_text
    from budwood.runtime.model.files import write_whole

    try:
        text = read_source(path, Span(Source.of("", path))).text
    except Fault as fault:
        raise CompileError([fault.diagnostic]) from fault
    formatted = format_text(text, path)
    if write and formatted != text:
        ending = "\r\n" if b"\r\n" in path.read_bytes() else "\n"
        with write_whole(path) as file:
            file.write(formatted.replace("\n", ending).encode())
    return formatted != text
