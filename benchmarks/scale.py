"""Every command and every kind of turn, on small, usual and very large generated bots.

`python -m benchmarks.scale rows logs` runs only those sizes.
"""

import sys
import time
from dataclasses import replace
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.generated import SEARCHED, Size, stretch, write_bot
from benchmarks.timing import BUDWOOD, run
from budwood.runtime import Act, Agent, Hypothesis

USUAL = Size(rows=5_000, values=500, slots=20, intents=50, rules=500, turns=100_000)
SIZES = {
    "small": Size(),
    "usual": USUAL,
    "logs": replace(USUAL, turns=1_000_000),
    "rows": Size(rows=1_000_000, values=100_000),
    "names": Size(slots=200, intents=500, rules=5_000),
}
COMMANDS = {
    "check": "check v1.dm",
    "fmt": "fmt v1.dm",
    "compile": "compile v1.dm",
    "train": "train v1.dm -o v1.bud",
    "simulate": "simulate v1.bud --user v2.dm --words --dialogues 1000 -o simulated.jsonl",
    "train --logs": "train v1.dm --logs logs.jsonl -o cloned.bud",
    "extend": "extend v1.bud v2.dm --logs logs.jsonl -o v2.bud",
    "diff": "diff v1.bud v2.bud --logs logs.jsonl --max-changed 0",
    "eval --logs": "eval v1.bud --logs logs.jsonl",
    "eval --user": "eval v2.bud --dialogues 1000",
    "review": "review v1.bud --logs logs.jsonl",
}
TURNS = 300


def commands(folder, size):
    for name, command in COMMANDS.items():
        cost = run(BUDWOOD, *command.split(), cwd=folder)
        yield name, f"{cost.seconds:.1f} s, {cost.megabytes:.0f} MB"
        if name == "simulate":
            stretch(folder / "simulated.jsonl", folder / "logs.jsonl", size.turns)


def milliseconds(job, arguments):
    times = []
    for argument in arguments:
        start = time.thread_time()
        job(argument)
        times.append(time.thread_time() - start)
    return f"{1000 * median(times):.2f} ms"


def functions(folder):
    """Each turn names values of a random row, so that no cache has seen its search."""
    start = time.thread_time()
    agent = Agent.load(folder / "v2.bud")
    agent.start().say("hello")
    yield "load and first turn", f"{time.thread_time() - start:.2f} s"
    rng, table = Random(1), agent.model.table
    first, second = [s.name for s in agent.model.program.slots.values() if s.informable][
        :SEARCHED:3
    ]
    rows = [table.row(rng.randrange(len(table))) for _ in range(3 * TURNS)]
    sentences = [f"I would like {row[first]} and {row[second]}" for row in rows]
    acts = [[Hypothesis([Act("inform", s, row[s]) for s in (first, second)])] for row in rows]
    chat = agent.start()
    yield "start", milliseconds(lambda _: agent.start(), range(TURNS))
    yield "say", milliseconds(chat.say, sentences[:TURNS])
    yield "hear", milliseconds(chat.hear, acts[TURNS : 2 * TURNS])
    yield "understand", milliseconds(agent.understand, sentences[2 * TURNS :])
    yield "dump and resume", milliseconds(lambda _: agent.resume(chat.dump()), range(TURNS))


def main():
    names, table = sys.argv[1:] or list(SIZES), {}
    for name in names:
        with TemporaryDirectory() as temporary:
            write_bot(folder := Path(temporary), SIZES[name])
            for results in (commands(folder, SIZES[name]), functions(folder)):
                for job, result in results:
                    print(f"{name}: {job}: {result}", file=sys.stderr)
                    table.setdefault(job, []).append(result)
    print(f"| | {' | '.join(names)} |")
    for job, results in table.items():
        print(f"| `{job}` | {' | '.join(results)} |")


if __name__ == "__main__":
    main()
