import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from budwood.compiler.table import Table
from budwood.runtime.language.parser import Parser
from budwood.runtime.language.phrasing import Phraser
from budwood.runtime.model.acts import Act


@pytest.mark.parametrize(
    ("text", "asked", "acts"),
    [
        ("a CHEAP hotel downtown, please", None, "inform(area=centre) inform(price=cheap)"),
        ("thai style", None, "inform(style=thai)"),
        ("itallian", None, "inform(style=italian)"),
        ("somewhere in the northern part of town", None, "inform(area=north)"),
        ("I want baroque decor", None, "inform(style=baroque)"),
        ("baroque", "style", "inform(style=baroque)"),
        ("not thai", None, "deny(style=thai)"),
        ("I don't want anything expensive", None, "deny(price=expensive)"),
        ("not the north, the west", None, "deny(area=north) inform(area=west)"),
        ("any area but the north", "area", "deny(area=north)"),
        ("any day but friday", "day", "deny(day=2027-01-08)"),
        ("anything except thai or rustic", "style", "deny(style=rustic) deny(style=thai)"),
        ("cheap, apart from the west", None, "deny(area=west) inform(price=cheap)"),
        ("neither thai nor rustic", None, "deny(style=rustic) deny(style=thai)"),
        ("friday doesn't work", "day", "deny(day=2027-01-08)"),
        ("any price but in the north", None, "inform(area=north) inform(price=dontcare)"),
        ("thai or rustic", None, "inform(style=rustic) inform(style=thai)"),
        ("does Harbour Lodge have wifi", None, "inform(name=Harbour Lodge) request(wifi)"),
        ("is the Gull in the west", None, "inform(name=The Gull)"),
        ("Otto", None, "inform(name=Otto Brandt)"),
        ("what is otto's phone number", None, "inform(name=Otto Brandt) request(phone)"),
        ("a cheap one by the harbour", None, "inform(price=cheap)"),
        ("it doesn't need to have wifi", None, "inform(wifi=dontcare)"),
        ("2k", "people", "inform(people=2000)"),
        ("no, the west", None, "inform(area=west) negate"),
        ("how about rustic", None, "inform(style=rustic) reqalts"),
        ("I don't mind", "area", "inform(area=dontcare)"),
        ("I don't mind", None, "inform(dontcare)"),
        ("I don't care about the price", "area", "inform(price=dontcare)"),
        ("I'm looking for a hotel", None, "inform"),
        ("can I ask for the phone number", None, "request(phone)"),
        ("how do I ring them?", None, "request(phone)"),
        ("what's the phone number of the Gull", None, "inform(name=The Gull) request(phone)"),
        ("tell me about Ask", None, "inform(name=Ask)"),
        ("I want Brandt", None, "inform(name=Otto Brandt)"),
        ("one with wifi", None, "inform(wifi=true)"),
        ("without wifi", None, "inform(wifi=false)"),
        ("does it have internet?", None, "request(wifi)"),
        ("thanks, goodbye", None, "bye thankyou"),
        ("I'd like to reserve a room for two", None, "book_room inform(people=2)"),
        ("do they have a car park", None, "ask_parking"),
        ("show me the takings", None, "earnings inform(origin=Hull)"),
        ("for 4 at 7", None, "inform(people=4) inform(time=19:00)"),
        ("yes but for five", None, "affirm inform(people=5)"),
        ("7", "people", "inform(people=7)"),
        ("7", "time", "inform(time=19:00)"),
        ("just one", "people", "inform(people=1)"),
        ("tomorrow", "day", "inform(day=2027-01-07)"),
        ("the time", None, "request(time)"),
        ("it's Okonkwo", "guest", "inform(guest=Okonkwo)"),
        ("my surname is Okonkwo", None, "inform(guest=Okonkwo)"),
        ("Bristol", "origin", "inform(origin=Bristol)"),
        ("from Leeds to York", None, "inform(destination=York) inform(origin=Leeds)"),
    ],
)
def test_understands(hotel, text, asked, acts):
    assert hotel.best(text, asked) == acts


@pytest.mark.parametrize("asked", ["origin", "destination"])
def test_a_value_of_two_slots_fills_only_the_one_asked_for(hotel, asked):
    best = hotel.parser.parse("Leeds", asked=asked)[0]
    assert best.acts == [Act("inform", asked, "Leeds")]
    assert best.score > 0.9


@pytest.mark.parametrize("asked", [None, "area"])
@pytest.mark.parametrize(
    "text",
    [
        "",
        "?!",
        "asdfgh qwrtp",
        "at least",
        "who won the election in 1992",
        "my brother keeps bees on his roof",
        "do I have a sales meeting",
        "is it cheap?",  # the bot has no `confirm`, and this is no wish for something cheap
    ],
)
def test_answers_null(hotel, text, asked):
    assert hotel.best(text, asked) == "null"


def test_a_word_that_holds_a_value_is_not_that_value(hotel):
    for asked in (None, "price"):
        heard = [
            act for each in hotel.parser.parse("inexpensive", asked=asked) for act in each.acts
        ]
        assert Act("inform", "price", "expensive") not in heard


