"""The part of a user that looks for an entity: it states constraints, judges offers, asks facts."""

from collections.abc import Sequence
from functools import lru_cache
from random import Random
from typing import NamedTuple

from budwood.compiler.table import Cell, Row
from budwood.dsl.values import DONTCARE, Value
from budwood.runtime.dialogue.search import satisfies
from budwood.runtime.model.acts import Act
from budwood.runtime.simulation.habits import Habits
from budwood.runtime.simulation.said import Said
from budwood.runtime.simulation.world import Goal, World

_meets = lru_cache(maxsize=8192)(satisfies)


class Work(NamedTuple):
    constraints: int
    untold: int
    agreed: int
    unchecked: int
    unanswered: int
    will_change: bool
    will_browse: bool
    asks_for_other: bool
    has_accepted: bool
    is_deceived: bool  # has accepted an entity that does not meet the goal
    is_unmeetable: bool


class Seeker:
    def __init__(self, goal: Goal, habits: Habits, world: World, rng: Random) -> None:
        self.constraints = dict(goal.constraints or {})
        self.requests = goal.requests
        self.entity: Row | None = None  # the last that the bot offered or spoke of
        self.told: set[str] = set()  # the constraints that the user has stated
        self.waiting: list[str] = []  # the slots that the user has asked about, and not been told
        self.is_misled = False  # believes a false `nomatch`
        self._habits, self._world, self._rng = habits, world, rng
        self._key: Cell = None
        self._agreed: set[str] = set()  # the constraints that the bot has repeated rightly
        self._seen: set[str] = set()  # the constraints that the entity is taken to meet
        self._unchecked: list[str] = []
        self._answers: dict[str, bool] = {}  # whether each answer about the entity was true
        self._is_acceptable = False
        self._will_change = rng.random() < habits.changes
        self._will_browse = rng.random() < habits.browses
        self._asks_for_other = 0  # how many more times

    @property
    def is_served(self) -> bool:
        """The verdict, from the table: the user may think otherwise."""
        is_right = bool(self.entity) and not self.faults(self.entity or {})
        return is_right and all(map(self._answers.get, self.requests))

    def faults(self, row: Row) -> list[str]:
        """The constraints that a row does not meet."""
        return [s for s, wish in self.constraints.items() if not _meets(row.get(s), wish)]

    def work_left(self) -> Work:
        return Work(
            len(self.constraints),
            len(self.constraints.keys() - self.told),
            len(self._agreed),
            len(self._unchecked) * self._is_acceptable,
            sum(slot not in self._answers for slot in self.requests),
            self._will_change,
            self._will_browse,
            self._asks_for_other > 0,
            self._is_acceptable,
            self._is_acceptable and bool(self.faults(self.entity or {})),
            not self._world.search(self.constraints).count,
        )

    def wish(self, slot: str) -> Value:
        return self.constraints.get(slot, DONTCARE)

    def tell(self, slot: str) -> list[Act]:
        """State a constraint, and perhaps volunteer others."""
        self.told.add(slot)
        return [Act("inform", slot, self.wish(slot)), *self.volunteer()]

    def volunteer(self) -> list[Act]:
        acts = []
        for slot, value in self.constraints.items():
            if slot not in self.told and self._rng.random() < self._habits.volunteers:
                self.told.add(slot)
                acts.append(Act("inform", slot, value))
        return acts

    def agree(self, slot: str) -> None:
        self.told.add(slot)
        self._agreed.add(slot)

    def next_acts(self) -> list[Act]:
        """What to say when the bot has asked nothing. Nothing, once the user is content."""
        if self._asks_for_other:
            return [Act("reqalts")]
        if not self._is_acceptable:
            return self._press()
        if self._unchecked:
            return self._check(self._unchecked[0])
        if twist := self._twist():
            return twist
        unanswered = [slot for slot in self.requests if slot not in self._answers]
        rng, volunteers = self._rng, self._habits.volunteers
        self.waiting = unanswered[:1] + [s for s in unanswered[1:] if rng.random() < volunteers]
        return [Act("request", slot) for slot in self.waiting]

    def hear_offer(self, key: Cell, shown: Sequence[str]) -> tuple[list[Act], bool]:
        """The objection to an offer, if any, and whether it goes against what the user said."""
        is_new = key != self._key or self.entity is None
        if is_new:
            self._key, self.entity = key, self._world.entity(key)
            self._seen, self._answers, self.waiting = set(), {}, []
        if self._asks_for_other:
            has_other = not is_new and self._world.search(self.constraints).count > 1
            self._asks_for_other = self._asks_for_other - 1 if has_other else 0
        elif self._is_acceptable and not is_new:
            return [], False
        spelled = [s for s in self.constraints if s in shown or s not in self._world.searchable]
        faults = [slot for slot in self.faults(self.entity or {}) if slot in spelled]
        # Only someone who believes that they were understood stops listening.
        if faults and not (is_new and self.told.issuperset(faults) and self._overlooks()):
            return self._object(faults)
        self._seen.update(spelled)
        self._is_acceptable, self._unchecked = True, []
        for slot in self.constraints:
            if slot not in self._seen and slot not in self._agreed:
                checks = slot not in self.told or self._rng.random() < self._habits.checks
                self._unchecked += [slot] if checks or not is_new else []
        return [], False

    def hear_fact(self, slot: str, value: Cell) -> tuple[list[Act], bool]:
        assert self.entity is not None
        if slot in self.waiting:
            self.waiting.remove(slot)
            self._answers[slot] = value == self.entity.get(slot)
        if slot not in self.constraints:
            return [], False
        if not _meets(value, self.constraints[slot]):
            return self._object([slot])
        self._seen.add(slot)
        self._unchecked = [other for other in self._unchecked if other != slot]
        return [], False

    def is_about(self, key: Cell) -> bool:
        return self.entity is not None and key == self._key

    def hear_nomatch(self, said: Said) -> tuple[list[Act], bool]:
        """The answer to it, and whether it was untrue."""
        self._asks_for_other = 0
        misheard = [s for s, value in said.searched_for.items() if value != self.wish(s)]
        if misheard and (self._is_acceptable or not self._overlooks()):
            slot = misheard[0]
            return self.correct(slot, said.searched_for[slot], bare=False), True
        stated = {slot: value for slot, value in self.constraints.items() if slot in self.told}
        if stated and not self._world.search(stated).count:
            return self._change(*self._world.relax(stated, self._rng)), False
        self.is_misled = bool(misheard)
        # The bot has not said what it looked for, so any slot may be the one that it has wrong.
        slots = self._world.searchable
        return self.tell(self._rng.choice(slots)) if slots else self._press(), True

    def correct(self, slot: str, wrong: Cell, *, bare: bool) -> list[Act]:
        """Put a value right: by `negate`, `deny` or `inform`. A bare "no" gives no reason."""
        self._agreed.discard(slot)
        if bare:
            self.told.discard(slot)
            return [Act("negate")]
        style, acts = self._rng.random(), self.tell(slot)
        if style < 0.2 and isinstance(wrong, Value):
            return [Act("deny", slot, wrong), *acts]
        return [Act("negate"), *acts] if style < 0.6 else acts

    def _press(self) -> list[Act]:
        """Go on stating constraints until there is an offer to accept."""
        untold = [slot for slot in self.constraints if slot not in self.told]
        if untold:
            return self.tell(untold[0])
        if not self.constraints:
            asks = self.entity is None and self.requests
            return [Act("request", self.requests[0]) if asks else Act("reqalts")]
        slots = [slot for slot in self.constraints if slot not in self._agreed]
        return [Act("inform", slot, self.constraints[slot]) for slot in slots or self.constraints]

    def _check(self, slot: str) -> list[Act]:
        world = self._world
        ways = [way for way in ("request", "confirm") if way in world.intents]
        if not ways or slot not in world.requestable:
            self._unchecked.remove(slot)
            self._seen.add(slot)
            return self.tell(slot)
        self.waiting = [slot]
        if ways[-1] == "confirm" and (len(ways) == 1 or self._rng.random() < 0.6):
            return [Act("confirm", slot, self.constraints[slot])]
        return [Act("request", slot)]

    def _twist(self) -> list[Act]:
        world, rng = self._world, self._rng
        slots = [slot for slot in self.constraints if slot in world.searchable]
        if self._will_change and slots:
            self._will_change, slot = False, rng.choice(slots)
            acts = self._change(slot, world.other_value(slot, self.constraints[slot], rng))
            return [Act("reqalts"), *acts] if rng.random() < 0.3 else acts
        if self._will_browse and slots and "reqalts" in world.intents:
            self._will_browse, self._asks_for_other = False, 2
            return [Act("reqalts")]
        return []

    def _change(self, slot: str, value: Value) -> list[Act]:
        self.constraints[slot] = value
        if value == DONTCARE:
            del self.constraints[slot]
        self._agreed.discard(slot)
        self._seen.discard(slot)
        self._is_acceptable, self.waiting = False, []
        return self.tell(slot)

    def _object(self, faults: list[str]) -> tuple[list[Act], bool]:
        slot, was_told = faults[0], not self.told.isdisjoint(faults)
        self._is_acceptable, self._asks_for_other, self.waiting = False, 0, []
        if "reqalts" in self._world.intents and self._rng.random() > self._habits.explains:
            self._agreed.discard(slot)
            return [Act("reqalts")], was_told
        return self.correct(slot, (self.entity or {}).get(slot), bare=False), was_told

    def _overlooks(self) -> bool:
        return self._rng.random() < self._habits.overlooks
