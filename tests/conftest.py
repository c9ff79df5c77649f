from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from benchmarks.data import BOTS, DATA
from budwood.cli.main import main

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of public corpora."""
    if not DATA.is_dir():
        pytest.skip("the public corpora are absent: set BUDWOOD_CORPORA")
    return DATA


@pytest.fixture(scope="session")
def bots(data):
    """The folder of bots over the Cambridge restaurant table."""
    return BOTS


@pytest.fixture(scope="session")
def budwood():
    """Run a command. An exception that would reach a user as a traceback fails the test."""

    def run(*arguments, stdin=None):
        words = [str(argument) for argument in arguments]
        return CliRunner().invoke(main, words, input=stdin, catch_exceptions=False)

    return run


@pytest.fixture(scope="session")
def restaurant():
    """The folder of the restaurant example: v1.dm, v2.dm, v3.dm and logs.jsonl."""
    return Path(__file__).parents[1] / "examples" / "restaurant"


@pytest.fixture(scope="session")
def restaurant_models(budwood, restaurant, tmp_path_factory):
    """A folder with v1.bud, trained on the example's logs, and its grafts v2.bud and v3.bud."""
    folder, logs = tmp_path_factory.mktemp("models"), ("--logs", restaurant / "logs.jsonl")
    commands = [
        ("train", restaurant / "v1.dm", *logs, "-o", folder / "v1.bud"),
        ("extend", folder / "v1.bud", restaurant / "v2.dm", *logs, "-o", folder / "v2.bud"),
        ("extend", folder / "v2.bud", restaurant / "v3.dm", *logs, "-o", folder / "v3.bud"),
    ]
    for command in commands:
        result = budwood(*command)
        assert result.exit_code == 0, result.output
    return folder
