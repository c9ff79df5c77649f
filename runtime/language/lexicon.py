"""Finding a bot's own words in a sentence: values, synonyms, and what its slots are called."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, repeat
from typing import Literal, NamedTuple

from budwood.compiler.table import Table
from budwood.dsl.values import Value
from budwood.runtime.language.quantities import Quantity, QuantityType
from budwood.runtime.language.stored import StoredSlot, Term
from budwood.runtime.language.tokens import Tokens, phrase_of, words_of
from budwood.runtime.language.words import Words

# A slot, and its value. With no value, the words name the slot itself.
Sense = tuple[int, Value | None]
Kind = Literal["called", "flag", "text"] | QuantityType
NAMED_KINDS = ("called", "flag", "text")
# The lexicon finds what is "listed" word for word, "inflected" or "misspelt". The tagger finds what
# is "recalled" from a labelled example, or "guessed".
Source = Literal["listed", "inflected", "misspelt", "recalled", "guessed"]

MOST_MENTIONS = 32  # in a sentence; any more are read as plain words


class Mention(NamedTuple):
    """A stretch of words that may stand for a slot or a value."""

    start: int
    end: int
    kind: Kind
    source: Source
    senses: tuple[Sense, ...]

    def is_address(self, tokens: Tokens) -> bool:
        """Whether it is an e-mail address that the bot has a slot for, and so no other's value."""
        return self.source == "listed" and tokens.is_address(self.start)


class Index:
    """Phrases and their senses. Spaces do not count, so "post code" is "postcode"."""

    def __init__(self) -> None:
        self.senses: dict[str, tuple[Sense, ...]] = {}
        self._reach: dict[str, int] = {}  # the longest key with each opening

    def add(self, key: str, sense: Sense) -> None:
        if key and not self.has(key, sense):
            self.senses[key] = (*self.senses.get(key, ()), sense)
            self._reach[key[:3]] = max(len(key), self._reach.get(key[:3], 0))

    def add_values(self, slot: int, keys: Sequence[str], values: Sequence[Value]) -> None:
        """`add` for each key and value, fast enough for millions."""
        senses = zip(zip(repeat(slot), reversed(values)))
        fresh: dict[str, tuple[Sense, ...]] = dict(zip(reversed(keys), senses, strict=True))
        fresh.pop("", None)
        for key in fresh.keys() & self.senses.keys():
            self.add(key, *fresh.pop(key))
        self.senses |= fresh
        for opening, size in {(key[:3], len(key)) for key in fresh}:
            self._reach[opening] = max(size, self._reach.get(opening, 0))

    def has(self, key: str, sense: Sense) -> bool:
        """Whether the key already names that slot, or already is one of its values."""
        return key in self.senses and any(
            slot == sense[0] and (value is None) == (sense[1] is None)
            for slot, value in self.senses[key]
        )

    def find(self, words: Sequence[str]) -> Iterator[tuple[int, int, str]]:
        senses, reach, count = self.senses, self._reach.get, len(words)
        for start, key in enumerate(words):
            end = start + 1
            while True:
                if key in senses:
                    yield start, end, key
                if end == count or len(key) >= reach(key[:3], 3):
                    break
                key += words[end]
                end += 1


