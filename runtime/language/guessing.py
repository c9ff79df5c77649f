"""Finding values that no list holds: with the CRF, and from the spans that examples labelled."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from numpy.typing import NDArray

from budwood.compiler.slot_types import coerce
from budwood.dsl.values import Value
from budwood.runtime.language.features import Hint, token_features
from budwood.runtime.language.lexicon import MOST_MENTIONS, NAMED_KINDS, Index, Mention, Source
from budwood.runtime.language.linear import Linear, viterbi
from budwood.runtime.language.readings import Slots
from budwood.runtime.language.stored import Models
from budwood.runtime.language.tokens import Tokens
from budwood.runtime.language.words import Words


class Guesser:
    def __init__(self, models: Models, arrays: Mapping[str, NDArray[Any]], words: Words) -> None:
        self._words = words
        self._tags = models.tags
        self._token = Linear(models.token_features, arrays["token"])
        self._transitions = arrays["transitions"]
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
    ) -> Sequence[Mention]:
        """The lexicon's mentions, with guesses added to them or in their place."""
        tagged = self._tagged(tokens, mentions, hints, topic, slots)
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
        path = [*viterbi(self._token.each(rows), self._transitions), 0]
        # Label 0 is outside any value. A slot's two labels begin one and continue it.
        start = 0
        for at, (before, tag) in enumerate(zip([0, *path], path, strict=False)):
            if before and tag != before + before % 2:
                slot = self._tags[(before - 1) // 2]
                learned = self._learned_as(tokens, start, at)
                value = learned.get(slot, coerce(tokens.written(start, at), slots.types[slot]))
                if value is not None:
                    source: Source = "recalled" if slot in learned else "guessed"
                    yield Mention(start, at, "text", source, ((slot, value),))
            if not before or tag != before + before % 2:
                start = at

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
