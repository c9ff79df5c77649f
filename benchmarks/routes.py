"""What each HTTP route costs for any model: python -m benchmarks.routes MODEL SENTENCE ..."""

import json
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from http.client import HTTPConnection
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.servers import Server

REQUESTS = 200
TURNS_EACH = 5


def routes(model: Path, sentences: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each route's mean CPU time in the server, on the memory store, with one client.

    Three routes take `REQUESTS` sentences each. Too few are repeated, and caches then flatter.
    """
    said, one = cycle(sentences), "/conversations/{}"
    requests = {
        f"PUT {one}": lambda name: {},
        f"POST {one}/turns": lambda name: {"text": next(said)},
        f"POST {one}/feedback": lambda name: {"success": True},
        f"GET {one}": None,
        f"DELETE {one}": None,
        "POST /webhooks/rest/webhook": lambda name: {"sender": name, "message": next(said)},
        "POST /model/parse": lambda name: {"text": next(said)},
        **{f"GET /{path}": None for path in ("health", "metrics", "openapi.json", "")},
        "GET /console/status": None,
    }
    with (
        TemporaryDirectory() as folder,
        Server(Path(folder), Path(model).absolute(), "--store", "memory") as server,
        closing(HTTPConnection("127.0.0.1", server.port)) as connection,
    ):
        for route, body in requests.items():
            method, path = route.split()
            step = TURNS_EACH if path.endswith(("turns", "webhook")) else 1
            start = _cpu_seconds(server.process.pid)
            for number in range(REQUESTS):
                name = f"c{number // step}"
                connection.request(method, path.format(name), body and json.dumps(body(name)))
                response = connection.getresponse()
                content = response.read()
                assert response.status in (200, 204), (route, content)
            each = (_cpu_seconds(server.process.pid) - start) / REQUESTS
            yield route.format("{id}"), f"{1000 * each:.2f} ms"


def _cpu_seconds(pid: int) -> float:
    """Linux's clock for another process, which is finer than the ticks in /proc."""
    return time.clock_gettime(~pid << 3 | 2)


if __name__ == "__main__":
    for result in routes(Path(sys.argv[1]), sys.argv[2:] or ["hello"]):
        print(*result, sep=": ")