class Lexicon:
    """The vocabulary that one layer adds to those before it."""

    def __init__(
        self,
        terms: Sequence[Term],
        slots: Sequence[StoredSlot],
        table: Table | None,
        words: Words,
        earlier: Sequence["Lexicon"] = (),
    ) -> None:
        self._words = words
        self._slots = slots
        self._earlier = list(earlier)
        self._index = Index()
        self._spellings: set[str] = set()
        # A surname or a first name, to the key of the one value that has it, or to "".
        self._short_names: dict[str, str] = {}
        self._first_names: set[str] = set()
        self._correct = lru_cache(2048)(self._nearest)
        by_kind: defaultdict[str, list[int]] = defaultdict(list)
        self.listed: set[int] = set()  # the slots for which it has values
        for kind, slot, text, _ in terms:
            if slot is not None:
                by_kind[kind].append(slot)
                if kind in ("called", "value"):
                    self._add(text, (slot, text if kind == "value" else None))
        self.given, self.requestable = by_kind["given"], by_kind["requestable"]
        mail = {t.slot for t in terms if t.kind == "called" and words.language.is_mail(t.text)}
        self._mail = [slot for slot in self.given if slot in mail and slots[slot].type == "text"]
        self._typed = {
            kind: [slot for slot in self.given if slots[slot].type == kind]
            for kind in ("number", "time", "date")
        } | {"bound": by_kind["bounded"]}
        self.has_quantities = any(self._typed.values())
        authored = set(self._index.senses)
        self.listed.update(by_kind["column"])  # whatever rows there are today
        for slot in by_kind["column"]:
            self._add_column(slot, column_values(table, slots[slot].name))
        self._synonyms = [(term.text, term.value) for term in terms if term.kind == "synonym"]
        self._authored = authored.union("".join(words_of(text)) for text, _ in self._synonyms)
        self._add_synonyms()
        self._shelves = defaultdict(list)  # the words that a slip may be for, by initial and length
        for word in filter(str.isalpha, self._spellings):
            self._shelves[word[0], len(word)].append(word)

    def find(
        self, tokens: Tokens, quantities: Sequence[Quantity], asked: int | None = None
    ) -> list[Mention]:
        """Every match, overlapping or not."""
        found = self._find_named(tokens, asked) if self._index.senses else []
        if self._mail and "@" in tokens.text:
            for at in filter(tokens.is_address, range(len(tokens.words))):
                senses = tuple((slot, tokens.written(at, at + 1)) for slot in self._mail)
                found.append(Mention(at, at + 1, "text", "listed", senses))
        if self.has_quantities and quantities:
            suffixes = self._words.language.numerals.suffixes  # a listed "4K" is not 4,000
            coded = [each[:2] for each in found if tokens.words[each.end - 1] in suffixes]
            # One of a type that no slot has is kept, so that "8 May" is not read as the number 8.
            found += [
                Mention(start, end, kind, "listed", tuple((at, value) for at in self._typed[kind]))
                for start, end, kind, value in quantities
                if (start, end) not in coded
            ]
        return found

    def _find_named(self, tokens: Tokens, asked: int | None) -> list[Mention]:
        words = tokens.words
        found = [
            self._mention(*match, "listed")
            for match in self._index.find(words)
            if not self._is_chance(tokens, *match, asked)
        ]
        mended = list(map(self._correct, words))
        if not any(mended) and self._short_names.keys().isdisjoint(words):
            return found
        covered = {at for each in found for at in range(each.start, each.end)}
        mended = [None if at in covered else mend for at, mend in enumerate(mended)]
        if any(mended):
            respelt = [mend[0] if mend else word for mend, word in zip(mended, words, strict=True)]
            for start, end, key in self._index.find(respelt):
                if sources := [mend[1] for mend in mended[start:end] if mend]:
                    found.append(self._mention(start, end, key, max(sources)))
        return found + [
            self._mention(at, at + 1, whole, "misspelt")
            for at, mend in enumerate(mended)
            if words[at] in self._short_names or (mend and mend[0] in self._short_names)
            if (whole := self._whole_name(tokens, at, mend, asked))
            if not any(each.start <= at < each.end for each in found)
        ]

    def _whole_name(
        self, tokens: Tokens, at: int, mend: tuple[str, Source] | None, asked: int | None
    ) -> str | None:
        """The key of the value that this word is short for."""
        written = tokens.written(at, at + 1)
        is_owner = written.endswith(("'s", "’s"))
        word = tokens.words[at][:-1] if is_owner else tokens.words[at]
        whole = self._short_names.get(word)
        if not whole or (mend and not is_owner) or not self._words.is_name(word):
            return None
        if word not in self._first_names or is_owner or asked in dict(self._index.senses[whole]):
            return whole
        # Names often open with a plain word, as "Pizza Express" does, so it must stand out.
        stands_out = len(tokens.words) == 1 or not (
            tokens.pause_before(at) or tokens.text.istitle()
        )
        return whole if stands_out and written.istitle() else None

    def has_word(self, word: str) -> bool:
        return word in self._spellings or self._correct(word) is not None

    def _add_column(self, slot: int, values: list[Value]) -> None:
        if self._earlier:
            values = [v for v in values if self._is_new("".join(words_of(str(v))), (slot, v))]
        phrases = list(map(phrase_of, map(str, values)))
        keys = [phrase.replace(" ", "") for phrase in phrases]
        self._index.add_values(slot, keys, values)
        self._spellings.update(chain.from_iterable(map(str.split, phrases)))
        articles = tuple(f"{article} " for article in self._words.language.articles)
        # Only now the short forms, so that "The Gull" leaves "Gull" to a row of that name.
        for phrase, key, value in zip(phrases, keys, values, strict=True):
            if phrase.startswith(articles):
                self._index.add(key[phrase.index(" ") :], (slot, value))
            lead, _, last = phrase.rpartition(" ")
            if lead and last.isalpha() and str(value).istitle():  # "Austen" for "Jane Austen"
                self._short_names[last] = "" if last in self._short_names else key
                if lead.isalpha():
                    self._short_names[lead] = "" if lead in self._short_names else key
                    self._first_names.add(lead)

    def _is_new(self, key: str, sense: Sense) -> bool:
        """What an earlier layer has is not new, though a rule may have only now named it."""
        return not any(each._index.has(key, sense) for each in self._earlier)

    def _add(self, text: str, sense: Sense) -> None:
        words = words_of(text)
        key = "".join(words)
        if not self._is_new(key, sense):
            return
        self._index.add(key, sense)
        self._spellings.update(words)
        if len(words) > 1 and words[0] in self._words.language.articles:
            self._index.add("".join(words[1:]), sense)
        if sense[1] is not None:
            self.listed.add(sense[0])

    def _add_synonyms(self) -> None:
        """A synonym belongs to the later of its own layer and its value's."""
        both = [*self._earlier, self]
        unlisted = [
            slot
            for lexicon in both
            for slot in lexicon.given
            if self._slots[slot].type == "text" and not any(slot in each.listed for each in both)
        ]
        listed = set(self.listed)
        for owner in both:
            for text, value in owner._synonyms:
                key = "".join(words_of(value))
                senses = [
                    sense
                    for lexicon in (both if owner is self else [self])
                    for sense in lexicon._index.senses.get(key, ())
                    if sense[1] is not None
                ]
                for sense in senses or [(slot, value) for slot in unlisted if owner is self]:
                    self._add(text, sense)
                    self._add(value, sense)
        self.listed = listed  # a synonym alone does not make a list of a slot's values

    def _is_chance(self, tokens: Tokens, start: int, end: int, key: str, asked: int | None) -> bool:
        """A row called "Ask" or "IN" is far more often just a word, unless it stands out."""
        if key in self._authored or not self._words.function.issuperset(tokens.words[start:end]):
            return False
        is_answer = asked in dict(self._index.senses[key]) and end - start == len(tokens.words)
        is_name = len(key) > 1 and not tokens.pause_before(start) and not tokens.text.isupper()
        return not (is_answer or (is_name and tokens.written(start, end)[0].isupper()))

    def _mention(self, start: int, end: int, key: str, source: Source) -> Mention:
        senses = self._index.senses[key]
        if named := tuple(sense for sense in senses if sense[1] is None):
            is_flag = self._slots[named[0][0]].type == "flag"
            return Mention(start, end, "flag" if is_flag else "called", source, named)
        return Mention(start, end, "text", source, senses)

    def _nearest(self, word: str) -> tuple[str, Source] | None:
        """The word of the lexicon that this one is a form or a misspelling of."""
        if word in self._words.function or not word.isalpha():
            return None
        is_part = word in self._spellings  # of a longer phrase
        for base in (*self._words.bases(word), f"{word}s"):
            is_known = base in (self._index.senses if is_part else self._spellings)
            if is_known and base not in self._words.function:
                return base, "inflected"
        if is_part:
            return None
        if len(word) < 5 or self._words.knows(word):
            return None
        # Slips seldom fall on the first letter, and "inexpensive" is no slip for "expensive".
        allowed = 1 if len(word) < 10 else 2
        sizes = range(len(word) - allowed, len(word) + allowed + 1)
        shelves = [shelf for size in sizes if (shelf := self._shelves.get((word[0], size)))]
        if not shelves:
            return None
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        near = sorted(
            (distance, rival)
            for shelf in shelves
            for rival, distance, _ in process.extract(
                word, shelf, scorer=OSA.distance, score_cutoff=allowed, limit=2
            )
        )
        is_clear = len(near) == 1 or (len(near) > 1 and near[0][0] < near[1][0])
        return (near[0][1], "misspelt") if is_clear else None


