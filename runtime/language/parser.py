"""Words to scored hypotheses of acts. NumPy is all that it needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from math import ceil
from typing import Any

from numpy.typing import NDArray

from budwood.compiler.program import NULL, Program
from budwood.compiler.table import Table
from budwood.dsl.values import DONTCARE
from budwood.runtime.language.embeddings import Encoder
from budwood.runtime.language.features import sentence_features
from budwood.runtime.language.lexicon import Lexicon, Mention, choose
from budwood.runtime.language.linear import Numbering, SentenceModel
from budwood.runtime.language.quantities import Quantities
from budwood.runtime.language.reader import Reader
from budwood.runtime.language.readings import Heard, Reading, Slots
from budwood.runtime.language.stored import WAIVER, Label, Layer, Stored, arrays_of, read_stored
from budwood.runtime.language.tokens import Tokens, tokenise, words_of
from budwood.runtime.model.acts import Act, Hypothesis
from budwood.runtime.model.part import Part
from budwood.runtime.model.utterances import LabelledAct

_MOST_HYPOTHESES, _LEAST_SCORE = 5, 0.01
_SURE = 0.9
_NULL = Act(NULL)
_ROLE_INTENTS = frozenset({"inform", "deny", "confirm", "request"})


@dataclass(frozen=True)
class _Stage:
    """A layer, ready to read."""

    layer: Layer
    reader: Reader
    lexicon: Lexicon
    slots: Slots
    detector: SentenceModel | None


class Parser:
    """Understands a bot's users. It holds no state, so threads may share it.

    The newest layer that hears something of its own reads the sentence. If none does, the first
    layer reads it, exactly as it did before any extension.
    """

    def __init__(self, part: Part, program: Program, table: Table | None) -> None:
        stored = read_stored(part.data)
        self._program = program
        self._names = [slot.name for slot in stored.slots]
        self._numbers = stored.numbers()
        self._fresh = stored.fresh
        self._numbering = Numbering()
        label = self._numbers.get(program.entities.label) if program.entities else None
        self._stages = _stages(stored, part.arrays, table, label, self._numbering)
        is_typed = any(stage.lexicon.has_quantities for stage in self._stages)
        self._quantities = Quantities(stored.language) if is_typed else None
        self._encoder = Encoder(part.arrays) if "encoder" in part.arrays else None

    def parse(
        self, text: str, *, asked: str | None = None, now: datetime | None = None
    ) -> list[Hypothesis]:
        """Readings of the text, best first. `asked` is the slot of the bot's last question."""
        stage, readings = self._read(tokenise(text), asked, now)
        return [
            Hypothesis([act for each in heard if (act := self._act(each, stage))] or [_NULL], score)
            for heard, score in readings
        ]

    def spans(
        self, text: str, *, asked: str | None = None, now: datetime | None = None
    ) -> list[LabelledAct]:
        """The acts of the best hypothesis whose values stand in the text, with their offsets."""
        tokens = tokenise(text)
        stage, readings = self._read(tokens, asked, now)
        return [
            LabelledAct(act.intent, act.slot, act.value, *tokens.offsets(*each.mention[:2]))
            for each in readings[0][0]
            if each.mention and (act := self._act(each, stage)) and act.value is not None
        ]

    def hears_new(self, text: str, asked: str | None = None) -> bool:
        """Whether the text holds something that the last extension added."""
        newest = len(self._stages) - 1
        return self._fresh and bool(self._read(tokenise(text), asked, None, oldest=newest)[1])

    def gist(self, text: str, asked: str | None = None) -> list[str]:
        """The text's words, with each value that was understood replaced by `{slot}`."""
        words, at = [], 0
        for span in self.spans(text, asked=asked):
            words += [*words_of(text[at : span.start]), f"{{{span.slot}}}"]
            at = span.end or at
        return words + words_of(text[at:])

    def knows(self, word: str) -> bool:
        """Whether a word of a gist means anything to the bot, or holds a sentence together."""
        return word.startswith("{") or any(
            stage.reader.words.is_familiar(word) or stage.lexicon.has_word(word)
            for stage in self._stages
        )

    def _read(
        self, tokens: Tokens, asked: str | None, now: datetime | None, oldest: int = 0
    ) -> tuple[_Stage, list[Reading]]:
        """The readings of the newest layer from `oldest` on that has its say, if one does."""
        if not tokens.words:
            return self._stages[0], [] if oldest else [((), 1.0)]
        quantities = []
        if self._quantities:
            quantities = self._quantities.find(tokens, now.date() if now else date.today())
        number = None if asked is None else self._numbers.get(asked)
        matches = [stage.lexicon.find(tokens, quantities, number) for stage in self._stages]
        embedding = self._encoder.encode([tokens.text])[0] if self._encoder else None
        # Layers that share their models and find the same mentions need only one reading.
        last: tuple[object, list[Reading]] = None, []
        mentions, words = None, self._stages[0].reader.words
        for depth in range(len(self._stages) - 1, oldest - 1, -1):
            stage = self._stages[depth]
            if mentions is None or matches[depth + 1]:
                mentions = choose([match for found in matches[: depth + 1] for match in found])
                sentence = self._numbering(sentence_features(tokens, mentions, words))
            # The detector tells whether it is more like the layer's new examples than the older.
            is_like_new = bool(stage.detector and stage.detector.margins(sentence)[0] > 0)
            if depth and not (
                is_like_new or _may_hear_new(stage, matches[depth], mentions, number)
            ):
                continue
            is_known = number in stage.slots.given or number in stage.slots.requestable
            slot = number if is_known else None
            key = (
                stage.reader,
                mentions,
                slot,
                stage.slots.given,
                stage.slots.listed,
                _requestable(stage, mentions),
            )
            if key != last[0]:
                last = (
                    key,
                    stage.reader.read(tokens, mentions, sentence, stage.slots, slot, embedding),
                )
            readings = _ranked(last[1], stage, slot)
            if not depth or _is_new(readings[0][0], stage, matches[depth], is_like_new):
                return stage, readings
        return self._stages[0], []

    def _act(self, heard: Heard, stage: _Stage) -> Act | None:
        """The act in today's names, unless the bot has since lost it."""
        intent, number, value = heard.label
        name = stage.layer.intents[intent]
        if name not in self._program.intents:
            return None
        if number is None:
            return Act(name, None, value)
        slot = self._program.slots.get(self._names[number] or "")
        if slot is None or not (slot.requestable or slot.given):
            return None
        return Act(name, slot.name, value) if value is None or slot.given else None


