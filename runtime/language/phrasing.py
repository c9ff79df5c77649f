"""Putting acts into words, from the language pack and the bot's own phrases."""

import re
from collections.abc import Callable, Sequence
from itertools import groupby
from random import Random

from budwood.compiler.program import NULL, Either, Fill, Phrase, Program, Slot
from budwood.compiler.slot_types import interval
from budwood.compiler.table import Table
from budwood.dsl.values import DONTCARE, Value
from budwood.runtime.language.pack import (
    Piece,
    common_words,
    leaves,
    load_language,
    load_pack,
    sample,
)
from budwood.runtime.language.quantities import USUAL_HOURS
from budwood.runtime.language.tokens import words_of
from budwood.runtime.model.acts import Act

VALUE_INTENTS = ("inform", "deny", "confirm")
_OPENERS = ("hello", "affirm", "negate")
_TRIES = 30
_PLURAL = re.compile("(?<=ss)es$|(?<![su])s$")
_PLAIN_HOURS = {f"{hour:02}:00": str(hour % 12 or 12) for hour in USUAL_HOURS}
# Markers that no text holds, since half a surrogate pair cannot be read from a file.
_ITEM, _ITEMS, _SPACE, _PADDING = "\ud800", "\ud801", "\ud802", "\ud803"


class Phraser:
    def __init__(self, program: Program, table: Table | None, *, padded: bool = False) -> None:
        """A `padded` phraser also strews words at random, as a parser must learn to expect."""
        self._padded = padded
        self._program = program
        self._pack = load_pack(program.language)
        self._phrases = self._pack.phrases
        self._common = common_words(program.language)
        digits = load_language(program.language).numerals.digits
        self._numerals = {str(number): word for word, number in reversed(digits.items())}
        self._has_table = table is not None
        entities = program.entities
        things = [program.domain, *([entities.name] if entities else [])]
        self._things = [_PLURAL.sub("", thing).replace("_", " ") for thing in things]
        self._notions = {name: self._pack.notions_of(slot) for name, slot in program.slots.items()}
        self._echoes = _echoes(program)
        self._synonyms: dict[Value, list[str]] = {}
        for synonym, value in program.synonyms.items():
            self._synonyms.setdefault(value, []).append(synonym)

    def say(self, acts: Sequence[Act], rng: Random) -> str:
        """One way to say all of these acts in a turn."""
        rest = sorted(acts, key=lambda act: act.intent not in _OPENERS) or [Act(NULL)]
        clauses = []
        while rest:
            clause, used = self._clause(rest, rng)
            clauses.append(clause)
            rest = [act for act in rest if act not in used]
        if not self._padded and Act("negate") in acts:
            # Without its comma, "not at all, cheap" says the opposite.
            return self._pack.glue["clauses"][0].join(clauses)
        return self.join(clauses, rng)

    def join(self, clauses: Sequence[str], rng: Random, glue: str = "clauses") -> str:
        text = clauses[0]
        for clause in clauses[1:]:
            text += rng.choice(self._pack.glue[glue]) + clause
        return " ".join(text.split())

    def draw(self, section: str, name: str, rng: Random, **fills: Callable[[], str]) -> str:
        """One expansion of one of the pack's phrases."""
        return self.sample(self._phrases[section][name], rng, **fills)

    def write(self, value: Value, slot: Slot, rng: Random) -> str:
        """A value as a user would write it."""
        text = str(value)
        if slot.type == "number" and interval(value):
            low, dots, high = text.partition("..")
            number = low.lstrip("<>=")
            sign = dots or low.removesuffix(number)
            return self.draw("values", sign, rng, value=lambda: number, high=lambda: high)
        if slot.type == "flag":
            return self.item(Act("inform", slot.name, value), rng)
        if slot.type == "time" and text in _PLAIN_HOURS and rng.random() < 0.6:
            return self.draw("values", "hour", rng, value=lambda: _PLAIN_HOURS[text])
        if slot.type == "number":
            return rng.choice([text, self._numerals.get(text, text)])
        return rng.choice([text, text, *self._synonyms.get(value, ())])

    def cued(self, slot: Slot, value: str, rng: Random) -> str:
        """An item that shows its slot, even if its value has never been heard before."""
        choices = [self._phrases["items"]["cued"]] * 2 + self._echoes.get(slot.name, [])
        choices += self.notion(slot.name, "item")
        return self.sample(rng.choice(choices), rng, value=lambda: value, **self._called(slot, rng))

    def frame(self, name: str, items: Sequence[str], rng: Random, glue: str = "stacks") -> str:
        """A sentence that carries all these items."""
        for _ in range(_TRIES):
            text = self.draw("frames", name, rng, item=lambda: _ITEM, items=lambda: _ITEMS)
            first, rest = (items[0], items[1:]) if _ITEM in text else ("", items)
            if bool(rest) == (_ITEMS in text):
                joined = self.join(rest, rng, glue) if rest else ""
                return text.replace(_ITEM, first).replace(_ITEMS, joined)
        return self.join(items, rng, glue)

    def noise(self, rng: Random) -> str:
        """A word that is none."""
        first, second = rng.sample(self._common, 2)
        if not first.isascii():
            return "".join(chr(rng.randint(0x4E00, 0x9FA5)) for _ in range(rng.randint(1, 3)))
        if rng.random() < 0.5:
            return first[: rng.randint(1, 4)] + second[-rng.randint(1, 4) :]
        return "".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=rng.randint(2, 9)))

    def sample(self, phrases: Either, rng: Random, **fills: Callable[[], str]) -> str:
        def fill(name: str) -> str:
            match name:
                case "word":
                    return self._word(rng) if self._padded else _PADDING
                case "thing":
                    return rng.choice(self._things)
                case "noise":
                    return self.noise(rng)
                case "digits":
                    return str(rng.randint(1, 99))
            return fills[name]().replace(" ", _SPACE)

        while _PADDING in (text := sample([phrases], rng, fill)):
            pass
        # The spaces that lay a phrase out go, in a language that has none. Those in values stay.
        return self._pack.space.join(text.split()).replace(_SPACE, " ")

    def _word(self, rng: Random) -> str:
        """Some are no words at all, or the tagger would take every strange word for a value."""
        return rng.choice(self._common) if rng.random() < 0.7 else self.noise(rng)

    def _called(self, slot: Slot, rng: Random) -> dict[str, Callable[[], str]]:
        return {"called": lambda: rng.choice(slot.called)}

    def _clause(self, acts: Sequence[Act], rng: Random) -> tuple[str, Sequence[Act]]:
        """Words for the first act and any that go with it, and which acts those are."""
        act = acts[0]
        if act.intent == NULL:
            return self.draw("background", "phrases", rng), [act]
        is_standard = act.intent in (*self._phrases["acts"], *VALUE_INTENTS, "request")
        if (not is_standard or rng.random() < 0.3) and (own := self._own(acts, rng)):
            return own
        informs = [each for each in acts if each.intent == "inform" and each.value is not None]
        searched = [each for each in informs if self._is_searched(each) and each.value != DONTCARE]
        if act.intent == "reqalts" and searched:
            items = [self.item(each, rng) for each in searched]
            return self.frame("reqalts", items, rng), [act, *searched]
        if act.value == DONTCARE:
            return self._waiver(act, rng), [act]
        if act.slot is None and act.value is not None:
            return str(act.value), [act]
        if act.slot is None:
            is_worded = act.intent in self._phrases["acts"]
            name = act.intent.replace("_", " ")
            return self.draw("acts", act.intent, rng) if is_worded else name, [act]
        _, run = next(groupby(acts, lambda each: (each.intent, each.slot is None, _shape(each))))
        group = [each for each in run if each.value != DONTCARE]
        return self._request(group, rng) if act.value is None else self._values(group, rng)

    def _own(self, acts: Sequence[Act], rng: Random) -> tuple[str, Sequence[Act]] | None:
        """One of the author's phrases that means the first act, and at most some of the rest."""
        intent = self._program.intents.get(acts[0].intent)
        if intent is None or not intent.phrases:
            return None
        role = intent.name if intent.name in VALUE_INTENTS else "inform"
        values = {act.slot: act.value for act in acts if act.intent == role}
        best = None
        for _ in range(_TRIES):
            phrase = rng.choice(intent.phrases)
            text, meant = self.expand(intent.name, phrase, lambda slot: values.get(slot.name), rng)
            fits = acts[0] in meant and all(act in acts for act in meant)
            if fits and (best is None or len(meant) > len(best[1])):
                best = text, meant
                if len(meant) >= len(acts) or rng.random() < 0.3:
                    break
        return best

    def expand(
        self, intent: str, phrase: Phrase, value_of: Callable[[Slot], Value | None], rng: Random
    ) -> tuple[str, list[Act]]:
        """One expansion of an author's phrase, and the acts that it means."""
        role = intent if intent in VALUE_INTENTS else "inform"
        filled = []

        def fill(name: str) -> str:
            slot = self._program.slots[name]
            value = value_of(slot)
            # A waiver cannot stand where a value would, so no set of acts will match this.
            filled.append(Act(role, name, None if value == DONTCARE else value))
            return "" if value is None else self.write(value, slot, rng)

        text = " ".join(sample(phrase.parts, rng, fill).split())
        if phrase.value is not None:
            filled.insert(0, Act(role, phrase.slot, phrase.value))
        if intent == role and filled:
            return text, filled
        return text, [Act(intent, phrase.slot if phrase.value is None else None), *filled]

    def _is_searched(self, act: Act) -> bool:
        return self._has_table and act.slot is not None and self._program.slots[act.slot].informable

    def notion(self, slot: str | None, use: str) -> list[Either]:
        notions = self._notions.get(slot or "", ())
        return [notion.phrases[use] for notion in notions if use in notion.phrases]

    def _waiver(self, act: Act, rng: Random) -> str:
        if act.slot is None:
            return self.draw("acts", "dontcare", rng)
        if (special := self.notion(act.slot, "dontcare")) and rng.random() < 0.3:
            return self.sample(rng.choice(special), rng)
        return self.frame("dontcare", [rng.choice(self._program.slots[act.slot].called)], rng)

    def _request(self, acts: Sequence[Act], rng: Random) -> tuple[str, Sequence[Act]]:
        if acts[0].intent != "request":
            name = rng.choice(self._program.slots[acts[0].slot or ""].called)
            return self.frame("amend", [name], rng), acts[:1]
        if (special := self.notion(acts[0].slot, "request")) and rng.random() < 0.2:
            return self.sample(rng.choice(special), rng), acts[:1]
        slots = [self._program.slots[act.slot] for act in acts if act.slot]
        is_flag = all(slot.type == "flag" for slot in slots)
        called = [rng.choice(slot.called) for slot in slots]
        return self.frame("request_flag" if is_flag else "request", called, rng, "lists"), acts

    def _values(self, acts: Sequence[Act], rng: Random) -> tuple[str, Sequence[Act]]:
        act = acts[0]
        slot = self._program.slots[act.slot or ""]
        if slot.type == "verbatim":
            return str(act.value), [act]
        if act.intent != "inform":
            frame = act.intent if act.intent in VALUE_INTENTS else "give"
            return self.frame(frame, [self.item(each, rng) for each in acts], rng, "either"), acts
        if slot.type != "flag" and rng.random() < (0.06 if self._is_searched(act) else 0.3):
            return self.stated(slot, self.write(act.value or 0, slot, rng), rng), [act]
        frame = "inform" if any(map(self._is_searched, acts)) or rng.random() < 0.2 else "give"
        return self.frame(frame, [self.item(each, rng) for each in acts], rng), acts

    def stated(self, slot: Slot, value: str, rng: Random) -> str:
        """A sentence that names a slot and gives its value."""
        return self.draw("items", "stated", rng, value=lambda: value, **self._called(slot, rng))

    def item(self, act: Act, rng: Random) -> str:
        slot = self._program.slots[act.slot or ""]
        if slot.type == "flag":
            return self.draw("items", str(bool(act.value)).lower(), rng, **self._called(slot, rng))
        value = "" if act.value is None else act.value
        text = self.write(value, slot, rng)
        special = self.notion(slot.name, "item")
        if special and rng.random() < 0.5:
            return self.sample(rng.choice(special), rng, value=lambda: text)
        kind: str = slot.type if slot.type != "verbatim" else "text"
        if self._program.entities and slot.name == self._program.entities.label:
            kind = "name"
        elif kind == "text" and rng.random() < 0.45:
            return self.cued(slot, text, rng)
        elif kind == "number" and interval(value):
            kind = "bound"
        return self.draw("items", kind, rng, value=lambda: text, **self._called(slot, rng))


def _shape(act: Act) -> tuple[bool, bool]:
    return act.value is None, act.value == DONTCARE


def _echoes(program: Program) -> dict[str, list[Either]]:
    """Users speak as the bot does: "serves {food} food" in a reply gives an item of that form."""
    echoes: dict[str, list[Either]] = {}
    if program.language != "en" or program.entities is None:
        return echoes
    for action in program.actions.values():
        for reply in action.replies if action.name in ("offer", "inform") else ():
            for before, name, after in zip(reply[::2], reply[1::2], reply[2::2], strict=False):
                left, right = before.split()[-2:], after.split()[:1]
                if name != program.entities.label and left and words_of("".join(right)):
                    piece: tuple[Piece, ...] = (
                        f"{' '.join(words_of(' '.join(left)))} ",
                        Fill("value"),
                        f" {' '.join(words_of(after)[: 2 if right == ['of'] else 1])}",
                    )
                    echoes.setdefault(name, []).append(Either((piece,)))
    return echoes


def phrase_words(pieces: Sequence[Piece]) -> list[str]:
    return [word for leaf in leaves(pieces) if isinstance(leaf, str) for word in words_of(leaf)]
