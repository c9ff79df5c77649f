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
