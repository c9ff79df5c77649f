"""What the stages of reading a sentence pass to one another."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from budwood.compiler.slot_types import SlotType
from budwood.runtime.language.lexicon import Mention
from budwood.runtime.language.stored import Label

BEAM = 6  # how many readings a stage keeps
FLOOR = 0.005  # the least weight that is worth keeping


class Heard(NamedTuple):
    """An act, and the mention that it comes from, if any."""

    label: Label
    mention: Mention | None = None


Reading = tuple[tuple[Heard, ...], float]


@dataclass(frozen=True)
class Slots:
    """What a layer, with those before it, knows of the slots."""

    types: Sequence[SlotType]
    given: frozenset[int]
    requestable: frozenset[int]
    listed: frozenset[int]
    label: int | None  # the one that names an entity

    @cached_property
    def collected(self) -> frozenset[int]:
        """The slots that users give, and cannot ask about. To name one is to ask to change it."""
        return self.given - self.requestable

    def takes_text(self, slot: int) -> bool:
        return slot in self.given and self.types[slot] == "text"

    def is_open(self, slot: int) -> bool:
        """Whether any text could be its value."""
        return self.takes_text(slot) and slot not in self.listed
