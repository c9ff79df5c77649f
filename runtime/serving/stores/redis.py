"""Conversations in Redis: one hash each, which Redis itself expires."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from budwood.dsl.errors import BudwoodError
from budwood.runtime.serving.stores.base import (
    DEFAULT_TTL,
    TIMEOUT,
    Conflict,
    Receipt,
    Store,
    Stored,
    StoreDown,
    new_version,
)

# Given the expected version and the time to live, then fields and their values. No fields: delete.
_REPLACE = """
if (redis.call('HGET', KEYS[1], 'version') or '') ~= ARGV[1] then return 0 end
if #ARGV == 2 then return redis.call('UNLINK', KEYS[1]) end
redis.call('HSET', KEYS[1], unpack(ARGV, 3))
return redis.call('PEXPIRE', KEYS[1], ARGV[2])
"""
_CONNECTIONS = 16


class RedisStore(Store):
    is_remote = True

    def __init__(self, url: str, ttl: float = DEFAULT_TTL) -> None:
        super().__init__(ttl)
        try:
            pool = redis.BlockingConnectionPool.from_url(
                url,
                max_connections=_CONNECTIONS,
                timeout=TIMEOUT,
                socket_timeout=TIMEOUT,
                socket_connect_timeout=TIMEOUT,
                # A write that was sent twice would conflict with itself, and its turn be redone.
                retry=Retry(NoBackoff(), 0),
            )
        except ValueError as error:
            raise BudwoodError("the store's URL is not of the form redis://HOST:PORT/0") from error
        self._client = redis.Redis.from_pool(pool)
        self._script = self._client.register_script(_REPLACE)

    def load(self, conversation: str, turn_id: str | None = None) -> Stored | None:
        fields = ["data", "version", "none" if turn_id is None else f"answer:{turn_id}"]
        with _reaching():
            found: Any = self._client.hmget(_key(conversation), fields)
        data, version, answer = found
        return None if data is None else Stored(data, int(version), answer)

    def save(
        self, conversation: str, data: bytes, replacing: int | None, receipt: Receipt | None = None
    ) -> int:
        version = new_version()
        answer = (f"answer:{receipt.turn_id}", receipt.answer) if receipt else ()
        self._replace(conversation, replacing, "data", data, "version", version, *answer)
        return version

    def delete(self, conversation: str, version: int) -> None:
        self._replace(conversation, version)

    def sweep(self) -> int:
        return 0

    def close(self) -> None:
        self._client.close()

    def _replace(self, conversation: str, version: int | None, *fields: str | bytes | int) -> None:
        expected = "" if version is None else version
        with _reaching():
            done = self._script(
                [_key(conversation)], [expected, math.ceil(self.ttl * 1e3), *fields]
            )
        if not done:
            raise Conflict


def _key(conversation: str) -> str:
    return f"budwood:conversation:{conversation}"


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except redis.RedisError as error:
        raise StoreDown(f"Redis: {error}") from error
