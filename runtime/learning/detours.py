"""Making the examples that old logs lack, by splicing new acts into logged dialogues."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from random import Random
from typing import NamedTuple

from msgspec.structs import replace

from budwood.compiler.layout import SLOT_INTENTS
from budwood.compiler.program import NULL, Fact, Slot
from budwood.compiler.table import Table
from budwood.dsl.values import Value
from budwood.runtime.dialogue.state import State, Turn
from budwood.runtime.evaluation.replay import Replayer, Step
from budwood.runtime.model.acts import Act, Hypothesis
from budwood.runtime.model.logs import LogTurn

# What a detour is meant to make true: a rule's conjunction, or one new act.
Aim = Sequence[Fact]
# The action for a turn that the old network cannot judge, or None for any other.
Advise = Callable[[State, Turn], str | None]

# The shares of detours of each kind.
_RIVAL, _SECOND_NEW_ACT, _SECOND_OLD_ACT, _SECOND_DETOUR = 0.25, 0.15, 0.2, 0.25
_GOING_ON = 0.5
_TURNS_AFTER = 3
_LONGEST_TASK = 8
_SAMPLES: dict[str, tuple[Value, ...]] = {
    "number": (2, 4),
    "flag": (True, False),
    "date": ("2030-01-01",),
    "time": ("19:00",),
}


class Moment(NamedTuple):
    """A turn to learn from."""

    turn: Turn
    shown: dict[str, float] | None  # the features that the teacher sees; None if it skips the turn
    advised: str | None = None  # what to do, where the teacher cannot know


class Lesson(NamedTuple):
    prefix: list[Moment]  # turns that use nothing new
    moments: list[Moment]


class Splicer:
    def __init__(
        self,
        replayer: Replayer,
        table: Table | None,
        dialogues: Sequence[Sequence[Step]],
        advise: Advise,
        rng: Random,
    ) -> None:
        """`dialogues` were replayed by `replayer`, with their states kept."""
        self._replayer = replayer
        self._engine = replayer.engine
        self._table = table
        self._advise = advise
        self._rng = rng
        self._places = [(steps, at) for steps in dialogues for at in range(len(steps))]

    def lessons(self, aim: Aim, others: Sequence[Aim], count: int, *, ruled: bool) -> list[Lesson]:
        """Detours at random turns. For a rule's aim, most are at turns where a rule then fires."""
        places = (self._rng.choice(self._places) for _ in range(4 * count))
        tries = (
            self._splice(steps, at, aim, others, insist=ruled and attempt % 4 > 0)
            for attempt, (steps, at) in enumerate(places)
        )
        return list(islice(filter(None, tries), count))

    def _splice(
        self, steps: Sequence[Step], at: int, aim: Aim, others: Sequence[Aim], *, insist: bool
    ) -> Lesson | None:
        rng, step = self._rng, steps[at]
        assert step.before is not None
        state, acts = step.before.copy(), self._acts(aim, step.before)
        prefix = [Moment(earlier.turn, earlier.turn.features) for earlier in steps[:at]]
        if rng.random() < _RIVAL:
            # The new act is only a rival of what was really said, and must change nothing.
            moments = self._follow(state, [self._with_rival(step, acts), *_logs(steps, at + 1)])
            return Lesson(prefix, moments)
        if rng.random() < _SECOND_NEW_ACT:
            acts += self._acts(rng.choice(others), state)
        elif rng.random() < _SECOND_OLD_ACT:
            acts = rng.sample([*acts, *step.turn.acts], k=len(acts) + len(step.turn.acts))
            # What was really said has now been answered. Some users go on, and some say it again.
            if rng.random() < _GOING_ON:
                detour = self._detour(state, acts)
                return Lesson(prefix, detour + self._follow(state, _logs(steps, at + 1)))
        detour = self._detour(state, acts)
        if insist and not detour[0].turn.fired:
            return None
        if rng.random() < _SECOND_DETOUR:
            # An action that is awake must also learn when to keep quiet.
            detour += self._detour(state, self._acts(rng.choice(others), state))
        after = self._follow(state, _logs(steps, at))
        if all(self._is_aside(moment.turn) for moment in detour):
            # The teacher takes up where it left off.
            detour = [moment._replace(shown=None) for moment in detour]
            resumed = zip(after, steps[at:], strict=False)
            after = [moment._replace(shown=host.turn.features) for moment, host in resumed]
        return Lesson(prefix, detour + after)

    def _detour(self, state: State, acts: list[Act]) -> list[Moment]:
        turn = self._engine.observe(state, self._noisy(acts))
        advised = self._advise(state, turn)
        return [Moment(turn, turn.features, advised), *self._see_through(state, turn, advised)]

    def _is_aside(self, turn: Turn) -> bool:
        """Whether a detour left the search as it was."""
        slots = self._engine.program.slots
        return not turn.is_open and not any(
            act.intent in ("inform", "deny") and act.slot and slots[act.slot].informable
            for act in turn.acts
        )

    def _see_through(self, state: State, turn: Turn, choice: str | None) -> Iterator[Moment]:
        """Answer a turn, and if that starts a task, give the task what it asks for."""
        self._engine.respond(state, turn, choice)
        for _ in range(_LONGEST_TASK):
            if not state.pending or state.question is None:
                return
            slot = self._engine.program.slots.get(state.question.slot or "")
            act = Act("inform", slot.name, self._value(slot, state)) if slot else Act("affirm")
            turn = self._engine.observe(state, [Hypothesis([act])])
            self._engine.respond(state, turn, None)
            yield Moment(turn, turn.features)

    def _follow(self, state: State, logs: Sequence[LogTurn]) -> list[Moment]:
        moments = []
        for log in logs:
            step = self._replayer.observe(state, log)
            self._replayer.answer(state, step)
            moments.append(Moment(step.turn, step.turn.features))
        return moments

    def _acts(self, aim: Aim, state: State) -> list[Act]:
        acts = []
        for fact in (fact for fact in aim if not fact.negated):
            slot = self._engine.program.slots.get(fact.slot or "")
            if fact.kind == "user":
                intent = fact.name or NULL
                if slot is None and intent in SLOT_INTENTS and self._rng.random() < 0.8:
                    slot = self._any_slot(intent)
                valued = slot is not None and intent != "request" and fact.value is None
                value = self._value(slot, state) if slot and valued else fact.value
                acts.append(Act(intent, slot.name if slot else None, value))
            elif slot and fact.kind in ("known", "confidence") and slot.name not in state.known:
                acts.append(Act("inform", slot.name, self._value(slot, state)))
        return acts

    def _any_slot(self, intent: str) -> Slot | None:
        slots = self._engine.program.slots.values()
        giving = intent in ("inform", "deny")
        fitting = [slot for slot in slots if (slot.given if giving else slot.requestable)]
        return self._rng.choice(fitting) if fitting else None

    def _value(self, slot: Slot, state: State) -> Value:
        """Often the offered entity's value, and otherwise any."""
        cell = (state.offered or {}).get(slot.name) if self._rng.random() < 0.5 else None
        if cell is None and self._table and slot.name in self._table.columns:
            cell = self._rng.choice(self._table.columns[slot.name])
        if isinstance(cell, Value):
            return cell
        return self._rng.choice(cell or slot.choices or _SAMPLES.get(slot.type, ("something",)))

    def _noisy(self, acts: list[Act]) -> list[Hypothesis]:
        """As a recogniser would give them: with a score from 0.3 to 1, above logged rivals."""
        score = min(1.0, self._rng.uniform(0.3, 1.3))
        steps, at = self._rng.choice(self._places)
        rivals = steps[at].turn.hypotheses if score < 1 else []
        return [Hypothesis(acts, score)] + [
            Hypothesis(rival.acts, min(0.95 * score, (1 - score) * rival.score)) for rival in rivals
        ]

    def _with_rival(self, step: Step, acts: list[Act]) -> LogTurn:
        best = step.turn.hypotheses[0]
        score = best.score * self._rng.uniform(0, 0.7) ** 2
        rival = Hypothesis([*best.acts, *acts] if self._rng.random() < 0.5 else acts, score)
        return replace(step.log, user=[*step.turn.hypotheses, rival])


def _logs(steps: Sequence[Step], start: int) -> list[LogTurn]:
    return [replace(step.log, user=step.heard) for step in steps[start : start + _TURNS_AFTER]]
