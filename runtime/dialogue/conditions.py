"""Conditions, compiled to functions of a state and a turn."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from budwood.compiler.layout import SLOT_INTENTS, dotted
from budwood.compiler.program import Condition, Fact
from budwood.runtime.dialogue.search import comparable
from budwood.runtime.dialogue.state import State, Turn
from budwood.runtime.dialogue.vocabulary import act_names

Test = Callable[[State, Turn], bool]

_OPERATORS: dict[str | None, Callable[[Any, Any], bool]] = {
    "=": operator.eq, "!=": operator.ne,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip


def compile_condition(condition: Condition) -> Test:
    tests = [compile_conjunction(facts) for facts in condition]
    if len(tests) == 1:
        return tests[0]
    return lambda state, turn: any(test(state, turn) for test in tests)


def compile_conjunction(facts: Sequence[Fact]) -> Test:
    tests = [(_compile_fact(fact), fact.negated) for fact in facts]

    def holds(state: State, turn: Turn) -> bool:
        for test, negated in tests:  # noqa: SIM110 (a generator would triple the cost)
            if test(state, turn) == negated:
                return False
        return True

    return holds


def user_names(fact: Fact) -> tuple[str, ...]:
    """The names that a turn must hold for a `user` fact. The first is that of its own act."""
    intent = fact.name or ""
    if intent in SLOT_INTENTS or fact.slot is None:
        return (act_names(intent, fact.slot, fact.value)[-1],)
    return act_names(intent)[-1], act_names("inform", fact.slot, fact.value)[-1]


def _compile_fact(fact: Fact) -> Test:
    name, slot = fact.name, fact.slot or ""
    match fact.kind:
        case "user":
            names, times = user_names(fact), fact.times
            if times > 1:
                return lambda state, turn: all(state.streaks.get(n, 0) >= times for n in names)
            return lambda state, turn: turn.heard.issuperset(names)
        case "earlier user":
            names = user_names(fact)
            return lambda state, turn: state.earlier.issuperset(names)
        case "system":
            return lambda state, turn: any(
                action.name == name and fact.slot in (None, action.slot) for action in state.last
            )
        case "earlier system":
            feature = dotted("system", name, fact.slot)
            return lambda state, turn: feature in state.earlier
        case "known":
            return lambda state, turn: slot in state.known
        case "confirmed":
            return lambda state, turn: slot in state.confirmed
        case "offered":
            return lambda state, turn: state.offered is not None
        case "pending":
            return lambda state, turn: name in state.pending
        case "failed":
            return lambda state, turn: name in state.failed
        case _:
            return _compile_comparison(fact)


def _compile_comparison(fact: Fact) -> Test:
    compare, slot = _OPERATORS[fact.op], fact.slot or ""
    limit = None if fact.value is None else comparable(fact.value)
    if fact.kind == "turn":
        return lambda state, turn: compare(state.turn, limit)
    if fact.kind == "matches":
        return lambda state, turn: turn.found is not None and compare(turn.found.count, limit)
    if fact.kind == "confidence":
        return lambda state, turn: compare(
            state.beliefs[slot][0][1] if slot in state.beliefs else 0.0, limit
        )

    def holds(state: State, turn: Turn) -> bool:
        if slot not in state.known:
            return False
        value = comparable(state.known[slot])
        # `dontcare` and bounds are neither above nor below anything.
        ordered = isinstance(value, str) == isinstance(limit, str) and value != "dontcare"
        return (ordered or fact.op in ("=", "!=")) and compare(value, limit)

    return holds
