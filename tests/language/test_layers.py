"""Extending a parser leaves every parse alone, scores included, unless it hears something new."""

import json
import sys

import numpy as np
import pytest

from budwood.runtime.model.acts import Act, Hypothesis

BASE = """domain shop
slot colour informable requestable one of "red", "green", "blue"
slot phone requestable
intent hello, bye, inform, request, affirm, negate
intent ask_hours: "when are you open", "what are your opening hours"
"""
OLD_TALK = [
    "hello",
    "a red one please",
    "yes, green",
    "no",
    "what is the phone and the colour",
    "when are you open on sunday",
    "I don't mind",
    "greeen",
    "tell me a joke",
    "thanks, bye",
]
# What each extension adds, a sentence that needs it, and what that then means.
STEPS = [
    ("intent confirm", "is it blue?", "confirm(colour=blue)"),
    ("slot postcode requestable", "what's the zip code", "request(postcode)"),
    ('synonym "red": "crimson"', "crimson", "inform(colour=red)"),
    ('intent refund: "I want my money back"', "can I get my money back", "refund"),
    ('slot colour called "colour", "shade"', "which shade is it", "request(colour)"),
    ("intent deny", "not green", "deny(colour=green)"),
    ("slot size is number", "size 12", "inform(size=12)"),
    ('slot fabric requestable called "fabric"', "what is the fabric", "request(fabric)"),
    ('intent ask_hours: "do you shut for lunch"', "do you shut for lunch?", "ask_hours"),
    ('synonym "blue": "navy"', "I'd like navy", "inform(colour=blue)"),
]


@pytest.fixture(scope="module")
def shop(learner, tmp_path_factory):
    return learner(tmp_path_factory.mktemp("shop"), BASE)


def parses(learner, texts):
    return [learner.parser.parse(text, asked=asked) for text in texts for asked in (None, "colour")]


def test_a_chain_of_ten_extensions(shop):
    old, talk = shop, list(OLD_TALK)
    for line, text, acts in STEPS:
        new = old.extended(f"{old.source}{line}\n")
        assert old.best(text) != acts == new.best(text)
        assert parses(new, talk) == parses(old, talk), line
        assert [each for each in (*talk, text) if new.parser.hears_new(each)] == [text]
        old = new
        talk.append(text)


def test_what_needs_no_fitting_does_none(shop, monkeypatch):
    monkeypatch.setitem(sys.modules, "budwood.runtime.language.course", None)
    same = shop.extended(f'{BASE}action hello: "Welcome!"\n')
    assert same.part.data == shop.part.data
    assert not same.parser.hears_new("a red one")
    wider = shop.extended(f"{BASE}intent confirm\nslot postcode requestable\n")
    assert wider.best("is it red?") == "confirm(colour=red)"


def test_renames_keep_the_scores(shop):
    source = BASE.replace("slot colour", 'slot hue was colour called "colour"')
    renamed = shop.extended(source.replace("intent ask_hours", "intent hours was ask_hours"))
    assert len(renamed.part.data["layers"]) == 1
    renamed = renamed.extended(f"{renamed.source}intent confirm\n")
    for text, act in [("a red one", Act("inform", "hue", "red")), ("opening hours", Act("hours"))]:
        assert renamed.parser.parse(text)[0] == Hypothesis([act], shop.parser.parse(text)[0].score)
    assert renamed.best("I don't mind", "hue") == "inform(hue=dontcare)"


def test_dropped_acts_go_without_renormalising(shop):
    smaller = shop.extended(BASE.replace("slot phone requestable\n", "").replace("hello, ", ""))
    for text, acts in [("hello", [Act("null")]), (OLD_TALK[4], [Act("request", "colour")])]:
        before, after = shop.parser.parse(text), smaller.parser.parse(text)
        assert after[0].acts == acts
        assert [each.score for each in after] == [each.score for each in before]
    assert smaller.extended(BASE).best("hello, what is the phone") == "hello request(phone)"


def test_a_synonym_that_is_taken_out_is_forgotten(shop):
    wider = shop.extended(f'{BASE}synonym "red": "crimson"\n')
    assert parses(wider.extended(BASE), ["crimson"]) == parses(shop, ["crimson"])


def test_new_utterances_are_new_once(shop):
    line = {"text": "is anybody in the shop after dark", "acts": [{"intent": "ask_hours"}]}
    (shop.folder / "more.jsonl").write_text(json.dumps(line))
    taught = shop.extended(f'{BASE}utterances "more.jsonl"\n')
    assert shop.best(line["text"]) != "ask_hours" == taught.best(line["text"])
    assert parses(taught, OLD_TALK) == parses(shop, OLD_TALK)
    assert line["text"] not in json.dumps(taught.part.data)
    assert len(taught.extended(taught.source).part.data["layers"]) == 2


def test_a_rule_that_names_an_old_value_adds_nothing_to_hear(hotel):
    ruled = hotel.extended(f'{hotel.source}if user inform(style = "thai") then reqmore\n')
    assert not ruled.parser.hears_new("thai decor")


def test_dropping_a_column_leaves_other_talk_alone(hotel):
    lines = [line for line in hotel.source.splitlines(True) if not line.startswith("slot style")]
    talk = ["a cheap hotel in the north", "I need a zorbish place to unwind", "for 4 at 7", "hi"]
    assert parses(hotel.extended("".join(lines)), talk) == parses(hotel, talk)


def test_an_intent_without_values_keeps_the_tagger(hotel):
    wider = hotel.extended(f'{hotel.source}intent ask_pets: "can I bring my dog"\n')
    assert np.array_equal(wider.part.arrays["1.token"][1:], hotel.part.arrays["0.token"])
    assert wider.best("can I bring my dog Zorbish") == "ask_pets"
    # Later layers read old talk with it.
    wider = wider.extended(f"{wider.source}intent confirm\n")
    assert wider.best("is it zorbish style?") == "confirm(style=zorbish)"


def test_an_intent_with_a_value_teaches_the_tagger(hotel):
    wider = hotel.extended(
        f'{hotel.source}intent page: "put out a call for {{guest}} in the lobby"\n'
    )
    assert wider.best("put out a call for Okonkwo in the lobby") == "inform(guest=Okonkwo) page"
