"""Real processes that are killed, swapped, raced and cut off from their store."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks import replicas
from benchmarks.ledger import BEFORE_BOOKING, read_ledger
from benchmarks.servers import eventually, replace_file


def prepare_slow_booking(server, name, folder):
    """Its call lasts until the file that this returns is removed."""
    (folder / "slow").touch()
    server.request("PUT", f"/conversations/{name}", {"context": {"until_gone": "slow"}})
    for acts in BEFORE_BOOKING:
        server.turn(name, user=acts)
    return folder / "slow"


def test_a_kill_loses_neither_an_answered_turn_nor_a_call(start, tmp_path):
    server = start()
    slow = prepare_slow_booking(server, "booking", tmp_path)
    with ThreadPoolExecutor(1) as pool:
        lost = pool.submit(server.turn, "booking", user="affirm", turn_id="yes")
        eventually(lambda: read_ledger(tmp_path))
        answered = server.turn("other", text="thai food", turn_id="one")
        server.kill()
        assert isinstance(lost.exception(), ConnectionError)
    slow.unlink()
    server.start()
    assert server.request("GET", "/conversations/other").body["slots"] == {"food": "thai"}
    assert server.turn("other", text="thai food", turn_id="one") == answered
    answer = server.turn("booking", user="affirm", turn_id="yes")
    first, second = (call["key"] for call in read_ledger(tmp_path))
    assert first == second
    assert first in answer["text"]


def test_slow_calls_hold_up_nobody_else_and_a_stop_lets_them_finish(start, tmp_path):
    server, names = start("--store", "memory", "--call-timeout", 100), list(map(str, range(50)))
    for name in names:
        slow = prepare_slow_booking(server, name, tmp_path)
    with ThreadPoolExecutor(len(names)) as pool:
        waiting = [pool.submit(server.turn, name, user="affirm") for name in names]
        eventually(lambda: len(read_ledger(tmp_path)) == len(names))
        assert server.turn("other", text="hello")["turn"] == 1
        assert server.request("GET", "/conversations/0").body["pending"] == ["book"]
        server.process.terminate()
        threading.Timer(0.3, slow.unlink).start()
    assert [each.result()["actions"] for each in waiting] == [["book"]] * len(names)
    assert server.process.wait() == 0


def test_two_processes_and_a_delete_act_in_some_serial_order(start):
    def act(number):
        server = servers[number % 2]
        if number == 40:
            assert server.request("DELETE", "/conversations/a").status == 204
            return None
        return server.turn("a", user="hello")["turn"]

    servers = [start(), start()]
    with ThreadPoolExecutor(8) as pool:
        numbers = sorted(filter(None, pool.map(act, range(81))))
    after = servers[0].turn("a", user="hello")["turn"] - 1
    assert 0 < after < 80
    assert numbers == sorted([*range(1, 80 - after + 1), *range(1, after + 1)])


def test_the_model_is_swapped_under_load_with_no_request_dropped(start, served, restaurant_models):
    server, answers = start(), []

    def speaks_with_another_model():
        answers.append(server.turn("a", user='confirm(area = "north")'))
        return answers[-1]["model"] != answers[-2]["model"]

    answers.append(server.turn("a", text="cheap italian food in the centre"))
    for version in ("v1.bud", "v2.bud"):
        replace_file(restaurant_models / version, served)
        eventually(speaks_with_another_model)
    assert [answer["turn"] for answer in answers] == list(range(1, len(answers) + 1))
    assert answers[-1]["actions"] == ["inform(area)"] != answers[-2]["actions"]

    server.process.send_signal(signal.SIGHUP)
    eventually(lambda: server.errors.count("Loaded model") == 4)
    served.write_bytes(b"not a model")
    eventually(lambda: server.request("GET", "/health").body["model_file_refused"])
    assert not speaks_with_another_model()


@pytest.mark.parametrize("kind", ["redis", "postgres"])
def test_a_store_that_is_down_gives_503_until_it_is_back(start, databases, kind, name):
    running = databases(kind)
    server = start("--store", running.url)
    server.turn(name, text="thai food")
    running.stop()
    try:
        refused = server.request("POST", f"/conversations/{name}/turns", {"text": "hello"})
        assert (refused.status, server.request("GET", "/health").status) == (503, 503)
        assert "127.0.0.1" not in refused.body["detail"]
    finally:
        running.start()
    eventually(lambda: server.request("GET", "/health").status == 200)
    answer = server.turn(name, text="in the north")
    assert (answer["turn"], answer["slots"]["food"]) == (2, "thai")


@pytest.mark.parametrize("kind", ["redis", "postgres"])
def test_replicas_lose_and_double_nothing_through_kills_and_swaps(
    served, databases, kind, tmp_path
):
    tally = replicas.run(served, databases(kind).url, tmp_path, kills=1, users=3)
    assert tally.faults == []
    assert tally.bookings >= 3
