import json

import numpy as np
import pytest
from small_bots import GUIDE, actions, compile_text, preferring

from budwood.runtime import Agent, BudwoodError


def agent(folder, text):
    return Agent(preferring(compile_text(folder, text), "offer"))


def test_a_conversation_goes_on_under_a_graft_and_back(restaurant_models):
    old, new = (Agent.load(restaurant_models / f"{name}.bud") for name in ("v1", "v3"))
    chat = old.start()
    chat.hear('inform(food="italian", area="north", pricerange="cheap")')
    moved = new.resume(chat.dump())
    scores = [each.hear("request(phone)").reason.raw_scores for each in (chat, moved)]
    assert np.array_equal(scores[0], scores[1][: len(scores[0])])
    assert "BW2" in moved.hear("request(postcode)").text
    assert actions(moved.hear("book_table, inform(people=2)")) == ["request(time)"]
    back = old.resume(moved.dump())
    assert back.slots == chat.slots
    assert actions(back.hear("request(address)")) == ["inform(address)"]


def test_memory_is_rebuilt_under_an_unrelated_model(restaurant_models):
    old, new = (Agent.load(restaurant_models / f"{name}.bud") for name in ("v1", "v2"))
    chats = new.start(), old.start()
    for chat in chats:
        chat.hear('inform(food="italian")')
        chat.hear('inform(area="north")')
    scores = [c.hear("reqalts").reason.raw_scores for c in (old.resume(chats[0].dump()), chats[1])]
    assert np.array_equal(*scores)


def test_renames_carry_over_in_both_directions_and_drops_are_forgotten(tmp_path):
    old = agent(tmp_path, GUIDE)
    renamed = GUIDE.replace("slot food", "slot cuisine was food")
    new = agent(tmp_path, renamed.replace("slot area informable requestable", ""))
    chat = old.start()
    chat.hear('inform(food="thai", area="south")')
    moved = new.resume(chat.dump())
    assert moved.slots == {"cuisine": "thai"}
    assert moved.hear("hello").actions[0].value == "Orchid"
    assert old.resume(moved.dump()).slots == {"food": "thai"}


def test_a_value_that_the_new_bot_refuses_is_forgotten(tmp_path):
    chat = agent(tmp_path, GUIDE).start()
    chat.hear('inform(food="thai", area="south")')
    closed = agent(tmp_path, GUIDE + 'slot area one of "north", "centre"')
    assert closed.resume(chat.dump()).slots == {"food": "thai"}


@pytest.mark.parametrize("dump", ["", "[]", '{"format": 1}', "{", '{"format": "1"}'])
def test_what_is_not_a_conversation_is_refused(tmp_path, dump):
    with pytest.raises(BudwoodError, match="not a stored conversation"):
        agent(tmp_path, GUIDE).resume(dump)


def test_a_newer_format_is_refused(tmp_path):
    bot = agent(tmp_path, GUIDE)
    with pytest.raises(BudwoodError, match="upgrade"):
        bot.resume(json.dumps(json.loads(bot.start().dump()) | {"format": 2}))
