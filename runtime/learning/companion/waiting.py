"""Conversations that have yet to be learned from, whether they are open or have ended."""

import threading
from collections import OrderedDict, deque
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from budwood.runtime.learning.companion.experience import Episode

MOST_WAITING = 10_000  # for feedback, and again for training

Ended = tuple[Episode, bool | None]  # with its success, if that was reported


class Waiting:
    """Thread-safe. When too many are open, the one that has been quiet longest ends unreported."""

    KEPT = ("packed",)

    def __init__(self) -> None:
        self.changes = 0
        self._open: OrderedDict[str, Episode] = OrderedDict()
        self._ended: deque[Ended] = deque(maxlen=MOST_WAITING)
        self._lock = threading.Lock()

    def get(self, conversation: str) -> Episode | None:
        with self._lock:
            return self._open.get(conversation)

    def put(self, conversation: str, episode: Episode) -> None:
        with self._lock:
            self.changes += 1
            self._open[conversation] = episode
            self._open.move_to_end(conversation)
            if len(self._open) > MOST_WAITING:
                self._ended.append((self._open.popitem(last=False)[1], None))

    def end(self, conversation: str, success: bool | None) -> None:
        with self._lock:
            if episode := self._open.pop(conversation, None):
                self.changes += 1
                self._ended.append((episode, success))

    def take_ended(self) -> list[Ended]:
        with self._lock:
            ended = list(self._ended)
            self._ended.clear()
        return ended

    @property
    def packed(self) -> NDArray[np.uint8]:
        with self._lock:
            contents = list(self._open.items()), list(self._ended)
        return np.frombuffer(msgspec.msgpack.encode(contents, enc_hook=_pack), np.uint8)

    @packed.setter
    def packed(self, packed: NDArray[np.uint8]) -> None:
        kind = tuple[list[tuple[str, Episode]], list[Ended]]
        opened, ended = msgspec.msgpack.decode(packed.data, type=kind, dec_hook=_unpack)
        self._open.update(opened)
        self._ended.extend(ended)


def _pack(array: NDArray[Any]) -> tuple[str, memoryview]:
    return array.dtype.str, array.data


def _unpack(kind: type, packed: tuple[str, bytes]) -> NDArray[Any]:
    return np.frombuffer(packed[1], packed[0]).copy()
