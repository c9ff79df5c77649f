"""The routes of a conversation."""

from functools import partial
from typing import TYPE_CHECKING

from starlette.requests import Request
from starlette.responses import Response

from budwood.runtime.serving.endpoints import Endpoint, Group, receive, send
from budwood.runtime.serving.messages import Answer, Feedback, Message, Opening, Standing
from budwood.runtime.serving.openapi import operation, success_status
from budwood.runtime.serving.rasa import rasa_endpoints
from budwood.runtime.serving.service import Service

if TYPE_CHECKING:
    from fastapi import APIRouter

# As a path, since an id may hold a slash, which arrives decoded.
_CONVERSATION = "/conversations/{id:path}"


def create_router(service: Service) -> "APIRouter":
    """Budwood's routes and Rasa's, for a FastAPI application that decides who may use them."""
    from fastapi import APIRouter  # `budwood serve` is 6 MB smaller without it

    router = APIRouter()
    for each in (*conversation_endpoints(service), *rasa_endpoints(service)):
        router.add_api_route(
            each.path,
            each.answer,
            methods=[each.method],
            name=each.name,
            description=each.summary,
            status_code=success_status(each),
            response_class=Response,
            openapi_extra=operation(each),
        )
    return router


def conversation_endpoints(service: Service) -> list[Endpoint]:
    group, run = Group(service), service.lanes.run

    @group.route("POST", f"{_CONVERSATION}/turns", takes=Message, gives=Answer)
    async def turn(request: Request) -> Response:
        """Answer the user. With `?explain`, the answer has `details`."""
        conversation, message = request.path_params["id"], await receive(request, Message)
        job = partial(service.turn, conversation, message, explain=_explain(request))
        return send(await run(conversation, job))

    @group.route("POST", f"{_CONVERSATION}/feedback", takes=Feedback, gives=Feedback)
    async def feedback(request: Request) -> Response:
        """Say how the conversation went."""
        conversation, given = request.path_params["id"], await receive(request, Feedback)
        await run(conversation, partial(service.feedback, conversation, given))
        return send(given)

    @group.route("PUT", _CONVERSATION, takes=Opening, gives=Answer)
    async def begin(request: Request) -> Response:
        """Begin a conversation with a context, and get the bot's greeting."""
        conversation, opening = request.path_params["id"], await receive(request, Opening)
        job = partial(service.open, conversation, opening.context, explain=_explain(request))
        return send(await run(conversation, job))

    @group.route("GET", _CONVERSATION, gives=Standing)
    async def state(request: Request) -> Response:
        """Where the conversation has got to."""
        return send(await run(None, partial(service.standing, request.path_params["id"])))

    @group.route("DELETE", _CONVERSATION)
    async def forget(request: Request) -> Response:
        """Forget the conversation, if there is one."""
        conversation = request.path_params["id"]
        await run(conversation, partial(service.forget, conversation))
        return Response(status_code=204)

    return group.endpoints


def _explain(request: Request) -> bool:
    return bool(request.scope["query_string"]) and "explain" in request.query_params
