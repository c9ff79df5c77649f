"""Stored conversations from Python: retries, calls, upgrades and logs."""

import json
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from benchmarks.ledger import BEFORE_BOOKING
from benchmarks.servers import eventually, replace_file
from budwood.dsl.errors import BudwoodError
from budwood.runtime.dialogue.agent import Agent
from budwood.runtime.model.logs import read_conversations, read_turns
from budwood.runtime.serving import Feedback, Message, StoreDown, UnknownConversation, records
from budwood.runtime.serving.stores.memory import MemoryStore

WORDS = ["cheap italian food", "in the centre", "what is the phone number", "is it in the north"]


def hear(service, name, acts, turn_id=None):
    return service.turn(name, Message(user=acts, turn_id=turn_id))


def prepare_booking(service, name):
    for acts in BEFORE_BOOKING:
        answer = hear(service, name, acts)
    assert answer.actions == ["confirm(book)"]


class Bookings:
    def __init__(self, during=lambda: None):
        self.keys, self.during = [], during

    def __call__(self, call):
        self.keys.append(call.key)
        self.during()
        return {"reference": "K42"}


class FailingStore(MemoryStore):
    is_down = False

    def save(self, *arguments):
        if self.is_down:
            raise StoreDown("it is down")
        return super().save(*arguments)


def test_a_stored_conversation_goes_as_one_in_memory(service_of, served, url, name):
    service, chat = service_of(url), Agent.load(served).start()
    assert service.open(name).text == chat.greeting.text
    for words in WORDS:
        assert service.turn(name, Message(words)).text == chat.say(words).text
    standing = service.standing(name)
    assert (standing.turn, standing.slots) == (len(WORDS), chat.slots)


def test_a_retry_gets_the_first_answer_however_late(service_of, url, name):
    service = service_of(url)
    first = service.turn(name, Message(WORDS[0], turn_id="first"))
    for number in range(20):
        hear(service, name, 'inform(food = "thai")', number)
    assert service.turn(name, Message(WORDS[0], turn_id="first")) == first
    assert service.standing(name).turn == 21


def test_simultaneous_retries_of_a_yes_make_one_call(service_of, url, name):
    bookings = Bookings(during=lambda: threading.Event().wait(0.1))
    service = service_of(url, calls={"reserve": bookings})
    prepare_booking(service, name)
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: hear(service, name, "affirm", "yes"), range(4)))
    assert len(bookings.keys) == 1
    assert answers == [answers[0]] * 4
    assert "K42" in answers[0].text


def test_a_call_that_outlasts_its_lease_is_not_made_again(service_of, monkeypatch):
    monkeypatch.setattr(records, "LEASE_SECONDS", 1.0)
    bookings = Bookings(during=lambda: threading.Event().wait(1.5))
    service = service_of(calls={"reserve": bookings})
    prepare_booking(service, "a")
    with ThreadPoolExecutor(1) as pool:
        booking = pool.submit(hear, service, "a", "affirm")
        eventually(lambda: bookings.keys)
        after = hear(service, "a", "request(phone)")
    assert (booking.result().actions, after.actions) == (["book"], ["inform(phone)"])
    assert len(bookings.keys) == 1


def test_no_call_is_made_unless_its_intent_is_stored(service_of):
    store, bookings = FailingStore(), Bookings()
    service = service_of(store, calls={"reserve": bookings})
    prepare_booking(service, "a")
    store.is_down = True
    with pytest.raises(StoreDown):
        hear(service, "a", "affirm")
    assert bookings.keys == []


@pytest.fixture
def interrupted(service_of, monkeypatch, tmp_path):
    """Make a booking whose outcome the store never gets."""
    monkeypatch.setattr(records, "LEASE_SECONDS", 0.05)

    def interrupt(turn_id):
        store = FailingStore()
        bookings = Bookings(during=lambda: setattr(store, "is_down", len(bookings.keys) == 1))
        service = service_of(store, calls={"reserve": bookings}, log=tmp_path / "log.jsonl")
        prepare_booking(service, "a")
        with pytest.raises(StoreDown):
            hear(service, "a", "affirm", turn_id)
        store.is_down = False
        return service, bookings

    return interrupt


@pytest.mark.parametrize("turn_id", [None, "yes"])
def test_a_retry_finishes_an_interrupted_call_under_its_key(interrupted, tmp_path, turn_id):
    service, bookings = interrupted(turn_id)
    answer = hear(service, "a", "affirm", turn_id)
    assert (answer.actions, answer.turn) == (["book"], 5)
    assert bookings.keys == [bookings.keys[0]] * 2
    *_, last = lines = list(read_turns(tmp_path / "log.jsonl"))
    assert (len(lines), last.user[0].acts[0].intent) == (6, "affirm")


