"""A written condition to disjunctive normal form, and back to text."""

from dataclasses import replace
from itertools import product
from math import prod
from typing import cast

from budwood.compiler.ontology import check_takes_slot
from budwood.compiler.program import Condition, Fact, FactKind, Operator, Slot, action_key
from budwood.compiler.scope import Scope
from budwood.compiler.slot_types import is_loose
from budwood.dsl.diagnostics import Fault, Span, listing, nearest
from budwood.dsl.syntax import Constant, Event, Expression, Not, Probe, Term
from budwood.dsl.values import quote

MAX_CONJUNCTIONS = 64

PROBES = {
    "known": "known(area)",
    "confirmed": "confirmed(area)",
    "offered": "offered",
    "pending": "pending(book)",
    "failed": "failed(book)",
    "confidence": "confidence(area) < 0.6",
    "matches": "matches > 0",
    "turn": "turn > 10",
}
_ORDERED_TYPES = ("number", "date", "time")


def normal_form(
    expression: Expression, scope: Scope, span: Span, negated: bool = False
) -> Condition:
    if isinstance(expression, Not):
        return normal_form(expression.operand, scope, span, not negated)
    if isinstance(expression, Event | Probe):
        fact = fact_of(expression, scope)
        return ((replace(fact, negated=True) if negated else fact,),)
    operands = [normal_form(operand, scope, span, negated) for operand in expression.operands]
    conjoined = (expression.word == "and") != negated
    if (prod if conjoined else sum)([len(operand) for operand in operands]) > MAX_CONJUNCTIONS:
        message = f"a condition may expand to {MAX_CONJUNCTIONS} alternatives at most"
        raise Fault("limit", span, message, "split it over several rules")
    if not conjoined:
        return tuple(dict.fromkeys(facts for operand in operands for facts in operand))
    return tuple(
        tuple(dict.fromkeys(fact for facts in choice for fact in facts))
        for choice in product(*operands)
    )


def leaves(expression: Expression | None) -> list[Event | Probe]:
    if expression is None:
        return []
    if isinstance(expression, Event | Probe):
        return [expression]
    operands = [expression.operand] if isinstance(expression, Not) else expression.operands
    return [leaf for operand in operands for leaf in leaves(operand)]


def fact_of(leaf: Event | Probe, scope: Scope) -> Fact:
    return _event(leaf, scope) if isinstance(leaf, Event) else _probe(leaf, scope)


def suits(leaf: Event | Probe, slot: Slot) -> bool:
    """Whether users could ever make this part of a condition true of the slot."""
    if isinstance(leaf, Probe):
        return slot.given
    intent = leaf.term.name.text
    if leaf.speaker == "user":
        return slot.requestable if intent in ("request", "confirm") else slot.given
    return True


def spell_condition(condition: Condition) -> str:
    return " or ".join(" and ".join(map(spell_fact, facts)) for facts in condition)


def spell_fact(fact: Fact) -> str:
    comparison = "" if fact.value is None else f" {fact.op or '='} {quote(fact.value)}"
    if fact.kind.endswith(("user", "system")):
        text = f"{fact.kind} {action_key(fact.name or '', fact.slot and fact.slot + comparison)}"
        text += f" {fact.times} times" if fact.times > 1 else ""
    elif fact.kind == "value":
        text = f"{fact.slot}{comparison}"
    else:
        text = action_key(fact.kind, fact.slot or fact.name) + comparison
    return f"not {text}" if fact.negated else text


def _event(event: Event, scope: Scope) -> Fact:
    kind = cast(FactKind, f"earlier {event.speaker}" if event.earlier else event.speaker)
    name, slot_name, constant = event.term
    if event.speaker == "system":
        scope.actions_named(event.term)
        return Fact(kind, name.text, slot_name and slot_name.text)
    intent = scope.intent(name)
    check_takes_slot(event.term)
    times = _times(event.times, event.earlier) if event.times else 1
    if slot_name is None:
        if constant:
            hint = f"write `{intent}(SLOT = {quote(constant.value)})`"
            raise Fault("bad-value", constant.span, "this value needs a slot", hint)
        return Fact(kind, intent, times=times)
    slot = scope.slot(slot_name)
    value = scope.value(slot, constant, closed=intent == "inform") if constant else None
    return Fact(kind, intent, slot.name, value=value, times=times)


