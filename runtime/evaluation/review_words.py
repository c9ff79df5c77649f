"""A sentence's words, as a review sees them."""

from collections.abc import Iterable
from typing import NamedTuple

from budwood.runtime.language.pack import load_language, load_pack
from budwood.runtime.language.parser import Parser
from budwood.runtime.language.tokens import words_of
from budwood.runtime.language.words import Words


class Word(NamedTuple):
    text: str  # a value that was understood is `{slot}`
    stem: str  # shared by its forms, and by words that mean the same
    is_telling: bool  # it could name a topic: no function word, number or value
    is_known: bool


class Wording:
    def __init__(self, language: str) -> None:
        self._words = Words(load_language(language), (), ())
        pack, root = load_pack(language), self._words.root
        self._space = pack.space
        # The pack knows that a TV is a television.
        self._same = {
            root(name): root(words[0])
            for notion in pack.notions
            if (words := [name for name in notion.names if len(words_of(name)) == 1])
            for name in words
        }

    def read(self, parser: Parser, text: str, asked: str | None) -> tuple[Word, ...]:
        return tuple(
            Word(word, self._stem(word), self._is_telling(word), parser.knows(word))
            for word in parser.gist(text, asked)
        )

    def join(self, words: Iterable[str]) -> str:
        return self._space.join(words)

    def _stem(self, word: str) -> str:
        root = self._words.root(word)
        return self._same.get(root, root)

    def _is_telling(self, word: str) -> bool:
        is_letter = word.isascii() and len(word) == 1
        return word.isalpha() and not is_letter and word not in self._words.function
