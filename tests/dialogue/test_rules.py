import pytest
from small_bots import GUIDE, actions, agent_of, heard

WARN = 'action warn: "Careful."\naction park: "Parking is free."\nintent parking\n'


@pytest.mark.parametrize("order", [1, -1])
def test_the_narrower_rule_wins_and_is_named(tmp_path, order):
    rules = ["if user confirm(slot) then inform(slot)", 'if user confirm(area = "south") then warn']
    chat = agent_of(tmp_path, GUIDE + WARN + "\n".join(rules[::order])).start()
    chat.hear('inform(food="thai")')
    reply = chat.hear('confirm(area="south")')
    line = (GUIDE + WARN).count("\n") + 1 + (order == 1)
    assert (actions(reply), reply.explanation) == (["warn"], f"bot.dm:{line}: {rules[1]}")
    assert chat.hear('confirm(area="north")').text == "Yes, the area is north."
    assert chat.hear('confirm(food="italian")').text == "No, the food is thai."


def test_the_network_explains_itself_with_scores(tmp_path):
    reply = agent_of(tmp_path, GUIDE).start().hear('inform(food="thai")')
    assert reply.explanation.startswith("network: offer 0.")
    assert sum(reply.reason.scores.values()) == pytest.approx(1)
    assert {"nomatch", "inform(phone)", "confirm(area)"} <= set(reply.reason.guarded)


def test_a_guard_strikes_out_rules_and_the_network(tmp_path):
    text = GUIDE + 'if user inform(food) then offer\nnever offer if food = "thai"'
    chat = agent_of(tmp_path, text).start()
    assert actions(chat.hear('inform(food="thai")')) == ["reqmore"]
    assert actions(chat.hear('inform(food="italian")')) == ["offer"]


def test_inform_answers_all_that_was_asked_unless_forbidden(tmp_path):
    text = GUIDE + "if user request(slot) then inform(slot)\nnever inform(phone) if turn > 2"
    chat = agent_of(tmp_path, text).start()
    chat.hear('inform(food="thai")')
    asked = "request(area), request(phone)"
    assert actions(chat.hear(asked)) == ["inform(area)", "inform(phone)"]
    assert actions(chat.hear(asked)) == ["inform(area)"]


def test_nothing_is_reported_before_an_offer(tmp_path):
    text = GUIDE + "if user request(slot) then inform(slot)"
    chat = agent_of(tmp_path, text, prefer=["inform(phone)"]).start()
    assert actions(chat.hear("request(phone)")) == ["reqmore"]


def test_alternatives_run_out(tmp_path):
    chat = agent_of(tmp_path, GUIDE + "if user request(slot) then inform(slot)").start()
    assert "Lotus" in chat.hear('inform(food="thai", area="north")').text
    assert "Basil" in chat.hear("reqalts").text
    assert chat.hear("request(phone)").text == "Sorry, I don't know the phone number of Basil."
    assert chat.hear("reqalts").text == "Sorry, there is no other match besides Basil."
    assert "0111" in chat.hear('inform(name="lotus"), request(phone)').text


def test_rules_fire_for_each_act_in_order_with_the_ending_last(tmp_path):
    rules = "if user bye then bye\nif user parking then park, warn\nif user hello then warn"
    reply = agent_of(tmp_path, GUIDE + WARN + rules).start().hear("hello, bye, parking")
    assert (actions(reply), reply.ended) == (["park", "warn", "bye"], True)


def test_a_rule_that_names_no_act_is_the_turn(tmp_path):
    rules = "if turn = 2 then warn\nif user parking then park"
    chat = agent_of(tmp_path, GUIDE + WARN + rules).start()
    assert [actions(chat.hear("parking")) for _ in range(3)] == [["park"], ["warn"], ["park"]]


def test_a_rule_can_open(tmp_path):
    text = GUIDE + WARN + "action welcome does hello, park\nif turn = 0 then welcome"
    assert actions(agent_of(tmp_path, text).start().greeting) == ["hello", "park"]


def test_a_side_question_is_answered_and_the_question_put_once_more(tmp_path):
    text = GUIDE + WARN + "if user parking then park and continue\nif user hello then request(area)"
    chat = agent_of(tmp_path, text).start()
    chat.hear('hello, inform(food="thai")')
    assert actions(chat.hear("parking")) == ["park", "request(area)"]
    assert chat.slots == {"food": "thai"}
    assert actions(chat.hear('parking, inform(area="north")')) == ["park", "offer"]


def test_times_counts_turns_in_a_row(tmp_path):
    chat = agent_of(tmp_path, GUIDE + WARN + "if user null 2 times then warn", prefer=[]).start()
    said = [actions(chat.hear(acts))[0] for acts in ("null", "hello", "null", "null")]
    assert said == ["reqmore", "reqmore", "reqmore", "warn"]


def test_earlier(tmp_path):
    rules = """
if user inform(food = "Thai") and not earlier system warn then warn
if user parking and earlier user inform(food = "thai") then park
"""
    chat = agent_of(tmp_path, GUIDE + WARN + rules).start()
    turns = ["parking", 'inform(food="thai")', 'inform(food="thai")', "parking"]
    assert [actions(chat.hear(acts))[0] for acts in turns] == ["offer", "warn", "offer", "park"]


def test_rules_read_only_the_best_hypothesis(tmp_path):
    chat = agent_of(tmp_path, GUIDE + WARN + "if user parking then park").start()
    assert actions(chat.hear(heard((0.4, "parking"), (0.6, "hello")))) == ["offer"]
    assert actions(chat.hear(heard((0.6, "parking"), (0.4, "hello")))) == ["park"]


def test_variants_take_turns_and_unfillable_ones_are_skipped(tmp_path):
    text = (
        GUIDE + 'action ring: "Ring {phone}.", "Try {phone}."\nif user hello then ring\n'
        'action wave: "Hi from {area}.", "Hi."\nif user affirm then wave'
    )
    chat = agent_of(tmp_path, text, prefer=["offer"]).start()
    assert chat.hear("affirm").text == "Hi."
    assert actions(chat.hear("hello")) == ["offer"]
    assert [chat.hear("hello").text for _ in range(3)] == ["Ring 0111.", "Try 0111.", "Ring 0111."]


def test_values_are_never_read_as_templates(tmp_path):
    rows = 'name,food,area,phone\n"{phone} [b]%s\\1",thai,north,0111\n'
    chat = agent_of(tmp_path, GUIDE + 'action offer: "Try {name}."', rows=rows).start()
    assert chat.hear('inform(food="thai")').text == "Try {phone} [b]%s\\1."
    assert "{details}" in chat.hear(heard((1, "inform", "food", "{details}"))).text
