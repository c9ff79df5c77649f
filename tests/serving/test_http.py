"""The routes, on a real server."""

import asyncio
import gzip
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

import pytest
from fastapi import Depends, FastAPI, Header, HTTPException
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.ledger import BEFORE_BOOKING
from budwood.runtime.serving.routes import create_router

TURNS, WEBHOOK = "/conversations/bad/turns", "/webhooks/rest/webhook"


def test_a_conversation_from_greeting_to_deletion(server, name):
    path = f"/conversations/{name}"
    greeting = server.request("PUT", path)
    assert (greeting.body["actions"], greeting.body["turn"]) == (["hello"], 0)
    answer = server.turn(name, text="cheap italian food in the centre")
    assert answer["system"] == [{"action": "offer", "value": "Two Olives"}]
    assert answer["slots"] == {"food": "italian", "area": "centre", "pricerange": "cheap"}
    acts = [{"intent": "confirm", "slot": "area", "value": "north"}]
    answer = server.turn(name, user=[{"acts": acts, "score": 0.9}])
    assert answer["actions"] == ["inform(area)"]
    assert "v2.dm:5" in answer["explanation"]
    assert server.request("PUT", path).body == greeting.body
    assert server.request("GET", path).body["turn"] == 2
    assert [server.request("DELETE", path).status for _ in range(2)] == [204, 204]
    assert server.request("GET", path).status == 404


def test_a_conversation_with_turns_cannot_be_given_a_context(server, name):
    server.turn(name, text="hello")
    assert server.request("PUT", f"/conversations/{name}", {"context": {"a": 1}}).status == 409


def test_ratings_are_counted_once_for_the_model_that_spoke(server, name):
    model = server.turn(name, text="hello")["model"]
    total = f'budwood_rating_sum{{model="{model}"}}'
    before = server.metric(total)
    for _ in range(2):
        given = {"success": True, "rating": 4}
        assert server.request("POST", f"/conversations/{name}/feedback", given).status == 200
    assert server.metric(total) == before + 4


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        (TURNS, b"{", 400, "not valid JSON"),
        (TURNS, b'{"text": "\xff"}', 400, "UTF-8"),
        (TURNS, b'{"text": "\\ud800"}', 400, "not valid JSON"),
        (TURNS, b'{"user": [{"acts": [], "score": NaN}]}', 400, "not valid JSON"),
        (TURNS, {}, 422, "needs `text` or `user`"),
        (TURNS, [], 422, "Expected `object`"),
        (TURNS, {"text": 5}, 422, "at `text`"),
        (TURNS, {"text": "hi", "turnId": "a"}, 422, "turnId"),
        (TURNS, {"text": "hi", "turn_id": ""}, 422, "turn_id"),
        (TURNS, {"text": "ab " * 10_000}, 422, "limit is 4,000"),
        (TURNS, {"text": "a" * 2**20}, 413, "limit of 1 MB"),
        (TURNS, {"user": [{"acts": []}] * 101}, 422, "limit is 100"),
        (TURNS, {"user": [{"acts": [], "score": 2}]}, 422, "from 0 to 1"),
        (TURNS, {"user": [{"acts": [{"slot": "food"}]}]}, 422, "`intent`"),
        (TURNS, {"user": [{"acts": [{"intent": "hello"}] * 20_000}]}, 422, "limit"),
        (TURNS, {"user": [{"acts": [{"intent": "inform", "value": "a" * 9000}]}]}, 422, "8,000"),
        (TURNS, {"user": "inform(food ="}, 422, "never closed"),
        (f"/conversations/{'a' * 300}/turns", {"text": "hi"}, 422, "256"),
        ("/conversations/caf%E9/turns", {"text": "hi"}, 422, "not UTF-8"),
        ("/conversations/bad/feedback", {"success": True, "rating": 6}, 422, "at `rating`"),
        ("/conversations/bad/feedback", {"success": True}, 404, "no such conversation"),
        (WEBHOOK, {"sender": "bad", "message": "ab " * 10_000}, 422, "limit is 4,000"),
        ("/model/parse", {}, 422, "`text`"),
    ],
    ids=lambda each: str(each)[:30],
)
def test_a_bad_request_names_its_cause_and_stores_nothing(server, path, body, status, cause):
    reply = server.request("POST", path, body)
    assert reply.status == status
    assert cause in reply.body.get("detail", reply.body.get("message"))
    assert server.request("GET", "/conversations/bad").status == 404


@pytest.mark.parametrize(
    ("headers", "body", "status", "cause"),
    [
        ({"Transfer-Encoding": "chunked"}, b"10000\r\n%s\r\n" % (b" " * 2**16) * 17, 413, "1 MB"),
        ({"Content-Length": str(2**40)}, b"", 413, "1 MB"),
        ({"Content-Encoding": "gzip"}, gzip.compress(b" " * 2**22), 415, "compressed"),
    ],
    ids=["chunked", "announced", "compressed"],
)
def test_a_large_body_is_refused_before_it_ends(server, headers, body, status, cause):
    reply = server.request("POST", TURNS, body, headers)
    assert (reply.status, cause in reply.body["detail"]) == (status, True)


def test_endless_headers_are_refused(server):
    with socket.create_connection(("127.0.0.1", server.port), timeout=10) as connection:
        connection.sendall(b"GET /health HTTP/1.1\r\nX-Long: ".ljust(64 * 1024 + 1, b"a"))
        assert connection.recv(100).startswith(b"HTTP/1.1 431 ")
    assert server.request("GET", "/health", None, {"X-Long": "a" * 30_000}).status == 200


