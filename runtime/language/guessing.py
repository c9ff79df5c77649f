"""Finding values that no list holds: with the CRF, and from the spans that examples labelled."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice, pairwise
from typing import Any

from numpy.typing import NDArray

from budwood.compiler.slot_types import coerce
from budwood.dsl.values import Value
from budwood.runtime.language.features import Hint, token_features
from budwood.runtime.language.lexicon import MOST_MENTIONS, NAMED_KINDS, Index, Mention, Source
from budwood.runtime.language.linear import Chain, Linear
from budwood.runtime.language.readings import Slots
from budwood.runtime.language.stored import NAMED_SLOT, Models
from budwood.runtime.language.tokens import Tokens
from budwood.runtime.language.words import Words

_NEAR = 4  # words between a slot's name and its value


class Guesser:
    def __init__(self, models: Models, arrays: Mapping[str, NDArray[Any]], words: Words) -> None:
        self._words = words
        self._tags = models.tags
        self._token = Linear(models.token_features, arrays["token"])
        self._chain = Chain(arrays["transitions"])
        self._learned = Index()
        for key, slot, value in models.learned:
            self._learned.add(key, (slot, value))

    def hints(self, tokens: Tokens) -> list[Hint]:
        if not self._learned.senses:
            return []
        return [
            (start, end, slot)
            for start, end, key in self._learned.find(tokens.words)
            for slot, _ in self._learned.senses[key]
        ]

    def complete(
        self,
        tokens: Tokens,
        mentions: Sequence[Mention],
        hints: Sequence[Hint],
        topic: str,
        slots: Slots,
        asked: int | None,
    ) -> Sequence[Mention]:
        """The lexicon's mentions, with guesses added to them or in their place."""
        tagged = self._tagged(tokens, mentions, hints, topic, slots, asked)
        for guess in islice(chain(tagged, self._recalled(tokens, hints, slots)), MOST_MENTIONS):
            mentions = self._with_guess(tokens, mentions, guess, slots)
        return mentions

    def _tagged(
        self,
        tokens: Tokens,
        mentions: Sequence[Mention],
        hints: Sequence[Hint],
        topic: str,
        slots: Slots,
        asked: int | None,
    ) -> Iterator[Mention]:
        """The values that the tagger finds, whether or not anything lists them."""
        is_closed = slots.listed.issuperset(self._tags)
        spare = tokens.words.copy()
        for mention in reversed(mentions):
            if mention.source == "listed" and (mention.kind in NAMED_KINDS or is_closed):
                del spare[mention.start : mention.end]
        # Most sentences hold no word that could be a new value, and need not be tagged.
        is_plain = self._words.is_formula if is_closed else self._words.is_function
        if not self._tags or (not hints and all(map(is_plain, spare))):
            return
        rows = token_features(tokens, mentions, hints, topic, self._words)
        path = self._chain.best_path(self._token.each(rows))
        stretches = [
            (*tokens.code_around(start, end), self._tags[pair])
            for start, end, pair in islice(_stretches(path), MOST_MENTIONS)
        ]
        if NAMED_SLOT in self._tags:
            stretches = _assigned(stretches, mentions, slots, asked)
        for start, end, slot in stretches:
            learned = self._learned_as(tokens, start, end)
            value = learned.get(slot, coerce(tokens.written(start, end), slots.types[slot]))
            if value is not None:
                source: Source = "recalled" if slot in learned else "guessed"
                yield Mention(start, end, "text", source, ((slot, value),))

    def _recalled(self, tokens: Tokens, hints: Sequence[Hint], slots: Slots) -> Iterator[Mention]:
        """A value that an example added to a slot's list counts wherever it stands."""
        for start, end, slot in hints:
            if slot in slots.listed and slots.takes_text(slot):
                value = self._learned_as(tokens, start, end)[slot]
                yield Mention(start, end, "text", "recalled", ((slot, value),))

    def _learned_as(self, tokens: Tokens, start: int, end: int) -> dict[int, Value | None]:
        return dict(self._learned.senses.get("".join(tokens.words[start:end]), ()))

    def _with_guess(
        self, tokens: Tokens, mentions: Sequence[Mention], guess: Mention, slots: Slots
    ) -> Sequence[Mention]:
        """Settle whose reading of these words stands: the tagger's or the lexicon's."""
        slot = guess.senses[0][0]
        is_learned = guess.source == "recalled"
        met = [each for each in mentions if each.start < guess.end and guess.start < each.end]
        others = [each for each in mentions if each not in met]
        if any(each.start < guess.start or each.end > guess.end for each in met):
            return mentions
        if any(each.is_address(tokens) for each in met):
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
                stands = twin.source == "inflected"  # "western style" is not in the west
        elif is_learned or slot not in slots.listed:
            stands = True
        else:
            # A slot with a list of values takes another only if that has a word of its own.
            extra = [
                tokens.words[at]
                for at in range(guess.start, guess.end)
                if not any(each.start <= at < each.end for each in met)
            ]
            is_own = not all(map(self._words.is_formula, extra))
            stands = is_own and not any(slot in dict(each.senses) for each in met)
        return sorted([*others, guess]) if stands else mentions


def _stretches(path: Sequence[int]) -> Iterator[tuple[int, int, int]]:
    """The range of each value, and its pair of tags: one begins a value, and one continues it.

    Tag 0 is outside any value.
    """
    start = 0
    for at, (before, tag) in enumerate(pairwise([0, *path, 0]) if any(path) else ()):
        if not before or tag != before + before % 2:
            if before:
                yield start, at, (before - 1) // 2
            start = at


def _assigned(
    stretches: Sequence[Hint], mentions: Sequence[Mention], slots: Slots, asked: int | None
) -> list[Hint]:
    """Give each value that has no slot the nearest that is named, else the one that was asked for.

    A slot takes one value. What is left over is dropped, since any slot would be a guess.
    """
    settled = [each for each in stretches if each[2] != NAMED_SLOT]
    values = [each for each in mentions if each.kind == "text" and each.source == "listed"]
    taken = {slot for _, _, slot in settled}
    taken.update(slot for each in values for slot, _ in each.senses if slot not in slots.listed)
    waiting = {each[:2] for each in stretches if each[2] == NAMED_SLOT}
    # "My surname is Ng" is a little likelier than "Ng as the surname".
    claims = sorted(
        (gap, start, end, slot)
        for start, end in waiting
        for each in mentions
        if each.kind == "called" and (gap := max(start - each.end, each.start - end + 0.5)) < _NEAR
        for slot, _ in each.senses
    )
    if asked is not None and slots.is_open(asked):
        claims += [(_NEAR, start, end, asked) for start, end in sorted(waiting)]
    for _, start, end, slot in claims:
        if (start, end) in waiting and slot not in taken and slots.takes_text(slot):
            settled.append((start, end, slot))
            waiting.remove((start, end))
            taken.add(slot)
    return sorted(settled)
