"""What a model stores of its understanding. These fields are a file format.

A parser is a stack of layers: the first from training, and one more from each extension that
brought something new. A layer is never refitted. So that renames need not touch it, it knows a slot
by its position in `Stored.slots`, and intents by the names that they had in its own day.
"""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Struct
from numpy.typing import NDArray

from budwood.compiler.program import NULL, STANDARD_INTENTS
from budwood.compiler.slot_types import SlotType
from budwood.dsl.values import DONTCARE, Value
from budwood.runtime.language.tokens import words_of


class Label(NamedTuple):
    """An act, with its slot by number."""

    intent: str
    slot: int | None = None
    value: Value | None = None

    @property
    def is_custom(self) -> bool:
        return self.intent not in (*STANDARD_INTENTS, NULL, "")

    def acts(self) -> tuple["Label", ...]:
        """A custom intent with a value is two acts."""
        if self.value is not None and self.is_custom:
            return Label(self.intent), self._replace(intent="inform")
        return (self,) if self.intent else ()


NOTHING = Label(NULL)
WAIVER = Label("inform", None, DONTCARE)  # "I don't mind", with no slot named
ONLY_MENTIONS = Label("")  # the sentence means no more than the slots and values in it
NAMED_SLOT = -1  # as a tag: the slot that is named beside the value, or else asked for

# What a mention can be doing. "true" and "false" fill a flag, "amend" says that a slot is wrong
# without saying what is right, and "none" is chance wording.
ROLES = ("none", "inform", "deny", "confirm", "request", "dontcare", "amend", "true", "false")


class Term(NamedTuple):
    """One fact of a bot's vocabulary."""

    # A slot is "given" if users give its values, and "bounded" if they may give a range of them.
    kind: Literal["given", "column", "bounded", "requestable", "called", "value", "synonym"]
    slot: int | None
    text: str = ""
    value: str = ""  # what a synonym stands for


class Numerals(Struct, frozen=True):
    digits: dict[str, int]
    multipliers: dict[str, int]
    links: list[str]
    breaks: list[str]
    clipped: bool
    suffixes: dict[str, int] = {}  # multipliers that are nothing without digits before them


class Grammar(Struct, frozen=True):
    """The words that settle a value's role, whatever a classifier makes of it."""

    exclusions: list[str] = []
    rejections: list[str] = []
    sweeping: list[str] = []
    contrasts: list[str] = []
    fillers: list[str] = []
    alternatives: list[str] = []
    inversions: list[str] = []
    waivers: list[str] = []


class Language(Struct, frozen=True):
    """What serving needs of a language pack, copied so that a later pack changes no model."""

    code: str
    endings: list[str]
    articles: list[str]
    function: list[str]
    decisive: list[str]
    negative: list[str]
    common: list[str]
    alike: dict[str, str]
    before_answer: list[str]
    after_answer: list[str]
    numerals: Numerals
    patterns: dict[str, list[str]]  # regular expressions, by type of slot
    meanings: dict[str, dict[str, int | str]]  # of the words that their named groups match
    hedges: list[str] = []
    idioms: list[str] = []
    questions: list[str] = []  # the words that open one
    refusals: list[str] = []
    bans: list[str] = []
    mail: list[str] = []
    grammar: Grammar = msgspec.field(default_factory=Grammar)

    def is_mail(self, called: str) -> bool:
        """Whether a slot that is called this takes e-mail addresses."""
        key = "".join(words_of(called))
        return any(word in key for word in self.mail)


class Models(Struct, frozen=True):
    """The names of the rows and columns of one fitting's arrays."""

    labels: list[Label]
    # A sentence has one custom intent, but for these pairs of labels, which examples showed.
    partners: list[tuple[int, int]]
    sentence_features: list[str]
    mention_features: list[str]
    tags: list[int]  # the slot of each pair of the tagger's labels, or NAMED_SLOT
    token_features: list[str]
    learned: list[tuple[str, int, Value]]  # the words, slot and value of each labelled span
    everyday: list[str]  # words of the pack's phrases and the bot's replies
    seen: list[str]  # words of the bot's own examples


class Layer(Struct, frozen=True):
    models: int  # its position in `Stored.models`
    terms: list[Term]  # those that earlier layers lack
    intents: dict[str, str]  # each that it knew, to its name today or, once dropped, to ""
    new_intents: list[str] = []
    # The acts of its new examples, without values, and the features of the detector for them.
    taught: list[tuple[str, int | None]] = []
    detector_features: list[str] = []


class StoredSlot(Struct, frozen=True):
    name: str | None  # None once it is dropped
    type: SlotType


class Stored(Struct, frozen=True):
    language: Language
    slots: list[StoredSlot]
    intents: list[str | None]  # today's name of every intent that there has been
    models: list[Models]
    layers: list[Layer]
    fresh: bool = False  # whether the last extension added the last layer

    def numbers(self) -> dict[str, int]:
        return {slot.name: at for at, slot in enumerate(self.slots) if slot.name is not None}


def read_stored(data: dict[str, Any]) -> Stored:
    """Each fitting names much the same features, and one copy of each saves 3 MB an extension.

    So the lists of `data` are given the shared copies too, which leaves them equal.
    """
    shared: dict[str, str] = {}
    for record in (*data.get("models", ()), *data.get("layers", ())):
        for name, features in record.items():
            if name.endswith("_features"):
                features[:] = map(shared.setdefault, features, features)
    return msgspec.convert(data, Stored)


def arrays_of(arrays: Mapping[str, NDArray[Any]], models: int) -> dict[str, NDArray[Any]]:
    """The arrays of one fitting, by its position in `Stored.models`."""
    prefix = f"{models}."
    return {name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)}
