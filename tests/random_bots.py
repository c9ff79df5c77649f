"""Random bots, random edits to them, and random conversations that use none of the edits."""

import copy
from dataclasses import dataclass, field

from budwood.runtime import Act, Hypothesis

VALUES = ("red", "green", "blue")
COLUMNS = [f"c{number}" for number in range(12)]
STANDARD = ("hello", "bye", "inform", "request", "affirm", "negate", "reqalts")


def random_rows(rng):
    rows = [[f"row {n}", *rng.choices(VALUES, k=len(COLUMNS))] for n in range(rng.randint(3, 25))]
    return "\n".join(map(",".join, [["id", *COLUMNS], *rows]))


@dataclass
class Sketch:
    """Things are keyed by a lasting id. `names` holds what each is called in this version."""

    slots: dict = field(default_factory=dict)  # id -> traits
    intents: list = field(default_factory=lambda: list(STANDARD))
    actions: list = field(default_factory=list)
    rules: list = field(default_factory=list)  # with {id} for each name
    names: dict = field(default_factory=dict)
    former: dict = field(default_factory=dict)
    made: int = 0

    def name(self, thing):
        return self.names.get(thing, thing)

    def text(self, rng):
        """The .dm file, with its statements in any order."""

        def was(thing):
            return f" was {self.former[thing]}" if thing in self.former else ""

        lines = [
            *(f'slot {self.name(s)} {t} column "{s}"{was(s)}' for s, t in self.slots.items()),
            *(f"intent {self.name(i)}{was(i)}" for i in self.intents),
            *(f'action {self.name(a)}{was(a)}: "Reply {rng.random()}."' for a in self.actions),
            *(rule.format_map(_Names(self)) for rule in self.rules),
        ]
        rng.shuffle(lines)
        return "\n".join(["domain random", 'entities things from "rows.csv" key id', *lines])

    def edited(self, rng, edits):
        sketch = copy.deepcopy(self)
        sketch.former = {}
        for edit in edits:
            edit(sketch, rng)
        return sketch

    def fresh(self, stem):
        self.made += 1
        return f"{stem}{self.made}"


class _Names(dict):
    def __init__(self, sketch):
        self.sketch = sketch

    def __missing__(self, thing):
        return self.sketch.name(thing)


def add_slot(sketch, rng):
    sketch.made += 1
    unused = [c for c in COLUMNS if c not in sketch.slots and c not in sketch.names]
    traits = rng.choice(["informable", "requestable", "informable requestable"])
    sketch.slots[slot := unused[0]] = traits
    sketch.names[slot] = slot
    if "requestable" in traits and rng.random() < 0.7:
        sketch.rules.append(f"if user request({{{slot}}}) then inform({{{slot}}})")


def add_intent(sketch, rng):
    sketch.intents.append(intent := sketch.fresh("ask"))
    sketch.actions.append(action := sketch.fresh("say"))
    tail = rng.choice(["", "", " and continue", ", reqmore"])
    if rng.random() < 0.8:
        sketch.rules.append(f"if user {{{intent}}} then {{{action}}}{tail}")


def add_confirm(sketch, rng):
    if "confirm" not in sketch.intents and any("req" in t for t in sketch.slots.values()):
        sketch.intents.append("confirm")
        sketch.rules.append("if user confirm(slot) then inform(slot)")


def add_rule_on_old_names(sketch, rng):
    """It fires only late in a conversation, after the part that is compared."""
    sketch.actions.append(action := sketch.fresh("say"))
    sketch.rules.append(f"if turn = {100 + sketch.made} then {{{action}}}")


def rename(sketch, rng):
    things = [*sketch.slots, *sketch.intents[len(STANDARD) :], *sketch.actions]
    thing = rng.choice([thing for thing in things if thing != "confirm"])
    sketch.former.setdefault(thing, sketch.name(thing))
    sketch.names[thing] = sketch.fresh("renamed")


def drop(sketch, rng):
    slots = [slot for slot in list(sketch.slots)[2:] if slot not in sketch.former]
    intents = [intent for intent in sketch.intents if intent.startswith("ask")]
    if not slots + intents:
        return
    thing = rng.choice(slots + intents)
    sketch.slots.pop(thing, None)
    sketch.intents = [intent for intent in sketch.intents if intent != thing]
    sketch.rules = [rule for rule in sketch.rules if f"{{{thing}}}" not in rule]


ADDITIONS = (add_slot, add_intent, add_confirm)
EDITS = (*ADDITIONS, add_rule_on_old_names, rename, rename, drop)


def random_sketch(rng):
    core = {"c0": "informable requestable", "c1": "informable"}
    return Sketch(core, names={s: s for s in core}).edited(rng, rng.choices(ADDITIONS[:2], k=4))


def random_turn(rng, slots, intents):
    """Scored hypotheses, as (intent, slot, value) triples of lasting ids."""

    def act():
        intent = rng.choice([*intents, "inform", "inform", "request"])
        if intent not in ("inform", "request", "confirm"):
            return intent, None, None
        return intent, rng.choice(slots), None if intent == "request" else rng.choice(VALUES)

    scores = [rng.random() for _ in range(rng.randint(1, 3))]
    return [([act() for _ in range(rng.randint(1, 3))], s / sum(scores)) for s in scores]


def in_words_of(sketch, turn):
    return [
        Hypothesis([Act(sketch.name(i), s and sketch.name(s), v) for i, s, v in acts], score)
        for acts, score in turn
    ]
