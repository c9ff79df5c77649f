"""Training with no logs: that learning happens, and that the result has manners."""

import json

import numpy as np
import pytest
from small_bots import GUIDE, actions, compile_text, heard, model_of

from budwood.compiler.build import compile_file
from budwood.runtime import Agent
from budwood.runtime.evaluation.users import evaluate_users
from budwood.runtime.learning.practice import practise
from budwood.runtime.learning.train import refine_model
from budwood.runtime.model.bud import load_model
from budwood.runtime.model.logs import read_conversations

DESK = """
slot email
intent hello, bye, thankyou, inform
intent forgot_password: "I forgot my password", "I cannot log in"
intent ask_hours: "when are you open", "what are your opening hours"
action reset needs email calls send_link: "I have sent a link to {email}."
action say_hours: "From nine to five."
if user forgot_password then reset
advise if user ask_hours then say_hours
"""
THAI = 'inform(food = "thai")'


def answers(agent, *turns):
    chat = agent.start()
    return [actions(chat.hear(turn)) for turn in turns]


@pytest.fixture(scope="module")
def guide(restaurant):
    """Trained by the default method, in fewer dialogues."""
    bot = compile_file(restaurant / "v2.dm")
    return model_of(bot, practise(bot, dialogues=1024).network)


@pytest.fixture(scope="module")
def desk(budwood, tmp_path_factory):
    """A folder with bot.dm and bot.bud."""
    folder = tmp_path_factory.mktemp("desk")
    compile_text(folder, DESK)
    result = budwood("train", folder / "bot.dm", "-o", folder / "bot.bud")
    assert result.exit_code == 0 and "Success" in result.output
    return folder


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        (["hello"], "hello"),
        (["bye"], "bye"),
        (["null"], "repeat"),
        (["inform"], "request(food)"),
        (['inform(food = "martian")'], "nomatch"),
        (['inform(food = "thai"), inform(area = "north")'], "offer"),
        (['inform(food = "thai"), inform(area = "north")', "request(phone)"], "inform(phone)"),
        (['inform(food = "thai"), inform(area = "north")', "reqalts"], "offer"),
        (['inform(food = "thai"), inform(area = "north")', "null"], "repeat"),
        (['inform(food = "thai"), inform(area = "north")', "thankyou"], "reqmore"),
        (['inform(food = "thai"), inform(area = "north")', "thankyou", "negate"], "bye"),
        (['inform(food = "thai"), inform(area = "north")', *["request(phone)"] * 40, "bye"], "bye"),
        (
            ['inform(food = "italian"), inform(area = "north")', f'{THAI}, deny(food = "italian")'],
            "offer",
        ),
        ([heard((0.45, "inform", "food", "thai"))], "confirm(food)"),
    ],
)
def test_manners_survive_reinforcement(guide, turns, expected):
    assert answers(Agent(guide), *turns)[-1] == [expected]


def test_the_trained_bot_serves_its_users_and_has_learned_its_rules(guide, restaurant):
    report = evaluate_users(guide, compile_file(restaurant / "v2.dm"), dialogues=300)
    assert report.success > 0.93 and report.satisfaction > 0.97


def test_a_help_desk_follows_its_advice_and_asks_for_no_slot_unprompted(desk):
    chat = Agent.load(desk / "bot.bud").start()
    turns = ["hello", "when are you open", "xyzzy plugh", "thanks", "I forgot my password"]
    assert [actions(chat.say(text)) for text in turns] == [
        ["hello"], ["say_hours"], ["repeat"], ["reqmore"], ["request(email)"],
    ]  # fmt: skip


def test_reinforcement_outgrows_bad_advice_and_refines_a_model_that_took_it(tmp_path):
    bot = compile_text(tmp_path, GUIDE + "advise if not confirmed(slot) then confirm(slot)")
    obedient = model_of(bot, practise(bot, "imitate").network)
    assert answers(Agent(obedient), THAI) == [["confirm(food)"]]
    refined, report = refine_model(obedient, dialogues=2048)
    assert report.test.reward_interval[0] > report.before.reward_interval[1]
    assert refined.lineage[-1].parent == obedient.id
    assert obedient.id not in refined.grafted_from()


def test_the_papers_learner_learns_and_is_repeatable(tmp_path):
    bot = compile_text(tmp_path, GUIDE)
    early, again, late = (practise(bot, "reinforce", dialogues=n).network for n in (32, 32, 1600))
    assert all(np.array_equal(early.weights[name], again.weights[name]) for name in early.weights)
    before, after = (evaluate_users(model_of(bot, n), dialogues=200) for n in (early, late))
    assert after.success > max(0.7, before.success + 0.2)


def test_eval_uses_the_bots_own_users_by_default(budwood, desk):
    arguments = "eval", desk / "bot.bud", "--dialogues", 50, "--json"
    report = json.loads(budwood(*arguments).output)
    assert report == json.loads(budwood(*arguments, "--user", desk / "bot.dm").output)
    assert report["success_interval"][0] < report["success"] <= report["success_interval"][1]
    assert report["reward"] == pytest.approx(20 * report["success"] - report["turns"])


def test_simulate_writes_a_log_that_the_model_agrees_with(budwood, desk, tmp_path):
    logs = tmp_path / "logs.jsonl"
    assert (
        budwood("simulate", desk / "bot.bud", "--words", "--dialogues", 30, "-o", logs).exit_code
        == 0
    )
    conversations = read_conversations(logs).conversations
    assert len(conversations) == 30
    assert all(line.text and line.reply for lines in conversations for line in lines[1:])
    assert (
        json.loads(budwood("eval", desk / "bot.bud", "--logs", logs, "--json").output)["accuracy"]
        == 1
    )


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("simulate bot.bud -o bot.bud", 1, "overwrite"),
        ("simulate bot.bud --user bot.dm -o bot.dm", 1, "overwrite"),
        ("eval bot.bud --user missing.dm", 1, "missing.dm"),
        ("eval bot.bud --error-rate 2", 2, "--error-rate"),
        ("eval bot.bud --logs x.jsonl --user bot.dm", 2, "--user does not go with --logs"),
        ("train bot.dm --logs x.jsonl --method reinforce -o x.bud", 2, "--method does not go"),
        ("train bot.bud -o x.bud", 1, "no table"),
    ],
)
def test_mistakes_get_a_plain_message(budwood, desk, monkeypatch, arguments, status, message):
    monkeypatch.chdir(desk)
    result = budwood(*arguments.split())
    assert result.exit_code == status and message in result.output
    assert load_model(desk / "bot.bud") and not (desk / "x.bud").exists()
