"""A conversation as it is stored, and the claim on it that is held while the application is called.

Turns take no lock: a turn is worked out from what was loaded, and thrown away if somebody saved
first. Only a call cannot be thrown away. So the intent to call is saved before it, with a lease
that tells other writers to wait. If the lease runs out, its holder has died, and the next turn
repeats the call under the stored key.
"""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Self

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from budwood.dsl.errors import BudwoodError
from budwood.runtime.dialogue.calls import in_thread
from budwood.runtime.serving.messages import Feedback, Message
from budwood.runtime.serving.stores import Conflict, Receipt, Store, StoreDown
from budwood.runtime.serving.waiting import about_to_wait

FORMAT = 1
LEASE_SECONDS = 3.0


class Unreadable(BudwoodError):
    """A stored conversation is damaged, or was written by a later Budwood."""


class Leased(Conflict):
    """A call is under way for this conversation."""


class Record(Struct, frozen=True, omit_defaults=True):
    """Its fields are a file format."""

    format: int
    model: str  # the one that spoke last
    chat: Raw  # `Conversation.dump()`
    calling: Message | None = None  # the turn that is not finished until its call is
    leased_until: float = 0.0
    feedback: Feedback | None = None


_DECODER = msgspec.json.Decoder(Record)


class Visit:
    """One attempt at changing a stored conversation."""

    def __init__(self, store: Store, conversation: str, turn_id: str | None = None) -> None:
        if store.is_remote:
            about_to_wait()
        self.conversation = conversation
        self._store = store
        stored = store.load(conversation, turn_id)
        self.answer = stored.answer if stored else None
        self._data = stored.data if stored else None
        self._version = stored.version if stored else None
        self._release: Callable[[], None] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._end_lease()

    def read(self) -> Record | None:
        if self._data is None:
            return None
        try:
            record = _DECODER.decode(self._data)
        except (msgspec.DecodeError, UnicodeError) as error:
            raise Unreadable(f"the stored conversation is damaged: {error}") from error
        if record.format > FORMAT:
            raise Unreadable("the conversation was stored by a later Budwood: upgrade this one")
        return record

    def read_to_write(self) -> Record | None:
        record = self.read()
        if record and record.leased_until > time.time():
            raise Leased
        return record

    def save(self, record: Record, receipt: Receipt | None = None) -> None:
        self._end_lease()
        self._write(record, receipt)

    def lease(self, record: Record) -> None:
        """Save, and keep other writers waiting until the next save or the end of the visit."""
        about_to_wait()
        self._end_lease()
        over = threading.Event()

        def renew() -> None:
            self._write(replace(record, leased_until=time.time() + LEASE_SECONDS))

        def keep_renewing() -> None:
            while not over.wait(LEASE_SECONDS / 4):
                with suppress(Conflict, StoreDown):  # the last save will meet it too
                    renew()

        def release() -> None:
            over.set()
            renewing.result()

        renew()
        renewing, self._release = in_thread(keep_renewing), release

    def delete(self) -> None:
        with suppress(Unreadable):  # deleting is how one gets rid of it
            self.read_to_write()
        if self._version is not None:
            self._store.delete(self.conversation, self._version)

    def _write(self, record: Record, receipt: Receipt | None = None) -> None:
        data = msgspec.json.encode(record)
        self._version = self._store.save(self.conversation, data, self._version, receipt)

    def _end_lease(self) -> None:
        if self._release is not None:
            self._release()
            self._release = None
