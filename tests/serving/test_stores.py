"""The contract of a store, which all four keep."""

import sqlite3
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from benchmarks.servers import eventually
from budwood.dsl.errors import BudwoodError
from budwood.runtime.serving.stores import Conflict, Receipt, StoreDown, open_store


@pytest.fixture
def store(url):
    with open_store(url) as opened:
        yield opened


def test_loads_what_was_saved(store, name):
    assert store.load(name) is None
    version = store.save(name, b"\x00\xffone", None)
    assert store.load(name) == (b"\x00\xffone", version, None)
    later = store.save(name, b"two", version)
    assert store.load(name) == (b"two", later, None)


def test_a_stale_writer_changes_nothing(store, name):
    first = store.save(name, b"one", None)
    second = store.save(name, b"two", first)
    for stale in (None, first):
        with pytest.raises(Conflict):
            store.save(name, b"stale", stale, Receipt("t", b"stale"))
    with pytest.raises(Conflict):
        store.delete(name, first)
    assert store.load(name, "t") == (b"two", second, None)


def test_a_writer_from_before_a_delete_is_stale(store, name):
    before = store.save(name, b"old", None, Receipt("t", b"answer"))
    store.delete(name, before)
    assert store.load(name) is None
    with pytest.raises(Conflict):
        store.save(name, b"stale", before)
    after = store.save(name, b"new", None)
    with pytest.raises(Conflict):
        store.save(name, b"stale", before)
    assert store.load(name, "t") == (b"new", after, None)


def test_every_receipt_is_kept(store, name):
    version = None
    turn_ids = ["", "data", "version", *map(str, range(30))]
    for turn_id in turn_ids:
        version = store.save(name, b"state", version, Receipt(turn_id, f"<{turn_id}>".encode()))
    assert [store.load(name, each).answer for each in turn_ids] == [
        f"<{each}>".encode() for each in turn_ids
    ]
    assert store.load(name) == store.load(name, "unknown") == (b"state", version, None)


def test_ids_stay_text(store, name):
    odd = [
        "a",
        "A",
        "a ",
        "a\0",
        "a\0b",
        "*",
        "%",
        "'; DROP TABLE x; --",
        "{a}:b\r\n",
        "川菜",
        "%s",
    ]
    for each in odd:
        store.save(name + each, each.encode(), None, Receipt(each, each.encode()))
    for each in odd:
        stored = store.load(name + each, each)
        assert stored.data == stored.answer == each.encode()


def test_concurrent_writers_lose_nothing(store, name):
    def count(_):
        while True:
            with suppress(Conflict):
                data, version, _ = store.load(name) or (b"0", None, None)
                return store.save(name, b"%d" % (int(data) + 1), version)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count, range(60)))
    assert store.load(name).data == b"60"


def test_a_conversation_expires_after_its_last_save(store, name):
    store.ttl = 0.05
    old = store.save(name, b"old", None, Receipt("t", b"answer"))
    store.ttl = 1.0
    kept = store.save(f"{name} kept", b"kept", None)
    store.ttl = 60.0
    store.save(f"{name} kept", b"kept", kept)
    time.sleep(1.1)
    assert store.load(name, "t") is None
    with pytest.raises(Conflict):
        store.save(name, b"late", old)
    new = store.save(name, b"new", None)
    store.sweep()
    assert store.load(name, "t") == (b"new", new, None)
    assert store.load(f"{name} kept").data == b"kept"


def fill_and_expire(store, stem, count):
    """How many conversations the sweeps cleared."""
    for number in range(count):
        store.save(f"{stem}{number}", bytes(200), None, Receipt("t", b"answer"))
    time.sleep(store.ttl + 0.01)
    return sum(iter(store.sweep, 0))


def test_memory_levels_off_as_conversations_expire():
    with open_store("memory", ttl=0.01) as store:
        assert fill_and_expire(store, "first", 50_000) == 50_000
        tracemalloc.start()
        assert fill_and_expire(store, "second", 50_000) == 50_000
        left, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert left < peak / 3  # the hash table itself stays


def test_sqlite_empties_and_reuses_its_pages(tmp_path):
    path, pages = tmp_path / "store.db", []
    with open_store(f"sqlite:///{path}", ttl=0.01) as store, closing(sqlite3.connect(path)) as raw:
        for stem in "ab":
            assert fill_and_expire(store, stem, 2000) == 2000
            assert raw.execute("SELECT count(*) FROM budwood_answers").fetchall() == [(0,)]
            pages += raw.execute("PRAGMA page_count").fetchall()[0]
    assert pages[1] <= pages[0] * 1.05


def test_postgres_sweeps_conversations_with_their_answers(databases, name):
    import psycopg

    url = databases("postgres").url
    with open_store(url, ttl=0.01) as store, psycopg.connect(url) as raw:
        assert fill_and_expire(store, name, 20) >= 20
        count = "SELECT count(*) FROM budwood_answers WHERE conversation LIKE %s"
        assert raw.execute(count, [f"{name}%".encode()]).fetchone() == (0,)


@pytest.mark.parametrize("kind", ["redis", "postgres"])
def test_outlives_a_restart_of_the_database(databases, kind, name):
    def load():
        with suppress(StoreDown):
            return store.load(name)

    running = databases(kind)
    with open_store(running.url) as store:
        store.save(name, b"kept", None)
        running.stop()
        try:
            with pytest.raises(StoreDown):
                store.load(name)
        finally:
            running.start()
        assert eventually(load).data == b"kept"


def test_the_sqlite_file_is_private(tmp_path):
    with open_store(f"sqlite:///{tmp_path}/store.db") as store:
        store.save("a", b"words", None)
        assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o600}


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("mongodb://me:secret@127.0.0.1", "must be memory, sqlite"),
        ("sqlite://file.db", "sqlite:///FILE"),
        ("sqlite:///{}/absent/store.db", "No such file"),
        ("sqlite:///{}/notes.txt", "not a database"),
        ("redis://me:secret@127.0.0.1:port", "redis://HOST:PORT"),
        ("postgresql://me:secret@127.0.0.1/db?colour=red", "postgresql://USER"),
    ],
)
def test_a_bad_url_is_explained_without_its_password(tmp_path, given, cause):
    (tmp_path / "notes.txt").write_text("These are my notes. " * 20)
    with pytest.raises(BudwoodError, match=cause) as raised:
        open_store(given.format(tmp_path))
    assert "secret" not in str(raised.value)
    assert (tmp_path / "notes.txt").read_text() == "These are my notes. " * 20


def test_sqlites_name_for_memory_makes_no_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with open_store("sqlite:///:memory:") as store:
        store.save("a", b"words", None)
        assert store.load("a").data == b"words"
    assert list(tmp_path.iterdir()) == []
