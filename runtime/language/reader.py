"""One layer's reading of a sentence: from the classifiers' margins to scored sets of acts."""

from collections.abc import Mapping, Sequence
from math import exp
from typing import Any

from numpy.typing import NDArray

from budwood.dsl.values import DONTCARE
from budwood.runtime.language.answers import bare_answer, is_hedged, is_refused
from budwood.runtime.language.features import hint_features
from budwood.runtime.language.grammar import Settler
from budwood.runtime.language.guessing import Guesser
from budwood.runtime.language.lexicon import NAMED_KINDS, Mention
from budwood.runtime.language.linear import Linear, Numbering, SentenceModel, Weights
from budwood.runtime.language.readings import BEAM, FLOOR, Heard, Reading, Slots
from budwood.runtime.language.roles import TRUST, mention_readings
from budwood.runtime.language.stored import NOTHING, ONLY_MENTIONS, WAIVER, Label, Language, Models
from budwood.runtime.language.tokens import Tokens
from budwood.runtime.language.words import Words

# Log-odds for each unit of margin: of a sentence's first label, and of any further one.
_FIRST_RATE, _FURTHER_RATE = 5.0, 7.0
_NO_MENTION = 0.05  # what is left of "it only gives values" when none is found
_CHANCE_QUANTITY = 0.2  # how often a number or a date turns up in talk of something else
_HEDGED = 0.65  # too little for a read-back to take as consent
_SURE = 0.6
_RULED_OUT = -3.0  # a margin
_BARE_INFORM = Heard(Label("inform"))
_YES, _NO = Heard(Label("affirm")), Heard(Label("negate"))
_EMPTY = (NOTHING, ONLY_MENTIONS)


class Reader:
    def __init__(
        self,
        language: Language,
        models: Models,
        arrays: Mapping[str, NDArray[Any]],
        numbering: Numbering,
    ) -> None:
        self.words = Words(language, models.everyday, models.seen)
        self._labels = models.labels
        self._rivals = frozenset(at for at, label in enumerate(models.labels) if label.is_custom)
        self._heard = [[Heard(act) for act in label.acts()] for label in models.labels]
        self._partners = frozenset(models.partners)
        self._verbs: dict[str, list[int]] = {}  # the labels whose intents' names begin with each
        for at, label in enumerate(models.labels):
            if label.is_custom or label.intent in ("cancel", "restart"):
                self._verbs.setdefault(label.intent.partition("_")[0].lower(), []).append(at)
        self._numbering = numbering
        self._sentence = SentenceModel(models.sentence_features, arrays["sentence"], numbering)
        self._meaning = arrays.get("meaning")
        self._mention = Linear(models.mention_features, arrays["mention"])
        self._guesser = Guesser(models, arrays, self.words)
        self._settler = Settler(language)

    def read(
        self,
        tokens: Tokens,
        mentions: Sequence[Mention],
        sentence: list[int],
        slots: Slots,
        asked: int | None,
        embedding: Weights | None,
    ) -> list[Reading]:
        """Sets of acts with their probabilities. The same set may come more than once.

        `sentence` holds the numbers of its `sentence_features`.
        """
        hints = self._guesser.hints(tokens)
        margins = self._sentence.margins(self._numbering(hint_features(hints)) + sentence)
        if embedding is not None and self._meaning is not None:
            margins += embedding @ self._meaning
        if not self._verbs.keys().isdisjoint(tokens.words):
            self._turn_down(tokens, margins)
        sets = self._label_sets(margins.tolist())
        topic = next((self._labels[at].intent for at in sets[0][0] if at in self._rivals), "")
        mentions = self._guesser.complete(tokens, mentions, hints, topic, slots, asked)
        settled = self._settler.roles(tokens, mentions, slots, topic)
        beam = mention_readings(tokens, mentions, self._mention, self.words, slots, asked, settled)
        readings = self._combine(sets, beam)
        if "deny" in settled.values():
            readings = [(_without_waiver(heard), p) for heard, p in readings]
        likely = {each for numbers, _ in sets for at in numbers for each in self._heard[at]}
        if _NO in likely and self.words.count_negatives(tokens.words) == 1:
            readings = [(_without_stray_no(heard), p) for heard, p in readings]
        if _YES in likely and is_hedged(tokens, self.words):
            readings = [(heard, p * _HEDGED) for heard, p in readings] + [
                (tuple(each for each in heard if each != _YES), p * (1 - _HEDGED))
                for heard, p in readings
            ]
        if asked is None or not slots.takes_text(asked):
            return readings
        return _with_answer(readings, tokens, asked, slots.is_open(asked), self.words)

    def _turn_down(self, tokens: Tokens, margins: Weights) -> None:
        """To a classifier of words, "don't cancel" is much like "cancel". It is a "no"."""
        said = [(at, word) for at, word in enumerate(tokens.words) if word in self._verbs]
        wanted = {word for at, word in said if not is_refused(tokens, at, self.words)}
        refused = [label for _, word in said if word not in wanted for label in self._verbs[word]]
        if refused:
            no = self._labels.index(_NO.label if _NO.label in self._labels else NOTHING)
            margins[no] = margins[[no, *refused]].max()
            margins[refused] = _RULED_OUT

    def _label_sets(self, margins: list[float]) -> list[tuple[tuple[int, ...], float]]:
        """The likely sets of whole-sentence labels, best first, with weights."""
        ranked = sorted(range(len(margins)), key=margins.__getitem__, reverse=True)
        top = margins[ranked[0]]
        sets: list[tuple[tuple[int, ...], float]] = []
        for at in ranked[:BEAM]:
            alone = exp(_FIRST_RATE * (margins[at] - top))
            further = exp(_FURTHER_RATE * margins[at])
            is_spent = alone < FLOOR / 4 and further < FLOOR
            # Beside `null` stands the best guess at an intent, however poor.
            if is_spent and any(self._labels[each[0]] not in _EMPTY for each, _ in sets):
                break
            sets += [
                ((*others, at), weight * further)
                for others, weight in sets
                if weight * further > FLOOR and all(self._agree(at, other) for other in others)
            ]
            sets.append(((at,), alone))
        return sorted(sets, key=lambda each: -each[1])[:BEAM]

    def _agree(self, first: int, second: int) -> bool:
        one, other = self._labels[first], self._labels[second]
        if first in self._rivals and second in self._rivals:
            return (min(first, second), max(first, second)) in self._partners
        return not (
            one in _EMPTY
            or other in _EMPTY
            or {one.intent, other.intent} == {"affirm", "negate"}
            or (one.intent, one.slot) == (other.intent, other.slot)
        )

    def _combine(
        self, sets: Sequence[tuple[tuple[int, ...], float]], beam: Sequence[Reading]
    ) -> list[Reading]:
        readings: list[Reading] = []
        total = 0.0
        unmeant = sum(p for heard, p in beam if not heard)
        kinds = {each.mention.kind for each in beam[0][0] if each.mention}
        is_named = not kinds.isdisjoint(NAMED_KINDS)
        for numbers, weight in sets:
            ordered = sorted(numbers)
            labels = [self._labels[at] for at in ordered]
            acts = [each for at in ordered for each in self._heard[at]]
            if labels == [NOTHING]:
                # Talk of something else holds no value, so a sure mention tells against it.
                weight *= unmeant if is_named else max(unmeant, _CHANCE_QUANTITY)
                readings.append(((), weight))
            elif labels == [ONLY_MENTIONS] and unmeant == 1:
                weight *= _NO_MENTION
                readings.append(((), weight))
            else:
                readings += [(_joined(acts, heard), weight * p) for heard, p in beam]
            total += weight
        return [(heard, weight / total) for heard, weight in readings]


