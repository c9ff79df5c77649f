"""Reading a language pack's phrases, words and quantities."""

import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import product
from random import Random
from typing import Any

from budwood.compiler.program import Either, Fill, Slot
from budwood.dsl.diagnostics import Source, Span
from budwood.dsl.strings import read_phrase
from budwood.dsl.syntax import Choice, Name
from budwood.dsl.values import quote
from budwood.runtime.language.quantities import FIELDS, in_digits
from budwood.runtime.language.stored import Grammar, Language, Numerals
from budwood.runtime.language.tokens import phrase_of, words_of

Piece = str | Fill | Either

_GAP = "\0"  # where a word of a pattern ends. Only a date runs on over a comma.


@dataclass(frozen=True)
class Notion:
    """Something that many bots have a slot for."""

    names: list[str]
    aliases: list[str]
    phrases: dict[str, Either]  # by use: "request", "dontcare" or "item"


@dataclass(frozen=True)
class Pack:
    space: str
    glue: dict[str, list[str]]
    phrases: dict[str, dict[str, Either]]  # by section and name
    notions: list[Notion]

    def notions_of(self, slot: Slot) -> list[Notion]:
        called = {phrase_of(name) for name in (slot.name, *slot.called)}
        return [
            notion
            for notion in self.notions
            if any(phrase_of(name) in called for name in notion.names)
        ]


@cache
def load_pack(code: str) -> Pack:
    data = _read(code, "phrases")
    parts: dict[str, Either] = {}
    for name, lines in data["parts"].items():
        parts[name] = _phrases(lines, parts)
    sections = {
        section: {name: _phrases(lines, parts) for name, lines in data[section].items()}
        for section in ("acts", "alone", "frames", "items", "values", "answers", "background")
    }
    notions = [
        Notion(
            notion["names"],
            notion.get("aliases", []),
            {use: _phrases(each, parts) for use, each in notion.items() if isinstance(each, str)},
        )
        for notion in data["notions"]
    ]
    return Pack(data["space"], data["glue"], {"parts": parts, **sections}, notions)


@cache
def common_words(code: str, kind: str = "common") -> list[str]:
    """One of the pack's lists of words: "common", "light" or "function"."""
    words: list[str] = _read(code, "words")[kind].split()
    return words


@cache
def load_language(code: str) -> Language:
    words, quantities = _read(code, "words"), _read(code, "quantities")
    numerals = Numerals(
        digits=quantities["numerals"],
        suffixes=quantities.get("suffixes", {}),
        **{key: quantities[key] for key in ("multipliers", "links", "breaks", "clipped")},
    )
    meanings = {
        name: {_in_digits(text, numerals): meaning for text, meaning in entries.items()}
        for name, entries in quantities["words"].items()
    }
    answers = load_pack(code).phrases["answers"]
    return Language(
        code=code,
        endings=words["endings"],
        articles=words["articles"],
        function=words["function"].split(),
        decisive=words["decisive"].split(),
        negative=words["negative"].split(),
        common=words_of(words["common"] + words["light"]),
        alike={
            word: line.split()[0] for line in words["alike"].splitlines() for word in line.split()
        },
        before_answer=list(map(phrase_of, _expansions([answers["before"]]))),
        after_answer=list(map(phrase_of, _expansions([answers["after"]]))),
        numerals=numerals,
        patterns={
            kind: [
                _regex(each, numerals, meanings, []).replace(
                    _GAP, " (?:, )?" if kind == "date" else " "
                )
                + (f"(?!(?:{'|'.join(quantities['counters'])}) )" if kind == "time" else "")
                for each in _phrases(lines, {}).options
            ]
            for kind, lines in quantities["patterns"].items()
        },
        meanings=meanings,
        hedges=words["hedges"].split(),
        idioms=list(map(phrase_of, words["idioms"])),
        refusals=list(map(phrase_of, words["refusals"])),
        bans=list(map(phrase_of, words["bans"])),
        questions=words["questions"].split(),
        mail=words["mail"],
        grammar=Grammar(
            **{
                name: list(map(phrase_of, _expansions([_phrases(lines, {})])))
                for name, lines in words.get("grammar", {}).items()
            }
        ),
    )


def sample(pieces: Sequence[Piece], rng: Random, fill: Callable[[str], str]) -> str:
    """One expansion of a phrase."""
    text = ""
    for piece in pieces:
        if isinstance(piece, str):
            text += piece
        elif isinstance(piece, Fill):
            text += fill(piece.slot)
        else:
            text += sample(rng.choice(piece.options), rng, fill)
    return text


def leaves(pieces: Iterable[Piece]) -> Iterator[str | Fill]:
    """Every run of text and every placeholder of a phrase."""
    for piece in pieces:
        if isinstance(piece, Either):
            for option in piece.options:
                yield from leaves(option)
        else:
            yield piece


@cache
def _read(code: str, name: str) -> dict[str, Any]:
    return tomllib.loads((files("budwood.dsl") / f"packs/{code}/{name}.toml").read_text("utf-8"))


def _phrases(lines: str, parts: dict[str, Either]) -> Either:
    """A choice among phrases, one a line."""

    def convert(piece: str | Name | Choice) -> Piece:
        if isinstance(piece, Choice):
            return Either(tuple(tuple(map(convert, option)) for option in piece.options))
        return piece if isinstance(piece, str) else parts.get(piece.text) or Fill(piece.text)

    strings = [quote(line) for line in lines.splitlines()]
    spans = [Span(Source.of(string), end=len(string) + 1) for string in strings]
    return Either(tuple(tuple(map(convert, read_phrase(span).parts)) for span in spans))


def _expansions(pieces: Sequence[Piece]) -> list[str]:
    choices = [
        [text for option in piece.options for text in _expansions(option)]
        if isinstance(piece, Either)
        else [str(piece)]
        for piece in pieces
    ]
    return ["".join(choice) for choice in product(*choices)]


def _in_digits(text: str, numerals: Numerals) -> str:
    return " ".join(word for word, _, _ in in_digits(words_of(text), numerals))


def _regex(
    pieces: Sequence[Piece],
    numerals: Numerals,
    meanings: dict[str, dict[str, int | str]],
    groups: list[str],
) -> str:
    """A pattern over words that each end in a space. Groups are numbered to keep them apart."""
    regex = ""
    for piece in pieces:
        if isinstance(piece, Either):
            options = (_regex(option, numerals, meanings, groups) for option in piece.options)
            regex += f"(?:{'|'.join(options)})"
        elif isinstance(piece, Fill):
            groups.append(piece.slot)
            known = sorted(meanings.get(piece.slot, ()), key=len, reverse=True)
            body = FIELDS.get(piece.slot) or "|".join(map(re.escape, known))
            regex += f"(?P<{piece.slot}{len(groups):02}>{body}){_GAP}"
        elif words := _in_digits(piece, numerals):
            regex += f"{re.escape(words)}{_GAP}"
    return regex
