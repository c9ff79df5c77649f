"""Other systems' names, as names that a .dm file may use."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import chain, count

from budwood.dsl.lexer import RESERVED_ANYWHERE, is_word


class Names:
    """One kind of name. No two originals get the same one, and each always gets the same."""

    def __init__(self, originals: Iterable[str] = (), reserved: Iterable[str] = ()) -> None:
        self.given: dict[str, str] = {}
        self._taken = {*RESERVED_ANYWHERE, *reserved}
        # A name that is valid as it stands must not lose its place to one that was mended.
        for original in sorted(originals, key=lambda name: _mended(name) != name):
            self(original)

    def __call__(self, original: str) -> str:
        if original not in self.given:
            self.given[original] = self.fresh(original)
        return self.given[original]

    def assign(self, original: str, name: str) -> None:
        self.given[original] = name
        self._taken.add(name)

    def fresh(self, wanted: str) -> str:
        """A name that nothing else has, as near as may be to this one."""
        stem = _mended(wanted)
        tries = chain([stem, f"{stem}_"], (f"{stem}_{number}" for number in count(2)))
        name = next(name for name in tries if name not in self._taken)
        self._taken.add(name)
        return name

    @property
    def changed(self) -> dict[str, str]:
        return {original: name for original, name in self.given.items() if original != name}


def _mended(text: str) -> str:
    """A name that is valid in Python too, since an action's may become a function's."""
    letters = (c if f"_{c}".isidentifier() and is_word(f"_{c}") else " " for c in _normal(text))
    name = _normal(re.sub(" +", "_", "".join(letters).strip()))
    return name if name.isidentifier() else f"n{name}"


def _normal(text: str) -> str:
    return unicodedata.normalize("NFKC", text)
