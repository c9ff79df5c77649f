"""Running blocking code for an event loop, with a thread only where it would really block.

Few turns wait for anything, and handing one to a thread costs about as much as answering it. So
a job is tried on the loop. If it is about to wait, it is abandoned and run again on a thread,
which is safe because a job changes nothing before it has said that it will wait.
"""

import asyncio
from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar
from weakref import WeakValueDictionary

from budwood.runtime.dialogue.calls import in_thread

T = TypeVar("T")
_QUICK_CHARACTERS = 300

_is_on_loop = ContextVar("is_on_loop", default=False)
# The loop on whose behalf this thread works: the application's coroutines belong there.
home_loop: ContextVar[asyncio.AbstractEventLoop | None] = ContextVar("home_loop", default=None)


class _WouldWait(BaseException):
    """Not an Exception, so that nothing between here and `Lanes.run` takes it for a failure."""


def about_to_wait() -> None:
    if _is_on_loop.get():
        raise _WouldWait


def about_to_read(text: str) -> None:
    """Understanding the longest text takes as long as a hundred ordinary turns."""
    if len(text) > _QUICK_CHARACTERS:
        about_to_wait()


class Lanes:
    """The jobs of one lane run in order of arrival, and hold up no other lane.

    A job with no lane waits for nothing else.
    """

    def __init__(self) -> None:
        self._busy: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def run(self, lane: str | None, job: Callable[[], T]) -> T:
        if lane is None or lane not in self._busy:
            before = _is_on_loop.set(True)
            try:
                return job()
            except _WouldWait:
                pass
            finally:
                _is_on_loop.reset(before)
        lock = asyncio.Lock()
        async with lock if lane is None else self._busy.setdefault(lane, lock):
            home_loop.set(asyncio.get_running_loop())
            return await asyncio.wrap_future(in_thread(job))
