from datetime import datetime

import pytest

from budwood.compiler.alignment import Alignment
from budwood.compiler.build import compile_file
from budwood.runtime.language.fitting import extend_parser, fit_parser
from budwood.runtime.language.parser import Parser

NOW = datetime(2027, 1, 6, 10)  # a Wednesday

HOTELS = """name,style,area,price,wifi,phone
Ask,rustic,east,expensive,yes,555 0101
The Gull,italian,north,cheap,no,555 0102
Harbour Lodge,thai,centre,cheap,yes,555 0103
Otto Brandt,modern,west,expensive,no,555 0104
"""

HOTEL_BOT = """domain hotel
entities hotels from "hotels.csv" key name
slot name informable requestable
slot style informable requestable called "style", "decor"
slot area informable requestable called "area", "part of town"
slot price informable requestable called "price range", "price"
slot wifi informable requestable is flag
slot phone requestable called "phone number"
slot origin one of "Leeds", "York", "Hull"
slot destination one of "Leeds", "York", "Hull"
slot people is number called "number of people", "people"
slot time is time
slot day is date
slot guest called "surname"
synonym "centre": "downtown"
intent hello, bye, thankyou, inform, request, affirm, negate, deny, reqalts, cancel
intent request(phone): "how do I ring them"
intent book_room: "(book|reserve) a room [for {people}] [on {day}]"
intent ask_parking: "is there any parking", "where can I leave the car"
intent earnings(origin = "Hull"): "show the takings up on the Humber"
"""


class Learner:
    """A bot in a folder, and its parser."""

    def __init__(self, folder, source, part=None):
        (folder / "bot.dm").write_text(source, "utf-8")
        self.folder, self.source = folder, source
        self.bot = compile_file(folder / "bot.dm")
        self.part = part(self.bot) if part else fit_parser(self.bot, seed=0)
        self.parser = Parser(self.part, self.bot.program, self.bot.table)

    def best(self, text, asked=None):
        """The acts of the best hypothesis, sorted, in the notation of rules."""
        acts = self.parser.parse(text, asked=asked, now=NOW)[0].acts
        return " ".join(sorted(str(act).replace(" = ", "=").replace('"', "") for act in acts))

    def extended(self, source):
        def part(bot):
            return extend_parser(self.part, Alignment(self.bot.program, bot.program), bot, seed=0)

        return Learner(self.folder, source, part)


@pytest.fixture(scope="session")
def learner():
    return Learner


@pytest.fixture(scope="session")
def hotel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hotel")
    (folder / "hotels.csv").write_text(HOTELS)
    return Learner(folder, HOTEL_BOT)
