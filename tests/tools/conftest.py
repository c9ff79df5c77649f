import pytest
from small_bots import GUIDE, compile_text, preferring

from budwood.runtime.learning.train import train
from budwood.runtime.model.bud import save_model

BOOKINGS = (
    GUIDE
    + """
slot people is number
intent book_table, ask_parking
action book needs name, people confirms calls reserve returns reference: "Booked: {reference}."
action say_parking: "Parking is free."
action too_many: "That is too many."
action welcome does say_parking, reqmore
if user request(slot) then inform(slot)
if user book_table then book
if user ask_parking then welcome
never book if people > 12
"""
)


@pytest.fixture
def bookings(tmp_path):
    """The path of a model that speaks in acts, with its bot.dm beside it."""
    save_model(preferring(compile_text(tmp_path, BOOKINGS), "offer"), tmp_path / "bot.bud")
    return tmp_path / "bot.bud"


@pytest.fixture(scope="session")
def starter(tmp_path_factory, budwood):
    """A folder with the starter bot, trained."""
    folder = tmp_path_factory.mktemp("starter")
    assert budwood("init", folder).exit_code == 0
    train(folder / "bot.dm", folder / "bot.bud", method="imitate")
    return folder
