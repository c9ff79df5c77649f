"""Faults in a .dm file, as data, and how they are shown."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from budwood.dsl.errors import BudwoodError

ErrorCode = Literal[
    "syntax", "bad-string", "unreadable-file", "include-cycle", "limit", "reserved-name",
    "unknown-language", "unknown-slot", "unknown-intent", "unknown-action", "unknown-condition",
    "unknown-placeholder", "former-name", "contradiction", "bad-value", "bad-heading",
    "generated-action", "sequence-cycle", "bad-table", "missing-column", "bad-variable",
    "unknown-drop", "unknown-type", "unsafe-advice", "conflict", "bad-test",
]  # fmt: skip
WarningCode = Literal[
    "dropped", "nothing-to-drop", "missing-intent", "no-table", "silent-action", "unheard-slot",
    "nothing-renamed", "never-wins",
]  # fmt: skip
Code = ErrorCode | WarningCode

_WARNINGS = frozenset(get_args(WarningCode))
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_CONTEXT = 100  # characters shown on each side of the caret


@dataclass(frozen=True, eq=False)
class Source:
    """The text of one file, with every line ending in a bare line feed."""

    path: Path
    text: str = field(repr=False)
    lines: Sequence[str] = field(repr=False)

    @classmethod
    def of(cls, text: str, path: Path = Path("<text>")) -> "Source":
        text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        return cls(path, text, text.split("\n"))


class Span(NamedTuple):
    """A stretch of one line. Lines and columns count characters from 1; `end` is exclusive."""

    source: Source
    line: int = 1
    column: int = 1
    end: int = 1

    @property
    def text(self) -> str:
        return self.source.lines[self.line - 1][self.column - 1 : self.end - 1]

    def __str__(self) -> str:
        return f"{self.source.path}:{self.line}:{self.column}"


class Related(NamedTuple):
    """Another place that a diagnostic is about."""

    span: Span
    message: str


@dataclass(frozen=True, slots=True)
class Diagnostic:
    code: Code
    span: Span
    message: str
    hint: str | None = None
    fix: str | None = None  # the text that probably belongs in the span
    related: tuple[Related, ...] = ()
    addition: str | None = None  # a statement that is probably missing

    @property
    def severity(self) -> Literal["error", "warning"]:
        return "warning" if self.code in _WARNINGS else "error"

    @property
    def advice(self) -> str | None:
        """The likely fix, in words."""
        if self.hint is None and self.fix:
            return f"did you mean `{self.fix}`?"
        return self.hint or (self.addition and f"add `{self.addition}`")

    def as_json(self) -> dict[str, object]:
        return {
            "code": self.code,
            "severity": self.severity,
            "message": self.message,
            **_place(self.span),
            "hint": self.advice,
            "related": [{"message": message, **_place(span)} for span, message in self.related],
        }


class Fault(BudwoodError):
    """Abandons the statement at hand. Whoever catches it keeps the diagnostic and goes on."""

    def __init__(
        self,
        code: Code,
        span: Span,
        message: str,
        hint: str | None = None,
        fix: str | None = None,
        addition: str | None = None,
    ) -> None:
        super().__init__(message)
        self.diagnostic = Diagnostic(code, span, message, hint, fix, addition=addition)


class CompileError(BudwoodError):
    """A bot has errors. `diagnostics` holds them all, with any warnings."""

    def __init__(self, diagnostics: Sequence[Diagnostic]) -> None:
        super().__init__(diagnostics)
        self.diagnostics = list(diagnostics)

    def __str__(self) -> str:
        return render(self.diagnostics)


def nearest(word: str, candidates: Iterable[str]) -> str | None:
    """The candidate that `word` is most likely a slip for.

    >>> nearest("confrim", ["inform", "confirm"]), nearest("pizza", ["inform", "confirm"])
    ('confirm', None)
    """
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    found = process.extractOne(
        word,
        list(candidates),
        scorer=OSA.normalized_similarity,
        processor=str.casefold,
        score_cutoff=0.5,
    )
    return found[0] if found else None


def listing(items: Sequence[str], joiner: str = "or", most: int = 12) -> str:
    """Items as a sentence would list them.

    >>> listing(["a", "b", "c"]), listing(["a", "b", "c"], "and", most=2)
    ('a, b or c', 'a, b and 1 more')
    """
    if len(items) > most:
        items = [*items[:most], f"{len(items) - most} more"]
    return f"{', '.join(items[:-1])} {joiner} {items[-1]}" if len(items) > 1 else "".join(items)


def render(diagnostics: Iterable[Diagnostic]) -> str:
    """Plain text, with a caret under each place."""
    return "\n\n".join("\n".join(_lines(diagnostic)) for diagnostic in diagnostics)


def _lines(diagnostic: Diagnostic) -> Iterable[str]:
    yield f"{diagnostic.span}: {diagnostic.severity}: {diagnostic.message} [{diagnostic.code}]"
    yield from _excerpt(diagnostic.span)
    for span, message in diagnostic.related:
        yield f"{span}: note: {message}"
        yield from _excerpt(span)
    if diagnostic.advice:
        yield f"  hint: {diagnostic.advice}"


def _excerpt(span: Span) -> Iterable[str]:
    from rich.cells import cell_len

    line = span.source.lines[span.line - 1]
    if not line:
        return
    start = span.column - 1
    end = min(span.end - 1, start + _CONTEXT)
    before, marked, after = (
        _UNPRINTABLE.sub("\ufffd", part.replace("\t", "    "))
        for part in (line[max(0, start - _CONTEXT) : start], line[start:end], line[end:][:_CONTEXT])
    )
    number = f"{span.line:>4}"
    yield f"{number} | {before}{marked}{after}".rstrip()
    yield f"{' ' * len(number)} | {' ' * cell_len(before)}{'^' * max(1, cell_len(marked))}"


def _place(span: Span) -> dict[str, object]:
    return {
        "file": str(span.source.path),
        "line": span.line,
        "column": span.column,
        "end_column": span.end,
    }
