"""What is known of single words: their stems, their kin and how ordinary they are."""

from collections.abc import Iterable
from functools import cached_property, lru_cache
from itertools import pairwise

from budwood.runtime.language.stored import Language

_CACHED_WORDS = 2048


class Words:
    def __init__(self, language: Language, everyday: Iterable[str], seen: Iterable[str]) -> None:
        self.language = language
        self.function = frozenset(language.function)
        self.decisive = frozenset(language.decisive)
        self._endings = tuple(language.endings)
        self._alike = {self._stem(word): self._stem(head) for word, head in language.alike.items()}
        self._everyday = frozenset(everyday)
        self._common = self._everyday.union(language.common, language.alike)
        self.seen = frozenset(seen)
        self.root = lru_cache(_CACHED_WORDS)(self._root)
        self.rank = lru_cache(_CACHED_WORDS)(self._rank)
        self.negative = frozenset(map(self._root, language.negative))
        self.features = lru_cache(_CACHED_WORDS)(self._features)

    def bases(self, word: str) -> list[str]:
        """What the word would be without each ending that it may have."""
        return [
            word[: -len(ending)] + restored
            for ending in (self._endings if word.endswith(self._endings) else ())
            if word.endswith(ending) and len(word) - len(ending) >= 3
            for restored in ("", "e", "y")
        ]

    def knows(self, word: str) -> bool:
        """Whether it is a word of the language or of the bot's examples."""
        return word in self.seen or self.rank(word) != "rare"

    def is_familiar(self, word: str) -> bool:
        """Whether the pack's phrases or the bot's own have it."""
        return word in self.seen or self.is_formula(word)

    def count_negatives(self, words: Iterable[str]) -> int:
        return sum(root in self.negative for root in map(self.root, words))

    def is_function(self, word: str) -> bool:
        return word in self.function

    def is_formula(self, word: str) -> bool:
        """Whether it belongs to the frames of sentences, more than to what they carry."""
        return word in self._everyday or word in self.function

    def is_name(self, word: str) -> bool:
        return len(word) > 3 and word.isalpha() and not self.knows(word)

    def is_gibberish(self, word: str) -> bool:
        pairs = list(pairwise(word))
        strange = sum(pair not in self._letter_pairs for pair in pairs)
        spelt = word.isascii() and word.isalpha() and not self.knows(word)
        return spelt and (5 * strange >= len(pairs) or not any(map(word.count, "aeiouy")))

    @cached_property
    def _letter_pairs(self) -> frozenset[tuple[str, str]]:
        return frozenset(pair for word in self._common for pair in pairwise(word))

    def _stem(self, word: str) -> str:
        for ending in self._endings if word.endswith(self._endings) else ():
            if word.endswith(ending) and len(word) - len(ending) >= 4 - (ending == "s"):
                return word[: -len(ending)]
        return word

    def _root(self, word: str) -> str:
        """The one form of all the words that mean the same as this."""
        stem = "@" if "@" in word else self._stem(word)
        return "0" if word[-1].isdigit() and word[0].isdigit() else self._alike.get(stem, stem)

    def _rank(self, word: str) -> str:
        if word in self.function:
            return "function"
        common = word in self._common or any(base in self._common for base in self.bases(word))
        return "common" if common else "rare"

    def _features(self, word: str) -> tuple[str, ...]:
        """The first character of a feature says its kind: "~" is a run of letters."""
        if "@" in word:
            return ("!@",)  # one e-mail address says what any other does
        padded = f" {word[:24]} "
        sizes = () if word in self.function or len(word) < 2 or word[0].isdigit() else (3, 4)
        runs = (padded[at : at + size] for size in sizes for at in range(len(padded) - size + 1))
        return (f"={word}", f"^{self.root(word)}", *(f"~{run}" for run in runs))
