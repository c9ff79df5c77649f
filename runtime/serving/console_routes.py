"""The console: its files, and what it asks the server."""

from importlib.resources import files

from starlette.requests import Request
from starlette.responses import Response

from budwood.runtime.serving.desk import Verdict
from budwood.runtime.serving.endpoints import Endpoint, Group, Handler, receive, send
from budwood.runtime.serving.service import Service

_FILES = {
    "/": ("index.html", "text/html"),
    "/console/console.css": ("console.css", "text/css"),
    **{
        f"/console/{script}": (script, "text/javascript")
        for script in ("console.js", "chat.js", "teaching.js", "page.js")
    },
}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


def console_endpoints(service: Service) -> list[Endpoint]:
    group = Group(service)
    for path, (name, media_type) in _FILES.items():
        group.route("GET", path)(_file(name, media_type))

    @group.route("GET", "/console/status")
    async def status(request: Request) -> Response:
        model = service.agent.model
        summaries = (origin.summary for origin in reversed(model.lineage))
        return send(
            {
                "domain": model.program.domain,
                "language": model.program.language,
                "model": model.id,
                "extension": next(filter(lambda each: "changes" in each, summaries), None),
                "learning": service.learning and service.learning.status(),
                "refusal": service.model_file.refusal,
            }
        )

    if service.learning:
        desk = service.learning.desk

        # Not a GET, which any site could make a browser send: it keeps users waiting.
        @group.route("POST", "/console/desk")
        async def questions(request: Request) -> Response:
            return send(desk.attend())

        @group.route("POST", "/console/desk/{id}")
        async def teach(request: Request) -> Response:
            desk.answer(request.path_params["id"], await receive(request, Verdict))
            return Response(status_code=204)

    return group.endpoints


def _file(name: str, media_type: str) -> Handler:
    content = files("budwood.runtime.serving").joinpath("console", name).read_bytes()

    async def console(request: Request) -> Response:
        return Response(content, media_type=media_type, headers=_HEADERS)

    return console
