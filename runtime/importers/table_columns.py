"""What a table's columns seem to be: their types, what users call them, and what they are for."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, replace
from functools import cache, cached_property

from budwood.compiler.sheets import Sheet
from budwood.compiler.slot_types import SlotType
from budwood.compiler.spellings import readings
from budwood.compiler.table import NO_VALUE, Cell, read_column
from budwood.dsl.errors import InputError
from budwood.dsl.values import fold
from budwood.runtime.language.pack import load_language
from budwood.runtime.language.words import Words

# A number comes before a time, so that 4.30 is a price.
_TYPES: tuple[SlotType, ...] = ("flag", "number", "date", "time")
_LONGEST_CATEGORY = 30  # characters
_MOST_CATEGORIES = 2_000
_SAMPLE = 200

# Headings that say how a column is used, whatever its cells look like.
_CODE = re.compile(
    r"\b(id|uuid|sku|isbn|ean|code|postcode|zip|phone|telephone|mobile|fax|email|url|website|"
    r"address|lat|latitude|lon|lng|longitude)\b|\b(no|number)$|编号|电话|邮编|地址|网址|[经纬]度"
)
_DATE = re.compile(
    r"\b(date|dob|birthday|deadline|expiry)\b|日期|生日|\b(day|since|until|due|expires|born|"
    r"opened|released|published|created|updated|joined|launched)( on| at)?$"
)
_AMOUNT = re.compile(
    r"\b(per|price|cost|fee|rate|salary|pay|amount|total|balance|count|units|sales|mileage)\b"
)
# A spreadsheet counts days from 1900, and these are the years 1954 to 2064. Or it is 20270104.
_DAY_COUNT = re.compile(r"[2-5]\d{4}(?:\.0)?|(?:19|20)\d\d[01]\d[0-3]\d")
_SPELT_OUT = {
    "addr": "address", "tel": "phone", "desc": "description", "qty": "quantity", "num": "number",
    "dept": "department", "avg": "average",
}  # fmt: skip
# What headings are run together from, beside the common words.
_PIECES = ("is", "has", "for", "tv", "children", "food", "meal", "computing", "rating")
_WHOLE = ("postcode", "website", "username", "network", "platform", "keyboard")


@dataclass(frozen=True, eq=False)
class Column:
    heading: str
    words: str  # the heading as it is spoken
    type: SlotType
    cells: list[Cell]
    doubt: str | None = None  # why its type may be the wrong one

    @cached_property
    def values(self) -> Counter[str]:
        items = (i for cell in self.cells for i in (cell if isinstance(cell, tuple) else [cell]))
        counts: Counter[str] = Counter()
        for item, count in Counter(items).items():
            if item is not None and (text := fold(str(item))) not in NO_VALUE:
                counts[text] += count
        return counts

    @cached_property
    def is_unique(self) -> bool:
        plain = not self.has_lists and None not in self.cells
        return plain and len({fold(str(cell)) for cell in self.cells}) == len(self.cells)

    @cached_property
    def has_lists(self) -> bool:
        return any(isinstance(cell, tuple) for cell in self.cells)

    @property
    def is_code(self) -> bool:
        return bool(_CODE.search(self.words))

    @property
    def is_short(self) -> bool:
        return sum(map(len, self.values)) <= _LONGEST_CATEGORY * len(self.values)

    @property
    def is_searchable(self) -> bool:
        """Whether it sorts the rows into kinds or sizes, rather than describing each."""
        kinds = len(self.values)
        if self.type == "flag":
            return True
        if kinds < 2 or self.is_code:
            return False
        if self.type == "number":
            return True
        # Sizes and ranges, such as "38 x 24", are not said the same way twice.
        compound = sum(bool(re.search(r"\d [^\d]*\d", value)) for value in self.values)
        if self.type == "text" and compound > kinds / 2:
            return False
        # In a table of a few rows, hardly anything can be expected to repeat.
        repeats = kinds <= max(0.7 * self.values.total(), min(8, len(self.cells)))
        return self.is_short and (self.has_lists or (repeats and kinds <= _MOST_CATEGORIES))

    @property
    def is_property(self) -> bool:
        """Whether it is a flag for which the usual "it has ..." would be nonsense."""
        is_phrase = re.search(r"^(?!has ).* |^是否(?!有)", self.words)
        return self.type == "flag" and bool(is_phrase)

    @property
    def unit(self) -> str | None:
        """That of a number, if its heading ends with one in brackets."""
        found = re.search(r"[(\[（]([^()\[\]（）]+)[)\]）]\s*$", self.heading)
        return found[1].strip() if found and self.type == "number" else None

    @property
    def called(self) -> str:
        if self.type == "flag":
            return re.sub(
                r"^(?:(?:has|is|for|allowed) |是否有?|有无)+(?=.)| allowed$", "", self.words
            )
        return re.sub(r"^(?:tele)?phone(?: no)?$", "phone number", self.words)


def read(sheet: Sheet, heading: str) -> Column:
    """A column under the narrowest type that all of its cells have."""
    words = spoken(heading)
    text = Column(heading, words, "text", read_column(sheet, heading, "text"))
    if words in ("name", "名称", "title"):  # even "1984"
        return text
    sample = list(text.values)[:_SAMPLE]
    # Phone numbers and postcodes are digits, but no quantities: a leading zero must stay.
    if text.is_code or any(re.fullmatch(r"(?:0\d|\+\d{6})[\d ]*|\d{10,}", v) for v in text.values):
        return text
    # Only the heading tells a spreadsheet's date, such as 46391, from a number.
    may_be_days = all(map(_DAY_COUNT.fullmatch, sample)) and not _AMOUNT.search(words)
    for slot_type in ("date", "number") if may_be_days and _DATE.search(words) else _TYPES:
        fitting = sum(readings(value, slot_type) != (None, None) for value in sample)
        if fitting > len(sample) / 2:
            try:
                cells = read_column(sheet, heading, slot_type)
            except InputError as error:
                cause = f"line {error.line}: {error.cause}" if error.line else error.cause
                text = replace(text, doubt=text.doubt or f"Read as text, because of {cause}")
            else:
                day = may_be_days and slot_type == "number" and readings(sample[0], "date")[0]
                doubt = f"If these are dates, so that {sample[0]} is {day}, write `is date`."
                return Column(heading, words, slot_type, cells, doubt if day else None)
    return text


def spoken(heading: str) -> str:
    """A heading as words, without its unit.

    >>> spoken("hasWiFi"), spoken("pricerange (£)")
    ('has wifi', 'price range')
    """
    text = unicodedata.normalize("NFKC", heading)
    text = re.sub(r"(?<=.)[(\[].*[)\]]", " ", text).replace("WiFi", "Wifi")
    text = re.sub(r"(?<=[a-z])(?=[A-Z])|[\s_./:#?-]+", " ", text)
    words = (_SPELT_OUT.get(word) or _split(word) or word for word in fold(text).split())
    return " ".join(words) or fold(heading)


@cache
def _english() -> Words:
    return Words(load_language("en"), (), ())


def _split(word: str) -> str | None:
    """Words that were run together, as few as possible."""
    if _english().knows(word) or word in _WHOLE:
        return word
    best: dict[int, list[str]] = {0: []}
    for end in range(2, min(len(word), 40) + 1):
        ways = [
            [*best[start], piece]
            for start in best
            if (piece := word[start:end]) in _PIECES or (len(piece) > 3 and _english().knows(piece))
        ]
        if ways:
            best[end] = min(ways, key=len)
    return " ".join(best[len(word)]) if len(word) in best else None
