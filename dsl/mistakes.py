"""Plain words for a statement that does not parse."""

import re
import unicodedata
from collections.abc import Sequence, Set

from budwood.dsl.diagnostics import Fault, Span, listing, nearest
from budwood.dsl.lexer import OPERATORS, Token
from budwood.dsl.values import quote

END = "END"

_EXAMPLES = {
    "domain": "domain restaurant language en",
    "include": 'include "common.dm"',
    "entities": 'entities restaurants from "restaurants.csv" key name',
    "slot": 'slot area informable requestable called "part of town"',
    "synonym": 'synonym "centre": "center", "downtown"',
    "drop": "drop slot postcode",
    "intent": 'intent ask_parking: "where can I park"',
    "utterances": 'utterances "labelled.jsonl"',
    "action": 'action say_parking: "Parking is free."',
    "if": "if user confirm(slot) then inform(slot)",
    "never": "never book if people > 12",
    "advise": "advise if known(slot) then offer",
    "test": 'test "greets", and then indented `user` and `system` lines',
}
_DESCRIPTIONS = {"WORD": "a name", "STRING": "text in double quotes", "NUMBER": "a number"}
_FOREIGN_SIGNS = {
    "==": "=", "<>": "!=", "=>": ">=", "=<": "<=", "≥": ">=", "≤": "<=", "≠": "!=", "->": "then",
    "&&": "and", "&": "and", "||": "or", "|": "or", "!": "not", "、": ",", "//": "#",
}  # fmt: skip
_FOREIGN_STRING = re.compile(r"'([^']*)'|‘([^’]*)’|[“”]([^“”\"]*)[“”\"]|「([^」]*)」")
_BARE_VALUE = re.compile(r"(?P<moment>\d\d?:\d\d|\d{4}-\d\d-\d\d)|-?\.\d+")
_JOINED_WORD = re.compile(r"\w+(?:['’./-]\w+)+")


def explain(tokens: Sequence[Token], position: int, expected: Set[str]) -> Fault:
    """Why the parser stopped at this position, which may be the end of the statement."""
    token = tokens[position] if position < len(tokens) else None
    if token and (fault := _bad_value(tokens, position, expected)):
        return fault
    if token and (fault := _bad_characters(tokens, position, expected)):
        return fault
    if position == 0:
        return _bad_start(tokens[0])
    opener = _open_bracket(tokens[:position])
    if opener and _open_bracket(tokens):
        span = opener.span
        return Fault("syntax", span, "this `(` is never closed", "add the missing `)`")
    hint = f"write it like this: {_EXAMPLES[tokens[0].text]}"
    previous = tokens[position - 1]
    if token is None:
        span = previous.span._replace(column=previous.span.end)
        message = f"the statement ends after {_shown(previous)}, but needs {_describe(expected)}"
        return Fault("syntax", span, message, hint)
    if token.text == ")" and not opener:
        return Fault("syntax", token.span, "this `)` closes nothing", "remove it", "")
    if token.text in _EXAMPLES and token.span.line > previous.span.line and END in expected:
        message = "an indented line continues the statement above it"
        return Fault("syntax", token.span, message, f"start `{token.text}` at the left margin")
    if token.kind == "string" and ":" in expected and tokens[0].text != "test":
        fix = f": {token.text}"
        return Fault("syntax", token.span, "a `:` is missing here", "put it before the string", fix)
    if expected == {"continue"} and nearest(token.text, expected) is None:
        message = "only `continue` can follow `and` here"
        return Fault("syntax", previous.span, message, "put commas between actions", ",")
    if token.kind == "word" and "STRING" in expected and END not in expected:
        return _unquoted(token, expected)
    if token.kind == "word" and (
        near := nearest(token.text, sorted(filter(str.islower, expected)))
    ):
        return Fault("syntax", token.span, f"{_shown(token)} has no meaning here", fix=near)
    message = f"expected {_describe(expected)} here, not {_shown(token)}"
    return Fault("syntax", token.span, message, hint)


def _bad_value(tokens: Sequence[Token], position: int, expected: Set[str]) -> Fault | None:
    """A value, or a comparison with one, as it might be written elsewhere."""
    token, previous = tokens[position], tokens[max(0, position - 1)]
    if token.text in OPERATORS and {"=", ")"} <= expected:
        hint = f"compare the slot on its own: `... and {previous.text} {token.text} ...`"
        return Fault("syntax", token.span, "an act takes only `=`", hint)
    start = (previous if previous.kind == "number" else token).span
    found = _BARE_VALUE.match(start.source.lines[start.line - 1], start.column - 1)
    if found is None or not (previous.kind == "number" or "NUMBER" in expected):
        return None
    span = start._replace(end=found.end() + 1)
    if found["moment"]:
        return Fault("syntax", span, "a date or a time goes in double quotes", fix=quote(found[0]))
    fix = found[0].replace(".", "0.")
    return Fault("syntax", span, "a number needs a digit before its point", fix=fix)


