"""Choosing what an extension learns from: logged turns that use something new, and detours."""

from collections.abc import Collection, Sequence
from random import Random

from budwood.compiler.layout import dotted
from budwood.compiler.program import Fact, Program, Rule
from budwood.compiler.table import Table
from budwood.runtime.dialogue.conditions import user_names
from budwood.runtime.dialogue.state import State, Turn
from budwood.runtime.evaluation.diff import Conversations
from budwood.runtime.evaluation.replay import Replayer, Step
from budwood.runtime.learning.detours import Advise, Aim, Lesson, Moment, Splicer
from budwood.runtime.model.logs import LogTurn
from budwood.runtime.simulation.strategy import Adviser

_HOSTS = 250  # conversations to splice detours into
_MOST_TOUCHED = 150
_MOST_WHOLE = 3000
_DETOURS = (900, 8000)
_DETOURS_EACH = 60
_LONGEST = 40


class Syllabus:
    def __init__(
        self,
        replayer: Replayer,
        table: Table | None,
        features: Collection[str],
        rules: Sequence[Rule],
        seed: int,
    ) -> None:
        """`features` and `rules` are the new ones."""
        self._replayer = replayer
        self._table = table
        self._features = frozenset(features)
        self._rng = Random(seed)
        acts = _new_acts(replayer.program, self._features)
        self._new_acts = {(fact.name, fact.slot) for fact in acts}
        self._ruled: list[Aim] = [facts for rule in rules for facts in rule.when]
        ruled = {
            user_names(fact)[0].partition("=")[0]
            for rule in replayer.program.rules
            for facts in rule.when
            for fact in facts
            if fact.kind == "user" and not fact.negated
        }
        unruled = [
            fact
            for fact in acts
            if ruled.isdisjoint((dotted("user", fact.name), dotted("user", fact.name, fact.slot)))
        ]
        self._unruled: list[Aim] = [[fact] for fact in unruled]
        self._advise = _advise_on(acts, unruled, replayer.program)

    def touched(self, conversations: Conversations) -> list[Lesson]:
        """Logged dialogues, from the turn in which something new first occurs."""
        chosen = self._sample([c for c in conversations if self._mentions_new(c)], _MOST_TOUCHED)
        lessons = map(self._split, map(self._replayer.replay, chosen))
        return [lesson for lesson in lessons if lesson.moments]

    def whole(self, conversations: Conversations) -> list[Lesson]:
        replayed = map(self._replayer.replay, self._sample(conversations, _MOST_WHOLE))
        return [Lesson([], _moments(steps)) for steps in replayed]

    def detours(self, conversations: Conversations) -> list[Lesson]:
        hosts = [
            steps
            for conversation in self._sample(conversations, _HOSTS)
            if (steps := self._replayer.replay(conversation, keep_states=True))
        ]
        aims = self._ruled + self._unruled
        if not hosts or not aims:
            return []
        splicer = Splicer(self._replayer, self._table, hosts, self._advise, self._rng)
        total = min(max(_DETOURS_EACH * len(aims), _DETOURS[0]), _DETOURS[1])
        each = max(total // len(aims), 4)
        return [
            lesson
            for at, aim in enumerate(aims)
            for lesson in splicer.lessons(aim, aims, each, ruled=at < len(self._ruled))
        ]

    def _sample(self, conversations: Conversations, most: int) -> Conversations:
        chosen = self._rng.sample(conversations, min(most, len(conversations)))
        return [conversation[:_LONGEST] for conversation in chosen]

    def _mentions_new(self, conversation: Sequence[LogTurn]) -> bool:
        """A quick look, before the cost of a replay. Words alone might hold anything."""
        for turn in conversation:
            if turn.user is None and turn.text is not None:
                return True
            for hypothesis in turn.user or ():
                for act in hypothesis.acts:
                    if (act.intent, act.slot) in self._new_acts:
                        return True
        return False

    def _split(self, steps: Sequence[Step]) -> Lesson:
        moments = _moments(steps)
        is_old = (self._features.isdisjoint(step.turn.features) for step in steps)
        first = next((at for at, old in enumerate(is_old) if not old), len(steps))
        return Lesson(moments[:first], moments[first:])


def _moments(steps: Sequence[Step]) -> list[Moment]:
    return [Moment(step.turn, step.turn.features) for step in steps]


def _new_acts(program: Program, features: Collection[str]) -> list[Fact]:
    return [
        Fact("user", intent, slot)
        for intent in program.intents
        for slot in (None, *program.slots)
        if dotted("user", intent, slot) in features
    ]


def _advise_on(acts: Sequence[Fact], unruled: Sequence[Fact], program: Program) -> Advise:
    """A new act looks like silence to the old network, so advice answers if no rule does."""
    new, unanswered = ({(fact.name, fact.slot) for fact in facts} for facts in (acts, unruled))
    advice = Adviser(program)

    def advise(state: State, turn: Turn) -> str | None:
        heard = {(act.intent, act.slot) for act in turn.acts}
        is_unheard = heard <= new or not heard.isdisjoint(unanswered)
        rule = advice(state, turn) if turn.is_open and not turn.fired and is_unheard else None
        return rule.then[0] if rule else None

    return advise
