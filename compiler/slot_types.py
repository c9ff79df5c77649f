"""The one stored form of each type of slot.

A number is an int or a float, a flag a bool, a date "2027-01-08" and a time "19:30". A user may
also give `dontcare` for any slot, and for a number a bound: "<50", "<=50", ">4", ">=4" or "30..50".
"""

import math
import re
from collections.abc import Callable, Mapping
from datetime import date
from typing import Literal

from budwood.dsl.values import DONTCARE, Value, fold

SlotType = Literal["text", "number", "flag", "date", "time", "verbatim"]

_NUMBER = r"-?\d+(?:\.\d+)?"
_BOUND = re.compile(
    rf"(?P<op>[<>]=?)(?P<limit>{_NUMBER})|(?P<low>{_NUMBER})\.\.(?P<high>{_NUMBER})"
)
_TIME = re.compile(r"(\d{1,2})(?:[:.h](\d\d)(?::[0-5]\d(?:\.\d+)?)?)? ?(?:([ap])\.?m\.?)?")
_FLAGS = dict.fromkeys(("true", "t", "yes", "y", "1", "是", "有"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "0", "否", "无"), False
)


def stored_form(
    given: Value, slot_type: SlotType, synonyms: Mapping[str, str], is_listed: Callable[[str], bool]
) -> Value | None:
    """What a value in a rule or an act stands for, or None if it is not of that type.

    Synonyms belong to no one slot, so they leave alone a word that `is_listed` for this one:
    among its choices, or in its column.

    >>> stored_form("Downtown", "text", {"downtown": "centre"}, {"north"}.__contains__)
    'centre'
    """
    if isinstance(given, str) and slot_type != "verbatim":
        given = _meaning(given, synonyms, is_listed)
        if fold(given) == DONTCARE:
            return DONTCARE
        if is_loose(given, slot_type):
            return given
    return coerce(given, slot_type)


def is_loose(value: Value, slot_type: SlotType) -> bool:
    """Whether it admits many values, as `dontcare` and bounds do. No `one of` limits those."""
    return value == DONTCARE or (slot_type == "number" and interval(value) is not None)


def coerce(value: Value, slot_type: SlotType) -> Value | None:
    """The stored form of a plain value, or None if it is not of that type."""
    text = str(value).lower() if isinstance(value, bool) else str(value).strip()
    try:
        match slot_type:
            case "number":
                return _number(text)
            case "flag":
                return _FLAGS.get(fold(text))
            case "date":
                return date.fromisoformat(text).isoformat()
            case "time":
                return _time(fold(text))
            case _:
                return text or None
    except ValueError:
        return None


def interval(value: Value) -> tuple[float, float] | None:
    """The least and greatest numbers that a bound admits, or None if the value is no bound."""
    bound = _BOUND.fullmatch(value) if isinstance(value, str) else None
    if bound is None:
        return None
    if not bound["op"]:
        return float(bound["low"]), float(bound["high"])
    limit = float(bound["limit"])
    far = -math.inf if bound["op"].startswith("<") else math.inf
    near = limit if bound["op"].endswith("=") else math.nextafter(limit, far)
    return min(near, far), max(near, far)


def _meaning(text: str, synonyms: Mapping[str, str], is_listed: Callable[[str], bool]) -> str:
    """Follow synonyms to the end, so that reading a value twice is the same as reading it once."""
    met: list[str] = []
    while fold(text) in synonyms and not is_listed(text):
        text = synonyms[fold(text)]
        if text in met:  # words that stand for each other
            return min(met[met.index(text) :])
        met.append(text)
    return text


def _number(text: str) -> int | float | None:
    number = float(text)
    if not math.isfinite(number) or "_" in text:
        return None
    if text.isdecimal() and int(text) < 2**63:  # a float would round a long id
        return int(text)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _time(text: str) -> str | None:
    found = _TIME.fullmatch(text)
    if found is None or not (found[2] or found[3]):
        return None
    hour, minute = int(found[1]), int(found[2] or 0)
    if found[3] and 1 <= hour <= 12:
        hour = hour % 12 + (12 if found[3] == "p" else 0)
    if (hour, minute) == (24, 0):  # as closing times are written
        hour = 0
    return f"{hour:02}:{minute:02}" if hour < 24 and minute < 60 else None
