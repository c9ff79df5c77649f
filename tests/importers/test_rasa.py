"""A small Rasa 3 project, imported, trained and spoken to."""

import json
import runpy
import shutil
from pathlib import Path

import pytest
from small_bots import actions

from budwood.compiler.build import check_file, compile_file
from budwood.dsl.formatter import format_text
from budwood.runtime import Agent
from budwood.runtime.importers.rasa.project import import_rasa
from budwood.runtime.model.logs import read_turns
from budwood.runtime.model.utterances import read_utterances

CAFE = Path(__file__).with_name("cafe")


@pytest.fixture(scope="module")
def imported(budwood, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cafe")
    result = budwood("import", "rasa", CAFE, "-o", folder, "--json")
    assert result.exit_code == 0, result.output
    return folder, json.loads(result.stdout)


@pytest.fixture(scope="module")
def model(budwood, imported):
    folder, _ = imported
    result = budwood(
        "train", folder / "bot.dm", "--logs", folder / "logs.jsonl", "-o", folder / "v1.bud"
    )
    assert result.exit_code == 0, result.output
    return folder / "v1.bud"


@pytest.fixture
def orders():
    return []


@pytest.fixture
def chat(model, orders):
    calls = {
        "action_place_order": lambda call: orders.append(call.slots) or {"reply": ""},
        "action_points": lambda call: {"reply": "Let me see.", "points": 7},
    }
    return Agent.load(model, calls=calls).start()


def test_the_files_are_formatted_and_free_of_diagnostics(imported):
    folder, _ = imported
    assert check_file(folder / "bot.dm") == []
    for path in folder.glob("*.dm"):
        assert format_text(text := path.read_text(encoding="utf-8")) == text


def test_its_test_stories_pass_and_what_is_left_out_is_counted(budwood, imported, model):
    report = json.loads(budwood("test", model, "--json").stdout)
    assert (report["passed"], report["turns"]) == (4, 4)
    assert imported[1]["counts"]["test turns left out"] == 1


def test_renames_and_losses_are_reported_with_their_lines(imported):
    _, report = imported
    renamed = {"deny": "negate", "ask-points": "ask_points", "user": "user_"}
    assert renamed.items() <= report["renamed"]["intent"].items()
    lines = [
        (CAFE / note["file"]).read_text(encoding="utf-8").splitlines()[note["line"] - 1].strip()
        for note in report["notes"]
    ]
    assert lines == [
        "- regex: postcode",
        "actions: [action_place_order, action_points, validate_order_form]",
        "- text: Only in Slack",
        "- intent: greet",
    ]


def test_a_form_is_filled_in_words_and_submitted_once(chat, orders):
    assert chat.say("I want to order").choices == ["The usual"]
    assert chat.say("The usual").text == "Any note for the barista?"
    assert chat.say("extra hot, no lid").text == "One flat white for £3?"
    assert chat.say("yes").text == "Your flat white is on its way."
    chat.say("yes")
    assert orders == [{"drink": "flat white", "note": "extra hot, no lid", "sure": True}]
    assert chat.say("I want to order").text == "Which drink?"


def test_a_form_ends_in_the_way_that_its_values_call_for(chat, orders):
    chat.hear('order(drink = "tea"), inform(note = "none")')
    assert chat.hear("negate").text == "Nothing was ordered."
    assert orders == []


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        ("affirm", "Any note for the barista?"),
        ("greet", "Any note for the barista?"),
        ("deny", "Stopped."),
    ],
)
def test_checkpoints_and_or_steps_lead_on_from_an_interruption(chat, answer, text):
    chat.say("get me a cuppa")
    assert chat.slots == {"drink": "tea"}
    assert chat.say("hold on a moment").text == "Shall we go on?"
    assert chat.hear(answer).text == text


def test_stories_that_branch_on_a_value_do_so_still(chat):
    assert chat.say("how big is a big one").text == "Large is 400 ml."
    assert chat.hear('inform(size = "small")').text == "Small is 200 ml."


def test_a_custom_action_speaks_and_fills_the_reply_after_it(chat):
    assert chat.hear("ask_points").text == "Let me see. You have 7 points."


def test_retrieval_intents_pick_their_answers(chat):
    assert chat.say("what are your opening hours").text == "Nine to five."
    assert chat.say("do you have wifi").text == "The password is on the wall."


def test_roles_fill_their_own_slots_and_the_network_learns_a_run_of_replies(chat):
    assert chat.say("deliver from York to Hull").text == "Hello 👋 From York to Hull."


def test_a_conditional_response_is_preferred_when_it_holds(chat):
    reply = chat.hear('travel(origin = "York"), inform(destination = "Leeds")')
    assert reply.text.endswith("To our own town, at last.")


def test_text_stays_text_and_a_rule_for_the_start_holds_only_there(chat):
    sentence = r'{braces} and [brackets] "quoted" (a|b) \o/'
    assert chat.say(sentence).text == r'Say "{hi}" [or] (a|b) \n {not a name}'
    assert actions(chat.say(sentence)) == ["utter_default"]


def test_lookup_values_and_synonyms_are_taught(imported):
    folder, _ = imported
    acts = [act for each in read_utterances(folder / "utterances.jsonl") for act in each.acts]
    assert ("drink", "macchiato") in {(act.slot, act.value) for act in acts}
    assert compile_file(folder / "bot.dm").program.synonyms["expresso"] == "espresso"


def test_the_stub_serves_every_call(imported, model):
    calls = runpy.run_path(str(imported[0] / "calls.py"))
    reply = Agent.load(model, calls=calls).start().hear("ask_points")
    assert reply.text == "(action_points is not written yet.) You have <points> points."


def test_test_stories_are_never_trained_on(imported, tmp_path):
    shutil.copytree(CAFE, tmp_path / "cafe", ignore=shutil.ignore_patterns("tests"))
    import_rasa(tmp_path / "cafe", tmp_path / "bot")
    for name in ("logs.jsonl", "utterances.jsonl", "intents.dm", "replies.dm"):
        assert (tmp_path / "bot" / name).read_bytes() == (imported[0] / name).read_bytes()
    assert any(turn.conversation == "pause #3" for turn in read_turns(imported[0] / "logs.jsonl"))


def test_a_later_version_differs_only_where_it_changed_and_extends_the_model(
    budwood, imported, model, tmp_path
):
    shutil.copytree(CAFE, tmp_path / "cafe")
    (tmp_path / "cafe" / "data" / "cake.yml").write_text("""
nlu: [{intent: cake, examples: "- is there any cake"}]
responses: {utter_cake: [text: Carrot cake.]}
rules: [{rule: cake, steps: [intent: cake, action: utter_cake]}]
""")
    import_rasa(tmp_path / "cafe", tmp_path)
    old, new = (
        {line for path in folder.glob("*.dm") for line in path.read_text("utf-8").splitlines()}
        for folder in (imported[0], tmp_path)
    )
    assert old ^ new == {
        'intent cake: "is there any cake"',
        'action utter_cake: "Carrot cake."',
        "if user cake then utter_cake",
    }
    words = ("--logs", imported[0] / "logs.jsonl", "-o", tmp_path / "v2.bud", "--json")
    report = json.loads(budwood("extend", model, tmp_path / "bot.dm", *words).stdout)
    assert report["untouched_changed"] == 0 < report["untouched_turns"]
