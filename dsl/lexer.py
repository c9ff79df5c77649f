"""Text to tokens. Any text has tokens: what does not belong is left for the parser to report."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from budwood.dsl.diagnostics import Fault, Source, Span

# A word becomes a keyword only once the parser has seen where it stands.
Kind = Literal["word", "keyword", "number", "string", "symbol", "comment", "unclosed", "stray"]

RESERVED = ("slot", "turn", "matches", "user", "system", "and", "or", "not")
# These would be misread as names of one kind: `inform(true)`, `advise if`, `system says`.
RESERVED_FOR = {"slot": ("true", "false"), "action": ("if", "says")}
RESERVED_ANYWHERE = frozenset(RESERVED).union(*RESERVED_FOR.values())
OPERATORS = ("=", "!=", "<", "<=", ">", ">=")

_TOKEN = re.compile(
    r"""
      (?P<number>-?[0-9]++(?:\.[0-9]++)?+(?:[eE][-+]?[0-9]++)?+(?!\w))
    | (?P<word>\w+)
    | (?P<string>"(?:[^"\\]|\\.)*+"|＂(?:[^＂\\]|\\.)*+＂)
    | (?P<symbol>[!<>]=|[(),:=<>])
    | (?P<comment>\#.*)
    | (?P<unclosed>["＂].*)
    | (?P<stray>\S)
    """,
    re.VERBOSE,
)
_KINDS: tuple[Kind, ...] = ("number", "word", "string", "symbol", "comment", "unclosed", "stray")


class Token(NamedTuple):
    kind: Kind
    text: str  # normalised, unless it is a string or a comment
    span: Span


class _StandIns(dict[int, str]):
    """What to match in place of each character, as a table for `str.translate`.

    Normalising a whole line would shift its columns and alter its strings.
    """

    def __missing__(self, code: int) -> str:
        stand_in = chr(code)
        normal = unicodedata.normalize("NFKC", stand_in)
        if unicodedata.category(stand_in).startswith("M"):
            stand_in = "_"  # accents and vowel signs belong to their word
        elif len(normal) == 1 and normal.isascii() and normal not in '"\\':
            stand_in = normal
        self[code] = stand_in
        return stand_in


_STAND_INS = _StandIns()


def tokenize(source: Source) -> Iterator[Token]:
    return _tokens(source, range(1, len(source.lines) + 1))


def split_statements(source: Source) -> Iterator[Iterator[Token]]:
    """The tokens of each statement, without comments. A statement starts at the left margin.

    They come on demand, so that the rest of a statement that has gone wrong costs nothing.
    """
    starts = [
        number
        for number, line in enumerate(source.lines, start=1)
        if number == 1 or (line and not line[0].isspace() and _STAND_INS[ord(line[0])] != "#")
    ]
    for first, following in pairwise([*starts, len(source.lines) + 1]):
        tokens = _tokens(source, range(first, following))
        yield (token for token in tokens if token.kind != "comment")


def _tokens(source: Source, numbers: range) -> Iterator[Token]:
    for number in numbers:
        if not (line := source.lines[number - 1]):
            continue
        plain = line.isascii()
        for found in _TOKEN.finditer(line if plain else line.translate(_STAND_INS)):
            start, end = found.span()
            kind, text = _KINDS[(found.lastindex or 0) - 1], line[start:end]
            if not plain and kind in ("word", "number", "symbol"):
                text = unicodedata.normalize("NFKC", text)
                if kind == "word" and not is_word(text):
                    kind = "stray"
            yield Token(kind, text, Span(source, number, start + 1, end + 1))


def on_one_line(tokens: Iterable[Token]) -> str:
    """Tokens with canonical spacing."""
    pieces: list[str] = []
    last = None
    for token in tokens:
        applied = token.text == "(" and last is not None and last.kind == "word"
        if last and not (applied or last.text == "(" or token.text in (",", ":", ")")):
            pieces.append(" ")
        pieces.append(token.text)
        last = token
    return "".join(pieces)


def is_word(text: str) -> bool:
    """Whether the text can be written as a name, reserved or not."""
    found = _TOKEN.fullmatch(text.translate(_STAND_INS))
    return bool(found and found["word"]) and unicodedata.is_normalized("NFKC", text)


def is_reserved(word: str, role: str) -> bool:
    """Whether the word cannot name a slot, an intent or an action, as `role` says."""
    return word in RESERVED or word in RESERVED_FOR.get(role, ())


def read_number(text: str, span: Span) -> int | float:
    if not math.isfinite(float(text)) or len(text) > 400:
        raise Fault("bad-value", span, "this number is too large")
    return int(text) if text.lstrip("-").isdigit() else float(text)
