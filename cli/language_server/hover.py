"""What the compiler has made of the thing under the cursor, as Markdown."""

import re
from collections.abc import Iterator

from budwood.cli.language_server.symbols import Cursor, Symbols
from budwood.compiler.build import Analysis
from budwood.compiler.revisions import Symbol
from budwood.compiler.scope import Scope
from budwood.dsl.parser import Tree
from budwood.dsl.strings import escape_reply
from budwood.dsl.values import quote

_MOST_LINES = 40


def describe(tree: Tree, analysis: Analysis, cursor: Cursor) -> str | None:
    """A name with all its statements added up, and a rule's grounded forms."""
    sections = []
    symbols = Symbols(analysis.trees or [tree])
    if mention := symbols.at(cursor):
        aliases = sorted(symbols.aliases(mention.symbol))
        sections.append([line for each in aliases for line in _summary(each, analysis.scope)])
    for first, *_, last in (tokens for tokens in tree.parsed if len(tokens) > 1):
        if first.span.line <= cursor.line <= last.span.line:
            here = first.span[:2]
            sections.append(
                [g.rule.text for g in analysis.grounded if g.statement.span[:2] == here]
            )
    return "\n---\n".join(_code_block(lines) for lines in sections if lines) or None


def _code_block(lines: list[str]) -> str:
    if len(lines) > _MOST_LINES:
        lines = [*lines[:_MOST_LINES], f"# and {len(lines) - _MOST_LINES} more"]
    text = "\n".join(lines)
    # A longer fence than any run of backticks in the text, which therefore stays text.
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}budwood\n{text}\n{fence}"


def _summary(symbol: Symbol, scope: Scope) -> Iterator[str]:
    role, name = symbol
    if role == "slot" and (slot := scope.slots.get(name)):
        yield _declaration(
            f"slot {name}",
            {
                "is": [] if slot.type == "text" else [slot.type],
                "informable": slot.informable,
                "requestable": slot.requestable,
                "one of": [quote(choice) for choice in slot.choices],
                "default": [] if slot.default is None else [quote(slot.default)],
                "called": [quote(words) for words in slot.called],
                "kept": slot.kept,
                "unless": [*slot.unless],
                "was": [*slot.was[-1:]],
            },
        )
    elif role == "intent" and (intent := scope.intents.get(name)):
        yield f"intent {name}  # phrases of its own: {len(intent.phrases)}"
    elif role == "action" and (action := scope.actions.get(name)):
        heading = _declaration(
            f"action {name}",
            {
                "needs": [*action.needs],
                "accepts": [*action.accepts],
                "confirms": action.confirms,
                "calls": [action.calls] if action.calls else [],
                "returns": [*action.returns],
                "does": [*action.does],
                "cancels": [*action.cancels],
                "waits": action.waits,
                "ends": action.ends,
            },
        )
        yield f"{heading}:" if action.replies else heading
        for reply in action.replies:
            parts = (f"{{{p}}}" if at % 2 else escape_reply(p) for at, p in enumerate(reply))
            yield f'    "{"".join(parts)}"'


def _declaration(heading: str, traits: dict[str, bool | list[str]]) -> str:
    held = (w if on is True else f"{w} {', '.join(on)}" for w, on in traits.items() if on)
    return " ".join([heading, *held])
