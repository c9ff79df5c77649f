"""What a conversation remembers, and what one turn of it knows."""

from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import astuple

from budwood.compiler.program import Rule
from budwood.compiler.table import Cell, Row
from budwood.dsl.values import Value
from budwood.runtime.model.acts import Act, Action, Hypothesis

QUESTIONS = ("request", "confirm", "select")
_CONTAINERS = (dict, list, set)


class Query(Struct, frozen=True):
    constraints: dict[str, Value]
    excluded: list[tuple[str, Value]] = []  # slots with a value that they must not have


class Found(Struct, frozen=True):
    """The result of a search."""

    query: Query
    count: int
    rows: list[Row]  # the entity on offer if it matches, then the first few not turned down


class Request(Struct, frozen=True):
    """A call that is about to be made, or whose outcome is not known."""

    action: str
    slots: dict[str, Cell]
    key: str


class State(Struct, omit_defaults=True):
    """Stored with every conversation, so its fields are a file format.

    It holds names and never positions, and its size does not grow with the number of turns.
    """

    id: str = ""  # the stem of its calls' keys
    turn: int = 0  # how many times the user has spoken
    beliefs: dict[str, list[tuple[Value, float]]] = {}  # likeliest first
    known: dict[str, Value] = {}
    confirmed: set[str] = set()
    streaks: dict[str, int] = {}  # for each act of the last turn, how many turns in a row held it
    earlier: set[str] = set()  # the acts and actions of all turns before this one
    last: list[Action] = []
    question: Action | None = None  # what the bot is waiting to have answered
    spoken: dict[str, int] = {}  # how often each reply with variants was used

    offered: Row | None = None
    rejected: list[Cell] = []  # keys of the entities that the user turned down
    excluded: list[tuple[str, Value]] = []  # the values that they denied
    found: Found | None = None  # kept only for a live search

    pending: list[str] = []  # the last is active, and the others are suspended
    read_back: dict[str, Cell] | None = None  # the values that the user was asked to confirm
    owed: set[str] = set()  # slots that the user must give again
    failed: set[str] = set()
    result: dict[str, Cell] = {}  # what calls have returned
    calls: int = 0
    calling: Request | None = None
    after_call: list[str] = []  # the actions that the turn has yet to take
    unsettled: list[Request] = []

    def copy(self) -> "State":
        """A state that can go another way. What the containers hold is never changed in place."""
        return State(*(f.copy() if type(f) in _CONTAINERS else f for f in astuple(self)))


class Turn:
    """A user's turn, tracked and ready to be answered."""

    __slots__ = (
        "acts", "allowed", "asked", "cancelled", "features", "fired", "fits", "forbidden", "found",
        "heard", "hypotheses", "invalid", "is_open", "notices", "possible", "stepping", "unknown",
    )  # fmt: skip

    hypotheses: list[Hypothesis]  # as this bot understands them, best first
    acts: Sequence[Act]  # of the best one
    heard: frozenset[str]  # by name: user.inform, user.inform.food, user.inform.food="thai"
    asked: Mapping[str, Value | None]  # the slots asked about, with the value to confirm, if any
    invalid: str | None  # a slot that was given a value that it cannot take
    unknown: Sequence[Act]  # what was removed from the best hypothesis

    found: Found | None  # None with no table, or if the search failed
    fits: bool  # the entity on offer meets the constraints
    features: dict[str, float]  # those that are not zero

    possible: frozenset[str]  # the actions that no guard strikes out
    forbidden: frozenset[str]  # the actions that the author's guards strike out
    fired: list[Rule]
    cancelled: str | None  # the pending action that the user called off
    notices: list[str]  # what the runtime itself does after the rules, before any pending step
    stepping: bool  # a pending action may take its next step
    is_open: bool  # the network, or whoever stands in for it, chooses an action
    allowed: frozenset[str]  # what it may choose from
