"""Making up labelled sentences from the language pack and a bot's phrases."""

from collections.abc import Iterator, Mapping, Sequence
from random import Random
from typing import NamedTuple

from budwood.compiler.program import NULL, Phrase, Program, Slot
from budwood.compiler.table import Table
from budwood.dsl.values import DONTCARE, Value
from budwood.runtime.language.lexicon import column_values
from budwood.runtime.language.pack import common_words, load_pack
from budwood.runtime.language.phrasing import Phraser
from budwood.runtime.language.tokens import words_of
from budwood.runtime.model.acts import Act

_PER_STANDARD_ACT = 70
_PER_CUSTOM_INTENT = 60
_PER_PHRASE = 6
_SLOT_TURNS, _PER_SLOT = 1500, 20
_BACKGROUND = 600
_MOST_VALUES = 500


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
        self._phraser = Phraser(program, table)
        self._pack = load_pack(program.language)
        self._common = common_words(program.language)
        slots = program.slots.values()
        self._given = [slot for slot in slots if slot.given and slot.type != "verbatim"]
        self._requestable = [slot for slot in slots if slot.requestable]
        self._values: dict[str, list[Value]] = {}
        self._open = set()
        for slot in slots:
            column = column_values(table, slot.name) if slot.given else []
            values = [*column[:: 1 + len(column) // _MOST_VALUES], *listed.get(slot.name, ())]
            self._values[slot.name] = values or list(labelled.get(slot.name, ()))
            if not values:
                self._open.add(slot.name)
        label = program.entities and program.entities.label
        self._textual = [s for s in self._given if s.type == "text" and s.name != label]
        # An unknown word before the entity's noun is likeliest to be of the most varied slot.
        varied = [slot for slot in self._textual if slot.informable and not slot.choices]
        self._varied = max(varied, key=lambda slot: len(self._values[slot.name]), default=None)

    def examples(self) -> Iterator[Example]:
        rng = self._rng
        for intent in self._program.intents.values():
            count = max(_PER_PHRASE, _PER_CUSTOM_INTENT // max(len(intent.phrases), 1))
            for phrase in intent.phrases:
                yield from self._from_phrase(intent.name, phrase, count)
        for name in self._pack.phrases["acts"]:
            act = Act("inform", None, DONTCARE) if name == "dontcare" else Act(name)
            for _ in range(_PER_STANDARD_ACT):
                yield self._dressed(Example(self._phraser.draw("acts", name, rng), [act]), 0.2)
        for name in self._pack.phrases["alone"]:
            for _ in range(_PER_STANDARD_ACT // 2):
                yield Example(self._phraser.draw("alone", name, rng), [Act(name)])
        if self._given or self._requestable:
            for _ in range(_SLOT_TURNS + _PER_SLOT * len(self._program.slots)):
                yield self._dressed(self._slot_turn(), 0.3)
        for _ in range(_BACKGROUND):
            yield Example(self._phraser.say([Act(NULL)], rng), [])

    def _from_phrase(self, intent: str, phrase: Phrase, count: int) -> Iterator[Example]:
        """A phrase as written, then as people might vary it."""
        rng, lesson = self._rng, (intent, phrase)
        for number in range(count):
            text, acts = self._phraser.expand(intent, phrase, self._value, rng)
            if number % 3 == 0:
                yield Example(text, acts, lesson)
            else:
                yield self._dressed(Example(self._varied_text(text, acts), acts, lesson), 0.3)

    def _varied_text(self, text: str, acts: Sequence[Act]) -> str:
        """Swap a phrase's lead-in for another, so that its own words carry the meaning."""
        if self._rng.random() < 0.5:
            return text
        lead = self._phraser.draw("parts", self._rng.choice(["wish", "want", "tell"]), self._rng)
        return f"{lead}{self._pack.space}{text}"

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
            choices += ["affirm", "negate", "hello"]
        if "thankyou" in intents:
            choices += ["bye"] * 6
        return Act(self._rng.choice([name for name in choices if name not in intents] or ["bye"]))

    def _slot_turn(self) -> Example:
        rng = self._rng
        roll = rng.random()
        if self._requestable and (roll < 0.28 or not self._given):
            acts = [Act("request", slot.name) for slot in self._some(self._requestable)]
        elif self._textual and roll < 0.46:
            return self._unheard_value()
        elif roll < 0.54:
            waived, *others = self._some(self._given)
            acts = [*self._acts("inform", others), Act("inform", waived.name, DONTCARE)]
        elif roll < 0.62:
            slot = rng.choice(self._given)
            acts = self._acts("deny", [slot] * rng.choice([1, 1, 1, 2]))
            acts += self._acts("inform", [rng.choice([slot, *self._given])] * (rng.random() < 0.3))
            rng.shuffle(acts)
        elif roll < 0.69:
            acts = self._acts("confirm", self._some(self._given)[:2])
        else:
            acts = self._acts("inform", self._some(self._given))
            if roll < 0.76 and all(self._program.slots[a.slot or ""].informable for a in acts):
                acts.insert(0, Act("reqalts"))
            elif roll > 0.96 and self._requestable:
                acts += [Act("request", slot.name) for slot in self._some(self._requestable)]
        return Example(self._phraser.say(acts, rng), acts)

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
        chance = 0.5 if slot.name in self._open else 0.25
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
                number = rng.choice(values or [rng.randint(2, 9), rng.randint(1, 20), 50, 200])
                if not slot.informable or rng.random() < 0.5:
                    return number
                return rng.choice([*(f"{op}{number}" for op in ("<", "<=", ">", ">=")), "1..90"])
        return rng.choice(values) if values else self._made_up(slot)

    def _made_up(self, slot: Slot) -> str:
        rng, space = self._rng, self._pack.space
        if slot.type == "verbatim":
            return space.join(rng.choices(self._common, k=rng.randint(1, 6)))
        words = [self._phraser.noise(rng) for _ in range(rng.choice([1, 1, 1, 2]))]
        roll = rng.random()
        if slot.name not in self._open:
            # New values are often built on old words, even on another slot's: "north african".
            other = self._values[rng.choice([slot, *self._textual]).name]
            if roll < 0.1 and other and len(words_of(str(other[0]))) == 1:
                words = [str(rng.choice(other)), words[0]]
        elif roll < 0.15:
            words = [rng.choice(["", "AB", "x-"]) + str(rng.randint(100, 10**7))]
        elif roll < 0.2:
            words = [f"{self._phraser.noise(rng)}@example.com"]
        elif roll < 0.4:
            words[-1] = rng.choice(self._common)
        text = space.join(words)
        return text.title() if rng.random() < 0.4 else text