def _times(times: Constant, earlier: bool) -> int:
    if earlier:
        message = "`times` counts turns in a row up to this one, so it cannot go with `earlier`"
        raise Fault("bad-value", times.span, message, "remove one of the two")
    if not isinstance(times.value, int) or times.value < 1:
        message = "`times` needs a whole number of 1 or more"
        raise Fault("bad-value", times.span, message, "write it like `user null 3 times`")
    return times.value


def _probe(probe: Probe, scope: Scope) -> Fact:
    name, argument, sign, constant = probe
    operator = cast(Operator, sign.text) if sign else None
    if name.role != "slot" and name.text in ("offered", "matches") and not scope.has_table:
        message = f"`{name.text}` is about the table, and this bot has none"
        raise Fault("unknown-condition", name.span, message, "add an `entities` statement")
    match name.text, argument, constant:
        case "known" | "confirmed" as kind, argument, None if argument:
            return Fact(kind, slot=scope.slot(argument).name)
        case "pending" | "failed" as kind, argument, None if argument:
            action = scope.action(Term(argument))
            if not (action.is_task if kind == "pending" else action.calls):
                reason = "needs and calls" if kind == "pending" else "calls"
                message = f"`{action.name}` is never {kind}, since it {reason} nothing"
                raise Fault("unknown-condition", argument.span, message, "name another action")
            return Fact(kind, name=action.name)
        case "offered", None, None:
            return Fact("offered")
        case "confidence", argument, constant if argument and constant:
            slot = scope.slot(argument)
            if not 0 <= _number(constant) <= 1:
                message = "a confidence is a number from 0 to 1"
                raise Fault("bad-value", constant.span, message, "write it like `0.6`")
            return Fact("confidence", slot=slot.name, op=operator, value=_number(constant))
        case "matches" | "turn" as kind, None, constant if constant:
            return Fact(kind, op=operator, value=_number(constant))
        case _, None, constant if constant:
            return _comparison(scope.slot(name), operator, constant, scope)
    raise _no_such_probe(probe, scope)


def _comparison(slot: Slot, operator: Operator | None, constant: Constant, scope: Scope) -> Fact:
    ordering = operator not in ("=", "!=")
    if ordering and slot.type not in _ORDERED_TYPES:
        message = f"`{slot.name}` is {slot.type}, and `{operator}` needs a number, date or time"
        hint = f"use `=` or `!=`, or add `slot {slot.name} is number`"
        raise Fault("bad-value", constant.span, message, hint)
    value = scope.value(slot, constant, closed=not ordering)
    if ordering and is_loose(value, slot.type):
        message = f"nothing is above or below {quote(value)}"
        raise Fault("bad-value", constant.span, message, "use `=` or `!=`")
    return Fact("value", slot=slot.name, op=operator, value=value)


def _number(constant: Constant) -> float:
    value = constant.value
    if isinstance(value, bool | str):
        raise Fault("bad-value", constant.span, "this must be a number", "write it without quotes")
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _no_such_probe(probe: Probe, scope: Scope) -> Fault:
    text, span = probe.name.text, probe.name.span
    if text in PROBES:
        message = f"this is not how `{text}` is used"
        return Fault("unknown-condition", span, message, f"write it like `{PROBES[text]}`")
    fix: str | None
    if text in scope.intents or text == "null":
        fix = f"user {text}"
    elif text in scope.slots and probe.argument is None:
        fix = f"{text} = true" if scope.slots[text].type == "flag" else f"known({text})"
    elif text in scope.actions:
        fix = f"system {text}"
    else:
        fix = nearest(text, PROBES)
    hint = None if fix else f"start it with {listing(['user', 'system', *PROBES, 'a slot'])}"
    return Fault("unknown-condition", span, f"`{text}` is not a condition", hint, fix)
