"""The grammar's rules to nodes. Lark calls the method of each rule as it completes one."""

from collections.abc import Sequence
from typing import Any, Literal

import lark

from budwood.dsl import syntax
from budwood.dsl.diagnostics import Fault, Span
from budwood.dsl.lexer import read_number
from budwood.dsl.strings import read_phrase, read_reply, read_string
from budwood.dsl.syntax import Constant, Declaration, Expression, Name, Role, Term, Trait

# The parts of a rule, which the grammar gives in order, with None for an absent option.
Parts = list[Any]
# The fields of a `syntax.Rule`, short of those that only the whole statement can give.
RuleBody = tuple[
    Literal["never", "if", "advise"], Expression | None, tuple[Term, ...], bool, tuple[Name, ...]
]

_TRAIT_ROLES: dict[str, Role] = {
    "is": "built-in", "was": "other", "calls": "other", "unless": "intent", "cancels": "action",
    "needs": "slot", "accepts": "slot", "returns": "result",
}  # fmt: skip
_ARGUMENT_ROLES: dict[str, Role] = {"pending": "action", "failed": "action"}


class Builder(lark.Transformer[lark.Token, Any]):
    """Each token's `value` is a token of our lexer, with its span."""

    def domain(self, parts: Parts) -> syntax.Domain:
        return syntax.Domain(*parts)

    def include(self, parts: Parts) -> syntax.Include:
        return syntax.Include(*parts)

    def utterances(self, parts: Parts) -> syntax.Utterances:
        return syntax.Utterances(*parts)

    def entities(self, parts: Parts) -> syntax.Entities:
        return syntax.Entities(*parts)

    def synonym(self, parts: Parts) -> syntax.Synonym:
        return syntax.Synonym(*parts)

    def drop(self, parts: Parts) -> syntax.Drop:
        return syntax.Drop(_as(parts[1].value.text, parts[2]))

    def slot(self, parts: Parts) -> Declaration:
        name, *traits = parts
        return Declaration(Term(_as("slot", name)), tuple(traits))

    def slot_trait(self, parts: Parts) -> Trait:
        _, word, span = parts[0].value
        last = () if len(parts) == 1 else parts[-1]
        given: Any = (last,) if isinstance(last, Name | Constant) else last
        if word == "does":
            return Trait(word, span, terms=given)
        if word in _TRAIT_ROLES:
            return Trait(word, span, tuple(_as(_TRAIT_ROLES[word], name) for name in given))
        values = tuple(Constant(item[0], item.span) for item in given)
        return Trait("one of" if word == "one" else word, span, values=values)

    action_trait = former = slot_trait

    def intents(self, parts: Parts) -> list[Declaration]:
        *intents, strings = parts
        if strings and len(intents) > 1:
            message = "phrases belong to one intent, and this statement names several"
            raise Fault("syntax", strings[0], message, "give the intent a statement of its own")
        phrases = tuple(map(read_phrase, strings or ()))
        return [intent._replace(patterns=phrases) for intent in intents]

    def intent(self, parts: Parts) -> Declaration:
        name, argument, *formers = parts
        return Declaration(Term(_as("intent", name), *argument or ()), tuple(formers))

    def action(self, parts: Parts) -> Declaration:
        heading, *traits, replies = parts
        condition, strings = replies or (None, ())
        return Declaration(heading, tuple(traits), tuple(map(read_reply, strings)), condition)

    def binding(self, parts: Parts) -> RuleBody:
        condition, actions, continues, over = parts
        return "if", condition, actions, bool(continues), over or ()

    def guard(self, parts: Parts) -> RuleBody:
        actions, condition, over = parts
        return "never", condition, actions, False, over or ()

    def advice(self, parts: Parts) -> RuleBody:
        condition, action, over = parts
        return "advise", condition, (action,), False, over or ()

    def continues(self, parts: Parts) -> bool:
        return True

    def over(self, parts: Parts) -> tuple[Name, ...]:
        return tuple(_as("slot", name) for name in parts[0])

    def any(self, parts: Parts) -> Expression:
        return syntax.Junction("or", tuple(parts))

    def all(self, parts: Parts) -> Expression:
        return syntax.Junction("and", tuple(parts))

    def negation(self, parts: Parts) -> Expression:
        # Cancelling pairs keeps the tree as shallow as its brackets, which are limited.
        return parts[0].operand if isinstance(parts[0], syntax.Not) else syntax.Not(parts[0])

    def earlier(self, parts: Parts) -> Expression:
        events: Sequence[Any] = getattr(parts[0], "operands", parts)
        return _each([event._replace(earlier=True) for event in events])

    def user_event(self, parts: Parts) -> Expression:
        terms, times = parts
        return _each([syntax.Event("user", term, times=times) for term in terms])

    def system_event(self, parts: Parts) -> Expression:
        return syntax.Event("system", parts[0])

    def probe(self, parts: Parts) -> Expression:
        name, argument, operator, value = parts
        if argument:
            argument = _as(_ARGUMENT_ROLES.get(name.text, "slot"), argument)
        elif operator and name.text not in ("turn", "matches"):
            return syntax.Probe(_as("slot", name), None, operator, value)
        return syntax.Probe(_as("built-in", name), argument, operator, value)

    def test(self, parts: Parts) -> syntax.Test:
        return syntax.Test(parts[0], tuple(parts[1:]))

    def step(self, parts: Parts) -> syntax.Step:
        speaker, span = parts[0].value.text, parts[0].value.span
        terms = () if isinstance(parts[1], Name | lark.Token) else parts[1]
        text = parts[-1].text if isinstance(parts[-1], Name) else None
        return syntax.Step(speaker, span, terms, text)

    def act(self, parts: Parts) -> tuple[Term, ...]:
        intent = _as("intent", parts[0])
        return tuple(Term(intent, *argument) for argument in parts[1:]) or (Term(intent),)

    def argument(self, parts: Parts) -> tuple[Name | None, Constant | None]:
        return (None, parts[0]) if len(parts) == 1 else (_as("slot", parts[0]), parts[1])

    def term(self, parts: Parts) -> Term:
        name, slot = parts
        role: Role = "subject" if name.text in ("confirm", *syntax.TASK_NOTICES) else "slot"
        return Term(_as("action", name), slot and _as(role, slot))

    def acts(self, parts: Parts) -> tuple[Term, ...]:
        return tuple(term for terms in parts for term in terms)

    def items(self, parts: Parts) -> tuple[object, ...]:
        return tuple(parts)

    def strings(self, parts: Parts) -> list[Span]:
        return [token.value.span for token in parts]

    def name(self, parts: Parts) -> Name:
        return Name(parts[0].value.text, parts[0].value.span)

    operator = name

    def text(self, parts: Parts) -> Name:
        return Name(read_string(parts[0].value.span), parts[0].value.span)

    def string(self, parts: Parts) -> Constant:
        return Constant(read_string(parts[0].value.span), parts[0].value.span)

    def number(self, parts: Parts) -> Constant:
        _, text, span = parts[0].value
        return Constant(read_number(text, span), span)

    def flag(self, parts: Parts) -> Constant:
        return Constant(parts[0].value.text == "true", parts[0].value.span)


def _as(role: Role, name: Name) -> Name:
    return Name(name.text, name.span, role)


def _each(events: Sequence[syntax.Event]) -> Expression:
    """`user inform(a, b)` asks for both acts."""
    return events[0] if len(events) == 1 else syntax.Junction("and", tuple(events))
