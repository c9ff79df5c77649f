"""Turns a second from one worker on each store, and the cost of a late turn. About a minute.

    python -m benchmarks.load [--seconds 5] [--models FOLDER] [STORE ...]

The load comes from this process. Run it on a quiet machine: on a busy one, even the figures by
the server's CPU time fall, since each turn then begins with cold caches.
"""

import argparse
import asyncio
import itertools
import json
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import uvloop

from benchmarks.servers import EXAMPLE, STORES, Server, example_models, store_url
from budwood.runtime.model.logs import read_conversations
from budwood.runtime.serving import Message, Service, open_store

CLIENTS = 16
LATE_TURN = 5000
_SAMPLES = 200


def scripts() -> list[list[str]]:
    """What the users of the example's logs said."""
    logged = read_conversations(EXAMPLE / "logs.jsonl").conversations
    return [[turn.text for turn in turns if turn.text] for turns in logged]


def post(path: str, body: object) -> bytes:
    content = json.dumps(body).encode()
    return (
        f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(content)}\r\n\r\n"
    ).encode() + content


def _requests(user: str, said: list[list[str]], feedback: bool) -> Iterator[bytes]:
    for number, script in enumerate(itertools.cycle(said)):
        bodies = [("turns", {"text": text, "turn_id": at}) for at, text in enumerate(script)]
        for route, body in bodies + [("feedback", {"success": number % 4 > 0})] * feedback:
            yield post(f"/conversations/{user}-{number}/{route}", body)


async def client(port: int, requests: Iterator[bytes], until: float) -> list[float]:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    waits = []
    while (start := time.perf_counter()) < until:
        writer.write(next(requests))
        head = await reader.readuntil(b"\r\n\r\n")
        length = int(head.lower().partition(b"content-length: ")[2].partition(b"\r")[0])
        body = await reader.readexactly(length)
        assert head.startswith(b"HTTP/1.1 200"), head + body
        waits.append(time.perf_counter() - start)
    writer.close()
    return waits


def throughput(server: Server, seconds: float, *, feedback: bool = False) -> str:
    async def load(stem: str, seconds: float) -> list[float]:
        until, step = time.perf_counter() + seconds, len(said) // CLIENTS
        each = (
            _requests(f"{stem}{at}", said[at * step :] + said[: at * step], feedback)
            for at in range(CLIENTS)
        )
        waits = await asyncio.gather(*(client(server.port, one, until) for one in each))
        return list(itertools.chain(*waits))

    said, counters = scripts(), ("budwood_turns_total", "process_cpu_seconds_total")
    uvloop.run(load("warm", 0.5))
    before = list(map(server.metric, counters))
    waits = uvloop.run(load("timed", seconds))
    turns, cpu = (server.metric(name) - was for name, was in zip(counters, before, strict=True))
    cuts = statistics.quantiles(waits, n=100)
    memory = server.metric("process_resident_memory_bytes") / 2**20
    return (
        f"{turns / seconds:6,.0f} turns/s, {turns / cpu:6,.0f} per server CPU s, "
        f"median {cuts[49] * 1e3:4.1f} ms, p99 {cuts[98] * 1e3:5.1f} ms, {memory:.0f} MB"
    )


def late_turn(model: Path, url: str) -> str:
    """Turn 5 and turns from 5,000 on, alternately and in the same words, with the store's time."""
    words = ["hello", "cheap italian food", "in the centre", "anything else", "what is the address"]
    waits = defaultdict(list)
    with open_store(url) as store, Service(model, store) as service:
        for number in range(LATE_TURN):
            service.turn("long", Message(words[number % 5], turn_id=number))
        for sample, (number, text) in itertools.product(range(_SAMPLES), enumerate(words)):
            for kind, name in (("early", f"short{sample}"), ("late", "long")):
                start = time.perf_counter()
                service.turn(name, Message(text, turn_id=f"{sample}.{number}"))
                waits[kind, number].append(time.perf_counter() - start)
        sizes = [len(store.load(name).data) for name in ("short0", "long")]
    early, late = (statistics.median(waits[kind, 4]) * 1e3 for kind in ("early", "late"))
    return f"turn 5: {early:.2f} ms, {sizes[0]:,} B; after 5,000: {late:.2f} ms, {sizes[1]:,} B"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stores", nargs="*", default=[*STORES, "learn"])
    parser.add_argument("--seconds", type=float, default=5)
    parser.add_argument("--models", type=Path, help="a folder with the example's v3.bud")
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        model = (given.models or example_models(Path(scratch))).absolute() / "v3.bud"
        for kind in given.stores:
            folder, learn = Path(scratch, kind), kind == "learn"
            folder.mkdir()
            served = folder / "bot.bud"
            served.write_bytes(model.read_bytes())
            with store_url("memory" if learn else kind, folder) as url:
                options = ["--store", url, "--calls", "benchmarks.ledger", *["--learn"] * learn]
                with Server(folder, served, *options) as server:
                    print(
                        f"{kind:9}", throughput(server, given.seconds, feedback=learn), flush=True
                    )
                if not learn:
                    print(f"{'':9}", late_turn(served, url), flush=True)


if __name__ == "__main__":
    main()
