"""Writing to a terminal. Whatever users typed is shown as text, never run as markup or escapes."""

import json
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def visible(text: str) -> str:
    """Spell out the control characters that a terminal would act on."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def say(
    text: str = "", *, bold: bool = False, colour: str | None = None, err: bool = False
) -> None:
    click.secho(visible(text), bold=bold or None, fg=colour, err=err)


def say_json(report: object) -> None:
    click.echo(json.dumps(report, indent=2))


@contextmanager
def progress() -> Iterator[Callable[[str, float], None]]:
    """A callback that takes a stage and the share of it done, and draws a bar on a terminal."""
    if not sys.stderr.isatty():
        yield lambda stage, share: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=1.0)
        yield lambda stage, share: bar.update(task, description=stage, completed=share)
