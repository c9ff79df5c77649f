"""The routes of a conversation."""

from functools import partial

from fastapi import APIRouter, Request, Response

from budwood.runtime.serving.endpoints import documented, new_router, receive, send
from budwood.runtime.serving.messages import Answer, Feedback, Message, Opening, Standing
from budwood.runtime.serving.rasa import rasa_router
from budwood.runtime.serving.service import Service

# As a path, since an id may hold a slash, which arrives decoded.
_CONVERSATION = "/conversations/{id:path}"


def create_router(service: Service) -> APIRouter:
    """Budwood's routes and Rasa's, for a FastAPI application that decides who may use them."""
    router = APIRouter()
    router.include_router(conversation_router(service))
    router.include_router(rasa_router(service))
    return router


def conversation_router(service: Service) -> APIRouter:
    router, run = new_router(service), service.lanes.run

    @router.post(f"{_CONVERSATION}/turns", **documented(takes=Message, gives=Answer, by_id=True))
    async def turn(request: Request) -> Response:
        """Answer the user. With `?explain`, the answer has `details`."""
        conversation, message = request.path_params["id"], await receive(request, Message)
        job = partial(service.turn, conversation, message, explain=_explain(request))
        return send(await run(conversation, job))

    @router.post(
        f"{_CONVERSATION}/feedback", **documented(takes=Feedback, gives=Feedback, by_id=True)
    )
    async def feedback(request: Request) -> Response:
        """Say how the conversation went."""
        conversation, given = request.path_params["id"], await receive(request, Feedback)
        await run(conversation, partial(service.feedback, conversation, given))
        return send(given)

    @router.put(_CONVERSATION, **documented(takes=Opening, gives=Answer, by_id=True))
    async def begin(request: Request) -> Response:
        """Begin a conversation with a context, and get the bot's greeting."""
        conversation, opening = request.path_params["id"], await receive(request, Opening)
        job = partial(service.open, conversation, opening.context, explain=_explain(request))
        return send(await run(conversation, job))

    @router.get(_CONVERSATION, **documented(gives=Standing, by_id=True))
    async def state(request: Request) -> Response:
        """Where the conversation has got to."""
        return send(await run(None, partial(service.standing, request.path_params["id"])))

    @router.delete(_CONVERSATION, **documented(by_id=True))
    async def forget(request: Request) -> Response:
        """Forget the conversation, if there is one."""
        conversation = request.path_params["id"]
        await run(conversation, partial(service.forget, conversation))
        return Response(status_code=204)

    return router


def _explain(request: Request) -> bool:
    return bool(request.scope["query_string"]) and "explain" in request.query_params