def test_an_unknown_route_or_method_is_refused(server):
    assert "/openapi.json" in server.request("GET", "/conversation/a").body["detail"]
    assert server.request("POST", "/health").status == 405


def test_a_deeply_nested_context_is_refused(server, name):
    for depth in (100, 950, 5000):
        body = b'{"context": {"a": %s%s}}' % (b"[" * depth, b"]" * depth)
        assert server.request("PUT", f"/conversations/{name}", body).status in (400, 422)


@pytest.mark.parametrize("words", ["1 ", "7pm ", "cheap thai "])
def test_the_longest_text_is_answered(server, name, words):
    assert server.turn(name, text=(words * 2000)[:4000])["turn"] == 1


def test_ids_and_words_stay_text(server, name):
    odd = name + "\"} 1\\/../川?#%00 {x}'"
    assert server.turn(quote(odd, safe=""), text="{name} %s \0")["turn"] == 1
    assert server.request("GET", f"/conversations/{quote(odd, safe='')}").body["turn"] == 1
    metrics = server.request("GET", "/metrics").body
    assert name not in metrics
    assert "budwood_turns" in {each.name for each in text_string_to_metric_families(metrics)}


def test_rasa_clients_can_book(server, name):
    def say(message):
        (said,) = server.request("POST", WEBHOOK, {"sender": name, "message": message}).body
        assert said["recipient_id"] == name
        return said

    assert (
        "Two Olives"
        in say('/inform{"food":"italian","area":"centre","pricerange":"cheap"}')["text"]
    )
    yes, no = say('/book_table{"people": 4, "time": "19:30"}')["buttons"]
    assert (yes["title"], no["title"]) == ("yes", "no")
    assert "is booked" in say(yes["payload"])["text"]
    assert server.request("POST", WEBHOOK, {"sender": name, "message": "/restart"}).body == []
    assert server.request("GET", f"/conversations/{name}").status == 404


def test_rasa_messages_without_a_sender_share_an_id(server):
    (said,) = server.request("POST", WEBHOOK, {"message": "hello", "metadata": {}}).body
    assert said["recipient_id"] == "default"


def test_rasa_clients_can_see_that_the_channel_is_there(server):
    assert server.request("GET", "/webhooks/rest/").body == {"status": "ok"}


def test_an_empty_line_starts_another_message_for_rasa_clients(service_of):
    rows = [{"name": "Upper\n\nLower", "food": "thai", "area": "west", "pricerange": "cheap"}]
    client = TestClient(FastAPI(routes=create_router(service_of(entities=rows)).routes))
    wish = '/inform{"food": "thai", "area": "west", "pricerange": "cheap"}'
    said = client.post(WEBHOOK, json={"message": wish}).json()
    assert [each["text"][:5] for each in said] == ["Upper", "Lower"]


def test_parse_answers_as_rasa_does(server):
    text = "I want thai food"
    parsed = server.request("POST", "/model/parse", {"text": text}).body
    assert parsed["intent"] == parsed["intent_ranking"][0]
    assert parsed["intent"]["name"] == "inform"
    (entity,) = parsed["entities"]
    assert (entity["entity"], text[entity["start"] : entity["end"]]) == ("food", "thai")
    assert [text[start:end] for start, end in parsed["text_tokens"]] == text.split()
    failure = server.request("POST", "/model/parse", {"text": 1}).body
    assert (failure["status"], failure["code"]) == ("failure", 422)


def test_the_router_works_inside_another_application(service_of):
    loops = []

    async def reserve(call):
        loops.append(asyncio.get_running_loop())
        return {"reference": f"R{call.context['customer']}"}

    async def signed_in(user: str = Header("")):
        loops.append(asyncio.get_running_loop())
        if not user:
            raise HTTPException(401)

    app, router = FastAPI(), create_router(service_of(calls={"reserve": reserve}))
    app.include_router(router, prefix="/bot", dependencies=[Depends(signed_in)])
    with TestClient(app, headers={"user": "me"}) as client:
        client.put("/bot/conversations/a", json={"context": {"customer": 17}})
        for acts in (*BEFORE_BOOKING, "affirm"):
            answer = client.post("/bot/conversations/a/turns", json={"user": acts})
        assert "R17" in answer.json()["text"]
        assert len(set(loops)) == 1
        assert client.get("/bot/conversations/a", headers={"user": ""}).status_code == 401
        assert client.get("/bot/conversations/b").status_code == 404
        form = {"origin": "https://other.example", "content-type": "text/plain"}
        assert client.post(f"/bot{TURNS}", content='{"text": "a"}', headers=form).status_code == 415
        assert "/bot/conversations/{id}/turns" in client.get("/openapi.json").json()["paths"]


def test_serving_imports_nothing_that_trains(start):
    server = start(env={"PYTHONPROFILEIMPORTTIME": "1"})
    server.turn("a", text="a table for four at 7pm")
    server.turn("a", user="hello")
    imported = {line.rpartition("|")[2].strip() for line in server.errors.splitlines()}
    assert "uvicorn" in imported and "fastapi" not in imported
    assert not imported & {"torch", "sklearn", "scipy", "sklearn_crfsuite", "rich", "ruamel.yaml"}


def test_schemathesis_finds_no_fault(server, tmp_path):
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"]
    command += ["--checks", checks, "--phases", "fuzzing", "--max-examples", "15", "--seed", "0"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stdout
    assert "Traceback" not in server.errors
