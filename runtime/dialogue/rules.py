"""Choosing the binding rules that fire in a turn, and the advice that applies."""

from collections.abc import Sequence
from typing import NamedTuple

from budwood.compiler.program import Program, Rule
from budwood.runtime.dialogue.conditions import (
    Test,
    compile_condition,
    compile_conjunction,
    user_names,
)
from budwood.runtime.dialogue.guards import Guards, permits
from budwood.runtime.dialogue.state import State, Turn
from budwood.runtime.dialogue.vocabulary import Reading


class _Entry(NamedTuple):
    """One conjunction of a rule."""

    priority: tuple[int, int]  # the more specific first, then the earlier
    rule: Rule
    holds: Test
    decisive: list[str]


class Rules:
    """Binding rules, indexed by the acts that they name."""

    def __init__(self, program: Program, guards: Guards) -> None:
        self._standing: list[_Entry] = []
        self._by_act: dict[str, list[_Entry]] = {}
        for order, rule in sorted(enumerate(program.rules), key=lambda pair: -pair[1].rank):
            for facts in rule.when:
                holds = compile_conjunction(facts)
                entry = _Entry((-rule.rank, order), rule, holds, guards.decisive(rule.then))
                acts = [fact for fact in facts if fact.kind == "user" and not fact.negated]
                for name in {name for fact in acts for name in user_names(fact)}:
                    self._by_act.setdefault(name, []).append(entry)
                if not acts:
                    self._standing.append(entry)

    def standing(self, state: State, turn: Turn) -> Rule | None:
        """The rule, if any, that fires without naming an act."""
        entry = _first(self._standing, state, turn)
        return entry.rule if entry else None

    def answering(
        self, state: State, turn: Turn, readings: Sequence[Reading]
    ) -> tuple[list[Rule], list[Reading]]:
        """The most specific rule for each act, in the rules' order, and the acts that had none."""
        if self._by_act.keys().isdisjoint(turn.heard):
            return [], list(readings)
        fired: dict[int, Rule] = {}
        unanswered = []
        for reading in readings:
            lists = (self._by_act.get(name, ()) for name in reading.names)
            if entries := [entry for each in lists if (entry := _first(each, state, turn))]:
                winner = min(entries, key=lambda entry: entry.priority)
                fired[winner.priority[1]] = winner.rule
            else:
                unanswered.append(reading)
        return [fired[order] for order in sorted(fired)], unanswered


class Advice:
    """An ordered list of advice: the first that holds, and whose action is allowed, decides."""

    def __init__(self, advice: Sequence[Rule]) -> None:
        self._advice = [(rule, rule.then[0], compile_condition(rule.when)) for rule in advice]

    def __call__(self, state: State, turn: Turn) -> Rule | None:
        allowed = turn.allowed
        for rule, action, holds in self._advice:
            if action in allowed and holds(state, turn):
                return rule
        return None


def _first(entries: Sequence[_Entry], state: State, turn: Turn) -> _Entry | None:
    for entry in entries:
        if entry.holds(state, turn) and permits(turn, entry.decisive, entry.rule.then):
            return entry
    return None
