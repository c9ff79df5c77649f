"""Options that several commands share."""

from pathlib import Path

import click

# Not `exists=True`: a missing file is bad input (status 1), not bad usage (status 2).
PATH = click.Path(path_type=Path)

as_json = click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
seed = click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    show_default=True,
    help="The same seed and inputs give the same result.",
)
output = click.option("-o", "--output", type=PATH, required=True, help="Where to write.")
logs = click.option("--logs", type=PATH, help="Conversations, as JSON Lines.")
max_changed = click.option(
    "--max-changed",
    type=click.FloatRange(0, 1),
    default=1.0,
    metavar="SHARE",
    help="Fail if more than this share of untouched decisions changes.",
)
