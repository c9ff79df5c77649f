"""The API with which an application lets a companion choose."""

import random
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from small_bots import GUIDE, actions, compile_text, preferring

from budwood.dsl.errors import BudwoodError
from budwood.runtime import Agent
from budwood.runtime.learning.companion import guided, starting, waiting
from budwood.runtime.learning.companion.live import Companion
from budwood.runtime.learning.companion.runs import Run, play, untrained
from budwood.runtime.learning.companion.scheme import Scheme
from budwood.runtime.learning.companion.teachers import Answer
from budwood.runtime.model.bud import load_model, save_model

RULES = """
never request(name) if known(food)
if user request(slot) then inform(slot)
advise offer
"""
THAI = 'inform(food = "thai")'


@pytest.fixture(autouse=True)
def short_rehearsal(monkeypatch):
    monkeypatch.setattr(starting, "_DIALOGUES", 60)
    monkeypatch.setattr(starting, "_STEPS", 80)
    monkeypatch.setattr(guided, "_STEPS", 20)


@pytest.fixture
def bot(tmp_path):
    return compile_text(tmp_path, GUIDE + RULES)


@pytest.fixture
def agent(bot):
    return Agent(preferring(bot, "offer"))


def talk(agent, companion, name=None):
    companion.attach(chat := agent.start(), name)
    return chat, chat.hear(THAI)


def serve(agent, companion, count, is_pleased=lambda action: action == "offer"):
    taken = []
    for _ in range(count):
        chat, reply = talk(agent, companion)
        taken += actions(reply)
        companion.finish(chat.state.id, is_pleased(taken[-1]))
        companion.train()
    return taken


def test_it_finds_what_users_want_and_shows_that_it_is_better(agent, tmp_path):
    companion, chance = Companion(agent.model), random.Random(0)
    companion.train()
    assert not companion.verdict().promoted
    odds = {"request(area)": 0.95, "request(food)": 0.95, "offer": 0.4}
    taken = serve(agent, companion, 350, lambda action: chance.random() < odds.get(action, 0.3))
    assert set(taken[:40]) == {"offer"}
    assert "request(name)" not in taken
    verdict, status = companion.verdict(), companion.status()
    assert verdict.promoted
    assert verdict.student > verdict.current + 0.15
    assert (status.dialogues, status.curve[-1]) == (350, (350, status.success))

    save_model(companion.model(), tmp_path / "student.bud")
    student = load_model(tmp_path / "student.bud")
    assert (student.lineage[-1].method, student.lineage[-1].parent) == ("learn", agent.model.id)
    assert Agent(student).start().hear(THAI).actions[0].name == "request"


@pytest.mark.parametrize(("pleasing", "promoted"), [("offer", True), ("reqmore", False)])
def test_taught_by_the_rules_it_must_still_beat_the_current_model(bot, pleasing, promoted):
    agent = Agent(preferring(bot, "reqmore"))
    companion = Companion(agent.model, teacher="rules")
    companion.train()
    taken = serve(agent, companion, 320, lambda action: action == pleasing)
    verdict = companion.verdict()
    assert set(taken[:40]) == {"offer"}
    assert (verdict.current > 0.9) == (pleasing == "reqmore")
    assert verdict.promoted == promoted


@pytest.mark.parametrize(("said", "due"), [("bye", "bye"), (THAI, None)])
def test_no_reward_teaches_it_to_be_rude(bot, said, due):
    """Every dialogue fails, so the explorer tries all that it may."""
    agent, taken = Agent(preferring(bot, due or "offer")), set()
    companion = Companion(agent.model)
    for _ in range(150):
        companion.attach(chat := agent.start())
        taken.update(actions(chat.hear(said)))
        companion.finish(chat.state.id, success=False)
        companion.train()
    assert taken == {due} if due else len(taken) > 2
    assert taken.isdisjoint({"hello", "repeat"})


def test_without_feedback_users_meet_only_the_teacher(agent):
    companion = Companion(agent.model)
    assert set(serve(agent, companion, 60, lambda action: None)) == {"offer"}
    assert companion.status().success is None


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # the weights overflow
@pytest.mark.parametrize("strategy", ["guided", "none", "eapc", "aad"])
def test_guards_and_rules_hold_whoever_acts(bot, strategy):
    model = untrained(bot)
    scheme = Scheme(strategy, "dqn" if strategy == "none" else None, learning_rate=1e30)
    agent, companion = Agent(model), Companion(model, teacher="rules", scheme=scheme, budget=5)
    assert "request(name)" not in serve(agent, companion, 60, lambda action: False)
    chat, _ = talk(agent, companion)
    chat.hear('inform(name = "Lotus")')
    assert actions(chat.hear("request(phone)")) == ["inform(phone)"]


def test_a_person_is_paid_only_for_usable_answers(agent):
    answers = iter(
        [None, Answer("request(name)"), OSError(), Answer("request(area)"), Answer(None)]
    )

    def ask(question):
        assert question.proposal == "offer"
        assert question.scores.keys() == question.turn.allowed
        if isinstance(answer := next(answers), OSError):
            raise answer
        return answer

    companion = Companion(agent.model, ask=ask, budget=2)
    assert [actions(talk(agent, companion)[1]) for _ in range(2)] == [["offer"]] * 2
    with pytest.raises(OSError):
        talk(agent, companion)
    assert companion.status().budget_left == 2
    replies = [talk(agent, companion)[1] for _ in range(3)]
    assert [actions(reply) for reply in replies] == [["request(area)"], ["offer"], ["offer"]]
    assert replies[0].reason.source == "human"
    assert companion.status().budget_left == 0


