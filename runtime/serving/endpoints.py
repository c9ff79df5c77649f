"""What all routes share: bodies, errors and timing.

A web framework's routing and validation would take a good part of a turn's time. So a handler takes
the bare request and reads its body with msgspec, and its types are declared only for OpenAPI.
"""

import codecs
import logging
import re
import time
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar

import msgspec
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from budwood.dsl.errors import BudwoodError
from budwood.runtime.serving.desk import TooLate
from budwood.runtime.serving.records import Unreadable
from budwood.runtime.serving.service import Service, UnknownConversation
from budwood.runtime.serving.stores import StoreDown
from budwood.runtime.serving.turns import AlreadyOpen

MAX_BODY_BYTES = 2**20

T = TypeVar("T")
Handler = Callable[[Request], Coroutine[Any, Any, Response]]
Explainer = Callable[[int, str], object]  # from a status and its cause to the body of an error

_log = logging.getLogger(__name__)
_STATUSES = {UnknownConversation: 404, AlreadyOpen: 409, Unreadable: 409, TooLate: 409}
_TOO_LONG = "the body is longer than the limit of 1 MB"


class Problem(msgspec.Struct):
    detail: str


class Refusal(BudwoodError):
    def __init__(self, status: int, cause: str) -> None:
        super().__init__(cause)
        self.status = status


def send(content: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(content), status, media_type="application/json")


async def receive(request: Request, kind: type[T]) -> T:
    _check_headers(dict(request.scope["headers"]))
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise Refusal(413, _TOO_LONG)
    try:
        return msgspec.json.decode(body.removeprefix(codecs.BOM_UTF8) or b"{}", type=kind)
    except msgspec.ValidationError as error:
        raise Refusal(422, re.sub(r" - at `\$\.?", " at `", str(error))) from error
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Refusal(400, f"the body is not valid JSON in UTF-8: {error}") from error


def _check_headers(headers: dict[bytes, bytes]) -> None:
    # A page on another site can post a form or plain text without asking the server first.
    is_json = headers.get(b"content-type", b"").lower().startswith(b"application/json")
    if b"origin" in headers and not is_json:
        raise Refusal(415, "a browser must send the body as application/json")
    if headers.get(b"content-encoding", b"identity").lower() != b"identity":
        raise Refusal(415, "the body must not be compressed")
    if int(headers.get(b"content-length", 0)) > MAX_BODY_BYTES:
        raise Refusal(413, _TOO_LONG)


class Endpoint:
    """A route that times itself and answers its own errors, in whatever application it is."""

    def __init__(
        self, group: "Group", method: str, path: str, handle: Handler, takes: object, gives: object
    ) -> None:
        self.method, self.path, self.name = method, path, handle.__name__
        self.summary = handle.__doc__
        self.takes, self.gives, self.fails = takes, gives, group.fails
        self._handle, self._explain = handle, group.explain
        requests = group.service.metrics.requests
        self._timer = cache(lambda status: requests.labels(self.name, status))

    async def __call__(self, scope: Scope, read: Receive, write: Send) -> None:
        response = await self.answer(Request(scope, read))
        await response(scope, read, write)

    async def answer(self, request: Request) -> Response:
        start, explain = time.perf_counter(), self._explain
        try:
            response = await self._handle(request)
        except StoreDown as error:
            # The cause may name hosts and users, which are not the client's business.
            _log.error("The store is unavailable: %s", error)
            response = send(explain(503, "the conversation store is unavailable; try again"), 503)
            response.headers["Retry-After"] = "1"
        except BudwoodError as error:
            status = error.status if isinstance(error, Refusal) else _STATUSES.get(type(error), 422)
            response = send(explain(status, str(error)), status)
        except ClientDisconnect:
            response = Response(status_code=400)
        self._timer(response.status_code).observe(time.perf_counter() - start)
        return response


@dataclass
class Group:
    """Endpoints that word their errors alike."""

    service: Service
    fails: type = Problem
    explain: Explainer = field(default=lambda status, cause: Problem(cause))
    endpoints: list[Endpoint] = field(default_factory=list)

    def route(
        self, method: str, path: str, *, takes: object = None, gives: object = None
    ) -> Callable[[Handler], None]:
        """Add a handler, with the types of its bodies. `str` is plain text, and None is no body."""
        return lambda handle: self.endpoints.append(
            Endpoint(self, method, path, handle, takes, gives)
        )
