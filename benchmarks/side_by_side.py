"""Budwood and Rasa 3.6 on the same bot, in one run. Rasa takes a quarter of an hour.

    BUDWOOD_RASA=/path/to/bin/rasa python -m benchmarks.side_by_side

Rasa needs an environment of its own, with Python 3.10: `uv pip install rasa==3.6.21`.
"""

import asyncio
import json
import os
import re
import shutil
import subprocess
import sys
import time
import urllib.request
from itertools import count
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

import uvloop

from benchmarks.data import CORPORA
from benchmarks.load import CLIENTS, client, post
from benchmarks.servers import eventually, free_port
from benchmarks.timing import BUDWOOD, run

PROJECT = CORPORA / "peer-bot"
TALK = Path(__file__).with_name("talk.py")
QUIET = {"RASA_TELEMETRY_ENABLED": "false", "TF_CPP_MIN_LOG_LEVEL": "3"}
LOAD_SECONDS = 15
TURNS_EACH = 6


def sentences():
    """The project's examples, each made unique, so that no cache can answer."""
    examples = re.findall(r"^    - (.*)", (PROJECT / "v2/data/nlu.yml").read_text(), re.MULTILINE)
    plain, rng = [re.sub(r"\[(.*?)\][({].*?[)}]", r"\1", line) for line in examples], Random(0)
    return (f"{rng.choice(plain)} {number}" for number in count(1000))


def talk(python, system, model, folder):
    """A new process's cost up to its first answer, and the CPU time of a median turn."""
    said, script = sentences(), folder / "script.json"
    script.write_text(json.dumps([[next(said)]]))
    runs = 5 if system == "budwood" else 1
    cold = median(run(python, TALK, system, model, script, env=QUIET).seconds for _ in range(runs))
    script.write_text(json.dumps([[next(said) for _ in range(TURNS_EACH)] for _ in range(100)]))
    times = json.loads(run(python, TALK, system, model, script, env=QUIET).output.splitlines()[-1])
    return {"Cold start, CPU s": cold, "A turn in words, CPU ms": 1000 * median(times)}


def serve(command, folder):
    """Load a server on loopback through Rasa's webhook, which both have."""
    port, said = free_port(), sentences()

    def requests(name):
        for turn in count():
            body = {"sender": f"{name}-{turn // TURNS_EACH}", "message": next(said)}
            yield post("/webhooks/rest/webhook", body)

    async def load(name, seconds):
        until = time.perf_counter() + seconds
        waits = await asyncio.gather(
            *(client(port, requests(f"{name}{at}"), until) for at in range(CLIENTS))
        )
        return sum(map(len, waits))

    def answers():
        body = json.dumps({"sender": "ready", "message": "hello"}).encode()
        url, headers = (
            f"http://127.0.0.1:{port}/webhooks/rest/webhook",
            {"Content-Type": "application/json"},
        )
        try:
            return json.load(urllib.request.urlopen(urllib.request.Request(url, body, headers)))
        except OSError:
            return None

    words = [*map(str, command), "--port", str(port)]
    silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(words, cwd=folder, env=os.environ | QUIET, **silent) as server:
        try:
            eventually(answers, 300)
            uvloop.run(load("warm", 2))
            memory, start = _resident(server.pid), _cpu_seconds(server.pid)
            turns = uvloop.run(load("timed", LOAD_SECONDS))
            each = 1000 * (_cpu_seconds(server.pid) - start) / turns
        finally:
            server.kill()
    return {"Memory when serving, MB": memory, "A turn over HTTP, server CPU ms": each}


def _cpu_seconds(pid):
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def _resident(pid):
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def budwood(folder):
    for version in ("v1", "v2"):
        run(BUDWOOD, "import", "rasa", PROJECT / version, "-o", folder / version)
    train = "train v1/bot.dm --logs v1/logs.jsonl -o v1.bud"
    extend = "extend v1.bud v2/bot.dm --logs v2/logs.jsonl -o v2.bud --max-changed 0"
    first, added = (
        median(run(BUDWOOD, *command.split(), cwd=folder).seconds for _ in range(3))
        for command in (train, extend)
    )
    return (
        {"First training, CPU s": first, "Add an intent and a rule, CPU s": added}
        | talk(sys.executable, "budwood", folder / "v2.bud", folder)
        | serve([BUDWOOD, "serve", "v2.bud", "--store", "memory"], folder)
    )


def rasa(folder):
    """Both versions are trained in one folder, so that Rasa can use its cache for the second."""
    command, seconds = Path(os.environ["BUDWOOD_RASA"]), []
    for version in ("v1", "v2"):
        for source in (PROJECT / version).rglob("*.yml"):
            target = folder / source.relative_to(PROJECT / version)
            target.parent.mkdir(exist_ok=True)
            shutil.copyfile(source, target)
        seconds.append(
            run(command, "train", "--fixed-model-name", version, cwd=folder, env=QUIET).seconds
        )
    print("Rasa has trained:", seconds, file=sys.stderr)
    (folder / "credentials.yml").write_text("rest:\n")
    model = folder / "models" / "v2.tar.gz"
    return (
        {"First training, CPU s": seconds[0], "Add an intent and a rule, CPU s": seconds[1]}
        | talk(command.with_name("python"), "rasa", model, folder)
        | serve([command, "run", "--model", model, "--interface", "127.0.0.1", "--quiet"], folder)
    )


def main():
    results = []
    for system in (rasa, budwood):
        with TemporaryDirectory() as folder:
            results.append(system(Path(folder)))
            print(system.__name__, results[-1], file=sys.stderr)
    print("| | Budwood | Rasa | Ratio |")
    for job, ours in results[1].items():
        theirs = results[0][job]
        print(f"| {job} | {ours:.3g} | {theirs:.4g} | {theirs / ours:.0f} |")


if __name__ == "__main__":
    main()
