"""The base of every error that Budwood raises for its user's mistake."""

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
