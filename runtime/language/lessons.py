"""What a bot has to teach its parser: its vocabulary, its phrases and its labelled sentences."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from budwood.compiler.bot import Bot
from budwood.compiler.program import Either, Fill, Phrase, Program, Slot
from budwood.compiler.renaming import Renaming
from budwood.compiler.slot_types import stored_form
from budwood.compiler.table import Table
from budwood.dsl.values import DONTCARE, Value, fold
from budwood.runtime.language.examples import Example
from budwood.runtime.language.lexicon import column_values
from budwood.runtime.language.pack import Piece, load_pack
from budwood.runtime.language.phrasing import VALUE_INTENTS
from budwood.runtime.language.stored import Term
from budwood.runtime.model.utterances import LabelledAct, Utterance, read_utterances


def vocabulary(program: Program, numbers: Mapping[str, int]) -> list[Term]:
    """The terms of a program, given the number of each slot."""
    pack = load_pack(program.language)
    columns = program.entities.columns if program.entities else {}
    terms = [Term("synonym", None, text, value) for text, value in program.synonyms.items()]
    for name, slot in program.slots.items():
        number = numbers[name]
        terms += [Term("given", number)] * slot.given
        terms += [Term("column", number)] * (slot.given and slot.type == "text" and name in columns)
        terms += [Term("bounded", number)] * (slot.informable and slot.type == "number")
        terms += [Term("requestable", number)] * slot.requestable
        terms += [Term("called", number, text) for text in slot.called]
    # The pack's words for a slot are only for when the author has no other use for them.
    taken = {fold(term.text) for term in terms}
    for name, slot in program.slots.items():
        kin = [text for notion in pack.notions_of(slot) for text in notion.names + notion.aliases]
        terms += [Term("called", numbers[name], text) for text in kin if text not in taken]
    for name, values in named_values(program).items():
        if program.slots[name].type == "text":
            terms += [Term("value", numbers[name], str(value)) for value in values]
    return list(dict.fromkeys(terms))


def named_values(program: Program) -> dict[str, list[Value]]:
    """The values that the .dm file itself names, by slot."""
    named = [
        (slot.name, v) for slot in program.slots.values() for v in (*slot.choices, slot.default)
    ]
    named += [(p.slot or "", p.value) for each in program.intents.values() for p in each.phrases]
    named += [
        (fact.slot or "", fact.value)
        for rule in (*program.guards, *program.rules, *program.advice)
        for facts in rule.when
        for fact in facts
        if fact.kind != "confidence" and isinstance(fact.value, str)
    ]
    values: dict[str, list[Value]] = {}
    for slot, value in dict.fromkeys(named):
        if slot in program.slots and program.slots[slot].given and value not in (None, DONTCARE):
            values.setdefault(slot, []).append(value)
    return values


def labelled_examples(bot: Bot) -> list[Example]:
    """The bot's utterances, in its own names. What it does not declare is not to be understood."""
    labels = Labels(bot.program, bot.table)
    return [
        Example(utterance.text, acts, Utterance(utterance.text, acts))
        for path in bot.utterances
        for utterance in read_utterances(path)
        for acts in [tuple(labels.known(utterance.acts))]
    ]


class Labels:
    """Reads labelled acts as a bot means them."""

    def __init__(self, program: Program, table: Table | None) -> None:
        self._program, self._table = program, table
        self._renaming = Renaming.into(program)
        self._listed: dict[str, set[str]] = {}

    def known(self, acts: Sequence[LabelledAct]) -> Iterator[LabelledAct]:
        """Those that the bot declares, in its own names and with values in their stored form."""
        program, renaming = self._program, self._renaming
        for act in acts:
            intent, name = renaming.intent(act.intent), act.slot and renaming.slot(act.slot)
            slot = program.slots.get(name or "")
            # The roles of values are always learned, so that "not X" is never taken for "X".
            is_role = slot is not None and intent in (*VALUE_INTENTS, "request")
            if (intent in program.intents or is_role) and (slot or name is None):
                yield LabelledAct(intent, name, self._value(slot, act.value), act.start, act.end)

    def _value(self, slot: Slot | None, given: Value | None) -> Value | None:
        """One with no stored form, such as "tomorrow", stays as it is for the parser to read."""
        if slot is None or given is None:
            return given
        synonyms = self._program.synonyms
        stored = stored_form(given, slot.type, synonyms, lambda text: self._is_listed(slot, text))
        return given if stored is None else stored

    def _is_listed(self, slot: Slot, text: str) -> bool:
        if slot.name not in self._listed:
            cells = column_values(self._table, slot.name) if slot.informable else []
            self._listed[slot.name] = {fold(str(value)) for value in slot.choices or cells}
        return fold(text) in self._listed[slot.name]


@dataclass(frozen=True)
class Fingerprints:
    """Tells lessons apart without storing them, and whatever their slots are called today."""

    slots: Mapping[str, int]
    intents: Mapping[str, int]

    def of(self, lesson: object) -> set[int]:
        """A sentence has one for each act too, so that losing an act does not make it new."""
        plain: list[object] = []
        match lesson:
            case Utterance(text, acts):
                plain = [text]
                plain += [
                    (text, self.intents.get(a.intent), self._slot(a.slot), a.value, a.start, a.end)
                    for a in acts
                    if a.intent in self.intents
                ]
            case (str(intent), Phrase(parts, slot, value)):
                plain = [(self.intents[intent], self._plain(parts), self._slot(slot), value)]
        digests = (hashlib.blake2b(ascii(each).encode(), digest_size=8).digest() for each in plain)
        return {int.from_bytes(digest, signed=True) for digest in digests}

    def _slot(self, name: str | None) -> int | None:
        return None if name is None else self.slots[name]

    def _plain(self, pieces: Sequence[Piece]) -> list[object]:
        return [
            [self._plain(option) for option in piece.options]
            if isinstance(piece, Either)
            else self.slots[piece.slot]
            if isinstance(piece, Fill)
            else piece
            for piece in pieces
        ]
