"""The human teacher's desk: questions wait here for an answer from the console."""

import os
import threading
import time
from concurrent.futures import Future, wait
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from budwood.dsl.errors import BudwoodError
from budwood.runtime.serving.messages import Scored
from budwood.runtime.serving.waiting import about_to_wait

# The console asks for questions every second while its teacher is there.
_PRESENT_SECONDS = 3.0
# One person cannot keep up with more, and every question is a user kept waiting.
_MOST_WAITING = 3


class TooLate(BudwoodError):
    """The question has been answered, or the bot has gone on alone."""


class Query(Struct, frozen=True):
    """A turn on which the student would like help."""

    conversation: str
    dialogue: list[tuple[str, str]]  # who spoke, and what they said
    beliefs: dict[str, list[Scored]]
    proposal: str
    scores: dict[str, float]  # of every allowed action
    id: str = ""
    seconds_left: float = 0.0


class Verdict(Struct, frozen=True, forbid_unknown_fields=True):
    """A teacher's answer. `pick` needs an `action`."""

    verdict: Literal["approve", "criticise", "pick"]
    action: str | None = None


class _Waiting(NamedTuple):
    query: Query
    deadline: float
    verdict: Future[Verdict]


class Desk:
    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._waiting: dict[str, _Waiting] = {}
        self._present_until = 0.0
        self._lock = threading.Lock()

    def ask(self, query: Query) -> Verdict | None:
        """Wait for the teacher. None if nobody is at the desk, or nobody answers in time."""
        if time.monotonic() > self._present_until:
            return None
        about_to_wait()
        query = replace(query, id=os.urandom(8).hex())
        waiting = _Waiting(query, time.monotonic() + self._timeout, Future())
        with self._lock:
            if len(self._waiting) >= _MOST_WAITING:
                return None
            self._waiting[query.id] = waiting
        while not waiting.verdict.done():
            if time.monotonic() > min(waiting.deadline, self._present_until):
                break
            wait([waiting.verdict], 0.1)
        with self._lock:
            self._waiting.pop(query.id, None)
            return waiting.verdict.result() if waiting.verdict.done() else None

    def attend(self) -> list[Query]:
        """The open questions, oldest first. Calling this is what shows that a teacher is there."""
        now = time.monotonic()
        self._present_until = now + _PRESENT_SECONDS
        with self._lock:
            waiting = list(self._waiting.values())
        return [replace(each.query, seconds_left=max(0, each.deadline - now)) for each in waiting]

    def answer(self, question: str, verdict: Verdict) -> None:
        with self._lock:
            waiting = self._waiting.get(question)
            if waiting is None:
                raise TooLate("that question is no longer open")
            if verdict.verdict == "pick" and verdict.action not in waiting.query.scores:
                raise BudwoodError(f"`action` must be one of {', '.join(waiting.query.scores)}")
            self._waiting.pop(question).verdict.set_result(verdict)
