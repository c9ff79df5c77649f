"""What every conversation store does."""

import secrets
from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple, Self

from budwood.dsl.errors import BudwoodError

DEFAULT_TTL = 24 * 3600.0
# How long a database server may take to answer before it counts as down.
TIMEOUT = 2.0
# Expired conversations go in batches, so that a turn never waits behind a long delete.
SWEEP_BATCH = 250


class StoreDown(BudwoodError):
    """The store cannot be used just now. A write that raised this may still have happened."""


class Conflict(Exception):
    """Another writer was quicker, and nothing was written. Load again, and try again."""


class Stored(NamedTuple):
    data: bytes
    version: int
    answer: bytes | None  # what was saved for the turn that `load` asked about


class Receipt(NamedTuple):
    """The answer to a turn, kept for its retries for as long as the conversation lasts."""

    turn_id: str
    answer: bytes


class Store(ABC):
    """Bytes by conversation, each replaced only by a writer who has seen the last version.

    A store may be shared between threads. A conversation expires `ttl` seconds after its last save.
    """

    is_remote: ClassVar[bool] = False  # if so, it is never used on an event loop's thread

    def __init__(self, ttl: float = DEFAULT_TTL) -> None:
        self.ttl = ttl

    @abstractmethod
    def load(self, conversation: str, turn_id: str | None = None) -> Stored | None: ...

    @abstractmethod
    def save(
        self, conversation: str, data: bytes, replacing: int | None, receipt: Receipt | None = None
    ) -> int:
        """Write the data and the receipt together, and return the new version.

        Raises Conflict unless `replacing` is the stored version, or None for a new conversation.
        """

    @abstractmethod
    def delete(self, conversation: str, version: int) -> None:
        """Forget a conversation and its receipts. Raises Conflict unless this is its version."""

    @abstractmethod
    def sweep(self) -> int:
        """Free the space of one batch of expired conversations, and count them."""

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def new_version() -> int:
    """Random, since a counter would repeat itself after a delete and let a stale writer in."""
    return secrets.randbits(63)
