"""Two replicas on one store, with random kills, retries and model swaps while users book tables.

python -m benchmarks.replicas
"""

import http.client
import random
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.ledger import BEFORE_BOOKING, read_ledger
from benchmarks.servers import Server, example_models, replace_file, store_url
from budwood.runtime.model.bud import load_model, save_model

_SCRIPT = (*BEFORE_BOOKING, "affirm", "request(phone)")
_MOST_ATTEMPTS = 500
_MOST_CONVERSATIONS = 2000  # for each user


@dataclass
class Tally:
    turns: int = 0
    retries: int = 0  # on purpose, or because the replica was dead or died
    bookings: int = 0
    repeated_calls: int = 0  # made again after a kill
    models: set[str] = field(default_factory=set)
    faults: list[str] = field(default_factory=list)


class _User:
    def __init__(self, name: str, replicas: list[Server], seed: int) -> None:
        self.name, self.replicas, self.rng = name, replicas, random.Random(f"{seed} {name}")
        self.tally = Tally()
        self.told: dict[str, str] = {}  # what each booking's turn answered

    def book_until(self, over: threading.Event) -> None:
        for number in range(_MOST_CONVERSATIONS):
            self._book(f"{self.name}-{number}")
            if over.is_set():
                return

    def _book(self, name: str) -> None:
        path = f"/conversations/{name}"
        self._insist("PUT", path, {"context": {"conversation": name, "seconds": 0.15}})
        for number, acts in enumerate(_SCRIPT, 1):
            turn = ("POST", f"{path}/turns", {"user": acts, "turn_id": f"t{number}"})
            answer = self._insist(*turn)
            self.tally.turns += 1
            self.tally.models.add(answer["model"])
            if answer["turn"] != number:
                self.tally.faults.append(f"{name}: turn {number} was taken as {answer['turn']}")
            if self.rng.random() < 0.2:
                self.tally.retries += 1
                if self._insist(*turn) != answer:
                    self.tally.faults.append(f"{name}: a retry of {number} got another answer")
            if acts == "affirm":
                self.told[name] = answer["text"]
        if (stored := self._insist("GET", path, None)["turn"]) != len(_SCRIPT):
            self.tally.faults.append(f"{name}: {stored} turns are stored")

    def _insist(self, method: str, path: str, body: object) -> Any:
        for _ in range(_MOST_ATTEMPTS):
            with suppress(OSError, http.client.HTTPException):
                reply = self.rng.choice(self.replicas).request(method, path, body)
                if reply.status != 503:
                    assert reply.status == 200, reply
                    return reply.body
            self.tally.retries += 1
            time.sleep(0.02)
        raise TimeoutError(f"no replica answered {path}")


def run(model: Path, store: str, folder: Path, *, kills: int, users: int, seed: int = 0) -> Tally:
    served, other = folder / "served.bud", folder / "other.bud"
    loaded = load_model(model)
    save_model(replace(loaded, id="f" * 16, lineage=()), other)  # unrelated, so memory is rebuilt
    replace_file(model, served)
    arguments = (served, "--store", store, "--calls", "benchmarks.ledger")
    rng, over = random.Random(seed), threading.Event()
    with Server(folder, *arguments) as one, Server(folder, *arguments) as two:
        everyone = [_User(f"u{seed}-{each}", [one, two], seed) for each in range(users)]
        with ThreadPoolExecutor(users) as pool:
            booking = [pool.submit(user.book_until, over) for user in everyone]
            try:
                for kill in range(kills):
                    time.sleep(rng.uniform(0.3, 1.0))
                    replace_file(model if kill % 2 else other, served)
                    time.sleep(rng.uniform(0.3, 1.0))
                    victim = rng.choice([one, two])
                    victim.kill()
                    victim.start()
            finally:
                over.set()
        for future in booking:
            future.result()
    return _audit(everyone, read_ledger(folder))


def _audit(users: list[_User], ledger: list[dict[str, str]]) -> Tally:
    keys: dict[str, Counter[str]] = defaultdict(Counter)
    for call in ledger:
        keys[call["conversation"]][call["key"]] += 1
    total = Tally()
    for user in users:
        total.turns += user.tally.turns
        total.retries += user.tally.retries
        total.models |= user.tally.models
        total.faults += user.tally.faults
        for name, told in user.told.items():
            total.bookings += 1
            total.repeated_calls += keys[name].total() - 1
            if len(keys[name]) != 1 or next(iter(keys[name])) not in told:
                total.faults.append(f"{name}: called under {list(keys[name])}, and told {told!r}")
    return total


def main() -> None:
    with TemporaryDirectory() as models:
        model = example_models(Path(models)) / "v3.bud"
        for kind in ("redis", "postgres"):
            with TemporaryDirectory() as folder, store_url(kind, Path(folder)) as store:
                print(kind, run(model, store, Path(folder), kills=12, users=12), flush=True)


if __name__ == "__main__":
    main()
