"""Finding the rules that may compete, without looking at every pair.

Sets of rules are ints, with a bit for each rule.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, reduce
from operator import or_
from typing import NamedTuple

from budwood.compiler.logic import Box, Space, Variable
from budwood.compiler.program import Fact

# Rules that name no act all compete, as if they named this one.
STANDING: Variable = ("standing", None, None, None)


class Alternative(NamedTuple):
    """One way for a rule's condition to hold, and the acts on which the rule then fires."""

    facts: tuple[Fact, ...]
    acts: Sequence[Variable]
    box: Box


def rival_pairs(
    rules: Sequence[int], alternatives: Sequence[Sequence[Alternative]], space: Space
) -> Iterator[tuple[int, int]]:
    """Pairs of rules, earlier first, that share an act and that no one variable keeps apart."""
    naming: defaultdict[Variable, int] = defaultdict(int)  # exactly this act
    within: defaultdict[Variable, int] = defaultdict(int)  # this act or a narrower one
    hulls = {rule: _hull(alternatives[rule]) for rule in rules}
    limiting: defaultdict[Variable, defaultdict[int, int]] = defaultdict(lambda: defaultdict(int))
    for rule in rules:
        for act in (act for each in alternatives[rule] for act in each.acts):
            naming[act] |= 1 << rule
            for wider in _widenings(act):
                within[wider] |= 1 << rule
        for key, cells in hulls[rule].items():
            limiting[key][cells] |= 1 << rule

    @cache
    def by_cell(key: Variable) -> tuple[int, list[int]]:
        """The rules that limit a variable, and those of them that allow each cell."""
        allowing = [0] * len(space.scales[key].samples)
        for cells, those in limiting[key].items():
            for cell in bits(cells):
                allowing[cell] |= those
        return reduce(or_, limiting[key].values()), allowing

    @cache
    def apart(key: Variable, cells: int) -> int:
        everyone, allowing = by_cell(key)
        return everyone & ~reduce(or_, (allowing[cell] for cell in bits(cells)))

    for rule in rules:
        rivals = 0
        for act in (act for each in alternatives[rule] for act in each.acts):
            rivals |= reduce(or_, (naming.get(wider, 0) for wider in _widenings(act)), within[act])
        rivals &= (1 << rule) - 1
        for key, cells in hulls[rule].items() if rivals else ():
            rivals &= ~apart(key, cells)
        yield from ((rival, rule) for rival in bits(rivals))


def shares_act(first: Alternative, second: Alternative) -> bool:
    return any(
        one in _widenings(other) or other in _widenings(one)
        for one in first.acts
        for other in second.acts
    )


def bits(members: int) -> Iterator[int]:
    while members:
        lowest = members & -members
        yield lowest.bit_length() - 1
        members ^= lowest


def _widenings(act: Variable) -> tuple[Variable, ...]:
    kind, intent, slot, _ = act
    return act, (kind, intent, slot, None), (kind, intent, None, None)


def _hull(alternatives: Sequence[Alternative]) -> Box:
    """The least box that holds them all."""
    boxes = [each.box for each in alternatives]
    return reduce(
        lambda hull, box: {key: cells | box[key] for key, cells in hull.items() if key in box},
        boxes or [{}],
    )
