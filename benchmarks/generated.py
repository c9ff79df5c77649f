"""Invented bots of any size, with made-up words for their names and values."""

import csv
import json
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from random import Random

from msgspec.structs import replace

from budwood.runtime.model.logs import read_turns, write_logs

SYLLABLES = [a + b for a in "bdfgklmnprstvz" for b in "aeiou"]
SEARCHED = 6  # slots with a column to search by; as many again are only asked about


@dataclass(frozen=True)
class Size:
    rows: int = 100
    values: int = 20  # in the largest searched column
    slots: int = 12
    intents: int = 10
    rules: int = 20
    turns: int = 2_000


def words(rng, number, syllables=4):
    made = {}
    while len(made) < number:
        made["".join(rng.choices(SYLLABLES, k=syllables))] = None
    return list(made)


def write_bot(folder: Path, size: Size, seed: int = 0) -> None:
    """v1.dm with its table; v2.dm, which adds confirmations and a side question; and tests."""
    rng = Random(seed)
    names = words(rng, size.slots + size.intents, syllables=3)
    slots, intents = names[: size.slots], names[size.slots :]
    columns, collected = slots[: 2 * SEARCHED], slots[2 * SEARCHED :]
    values = [words(rng, size.values if at == 0 else 3 + at) for at in range(len(columns))]
    with (folder / "rows.csv").open("w", newline="", encoding="utf-8") as file:
        rows = ([f"item {n}", *map(rng.choice, values)] for n in range(size.rows))
        csv.writer(file).writerows([["id", *columns], *rows])

    lines = ["domain generated", 'entities items from "rows.csv" key id']
    lines += [f"slot {slot} informable requestable" for slot in columns[:SEARCHED]]
    lines += [f"slot {slot} requestable" for slot in columns[SEARCHED:]]
    lines += [f"slot {slot}" for slot in collected]
    lines += ["intent hello, bye, thankyou, inform, request, affirm, negate, deny, reqalts"]
    tests = []
    for intent in intents:
        topic, other, third = words(rng, 3)
        tests += [f'test "{intent}"', f'    user "what about {topic}"', f"    system say_{intent}"]
        lines += [
            f'intent {intent}: "(tell me|what) about [the] {topic}", "{topic} {other} [{third}]"',
            f'action say_{intent}: "All about {topic}."',
            f"if user {intent} then say_{intent}",
        ]
    narrower = ((intent, turn) for turn in count(30) for intent in intents)
    for intent, turn in islice(narrower, max(0, size.rules - len(intents))):
        lines.append(f"if user {intent} and turn = {turn} then say_{intent}, reqmore")
    (folder / "v1.dm").write_text("\n".join(lines), encoding="utf-8")
    (folder / "tests.dm").write_text("\n".join(['include "v2.dm"', *tests]), encoding="utf-8")
    (folder / "v2.dm").write_text(
        'include "v1.dm"\nintent confirm\nif user confirm(slot) then inform(slot)\n'
        'intent parking: "where can I park"\naction say_parking: "Behind the building."\n'
        "if user parking then say_parking\n",
        encoding="utf-8",
    )


def write_rasa(folder: Path, size: Size, seed: int = 0) -> None:
    """A Rasa project with ten examples and a rule for each intent, and a story for each rule."""
    rng = Random(seed)
    intents, slots = words(rng, size.intents), words(rng, size.slots, syllables=3)

    def steps(intents):
        return [
            step for each in intents for step in ({"intent": each}, {"action": f"utter_{each}"})
        ]

    def examples():
        topic, slot = words(rng, 1)[0], rng.choice(slots)
        return "".join(f"- {topic} {word} for [{word[:4]}]({slot})\n" for word in words(rng, 10))

    files = {
        "domain.yml": {
            "intents": intents,
            "entities": slots,
            "slots": {
                slot: {"type": "text", "mappings": [{"type": "from_entity", "entity": slot}]}
                for slot in slots
            },
            "responses": {f"utter_{each}": [{"text": f"All about {each}."}] for each in intents},
        },
        "data/nlu.yml": {"nlu": [{"intent": each, "examples": examples()} for each in intents]},
        "data/rules.yml": {"rules": [{"rule": each, "steps": steps([each])} for each in intents]},
        "data/stories.yml": {
            "stories": [
                {"story": f"story {number}", "steps": steps(rng.sample(intents, 3))}
                for number in range(size.rules)
            ]
        },
    }
    (folder / "data").mkdir(parents=True)
    for name, content in files.items():
        # JSON is YAML too.
        text = json.dumps({"version": "3.1", **content}, indent=1)
        (folder / name).write_text(text, encoding="utf-8")


def stretch(source: Path, target: Path, turns: int) -> None:
    """Repeat a log, under new conversation ids, until it has so many lines."""
    lines = list(read_turns(source))
    copies = (
        replace(line, conversation=f"{copy}-{line.conversation}")
        for copy in count()
        for line in lines
    )
    write_logs(target, islice(copies, turns))