def test_another_turn_finishes_an_interrupted_call_and_tells_of_it(interrupted):
    service, bookings = interrupted("yes")
    answer = hear(service, "a", "request(phone)", "next")
    assert (answer.actions, answer.turn) == (["book", "inform(phone)"], 6)
    assert "K42" in answer.text
    assert hear(service, "a", "affirm", "yes").actions == ["book"]
    assert bookings.keys == [bookings.keys[0]] * 2


def test_a_call_that_hangs_times_out(service_of):
    release = threading.Event()
    service = service_of(calls={"reserve": Bookings(during=release.wait)}, timeout=0.05)
    prepare_booking(service, "a")
    assert hear(service, "a", "affirm").actions == ["timeout(book)"]
    release.set()


def swap(service, source):
    before = service.agent.model.id
    replace_file(source, service.model_file.path)
    eventually(lambda: service.agent.model.id != before)


def test_a_conversation_goes_on_without_the_slots_that_a_model_lacks(service_of, restaurant_models):
    service = service_of()
    for acts in ('inform(food = "thai")', 'inform(area = "north")', "inform(people = 4)"):
        assert hear(service, "a", acts).slots
    swap(service, restaurant_models / "v1.bud")
    answer = hear(service, "a", "request(phone)")
    assert (answer.actions, answer.slots) == (["inform(phone)"], {"food": "thai", "area": "north"})
    swap(service, restaurant_models / "v2.bud")
    assert hear(service, "a", 'confirm(area = "north")').actions == ["inform(area)"]


@pytest.mark.parametrize(
    "harm",
    [
        lambda path: path.write_bytes(path.read_bytes()[:5000]),
        lambda path: path.write_bytes(b""),
        lambda path: path.unlink(),
    ],
)
def test_a_damaged_model_is_refused_until_it_is_mended(service_of, served, restaurant_models, harm):
    service = service_of()
    before = hear(service, "a", "hello").model
    harm(served)
    assert "bot.bud" in eventually(lambda: service.model_file.refusal)
    assert hear(service, "a", "hello").model == before
    swap(service, restaurant_models / "v2.bud")
    assert service.model_file.refusal is None


def test_a_model_that_needs_an_absent_function_is_refused(service_of, served, restaurant_models):
    replace_file(restaurant_models / "v2.bud", served)
    service = service_of(calls={})
    replace_file(restaurant_models / "v3.bud", served)
    assert "no function for reserve" in eventually(lambda: service.model_file.refusal)


def test_what_is_stored_does_not_grow_with_the_turns(service_of):
    service, sizes = service_of(), []
    for _ in range(50):
        for acts in ("hello", 'inform(food = "thai")', "request(phone)", "restart"):
            hear(service, "a", acts)
        sizes.append(len(service.store.load("a").data))
    assert sizes[-1] < sizes[4] + 50


def test_expired_conversations_are_cleared_unasked(service_of):
    swept = []

    class Watched(MemoryStore):
        def sweep(self):
            swept.append(super().sweep())
            return swept[-1]

    service = service_of(Watched(ttl=0.05))
    hear(service, "a", "hello")
    eventually(lambda: sum(swept) == 1)
    with pytest.raises(UnknownConversation):
        service.standing("a")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda data: data[:40], "damaged"),
        (lambda data: data.replace(b'"format":1', b'"format":99', 1), "later Budwood"),
    ],
)
def test_an_unreadable_conversation_is_kept_until_it_is_deleted(service_of, change, cause):
    service = service_of()
    hear(service, "a", "hello")
    data, version, _ = service.store.load("a")
    service.store.save("a", change(data), version)
    with pytest.raises(BudwoodError, match=cause):
        hear(service, "a", "hello")
    assert service.store.load("a").data == change(data)
    service.forget("a")
    assert hear(service, "a", "hello").turn == 1


def test_the_first_stored_format_still_opens(service_of):
    state = {"id": "ab", "turn": 3, "known": {"food": "thai"}, "beliefs": {"food": [["thai", 1]]}}
    chat = {"format": 1, "model": "gone", "state": state, "memory": "", "recent": []}
    record = {"format": 1, "model": "gone", "chat": chat, "feedback": {"success": True}}
    service = service_of()
    service.store.save("a", json.dumps(record).encode(), None)
    answer = hear(service, "a", 'inform(area = "north")')
    assert (answer.turn, answer.slots) == (4, {"food": "thai", "area": "north"})


