"""Conversations in this process's memory, lost when it ends."""

import threading
import time
from collections import OrderedDict
from itertools import islice, takewhile
from typing import NamedTuple

from budwood.runtime.serving.stores.base import (
    DEFAULT_TTL,
    SWEEP_BATCH,
    Conflict,
    Receipt,
    Store,
    Stored,
    new_version,
)


class _Entry(NamedTuple):
    data: bytes
    version: int
    expires: float
    answers: dict[str | None, bytes]


class MemoryStore(Store):
    def __init__(self, ttl: float = DEFAULT_TTL) -> None:
        super().__init__(ttl)
        self._entries: OrderedDict[str, _Entry] = OrderedDict()  # the next to expire is first
        self._lock = threading.Lock()

    def load(self, conversation: str, turn_id: str | None = None) -> Stored | None:
        with self._lock:
            entry = self._live(conversation)
            return entry and Stored(entry.data, entry.version, entry.answers.get(turn_id))

    def save(
        self, conversation: str, data: bytes, replacing: int | None, receipt: Receipt | None = None
    ) -> int:
        version = new_version()
        with self._lock:
            old = self._expect(conversation, replacing)
            answers = old.answers if old else {}
            if receipt:
                answers[receipt.turn_id] = receipt.answer
            self._entries[conversation] = _Entry(data, version, time.time() + self.ttl, answers)
            self._entries.move_to_end(conversation)
        return version

    def delete(self, conversation: str, version: int) -> None:
        with self._lock:
            self._expect(conversation, version)
            del self._entries[conversation]

    def sweep(self) -> int:
        with self._lock:
            oldest = islice(self._entries, SWEEP_BATCH)
            expired = list(takewhile(lambda each: self._live(each) is None, oldest))
            for conversation in expired:
                del self._entries[conversation]
        return len(expired)

    def close(self) -> None:
        with self._lock:
            self._entries.clear()

    def _live(self, conversation: str) -> _Entry | None:
        entry = self._entries.get(conversation)
        return entry if entry and entry.expires > time.time() else None

    def _expect(self, conversation: str, version: int | None) -> _Entry | None:
        entry = self._live(conversation)
        if (entry.version if entry else None) != version:
            raise Conflict
        return entry
