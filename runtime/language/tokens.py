"""Text to folded words that remember where they stood. Chinese is split into characters."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

_HAN = "\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_LETTER = rf"[^\W\d_{_HAN}]"
_PLAIN = rf"[^\W_{_HAN}]"  # a letter or a digit
_HOST = rf"(?:{_PLAIN}|-)++"
_PAUSES = ",.;:!?，。；：！？、…—\n"
_TOKEN = re.compile(
    rf"""
      [{_HAN}]
    | {_PLAIN}(?:{_PLAIN}|[.+_'-]){{0,63}}+@{_HOST}(?:\.{_HOST})+
    | (?:(?<![^\s(])-)?\d+(?:[.:：/-]\d+|,\d{{3}}(?!\d))*
    | {_LETTER}(?:{_PLAIN}|[\u0300-\u036f]|['’](?={_LETTER}))*
    | [<>]=
    | [^\w\s{_PAUSES}'"‘’“”()（）\[\]{{}}《》「」/\\*`·\x00-\x1f\u200b-\u200f\ufe0f\ufeff-]
    """,
    re.VERBOSE,
)
_PAUSE = re.compile(f"[{_PAUSES}]")
_SIMPLE = re.compile(r"(?:(?:[A-Za-z]++|[0-9]++)(?: |\Z))*+")
_WORD = re.compile("[^ ]+")
_MARKS = re.compile("[\u0300-\u036f'’]")


class Tokens(NamedTuple):
    text: str
    words: list[str]
    places: list[tuple[int, int]]  # each word's character offsets

    def offsets(self, start: int, end: int) -> tuple[int, int]:
        return self.places[start][0], self.places[end - 1][1]

    def written(self, start: int, end: int) -> str:
        """These words as the user wrote them."""
        return self.text[slice(*self.offsets(start, end))]

    def is_address(self, at: int) -> bool:
        """Whether this word is an e-mail address."""
        return "@" in self.words[at][1:]

    def code_around(self, start: int, end: int) -> tuple[int, int]:
        """These words, widened so as not to cut a code such as "AB-1234" in two."""
        first, last = start, end
        while first and self._is_glued(first):
            first -= 1
        while last < len(self.words) and self._is_glued(last):
            last += 1
        return (first, last) if any(map(str.isdigit, self.written(first, last))) else (start, end)

    def _is_glued(self, at: int) -> bool:
        return self.text[slice(*self.gap_before(at))] in ("-", "_", "/")

    def pause_before(self, at: int) -> bool:
        """Whether punctuation, or an end of the text, stands before this word."""
        if at == 0 or at == len(self.words):
            return True
        return _PAUSE.search(self.text, *self.gap_before(at)) is not None

    def pauses(self) -> set[int]:
        """The words, other than the first, that punctuation stands before."""
        if not _PAUSE.search(self.text):
            return set()
        return set(filter(self.pause_before, range(1, len(self.words))))

    def gap_before(self, at: int) -> tuple[int, int]:
        return self.places[at - 1][1], self.places[at][0]


def tokenise(text: str) -> Tokens:
    """
    >>> tokenise("Don't meet at 7:30pm, 好吗?").words
    ['dont', 'meet', 'at', '7:30', 'pm', '好', '吗']
    """
    if _SIMPLE.fullmatch(text):
        return Tokens(text, text.lower().split(), list(map(re.Match.span, _WORD.finditer(text))))
    places = list(map(re.Match.span, _TOKEN.finditer(text)))
    return Tokens(text, [_fold(text[start:end]) for start, end in places], places)


def words_of(text: str) -> list[str]:
    if _SIMPLE.fullmatch(text):
        return text.lower().split()
    return [_fold(word) for word in _TOKEN.findall(text)]


def phrase_of(text: str) -> str:
    """Its words, with a space between each two."""
    return text.lower().rstrip() if _SIMPLE.fullmatch(text) else " ".join(words_of(text))


def _fold(word: str) -> str:
    return word.lower().replace("'", "") if word.isascii() else _fold_unicode(word)


@lru_cache(maxsize=8192)
def _fold_unicode(word: str) -> str:
    return _MARKS.sub("", unicodedata.normalize("NFKD", word).casefold()).strip() or word