def _bad_characters(tokens: Sequence[Token], position: int, expected: Set[str]) -> Fault | None:
    """Habits from other languages, and characters that have no place outside strings."""
    token, previous = tokens[position], tokens[max(0, position - 1)]
    span = token.span
    line = span.source.lines[span.line - 1]
    touching = previous.span.line == span.line and previous.span.end == span.column
    if token.kind == "unclosed":
        hint = r'end it with `"` on the same line; write `\n` for a line break'
        return Fault("syntax", span, "this string is never closed", hint, f'{token.text.rstrip()}"')
    for start, width in ((span.column - touching, 2), (span.column, 2), (span.column, 1)):
        sign = line[start - 1 : start - 1 + width]
        if sign in _FOREIGN_SIGNS:
            place = Span(span.source, span.line, start, start + len(sign))
            fix = _FOREIGN_SIGNS[sign]
            return Fault("syntax", place, f"`{sign}` is written `{fix}` here", None, fix)
    if token.kind != "stray":
        return None
    if touching and previous.kind == "word":
        joined = _JOINED_WORD.match(line, previous.span.column - 1)
        if joined:
            name = re.sub(r"\W", "_", re.sub("['’]", "", joined[0]))
            hint = f"use letters, digits and underscores, as in `{name}`"
            return Fault("syntax", span, f"a name cannot hold {_shown(token)}", hint)
    if found := _FOREIGN_STRING.match(line, span.column - 1):
        fix = quote(found[found.lastindex or 0])
        place = span._replace(end=found.end() + 1)
        return Fault("syntax", place, "text goes in straight double quotes", None, fix)
    is_bullet = any(following.kind == "string" for following in tokens[position + 1 :][:1])
    is_text = "STRING" in expected and not is_bullet
    hint = "put the text in double quotes" if is_text else "remove it"
    return Fault("syntax", span, f"{_shown(token)} has no meaning outside a string", hint)


def _bad_start(token: Token) -> Fault:
    fix = nearest(token.text, _EXAMPLES) if token.kind == "word" else None
    hint = f"start with {listing([f'`{word}`' for word in _EXAMPLES], most=len(_EXAMPLES))}"
    if token.kind == "string" or token.text in ("user", "system", "then", "and", "or", "for"):
        fix, hint = f"    {token.span.text}", "indent the line to continue the statement above"
    elif fix:
        hint = f"did you mean `{fix}`?"
    return Fault("syntax", token.span, f"a statement cannot start with {_shown(token)}", hint, fix)


def _open_bracket(tokens: Sequence[Token]) -> Token | None:
    opened = []
    for token in tokens:
        if token.text == "(":
            opened.append(token)
        elif token.text == ")" and opened:
            opened.pop()
    return opened[-1] if opened else None


def _unquoted(token: Token, expected: Set[str]) -> Fault:
    span = token.span
    if joined := _JOINED_WORD.match(span.source.lines[span.line - 1], span.column - 1):
        span = span._replace(end=joined.end() + 1)
    flag = token.text.lower()
    if flag in ("true", "false") and flag in expected:
        return Fault("syntax", span, f"`{flag}` is written in lower case", fix=flag)
    return Fault("syntax", span, "text goes in double quotes", fix=quote(span.text))


def _describe(expected: Set[str]) -> str:
    if {"not", "user"} <= expected:
        return "a condition"
    groups = {"a value": {"STRING", "NUMBER", "true", "false"}, "a comparison": set(OPERATORS)}
    kinds = [name for name, members in groups.items() if members <= expected]
    rest = expected - {END}.union(*(groups[name] for name in kinds))
    words = ["one of" if text == "one" else text for text in rest if text not in _DESCRIPTIONS]
    options = [
        *(description for terminal, description in _DESCRIPTIONS.items() if terminal in rest),
        *kinds,
        *(f"`{text}`" for text in sorted(words, key=lambda text: (not text.islower(), text))),
    ]
    return listing([*options, "the end of the statement"] if END in expected else options)


def _shown(token: Token) -> str:
    if token.kind == "string":
        return "a string"
    if not token.text.isprintable():
        return f"U+{ord(token.text[0]):04X} {unicodedata.name(token.text[0], '')}".strip()
    return f"`{token.text[:40]}`"
