"""What clients send and receive. These types are the JSON of the HTTP API."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from budwood.dsl.errors import BudwoodError
from budwood.dsl.values import Value
from budwood.runtime.dialogue.conversation import Conversation
from budwood.runtime.dialogue.reply import Reply
from budwood.runtime.dialogue.state import State
from budwood.runtime.model.acts import Action, Hypothesis

MAX_ID_CHARACTERS = 256


class Message(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A user's turn: `text`, or `user` with scored hypotheses or acts in the notation of rules.

    With both, `user` is answered and `text` is only logged.
    """

    text: str | None = None
    user: list[Hypothesis] | str | None = None
    turn_id: str | int | None = None


class Opening(Struct, frozen=True, forbid_unknown_fields=True):
    """`context` is handed to each of the conversation's calls."""

    context: dict[str, Any] = {}


class Feedback(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    success: bool
    rating: Annotated[float, Meta(ge=1, le=5)] | None = None


class Scored(Struct, frozen=True):
    value: Value
    score: float


class FiredRule(Struct, frozen=True):
    place: str
    source: str


class Details(Struct, frozen=True):
    """How a turn was decided."""

    heard: list[Scored]
    beliefs: dict[str, list[Scored]]
    rules: list[FiredRule]
    source: str
    choice: str | None
    scores: dict[str, float]
    guarded: list[str]


class Answer(Struct, frozen=True, omit_defaults=True):
    """The bot's turn. `system` is `actions` with their values, as in a log."""

    text: str
    actions: list[str]
    system: list[Action]
    choices: list[str]
    slots: dict[str, Value]
    explanation: str
    ended: bool
    turn: int
    model: str
    details: Details | None = None


class Standing(Struct, frozen=True):
    """Where a conversation has got to."""

    turn: int
    slots: dict[str, Value]
    beliefs: dict[str, list[Scored]]
    pending: list[str]
    model: str


def answer_of(chat: Conversation, reply: Reply, *, explain: bool) -> Answer:
    return Answer(
        reply.text,
        [str(action) for action in reply.actions],
        reply.actions,
        reply.choices,
        chat.slots,
        reply.explanation,
        reply.ended,
        chat.turn,
        reply.reason.model.id,
        _details(chat.state, reply) if explain else None,
    )


def beliefs_of(state: State) -> dict[str, list[Scored]]:
    return {slot: [Scored(*each) for each in belief] for slot, belief in state.beliefs.items()}


def readings(hypotheses: list[Hypothesis]) -> list[Scored]:
    return [Scored(", ".join(map(str, each.acts)) or "null", each.score) for each in hypotheses]


def check_id(name: str, text: str) -> str:
    if not 0 < len(text) <= MAX_ID_CHARACTERS:
        raise BudwoodError(
            f"the {name} has {len(text):,} characters; it needs from 1 to {MAX_ID_CHARACTERS}"
        )
    # Bytes that are not UTF-8 all decode to this, which would make different users one.
    if "\ufffd" in text:
        raise BudwoodError(f"the {name} is not UTF-8")
    return text


def _details(state: State, reply: Reply) -> Details:
    reason = reply.reason
    return Details(
        readings(reply.heard or []),
        beliefs_of(state),
        [FiredRule(str(rule.place), rule.source) for rule in reason.rules],
        reason.source,
        reason.choice,
        reason.scores,
        reason.guarded,
    )
