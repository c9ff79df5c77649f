import pytest
from hypothesis import given
from hypothesis import strategies as st
from small_bots import GUIDE, actions, agent_of, heard

from budwood.runtime import Act, BudwoodError, Hypothesis


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    text = GUIDE + 'synonym "centre": "downtown"\nslot price is number informable\n'
    return agent_of(tmp_path_factory.mktemp("bot"), text)


def test_a_slot_is_known_once_its_best_value_is_likelier_than_none(agent):
    chat = agent.start()
    chat.hear(heard((0.3, "inform", "food", "thai"), (0.1, "inform", "food", "italian")))
    assert chat.slots == {}
    chat.hear(heard((0.3, "inform", "food", "thai")))
    assert chat.slots == {"food": "thai"}
    assert dict(chat.state.beliefs["food"]) == pytest.approx({"thai": 0.51, "italian": 0.07})


def test_a_later_value_replaces_an_earlier_and_a_denial_removes_it(agent):
    chat = agent.start()
    chat.hear('inform(food="thai")')
    chat.hear('inform(food="italian")')
    assert chat.slots == {"food": "italian"}
    chat.hear('deny(food="thai")')
    assert chat.slots == {"food": "italian"}
    chat.hear('deny(food="italian")')
    assert chat.slots == {}


@pytest.mark.parametrize(("answer", "slots"), [("affirm", {"food": "thai"}), ("negate", {})])
def test_yes_and_no_answer_a_confirmation(tmp_path, answer, slots):
    chat = agent_of(tmp_path, GUIDE, prefer=["confirm(food)"]).start()
    reply = chat.hear(heard((0.4, "inform", "food", "thai")))
    assert (actions(reply), reply.choices) == (["confirm(food)"], ["yes", "no"])
    chat.hear(answer)
    assert chat.slots == slots
    assert chat.state.confirmed == set(slots)


def test_a_bare_value_answers_the_last_question(tmp_path):
    chat = agent_of(tmp_path, GUIDE, prefer=["request(area)"]).start()
    chat.hear('inform("dontcare")')
    assert chat.slots == {}
    chat.hear('inform("dontcare")')
    assert chat.slots == {"area": "dontcare"}


@pytest.mark.parametrize("spelling", ["Centre", " CENTRE ", "downtown", "Ｄowntown"])
def test_values_take_the_tables_spelling(agent, spelling):
    chat = agent.start()
    assert "Roma" in chat.hear(heard((1, "inform", "area", spelling))).text
    assert chat.slots == {"area": "centre"}


@pytest.mark.parametrize(
    ("bound", "name"), [("<30", "Lotus"), (">45", "Roma"), (">=45", "Orchid"), ("25..40", "Basil")]
)
def test_numbers_are_searched_with_bounds(agent, bound, name):
    assert agent.start().hear(heard((1, "inform", "price", bound))).actions[0].value == name


def test_a_value_that_no_row_has_is_kept_and_matches_nothing(agent):
    chat = agent.start()
    assert actions(chat.hear('inform(food="welsh")')) == ["nomatch"]
    assert chat.slots == {"food": "welsh"}


def test_a_closed_slot_refuses_other_values_and_tells_the_choices(tmp_path):
    chat = agent_of(tmp_path, GUIDE + 'slot food one of "thai", "italian"').start()
    chat.hear('inform(food="thai")')
    reply = chat.hear('inform(food="welsh")')
    assert chat.slots == {"food": "thai"}
    assert reply.reason.turn.features["belief.food.top"] == 1
    assert "user.inform.food" not in reply.reason.turn.features
    assert "thai or italian" in reply.text
    assert reply.choices == ["thai", "italian"]


def test_false_and_zero_are_values(tmp_path):
    text = GUIDE + "slot wifi is flag informable\nslot children is number"
    chat = agent_of(tmp_path, text).start()
    assert chat.hear("inform(wifi=false, children=0)").actions[0].value == "Orchid"
    assert chat.slots == {"wifi": False, "children": 0}


def test_unknown_acts_are_not_understood(tmp_path):
    chat = agent_of(tmp_path, GUIDE + "if user null then repeat").start()
    assert actions(chat.hear('inform(colour="red"), sing')) == ["repeat"]


def test_restart_forgets(agent):
    chat = agent.start()
    chat.hear('inform(food="thai")')
    chat.hear("restart")
    assert chat.slots == {}


@pytest.mark.parametrize("score", [-0.1, 1.5, float("nan")])
def test_a_score_must_be_a_probability(agent, score):
    with pytest.raises(BudwoodError, match="from 0 to 1"):
        agent.start().hear(heard((score, "hello")))


def test_limits_are_refused_and_leave_the_conversation_alone(agent):
    chat = agent.start()
    with pytest.raises(BudwoodError, match="100"):
        chat.hear(heard((0.001, "hello")) * 101)
    with pytest.raises(BudwoodError, match="4,000"):
        chat.say("a" * 4001)
    assert chat.turn == 0


def test_the_state_does_not_grow(agent):
    chat, sizes = agent.start(), []
    for turn in range(1000):
        chat.hear(heard((0.5, "inform", "food", f"food {turn:04}"), (0.2, "reqalts")))
        sizes.append(len(chat.dump()))
    assert max(sizes[500:]) < 1.1 * max(sizes[:50])


ACTS = st.builds(
    Act,
    st.sampled_from(["inform", "deny", "affirm", "negate", "reqalts", "confirm", "request"]),
    st.sampled_from(["food", "area", "price", "name", "phone", None]),
    st.sampled_from(["thai", "north", "Lotus", "dontcare", "<40", 20, True, "", None]),
)
TURNS = st.lists(st.builds(Hypothesis, st.lists(ACTS, max_size=3), st.floats(0, 1)), max_size=4)


@given(st.lists(TURNS, max_size=8))
def test_any_acts_leave_distributions_and_survive_a_dump(agent, turns):
    chat = agent.start()
    for hypotheses in turns:
        twin = agent.resume(chat.dump())
        assert chat.hear(hypotheses) == twin.hear(hypotheses)
        assert chat.dump() == twin.dump()
        for belief in chat.state.beliefs.values():
            assert 0 < sum(score for _, score in belief) <= 1 + 1e-9
