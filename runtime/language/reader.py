"""One layer's reading of a sentence: from the classifiers' margins to scored sets of acts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from math import exp
from typing import Any, NamedTuple

from numpy.typing import NDArray

from budwood.compiler.slot_types import SlotType, coerce
from budwood.dsl.values import DONTCARE, Value
from budwood.runtime.language.answers import bare_answer, core
from budwood.runtime.language.features import (
    Hint,
    mention_features,
    sentence_features,
    token_features,
)
from budwood.runtime.language.lexicon import MOST_MENTIONS, Index, Mention
from budwood.runtime.language.linear import Linear, Weights, viterbi
from budwood.runtime.language.stored import (
    NOTHING,
    ONLY_MENTIONS,
    ROLES,
    WAIVER,
    Label,
    Language,
    Models,
)
from budwood.runtime.language.tokens import Tokens
from budwood.runtime.language.words import Words

# Margins become log-odds at these rates, which were chosen for calibration on training splits.
_FIRST_LABEL, _FURTHER_LABEL, _ROLE, _SLOT = 5.0, 7.0, 3.5, 3.0
_ASKED = 3.5  # the log-odds that a value gains for belonging to the slot that the bot asked for
_TRUST = {"listed": 1.0, "inflected": 0.97, "guessed": 0.9, "misspelt": 0.75}
_NO_MENTION = 0.05  # what is left of "it only gives values" when none is found
_CHANCE_QUANTITY = 0.2  # but such talk often has a number or a date
_SECOND_VALUE = 0.05
_BEAM, _FLOOR = 6, 0.005

_NAMED = ("called", "flag", "text")  # the kinds of mention that are no quantity
_EMPTY = (NOTHING, ONLY_MENTIONS)
_CHOICES = {
    "called": ("none", "request", "dontcare", "amend"),
    "flag": ("none", "request", "dontcare", "true", "false"),
}
_VALUE_CHOICES = ("none", "inform", "deny", "confirm")
_COLUMN = {role: column for column, role in enumerate(ROLES)}
_ACTS: dict[str, tuple[str, Value | None]] = {
    "dontcare": ("inform", DONTCARE),
    "true": ("inform", True),
    "false": ("inform", False),
    "amend": ("request", None),
}


class Heard(NamedTuple):
    """An act, and the mention that it comes from, if any."""

    label: Label
    mention: Mention | None = None


Reading = tuple[tuple[Heard, ...], float]


@dataclass(frozen=True)
class Slots:
    """What a layer, with those before it, knows of the slots."""

    types: Sequence[SlotType]
    given: frozenset[int]
    requestable: frozenset[int]
    listed: frozenset[int]

    @cached_property
    def collected(self) -> frozenset[int]:
        """The slots that users give, and cannot ask about. To name one is to ask to change it."""
        return self.given - self.requestable

    def is_open(self, slot: int | None) -> bool:
        """Whether any text could be its value."""
        return slot in self.given and slot not in self.listed and self.types[slot] == "text"


class Reader:
    def __init__(
        self, language: Language, models: Models, arrays: Mapping[str, NDArray[Any]]
    ) -> None:
        self.words = Words(language, models.everyday, models.seen)
        self._labels = models.labels
        self._rivals = frozenset(at for at, label in enumerate(models.labels) if label.is_custom)
        self._heard = [[Heard(act) for act in label.acts()] for label in models.labels]
        self._partners = frozenset(models.partners)
        self._sentence = Linear(models.sentence_features, arrays["sentence"])
        self._meaning = arrays.get("meaning")
        self._mention = Linear(models.mention_features, arrays["mention"])
        self._tags = models.tags
        self._token = Linear(models.token_features, arrays["token"])
        self._transitions = arrays["transitions"]
        self._learned = Index()
        for key, slot, value in models.learned:
            self._learned.add(key, (slot, value))

    def read(
        self,
        tokens: Tokens,
        mentions: Sequence[Mention],
        slots: Slots,
        asked: int | None,
        embedding: Weights | None,
    ) -> list[Reading]:
        """Sets of acts with their probabilities. The same set may come more than once."""
        hints = self.hints(tokens)
        features = sentence_features(tokens, mentions, hints, self.words)
        margins = self._sentence.scaled_margins(features)
        if embedding is not None and self._meaning is not None:
            margins += embedding @ self._meaning
        sets = self._label_sets(margins.tolist())
        topic = next((self._labels[at].intent for at in sets[0][0] if at in self._rivals), "")
        guesses = chain(
            self._guesses(tokens, mentions, hints, topic, slots),
            self._recalled(tokens, hints, slots),
        )
        for guess in islice(guesses, MOST_MENTIONS):
            mentions = self._with_guess(tokens, mentions, guess, slots)
        readings = self._combine(sets, self._mention_readings(tokens, mentions, slots, asked))
        if asked is None or asked not in slots.given or slots.types[asked] != "text":
            return readings
        return _with_answer(readings, tokens, asked, slots.is_open(asked), self.words)

    def hints(self, tokens: Tokens) -> list[Hint]:
        if not self._learned.senses:
            return []
        return [
            (start, end, slot)
            for start, end, key in self._learned.find(tokens.words)
            for slot, _ in self._learned.senses[key]
        ]

    def _label_sets(self, margins: list[float]) -> list[tuple[tuple[int, ...], float]]:
        """The likely sets of whole-sentence labels, best first, with weights."""
        ranked = sorted(range(len(margins)), key=margins.__getitem__, reverse=True)
        top = margins[ranked[0]]
        sets: list[tuple[tuple[int, ...], float]] = []
        for at in ranked[:_BEAM]:
            alone, further = (
                exp(_FIRST_LABEL * (margins[at] - top)),
                exp(_FURTHER_LABEL * margins[at]),
            )
            is_spent = alone < _FLOOR / 4 and further < _FLOOR
            # Beside `null` stands the best guess at an intent, however poor.
            if is_spent and any(self._labels[each[0]] not in _EMPTY for each, _ in sets):
                break
            sets += [
                ((*others, at), weight * further)
                for others, weight in sets
                if weight * further > _FLOOR and all(self._agree(at, other) for other in others)
            ]
            sets.append(((at,), alone))
        return sorted(sets, key=lambda each: -each[1])[:_BEAM]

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

    def _guesses(
        self,
        tokens: Tokens,
        mentions: Sequence[Mention],
        hints: Sequence[Hint],
        topic: str,
        slots: Slots,
    ) -> Iterator[Mention]:
        """The values that the tagger finds, whether or not anything lists them."""
        is_closed = slots.listed.issuperset(self._tags)
        spare = set(range(len(tokens.words)))
        for mention in mentions:
            if mention.source == "listed" and (mention.kind in _NAMED or is_closed):
                spare.difference_update(range(mention.start, mention.end))
        # Most sentences hold no word that could be a new value, and need not be tagged.
        is_plain = self.words.is_formula if is_closed else self.words.is_function
        if not self._tags or (not hints and all(is_plain(tokens.words[at]) for at in spare)):
            return
        rows = token_features(tokens, mentions, hints, topic, self.words)
        path = [*viterbi(self._token.each(rows), self._transitions), 0]
        # Label 0 is outside any value. A slot's two labels begin one and continue it.
        start = 0
        for at, (before, tag) in enumerate(zip([0, *path], path, strict=False)):
            if before and tag != before + before % 2:
                slot = self._tags[(before - 1) // 2]
                learned = self._learned_as(tokens, start, at)
                value = learned.get(slot, coerce(tokens.written(start, at), slots.types[slot]))
                if value is not None:
                    yield Mention(start, at, "text", "guessed", ((slot, value),))
            if not before or tag != before + before % 2:
                start = at

    def _recalled(self, tokens: Tokens, hints: Sequence[Hint], slots: Slots) -> Iterator[Mention]:
        """A value that an example added to a slot's list counts wherever it stands."""
        for start, end, slot in hints:
            if slot in slots.listed and slots.types[slot] == "text":
                value = self._learned_as(tokens, start, end)[slot]
                yield Mention(start, end, "text", "guessed", ((slot, value),))

    def _learned_as(self, tokens: Tokens, start: int, end: int) -> dict[int, Value | None]:
        return dict(self._learned.senses.get("".join(tokens.words[start:end]), ()))

    def _with_guess(
        self, tokens: Tokens, mentions: Sequence[Mention], guess: Mention, slots: Slots
    ) -> Sequence[Mention]:
        """Settle whose reading of these words stands: the tagger's or the lexicon's."""
        slot = guess.senses[0][0]
        is_learned = slot in self._learned_as(tokens, guess.start, guess.end)
        met = [each for each in mentions if each.start < guess.end and guess.start < each.end]
        others = [each for each in mentions if each not in met]
        if any(each.start < guess.start or each.end > guess.end for each in met):
            return mentions
        if len(met) == 1 and met[0][:2] == guess[:2] and met[0].senses:
            (twin,) = met
            if twin.kind in ("called", "flag"):
                stands = is_learned
            elif slot in dict(twin.senses):
                stands = False
            elif twin.source == "listed" and (is_learned or slot not in slots.listed):
                guess, stands = twin._replace(senses=twin.senses + guess.senses), True
            else:
                stands = twin.source != "listed"
        elif is_learned or slot not in slots.listed:
            stands = True
        else:
            # A slot with a list of values takes another only if that has a word of its own.
            extra = [
                tokens.words[at]
                for at in range(guess.start, guess.end)
                if not any(each.start <= at < each.end for each in met)
            ]
            is_own = not all(map(self.words.is_formula, extra))
            stands = is_own and not any(slot in dict(each.senses) for each in met)
        return sorted([*others, guess]) if stands else mentions

    def _mention_readings(
        self, tokens: Tokens, mentions: Sequence[Mention], slots: Slots, asked: int | None
    ) -> list[Reading]:
        """The likely ways in which all the mentions together may be meant."""
        beam: list[Reading] = [((), 1.0)]
        if not any(mention.senses for mention in mentions):
            return beam
        answer = None if asked is None else core(tokens, self.words)
        rows = mention_features(tokens, mentions, self.words)
        for mention, row in zip(mentions, rows, strict=True):
            if mention.senses:
                margins = self._mention.margins(row).tolist()
                if (
                    mention[:2] == answer
                    and mention.kind not in _CHOICES
                    and asked in dict(mention.senses)
                ):
                    margins[_COLUMN["none"]] = -_ASKED  # "just one", when asked how many
                    margins[_COLUMN["inform"]] += 1
                is_learned = mention.senses[0][0] in self._learned_as(tokens, *mention[:2])
                trust = max(_TRUST[mention.source], is_learned * _TRUST["inflected"])
                options = _options(tokens, mention, margins, trust, slots, asked)
                beam = [
                    (heard + more, p * q * _fit(heard, more))
                    for heard, p in beam
                    for more, q in options
                ]
                beam = sorted(beam, key=lambda reading: -reading[1])[:_BEAM]
        total = sum(p for _, p in beam)
        return [(heard, p / total) for heard, p in beam]

    def _combine(
        self, sets: Sequence[tuple[tuple[int, ...], float]], beam: Sequence[Reading]
    ) -> list[Reading]:
        readings: list[Reading] = []
        total = 0.0
        unmeant = sum(p for heard, p in beam if not heard)
        kinds = {each.mention.kind for each in beam[0][0] if each.mention}
        is_named = not kinds.isdisjoint(_NAMED)
        for numbers, weight in sets:
            labels = [self._labels[at] for at in sorted(numbers)]
            if labels == [NOTHING]:
                # Talk of something else holds no value, so a sure mention tells against it.
                weight *= unmeant if is_named else max(unmeant, _CHANCE_QUANTITY)
                readings.append(((), weight))
            elif labels == [ONLY_MENTIONS] and unmeant == 1:
                weight *= _NO_MENTION
                readings.append(((), weight))
            else:
                for heard, p in beam:
                    filled = {each.label[:2] for each in heard}
                    filled.update([(intent, None) for intent, _ in filled])
                    whole = [
                        each
                        for at in sorted(numbers)
                        for each in self._heard[at]
                        if each.label[:2] not in filled or each.label == WAIVER
                    ]
                    readings.append(((*whole, *heard), weight * p))
            total += weight
        return [(heard, weight / total) for heard, weight in readings]