def _stages(
    stored: Stored,
    arrays: Mapping[str, NDArray[Any]],
    table: Table | None,
    label: int | None,
    numbering: Numbering,
) -> list[_Stage]:
    readers = [
        Reader(stored.language, models, arrays_of(arrays, at), numbering)
        for at, models in enumerate(stored.models)
    ]
    lexicons: list[Lexicon] = []
    stages = []
    for depth, layer in enumerate(stored.layers):
        reader = readers[layer.models]
        lexicons.append(Lexicon(layer.terms, stored.slots, table, reader.words, lexicons))
        slots = Slots(
            types=[slot.type for slot in stored.slots],
            given=frozenset(slot for each in lexicons for slot in each.given),
            requestable=frozenset(slot for each in lexicons for slot in each.requestable),
            listed=frozenset(slot for each in lexicons for slot in each.listed),
            label=label,
        )
        weights = arrays.get(f"detector.{depth}")
        detector = (
            None if weights is None else SentenceModel(layer.detector_features, weights, numbering)
        )
        stages.append(_Stage(layer, reader, lexicons[-1], slots, detector))
    return stages


def _requestable(stage: _Stage, mentions: Sequence[Mention]) -> list[bool]:
    return [slot in stage.slots.requestable for each in mentions for slot, _ in each.senses]


def _ranked(readings: Sequence[Reading], stage: _Stage, asked: int | None) -> list[Reading]:
    """Keep the acts that the layer's bot declared, and pool the readings that then agree."""
    pooled: dict[frozenset[Label], Reading] = {}
    for heard, score in readings:
        kept = {each.label: each for each in heard if each.label.intent in stage.layer.intents}
        if WAIVER in kept:
            del kept[WAIVER]
            label = WAIVER._replace(slot=asked if asked in stage.slots.given else None)
            if not any(each.value == DONTCARE or each[:2] == label[:2] for each in kept):
                kept[label] = Heard(label)
        first, before = pooled.get(key := frozenset(kept), (tuple(kept.values()), 0.0))
        pooled[key] = first, before + score
    ranked = sorted(pooled.values(), key=lambda reading: -reading[1])[:_MOST_HYPOTHESES]
    if len(ranked) > 1 and ranked[0][1] >= _SURE:
        ranked = _without_reversals(ranked)
    always = 1 if ranked[0][0] else 2  # `null` comes with the best other guess
    return [
        (heard, ceil(score * 9_990) / 10_000)
        for at, (heard, score) in enumerate(ranked)
        if score >= _LEAST_SCORE or (at < always and score)
    ]


def _without_reversals(ranked: list[Reading]) -> list[Reading]:
    """A trace of belief in a value that was plainly turned down would let the bot ask about it."""
    denied = {each.label[1:] for each in ranked[0][0] if each.label.intent == "deny"}
    if not denied:
        return ranked
    return ranked[:1] + [
        (heard, score)
        for heard, score in ranked[1:]
        if not any(each.label.intent == "inform" and each.label[1:] in denied for each in heard)
    ]


def _may_hear_new(
    stage: _Stage, own: Sequence[Mention], mentions: Sequence[Mention], asked: int | None
) -> bool:
    """A quick test that spares most layers from reading most sentences."""
    if any(match.senses for match in own) or asked in stage.lexicon.given:
        return True
    changed = (*stage.lexicon.given, *stage.lexicon.requestable)
    has_new_role = not _ROLE_INTENTS.isdisjoint(stage.layer.new_intents)
    return any(has_new_role or slot in changed for each in mentions for slot, _ in each.senses)


def _is_new(
    best: Sequence[Heard], stage: _Stage, own: Sequence[Mention], is_like_new: bool
) -> bool:
    """Whether the layer's best reading rests on something that the layer added."""
    if not best:
        return is_like_new and (NULL, None) in stage.layer.taught
    for (intent, slot, value), mention in best:
        changed = stage.lexicon.requestable if intent == "request" else stage.lexicon.given
        if intent in stage.layer.new_intents or slot in changed:
            return True
        if is_like_new and (intent, slot) in stage.layer.taught:
            return True
        if mention and any(
            match[:2] == mention[:2]
            and match.source == mention.source
            and not {(slot, value), (slot, None)}.isdisjoint(match.senses)
            for match in own
        ):
            return True
    return False
