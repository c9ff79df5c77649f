"""Who may use the server.

Whoever shows the token may do anything. Without it, a request from this machine may talk to the
bot, and may do everything else too as long as no token is set. A page on another site counts as
neither, though it runs in a browser on this machine.
"""

import base64
import ipaddress
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from hmac import compare_digest

from starlette.datastructures import QueryParams
from starlette.types import ASGIApp, Receive, Scope, Send

from budwood.runtime.serving.endpoints import Problem, Refusal, send

_TALK = re.compile(r"/conversations/.*/(turns|feedback)|/webhooks/rest/webhook|/model/parse", re.S)
_HARMLESS = re.compile(r"/health|/webhooks/rest/|/console/\w+\.(css|js)")
_PORT = re.compile(r":\d*$")


@dataclass(frozen=True)
class Access:
    token: str | None = None
    public: bool = False  # anyone may talk to the bot
    origins: Sequence[str] = ()  # sites whose pages may talk to it, or "*"

    def refusal(self, scope: Scope) -> Refusal | None:
        headers, path = dict(scope["headers"]), scope["path"]
        is_talk = scope["method"] == "POST" and _TALK.fullmatch(path) is not None
        origin = _foreign_origin(headers)
        if origin is not None and not (is_talk and {origin, "*"}.intersection(self.origins)):
            return Refusal(403, "a page from another origin may only talk, and only with --cors")
        if not self.token:
            if _is_local(scope, headers):
                return None
            return Refusal(403, "only localhost is served until BUDWOOD_TOKEN is set")
        if is_talk and (self.public or _is_local(scope, headers)):
            return None
        if _HARMLESS.fullmatch(path) or compare_digest(_shown(scope, headers), self.token.encode()):
            return None
        return Refusal(401, "this needs the token, as `Authorization: Bearer TOKEN`")


class Gate:
    """ASGI middleware that holds every request to an Access."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, reply: Send) -> None:
        refusal = self._access.refusal(scope) if scope["type"] == "http" else None
        if refusal is None:
            return await self._app(scope, receive, reply)
        response = send(Problem(str(refusal)), refusal.status)
        if refusal.status == 401:
            # For the console, the browser then asks for the token as a password.
            scheme = "Basic" if scope["path"] == "/" else "Bearer"
            response.headers["WWW-Authenticate"] = f'{scheme} realm="Budwood"'
        return await response(scope, receive, reply)


@lru_cache(maxsize=256)
def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return host.lower() == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def _is_local(scope: Scope, headers: dict[bytes, bytes]) -> bool:
    """The name counts too: another site can make its own name resolve to this machine."""
    name = _PORT.sub("", headers.get(b"host", b"localhost").decode("latin-1"))
    client = scope.get("client")
    if client is None or not (is_loopback(client[0]) and is_loopback(name)):
        return False
    # A proxy on this machine adds its own client last, and `headers` has the last such line.
    forwarded = headers.get(b"x-forwarded-for")
    return forwarded is None or is_loopback(forwarded.split(b",")[-1].strip().decode("latin-1"))


def _foreign_origin(headers: dict[bytes, bytes]) -> str | None:
    origin = headers.get(b"origin")
    # Behind a proxy that rewrites Host, only the browser knows that the origin is our own.
    if origin is None or headers.get(b"sec-fetch-site") == b"same-origin":
        return None
    return None if origin.partition(b"://")[2] == headers.get(b"host") else origin.decode("latin-1")


def _shown(scope: Scope, headers: dict[bytes, bytes]) -> bytes:
    scheme, _, credentials = headers.get(b"authorization", b"").partition(b" ")
    if scheme.lower() == b"bearer":
        return credentials.strip()
    if scheme.lower() == b"basic":
        with suppress(ValueError):
            return base64.b64decode(credentials).partition(b":")[2]
    # Rasa's clients put it in the query.
    return QueryParams(scope["query_string"]).get("token", "").encode()
