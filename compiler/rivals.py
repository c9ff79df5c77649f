"""Which rules may compete with a rule, and which it implies, without looking at every pair.

Rules go by their position, and a set of rules is an int with a bit for each.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, reduce
from itertools import accumulate, product
from operator import and_, or_, xor
from typing import NamedTuple

from budwood.compiler.logic import Box, Space, Variable, atoms_of, variable_of, widenings
from budwood.compiler.program import Condition, Fact

# Rules that name no act all compete, as if they named this one.
_STANDING: Variable = ("standing", None, None, None)


class Alternative(NamedTuple):
    """One way for a condition to hold, and the acts on which its rule then fires."""

    facts: tuple[Fact, ...]
    acts: Sequence[Variable]
    box: Box

    @property
    def named(self) -> set[Variable]:
        """Its acts, short of the informs that custom intents carry."""
        own = (atoms_of(fact)[0] for fact in self.facts if fact.kind == "user" and not fact.negated)
        return set(map(variable_of, own)) or {_STANDING}


def alternatives_of(condition: Condition, space: Space) -> list[Alternative]:
    alternatives = []
    for facts in condition:
        heard = [fact for fact in facts if fact.kind == "user" and not fact.negated]
        acts = [variable_of(atom) for fact in heard for atom in atoms_of(fact)] or [_STANDING]
        alternatives += [Alternative(facts, acts, box) for box in space.boxes(facts)]
    return alternatives


def shares_act(first: Alternative, second: Alternative) -> bool:
    """Two intents that carry the same value do not compete for it: each rule has its own act."""
    pairs = (*product(first.named, second.acts), *product(first.acts, second.named))
    return any(one in widenings(other) or other in widenings(one) for one, other in pairs)


def members(rules: int) -> Iterator[int]:
    while rules:
        lowest = rules & -rules
        yield lowest.bit_length() - 1
        rules ^= lowest


def union(sets: Iterable[int]) -> int:
    return reduce(or_, sets, 0)


class RuleIndex:
    """Indexes each rule by its acts, and by its hull: the least box that holds its condition."""

    def __init__(self, rules: Mapping[int, Sequence[Alternative]], space: Space) -> None:
        self._rules = rules
        self._space = space
        self.hulls = {rule: self._hull(alternatives) for rule, alternatives in rules.items()}
        self._naming: defaultdict[Variable, int] = defaultdict(int)  # exactly this act
        self._within: defaultdict[Variable, int] = defaultdict(int)  # it, or a narrower one
        self._limits: defaultdict[Variable, Counter[int]] = defaultdict(Counter)
        self._irregular = 0  # those that their hull does not describe exactly
        by_variables: defaultdict[frozenset[Variable], int] = defaultdict(int)
        for rule, hull in self.hulls.items():
            bit = 1 << rule
            for act in self._acts(rule):
                self._naming[act] |= bit
                for wider in widenings(act):
                    self._within[wider] |= bit
            for key, cells in hull.items():
                self._limits[key][cells] |= bit
            by_variables[frozenset(hull)] |= bit
            self._irregular |= bit if len(rules[rule]) > 1 else 0
        self._subsets = _rules_on_subsets(by_variables)
        self._allowing = cache(self._find_allowing)
        self._excluding = cache(self._find_excluding)

    def rivals(self, rule: int) -> int:
        """Those that name an act of this rule, and that no one variable keeps apart from it."""
        found = union(
            self._within[act] | union(self._naming.get(wider, 0) for wider in widenings(act))
            for act in self._acts(rule)
        )
        for key, cells in self.hulls[rule].items() if found != 1 << rule else ():
            found &= ~self._excluding(key, cells)[0]
        return found

    def implied(self, rule: int) -> int:
        """Those that hold whenever this rule does, itself among them."""
        hull = self.hulls[rule]
        found = self._subsets[frozenset(hull)]
        for key, cells in hull.items() if found != 1 << rule else ():
            found &= ~self._excluding(key, cells)[1]
        for other in members(found & self._irregular & ~(1 << rule)):
            if not self._space.covers(self._boxes(other), self._boxes(rule)):
                found ^= 1 << other
        return found

    def _acts(self, rule: int) -> set[Variable]:
        return {act for each in self._rules[rule] for act in each.acts}

    def _boxes(self, rule: int) -> list[Box]:
        return [each.box for each in self._rules[rule]]

    def _hull(self, alternatives: Sequence[Alternative]) -> Box:
        hull = alternatives[0].box
        for box in (each.box for each in alternatives[1:]):
            hull = {key: cells | box[key] for key, cells in hull.items() if key in box}
        scales = self._space.scales
        return {key: cells for key, cells in hull.items() if cells != scales[key].everything}

    def _find_allowing(self, key: Variable) -> tuple[int, list[int]]:
        """The rules that limit a variable and, for each of its cells, those that allow the cell."""
        changes = [0] * (len(self._space.scales[key].samples) + 1)
        for cells, rules in self._limits[key].items():
            for edge in _edges(cells):
                changes[edge] ^= rules
        return union(self._limits[key].values()), list(accumulate(changes, xor))

    def _find_excluding(self, key: Variable, cells: int) -> tuple[int, int]:
        """The rules that exclude all of these cells, and those that exclude any."""
        limiting, allowing = self._allowing(key)
        edges = _edges(cells)
        sets: list[int] = []
        for start, stop in zip(edges[::2], edges[1::2], strict=True):
            sets += allowing[start:stop]
        return limiting & ~union(sets), limiting & ~reduce(and_, sets)


def _edges(cells: int) -> list[int]:
    """Where each run of cells starts and stops."""
    return list(members(cells ^ cells << 1))


def _rules_on_subsets(
    by_variables: Mapping[frozenset[Variable], int],
) -> dict[frozenset[Variable], int]:
    """For each set of variables, the rules that limit no others.

    A set is filed under its rarest member, where each of its supersets will come across it.
    """
    uses = Counter(key for variables in by_variables for key in variables)
    filed: defaultdict[Variable | None, list[frozenset[Variable]]] = defaultdict(list)
    for variables in by_variables:
        filed[min(variables, key=uses.__getitem__, default=None)].append(variables)
    return {
        variables: union(
            by_variables[subset]
            for key in (None, *variables)
            for subset in filed.get(key, ())
            if subset <= variables
        )
        for variables in by_variables
    }