def _fit(heard: Sequence[Heard], more: Sequence[Heard]) -> float:
    """Two numbers in a turn are seldom for one slot: "for 4 at 7"."""
    if not (heard and more and more[0].mention) or more[0].mention.kind == "text":
        return 1.0
    is_second = any(each.label[:2] == more[0].label[:2] for each in heard)
    return _SECOND_VALUE if is_second and more[0].label.value is not None else 1.0


def _options(
    tokens: Tokens,
    mention: Mention,
    margins: list[float],
    trust: float,
    slots: Slots,
    asked: int | None,
) -> list[Reading]:
    """What one mention may mean: an act, or nothing."""
    senses = list(mention.senses)
    if asked is not None and mention.kind not in _CHOICES and asked not in dict(senses):
        is_text = asked in slots.given and slots.types[asked] == "text"
        if slots.is_open(asked) or (is_text and mention.source == "guessed"):
            senses.append((asked, tokens.written(mention.start, mention.end)))
    # A slot that is newer than the fitting has no column.
    fits = [*margins[len(ROLES) :], *[0.0] * len(slots.types)]
    spare = len(tokens.words) - (mention.end - mention.start)
    lead = _ASKED if spare else 3 * _ASKED
    odds = [exp(_SLOT * fits[slot] + lead * (slot == asked)) for slot, _ in senses]
    roles = {
        role: exp(_ROLE * margins[_COLUMN[role]])
        for role in _CHOICES.get(mention.kind, _VALUE_CHOICES)
    }
    if "amend" in roles and spare <= 1 and slots.requestable.isdisjoint(dict(senses)):
        roles["amend"] += roles.pop("request")  # "the date", when asked what to change
    scale = trust / sum(roles.values())
    options: list[Reading] = []
    for role, weight in roles.items():
        if role == "none" or weight * scale < _FLOOR / 4:
            continue
        able = {"request": slots.requestable, "amend": slots.collected}.get(role, slots.given)
        fitting = [
            (sense, odd) for sense, odd in zip(senses, odds, strict=True) if sense[0] in able
        ]
        total = sum(odd for _, odd in fitting)
        for (slot, value), odd in fitting:
            intent, meant = _ACTS.get(role, (role, value))
            label = Label(intent, slot, meant)
            options.append(((Heard(label, mention),), weight * scale * odd / total))
    return [*options, ((), max(1 - sum(p for _, p in options), 0.0))]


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
    share = _TRUST["guessed" if is_open else "misspelt"]
    unheard = sum(p for heard, p in readings if not heard)
    kept = [reading for reading in readings if reading[0]]
    return [*kept, ((answer,), unheard * share), ((), unheard * (1 - share))]
