"""The whole web application, and the server that runs it."""

import errno
import signal
import socket
import sys
import threading
from collections.abc import Callable
from importlib.metadata import version

import msgspec
import uvicorn
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from budwood.dsl.errors import BudwoodError
from budwood.runtime.dialogue.calls import in_thread
from budwood.runtime.serving.access import Access, Gate, is_loopback
from budwood.runtime.serving.console_routes import console_endpoints
from budwood.runtime.serving.endpoints import Endpoint, Group, Problem, send
from budwood.runtime.serving.openapi import document
from budwood.runtime.serving.protocol import BoundedProtocol
from budwood.runtime.serving.rasa import rasa_endpoints
from budwood.runtime.serving.routes import conversation_endpoints
from budwood.runtime.serving.service import Service

# Longer than a load balancer keeps an idle connection, or it would send into a closing one.
_KEEP_ALIVE_SECONDS = 75
_GRACE_SECONDS = 30


class Health(msgspec.Struct):
    status: str
    model: str
    model_file_refused: bool


def create_app(service: Service, access: Access | None = None) -> ASGIApp:
    """Every route and the console, for this machine alone unless `access` has a token."""
    access = access or Access()
    public = [*conversation_endpoints(service), *rasa_endpoints(service), *_status(service)]
    # The router tries each in turn, and most requests are POSTs.
    endpoints = sorted([*public, *console_endpoints(service)], key=lambda e: e.method != "POST")
    routes = [Route(each.path, each, methods=[each.method]) for each in endpoints]

    async def schema(request: Request) -> Response:
        return send(document(public, version("budwood")))

    routes.append(Route("/openapi.json", schema))
    gate = Gate(Router(routes, redirect_slashes=False, default=_unknown), access)
    if not access.origins:
        return gate
    return CORSMiddleware(gate, access.origins, allow_methods=["POST"], allow_headers=["*"])


async def _unknown(scope: Scope, read: Receive, write: Send) -> None:
    await send(Problem("there is no such route; /openapi.json lists them"), 404)(scope, read, write)


def _status(service: Service) -> list[Endpoint]:
    group = Group(service)

    @group.route("GET", "/health", gives=Health)
    async def health(request: Request) -> Response:
        """Whether turns can be taken, and by which model."""
        await service.lanes.run(None, service.check_store)
        return send(Health("ok", service.agent.model.id, service.model_file.refusal is not None))

    @group.route("GET", "/metrics", gives=str)
    async def metrics(request: Request) -> Response:
        """Figures for Prometheus."""
        return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    return group.endpoints


def listen(host: str, port: int, access: Access) -> socket.socket:
    """Take a port. Port 0 is any that is free."""
    if not access.token and (access.public or not is_loopback(host)):
        wish = "--public" if access.public else f"serving on {host or 'every address'}"
        raise BudwoodError(f"{wish} needs a token: set BUDWOOD_TOKEN to a long secret")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host.strip("[]"), port), family=family, backlog=2048)
    except OSError as error:
        cause = "the port is in use" if error.errno == errno.EADDRINUSE else error.strerror
        raise BudwoodError(f"cannot listen on {host}:{port}: {cause}") from error
    # Connections inherit it. Without uvloop nothing else sets it, and each answer would wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(
    service: Service, listener: socket.socket, access: Access, ready: Callable[[], None]
) -> None:
    """Answer requests until SIGINT or SIGTERM, and finish those under way. SIGHUP reloads."""
    config = uvicorn.Config(
        create_app(service, access),
        http=BoundedProtocol,
        ws="none",
        log_level="warning",
        access_log=False,  # it would hold conversations' ids, and tokens
        server_header=False,
        proxy_headers=False,  # `Access` reads X-Forwarded-For itself
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    server = uvicorn.Server(config)
    if threading.current_thread() is threading.main_thread():
        # uvicorn raises the signal again once it has stopped, which would skip our own clearing up.
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, server.handle_exit)
        if hasattr(signal, "SIGHUP"):
            reload = service.model_file.reload
            signal.signal(signal.SIGHUP, lambda *_: in_thread(lambda: reload(force=True)))
    # A turn gives up the interpreter at each read and write, and must get it back quickly from a
    # thread that is loading a model or training.
    sys.setswitchinterval(0.0005)
    ready()
    server.run([listener])
