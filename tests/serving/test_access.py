"""Who may use the server. Other machines are played in process, so nothing leaves loopback."""

import socket

import pytest
from fastapi.testclient import TestClient

from budwood.runtime.serving import Service, open_store
from budwood.runtime.serving.access import Access
from budwood.runtime.serving.app import create_app

TALK = [
    ("POST", "/conversations/a/turns", {"text": "hello"}),
    ("POST", "/conversations/a/feedback", {"success": True}),
    ("POST", "/webhooks/rest/webhook", {"message": "hello"}),
    ("POST", "/model/parse", {"text": "hello"}),
]
OWNER = [
    ("GET", "/", None),
    ("GET", "/console/status", None),
    ("GET", "/metrics", None),
    ("PUT", "/conversations/b/turns", {}),
    ("GET", "/conversations/b/turns", None),
    ("DELETE", "/conversations/b/turns", None),
]
ALLOWED = {200, 204}
ELSEWHERE = "192.0.2.7"
SITE = {"Origin": "https://shop.example"}


@pytest.fixture(scope="module")
def client(restaurant_models):
    def make(access, peer="127.0.0.1"):
        return TestClient(create_app(service, access), "http://localhost:8000", client=(peer, 1))

    with Service(restaurant_models / "v2.bud", open_store("memory")) as service:
        yield make


def statuses(client, routes, **options):
    return {
        client.request(verb, path, json=body, **options).status_code for verb, path, body in routes
    }


@pytest.mark.parametrize(
    "headers",
    [
        SITE,
        {"Origin": "null"},
        {"Origin": "http://localhost:9999", "Sec-Fetch-Site": "same-site"},
        {"Host": "rebound.example:8000"},
        {"Host": "localhost.example", "Origin": "http://localhost.example"},
    ],
)
def test_without_a_token_other_sites_can_do_nothing(client, headers):
    assert statuses(client(Access()), TALK + OWNER, headers=headers) == {403}


def test_without_a_token_only_this_machine_is_served(client):
    own = {"Origin": "http://localhost:8000"}
    assert statuses(client(Access()), TALK + OWNER, headers=own) == ALLOWED
    assert statuses(client(Access(), ELSEWHERE), TALK + OWNER) == {403}


def test_with_a_token_this_machine_may_only_talk(client):
    local = client(Access("secret"))
    assert statuses(local, TALK) == {200}
    assert statuses(local, OWNER) == {401}
    assert statuses(local, TALK, headers={"Host": "rebound.example"}) == {401}


@pytest.mark.parametrize("proxy", ["127.0.0.1", "::1"])
def test_a_proxy_on_this_machine_does_not_make_its_clients_local(client, proxy):
    forwarded = client(Access("secret"), proxy)
    for chain, status in [(ELSEWHERE, 401), (f"127.0.0.1, {ELSEWHERE}", 401), ("::1", 200)]:
        assert statuses(forwarded, TALK, headers={"X-Forwarded-For": chain}) == {status}


def test_other_machines_need_the_token(client):
    remote = client(Access("secret"), ELSEWHERE)
    for wrong in ("", "Bearer secre", "Bearer secrets", "Basic !", "secret"):
        assert statuses(remote, TALK + OWNER, headers={"Authorization": wrong}) == {401}
    assert statuses(remote, TALK + OWNER, headers={"Authorization": "Bearer secret"}) == ALLOWED
    assert statuses(remote, TALK + OWNER, params={"token": "secret"}) == ALLOWED
    assert statuses(remote, TALK + OWNER, auth=("anyone", "secret")) == ALLOWED
    assert statuses(remote, OWNER, auth=("anyone", "secret"), headers=SITE) == {403}
    assert remote.get("/health").status_code == 200


def test_a_widget_on_a_listed_site_may_only_talk(client):
    widget = client(Access("secret", public=True, origins=[SITE["Origin"]]), ELSEWHERE)
    asking = widget.options(TALK[2][1], headers=SITE | {"Access-Control-Request-Method": "POST"})
    assert asking.headers["Access-Control-Allow-Origin"] == SITE["Origin"]
    assert statuses(widget, TALK, headers=SITE) == {200}
    assert statuses(widget, TALK, headers={"Origin": "https://other.example"}) == {403}
    assert statuses(widget, OWNER, headers=SITE) == {403}
    assert statuses(widget, OWNER) == {401}


@pytest.mark.parametrize("option", ["--host=0.0.0.0", "--host=", "--public"])
def test_opening_up_needs_a_token(budwood, tmp_path, monkeypatch, option):
    monkeypatch.delenv("BUDWOOD_TOKEN", raising=False)
    result = budwood("serve", tmp_path / "absent.bud", "--store", "memory", option)
    assert result.exit_code == 1
    assert "set BUDWOOD_TOKEN" in result.output


def test_a_port_in_use_is_explained(budwood, served):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = budwood("serve", served, "--port", taken.getsockname()[1])
    assert (result.exit_code, "the port is in use" in result.output) == (1, True)