def test_a_turn_waits_for_a_locked_sqlite_file(service_of, tmp_path):
    service = service_of(f"sqlite:///{tmp_path}/store.db")
    with closing(sqlite3.connect(tmp_path / "store.db", check_same_thread=False)) as other:
        other.execute("BEGIN IMMEDIATE")
        threading.Timer(0.2, other.rollback).start()
        assert hear(service, "a", "hello").turn == 1


@pytest.mark.parametrize("file", ["log.jsonl", "log.jsonl.gz"])
def test_services_share_one_private_log(service_of, tmp_path, file):
    def talk(number):
        service, name = services[number % 2], f"c{number}"
        for turn_id, words in enumerate([*WORDS[:2], f'"}}\n{number}\u2028']):
            service.turn(name, Message(words, turn_id=turn_id))
            service.turn(name, Message(words, turn_id=turn_id))
        service.feedback(name, Feedback(True, rating=4))

    services = [service_of(log=tmp_path / file) for _ in range(2)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(talk, range(8)))
    logged = {
        turns[0].conversation: turns for turns in read_conversations(tmp_path / file).conversations
    }
    for number in range(8):
        turns = logged[f"c{number}"]
        assert [turn.text for turn in turns] == [None, *WORDS[:2], f'"}}\n{number}\u2028']
        assert (turns[-1].success, turns[-1].rating) == (True, 4)
    assert (tmp_path / file).stat().st_mode & 0o777 == 0o600


def test_a_log_can_be_rotated_and_its_loss_fails_no_turn(service_of, tmp_path):
    log = tmp_path / "log.jsonl"
    service = service_of(log=log)
    hear(service, "a", "hello")
    log.rename(tmp_path / "old.jsonl")
    hear(service, "a", "thankyou")
    assert len(list(read_turns(log))) == 1
    log.unlink()
    log.mkdir()
    assert hear(service, "a", "bye").ended
    assert service.metrics.registry.get_sample_value("budwood_lost_log_lines_total") == 1


def test_only_a_log_is_appended_to(service_of, served, tmp_path):
    with pytest.raises(BudwoodError, match="expected JSON Lines"):
        service_of(log=served)
    (tmp_path / "log.jsonl").write_text('{"conversation": "old", "text": "no line break"}')
    hear(service_of(log=tmp_path / "log.jsonl"), "new", "hello")
    assert [turn.conversation for turn in read_turns(tmp_path / "log.jsonl")] == [
        "old",
        "new",
        "new",
    ]


def test_a_call_in_the_opening_is_made_under_one_key(budwood, service_of, tmp_path, monkeypatch):
    monkeypatch.setattr(records, "LEASE_SECONDS", 0.05)
    (tmp_path / "greeter.dm").write_text(
        "domain greeter\nintent hello, bye\nif user hello then reqmore\n"
        'action welcome calls look_up returns reference: "Hello, {reference}."\n'
        "if turn = 0 then welcome\n"
    )
    assert budwood("train", tmp_path / "greeter.dm", "-o", tmp_path / "greeter.bud").exit_code == 0
    store = FailingStore()
    calls = Bookings(during=lambda: setattr(store, "is_down", len(calls.keys) == 1))
    service = service_of(store, model=tmp_path / "greeter.bud", calls={"look_up": calls})
    with pytest.raises(StoreDown):
        service.open("a")
    store.is_down = False
    assert service.open("a").text == "Hello, K42."
    assert calls.keys == [calls.keys[0]] * 2


def test_what_was_logged_extends_the_bot_that_is_served(
    budwood, service_of, served, restaurant, restaurant_models, tmp_path
):
    log = tmp_path / "log.jsonl"
    replace_file(restaurant_models / "v1.bud", served)
    service = service_of(log=log)
    for name in "abc":
        for words in WORDS:
            before = service.turn(name, Message(words))
    assert budwood("review", served, "--logs", log).exit_code == 0
    extended = tmp_path / "next.bud"
    result = budwood(
        "extend", served, restaurant / "v2.dm", "--logs", log, "-o", extended, "--json"
    )
    report = json.loads(result.stdout)
    assert report["untouched_turns"] >= 9
    assert report["untouched_changed"] == 0
    swap(service, extended)
    assert service.turn("a", Message(WORDS[-1])).actions == ["inform(area)"] != before.actions


def test_an_id_that_begins_afresh_is_read_as_another_conversation(service_of, tmp_path):
    service = service_of(log=tmp_path / "log.jsonl")
    for success in (True, False):
        service.turn("a", Message("thai food"))
        service.feedback("a", Feedback(success))
        service.forget("a")
    logged = read_conversations(tmp_path / "log.jsonl").conversations
    assert [(len(turns), turns[-1].success) for turns in logged] == [(2, True), (2, False)]
