from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st
from small_bots import GUIDE, actions, agent_of

from budwood.compiler.program import Entities
from budwood.compiler.table import Table
from budwood.runtime import BudwoodError
from budwood.runtime.dialogue.search import Index, satisfies
from budwood.runtime.dialogue.state import Query, State

BOT = GUIDE + "if user request(slot) then inform(slot)"


def row(name, food="welsh"):
    return {"name": name, "food": food, "area": "west", "phone": f"{name}'s phone"}


def test_fresh_rows_replace_the_table(tmp_path):
    chat = agent_of(tmp_path, BOT, entities=[row("Cawl")]).start()
    assert actions(chat.hear('inform(food="thai")')) == ["nomatch"]
    assert "Cawl" in chat.hear('inform(food="Welsh")').text


def test_live_search_runs_when_the_constraints_change(tmp_path):
    searches = []

    def search(constraints):
        searches.append(constraints)
        return [row(f"Place {number}", constraints["food"]) for number in range(3)]

    agent = agent_of(tmp_path, BOT, entities=search)
    chat = agent.start()
    assert "Place 0" in chat.hear('inform(food="welsh", area="dontcare")').text
    chat = agent.resume(chat.dump())
    assert "Place 1" in chat.hear("reqalts").text
    assert "Place 1's phone" in chat.hear("request(phone)").text
    chat.hear('inform(food="thai")')
    assert searches == [{"food": "welsh"}, {"food": "thai"}]


def test_live_search_offers_every_row_in_the_end(tmp_path):
    chat = agent_of(tmp_path, BOT, entities=lambda _: [row(str(n)) for n in range(20)]).start()
    turns = ['inform(food="welsh")', *["reqalts"] * 19]
    assert [chat.hear(acts).actions[0].value for acts in turns] == [str(n) for n in range(20)]
    assert "no other" in chat.hear("reqalts").text


def test_a_failed_search_is_not_a_nomatch_and_is_tried_again(tmp_path):
    answers = iter([None, [row("Cawl")]])
    chat = agent_of(tmp_path, BOT, entities=lambda _: list(next(answers))).start()
    assert actions(chat.hear('inform(food="welsh")')) == ["search_failed"]
    assert actions(chat.hear("affirm")) == ["offer"]


def test_rows_need_a_bot_with_a_table(tmp_path):
    with pytest.raises(BudwoodError, match="no table"):
        agent_of(tmp_path, "domain desk\nintent hello", entities=[])


WORDS = st.sampled_from(["a", "A", "b", "c"])
TEXTS = st.none() | WORDS | st.lists(WORDS, max_size=3).map(tuple)
NUMBERS = st.none() | st.integers(0, 5)
WANTED = {"text": WORDS, "number": st.integers(0, 5) | st.sampled_from(["<3", ">=2", "1..4"])}


@pytest.mark.parametrize("long_table", [1, 50_000])
@given(
    st.lists(st.tuples(TEXTS, NUMBERS), min_size=1),
    st.fixed_dictionaries({}, optional=WANTED),
    st.lists(st.tuples(st.just("text"), WORDS), max_size=1),
)
def test_the_index_agrees_with_a_scan(long_table, cells, constraints, excluded):
    texts, numbers = map(list, zip(*cells, strict=True))
    table = Table({"id": list(map(str, range(len(cells)))), "text": texts, "number": numbers})
    rows = map(table.row, range(len(table)))
    scanned = [r for r in rows if all(satisfies(r[s], v) for s, v in constraints.items())]
    scanned = [r for r in scanned if not any(satisfies(r[s], v) for s, v in excluded)]
    with patch("budwood.runtime.dialogue.search._LONG_TABLE", long_table):
        index = Index(table, Entities("things", "id", "id", {}), WANTED)
    found = index.search(State(), Query(constraints, excluded))
    assert (found.count, found.rows) == (len(scanned), scanned[:1])
    if len(scanned) > 1:
        found = index.search(State(offered=scanned[-1]), Query(constraints, excluded))
        assert found.rows == [scanned[-1], scanned[0]]


