"""Values, and how they are compared and written."""

import json
import unicodedata

Value = bool | int | float | str

DONTCARE = "dontcare"


def fold(text: str) -> str:
    """The form in which texts are compared: no difference of case, width or spacing."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def quote(value: Value) -> str:
    """Write a value in .dm notation.

    >>> quote("north"), quote(4), quote(True)
    ('"north"', '4', 'true')
    """
    return json.dumps(value, ensure_ascii=False)
