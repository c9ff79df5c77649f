"""What stands between quotes: plain strings, replies with placeholders, and phrases."""

import json
import re
import unicodedata
from collections.abc import Iterator

from budwood.dsl.diagnostics import Fault, Span
from budwood.dsl.syntax import Choice, Name, Pattern
from budwood.dsl.values import quote

MAX_PHRASE_DEPTH = 16

_REPLY_MARKS = "{}"
_PHRASE_MARKS = "{}[]()|"
_CLOSER = {"(": ")", "[": "]"}
_PIECE = re.compile(
    r"""
      (?P<json>(?:\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}
                 |\\u(?![dD][89a-fA-F])[0-9a-fA-F]{4}
                 |\\[\\"/bfnrt])++)
    | \\(?P<literal>[{}\[\]()|＂])
    | (?P<bad>\\.)
    | (?P<mark>[{}\[\]()|])
    | [^\\{}\[\]()|]+
    """,
    re.VERBOSE,
)

Part = str | Name | Choice


def quote_string(text: str) -> str:
    """Any text as a .dm string."""
    return quote(text)


def quote_reply(text: str) -> str:
    r"""Any text as a reply that says just that.

    >>> print(quote_reply('Say "{hi}" (twice)'))
    "Say \"\{hi\}\" (twice)"
    """
    return f'"{escape_reply(text)}"'


def quote_phrase(text: str) -> str:
    r"""Any text as a phrase that matches just that.

    >>> print(quote_phrase("yes (a|b)"))
    "yes \(a\|b\)"
    """
    return f'"{escape_phrase(text)}"'


def escape_reply(text: str) -> str:
    """As `quote_reply` without the quotes, for text that goes between placeholders."""
    return _escape(text, _REPLY_MARKS)


def escape_phrase(text: str) -> str:
    """As `quote_phrase` without the quotes, for text that goes between placeholders."""
    return _escape(text, _PHRASE_MARKS)


def read_string(span: Span) -> str:
    """The text of the string at this span, which includes its quotes."""
    inside = span.text[1:-1]
    return "".join(text for text, _ in _pieces(span, "")) if "\\" in inside else inside


def read_reply(span: Span) -> Pattern:
    return Pattern(_options(_pieces(span, _REPLY_MARKS), None, 0)[0], span)


def read_phrase(span: Span) -> Pattern:
    return Pattern(_options(_pieces(span, _PHRASE_MARKS), None, 0)[0], span)


def _escape(text: str, marks: str) -> str:
    return quote(text)[1:-1].translate({ord(mark): f"\\{mark}" for mark in marks})


def _pieces(span: Span, marks: str) -> Iterator[tuple[str, Span | None]]:
    """Runs of text, and the marks between them. Only a mark comes with its span."""
    line = span.source.lines[span.line - 1]
    for found in _PIECE.finditer(line, span.column, span.end - 2):
        here = Span(span.source, span.line, found.start() + 1, found.end() + 1)
        if found["bad"]:
            hint = r"write `\\` for a backslash; the escapes are \" \n \t \uXXXX and \{ \[ \( \|"
            raise Fault("bad-string", here, f"`{found[0]}` is no escape", hint, f"\\{found[0]}")
        if found["json"]:
            yield json.loads(f'"{found[0]}"'), None
        else:
            yield (
                found["literal"] or found[0],
                here if found["mark"] and found[0] in marks else None,
            )


def _options(
    pieces: Iterator[tuple[str, Span | None]], opener: Span | None, depth: int
) -> tuple[tuple[Part, ...], ...]:
    """Read up to the bracket that closes `opener`, or to the end if there is none."""
    if opener and depth > MAX_PHRASE_DEPTH:
        raise Fault("limit", opener, f"a phrase may nest brackets {MAX_PHRASE_DEPTH} deep at most")
    options: list[list[Part]] = [[]]
    run: list[str] = []
    for text, mark in pieces:
        if mark is None:
            run.append(text)
            continue
        options[-1] += ["".join(run)] if run else []
        run = []
        if text == "{":
            options[-1].append(_placeholder(pieces, mark))
        elif text in _CLOSER:
            inner = _options(pieces, mark, depth + 1)
            options[-1].append(Choice((*inner, ()) if text == "[" else inner))
        elif opener and text == "|":
            options.append([])
        elif opener and text == _CLOSER[opener.text]:
            return tuple(map(tuple, options))
        elif text == "|":
            raise _misplaced(mark, "stands outside brackets", "write a choice as `(a|b)`")
        else:
            raise _misplaced(mark, "closes nothing", "remove it")
    if opener:
        raise _misplaced(opener, "is never closed", f"add `{_CLOSER[opener.text]}`")
    return ((*options[0], "".join(run)) if run else tuple(options[0]),)


def _placeholder(pieces: Iterator[tuple[str, Span | None]], opener: Span) -> Name:
    run = []
    for text, mark in pieces:
        if mark is None:
            run.append(text)
        elif text == "}" and (name := unicodedata.normalize("NFKC", "".join(run)).strip()):
            return Name(name, opener._replace(column=opener.end, end=mark.column), "slot")
        else:
            break
    raise _misplaced(opener, "opens no placeholder", "write a name and then `}`")


def _misplaced(mark: Span, fault: str, remedy: str) -> Fault:
    hint = f"{remedy}, or write `\\{mark.text}` for the character itself"
    return Fault("bad-string", mark, f"this `{mark.text}` {fault}", hint, f"\\{mark.text}")
