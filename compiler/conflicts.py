"""Whether two rules can really meet in one turn, and an example of such a turn."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, product

from budwood.compiler.conditions import spell_fact
from budwood.compiler.logic import Box, Space, Variable, variable_of
from budwood.compiler.program import ActionSpec, Fact, Rule, all_steps
from budwood.compiler.rivals import Alternative, shares_act, union


class BotTurns:
    """Which actions may share a turn, or be pending together.

    The bot is taken to do one thing at a time, unless a rule or a sequence joins two actions.
    Otherwise a rule on `system ask_a` would have to deny each other question that the bot asks.
    """

    def __init__(self, rules: Iterable[Rule], actions: Mapping[str, ActionSpec]) -> None:
        self._partners: defaultdict[str, set[str]] = defaultdict(set, inform={"inform"})
        self._actions = actions
        self._sociable: set[str] = set()  # anything may follow these
        turns = {(rule.then, rule.continues) for rule in rules}
        for keys, continues in turns | {((key,), False) for key in actions}:
            parts = {step.key for key in keys for step in all_steps(actions[key], actions)}
            for part in parts:
                others = (actions[other].name for other in parts if other != part)
                self._partners[actions[part].name].update(others)
                if continues:
                    self._sociable.add(actions[part].name)

    def allow(self, facts: Sequence[Fact]) -> bool:
        pending = {f.name or "" for f in facts if f.kind == "pending" and not f.negated}
        for one, other in combinations(map(self._actions.__getitem__, pending), 2):
            if one.name in other.cancels and other.name in one.cancels:
                return False
        done = {(f.name or "", f.slot) for f in facts if f.kind == "system" and not f.negated}
        return all(
            other in self._partners[name]
            or not self._sociable.isdisjoint((name, other))
            or (name == other and not (slot and other_slot))
            for (name, slot), (other, other_slot) in combinations(done, 2)
        )

    def kept_apart(self, rules: Mapping[int, Sequence[Alternative]]) -> dict[int, int]:
        """For each rule, a set of rules that ask for a last turn that cannot be its own."""
        asked = {rule: self._asked_for(alternatives) for rule, alternatives in rules.items()}
        asking: defaultdict[str, int] = defaultdict(int)
        for rule, names in asked.items():
            for name in names:
                asking[name] |= 1 << rule
        everyone = union(asking.values())
        apart = {
            name: everyone & ~union(asking.get(n, 0) for n in (name, *self._partners[name]))
            for name in asking
        }
        return {rule: union(apart[name] for name in names) for rule, names in asked.items()}

    def _asked_for(self, alternatives: Sequence[Alternative]) -> set[str]:
        each = (
            {fact.name or "" for fact in one.facts if fact.kind == "system" and not fact.negated}
            for one in alternatives
        )
        return set.intersection(*each) - self._sociable


def shared_turn(
    first: Sequence[Alternative], second: Sequence[Alternative], space: Space, turns: BotTurns
) -> str | None:
    """A turn in which two rules compete, written as a condition, or None if there is none."""
    for one, other in product(first, second):
        facts = one.facts + other.facts
        if shares_act(one, other) and turns.allow(facts):
            box = space.overlap(one.box, other.box)
            if box is not None:
                return _example(facts, box, space)
    return None


def _example(facts: Sequence[Fact], box: Box, space: Space) -> str:
    """The user's acts first, and one value in place of all the comparisons of a variable."""
    told: dict[Variable | Fact, str] = {}
    for fact in sorted(facts, key=lambda fact: fact.kind != "user" or fact.negated):
        key = variable_of(fact)
        value = space.scales[key].example(box[key]) if fact.op else None
        if value is None:
            told[fact] = spell_fact(fact)
        else:
            told[key] = spell_fact(replace(fact, op="=", value=value, negated=False))
    return " and ".join(told.values())