def test_what_a_person_picks_is_done_after_the_budget_is_spent(agent):
    companion = Companion(agent.model, ask=lambda question: Answer("request(area)"), budget=15)
    taken = serve(agent, companion, 150, lambda action: True)
    assert taken[-30:].count("request(area)") > 15


def test_a_question_that_is_out_holds_its_share_of_the_budget(agent):
    is_asked, may_answer = threading.Event(), threading.Event()

    def ask(question):
        is_asked.set()
        may_answer.wait(30)
        return Answer("reqmore")

    companion = Companion(agent.model, ask=ask, budget=1)
    first = threading.Thread(target=talk, args=(agent, companion))
    first.start()
    is_asked.wait(30)
    assert actions(talk(agent, companion)[1]) == ["offer"]
    may_answer.set()
    first.join()
    assert companion.spent == 1


def test_conversations_go_on_while_another_thread_trains(agent):
    companion, served = Companion(agent.model), []

    def serve_some():
        for _ in range(40):
            chat, reply = talk(agent, companion)
            companion.finish(chat.state.id, True)
            served.append(reply)

    threads = [threading.Thread(target=serve_some) for _ in range(3)]
    for thread in threads:
        thread.start()
    while any(thread.is_alive() for thread in threads):
        companion.train()
    companion.close()
    assert len(served) == companion.status().dialogues == 120


def test_conversations_without_an_outcome_do_not_pile_up(agent, monkeypatch):
    monkeypatch.setattr(waiting, "MOST_WAITING", 3)
    companion = Companion(agent.model)
    for name in "abcde":
        talk(agent, companion, name)
    for name in ("a", "never seen", "e", "e"):
        companion.finish(name, True)
    assert companion.train() == 3
    assert companion.status().curve == [(1, 1.0)]


@pytest.mark.parametrize("strategy", ["guided", "eapc", "aad"])
def test_a_checkpoint_holds_the_student_its_replay_and_its_budget(agent, tmp_path, strategy):
    path, scheme = tmp_path / "checkpoint", Scheme(strategy)
    first = Companion(agent.model, scheme=scheme, checkpoint=path)
    first.train()
    serve(agent, first, 35)
    first.close()
    second = Companion(agent.model, scheme=scheme, checkpoint=path)
    assert path.stat().st_mode & 0o077 == 0
    assert second.status() == first.status()
    assert second.model().id == first.model().id
    assert serve(agent, second, 15) == serve(agent, first, 15)
    assert second.model().id == first.model().id


def test_feedback_still_counts_after_a_restart(agent, tmp_path):
    first = Companion(agent.model, checkpoint=tmp_path / "checkpoint")
    for name in ("ended", "open"):
        talk(agent, first, name)
    first.finish("ended", False)
    first.close()
    second = Companion(agent.model, checkpoint=tmp_path / "checkpoint")
    second.finish("open", True)
    assert second.train() == 2
    assert second.status().curve == [(1, 0.0), (2, 0.5)]


def test_a_checkpoint_that_cannot_be_used_is_refused_and_kept(bot, agent, tmp_path):
    path = tmp_path / "checkpoint"
    companion = Companion(agent.model, checkpoint=path)
    serve(agent, companion, 1)
    companion.close()
    whole = path.read_bytes()
    with pytest.raises(BudwoodError, match="was made with the model"):
        Companion(preferring(bot, "hello"), checkpoint=path)
    for content, cause in (
        (whole[:-1], "damaged"),
        (whole.replace(b"checkpoint 1", b"checkpoint 2", 1), "format version"),
        (b"notes", "is not a checkpoint"),
    ):
        path.write_bytes(content)
        with pytest.raises(BudwoodError, match=cause):
            Companion(agent.model, checkpoint=path)
        assert path.read_bytes() == content


KILLED = """
import os, signal, sys
from budwood.compiler.build import compile_file
from budwood.runtime.learning.companion import checkpoint, guided, runs, starting
starting._DIALOGUES, starting._STEPS, guided._STEPS = 60, 80, 20  # as in short_rehearsal
checkpoint.next_due = lambda started, ended: ended
def kill(stage, share):
    if share > 0.5:
        os.kill(os.getpid(), signal.SIGKILL)
run = runs.Run(runs.untrained(compile_file(sys.argv[1])), dialogues=50, test_dialogues=10)
runs.play(run, checkpoint=sys.argv[2], progress=kill)
"""


def test_a_killed_run_resumes_to_the_same_result(bot, tmp_path):
    path, shares = Path(tmp_path, "checkpoint"), []
    killed = subprocess.run([sys.executable, "-c", KILLED, tmp_path / "bot.dm", path])
    assert killed.returncode == -signal.SIGKILL
    run = Run(untrained(bot), dialogues=50, test_dialogues=10)
    resumed = play(run, checkpoint=path, progress=lambda stage, share: shares.append(share))
    whole = play(run)
    assert len(shares) == 25
    assert (resumed.outcomes, resumed.tests) == (whole.outcomes, whole.tests)
    assert (resumed.network.weights["output"] == whole.network.weights["output"]).all()