def _joined(whole: list[Heard], heard: tuple[Heard, ...]) -> tuple[Heard, ...]:
    """The acts of the whole sentence that its mentions do not give, and then theirs."""
    if whole and heard:
        filled = {each.label[:2] for each in heard}
        filled.update([(intent, None) for intent, _ in filled])
        whole = [each for each in whole if each.label[:2] not in filled or each.label == WAIVER]
    return (*whole, *heard)


def _without_stray_no(heard: tuple[Heard, ...]) -> tuple[Heard, ...]:
    """One "not" turns down either a value or the bot's question, and not both."""
    denies = any(each.label.intent == "deny" for each in heard)
    return tuple(each for each in heard if each != _NO) if denies else heard


def _without_waiver(heard: tuple[Heard, ...]) -> tuple[Heard, ...]:
    """If the "any day" of "any day but Friday" were kept, Friday would do."""
    denied = {None, *(each.label.slot for each in heard if each.label.intent == "deny")}
    return tuple(e for e in heard if e.label.value != DONTCARE or e.label.slot not in denied)


def _with_answer(
    readings: list[Reading], tokens: Tokens, asked: int, is_open: bool, words: Words
) -> list[Reading]:
    """Words that mean nothing else may be a new value for the slot that the bot asked for."""
    span = bare_answer(tokens, words, is_open=is_open)
    if span is None:
        return readings
    value = tokens.written(*span)
    answer = Heard(
        Label("inform", asked, value), Mention(*span, "text", "guessed", ((asked, value),))
    )
    share = TRUST["guessed" if is_open else "misspelt"]
    # Where any text will do, an answer is likelier than an unsure guess at something else.
    is_sure = any(p >= _SURE for heard, p in readings if heard and heard != (_BARE_INFORM,))
    kept = [
        (heard, p)
        for heard, p in readings
        if heard and (is_sure or not is_open or any(each.label.slot == asked for each in heard))
    ]
    unheard = max(1 - sum(p for _, p in kept), 0.0)
    return [*kept, ((answer,), unheard * share), ((), unheard * (1 - share))]
