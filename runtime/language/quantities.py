"""Finding numbers, bounds, dates and times by a language pack's patterns."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date, timedelta
from typing import Any, Literal, NamedTuple

from budwood.compiler.slot_types import coerce
from budwood.dsl.values import Value
from budwood.runtime.language.stored import Language, Numerals
from budwood.runtime.language.tokens import Tokens

_NUMBER = r"-?\d{1,15}(?:,\d{3}){0,4}(?:\.\d{1,9})?"
FIELDS = {
    "number": _NUMBER,
    "low": _NUMBER,
    "high": _NUMBER,
    "count": r"\d{1,3}",
    "year": r"(?:19|20|21)\d\d",
    "month_number": r"1[0-2]|0?[1-9]",
    "day": r"3[01]|[12]\d|0?[1-9]",
    "hour": r"2[0-3]|[01]?\d",
    "minute": r"[0-5]?\d",
    "two_figures": r"[0-5]\d",
    "clock": r"(?:2[0-3]|[01]?\d)[:.][0-5]\d(?::00)?",
    "range": r"\d{1,15}(?:\.\d{1,9})?-\d{1,15}(?:\.\d{1,9})?",
    "figures": r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d\d){1,2}|\d\d?/\d\d?",
}
# With nothing to say which half of the day is meant, "at 8" is 20:00 and "at 9" is 09:00.
USUAL_HOURS = range(9, 21)
_MOST_WORDS = 400
_COMMA = re.compile("[,;，；、。]")

Fields = Mapping[str, Any]
QuantityType = Literal["number", "bound", "time", "date"]


class Quantity(NamedTuple):
    start: int
    end: int
    type: QuantityType
    value: Value


class Quantities:
    def __init__(self, language: Language) -> None:
        self._language = language
        self._patterns = [
            (kind, re.compile(f"(?<![^ ]){pattern}"))
            for kind, patterns in language.patterns.items()
            for pattern in patterns
        ]
        # Every quantity holds a digit or one of these, and most sentences hold neither.
        self._cues = {
            text.split()[-1]
            for name in ("amount", "named_hour", "relative", "weekday", "ordinal", "unit")
            for text in language.meanings.get(name, ())
        }

    def find(self, tokens: Tokens, today: date) -> list[Quantity]:
        """Every reading of every stretch of words. They may overlap."""
        pieces = list(in_digits(tokens.words[:_MOST_WORDS], self._language.numerals))
        if not any(word[-1].isdigit() or word in self._cues for word, _, _ in pieces):
            return []
        line, starts, ends = "", {}, {}
        for word, start, end in pieces:
            if start and _COMMA.search(tokens.text, *tokens.gap_before(start)):
                line += ", "
                ends[len(line)] = start
            starts[len(line)] = start
            line += f"{word} "
            ends[len(line)] = end
        periods = self._language.meanings["period"]
        # "Tonight, at nine": a part of the day that stands apart. "am" is also a verb.
        period = next((periods[word] for word, _, _ in pieces if periods.get(word)), None)
        return [
            Quantity(starts[found.start()], ends[found.end()], *reading)
            for kind, pattern in self._patterns
            for found in pattern.finditer(line)
            for reading in _readings(kind, self._fields(found), period, today)
        ]

    def _fields(self, found: re.Match[str]) -> Fields:
        meanings = self._language.meanings
        texts = {group[:-2]: text for group, text in found.groupdict().items() if text}
        return {name: meanings[name][t] if name in meanings else t for name, t in texts.items()}


def in_digits(words: Sequence[str], numerals: Numerals) -> Iterator[tuple[str, int, int]]:
    """The words with numerals in digits, each with the range of the words that it stands for."""
    at = 0
    while at < len(words):
        word, end = words[at], at + 1
        if word in numerals.digits and at and words[at - 1] in numerals.breaks:
            word = str(numerals.digits[word])
        elif word in numerals.digits or word in numerals.multipliers:
            word, end = _numeral(words, at, numerals)
        elif word[-1].isdigit() and end < len(words):
            scale = numerals.multipliers.get(words[end]) or numerals.suffixes.get(words[end], 0)
            if scale > 10:
                with suppress(ValueError, OverflowError):  # "2.5 million"
                    word, end = str(round(float(word) * scale)), end + 1
        yield word, at, end
        at = end


def _numeral(words: Sequence[str], start: int, numerals: Numerals) -> tuple[str, int]:
    groups: list[int] = []  # what has been multiplied so far, largest first
    units: int | None = None
    last, linked, end = 0, False, start
    for at, word in enumerate(words[start : start + 24], start):
        if word in numerals.multipliers:
            last = numerals.multipliers[word]
            if groups and units is None and last <= groups[-1] and at > end:
                break
            count = units or 0
            while groups and groups[-1] < last:
                count += groups.pop()
            groups.append((count or 1) * last)
            units, linked = None, False
        elif word in numerals.links and last >= 100 and units is None and not linked:
            linked = True
            continue
        elif word in numerals.digits:
            digit = numerals.digits[word]
            if units is not None and not (units >= 20 and units % 10 == 0 and 0 < digit < 10):
                break
            units = (units or 0) + digit
        else:
            break
        end = at + 1
    if units and numerals.clipped and groups and not linked:
        units *= last // 10
    return str(sum(groups) + (units or 0)), end


def _readings(
    kind: str, fields: Fields, period: Any, today: date
) -> list[tuple[QuantityType, Value]]:
    if kind == "number":
        return _numbers(fields)
    if kind == "time":
        return [("time", time) for time in _times(fields, fields.get("period", period))]
    return [("date", day.isoformat()) for day in dict.fromkeys(_dates(fields, today))]


def _numbers(fields: Fields) -> list[tuple[QuantityType, Value]]:
    texts = [fields[name] for name in ("number", "amount", "low", "high") if name in fields]
    texts = texts or fields["range"].split("-")
    numbers: list[Any] = [coerce(str(text).replace(",", ""), "number") for text in texts]
    if len(numbers) == 2:
        return [("bound", f"{numbers[0]}..{numbers[1]}")] if numbers[0] < numbers[1] else []
    if bound := fields.get("bound") or fields.get("bound_after"):
        return [("bound", f"{bound}{numbers[0]}")]
    return [("number", numbers[0])]


def _times(fields: Fields, period: int | None) -> list[str]:
    written, minute = (
        fields.get("hour"),
        sum(int(fields.get(name, 0)) for name in ("minute", "two_figures", "fraction")),
    )
    if "clock" in fields:
        written, minutes, *_ = re.split("[:.]", fields["clock"])
        minute = int(minutes)
    if "direction" in fields and minute % 5:
        return []  # "four to six" is a range
    if written is None:
        hour = fields["named_hour"]
    else:
        hour = int(written)
        # "07:30" is a time of the 24-hour clock, unless the user says otherwise.
        if 1 <= hour <= 12 and ("period" in fields or not written.startswith("0")):
            first = USUAL_HOURS[0] if period is None else period
            hour = first + (hour - first) % 12
    hour, minute = divmod((hour * 60 + minute * fields.get("direction", 1)) % 1440, 60)
    return [f"{hour:02}:{minute:02}"]


def _dates(fields: Fields, today: date) -> Iterator[date]:
    if "figures" in fields:
        first, second, *rest = map(int, re.split("[-/.]", fields["figures"]))
        if first > 31 and rest:
            yield from _calendar(first, second, rest[0], today)
        else:
            # Day or month first? Both readings are offered, and the dialogue settles it.
            year = (rest[0] if rest[0] > 99 else 2000 + rest[0]) if rest else None
            yield from _calendar(year, second, first, today)
            yield from _calendar(year, first, second, today)
    elif "day" in fields or "ordinal" in fields:
        year, month = int(fields.get("year", 0)), fields.get("month") or fields.get("month_number")
        day = int(fields.get("day") or fields["ordinal"])
        yield from _calendar(year or None, month and int(month), day, today)
    elif "weekday" in fields:
        days, week = fields["weekday"] - today.weekday(), fields.get("week", "coming")
        yield today + timedelta(days % 7 if week == "coming" else days + 7 * week)
    else:
        yield today + timedelta(
            fields.get("relative", 0) + int(fields.get("count", 1)) * fields.get("unit", 0)
        )


def _calendar(year: int | None, month: int | None, day: int, today: date) -> Iterator[date]:
    """That day, if there is one. What is left unsaid makes it the next such day."""
    for each_year in [year] if year is not None else range(today.year, today.year + 5):
        for each_month in [month] if month is not None else range(1, 13):
            with suppress(ValueError):
                found = date(each_year, each_month, day)
                if year is not None or found >= today:
                    yield found
                    return
