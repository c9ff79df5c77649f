"""Conversations in a file, which the processes of one machine can share."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from budwood.dsl.errors import InputError
from budwood.runtime.model.files import StrPath
from budwood.runtime.serving.stores.base import (
    DEFAULT_TTL,
    SWEEP_BATCH,
    Conflict,
    Receipt,
    Store,
    Stored,
    StoreDown,
    new_version,
)

# With these settings a commit outlives the process at once, and a power cut after a checkpoint.
_SET_UP = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA foreign_keys = ON;
CREATE TABLE IF NOT EXISTS budwood_conversations (
    id BLOB NOT NULL PRIMARY KEY, version INTEGER NOT NULL, expires REAL NOT NULL,
    data BLOB NOT NULL);
CREATE INDEX IF NOT EXISTS budwood_expiry ON budwood_conversations (expires);
CREATE TABLE IF NOT EXISTS budwood_answers (
    conversation BLOB REFERENCES budwood_conversations ON DELETE CASCADE, turn_id BLOB,
    answer BLOB NOT NULL, PRIMARY KEY (conversation, turn_id)) WITHOUT ROWID;
"""
_LOAD = """
SELECT data, version, answer FROM budwood_conversations
LEFT JOIN budwood_answers ON conversation = id AND turn_id = ? WHERE id = ? AND expires > ?"""
_CLEAR = "DELETE FROM budwood_conversations WHERE id = :id AND expires <= :now"
_INSERT = """
INSERT OR IGNORE INTO budwood_conversations VALUES (:id, :version, :now + :ttl, :data)"""
_UPDATE = """
UPDATE budwood_conversations SET version = :version, expires = :now + :ttl, data = :data
WHERE id = :id AND version = :replacing AND expires > :now"""
_ANSWER = "INSERT OR REPLACE INTO budwood_answers VALUES (?, ?, ?)"
_DELETE = "DELETE FROM budwood_conversations WHERE id = ? AND version = ? AND expires > ?"
_SWEEP = """
DELETE FROM budwood_conversations
WHERE id IN (SELECT id FROM budwood_conversations WHERE expires <= ? LIMIT ?)"""

# The caller may be an event loop, so a locked file soon becomes a Conflict, to be retried off it.
_LOCK_WAIT_SECONDS = 0.005
_SET_UP_SECONDS = 10


class SQLiteStore(Store):
    def __init__(self, path: StrPath, ttl: float = DEFAULT_TTL) -> None:
        super().__init__(ttl)
        self._path = Path(path).absolute()
        self._lock = threading.Lock()
        try:
            # It holds what users said. Closing any handle would drop this process's locks on it.
            if not self._path.exists():
                os.close(os.open(self._path, os.O_CREAT | os.O_RDWR, 0o600))
            self._database = sqlite3.connect(
                self._path,
                timeout=_LOCK_WAIT_SECONDS,
                isolation_level="IMMEDIATE",
                check_same_thread=False,
            )
            self._set_up()
        except (OSError, sqlite3.Error) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise InputError(path, f"cannot be used as a store: {cause}") from error

    def load(self, conversation: str, turn_id: str | None = None) -> Stored | None:
        turn = None if turn_id is None else turn_id.encode()
        with self._transaction() as database:
            row = database.execute(_LOAD, (turn, conversation.encode(), time.time())).fetchone()
        return Stored(*row) if row else None

    def save(
        self, conversation: str, data: bytes, replacing: int | None, receipt: Receipt | None = None
    ) -> int:
        key, version = conversation.encode(), new_version()
        values = {"id": key, "data": data, "version": version, "replacing": replacing}
        values |= {"now": time.time(), "ttl": self.ttl}
        with self._transaction() as database:
            if replacing is None:
                database.execute(_CLEAR, values)
            if not database.execute(_INSERT if replacing is None else _UPDATE, values).rowcount:
                raise Conflict
            if receipt:
                database.execute(_ANSWER, (key, receipt.turn_id.encode(), receipt.answer))
        return version

    def delete(self, conversation: str, version: int) -> None:
        with self._transaction() as database:
            if not database.execute(
                _DELETE, (conversation.encode(), version, time.time())
            ).rowcount:
                raise Conflict

    def sweep(self) -> int:
        with self._transaction() as database:
            return database.execute(_SWEEP, (time.time(), SWEEP_BATCH)).rowcount

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def _set_up(self) -> None:
        """Processes that start together race here, and SQLite does not make the loser wait."""
        deadline = time.monotonic() + _SET_UP_SECONDS
        while True:
            try:
                self._database.executescript(_SET_UP)
                return
            except sqlite3.Error as error:
                if not _is_locked(error) or time.monotonic() > deadline:
                    raise
            time.sleep(_LOCK_WAIT_SECONDS)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._database:
                yield self._database
        except sqlite3.Error as error:
            if _is_locked(error):
                raise Conflict from error
            raise StoreDown(f"{self._path}: {error}") from error


def _is_locked(error: sqlite3.Error) -> bool:
    return str(getattr(error, "sqlite_errorname", "")).startswith("SQLITE_BUSY")
