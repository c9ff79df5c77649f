"""Tokens to statements. Each statement is parsed alone, so one mistake hides no other."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from pathlib import Path

import lark
from lark.parsers.lalr_interactive_parser import InteractiveParser

from budwood.dsl import syntax
from budwood.dsl.builder import Builder
from budwood.dsl.diagnostics import Diagnostic, Fault, Source, Span
from budwood.dsl.lexer import OPERATORS, Token, on_one_line, split_statements
from budwood.dsl.mistakes import END, explain

MAX_DEPTH = 64
MAX_ERRORS = 200
MAX_WORDS = 100_000  # in one statement; its strings and numbers do not count

_READ_AHEAD = 500  # tokens; of a broken statement, little more is kept past its mistake
_TERMINALS = {"word": "WORD", "string": "STRING", "number": "NUMBER"}


@dataclass(frozen=True)
class Tree:
    source: Source
    statements: list[syntax.Statement] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    # The tokens of each statement, with keywords marked as far as it could be parsed.
    parsed: list[list[Token]] = field(default_factory=list)
    broken: list[list[Token]] = field(default_factory=list)


def parse(source: Source) -> Tree:
    tree = Tree(source)
    for rest in split_statements(source):
        if not (tokens := list(islice(rest, _READ_AHEAD))):
            continue
        if len(tree.broken) == MAX_ERRORS:
            message = f"stopped reading this file after {MAX_ERRORS} errors"
            tree.diagnostics.append(Diagnostic("limit", tokens[0].span, message))
            break
        try:
            tree.statements.extend(_statements(tokens, rest))
            tree.parsed.append(tokens)
        except Fault as fault:
            tree.diagnostics.append(fault.diagnostic)
            tree.broken.append(tokens)
    return tree


def expected_after(tokens: list[Token]) -> set[str]:
    """What may follow the start of a statement: keywords, symbols, WORD, STRING, NUMBER, END."""
    state = _grammar().parse_interactive()
    try:
        _feed(state, tokens)
    except Fault:
        return set()
    return _expected(state)


@cache
def keywords() -> frozenset[str]:
    return frozenset(filter(str.isalpha, _literals()))


def _statements(tokens: list[Token], rest: Iterator[Token]) -> list[syntax.Statement]:
    state = _grammar().parse_interactive()
    _feed(state, tokens, rest)
    try:
        result = state.feed_token(lark.Token("$END", ""))
    except lark.UnexpectedToken:
        raise _mistake(tokens, len(tokens)) from None
    if tokens[0].text in ("if", "never", "advise"):
        first = tokens[0].span
        end = max(token.span.end for token in tokens if token.span.line == first.line)
        span = Span(first.source, first.line, first.column, end)
        return [syntax.Rule._make((*result, span, on_one_line(tokens)))]
    return result if isinstance(result, list) else [result]


def _feed(state: InteractiveParser, tokens: list[Token], rest: Iterable[Token] = ()) -> None:
    """Give the parser these tokens, and mark those that turn out to be keywords.

    The `rest` are moved to the list as they are needed.
    """
    literals = _literals()
    depth = words = 0
    for position, token in enumerate(tokens):
        if position % _READ_AHEAD == 0:
            tokens += islice(rest, _READ_AHEAD)
        words += token.kind == "word"
        if words > MAX_WORDS:
            message = f"a statement may have {MAX_WORDS:,} names and keywords at most"
            raise Fault("limit", token.span, message, "split it")
        terminal = literals.get(token.text) or _TERMINALS.get(token.kind, token.kind)
        if token.kind == "word" and terminal != "WORD":
            # `earlier` starts a condition, unless it is a slot that is being compared.
            compared = position + 1 < len(tokens) and tokens[position + 1].text in OPERATORS
            choices = state.choices()  # type: ignore[no-untyped-call]
            if terminal in choices and not (compared and "WORD" in choices):
                tokens[position] = Token("keyword", token.text, token.span)
            else:
                terminal = "WORD"
        elif token.kind == "symbol":
            depth += (token.text == "(") - (token.text == ")")
            # The brackets after a name hold its arguments, and nest nothing.
            if depth > MAX_DEPTH and token.text == "(" and tokens[position - 1].kind != "word":
                raise Fault("limit", token.span, f"conditions may nest {MAX_DEPTH} deep at most")
        carrier = lark.Token(terminal, token.text)
        carrier.value = token
        try:
            state.feed_token(carrier)
        except lark.UnexpectedToken:
            raise _mistake(tokens, position) from None


def _mistake(tokens: list[Token], position: int) -> Fault:
    # The parser that failed may have closed rules on its way there, and so forgotten some choices.
    state = _grammar().parse_interactive()
    _feed(state, tokens[:position])
    return explain(tokens, position, _expected(state))


def _expected(state: InteractiveParser) -> set[str]:
    spellings = {terminal: text for text, terminal in _literals().items()} | {"$END": END}
    accepted = state.accepts()  # type: ignore[no-untyped-call]
    return {spellings.get(terminal, terminal) for terminal in accepted}


@cache
def _literals() -> dict[str, str]:
    """The name of the terminal for each keyword and symbol."""
    return {terminal.pattern.value: terminal.name for terminal in _grammar().terminals}


@cache
def _grammar() -> lark.Lark:
    text = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    return lark.Lark(text, parser="lalr", lexer="basic", transformer=Builder())
