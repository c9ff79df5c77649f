"""Learning while serving, and the teacher's desk."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.servers import eventually, replace_file
from budwood.dsl.errors import BudwoodError
from budwood.runtime.learning.companion import verdict
from budwood.runtime.learning.companion.live import Companion
from budwood.runtime.model.bud import load_model
from budwood.runtime.serving import Feedback, Message
from budwood.runtime.serving.desk import Desk, Query, TooLate, Verdict
from budwood.runtime.serving.learning import Learning

QUERY = Query("a", [], {}, "offer", {"offer": 0.5, "reqmore": 0.1})


@pytest.fixture
def training(monkeypatch):
    """Training never ends until this is set."""
    allowed = threading.Event()
    monkeypatch.setattr(Companion, "train", lambda self: allowed.wait(60) and 0)
    return allowed


def test_an_empty_desk_keeps_nobody_waiting():
    assert Desk(timeout=3600).ask(QUERY) is None


def test_the_bot_goes_on_alone_after_the_time_out():
    desk = Desk(timeout=0.05)
    desk.attend()
    assert desk.ask(QUERY) is None
    assert desk.attend() == []


def test_a_question_takes_one_answer_and_only_an_allowed_action():
    desk = Desk(timeout=60)
    desk.attend()
    with ThreadPoolExecutor(1) as pool:
        asking = pool.submit(desk.ask, QUERY)
        (query,) = eventually(desk.attend)
        with pytest.raises(BudwoodError, match="one of offer, reqmore"):
            desk.answer(query.id, Verdict("pick", "book"))
        desk.answer(query.id, Verdict("criticise"))
        with pytest.raises(TooLate):
            desk.answer(query.id, Verdict("approve"))
    assert asking.result() == Verdict("criticise")


def test_turns_go_on_during_training_and_questions_stop_with_the_budget(
    service_of, training, tmp_path
):
    learning = Learning(tmp_path / "student", budget=1, desk_timeout=60)
    service, desk = service_of(learning=learning), learning.desk
    service.turn("a", Message("thai food"))
    desk.attend()
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(service.turn, "a", Message("in the north"))
        (query,) = eventually(desk.attend)
        desk.answer(query.id, Verdict("pick", "reqmore"))
    assert [text for who, text in query.dialogue if who == "user"] == ["thai food", "in the north"]
    assert waiting.result().actions == ["reqmore"]
    assert learning.status()["budget_left"] == 0
    assert service.turn("b", Message("thai food")).actions
    training.set()


def test_a_promoted_student_is_saved_and_a_new_model_gets_its_own(
    service_of, served, restaurant_models, training, tmp_path, monkeypatch
):
    training.set()
    monkeypatch.setattr(Companion, "verdict", lambda self: verdict.Verdict(True, 0.9, 0.7, ()))
    learning = Learning(tmp_path / "student")
    service = service_of(learning=learning)
    first = service.turn("a", Message("thai food")).model
    replace_file(restaurant_models / "v2.bud", served)
    eventually(lambda: learning.lesson(load_model(served), "a", None))
    assert load_model(tmp_path / "student" / f"{first}.bud").lineage[-1].parent == first
    assert "the teacher chose" in service.turn("a", Message("in the north")).explanation
    service.feedback("a", Feedback(True))
