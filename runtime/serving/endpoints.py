"""What all routes share: bodies, errors, timing and schemas.

FastAPI's routing and validation would take a good part of a turn's time. So an endpoint takes the
bare request, reads its body with msgspec, and declares its types for OpenAPI with `documented`.
"""

import codecs
import logging
import re
import time
from collections.abc import Callable, Coroutine, Iterable
from functools import partial
from typing import Any, ClassVar, TypeVar

import msgspec
from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from budwood.dsl.errors import BudwoodError
from budwood.runtime.serving.desk import TooLate
from budwood.runtime.serving.messages import MAX_ID_CHARACTERS
from budwood.runtime.serving.records import Unreadable
from budwood.runtime.serving.service import Service, UnknownConversation
from budwood.runtime.serving.stores import StoreDown
from budwood.runtime.serving.turns import AlreadyOpen

MAX_BODY_BYTES = 2**20

T = TypeVar("T")
Handler = Callable[[Request], Coroutine[Any, Any, Response]]
Explainer = Callable[[int, str], object]

_log = logging.getLogger(__name__)
_STATUSES = {UnknownConversation: 404, AlreadyOpen: 409, Unreadable: 409, TooLate: 409}


class Problem(msgspec.Struct):
    detail: str


class Refusal(BudwoodError):
    def __init__(self, status: int, cause: str) -> None:
        super().__init__(cause)
        self.status = status


def send(content: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(content), status, media_type="application/json")


async def receive(request: Request, kind: type[T]) -> T:
    headers = request.headers
    # A page on another site can post a form or plain text without asking the server first.
    if "origin" in headers and not headers.get("content-type", "").startswith("application/json"):
        raise Refusal(415, "a browser must send the body as application/json")
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise Refusal(413, "the body is longer than the limit of 1 MB")
    try:
        return msgspec.json.decode(body.removeprefix(codecs.BOM_UTF8) or b"{}", type=kind)
    except msgspec.ValidationError as error:
        raise Refusal(422, re.sub(r" - at `\$\.?", " at `", str(error))) from error
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Refusal(400, f"the body is not valid JSON in UTF-8: {error}") from error


class Route(APIRoute):
    """Times itself and answers its own errors, in whatever application it is."""

    service: ClassVar[Service]
    explain: ClassVar[Explainer]

    def get_route_handler(self) -> Handler:
        return partial(self.answer, super().get_route_handler())

    async def answer(self, handle: Handler, request: Request) -> Response:
        start, explain = time.perf_counter(), type(self).explain
        try:
            response = await handle(request)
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
        seconds = time.perf_counter() - start
        self.service.metrics.requests.labels(self.name, response.status_code).observe(seconds)
        return response


class Shortcut:
    """ASGI middleware that takes POSTs straight to their routes, past FastAPI's own layers."""

    def __init__(self, app: ASGIApp, routers: Iterable[APIRouter]) -> None:
        self._app = app
        routes = (route for router in routers for route in router.routes)
        self._routes = [r for r in routes if isinstance(r, Route) and r.methods == {"POST"}]

    async def __call__(self, scope: Scope, read: Receive, write: Send) -> None:
        for route in self._routes if scope.get("method") == "POST" else ():
            if found := route.path_regex.match(scope["path"]):
                scope["path_params"] = found.groupdict()
                response = await route.answer(route.endpoint, Request(scope, read))
                return await response(scope, read, write)
        return await self._app(scope, read, write)


def new_router(
    service: Service, explain: Explainer = lambda status, cause: Problem(cause)
) -> APIRouter:
    # FastAPI makes the routes itself, and takes only their class.
    return APIRouter(route_class=type("Route", (Route,), {"service": service, "explain": explain}))


def documented(
    *, takes: object = None, gives: object = None, by_id: bool = False, fails: object = Problem
) -> dict[str, Any]:
    """A route's options, describing its bodies. With nothing that it `gives`, its status is 204."""
    success = 204 if gives is None else 200
    extra: dict[str, Any] = {}
    if takes is not None:
        extra["requestBody"] = _content(takes)
    if by_id:
        schema = {"type": "string", "minLength": 1, "maxLength": MAX_ID_CHARACTERS}
        extra["parameters"] = [{"name": "id", "in": "path", "required": True, "schema": schema}]
    responses = {
        success: {} if gives is None else _content(gives),
        "4XX": {"description": "A bad request, with its cause", **_content(fails)},
        503: {"description": "The store is down", **_content(fails)},
    }
    return {"status_code": success, "responses": responses, "openapi_extra": extra}


def _content(kind: object) -> dict[str, Any]:
    """References are written out, since a router cannot add to its application's components."""
    (schema,), named = msgspec.json.schema_components([kind], ref_template="{name}")

    def expand(node: Any) -> Any:
        if isinstance(node, dict):
            if "$ref" in node:
                return expand(named[node["$ref"]])
            return {key: expand(value) for key, value in node.items()}
        return list(map(expand, node)) if isinstance(node, list) else node

    return {"content": {"application/json": {"schema": expand(schema)}}}
