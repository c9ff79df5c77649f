"""Which conditions can hold together, and which imply others.

A turn is described by variables: whether an act was heard, a slot's value, the number of matches.
The constants that the rules mention cut each variable's range into a few cells, so a fact is a set
of cells, held as the bits of an int. A conjunction is a box: a set of cells for each variable.
"""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from budwood.compiler.layout import SLOT_INTENTS
from budwood.compiler.program import Fact, Slot
from budwood.compiler.slot_types import interval
from budwood.dsl.values import DONTCARE, Value, fold

Variable = tuple[str, str | None, str | None, Value | None]  # kind, name, slot and value
Box = dict[Variable, int]  # a variable that is absent may be anything
# If a variable lies in the first cells, then this other one lies in the second.
_Consequence = tuple[int, Variable, int]

_ANY = -1
_TRUE = 0b10  # on a scale of false and true
_GAP = "\0"  # ends a sample that stands for texts that no rule mentions
_MAX_PIECES = 2_000


class Scale:
    """The cells of one variable, each with a sample value.

    Values that have no order come first, such as `None` for unknown; then the rest, ascending.
    """

    def __init__(self, unordered: Sequence[Value | None], ordered: Sequence[Any] = ()) -> None:
        self.samples: list[Value | None] = [*unordered, *ordered]
        self.ordered = ordered
        self._start = len(unordered)
        self._cells = {_key(sample): cell for cell, sample in enumerate(self.samples)}
        self.everything = (1 << len(self.samples)) - 1
        self.known = self.everything & ~self._cell(None)

    def example(self, cells: int) -> Value | None:
        """A value in these cells that a person might have given, if there is one."""
        held = (sample for cell, sample in enumerate(self.samples) if cells >> cell & 1)
        real = [v for v in held if v not in (None, DONTCARE) and not str(v).endswith(_GAP)]
        return min(real, key=lambda value: str(value).startswith("-"), default=None)

    def where(self, sign: str | None, value: Any) -> int:
        equal = self._cell(value)
        if sign in ("=", "!="):
            return equal if sign == "=" else self.known & ~equal
        below = ((1 << bisect_left(self.ordered, value)) - 1) << self._start
        above = (self.everything >> self._start << self._start) & ~below & ~equal
        return (below if sign in ("<", "<=") else above) | (equal if sign in ("<=", ">=") else 0)

    def _cell(self, value: Value | None) -> int:
        cell = self._cells.get(_key(value))
        return 0 if cell is None else 1 << cell


class Space:
    """All turns, as far as some facts can tell them apart."""

    def __init__(self, facts: Iterable[Fact], slots: Mapping[str, Slot]) -> None:
        constants: defaultdict[Variable, set[Any]] = defaultdict(set)
        for fact in facts:
            constants[variable_of(fact)].add(fact.times if fact.kind == "user" else fact.value)
        self.scales = {
            key: _scale(key, values - {None}, slots) for key, values in constants.items()
        }
        self._consequences: defaultdict[Variable, list[_Consequence]] = defaultdict(list)
        for key in self.scales:
            for premise, other, cells in self._follows_from(key):
                self._consequences[key].append((premise, other, cells))
                self._consequences[other].append((~cells, key, ~premise))

    def box(self, facts: Sequence[Fact]) -> Box | None:
        """Where a conjunction holds, or None if it cannot."""
        box: Box = {}
        for fact in facts:
            key = variable_of(fact)
            cells = self._cells(fact, self.scales[key])
            box[key] = box.get(key, self.scales[key].everything) & (
                ~cells if fact.negated else cells
            )
        return box if all(box.values()) and self._close(box) else None

    def overlap(self, first: Box, second: Box) -> Box | None:
        both = first | {key: cells & first.get(key, _ANY) for key, cells in second.items()}
        return both if all(both.values()) and self._close(both) else None

    def covers(self, outer: Sequence[Box], inner: Sequence[Box]) -> bool:
        """Whether the inner boxes lie within the outer ones. When unsure, it says no."""
        left = list(inner)
        for box in outer:
            left = [
                piece
                for part in left
                for piece in self._outside(part, box)
                if piece is part or self._close(piece)
            ]
            if not left or len(left) > _MAX_PIECES:
                break
        return not left

    def _outside(self, box: Box, hole: Box) -> Iterator[Box]:
        """Disjoint boxes that make up what is left of `box` without `hole`."""
        if not all(box.get(key, _ANY) & cells for key, cells in hole.items()):
            yield box
            return
        for key, cells in hole.items():
            held = box.get(key, self.scales[key].everything)
            if held & ~cells:
                yield box | {key: held & ~cells}
                box = box | {key: held & cells}

    def _cells(self, fact: Fact, scale: Scale) -> int:
        if fact.kind == "user":
            return scale.where(">=", fact.times)
        if fact.kind == "known":
            return scale.known
        return scale.where(fact.op, fact.value) if fact.op else _TRUE

    def _close(self, box: Box) -> bool:
        """Narrow a box by what its facts imply. False if nothing is left of it."""
        waiting = list(box)
        while waiting:
            key = waiting.pop()
            for premise, other, cells in self._consequences.get(key, ()):
                held = box.get(other, self.scales[other].everything)
                if not box[key] & ~premise and held & ~cells:
                    box[other] = held & cells
                    if not box[other]:
                        return False
                    waiting.append(other)
        return True

    def _follows_from(self, key: Variable) -> Iterator[_Consequence]:
        kind, _, slot, _ = key
        scale, scales = self.scales[key], self.scales
        events = [key, *carried_by(key)] if kind.endswith(("user", "system")) else []
        for wider in (wider for event in events for wider in widenings(event)):
            if wider != key and wider in scales and kind != "user":
                yield _TRUE, wider, _TRUE
            elif wider != key and wider in scales:
                # The sample of a cell is the shortest streak in it.
                streaks = scales[wider].ordered
                for times in scale.ordered[1:]:
                    floor = streaks[bisect_right(streaks, times) - 1]
                    yield scale.where(">=", times), wider, scales[wider].where(">=", floor)
            if (earlier := (f"earlier {kind}", *wider[1:])) in scales:
                yield scale.where(">=", 2) if kind == "user" else _TRUE, earlier, _TRUE
        value, belief = ("value", None, slot, None), ("confidence", None, slot, None)
        if kind in ("confirmed", "confidence") and value in scales:
            sure = _TRUE if kind == "confirmed" else scale.where(">", 0.5)
            yield sure, value, scales[value].known
        if kind in ("confirmed", "value") and belief in scales:
            held = _TRUE if kind == "confirmed" else scale.known
            yield held, belief, scales[belief].where(">", 0)


