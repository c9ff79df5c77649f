import os
from contextlib import ExitStack

import pytest

from benchmarks.servers import STORES, Server, database, find_program, replace_file
from budwood.runtime.serving import Service, open_store


@pytest.fixture(scope="session")
def missing():
    """Skip for want of a program, except in CI, where that would hide the loss of these tests."""

    def give_up(program):
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"{program} is not installed: run .ci/services")

    return give_up


@pytest.fixture(scope="session")
def databases(missing):
    """The running Redis or PostgreSQL, started when it is first asked for."""
    running = {}
    with ExitStack() as stack:

        def get(kind):
            if find_program(kind) is None:
                missing(kind)
            if kind not in running:
                running[kind] = stack.enter_context(database(kind))
            return running[kind]

        yield get


@pytest.fixture(params=STORES)
def url(request, databases, tmp_path):
    local = {"memory": "memory", "sqlite": f"sqlite:///{tmp_path}/store.db"}
    return local.get(request.param) or databases(request.param).url


@pytest.fixture
def name():
    """A conversation's id that no other test has used on the shared databases."""
    return os.urandom(6).hex()


@pytest.fixture
def served(restaurant_models, tmp_path):
    """A copy of the booking model, which a test may replace."""
    replace_file(restaurant_models / "v3.bud", tmp_path / "bot.bud")
    return tmp_path / "bot.bud"


@pytest.fixture
def service_of(served):
    with ExitStack() as stack:

        def make(store="memory", *, model=served, **options):
            if isinstance(store, str):
                store = stack.enter_context(open_store(store))
            return stack.enter_context(Service(model, store, **options))

        yield make


@pytest.fixture
def start(served, tmp_path):
    """Start `budwood serve` on the booking model."""
    with ExitStack() as stack:

        def start(*arguments, **options):
            calls = ("--calls", "benchmarks.ledger")
            return stack.enter_context(Server(tmp_path, served, *calls, *arguments, **options))

        yield start


@pytest.fixture(scope="session")
def server(restaurant_models, tmp_path_factory):
    """One server with default settings, for the tests that do it no harm."""
    folder, calls = tmp_path_factory.mktemp("server"), ("--calls", "benchmarks.ledger")
    with Server(folder, restaurant_models / "v3.bud", *calls) as running:
        yield running
