"""What a table's columns seem to be: their types, what users call them, and what they are for."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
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
_SPELT_OUT = {
    "addr": "address", "tel": "phone", "desc": "description", "qty": "quantity", "num": "number",
    "dept": "department", "avg": "average",
}  # fmt: skip
_PIECES = (
    "is",
    "has",
    "for",
    "tv",
    "children",
    "food",
    "meal",
    "computing",
    "rating",
)  # beside the common words
_WHOLE = ("postcode", "website", "username", "network", "platform", "keyboard")


@dataclass(frozen=True, eq=False)
class Column:
    heading: str
    words: str  # the heading as it is spoken
    type: SlotType
    cells: list[Cell]
    doubt: str | None = None  # why it is text, though it looks like another type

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
    for slot_type in _TYPES:
        fitting = sum(readings(value, slot_type) != (None, None) for value in sample)
        if fitting > len(sample) / 2:
            try:
                return Column(heading, words, slot_type, read_column(sheet, heading, slot_type))
            except InputError as error:
                doubt = f"line {error.line}: {error.cause}" if error.line else error.cause
                text = Column(heading, words, "text", text.cells, text.doubt or doubt)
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
