"""Actions that collect slots and then take further steps, and what may interrupt them."""

from types import SimpleNamespace

import pytest
from small_bots import actions, agent_of, compile_text, heard

from budwood.runtime import Act, Refused
from budwood.runtime.dialogue.listening import listen
from budwood.runtime.model.acts import Action

SHOP = """
slot item
slot sure is flag
slot town kept
slot currency default "£"
intent inform, affirm, negate, order, refund, pause, weather, faq
action order_form needs item, sure does thanks, charge, post, receipt, cancelled_order
action refund_form needs item cancels order_form
action thanks: "Thanks."
action charge accepts item calls charge returns total: "Charged."
action post accepts item calls post: "Posted."
action receipt: "{item} came to {currency}{total}."
action cancelled_order: "Not ordered."
action ask_to_go_on waits choices "Go on", "Stop": "Shall we go on?"
action stop cancels order_form: "Stopped."
action forecast needs town calls post: "Sunny in {town}."
action answer if town = "Leeds": "In Leeds, at nine."
action answer: "It depends."
action request(sure) choices "Do it", "Don't": "Sure?"
never thanks, charge, post, receipt if sure = false
never cancelled_order if sure = true
if user order then order_form
if user refund then refund_form
if user pause then ask_to_go_on
if user negate and system ask_to_go_on then stop
if user weather then forecast
if user faq then answer
"""


@pytest.fixture
def calls():
    return []


@pytest.fixture
def chat(tmp_path, calls):
    def record(call):
        calls.append((call.action, call.slots))
        if call.slots.get("item") == "moon":
            raise Refused("We have none.", slot="item")
        if call.slots.get("item") == "bomb":
            raise OSError
        return {"total": 4}

    return agent_of(tmp_path, SHOP, calls={"charge": record, "post": record}).start()


def order(chat, item, answer="affirm"):
    chat.hear("order")
    chat.hear(f'inform(item = "{item}")')
    return chat.hear(answer)


def test_steps_run_in_order_once_the_slots_are_in(chat, calls):
    reply = order(chat, "tea")
    assert reply.text == "Thanks. Charged. Posted. tea came to £4."
    assert calls == [("charge", {"item": "tea"}), ("post", {"item": "tea"})]
    assert chat.slots == {}


def test_a_guard_strikes_out_single_steps(chat, calls):
    assert actions(order(chat, "tea", "negate")) == ["cancelled_order"]
    assert calls == []


def test_a_failed_step_stops_the_rest_and_keeps_the_values(chat):
    assert actions(order(chat, "bomb")) == ["thanks", "failed(charge)"]
    assert chat.slots["item"] == "bomb"


def test_a_refused_step_asks_again(chat, calls):
    assert actions(order(chat, "moon")) == ["thanks", "refused(charge)", "request(item)"]
    assert actions(chat.hear('inform(item = "tea")')) == ["charge"]


def test_an_action_that_waits_holds_back_the_question(chat):
    chat.hear("order")
    reply = chat.hear("pause")
    assert (actions(reply), reply.choices) == (["ask_to_go_on"], ["Go on", "Stop"])
    assert actions(chat.hear("affirm")) == ["request(item)"]
    assert chat.hear('inform(item = "tea")').choices == ["Do it", "Don't"]


def test_cancelling_forgets_what_was_collected(chat):
    chat.hear('order, inform(item = "tea")')
    chat.hear("pause")
    assert actions(chat.hear("negate")) == ["stop"]
    assert chat.slots == {}


def test_a_task_that_cancels_another_takes_over_their_shared_slots(chat):
    chat.hear('order, inform(item = "tea")')
    assert actions(chat.hear("refund")) == ["refund_form"]


def test_a_kept_slot_outlives_its_action_and_picks_a_reply(chat):
    assert chat.hear("faq").text == "It depends."
    chat.hear('weather, inform(town = "Leeds")')
    assert chat.hear("faq").text == "In Leeds, at nine."


@pytest.mark.parametrize(
    ("parsed", "expected"),
    [
        ((0.9, "help"), Act("help")),
        ((0.4, "help"), Act("inform", "note", "the words")),
        ((0.9, "affirm"), Act("inform", "note", "the words")),
        ((0.9, "inform", "note", "words"), Act("inform", "note", "words")),
    ],
)
def test_only_a_clear_interruption_is_no_answer_for_a_verbatim_slot(tmp_path, parsed, expected):
    bot = compile_text(tmp_path, "slot note is verbatim unless help\nintent help, affirm, inform")
    parser = SimpleNamespace(parse=lambda text, **context: heard(parsed))
    (best,) = listen(parser, bot.program, Action("request", "note"), "the words")
    assert list(best.acts) == [expected]