def test_alternatives_come_in_the_tables_order_however_far_apart(tmp_path):
    wanted = [5, 4100, 4101, 12_000]
    rows = [row(str(n), "welsh" if n in wanted else "thai") for n in range(12_001)]
    chat = agent_of(tmp_path, BOT, entities=rows).start()
    turns = ['inform(food="welsh")', *["reqalts"] * 3]
    assert [int(chat.hear(acts).actions[0].value) for acts in turns] == wanted


@pytest.mark.parametrize("live", [False, True])
def test_a_denied_value_is_left_out_until_the_user_asks_for_one(tmp_path, live):
    rows = [row("Cawl"), row("Lotus", "thai")]
    chat = agent_of(tmp_path, BOT, entities=(lambda _: rows) if live else rows).start()
    assert "Cawl" in chat.hear('inform(area="west")').text
    assert "Lotus" in chat.hear('deny(food="welsh")').text
    assert actions(chat.hear('deny(food="thai")')) == ["nomatch"]
    assert "Cawl" in chat.hear('inform(food="welsh")').text


def test_nothing_is_on_offer_after_a_nomatch(tmp_path):
    chat = agent_of(tmp_path, BOT).start()
    chat.hear('inform(food="thai")')
    chat.hear('inform(food="welsh")')
    assert "0111" not in chat.hear("request(phone)").text


def test_between_a_name_and_wishes_that_contradict_it_the_newer_stand(tmp_path):
    chat = agent_of(tmp_path, BOT).start()
    chat.hear('inform(food="thai")')
    assert "0444" in chat.hear('inform(name="Roma"), request(phone)').text
    assert "Orchid" in chat.hear('inform(area="south")').text
    assert chat.slots == {"area": "south"}
    assert actions(chat.hear('inform(name="Roma", food="thai")')) == ["nomatch"]


@pytest.mark.parametrize("name", ["Zed", "Nowhere"])
def test_a_name_outside_the_table_does_not_block_later_wishes(tmp_path, name):
    rows = [row("Zed", "greek"), row("Yo", "thai")]

    def search(wanted):
        return [each for each in rows if wanted.items() <= each.items()]

    chat = agent_of(tmp_path, BOT, entities=search).start()
    chat.hear(f'inform(name="{name}")')
    assert "Yo" in chat.hear('inform(food="thai")').text


@pytest.mark.parametrize(
    ("more", "acts", "text"),
    [
        ("", "request(phone)", " The phone number of Roma is 0444."),
        ("", 'confirm(area="north")', " No, the area is centre."),
        ("", "request(food)", ""),
        ("\nnever inform(phone) if not confirmed(food)", "request(phone)", ""),
    ],
)
def test_an_offer_answers_what_was_asked_in_the_same_turn(tmp_path, more, acts, text):
    chat = agent_of(tmp_path, BOT + more).start()
    chat.hear('inform(food="thai")')
    reply = chat.hear(f'inform(food="italian"), {acts}')
    assert (actions(reply), reply.text) == (["offer"], f"How about Roma (food: italian)?{text}")


def test_a_numeric_key_can_be_searched_with_a_bound():
    index = Index(Table({"room": [30, 10, 20]}), Entities("rooms", "room", "room", {}), ["room"])
    assert index.search(State(), Query({"room": "<25"})).count == 2


@pytest.mark.parametrize(
    ("called", "said"),
    [
        ("furnished", "is furnished"),
        ("pet friendly", "is pet friendly"),
        ("is listed", "is listed"),
        ("has parking", "has parking"),
        ("cable", "has cable"),
    ],
)
def test_a_flag_is_something_that_an_entity_is_or_has(tmp_path, called, said):
    source = f"""{GUIDE}slot wifi is flag requestable called "{called}"
if user request(slot) then inform(slot)"""
    chat = agent_of(tmp_path, source).start()
    chat.hear('inform(name = "Lotus")')
    assert chat.hear("request(wifi)").text == f"Yes, Lotus {said}."
