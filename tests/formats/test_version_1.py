"""What format 1 stored must open in every later version. Never regenerate the files in v1/.

`shop.bud` is `shop.dm` grafted onto a model of its first part, and the other files come from it.
"""

import shutil
from pathlib import Path

import pytest
from small_bots import actions

from budwood.runtime import Agent
from budwood.runtime.evaluation.accuracy import evaluate_logs
from budwood.runtime.learning.companion.live import Companion
from budwood.runtime.learning.extend import extend

STORED = Path(__file__).with_name("v1")


@pytest.fixture
def agent():
    return Agent.load(STORED / "shop.bud", calls={"order": lambda call: {"reference": call.key}})


def test_the_model_answers_in_words(agent):
    chat = agent.start()
    assert "Anorak" in chat.say("a red one please").text
    assert chat.say("is it blue?").text == "No, the colour of Anorak is red."


def test_the_conversation_goes_on(agent):
    chat = agent.resume((STORED / "conversation.json").read_text("utf-8"))
    assert (chat.slots, chat.context) == ({"colour": "red", "quantity": 2}, {"customer": 17})
    assert actions(chat.say("yes")) == ["order"]


def test_the_log_replays(agent):
    assert evaluate_logs(agent.model, STORED / "log.jsonl").accuracy == 1


def test_learning_goes_on_from_the_checkpoint(agent, tmp_path):
    """It holds 45 conversations that ended, every third in failure, and one that is open."""
    checkpoint = shutil.copy(STORED / "shop.checkpoint", tmp_path)
    companion = Companion(agent.model, checkpoint=checkpoint)
    assert companion.status().success == pytest.approx(30 / 45)
    companion.finish("open", success=True)
    companion.train(fully=True)
    assert companion.status().success == pytest.approx(31 / 46)
    assert companion.model().lineage[-1].summary["dialogues"] == 46


def test_the_model_can_be_extended(tmp_path):
    bot = tmp_path / "new.dm"
    bot.write_text(
        f'include "{(STORED / "shop.dm").as_posix()}"\nsynonym "red": "scarlet"', "utf-8"
    )
    report = extend(STORED / "shop.bud", bot, tmp_path / "new.bud", logs=STORED / "log.jsonl")
    assert (report.diff.untouched_turns, report.diff.untouched_changed) == (3, 0)
    assert "Anorak" in Agent.load(tmp_path / "new.bud").start().say("a scarlet one").text
