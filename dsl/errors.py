"""The base of every error that Budwood raises for its user's mistake."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike


class BudwoodError(Exception):
    """Bad input. The message is a plain sentence, fit to show without a traceback."""


class InputError(BudwoodError):
    """A fault in a file, at a line if it has lines."""

    def __init__(self, path: str | PathLike[str], cause: str, line: int | None = None) -> None:
        super().__init__(path, cause, line)
        self.path = path
        self.cause = cause
        self.line = line

    def __str__(self) -> str:
        place = self.path if self.line is None else f"{self.path}:{self.line}"
        return f"{place}: {self.cause}"


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Around the import of something that only an extra installs."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise BudwoodError(
            f"this needs {error.name}: in Budwood's folder, run pip install '.[{extra}]'"
        ) from error
