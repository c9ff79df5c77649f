"""Real servers on loopback, started and stopped for the serving tests and benchmarks."""

import http.client
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, Self

from budwood.runtime.serving import StoreDown, open_store

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "examples" / "restaurant"
_BUDWOOD = ("-c", "from budwood.cli.main import main; main()")
STORES = ("memory", "sqlite", "redis", "postgres")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


def eventually(check: Callable[[], Any], seconds: float = 60) -> Any:
    """The first true result of `check`."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still not so after {seconds} s")
        time.sleep(0.02)
    return result


def example_models(folder: Path) -> Path:
    """Train the restaurant example there, and extend it up to v3.bud."""
    for version, command in enumerate((["train"], ["extend", "v1.bud"], ["extend", "v2.bud"]), 1):
        inputs = EXAMPLE / f"v{version}.dm", "--logs", EXAMPLE / "logs.jsonl"
        words = [sys.executable, *_BUDWOOD, *command, *inputs, "-o", f"v{version}.bud"]
        subprocess.run(words, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return folder


def replace_file(source: Path, target: Path) -> None:
    Path(shutil.copy(source, target.with_suffix(".next"))).replace(target)


def find_program(kind: str) -> Path | None:
    """The server for "redis" or "postgres", which Debian keeps off the PATH."""
    if found := shutil.which("redis-server" if kind == "redis" else "postgres"):
        return Path(found)
    debian = Path("/usr/lib/postgresql").glob("*/bin/postgres")
    return max(debian, default=None) if kind == "postgres" else None


class Database:
    """Redis or PostgreSQL with durable writes, which can be stopped and started again."""

    def __init__(self, kind: str, folder: Path) -> None:
        program, self._port, self._kind = find_program(kind), free_port(), kind
        assert program is not None, f"{kind} is not installed: run .ci/services"
        self._options: dict[str, Any] = {"cwd": folder, "stdout": subprocess.DEVNULL}
        if kind == "redis":
            self.url = f"redis://127.0.0.1:{self._port}/0"
            self._command = [program, "--bind", "127.0.0.1", "--port", str(self._port)]
            self._command += ["--appendonly", "yes", "--save", ""]
            return
        if os.geteuid() == 0:  # which PostgreSQL refuses to run as
            shutil.chown(folder, "postgres")
            self._options["user"] = "postgres"
        self._options["stderr"] = subprocess.DEVNULL
        initdb = [program.with_name("initdb"), "-D", "data", "-U", "bot", "-A", "trust", "-N"]
        subprocess.run(initdb, check=True, **self._options)
        self.url = f"postgresql://bot@127.0.0.1:{self._port}/postgres"
        self._command = [program, "-D", "data", "-h", "127.0.0.1", "-p", str(self._port), "-k", ""]

    def start(self) -> None:
        def answers() -> bool:
            try:
                return store.load("ready") is None
            except StoreDown:
                return False

        self._process = subprocess.Popen(self._command, **self._options)
        with open_store(self.url) as store:
            eventually(answers)

    def stop(self) -> None:
        self._process.send_signal(signal.SIGINT)
        self._process.wait()


@contextmanager
def database(kind: str) -> Iterator[Database]:
    with TemporaryDirectory() as folder:
        running = Database(kind, Path(folder))
        running.start()
        try:
            yield running
        finally:
            running.stop()


@contextmanager
def store_url(kind: str, folder: Path) -> Iterator[str]:
    if kind in ("memory", "sqlite"):
        yield "memory" if kind == "memory" else f"sqlite:///{folder / 'store.db'}"
    else:
        with database(kind) as running:
            yield running.url


class Reply(NamedTuple):
    status: int
    body: Any  # parsed, if it is JSON
    headers: http.client.HTTPMessage


class Server:
    """`budwood serve` in a process of its own, working in `folder`."""

    def __init__(
        self,
        folder: Path,
        *arguments: object,
        env: dict[str, str] | None = None,
        python: str | Path = sys.executable,
    ) -> None:
        self._folder, self.port = folder, 0
        self._command = [python, *_BUDWOOD, "serve", *map(str, arguments)]
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("BUDWOOD_")}
        self._env = inherited | {"PYTHONPATH": str(ROOT)} | (env or {})
        self.start()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    @property
    def errors(self) -> str:
        """What the servers of this folder have written to standard error."""
        return (self._folder / "errors.txt").read_text(encoding="utf-8")

    def start(self) -> None:
        with (self._folder / "errors.txt").open("ab") as errors:
            self.process = subprocess.Popen(
                [*self._command, "--port", "0"],
                cwd=self._folder,
                env=self._env,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            )
        with self.process.stdout as output:
            found = re.search(r":(\d+)$", output.readline())
        assert found, self.errors
        self.port = int(found[1])

    def kill(self) -> None:
        self.port = 0  # anything may take the old one now
        self.process.kill()
        self.process.wait()

    def stop(self) -> int:
        self.process.terminate()
        return self.process.wait()

    def request(
        self, method: str, path: str, body: object = None, headers: dict[str, str] | None = None
    ) -> Reply:
        if not (port := self.port):
            raise ConnectionRefusedError("the server is not running")
        content = body if isinstance(body, bytes | None) else json.dumps(body).encode()
        headers = {"Content-Type": "application/json"} | (headers or {})
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
            connection.request(method, path, content, headers)
            response = connection.getresponse()
            text = response.read().decode()
        is_json = response.headers["Content-Type"] == "application/json"
        return Reply(response.status, json.loads(text) if is_json else text, response.headers)

    def turn(self, conversation: str, **body: object) -> Any:
        reply = self.request("POST", f"/conversations/{conversation}/turns", body)
        assert reply.status == 200, reply
        return reply.body

    def metric(self, name: str) -> float:
        """The sum of the samples whose name and labels begin so."""
        lines = self.request("GET", "/metrics").body.splitlines()
        return sum(float(line.rpartition(" ")[2]) for line in lines if line.startswith(name))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()
