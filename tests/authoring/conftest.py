from textwrap import dedent

import pytest

from budwood.compiler.build import check_file, compile_file

TABLE = """\
name,area,food,Phone No,stars
Golden Wok,north,chinese,01223 350688,3
Bangkok City,centre,thai,01223 354382,4
"""
BASE = """\
entities restaurants from "restaurants.csv" key name
slot area informable requestable
slot food informable requestable
slot phone requestable column "Phone No"
slot people is number
intent inform, request, confirm, affirm, bye, ask
action a: "A."
action b: "B."
"""


class Folder:
    """A bot's folder, which already holds `restaurants.csv` and `base.dm`."""

    def __init__(self, path):
        self.path = path
        self.write("restaurants.csv", TABLE)
        self.write("base.dm", BASE)

    def write(self, name, text):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(dedent(text).lstrip("\n").encode())
        return path

    def bot(self, text, base=True):
        head = 'include "base.dm"\n' if base else ""
        return self.write("bot.dm", head + dedent(text).lstrip("\n"))

    def compile(self, text, base=True):
        return compile_file(self.bot(text, base)).program

    def check(self, text, base=True):
        return check_file(self.bot(text, base))

    def faults(self, text, base=True):
        """Each diagnostic's code, with the text that it points at."""
        return [(found.code, found.span.text) for found in self.check(text, base)]


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


@pytest.fixture(scope="module")
def shared_folder(tmp_path_factory):
    """For property tests, whose examples take turns in it."""
    return Folder(tmp_path_factory.mktemp("bot"))
