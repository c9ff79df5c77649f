"""Lines of logs and utterances as databases export them, where that is not quite the format."""

from contextlib import suppress
from typing import Any

import msgspec

# A column of JSON that is stored as text comes out as a string.
_NESTED = frozenset({"user", "system", "result", "acts"})
# Digits in a loosely typed column come out as a number.
_TEXTS = frozenset({"conversation", "text", "reply", "model"})


def unwrap(line: bytes) -> bytes:
    """A line without the punctuation of an array that has a row on each, as `sqlite3 -json`'s."""
    return line.strip().removeprefix(b"[").rstrip(b",]").strip()


def tidy(value: Any, key: str = "") -> Any:
    """Decoded JSON without the nulls of empty columns and outer joins, and with each key's type.

    >>> tidy({"conversation": 17.0, "system": '[{"action": "bye"}, null]', "success": ""})
    {'conversation': '17', 'system': [{'action': 'bye'}]}
    """
    if key in _NESTED and isinstance(value, str):
        with suppress(msgspec.DecodeError):
            value = msgspec.json.decode(value)
    if key in _TEXTS and type(value) in (int, float):
        return str(value).removesuffix(".0")
    if key in _NESTED and isinstance(value, list):
        return [item for item in map(tidy, value) if item not in (None, {})]
    if not key and isinstance(value, dict):
        fields = ((name, tidy(each, name)) for name, each in value.items() if name)
        return {n: each for n, each in fields if each is not None and (each != "" or n in _TEXTS)}
    return value
