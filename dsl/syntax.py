"""The syntax tree. Nodes are named tuples, so one walk serves for all of them."""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple, TypeVar, cast

from budwood.dsl.diagnostics import Span
from budwood.dsl.values import Value

VARIABLE = "slot"
# What the runtime itself reports about a pending action. Only a test can name these.
TASK_NOTICES = ("amend", "cancelled", "dropped", "refused", "failed", "timeout")
NOTICES = (*TASK_NOTICES, "search_failed")

Role = Literal[
    "slot", "intent", "action",
    "subject",  # of the action `confirm` or a notice: a slot, or else an action
    "result",  # of a call; a slot may have the same name
    "built-in",  # such as `known` or `number`
    "other",
]  # fmt: skip


class Name(NamedTuple):
    text: str
    span: Span
    role: Role = "other"


class Constant(NamedTuple):
    value: Value
    span: Span


class Choice(NamedTuple):
    """`(a|b)` or `[a]` in a phrase."""

    options: tuple[tuple["str | Name | Choice", ...], ...]


class Pattern(NamedTuple):
    """A phrase or a reply. Its names are its placeholders."""

    parts: tuple[str | Name | Choice, ...]
    span: Span


class Term(NamedTuple):
    """An act or an action: `bye`, `inform(area)`, `inform(area = "north")`."""

    name: Name
    slot: Name | None = None
    value: Constant | None = None


class Event(NamedTuple):
    """`user ...` or `system ...` in a condition."""

    speaker: Literal["user", "system"]
    term: Term
    earlier: bool = False
    times: Constant | None = None


class Probe(NamedTuple):
    """A question about the state: `offered`, `known(area)`, `people > 12`."""

    name: Name
    argument: Name | None = None
    operator: Name | None = None
    value: Constant | None = None


class Not(NamedTuple):
    operand: "Expression"


class Junction(NamedTuple):
    word: Literal["and", "or"]
    operands: tuple["Expression", ...]


Expression = Event | Probe | Not | Junction


class Trait(NamedTuple):
    """A keyword of a declaration and what follows it, as in `needs name, time`."""

    word: str
    span: Span
    names: tuple[Name, ...] = ()
    values: tuple[Constant, ...] = ()
    terms: tuple[Term, ...] = ()


class Domain(NamedTuple):
    name: Name
    language: Name | None


class Include(NamedTuple):
    path: Name


class Utterances(NamedTuple):
    path: Name


class Entities(NamedTuple):
    name: Name
    path: Name
    table: Name | None
    key: Name


class Synonym(NamedTuple):
    value: Name
    others: tuple[Name, ...]


class Drop(NamedTuple):
    name: Name


class Declaration(NamedTuple):
    """A `slot`, `intent` or `action` statement, as the role of its name says."""

    heading: Term
    traits: tuple[Trait, ...] = ()
    patterns: tuple[Pattern, ...] = ()
    condition: Expression | None = None  # under which an action's replies are used

    @property
    def name(self) -> Name:
        return self.heading.name

    @property
    def former_names(self) -> list[Name]:
        return [trait.names[0] for trait in self.traits if trait.word == "was"]


class Rule(NamedTuple):
    force: Literal["never", "if", "advise"]
    condition: Expression | None
    actions: tuple[Term, ...]
    continues: bool
    over: tuple[Name, ...]  # `for slot in ...`
    span: Span  # its first line
    text: str  # all of it, on one line


class Step(NamedTuple):
    speaker: Literal["user", "system"]
    span: Span
    terms: tuple[Term, ...] = ()
    text: str | None = None


class Test(NamedTuple):
    title: Name
    steps: tuple[Step, ...]


Statement = Domain | Include | Utterances | Entities | Synonym | Drop | Declaration | Rule | Test

Node = TypeVar("Node")


def names_in(node: object) -> Iterator[Name]:
    if isinstance(node, Name):
        yield node
    elif isinstance(node, tuple) and not isinstance(node, Span):
        for child in node:
            yield from names_in(child)


def map_names(node: Node, change: Callable[[Name], Name]) -> Node:
    """A copy of the node, with each name changed."""
    if isinstance(node, Name):
        return cast(Node, change(node))
    if not isinstance(node, tuple) or isinstance(node, Span):
        return node
    return cast(Node, tuple.__new__(type(node), [map_names(child, change) for child in node]))
