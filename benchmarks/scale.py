"""Every command, public function and route, on small, usual and very large generated bots.

`python -m benchmarks.scale rows logs` runs only those sizes. Each figure goes to stderr as it is
measured, and the table to stdout at the end.
"""

import asyncio
import sys
import time
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.generated import SEARCHED, Size, stretch, write_bot, write_rasa
from benchmarks.routes import REQUESTS, routes
from benchmarks.timing import BUDWOOD, run
from budwood.compiler.bot import Bot
from budwood.runtime import Act, Agent, Hypothesis
from budwood.runtime.model.logs import read_turns
from budwood.runtime.model.utterances import LabelledAct, Utterance, write_utterances
from budwood.runtime.simulation.environment import DialogueEnv

USUAL = Size(rows=5_000, values=500, slots=20, intents=50, rules=500, turns=100_000)
SIZES = {
    "small": Size(),
    "usual": USUAL,
    "logs": replace(USUAL, turns=1_000_000),
    "rows": Size(rows=1_000_000, values=100_000),
    "names": Size(slots=200, intents=500, rules=5_000),
}
COMMANDS = {
    "init --from": "init proposed --from rows.csv",
    "import rasa": "import rasa project -o imported",
    "check": "check v1.dm",
    "fmt": "fmt v1.dm",
    "compile": "compile v1.dm",
    "train": "train v1.dm -o v1.bud",
    "simulate": "simulate v1.bud --user v2.dm --words --dialogues 1000 -o simulated.jsonl",
    "train --logs": "train v1.dm --logs logs.jsonl -o cloned.bud",
    "extend": "extend v1.bud v2.dm --logs logs.jsonl -o v2.bud --max-changed 0",
    "diff": "diff v1.bud v2.bud --logs logs.jsonl --max-changed 0",
    "eval --logs": "eval v1.bud --logs logs.jsonl",
    "eval --user": "eval v2.bud --dialogues 1000",
    "eval --utterances": "eval v2.bud --utterances utterances.jsonl",
    "test": "test v2.bud tests.dm",
    "chat": "chat v2.bud",
    "review": "review v1.bud --logs logs.jsonl",
    "learn": "learn v2.bud --dialogues 500 --no-advice -o learned.bud --json",
}
TURNS = 200
UTTERANCES = 2_000


def commands(folder, size):
    typed = None
    for name, command in COMMANDS.items():
        # `learn` exits with 1 if its student is not promoted, and takes as long either way.
        cost = run(BUDWOOD, *command.split(), cwd=folder, typed=typed, reports=name == "learn")
        yield f"`{name}`", f"{cost.seconds:.1f} s, {cost.megabytes:.0f} MB"
        if name == "simulate":
            stretch(folder / "simulated.jsonl", folder / "logs.jsonl", size.turns)
            spoken = (turn for turn in read_turns(folder / "simulated.jsonl") if turn.text)
            turns = list(islice(spoken, UTTERANCES))
            write_utterances(folder / "utterances.jsonl", map(labelled, turns))
            typed = "".join(f"{turn.text}\n" for turn in turns[:3])


def labelled(turn):
    """As the first model heard it. Only the time is measured."""
    return Utterance(turn.text, [LabelledAct(a.intent, a.slot, a.value) for a in turn.user[0].acts])


def seconds(job):
    start = time.process_time()
    job()
    return time.process_time() - start


def milliseconds(job, arguments):
    return f"{1000 * median(seconds(lambda each=each: job(each)) for each in arguments):.2f} ms"


def functions_and_routes(path):
    """Each turn names values of a random row, so that no cache has seen its search."""
    yield "`Agent.load` and a first turn", f"{seconds(lambda: first_turn(path)):.2f} s"
    agent = Agent.load(path)
    rng, (program, table) = Random(1), (agent.model.program, agent.model.table)
    slots = [slot.name for slot in program.slots.values() if slot.informable][:SEARCHED:3]

    def wishes(count=TURNS):
        rows = (table.row(rng.randrange(len(table))) for _ in range(count))
        return [[Act("inform", slot, row[slot]) for slot in slots] for row in rows]

    def sentences(count=TURNS):
        return [f"I would like {first.value} and {second.value}" for first, second in wishes(count)]

    chat, heard = agent.start(), ([Hypothesis(acts)] for acts in wishes())
    yield "`start`", milliseconds(lambda _: agent.start(), range(TURNS))
    yield "`say`", milliseconds(chat.say, sentences())
    with asyncio.Runner() as runner:
        yield "`asay`", milliseconds(lambda text: runner.run(chat.asay(text)), sentences())
    yield "`hear`, of hypotheses", milliseconds(chat.hear, heard)
    yield "`hear`, of text", milliseconds(chat.hear, (", ".join(map(str, a)) for a in wishes()))
    replies = [chat.say(text) for text in sentences()]
    yield "`explanation`, `to_log`", milliseconds(lambda r: (r.explanation, r.to_log("c")), replies)
    yield "`understand`", milliseconds(agent.understand, sentences())
    yield "`dump`, `resume`", milliseconds(lambda _: agent.resume(chat.dump()), range(TURNS))

    rows = map(table.row, range(len(table)))
    yield (
        "`Agent.load` with fresh rows, and a first turn",
        f"{seconds(lambda: first_turn(path, rows)):.2f} s",
    )
    found = [table.row(at) for at in range(10)]
    live = Agent(agent.model, entities=lambda constraints: found).start()
    yield "`say`, with a live search", milliseconds(live.say, sentences())
    yield "`DialogueEnv.step`", environment_step(Bot(program, table))
    for route, cost in routes(path, sentences(3 * REQUESTS)):
        yield f"`{route}`", cost


def first_turn(path, rows=None):
    Agent.load(path, entities=rows).start().say("hello")


def environment_step(bot):
    """With random actions, and a reset whenever a dialogue ends."""
    environment = DialogueEnv(bot)
    environment.action_space.seed(0)
    environment.reset(seed=0)

    def step(_):
        mask = environment.action_masks().astype("int8")
        if environment.step(environment.action_space.sample(mask))[2]:
            environment.reset()

    return milliseconds(step, range(TURNS))


def main():
    names, table = sys.argv[1:] or list(SIZES), {}
    for name in names:
        with TemporaryDirectory() as temporary:
            write_bot(folder := Path(temporary), SIZES[name])
            write_rasa(folder / "project", SIZES[name])
            results = commands(folder, SIZES[name]), functions_and_routes(folder / "v2.bud")
            for job, result in chain(*results):
                print(f"{name}: {job}: {result}", file=sys.stderr)
                table.setdefault(job, []).append(result)
    print(f"| CPU time | {' | '.join(names)} |")
    print("|---|" + "--:|" * len(names))
    for job, results in table.items():
        print(f"| {job} | {' | '.join(results)} |")


if __name__ == "__main__":
    main()