def widenings(act: Variable) -> tuple[Variable, ...]:
    """An act or action, then the same without its value, then without its slot."""
    kind, name, slot, _ = act
    return act, (kind, name, slot, None), (kind, name, None, None)


def carried_by(act: Variable) -> list[Variable]:
    """A custom intent with a slot is heard as its own act and an `inform`. This is the inform."""
    kind, name, slot, value = act
    custom = kind.endswith("user") and slot and name not in SLOT_INTENTS
    return [(kind, "inform", slot, value)] if custom else []


def variable_of(fact: Fact) -> Variable:
    if fact.kind.endswith("user"):
        return fact.kind, fact.name, fact.slot, _key(fact.value)
    return "value" if fact.kind == "known" else fact.kind, fact.name, fact.slot, None


def _key(value: Value | None) -> Value | None:
    return fold(value) if isinstance(value, str) else value


def _scale(key: Variable, constants: set[Any], slots: Mapping[str, Slot]) -> Scale:
    kind, _, slot, _ = key
    if kind == "user":
        return Scale([], sorted({0, *constants}))
    if kind in ("matches", "turn"):
        near = {math.floor(constant) + step for constant in constants for step in (-1, 0, 1)}
        counts = sorted(count for count in {0, *near} if count >= 0)
        return Scale([None] if kind == "matches" else [], counts)
    if kind == "confidence":
        return Scale([], _with_gaps(sorted({0, 0.5, 1, *constants}))[1:-1])
    return _slot_scale(slots[slot], constants) if kind == "value" and slot else Scale([False, True])


def _slot_scale(slot: Slot, constants: set[Any]) -> Scale:
    bounds = sorted(value for value in constants if slot.type == "number" and interval(value))
    special = [None, DONTCARE, *bounds]
    values = sorted(constants.difference(special))
    if slot.type == "flag":
        return Scale(special, [False, True])
    if slot.choices:
        return Scale(special, sorted(set(slot.choices).difference(special)))
    if slot.type == "number":
        return Scale(special, _with_gaps(values or [0]))
    if slot.type in ("date", "time"):
        # Written in ISO form, so text sorts as they do, and a longer text falls just after one.
        return Scale(special, [_GAP, *(text for value in values for text in (value, value + _GAP))])
    return Scale([*special, *{_key(value): value for value in values}.values(), _GAP])


def _with_gaps(numbers: Sequence[float]) -> list[float]:
    """The numbers, with one more below, between and above them."""
    samples = [numbers[0] - 1]
    for number, following in zip(numbers, [*numbers[1:], math.inf], strict=True):
        samples += [number, number + 1 if number + 1 < following else (number + following) / 2]
    return samples