def column_values(table: Table | None, name: str | None) -> list[Value]:
    """The distinct values of a column, if there is one, in the order of their rows."""
    cells = dict.fromkeys(table.columns.get(name, ())) if table and name else {}
    if tuple in set(map(type, cells)):
        lists = (cell if isinstance(cell, tuple) else [cell] for cell in cells)
        cells = dict.fromkeys(chain.from_iterable(lists))
    return [cell for cell in cells if cell is not None and not isinstance(cell, tuple)]


def choose(matches: list[Mention]) -> list[Mention]:
    """Keep the longest of matches that overlap, and pool those of the very same words."""
    if len(matches) < 2:
        return matches
    ranked = sorted(
        matches, key=lambda m: (m.start - m.end, m.source != "listed", m.kind == "text", m.start)
    )
    chosen: dict[tuple[int, int], Mention] = {}
    taken: set[int] = set()
    for match in ranked:
        span = match.start, match.end
        if twin := chosen.get(span):
            names_slot = [each.kind in ("called", "flag") for each in (twin, match)]
            if twin.source == match.source and names_slot[0] == names_slot[1]:
                senses = tuple(dict.fromkeys(twin.senses + match.senses))
                chosen[span] = twin._replace(senses=senses)
        elif taken.isdisjoint(range(*span)):
            chosen[span] = match
            taken.update(range(*span))
    return [chosen[span] for span in sorted(chosen)[:MOST_MENTIONS]]