def test_a_misspelling_scores_low_enough_to_be_doubted(hotel):
    assert hotel.parser.parse("itallian")[0].score < 0.8 < hotel.parser.parse("italian")[0].score


@pytest.mark.parametrize(
    ("text", "is_consent"),
    [
        ("yes please", True),
        ("sure, why not", True),
        ("yes but not there", False),
        ("yes no", False),
    ],
)
def test_a_hedged_yes_is_no_consent(hotel, text, is_consent):
    yes = sum(each.score for each in hotel.parser.parse(text) if Act("affirm") in each.acts)
    assert (yes >= 0.8) == is_consent


def test_spans_point_at_the_words_as_written(hotel):
    text = "İ want  THAI decor, Downtown"
    spans = [
        (each.slot, each.value, text[each.start : each.end]) for each in hotel.parser.spans(text)
    ]
    assert spans == [("style", "thai", "THAI"), ("area", "centre", "Downtown")]


def test_rows_swapped_in_need_no_training(hotel):
    columns = hotel.bot.table.columns | {"style": [("Art Déco", "gothic"), None, "thai", "thai"]}
    parser = Parser(hotel.part, hotel.bot.program, Table(columns))
    assert parser.parse("art deco please")[0].acts == [Act("inform", "style", "Art Déco")]
    assert parser.parse("not gothic")[0].acts == [Act("deny", "style", "gothic")]


WORDS = ["not", "thai", "cheap", "7", "at", "may", "yes", "wifi", "Leeds", "half", "to", "-", ","]


@given(
    text=st.text(max_size=60) | st.lists(st.sampled_from(WORDS), max_size=30).map(" ".join),
    asked=st.sampled_from([None, "area", "people", "guest", "wifi", "phone", "no such slot"]),
)
def test_any_text_gives_ordered_probabilities_of_declared_acts(hotel, text, asked):
    hypotheses = hotel.parser.parse(text, asked=asked)
    scores = [each.score for each in hypotheses]
    assert scores == sorted(scores, reverse=True)
    assert scores[-1] > 0
    assert sum(scores) <= 1
    for each in hypotheses:
        assert len(set(each.acts)) == len(each.acts) > 0
        assert {act.intent for act in each.acts} <= {*hotel.bot.program.intents, "null"}


@pytest.mark.parametrize("word", ["thai ", "7 ", "nine hundred ", "a", "1-", "\ud800", "not wifi "])
def test_the_longest_utterance(hotel, word):
    assert hotel.parser.parse(word * (4000 // len(word)), asked="guest")[0].score > 0


def test_threads_share_a_parser(hotel):
    texts = ["cheap thai decor", "book a room for 3", "itallian", "hello"] * 50
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(hotel.parser.parse, texts)) == list(map(hotel.parser.parse, texts))


def test_serving_imports_nothing_that_fits():
    code = "import sys, budwood.runtime.language.parser; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert not {b"sklearn", b"scipy", b"lark", b"rapidfuzz", b"onnxruntime"} & {*modules.split()}


def test_what_the_phraser_says_is_understood(hotel):
    turns = [
        *([Act(name)] for name in ("hello", "bye", "affirm", "negate", "cancel", "ask_parking")),
        [Act("inform", "style", "thai"), Act("inform", "area", "north")],
        [Act("negate"), Act("inform", "price", "cheap")],
        [Act("inform", "price", "dontcare")],
        [Act("inform", "wifi", False)],
        [Act("deny", "style", "rustic")],
        [Act("request", "phone"), Act("request", "area")],
        [Act("book_room"), Act("inform", "people", 3), Act("inform", "day", "2030-02-03")],
    ]
    phraser, rng = Phraser(hotel.bot.program, hotel.bot.table), Random(1)
    for acts in turns:
        texts = [phraser.say(acts, rng) for _ in range(30)]
        assert all(texts)
        right = [set(hotel.parser.parse(text)[0].acts) == set(acts) for text in texts]
        assert sum(right) >= 21, [text for text, ok in zip(texts, right, strict=True) if not ok]


def test_a_task_is_heard_with_values_that_its_phrases_lack(learner, tmp_path):
    garage = learner(
        tmp_path,
        """
slot service one of "tyres", "brakes"
slot screen one of "4K", "HD"
slot time is time
slot cost is number
intent inform, affirm, negate
intent book: "I need an appointment"
action fix needs service, time calls fix
if user book then fix
""",
    )
    heard = garage.best("I need an appointment for tyres at half past two")
    assert heard == "book inform(service=tyres) inform(time=14:30)"
    assert garage.best("4k") == "inform(screen=4K)"


@pytest.mark.parametrize("wish", ["", "cheap but ", "thai, ", "one with wifi but ", "maybe "])
def test_what_is_plainly_turned_down_is_not_also_a_guess(hotel, wish):
    best, *others = hotel.parser.parse(f"{wish}not in the north")
    assert Act("deny", "area", "north") in best.acts
    guesses = [act for each in others for act in each.acts]
    assert best.score < 0.9 or Act("inform", "area", "north") not in guesses
