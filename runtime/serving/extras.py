"""Importing what only an extra installs."""

from collections.abc import Iterator
from contextlib import contextmanager

from budwood.dsl.errors import BudwoodError


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise BudwoodError(
            f"this needs {error.name}: in Budwood's folder, run pip install '.[{extra}]'"
        ) from error
