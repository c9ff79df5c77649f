"""What could be typed at the cursor."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple, get_args

from budwood.cli.language_server.symbols import Cursor, Symbols
from budwood.compiler.build import Analysis
from budwood.compiler.conditions import PROBES
from budwood.compiler.program import NULL, STANDARD_INTENTS
from budwood.compiler.slot_types import SlotType
from budwood.dsl.colouring import Colour
from budwood.dsl.diagnostics import Span
from budwood.dsl.lexer import OPERATORS, Token
from budwood.dsl.parser import Tree, expected_after
from budwood.dsl.syntax import VARIABLE
from budwood.dsl.values import DONTCARE, Value, quote

_MOST_VALUES = 500
_ROWS_SEEN = 20_000
_OPEN_PLACEHOLDER = re.compile(r"(?<!\\)\{(\w*)$")
_FOLLOWED_BY = {
    "user": "intent", "intent": "intent", "unless": "intent",
    "system": "action", "then": "action", "never": "action", "advise": "action",
    "does": "action", "cancels": "action", "action": "action",
    "slot": "slot", "needs": "slot", "accepts": "slot", "in": "slot",
}  # fmt: skip

Offer = tuple[str, Colour]


class Completions(NamedTuple):
    span: Span  # what an offer replaces
    offers: list[Offer]


def complete(tree: Tree, analysis: Analysis, cursor: Cursor) -> Completions:
    nowhere = Span(cursor.source, cursor.line, cursor.column, cursor.column)
    before, current = _statement_so_far(tree, cursor)
    gap = before[-1].span.end if before and before[-1].span.line == cursor.line else 1
    if current is None and "#" in Span(cursor.source, cursor.line, gap, cursor.column).text:
        return Completions(nowhere, [])
    span = current.span if current else nowhere
    quoted = current is not None and current.kind in ("string", "unclosed")
    if before and before[-1].text in OPERATORS:
        span = span._replace(end=cursor.column) if current and current.kind == "unclosed" else span
        return Completions(span, _values(before, analysis))
    symbols = Symbols(analysis.trees or [tree])
    if not quoted:
        return Completions(span, list(dict.fromkeys(_words(before, analysis, symbols))))
    typed = _OPEN_PLACEHOLDER.search(span._replace(end=cursor.column).text)
    if typed is None or not before or before[0].text not in ("intent", "action"):
        return Completions(nowhere, [])
    names = _named("slot", analysis, symbols)
    if before[0].text == "action":
        returned = (name for spec in analysis.scope.actions.values() for name in spec.returns)
        fields = [*returned, *(analysis.table.columns if analysis.table else ()), "matches"]
        names += [(field, "slot") for field in fields]
    start = cursor.column - len(typed[1])
    return Completions(nowhere._replace(column=start), list(dict.fromkeys(names)))


def _statement_so_far(tree: Tree, cursor: Cursor) -> tuple[list[Token], Token | None]:
    """The statement's tokens before the one that is being typed, and that one."""
    here = cursor.line, cursor.column
    started = (tokens for tokens in (*tree.parsed, *tree.broken) if tokens[0].span[1:3] < here)
    statement = max(started, key=lambda tokens: tokens[0].span.line, default=[])
    tokens = [token for token in statement if token.span[1:3] < here] if cursor.column > 1 else []
    if tokens and cursor.touches(tokens[-1].span) and tokens[-1].kind != "symbol":
        return tokens[:-1], tokens[-1]
    return tokens, None


def _words(before: Sequence[Token], analysis: Analysis, symbols: Symbols) -> Iterable[Offer]:
    # The parser marks the keywords among the tokens, which a broken statement may not have had.
    before = [token._replace(kind="word") if token.kind == "keyword" else token for token in before]
    expected = expected_after(before)
    if "WORD" in expected:
        yield from _names(before, "not" in expected, analysis, symbols)
    for word in sorted(filter(str.islower, expected)):
        yield "one of" if word == "one" else word, "keyword"


def _names(
    before: Sequence[Token], starts_condition: bool, analysis: Analysis, symbols: Symbols
) -> list[Offer]:
    slots = _named("slot", analysis, symbols)
    variable: list[Offer] = [(VARIABLE, "variable")]
    if before[0].text in ("if", "never", "advise"):
        slots += variable
    if starts_condition:
        return [*((probe, "keyword") for probe in PROBES), *slots]
    anchor = max(at for at, t in enumerate(before) if t.kind == "keyword" or t.text in ("(", ")"))
    if before[anchor].text == "(":
        head = before[anchor - 1].text
        if head in ("pending", "failed"):
            return [(a.key, "action") for a in analysis.scope.actions.values() if a.is_task]
        actions = analysis.scope.actions.values() if head == "confirm" else ()
        return [*slots, *((action.key, "action") for action in actions if action.confirms)]
    keyword = next(token.text for token in reversed(before) if token.kind == "keyword")
    fixed = {"is": get_args(SlotType), "language": ("en", "zh")}
    if keyword in fixed:
        return [(word, "keyword") for word in fixed[keyword]]
    names = _named(_FOLLOWED_BY.get(keyword, ""), analysis, symbols)
    extra = {"user": (NULL,), "intent": STANDARD_INTENTS}.get(keyword, ())
    return [*names, *((name, "intent") for name in extra)]


def _named(role: str, analysis: Analysis, symbols: Symbols) -> list[Offer]:
    """The names in force, and those whose declarations do not parse just now."""
    scope = analysis.scope
    colours: dict[str, tuple[Colour, Iterable[str]]] = {
        "slot": ("slot", scope.slots),
        "intent": ("intent", scope.intents),
        "action": ("action", (action.name for action in scope.actions.values())),
    }
    if role not in colours:
        return []
    colour, names = colours[role]
    broken = {tokens[0].span[:2] for tree in analysis.trees for tokens in tree.broken}
    unsure = (
        name
        for (kind, name), span in symbols.declarations
        if kind == role and (span[:2] in broken or not scope.actions)
    )
    return [(name, colour) for name in (*names, *unsure)]


def _values(before: Sequence[Token], analysis: Analysis) -> list[Offer]:
    slot = analysis.scope.slots.get(before[-2].text) if len(before) > 1 else None
    if slot is None:
        return []
    cells = analysis.table.columns.get(slot.name, []) if analysis.table else []
    values: Iterable[Value] = slot.choices or dict.fromkeys(
        value
        for cell in islice(cells, _ROWS_SEEN)
        for value in (cell if isinstance(cell, tuple) else (cell,))
        if value is not None
    )
    values = (True, False) if slot.type == "flag" else islice(values, _MOST_VALUES)
    return [(quote(value), "string") for value in (*values, DONTCARE)]
