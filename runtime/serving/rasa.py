"""Rasa's REST channel and its parse route, so that its clients and chat widgets work unchanged."""

import re
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from typing import Any

import msgspec
from msgspec import Struct
from starlette.requests import Request
from starlette.responses import Response

from budwood.compiler.program import NULL
from budwood.dsl.values import Value
from budwood.runtime.dialogue.agent import Agent
from budwood.runtime.dialogue.listening import check_hypotheses, check_text
from budwood.runtime.model.acts import Act, Hypothesis
from budwood.runtime.serving.endpoints import Endpoint, Group, receive, send
from budwood.runtime.serving.messages import Message
from budwood.runtime.serving.service import Service
from budwood.runtime.serving.waiting import about_to_read

_PAYLOAD = re.compile(r"/(?P<intent>[^\s{@]+)(?:@(?P<score>\d*\.?\d+))?\s*(?P<slots>\{.*)?", re.S)
_RESETS = ("/restart", "/session_start")
_TOKEN = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+(?:['’]\w+)?")
_NO_SELECTOR = {
    "all_retrieval_intents": [],
    "default": {
        "response": {
            "responses": None,
            "confidence": 0.0,
            "intent_response_key": None,
            "utter_action": "utter_None",
        },
        "ranking": [],
    },
}


class Incoming(Struct):
    message: str
    sender: str | int | None = None


class Button(Struct):
    title: str
    payload: str


class Outgoing(Struct, omit_defaults=True):
    recipient_id: str
    text: str
    buttons: list[Button] = []


class Sentence(Struct):
    text: str


class Intent(Struct):
    name: str
    confidence: float


class Entity(Struct):
    entity: str
    start: int
    end: int
    value: Value
    confidence_entity: float
    extractor: str = "Budwood"
    processors: list[str] = []


class Parsed(Struct):
    text: str
    intent: Intent
    intent_ranking: list[Intent]
    entities: list[Entity]
    text_tokens: list[list[int]]
    response_selector: dict[str, Any]


class Failure(Struct):
    version: str
    message: str
    reason: str
    code: int
    status: str = "failure"
    details: dict[str, Any] = {}
    help: str | None = None


def rasa_endpoints(service: Service) -> list[Endpoint]:
    release = version("budwood")

    def failure(status: int, cause: str) -> Failure:
        return Failure(release, cause, "BadRequest" if status < 500 else "Unavailable", status)

    group = Group(service, Failure, failure)

    @group.route("POST", "/webhooks/rest/webhook", takes=Incoming, gives=list[Outgoing])
    async def webhook(request: Request) -> Response:
        """Rasa's REST channel."""
        incoming = await receive(request, Incoming)
        sender = "default" if incoming.sender in (None, "") else str(incoming.sender)
        job = partial(_converse, service, sender, check_text(incoming.message))
        return send(await service.lanes.run(sender, job))

    @group.route("POST", "/model/parse", takes=Sentence, gives=Parsed)
    async def parse(request: Request) -> Response:
        """What a sentence means on its own, in the form that Rasa gives."""
        text = check_text((await receive(request, Sentence)).text)
        return send(await service.lanes.run(None, partial(_parse, service.agent, text)))

    @group.route("GET", "/webhooks/rest/", gives=dict[str, str])
    async def channel(request: Request) -> Response:
        """What Rasa's clients ask, to see that the channel is there."""
        return send({"status": "ok"})

    return group.endpoints


def read_payload(text: str) -> Hypothesis | None:
    """The acts of a message such as `/inform{"food": "thai"}`, or None for ordinary words."""
    found = _PAYLOAD.fullmatch(text.strip())
    if found is None:
        return None
    intent, slots = found["intent"], {}
    # Rasa, too, keeps the intent when the JSON after it is bad.
    with suppress(msgspec.DecodeError, RecursionError):
        slots = msgspec.json.decode(found["slots"] or "{}", type=dict[str, Any])
    given = [
        (slot, value)
        for slot, values in slots.items()
        for value in (values if isinstance(values, list) else [values])
        if isinstance(value, Value | None)
    ]
    if intent in ("inform", "confirm", "deny", "request") and given:
        acts = [Act(intent, slot, value) for slot, value in given]
    else:
        acts = [Act(intent), *(Act("inform", *pair) for pair in given if pair[1] is not None)]
    return Hypothesis(acts, min(float(found["score"] or 1), 1.0))


def _converse(service: Service, sender: str, text: str) -> list[Outgoing]:
    # Widgets send these to start over, and every Rasa bot has them without declaring them.
    if text.strip() in _RESETS and text.strip()[1:] not in service.agent.model.program.intents:
        service.forget(sender)
        return []
    acts = read_payload(text)
    answer = service.turn(sender, Message(text) if acts is None else Message(user=[acts]))
    if answer.choices and answer.text:
        return [Outgoing(sender, answer.text, [Button(each, each) for each in answer.choices])]
    # As in Rasa, an empty line starts another bubble.
    return [Outgoing(sender, part) for part in answer.text.strip().split("\n\n") if part]


def _parse(agent: Agent, text: str) -> Parsed:
    about_to_read(text)
    if payload := read_payload(text):
        hypotheses = check_hypotheses([payload])
        spans = [(act, 0, len(text)) for act in payload.acts]
    else:
        hypotheses = agent.understand(text)
        labelled = agent.parser.spans(text, now=agent.clock())
        spans = [(each.act, each.start or 0, each.end or 0) for each in labelled]
    scores: dict[str, float] = {}
    for hypothesis in hypotheses:
        name = hypothesis.acts[0].intent if hypothesis.acts else NULL
        name = "nlu_fallback" if name == NULL else name
        scores[name] = scores.get(name, 0.0) + hypothesis.score
    ranking = sorted((Intent(*each) for each in scores.items()), key=lambda each: -each.confidence)
    entities = [
        Entity(act.slot, start, end, act.value, sum(h.score for h in hypotheses if act in h.acts))
        for act, start, end in spans
        if act.slot is not None and act.value is not None
    ]
    tokens = [list(token.span()) for token in _TOKEN.finditer(text)]
    return Parsed(text, ranking[0], ranking, entities, tokens, _NO_SELECTOR)
