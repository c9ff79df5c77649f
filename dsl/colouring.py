"""What each stretch of a file is, for those who colour it. It is as right as the parser."""

from collections.abc import Iterator
from typing import Literal

from budwood.dsl.diagnostics import Span
from budwood.dsl.lexer import Token, tokenize
from budwood.dsl.parser import Tree, keywords
from budwood.dsl.syntax import VARIABLE, Name, names_in

Colour = Literal[
    "keyword", "string", "number", "comment", "operator", "punctuation", "error",
    "slot", "intent", "action", "variable", "name",
]  # fmt: skip

_OF_ROLE: dict[str, Colour] = {
    "slot": "slot", "subject": "slot", "result": "slot", "intent": "intent", "action": "action",
    "built-in": "keyword",
}  # fmt: skip
_OF_KIND: dict[str, Colour] = {
    "string": "string", "unclosed": "string", "number": "number", "comment": "comment",
    "stray": "error",
}  # fmt: skip


def colours(tree: Tree) -> Iterator[tuple[Span, Colour]]:
    """Every stretch that is not space, in order and without overlaps."""
    names = {name.span: name for name in names_in(tuple(tree.statements))}
    placeholders: dict[int, list[Span]] = {}
    for span, name in names.items():
        if name.role == "slot":
            placeholders.setdefault(span.line, []).append(span)
    parsed = {token.span: token for tokens in tree.parsed for token in tokens}
    for token in tokenize(tree.source):
        if token.kind == "string":
            yield from _string(token.span, placeholders.get(token.span.line, []))
        elif token.span in parsed:
            yield token.span, _colour(parsed[token.span], names.get(token.span))
        else:
            guess = token.kind == "word" and token.text in keywords()
            yield token.span, "keyword" if guess else _colour(token, None)


def _colour(token: Token, name: Name | None) -> Colour:
    if token.kind == "symbol":
        return "punctuation" if token.text in "(),:" else "operator"
    if token.kind == "keyword":
        return "keyword"
    if token.kind != "word":
        return _OF_KIND[token.kind]
    if name is None:
        return "name"
    return "variable" if name.text == VARIABLE else _OF_ROLE.get(name.role, "name")


def _string(span: Span, placeholders: list[Span]) -> Iterator[tuple[Span, Colour]]:
    for inner in placeholders:
        if span.column < inner.column < span.end:
            yield span._replace(end=inner.column), "string"
            yield inner, "slot"
            span = span._replace(column=inner.end)
    yield span, "string"
