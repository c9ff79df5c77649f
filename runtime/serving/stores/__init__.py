"""Where conversations are kept between turns."""

from budwood.dsl.errors import BudwoodError, needs_extra
from budwood.runtime.serving.stores.base import (
    DEFAULT_TTL,
    Conflict,
    Receipt,
    Store,
    Stored,
    StoreDown,
)
from budwood.runtime.serving.stores.memory import MemoryStore
from budwood.runtime.serving.stores.sqlite import SQLiteStore

__all__ = ["Conflict", "Receipt", "Store", "StoreDown", "Stored", "open_store"]

DEFAULT_STORE = "sqlite:///conversations.db"


def open_store(url: str = DEFAULT_STORE, *, ttl: float = DEFAULT_TTL) -> Store:
    """Open `memory`, `sqlite:///FILE`, `redis://...` or `postgresql://...`.

    A database server need not be up yet: it is reached when it is first used.
    """
    scheme, _, rest = url.partition(":")
    match scheme.lower():
        case "memory":
            return MemoryStore(ttl)
        case "sqlite" if rest == "///:memory:":  # and not a file of that name
            return MemoryStore(ttl)
        case "sqlite" if rest.startswith("///") and rest.strip("/"):
            return SQLiteStore(rest.removeprefix("///"), ttl)
        case "redis" | "rediss":
            with needs_extra("redis"):
                from budwood.runtime.serving.stores.redis import RedisStore
            return RedisStore(url, ttl)
        case "postgres" | "postgresql":
            with needs_extra("postgres"):
                from budwood.runtime.serving.stores.postgres import PostgresStore
            return PostgresStore(url, ttl)
    # The URL is not repeated, since it may hold a password.
    raise BudwoodError(
        "the store must be memory, sqlite:///FILE, redis://HOST or postgresql://HOST/DATABASE"
    )
