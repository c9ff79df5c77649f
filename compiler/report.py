"""Collecting the diagnostics of one compilation."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from budwood.dsl.diagnostics import Code, Diagnostic, Fault, Related, Span
from budwood.dsl.parser import MAX_ERRORS


class Abandoned(Exception):
    """A limit was passed, and the report says which."""


class Report:
    def __init__(self) -> None:
        self.diagnostics: list[Diagnostic] = []
        self.errors = 0
        self._seen: set[tuple[Code, Span]] = set()

    def add(
        self,
        code: Code,
        span: Span,
        message: str,
        hint: str | None = None,
        fix: str | None = None,
        related: Iterable[Related] = (),
        addition: str | None = None,
    ) -> None:
        self.keep(Diagnostic(code, span, message, hint, fix, tuple(related), addition))

    def keep(self, diagnostic: Diagnostic) -> None:
        # Every grounding of a rule finds the same faults in it.
        if (diagnostic.code, diagnostic.span) in self._seen:
            return
        self._seen.add((diagnostic.code, diagnostic.span))
        if diagnostic.severity == "error" and self.errors == MAX_ERRORS:
            raise self.abandon(diagnostic.span, f"stopped checking after {MAX_ERRORS} errors")
        self.errors += diagnostic.severity == "error"
        self.diagnostics.append(diagnostic)

    def abandon(self, span: Span, message: str, hint: str | None = None) -> Abandoned:
        self.diagnostics.append(Diagnostic("limit", span, message, hint))
        self.errors += 1
        return Abandoned()

    @contextmanager
    def catching(self) -> Iterator[None]:
        try:
            yield
        except Fault as fault:
            self.keep(fault.diagnostic)
