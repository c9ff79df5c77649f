"""What users and bots do in a turn. These are also the objects of the log format."""

from collections.abc import Sequence

from msgspec import Struct, field

from budwood.compiler.program import action_key
from budwood.compiler.table import Cell
from budwood.dsl.values import Value, quote


class Act(Struct, frozen=True, omit_defaults=True, gc=False):
    """Something that a user did. An `inform` with no slot answers the bot's last question."""

    intent: str
    slot: str | None = None
    value: Value | None = None

    def __str__(self) -> str:
        if self.value is None:
            return action_key(self.intent, self.slot)
        subject = "" if self.slot is None else f"{self.slot} = "
        return f"{self.intent}({subject}{quote(self.value)})"


class Hypothesis(Struct, frozen=True, gc=False):
    """One reading of what the user said, and its probability."""

    acts: Sequence[Act]
    score: float = 1.0


class Action(Struct, frozen=True, omit_defaults=True, gc=False):
    """Something that the bot did.

    The value is the key of the entity for `offer`, the cell for `inform`, the value in doubt for
    `confirm`, and the two rivals for `select`.
    """

    name: str = field(name="action")
    slot: str | None = None
    value: Cell = None

    def __str__(self) -> str:
        return action_key(self.name, self.slot)
