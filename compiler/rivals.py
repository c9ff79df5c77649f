"""Which rules may compete with a rule, and which it implies, without looking at every pair.

Rules go by their position, and a set of rules is an int with a bit for each.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, reduce
from itertools import accumulate, product
from operator import and_, or_, xor
from typing import NamedTuple

from budwood.compiler.logic import Box, Space, Variable, carried_by, variable_of, widenings
from budwood.compiler.program import Condition, Fact

# Rules that name no act all compete, as if they named this one.
_STANDING: Variable = ("standing", None, None, None)

_Residue = tuple[tuple[tuple[Variable, int], ...], ...]  # boxes, in a form that can be a key


class Alternative(NamedTuple):
    """One way for a condition to hold."""

    facts: tuple[Fact, ...]
    box: Box
    named: Sequence[Variable]  # the acts on which the rule then fires
    acts: Sequence[Variable]  # those, and the informs that they carry


def alternatives_of(condition: Condition, space: Space) -> list[Alternative]:
    alternatives = []
    for facts in condition:
        if (box := space.box(facts)) is not None:
            heard = [variable_of(f) for f in facts if f.kind == "user" and not f.negated]
            named = [widenings(act)[-1] if carried_by(act) else act for act in heard] or [_STANDING]
            carried = [inform for act in heard for inform in carried_by(act)]
            alternatives.append(Alternative(facts, box, named, named + carried))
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


class _ActIndex:
    def __init__(self) -> None:
        self._exactly: defaultdict[Variable, int] = defaultdict(int)
        self._within: defaultdict[Variable, int] = defaultdict(int)  # an act, or a narrower one

    def add(self, acts: Iterable[Variable], rule: int) -> None:
        for act in acts:
            self._exactly[act] |= 1 << rule
            for wider in widenings(act):
                self._within[wider] |= 1 << rule

    def meeting(self, acts: Iterable[Variable]) -> int:
        """The rules with an act that is one of these, or a narrower or a wider form of one."""
        return union(
            self._within.get(act, 0) | union(self._exactly.get(w, 0) for w in widenings(act))
            for act in acts
        )


class RuleIndex:
    """Indexes each rule by its acts, and by its hull: the least box that holds its condition."""

    def __init__(self, rules: Mapping[int, Sequence[Alternative]], space: Space) -> None:
        self._rules = rules
        self._space = space
        self._hulls = {rule: self._hull(alternatives) for rule, alternatives in rules.items()}
        self._named, self._acts = _ActIndex(), _ActIndex()
        self._limits: defaultdict[Variable, Counter[int]] = defaultdict(Counter)
        # A rule with several alternatives asks for more than its hull. Many ask for the same more.
        self._residues: dict[int, _Residue] = {}
        self._by_residue: Counter[_Residue] = Counter()
        by_variables: Counter[frozenset[Variable]] = Counter()
        for rule, hull in self._hulls.items():
            for each in rules[rule]:
                self._named.add(each.named, rule)
                self._acts.add(each.acts, rule)
            for key, cells in hull.items():
                self._limits[key][cells] |= 1 << rule
            by_variables[frozenset(hull)] |= 1 << rule
            if len(rules[rule]) > 1:
                residue = tuple(
                    tuple(p for p in each.box.items() if p not in hull.items())
                    for each in rules[rule]
                )
                self._residues[rule] = residue
                self._by_residue[residue] |= 1 << rule
        self._with_residue = union(self._by_residue.values())
        self._subsets = _rules_on_subsets(by_variables)
        self._allowing = cache(self._find_allowing)
        self._excluding = cache(self._find_excluding)

    def rivals(self, rule: int) -> int:
        """Those that name an act of this rule, and that no one variable keeps apart from it."""
        found = union(
            self._acts.meeting(each.named) | self._named.meeting(each.acts)
            for each in self._rules[rule]
        )
        for key, cells in self._hulls[rule].items() if found != 1 << rule else ():
            found &= ~self._excluding(key, cells)[0]
        return found

    def implied(self, rule: int) -> int:
        """Those that hold whenever this rule does, itself among them."""
        hull = self._hulls[rule]
        found = self._subsets[frozenset(hull)]
        for key, cells in hull.items() if found != 1 << rule else ():
            found &= ~self._excluding(key, cells)[1]
        boxes = [each.box for each in self._rules[rule]]
        alike = self._by_residue[self._residues.get(rule, ())]
        in_doubt = found & self._with_residue & ~alike
        while in_doubt:
            residue = self._residues[in_doubt.bit_length() - 1]
            if not self._space.covers([dict(box) for box in residue], boxes):
                found &= ~self._by_residue[residue]
            in_doubt &= ~self._by_residue[residue]
        return found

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
