"""Conversations with no goal, in which anything may be said at any time.

People say "bye" first, "yes" to nothing and "hello" twice, which a user with a goal hardly ever
does. Drills show the network those turns, and those that the author's rules and advice name.
"""

from collections.abc import Iterator
from random import Random

from budwood.compiler.layout import why_enforced_only
from budwood.compiler.program import NULL, STANDARD_INTENTS, Fact
from budwood.compiler.table import Row
from budwood.dsl.values import DONTCARE, Value
from budwood.runtime.dialogue.state import State
from budwood.runtime.model.acts import Act
from budwood.runtime.simulation.noise import random_act
from budwood.runtime.simulation.world import World

_Cue = tuple[Fact, ...]  # the user's acts in one condition


class Rambler:
    def __init__(self, world: World, rng: Random) -> None:
        self._world, self._rng = world, rng
        # People notice most when these go wrong, so they come twice as often.
        standard = (*STANDARD_INTENTS, "hello", "bye", "inform")
        self._standard = [NULL, NULL, *(name for name in standard if name in world.intents)]
        self._cues: list[_Cue] = [
            (Fact("user", name),) for name in world.intent_names if name not in STANDARD_INTENTS
        ]
        self._cues_after: dict[str | None, list[_Cue]] = {}
        # A rule that no network can learn needs no drills of its own, only those of its acts.
        unlearnable: list[_Cue] = []
        program = world.program
        ruled = [(rule, why_enforced_only(rule, program)) for rule in program.rules]
        for rule, why_not in (*ruled, *((advice, None) for advice in program.advice)):
            cues = unlearnable if why_not else self._cues
            for facts in rule.when:
                if cue := tuple(f for f in facts if f.kind == "user" and not f.negated):
                    cues.append(cue)
                    for fact in facts:
                        if fact.kind == "system" and not fact.negated:
                            self._cues_after.setdefault(fact.name, []).append(cue)
        listed = set(self._cues)
        self._cues += [cue for cue in dict.fromkeys(unlearnable) if cue not in listed]
        self._rota = self._in_rotation()

    def __len__(self) -> int:
        """How many kinds of turn the author has named."""
        return len(self._cues)

    def say(self, state: State, row: Row) -> list[Act]:
        """Values come mostly from `row`, so that searches find something."""
        acts = self._draw(state, row)
        if self._rng.random() < 0.15:
            acts += [act for act in self._draw(state, row) if act not in acts]
        elif acts[0].intent == "inform" and acts[0].slot and self._rng.random() < 0.15:
            acts += self._exclusion(acts)
        return [act for act in acts if act.intent != NULL] or [Act(NULL)]

    def _draw(self, state: State, row: Row) -> list[Act]:
        rng, world, question = self._rng, self._world, state.question
        follow_ups = [cue for action in state.last for cue in self._cues_after.get(action.name, ())]
        if follow_ups and rng.random() < 0.7:
            return self._follow(rng.choice(follow_ups))
        if question and rng.random() < (0.8 if state.pending else 0.4):
            if question.name == "confirm" or question.slot not in world.values:
                return [Act(rng.choice(("affirm", "affirm", "negate")))]
            return [self._inform(question.slot, row)]
        if state.last and state.last[-1].name == "reqmore" and rng.random() < 0.25:
            return [Act(rng.choice(("affirm", "negate", "negate")))]
        if self._cues and rng.random() < len(self) / (2 * len(self) + 20):
            return self._follow(next(self._rota))
        if world.searched and rng.random() < (0.25 if state.offered else 0.5):
            count = min(rng.randint(1, 3), len(world.searched))
            slots = world.searchable if count <= len(world.searchable) else world.searched
            return [self._inform(slot, row) for slot in rng.sample(slots, count)]
        asks = state.offered and rng.random() < 0.3
        intent = "request" if asks else rng.choice(self._standard)
        # "I need a hotel" informs of nothing.
        is_bare = rng.random() < (0.6 if intent == "inform" else 0.1)
        return [Act(intent) if is_bare else random_act(intent, world, rng)]

    def _inform(self, slot: str, row: Row) -> Act:
        value, lot = row.get(slot), self._rng.random()
        if lot < 0.15 or not isinstance(value, Value):
            value = self._rng.choice(self._world.values[slot])
        return Act("inform", slot, DONTCARE if lot > 0.85 else value)

    def _exclusion(self, wishes: list[Act]) -> list[Act]:
        """As in "physics, not maths" and "maths, but not in York"."""
        world, rng = self._world, self._rng
        slot = rng.choice([wishes[0].slot, rng.choice(world.searched or [None])])
        if slot is None or "deny" not in world.intents:
            return []
        value = rng.choice(world.values[slot])
        return [] if Act("inform", slot, value) in wishes else [Act("deny", slot, value)]

    def _follow(self, cue: _Cue) -> list[Act]:
        acts = []
        for fact in cue:
            intent, value = fact.name or NULL, fact.value
            if fact.slot is None:
                acts.append(random_act(intent, self._world, self._rng))
                continue
            if value is None and intent != "request":
                value = self._rng.choice(self._world.values[fact.slot])
            acts.append(Act(intent, fact.slot, value))
        return acts

    def _in_rotation(self) -> Iterator[_Cue]:
        while True:
            yield from self._rng.sample(self._cues, len(self._cues))
