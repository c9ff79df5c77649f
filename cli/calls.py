"""`--calls MODULE:NAME`: the application's functions, named on the command line."""

import sys
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from budwood.dsl.errors import BudwoodError

option = click.option(
    "--calls",
    metavar="MODULE:NAME",
    help="The functions that the bot calls: a mapping, an object, or with no NAME a whole module.",
)


def load_calls(spec: str) -> Mapping[str, Any]:
    """The functions that `spec` names, by name. The module may be in the working directory."""
    module, _, name = spec.partition(":")
    if not all(map(str.isidentifier, module.split("."))) or module.endswith(".py"):
        raise BudwoodError(f"--calls takes MODULE:NAME, such as shop.bookings:CALLS, not {spec!r}")
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.insert(0, folder)
    try:
        found: object = import_module(module)
    except Exception as error:  # the user's own code may raise anything
        cause = f"{type(error).__name__}: {error}"
        raise BudwoodError(f"--calls: importing {module} failed with {cause}") from error
    if name:
        if not hasattr(found, name):
            raise BudwoodError(f"--calls: {module} has nothing named {name!r}")
        found = getattr(found, name)
    if isinstance(found, Mapping):
        return found
    if callable(found):
        return {name: found}
    public = (each for each in dir(found) if not each.startswith("_"))
    return {each: member for each in public if callable(member := getattr(found, each, None))}
