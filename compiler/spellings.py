"""Numbers and dates as spreadsheets write them.

"1,234" and "01/02/2027" each mean two things. So a cell is read twice, once under each convention
(decimal point or comma; day or month first), and its column settles which holds.
"""

import re
import unicodedata
from contextlib import suppress
from datetime import date, timedelta

from budwood.compiler.slot_types import SlotType, coerce
from budwood.dsl.values import Value, fold

Readings = tuple[Value | None, Value | None]

_MONEY = re.compile(r"^([-+]?)[$€£¥₹] ?| ?[$€£¥₹元]$")
# Thousands are grouped in threes or, in India, in twos before the last three.
_GROUPED = r"[-+]?(?:[1-9]\d{{0,2}}(?:[{0} '’]\d{{2,3}})*[{0} '’]\d{{3}}|\d*)(?:[{1}]\d+)?"
_WITH_POINT = re.compile(_GROUPED.format(",", "."))
_WITH_COMMA = re.compile(_GROUPED.format(".", ","))
_PLAIN_DECIMAL = re.compile(r"-?[0-9]+\.(?![0-9]{3}$)[0-9]+")  # most cells, and thrice as quick

_MIDNIGHT = re.compile(r"[ t](?:0?0:00(?::00(?:\.0+)?)?(?:z|\+00:?00)?|12:00(?::00)? am)$")
# A spreadsheet's date that has lost its format: a count of days, with five digits since 1927.
_SERIAL = re.compile(r"(\d{5})(?:\.0+)?")
_SERIAL_ZERO = date(1899, 12, 30)
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4})")
_DAY_MONTH = re.compile(
    r"(?P<day>\d\d?)(?:st|nd|rd|th)?[- ](?P<month>[a-z]{3,})[-,. ]+(?P<year>\d{4})"
)
_MONTH_DAY = re.compile(r"(?P<month>[a-z]{3,})\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{4})")
_MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip


def readings(text: str, slot_type: SlotType) -> Readings:
    """The stored form under each of the two conventions, or None where it makes no sense.

    >>> readings("1,234", "number"), readings("1,5", "number")
    ((1234, 1.234), (None, 1.5))
    >>> readings("13/02/2027", "date")
    ('2027-02-13', None)
    """
    if slot_type == "number" and not text.isdigit():
        return _numbers(text)
    if slot_type == "date":
        return _dates(_MIDNIGHT.sub("", fold(text)))
    value = coerce(text, slot_type)
    return value, value


def _numbers(text: str) -> Readings:
    if _PLAIN_DECIMAL.fullmatch(text):
        return coerce(text, "number"), None
    text = _MONEY.sub(r"\1", unicodedata.normalize("NFKC", text).replace("−", "-"))
    digits = text.replace(" ", "").replace("'", "").replace("’", "")
    point = digits.replace(",", "") if _WITH_POINT.fullmatch(text) else text
    comma = digits.replace(".", "").replace(",", ".") if _WITH_COMMA.fullmatch(text) else None
    return coerce(point, "number"), None if comma is None else coerce(comma, "number")


def _dates(text: str) -> Readings:
    if found := _YEAR_LAST.fullmatch(text):
        first, mark, second, year = found.groups()
        # Nobody who writes dates with dots puts the month first.
        return _date(year, second, first), None if mark == "." else _date(year, first, second)
    value: Value | None
    if found := _YEAR_FIRST.fullmatch(text):
        value = _date(*found.groups())
    elif found := _DAY_MONTH.fullmatch(text) or _MONTH_DAY.fullmatch(text):
        month = next((n for n, name in enumerate(_MONTHS, 1) if name.startswith(found["month"])), 0)
        value = _date(found["year"], month, found["day"])
    elif found := _SERIAL.fullmatch(text):
        value = (_SERIAL_ZERO + timedelta(int(found[1]))).isoformat()
    else:
        value = coerce(text, "date")
    return value, value


def _date(year: str, month: str | int, day: str) -> str | None:
    with suppress(ValueError):
        return date(int(year), int(month), int(day)).isoformat()
    return None
