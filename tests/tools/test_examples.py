import runpy
from functools import cache
from pathlib import Path

import pytest

from budwood.runtime.learning.train import train

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def model_of(tmp_path_factory):
    @cache
    def model_of(example):
        model = tmp_path_factory.mktemp(example) / "bot.bud"
        train(EXAMPLES / example / "bot.dm", model, method="imitate")
        return model

    return model_of


@pytest.mark.parametrize("example", ["helpdesk", "chinese", "embedding"])
def test_an_example_passes_its_tests(example, model_of, budwood):
    result = budwood("test", model_of(example))
    assert result.exit_code == 0, result.stdout


def test_the_help_desk_finds_the_ticket_that_it_opened(model_of, budwood, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES / "helpdesk")
    typed = "my laptop is broken\nNo power.\nyes\nyes\nany news on ticket 77\n1002\n"
    shown = budwood("chat", model_of("helpdesk"), "--calls", "tickets", stdin=typed).stdout
    assert "I have opened ticket 1002." in shown
    assert "There is no ticket 77." in shown
    assert "Ticket 1002 is with an engineer." in shown


def test_the_library_lends_each_book_once(model_of):
    library = runpy.run_path(EXAMPLES / "embedding/library.py")["Library"](model_of("embedding"))
    for member in ("one", "two"):
        assert "Emma" in library.answer(member, "something by Jane Austen")
        assert library.answer(member, "I'll take it") == "Shall I lend you Emma?"
    assert "Emma is yours until" in library.answer("one", "yes")
    assert library.answer("two", "yes") == "Sorry, Emma is not on the shelf."
    assert "Persuasion" in library.answer("three", "something by Jane Austen")
    loans = library.db.execute("SELECT title, member FROM loans")
    assert list(map(tuple, loans)) == [("Emma", "one")]
