"""A compiled bot: everything that a .dm file says, resolved, grounded and checked.

A Program is stored in every model, so its fields are a file format. Includes, renames and drops
have been applied, and every name in it is declared.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict

from budwood.compiler.slot_types import SlotType
from budwood.dsl.values import Value

STANDARD_INTENTS = (
    "hello", "bye", "thankyou", "inform", "request", "confirm", "deny",
    "affirm", "negate", "reqalts", "repeat", "restart", "cancel",
)  # fmt: skip
NULL = "null"

# A reply: text at even positions and placeholder names at odd ones, as in
# ("Booked for ", "people", "."). Filling one in never reads a value as a template.
Template = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Place:
    """Where a statement stands. `file` is relative to the folder of the file that was compiled."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True, slots=True)
class Slot:
    name: str
    type: SlotType = "text"
    informable: bool = False
    requestable: bool = False
    called: tuple[str, ...] = ()  # never empty once compiled: the default is the name, spaced
    choices: tuple[Value, ...] = ()  # `one of`
    default: Value | None = None
    was: tuple[str, ...] = ()  # every former name
    # Users give it: it is informable, not requestable, or needed or accepted by an action.
    given: bool = False
    kept: bool = False  # not forgotten when an action that collected it is over
    unless: tuple[str, ...] = ()  # intents that interrupt, rather than fill, a verbatim slot


@dataclass(frozen=True, slots=True)
class Fill:
    """`{slot}` in a phrase."""

    slot: str


@dataclass(frozen=True, slots=True)
class Either:
    """`(a|b)` in a phrase. `[x]` is a choice between x and nothing."""

    options: tuple[tuple["str | Fill | Either", ...], ...]


@dataclass(frozen=True, slots=True)
class Phrase:
    """One example pattern, with the slot and value that its heading named, if any."""

    parts: tuple[str | Fill | Either, ...]
    slot: str | None = None
    value: Value | None = None


@dataclass(frozen=True, slots=True)
class Intent:
    name: str
    phrases: tuple[Phrase, ...] = ()
    was: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class ActionSpec:
    """An action, generated or declared.

    `inform(area)` has the name "inform" and the slot "area". The read-back `confirm(book)` of an
    action that `confirms` is an action too, with the other action's name as its slot.
    """

    name: str
    slot: str | None = None
    declared: bool = False  # False for the generated ones, even where the author worded them
    replies: tuple[Template, ...] = ()  # the author's; with none, `Program.wording` speaks
    does: tuple[str, ...] = ()  # keys, flattened: only a task among them has steps of its own
    needs: tuple[str, ...] = ()
    accepts: tuple[str, ...] = ()
    confirms: bool = False
    calls: str | None = None
    returns: tuple[str, ...] = ()
    ends: bool = False  # True for the generated `bye`
    cancels: tuple[str, ...] = ()  # pending actions that it drops
    waits: bool = False  # no pending action asks its question in the same turn
    choices: tuple[str, ...] = ()  # quick replies
    replies_if: "tuple[tuple[Condition, tuple[Template, ...]], ...]" = ()  # tried before `replies`
    was: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        return action_key(self.name, self.slot)

    @property
    def is_task(self) -> bool:
        """Whether it goes through the pending steps: collect, read back, call."""
        return bool(self.needs or self.accepts or self.confirms or self.calls)


def action_key(name: str, slot: str | None) -> str:
    return name if slot is None else f"{name}({slot})"


def all_steps(action: ActionSpec, actions: Mapping[str, ActionSpec]) -> list[ActionSpec]:
    """An action and all that it may lead to through `does`, at any depth."""
    found = {action.key: action}
    waiting = list(action.does)
    while waiting:
        step = actions[waiting.pop()]
        if step.key not in found:
            found[step.key] = step
            waiting += step.does
    return list(found.values())


Operator = Literal["=", "!=", "<", "<=", ">", ">="]
FactKind = Literal[
    "user", "earlier user",  # name is an intent; slot and value narrow it; `times` for "user"
    "system", "earlier system",  # name is an action; slot narrows it
    "known", "confirmed",  # slot
    "offered",
    "pending", "failed",  # name is an action
    "confidence", "value",  # slot, op and value
    "matches", "turn",  # op and value
]  # fmt: skip


@dataclass(frozen=True, slots=True)
class Fact:
    """One literal of a condition. Its value is in the slot's stored form, synonyms applied."""

    kind: FactKind
    name: str | None = None
    slot: str | None = None
    op: Operator | None = None
    value: Value | None = None
    times: int = 1
    negated: bool = False


# Disjunctive normal form: it holds if all the facts of any conjunction do. `((),)` always holds.
Condition = tuple[tuple[Fact, ...], ...]


@dataclass(frozen=True, slots=True)
class Rule:
    """A grounded guard, binding rule or piece of advice."""

    when: Condition
    then: tuple[str, ...]  # action keys; for a guard, the actions that it forbids
    text: str  # this grounding in .dm syntax: "if user confirm(area) then inform(area)"
    source: str  # the statement as written, on one line: "if user confirm(slot) then ..."
    place: Place
    continues: bool = False
    # Of two binding rules that compete, the more specific has the higher rank.
    rank: int = 0


@dataclass(frozen=True, slots=True)
class Entities:
    """How a table's columns become the fields of an entity."""

    name: str
    key: str  # a field
    label: str  # the field that names an entity to users: `name` if there is one, else the key
    # Field to column heading. The fields are the key, the label, the slots that have a column,
    # and the other columns that replies use. No further column is stored in a model.
    columns: dict[str, str]


@dataclass(frozen=True, slots=True)
class Step:
    """A line of a `test` block: a user's words or acts, or the actions expected in answer."""

    speaker: Literal["user", "system"]
    place: Place
    text: str | None = None  # the user's words, or what the system `says`
    acts: tuple[tuple[str, str | None, Value | None], ...] = ()
    actions: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Script:
    """A `test` block."""

    title: str
    place: Place
    steps: tuple[Step, ...]


class Program(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    domain: str
    language: Literal["en", "zh"] = "en"
    entities: Entities | None = None
    slots: dict[str, Slot] = {}  # in declared order
    synonyms: dict[str, str] = {}  # folded synonym to the value that it stands for
    intents: dict[str, Intent] = {}  # without `null`, which every bot has
    actions: dict[str, ActionSpec] = {}  # by key
    guards: tuple[Rule, ...] = ()
    rules: tuple[Rule, ...] = ()  # in the order in which their actions run
    advice: tuple[Rule, ...] = ()  # in the order in which it is tried
    wording: dict[str, tuple[Template, ...]] = {}  # the language pack's replies
    tests: tuple[Script, ...] = ()
