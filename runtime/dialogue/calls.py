"""Calling the application."""

import logging
import math
import threading
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import Future
from contextvars import copy_context
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import numpy as np

from budwood.compiler.program import ActionSpec
from budwood.compiler.table import Cell
from budwood.dsl.values import Value
from budwood.runtime.dialogue.state import Request

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

T = TypeVar("T")
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Call:
    """What a bot asks of the application.

    Every attempt at one confirmed request carries the same `key`, also after a crash or a
    time-out. Remember it, and answer a repeat with the first result.
    """

    action: str
    slots: dict[str, Any]
    key: str
    context: Mapping[str, Any] = field(default_factory=dict)


class Refused(Exception):
    """Raised by a call to say no. The user is told the reason, and asked again for the slot."""

    def __init__(self, reason: str = "", slot: str | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.slot = slot


@dataclass(frozen=True)
class Outcome:
    status: Literal["done", "refused", "failed", "timeout"]
    result: dict[str, Cell] = field(default_factory=dict)
    reason: str = ""  # for users if refused, and for developers if failed
    slot: str | None = None


Function = Callable[[Call], Mapping[str, Any] | Awaitable[Mapping[str, Any] | None] | None]
Caller = Callable[[ActionSpec, Request], Outcome]


def pretend(action: ActionSpec, request: Request) -> Outcome:
    """The caller of replay, training and simulation, which never reach the application."""
    return Outcome("done", {name: f"<{name}>" for name in action.returns})


def call_function(
    function: Function,
    call: Call,
    returns: tuple[str, ...],
    *,
    timeout: float | None,
    loop: "AbstractEventLoop | None",
) -> Outcome:
    """Run one of the application's functions. A coroutine runs on `loop`, if there is one."""

    def run() -> Mapping[str, Any] | None:
        returned = function(call)
        return _await(returned, loop) if isinstance(returned, Awaitable) else returned

    try:
        returned = run() if timeout is None else in_thread(run).result(timeout)
    except Refused as refusal:
        return Outcome("refused", reason=str(refusal.reason), slot=refusal.slot)
    except TimeoutError:
        _log.warning("The call for %s timed out (key %s)", call.action, call.key)
        return Outcome("timeout")
    except Exception as error:
        _log.exception("The call for %s failed (key %s)", call.action, call.key)
        return Outcome("failed", reason=type(error).__name__)
    # The call has had its effect, so a result that is missing does not make it a failure.
    result = returned if isinstance(returned, Mapping) else {}
    return Outcome("done", {name: _cell(result.get(name)) for name in returns})


def in_thread(job: Callable[[], T]) -> Future[T]:
    """Start a job on a thread of its own: in a pool, slow calls would hold up everyone else's."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result(job())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=copy_context().run, args=[work], daemon=True).start()
    return future


def _await(awaitable: Awaitable[T], loop: "AbstractEventLoop | None") -> T:
    import asyncio

    async def wait() -> T:
        return await awaitable

    if loop is None:
        # On a new thread, since this one may be running a loop of the application's.
        return in_thread(lambda: asyncio.run(wait())).result()
    return asyncio.run_coroutine_threadsafe(wait(), loop).result()


def _cell(value: object) -> Cell:
    if isinstance(value, list | tuple):
        return tuple(item for item in map(plain_value, value) if item is not None)
    return plain_value(value)


def plain_value(value: object) -> Value | None:
    """As a type that JSON can hold: not NumPy's or a subclass, nor NaN or half a surrogate pair."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int):
        return int(value)
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    return str(value).encode(errors="replace").decode()
