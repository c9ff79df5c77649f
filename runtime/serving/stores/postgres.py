"""Conversations in PostgreSQL. Each operation is one statement, timed by the database's clock."""

from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg_pool import ConnectionPool

from budwood.dsl.errors import BudwoodError
from budwood.runtime.dialogue.calls import in_thread
from budwood.runtime.serving.stores.base import (
    DEFAULT_TTL,
    SWEEP_BATCH,
    TIMEOUT,
    Conflict,
    Receipt,
    Store,
    Stored,
    StoreDown,
    new_version,
)

# Ids are bytes, since text cannot hold a NUL. The lock orders replicas that start together.
_SET_UP = """
DO $$ BEGIN IF to_regclass('budwood_answers') IS NULL THEN
    PERFORM pg_advisory_xact_lock(hashtext('budwood'));
    CREATE TABLE IF NOT EXISTS budwood_conversations (
        id bytea PRIMARY KEY, version bigint NOT NULL, expires timestamptz NOT NULL,
        data bytea NOT NULL);
    CREATE INDEX IF NOT EXISTS budwood_expiry ON budwood_conversations (expires);
    CREATE TABLE IF NOT EXISTS budwood_answers (
        conversation bytea REFERENCES budwood_conversations ON DELETE CASCADE, turn_id bytea,
        answer bytea NOT NULL, PRIMARY KEY (conversation, turn_id));
END IF; END $$"""
_LOAD = """
SELECT data, version, (
    SELECT answer FROM budwood_answers WHERE conversation = %(id)s AND turn_id = %(turn_id)s)
FROM budwood_conversations WHERE id = %(id)s AND expires > now()"""
_CLEAR = "DELETE FROM budwood_conversations WHERE id = %(id)s AND expires <= now() RETURNING 1"
_WITH_RECEIPT = """
WITH saved AS ({} RETURNING id), receipt AS (
    INSERT INTO budwood_answers SELECT id, %(turn_id)s, %(answer)s FROM saved
    WHERE %(turn_id)s::bytea IS NOT NULL
    ON CONFLICT (conversation, turn_id) DO UPDATE SET answer = excluded.answer)
SELECT 1 FROM saved"""
_INSERT = _WITH_RECEIPT.format("""
INSERT INTO budwood_conversations
VALUES (%(id)s, %(version)s, now() + make_interval(secs => %(ttl)s), %(data)s)
ON CONFLICT DO NOTHING""")
_UPDATE = _WITH_RECEIPT.format("""
UPDATE budwood_conversations
SET version = %(version)s, expires = now() + make_interval(secs => %(ttl)s), data = %(data)s
WHERE id = %(id)s AND version = %(replacing)s AND expires > now()""")
_DELETE = """
DELETE FROM budwood_conversations
WHERE id = %(id)s AND version = %(version)s AND expires > now() RETURNING 1"""
_SWEEP = """
DELETE FROM budwood_conversations WHERE id IN (
    SELECT id FROM budwood_conversations WHERE expires <= now()
    LIMIT %(batch)s FOR UPDATE SKIP LOCKED)
RETURNING 1"""
_CONNECTIONS = 8


class PostgresStore(Store):
    is_remote = True

    def __init__(self, url: str, ttl: float = DEFAULT_TTL) -> None:
        super().__init__(ttl)
        try:
            given = conninfo_to_dict(url)
        except psycopg.Error as error:
            form = "postgresql://USER:PASSWORD@HOST:PORT/DATABASE"
            raise BudwoodError(f"the store's URL is not of the form {form}") from error
        timeouts = {"connect_timeout": int(TIMEOUT), "tcp_user_timeout": int(TIMEOUT * 5000)}
        self._pool = ConnectionPool(
            kwargs={**timeouts, **given, "autocommit": True},
            min_size=0,
            max_size=_CONNECTIONS,
            timeout=TIMEOUT,
            # Left to itself, the pool would back off for minutes. The next turn tries again.
            reconnect_timeout=TIMEOUT / 2,
            configure=_set_up,
            open=True,
        )

    def load(self, conversation: str, turn_id: str | None = None) -> Stored | None:
        turn = None if turn_id is None else turn_id.encode()
        rows = self._run(_LOAD, id=conversation.encode(), turn_id=turn)
        return Stored(*rows[0]) if rows else None

    def save(
        self, conversation: str, data: bytes, replacing: int | None, receipt: Receipt | None = None
    ) -> int:
        key, version = conversation.encode(), new_version()
        turn_id, answer = (receipt.turn_id.encode(), receipt.answer) if receipt else (None, None)
        row = {"id": key, "version": version, "ttl": self.ttl, "data": data}
        row |= {"turn_id": turn_id, "answer": answer}
        if replacing is not None:
            saved = self._run(_UPDATE, replacing=replacing, **row)
        elif not (saved := self._run(_INSERT, **row)):
            self._run(_CLEAR, id=key)
            saved = self._run(_INSERT, **row)
        if not saved:
            raise Conflict
        return version

    def delete(self, conversation: str, version: int) -> None:
        if not self._run(_DELETE, id=conversation.encode(), version=version):
            raise Conflict

    def sweep(self) -> int:
        return len(self._run(_SWEEP, batch=SWEEP_BATCH))

    def close(self) -> None:
        self._pool.close()

    def _run(self, statement: str, **values: object) -> list[tuple[Any, ...]]:
        def run() -> list[tuple[Any, ...]]:
            with self._pool.connection() as connection:
                try:
                    return connection.execute(statement, values, binary=True).fetchall()
                finally:
                    if connection.broken:  # then so are the idle ones, after a restart
                        self._pool.drain()

        try:
            # The driver has no time-out of its own for a server that is frozen.
            return in_thread(run).result(2 * TIMEOUT)
        except (psycopg.Error, TimeoutError) as error:
            raise StoreDown(f"PostgreSQL: {str(error) or 'no answer'}") from error


def _set_up(connection: psycopg.Connection[Any]) -> None:
    connection.execute(_SET_UP)
