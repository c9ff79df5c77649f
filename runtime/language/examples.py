"""Making up labelled sentences from the language pack and a bot's phrases."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from random import Random
from typing import NamedTuple

from budwood.compiler.program import (
    NULL,
    STANDARD_INTENTS,
    Either,
    Fill,
    Phrase,
    Program,
    Slot,
    all_steps,
)
from budwood.compiler.table import Table
from budwood.dsl.values import DONTCARE, Value
from budwood.runtime.language.lexicon import column_values
from budwood.runtime.language.pack import common_words, leaves, load_language, load_pack
from budwood.runtime.language.phrasing import Phraser, phrase_words
from budwood.runtime.language.tokens import words_of
from budwood.runtime.model.acts import Act

_PER_LINE = 24  # of a standard act's phrases
_PER_CUSTOM_INTENT = 100
_PER_PHRASE = 8
_BACKGROUND = 500
_MOST_VALUES = 500
_MOST_VARIATIONS = 600


class Example(NamedTuple):
    text: str
    acts: Sequence[Act]
    # The phrase or labelled sentence that it comes from, or None for the language pack's own.
    lesson: object = None


class Author:
    """Writes examples for one bot."""

    def __init__(
        self,
        program: Program,
        table: Table | None,
        listed: Mapping[str, Sequence[Value]],
        labelled: Mapping[str, Sequence[Value]],
        rng: Random,
    ) -> None:
        self._program = program
        self._rng = rng
        self._phraser = Phraser(program, table, padded=True)
        self._pack = load_pack(program.language)
        self._common = common_words(program.language)
        self._function = common_words(program.language, "function")
        self._light = common_words(program.language, "light")
        self._formulas = sorted({*phrase_words(list(self._pack.phrases["acts"].values()))})
        self._decisive = load_language(program.language).decisive
        slots = program.slots.values()
        self._given = [slot for slot in slots if slot.given and slot.type != "verbatim"]
        self._requestable = [slot for slot in slots if slot.requestable]
        self._task_slots = _task_slots(program)
        self._values: dict[str, list[Value]] = {}
        self._open = set()
        for slot in slots:
            column = column_values(table, slot.name) if slot.given else []
            values = [*column[:: 1 + len(column) // _MOST_VALUES], *listed.get(slot.name, ())]
            self._values[slot.name] = values or list(labelled.get(slot.name, ()))
            if not values:
                self._open.add(slot.name)
        is_mail = load_language(program.language).is_mail
        self._mail = {slot.name for slot in self._given if any(map(is_mail, slot.called))}
        self._label = label = program.entities and program.entities.label
        self._named = [slot for slot in self._given if slot.name == label]
        self._textual = [s for s in self._given if s.type == "text" and s.name != label]
        # An unknown word before the entity's noun is likeliest to be of the most varied slot.
        varied = [slot for slot in self._textual if slot.informable and not slot.choices]
        self._varied = max(varied, key=lambda slot: len(self._values[slot.name]), default=None)

    def examples(self) -> Iterator[Example]:
        rng = self._rng
        for intent in self._program.intents.values():
            for phrase in intent.phrases:
                is_literal = all(isinstance(piece, str) for piece in phrase.parts)
                count = max(
                    1 if is_literal else _PER_PHRASE, _PER_CUSTOM_INTENT // len(intent.phrases)
                )
                yield from self._from_phrase(intent.name, phrase, count)
        for name, phrases in self._pack.phrases["acts"].items():
            if name == "inform" and not self._label:
                continue  # it is a wish for an entity
            acts = [Act("inform", None, DONTCARE) if name == "dontcare" else Act(name)]
            yield from (Example(text, acts) for text in self._coverage(phrases))
            for _ in range(_PER_LINE * len(phrases.options) // 2):
                yield self._dressed(Example(self._phraser.sample(phrases, rng), acts), 0.35)
        for name, phrases in self._pack.phrases["alone"].items():
            yield from (Example(text, [Act(name)]) for text in self._coverage(phrases))
        yield from self._notions()
        yield from self._slot_turns()
        for _ in range(_BACKGROUND):
            yield Example(self._phraser.say([Act(NULL)], rng), [])
            # One word of "see you later" or "all set" must not end a conversation.
            strays = [word for word in rng.sample(self._formulas, 2) if word not in self._decisive]
            yield Example(self._among_others([*strays, *rng.sample(self._common, 2)]), [])

    def interchangeable(self) -> set[str]:
        """The slots whose values the pack's examples tell apart only by naming the slot."""
        alike = {
            slot.name
            for slot in self._textual
            if slot.name in self._open and not self._phraser.notion(slot.name, "item")
        }
        return alike if len(alike) > 1 else set()

    def variations(self, labelled: Sequence[Example]) -> Iterator[Example]:
        """Real sentences with a value swapped for one that no list holds, to teach its setting."""
        slot = self._varied
        if slot is None or slot.name in self._open:
            return
        swaps = [
            (example, act)
            for example in {each.text: each for each in labelled}.values()
            for act in example.acts
            if act.slot == slot.name and f" {act.value} " in f" {example.text} " != f" {act.value} "
        ]
        for example, act in self._rng.sample(swaps, min(len(swaps), _MOST_VARIATIONS)):
            value = self._made_up(slot)
            acts = [Act(a.intent, a.slot, value if a is act else a.value) for a in example.acts]
            yield Example(f" {example.text} ".replace(f" {act.value} ", f" {value} ").strip(), acts)

    def _coverage(self, phrases: Either) -> Iterator[str]:
        """Distinct expansions of every line, and so nearly always all of a short one's."""
        for line in phrases.options:
            drawn = (self._phraser.sample(Either((line,)), self._rng) for _ in range(4 * _PER_LINE))
            yield from islice(dict.fromkeys(drawn), _PER_LINE * 2 // 3)

    def _from_phrase(self, intent: str, phrase: Phrase, count: int) -> Iterator[Example]:
        """A phrase as written, then as people might vary it."""
        rng, lesson = self._rng, (intent, phrase)
        is_sparse = intent not in STANDARD_INTENTS
        for number in range(count):
            is_named = is_sparse and number % 8 in (4, 5)
            said, naming = self._with_name(phrase) if is_named else (phrase, [])
            text, acts = self._phraser.expand(intent, said, self._value, rng)
            acts += naming
            if number % 8 == 1 and (more := self._details(intent, acts)):
                items = [self._phraser.item(act, rng) for act in more]
                text = self._phraser.join([text, *items], rng, "stacks")
                acts += more
            if number % 4 == 0:
                yield Example(text, acts, lesson)
            elif number % 4 == 1 or not is_sparse:
                lead = self._phraser.draw("parts", rng.choice(["wish", "want", "tell"]), rng)
                text = rng.choice([text, f"{lead}{self._pack.space}{text}"])
                yield self._dressed(Example(text, acts, lesson), 0.3)
            elif keywords := self._keywords(intent, phrase):
                heading = self._phraser.expand(intent, replace(phrase, parts=()), self._value, rng)
                yield Example(self._among_others(keywords), heading[1], lesson)

    def _details(self, intent: str, said: Sequence[Act]) -> list[Act]:
        """Users ask for a task and give its values in one breath, whatever its phrases show."""
        taken = self._task_slots.get(intent, set()).difference(act.slot for act in said)
        # Nothing would show where a value that no list holds begins.
        slots = [
            slot
            for slot in (self._given if taken else ())
            if slot.name in taken and not (slot.type == "text" and slot.name in self._open)
        ]
        return self._acts("inform", self._some(slots)) if slots else []

    def _with_name(self, phrase: Phrase) -> tuple[Phrase, list[Act]]:
        """Among a phrase's optional values, users also name the entity that it is about."""
        parts = phrase.parts
        fills = [{leaf.slot for leaf in leaves([p]) if isinstance(leaf, Fill)} for p in parts]
        at = next((at for at, slots in enumerate(fills) if slots), None)
        free = [slot for slot in self._named if not any(slot.name in each for each in fills)]
        if at is None or not free or not isinstance(parts[at], Either):
            return phrase, []
        acts, space = self._acts("inform", free), self._pack.space
        item = f"{space}{self._phraser.item(acts[0], self._rng)}{space}"
        return replace(phrase, parts=(*parts[:at], item, *parts[at:])), acts

    def _keywords(self, intent: str, phrase: Phrase) -> list[str]:
        """A few of the telling words of a phrase, or of the intent's name."""
        rng = self._rng
        text, _ = self._phraser.expand(intent, phrase, lambda _: None, rng)
        if rng.random() < 0.2 and intent.isascii() == text.isascii():
            text = re.sub("(?<=[a-z])(?=[A-Z])", " ", intent)
        words = [word for word in words_of(text) if word not in self._function]
        if not self._pack.space:
            start = rng.randint(0, max(len(words) - 2, 0))
            return words and ["".join(words[start : start + rng.randint(2, 4)])]
        chosen = rng.sample(words, min(len(words), rng.choice([1, 2, 2, 3])))
        return chosen if len(chosen) > 1 or set(chosen).isdisjoint(self._light) else []

    def _among_others(self, keywords: Sequence[str]) -> str:
        """Words in no order. A paraphrase keeps some of a phrase's, and all the rest may differ."""
        rng = self._rng
        lists = rng.choices(
            [self._function, self._light, self._common], (6, 2, 2), k=rng.randint(2, 8)
        )
        words = [rng.choice(each) for each in lists]
        words = [word for word in words if word not in self._decisive]
        for keyword in keywords:
            words.insert(rng.randint(0, len(words)), keyword)
        return self._pack.space.join(words)

    def _dressed(self, example: Example, chance: float) -> Example:
        """With the padding of real talk, and sometimes a second act."""
        rng, phraser = self._rng, self._phraser
        text, acts = example.text, list(example.acts)
        if rng.random() < chance:
            text = f"{text}{self._pack.space}{phraser.draw('parts', 'tail', rng)}"
        if rng.random() < chance:
            more = self._companion(acts)
            clauses = [phraser.say([more], rng), text]
            is_last = more.intent == "bye" or (more.intent == "thankyou" and rng.random() < 0.5)
            text = phraser.join(clauses[::-1] if is_last else clauses, rng)
            acts.append(more)
        if rng.random() < chance:
            text = phraser.join([phraser.draw("parts", "lead", rng), text], rng)
        return Example(text, acts, example.lesson)

    def _companion(self, acts: Sequence[Act]) -> Act:
        intents = {act.intent for act in acts}
        choices = ["thankyou"] * 3
        if intents.isdisjoint({"affirm", "negate"}):
            choices += ["affirm", "affirm", "negate", "negate", "hello"]
        if "thankyou" in intents:
            choices += ["bye"] * 6
        return Act(self._rng.choice([name for name in choices if name not in intents] or ["bye"]))

    def _notions(self) -> Iterator[Example]:
        """The ways to ask for a slot, or to waive it, that do not name it: "where is it?"."""
        for slot in self._program.slots.values():
            acts = {"request": Act("request", slot.name)} if slot.requestable else {}
            acts |= {"dontcare": Act("inform", slot.name, DONTCARE)} if slot.given else {}
            for use, act in acts.items():
                for phrases in self._phraser.notion(slot.name, use):
                    for _ in range(_PER_LINE * len(phrases.options)):
                        yield self._dressed(
                            Example(self._phraser.sample(phrases, self._rng), [act]), 0.15
                        )

    def _slot_turns(self) -> Iterator[Example]:
        """Turns about slots, of each kind that the bot's slots allow."""
        rng, given, requestable = self._rng, self._given, self._requestable
        searched = [slot for slot in given if slot.informable]
        flags = [slot for slot in given if slot.type == "flag"]
        asked_flags = [slot for slot in requestable if slot.type == "flag"]
        named = self._named

        def informs(slots: Sequence[Slot]) -> list[Act]:
            return self._acts("inform", self._some(slots))

        def requests() -> list[Act]:
            return [Act("request", slot.name) for slot in self._some(requestable)]

        def waiver() -> list[Act]:
            waived, *others = self._some(given)
            return [Act("inform", waived.name, DONTCARE), *self._acts("inform", others)]

        def denial() -> list[Act]:
            slot = rng.choice(given)
            instead = [rng.choice([slot, slot, *given])] * (rng.random() < 0.35)
            return self._acts("deny", [slot] * rng.choice([1, 1, 1, 2])) + self._acts(
                "inform", instead
            )

        kinds: list[tuple[int, object, Callable[[], list[Act] | Example]]] = [
            (550, given, lambda: informs(given)),
            (500, requestable, requests),
            (450, self._textual, self._unheard_value),
            (300, given, waiver),
            (150, asked_flags, lambda: [Act("request", rng.choice(asked_flags).name)]),
            (200, flags, lambda: self._acts("inform", [rng.choice(flags)])),
            (400, given, denial),
            (250, given, lambda: self._acts("confirm", self._some(given)[:2])),
            (130, searched, lambda: [Act("reqalts"), *informs(searched)]),
            (100, given and requestable, lambda: informs(given) + requests()),
            (130, given, lambda: [Act("deny", rng.choice(given).name)]),
            (70, named and requestable, lambda: self._request_of(requests(), named[0])),
        ]
        scale = min(0.4 + len(self._program.slots) / 12, 1 + len(self._program.slots) / 150)
        for count, is_possible, write in kinds:
            for _ in range(round(count * scale) if is_possible else 0):
                turn = write()
                if not isinstance(turn, Example):
                    rng.shuffle(turn)
                    turn.sort(key=lambda act: act.intent != "reqalts")
                    turn = Example(self._phraser.say(turn, rng), turn)
                yield self._dressed(turn, 0.22)

    def _request_of(self, requests: Sequence[Act], label: Slot) -> Example:
        rng, name = self._rng, self._known_value(label)
        called = [rng.choice(self._program.slots[act.slot or ""].called) for act in requests]
        items = [self._phraser.join(called, rng, "lists"), str(name)]
        text = self._phraser.frame("request_of", items, rng)
        return Example(text, [*requests, Act("inform", label.name, name)])

    def _unheard_value(self) -> Example:
        """A value that no list holds, in words that show its slot."""
        rng, phraser = self._rng, self._phraser
        slot = rng.choice(self._textual)
        if self._varied and rng.random() < 0.5:
            slot = self._varied
        value = self._made_up(slot)
        acts = [Act("inform", slot.name, value)]
        if not slot.informable or rng.random() < 0.1:
            return Example(phraser.stated(slot, value, rng), acts)
        others = self._acts("inform", [s for s in self._some(self._textual)[1:] if s != slot])
        items = [phraser.cued(slot, value, rng), *(phraser.item(act, rng) for act in others)]
        rng.shuffle(items)
        frame = rng.choice(["inform"] * 5 + ["reqalts"] * 2 + ["deny", "confirm"] * (not others))
        if slot is self._varied and rng.random() < 0.3:
            items = [value, *(phraser.item(act, rng) for act in others)]
            frame = rng.choice(["before_noun", "before_noun", "reqalts"])
        if frame in ("deny", "confirm"):
            acts = [Act(frame, slot.name, value)]
        extra = [Act("reqalts")] if frame == "reqalts" else []
        return Example(phraser.frame(frame, items, rng), [*extra, *acts, *others])

    def _some(self, slots: Sequence[Slot]) -> list[Slot]:
        return self._rng.sample(slots, min(len(slots), self._rng.choice([1, 1, 1, 2, 2, 3])))

    def _acts(self, intent: str, slots: Sequence[Slot]) -> list[Act]:
        """Acts with values. A flag is only ever informed."""
        return [
            Act("inform" if slot.type == "flag" else intent, slot.name, self._known_value(slot))
            for slot in slots
        ]

    def _value(self, slot: Slot) -> Value:
        """For an author's phrase, whose wording shows the slot of even a new value."""
        is_text = slot.type in ("text", "verbatim")
        chance = 0.5 if slot.name in self._open else 0.35
        is_new = is_text and self._rng.random() < chance
        return self._made_up(slot) if is_new else self._known_value(slot)

    def _known_value(self, slot: Slot) -> Value:
        rng, values = self._rng, self._values[slot.name]
        match slot.type:
            case "flag":
                return rng.random() < 0.65
            case "date":
                return f"2030-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
            case "time":
                return f"{rng.randint(9, 22):02}:{rng.choice(['00', '00', '30'])}"
            case "number":
                number = rng.choice(values or [*range(1, 13), 20, 50, 200])
                if not slot.informable or rng.random() < 0.5:
                    return number
                bounds = [f"{op}{number}" for op in ("<", "<=", ">", ">=")]
                return rng.choice([*bounds, f"{number}..{float(number) + 10:g}"])
        return rng.choice(values) if values else self._made_up(slot)

    def _made_up(self, slot: Slot) -> str:
        rng, space = self._rng, self._pack.space
        if slot.type == "verbatim":
            return space.join(rng.choices(self._common, k=rng.randint(1, 6)))
        words = [self._phraser.noise(rng) for _ in range(rng.choice([1, 1, 1, 2]))]
        roll = rng.random()
        if slot.name not in self._open:
            if rng.random() < 0.5:  # a slot's values often end alike
                words[-1] += str(rng.choice(self._values[slot.name]))[-3 if space else -1 :].strip()
            # New values are often built on old words, even on another slot's: "north african".
            other = self._values[rng.choice([slot, *self._textual]).name]
            if roll < 0.1 and other and len(words_of(str(other[0]))) == 1:
                words = [str(rng.choice(other)), words[0]]
            elif roll < 0.2:
                words = [rng.choice(self._common)]
        elif slot.name in self._mail or (0.15 <= roll < 0.2 and not self._mail):
            words = [f"{self._phraser.noise(rng)}@example.com"]
        elif roll < 0.15:
            words = [rng.choice(["", "AB", "x-"]) + str(rng.randint(100, 10**7))]
        elif roll < 0.4:
            words[-1] = rng.choice(self._common)
        text = space.join(words)
        return text.title() if rng.random() < 0.4 else text


def _task_slots(program: Program) -> dict[str, set[str]]:
    """For each custom intent, the slots of the tasks that its rules start."""
    slots: dict[str, set[str]] = {}
    for rule in program.rules:
        steps = (s for key in rule.then for s in all_steps(program.actions[key], program.actions))
        taken = {name for step in steps for name in (*step.needs, *step.accepts)}
        for fact in chain.from_iterable(rule.when if taken else ()):
            if fact.kind == "user" and not fact.negated and fact.name not in STANDARD_INTENTS:
                slots.setdefault(fact.name or "", set()).update(taken)
    return slots
