"""Writing .dm statements. The formatter lays them out afterwards."""

from collections.abc import Iterable

from budwood.compiler.program import Slot, Template
from budwood.dsl.strings import escape_reply
from budwood.dsl.values import quote


def trait(word: str, items: Iterable[str]) -> str:
    """A trait with a space before it, or nothing if it has no items."""
    listed = ", ".join(items)
    return f" {word} {listed}" if listed else ""


def with_strings(heading: str, strings: Iterable[str]) -> str:
    listed = "".join(f"\n    {string}" for string in strings)
    return f"{heading}:{listed}" if listed else heading


def slot_statement(slot: Slot) -> str:
    return (
        f"slot {slot.name}"
        + " informable" * slot.informable
        + " requestable" * slot.requestable
        + trait("is", [slot.type] if slot.type != "text" else [])
        + trait("unless", slot.unless)
        + " kept" * slot.kept
        + trait("called", map(quote, slot.called))
        + trait("one of", map(quote, slot.choices))
        + trait("default", [] if slot.default is None else [quote(slot.default)])
        + trait("was", slot.was)
    )


def reply_string(reply: Template) -> str:
    parts = (f"{{{part}}}" if at % 2 else escape_reply(part) for at, part in enumerate(reply))
    return f'"{"".join(parts)}"'


def comment(text: str) -> str:
    """Any text as a comment that stays on its line."""
    return "# " + " ".join("".join(c if c.isprintable() else " " for c in text).split())


def section(title: str, statements: Iterable[str]) -> str:
    body = "\n".join(statements)
    return f"{comment(title)}\n{body}\n\n" if body else ""
