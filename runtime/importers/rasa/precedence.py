"""Writing rules that are in order of strength as rules of which the most specific wins.

Where a stronger rule is not also the narrower one, the weaker says that it does not apply there.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from math import prod

from budwood.compiler.conditions import MAX_CONJUNCTIONS, spell_fact
from budwood.compiler.logic import Box, Space
from budwood.compiler.program import Fact, Slot
from budwood.runtime.importers.folder import Notes
from budwood.runtime.importers.rasa.rules import Rule, implied


@dataclass
class _Settled:
    rule: Rule
    unless: list[tuple[Fact, ...]] = field(default_factory=list)

    def boxes(self, space: Space) -> list[Box]:
        ways = product(*(map(_opposite, facts) for facts in self.unless))
        boxes = (space.box((*self.rule.facts, *way)) for way in ways)
        return [box for box in boxes if box is not None]

    def exclude(self, facts: tuple[Fact, ...]) -> None:
        self.unless = [other for other in self.unless if not set(facts) <= set(other)]
        fits = prod(map(len, self.unless)) * len(facts) <= MAX_CONJUNCTIONS
        self.unless.append(facts if fits else facts[:1])

    def __str__(self) -> str:
        denials = (
            spell_fact(_opposite(facts[0]))
            if len(facts) == 1
            else f"not ({' and '.join(map(spell_fact, facts))})"
            for facts in self.unless
        )
        condition = " and ".join([*map(spell_fact, self.rule.facts), *denials])
        return f"if {condition} then {', '.join(self.rule.actions)}"


class Precedence:
    def __init__(
        self, slots: Mapping[str, Slot], runs: Collection[Sequence[str]], carriers: Sequence[str]
    ) -> None:
        """`runs` are the actions that share a turn, and `carriers` the intents that give values."""
        self._slots, self._carriers = slots, carriers
        self._partners: defaultdict[str | None, set[str | None]] = defaultdict(set)
        for run in runs:
            for action in run:
                self._partners[action].update(run)

    def statements(self, rules: Sequence[Rule], notes: Notes) -> Iterator[str]:
        """By intent, and for each from the broadest rule to its exceptions."""
        for intent in sorted({rule.intent for rule in rules}):
            settled = self._settle([rule for rule in rules if rule.intent == intent], notes)
            for each in reversed(settled):
                # Any intent's values are heard as `inform`, which in Rasa is an intent apart.
                others = self._carriers if intent == "inform" else ()
                each.unless += [(Fact("user", other),) for other in others if other != intent]
                yield str(each)

    def _settle(self, rules: Sequence[Rule], notes: Notes) -> list[_Settled]:
        space = Space((fact for rule in rules for fact in rule.facts), self._slots)
        settled: list[_Settled] = []
        for at, rule in enumerate(rules):
            new = _Settled(rule)
            if self._is_needless(new, rules[at + 1 :], space):
                continue
            if same := [old.rule for old in settled if set(old.rule.facts) == set(rule.facts)]:
                if same[0].actions != rule.actions and not rule.is_open:
                    notes.at(rule.place, f"this contradicts {same[0].place}, and is left out")
                continue
            while stronger := next((s for s in settled if self._must_yield(new, s, space)), None):
                new.exclude(tuple(f for f in stronger.rule.facts if f not in implied(rule.facts)))
            settled += [new] if new.boxes(space) else []
        return settled

    def _is_needless(self, new: _Settled, weaker: Sequence[Rule], space: Space) -> bool:
        """Whether a broader rule would give the same answer in all of its turns."""
        for rule in weaker:
            if self._clash(new, _Settled(rule), space):
                return False
            is_broader = set(rule.facts) <= implied(new.rule.facts)
            if is_broader and rule.actions == new.rule.actions and not rule.is_optional:
                return True
        return new.rule.is_optional

    def _must_yield(self, weak: _Settled, strong: _Settled, space: Space) -> bool:
        if not self._clash(weak, strong, space):
            return False
        is_narrower = space.covers(weak.boxes(space), strong.boxes(space))
        is_broader = space.covers(strong.boxes(space), weak.boxes(space))
        # Each value that a message gives is an `inform` that could set off a rule of its own.
        return (is_narrower and is_broader) or not is_narrower or weak.rule.intent == "inform"

    def _clash(self, one: _Settled, other: _Settled, space: Space) -> bool:
        if one.rule.actions == other.rule.actions:
            return False
        # Each form cancels the others.
        if len({f for f in one.rule.facts + other.rule.facts if f == Fact("pending", f.name)}) > 1:
            return False
        lasts = ([f for f in each.rule.facts if f.kind == "system"] for each in (one, other))
        if any(a != b and b.name not in self._partners[a.name] for a, b in product(*lasts)):
            return False
        return any(
            space.overlap(*two) is not None for two in product(one.boxes(space), other.boxes(space))
        )


def _opposite(fact: Fact) -> Fact:
    return replace(fact, negated=not fact.negated)
