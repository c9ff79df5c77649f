"""Giving the lesson back: where a student departs from the rules, and advice that would follow it.

The student's values only suggest lines. Each is then tried on simulated users, and the gains that
are reported come from further users, who had no part in choosing them.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from budwood.compiler.conditions import spell_condition
from budwood.compiler.program import NULL, Fact, Place, Program, Rule
from budwood.runtime.dialogue.conditions import compile_conjunction
from budwood.runtime.learning.companion.runs import Run, by_rules, outcomes_of
from budwood.runtime.learning.companion.verdict import paired_gain
from budwood.runtime.model.encoding import Floats
from budwood.runtime.model.network import Network
from budwood.runtime.model.progress import Progress, no_progress
from budwood.runtime.simulation import runner
from budwood.runtime.simulation.dialogue import Dialogue

_WATCHED, _SCREENING, _MEASURING = 200, 500, 1000  # dialogues
_MOST_FACTS = 200
_CANDIDATES, _MOST_PROPOSED, _MOST_SHOWN = 5, 3, 8
# What one turn can add to a line's promise, or take from it: the values are not that exact.
_MOST_PROMISE = 0.1


@dataclass(frozen=True)
class Disagreement:
    rules: str
    student: str
    share: float  # of the open turns


@dataclass(frozen=True)
class Suggestion:
    line: str  # goes above the bot's advice, and below the suggestions before it
    gain: float  # in success, over the rules with the suggestions before it
    error: float  # the standard error of the gain


@dataclass(frozen=True)
class Review:
    disagreement: float  # the share of the student's open turns in which the rules differ
    commonest: list[Disagreement]
    suggestions: list[Suggestion]


def review(run: Run, student: Network, progress: Progress = no_progress) -> Review:
    progress("Comparing with the rules", 0)
    seen = _Observations(run, student)
    turns = max(1, len(seen.holds))
    commonest = [
        Disagreement(rules, own, count / turns)
        for (rules, own), count in seen.disagreements.most_common(_MOST_SHOWN)
    ]
    kept = _screen(run, list(seen.candidates()), progress)
    return Review(seen.disagreements.total() / turns, commonest, list(_measure(run, kept)))


class _Observations:
    """The student's own dialogues: which facts held, and what it would gain by each action."""

    def __init__(self, run: Run, student: Network) -> None:
        program = run.model.program
        self.facts = list(_facts(program))[:_MOST_FACTS]
        self.holds: list[list[bool]] = []
        self.promise: list[Floats] = []
        self.disagreements: Counter[tuple[str, str]] = Counter()
        self._tests = [compile_conjunction([fact]) for fact in self.facts]
        self._student, self._rules = student, by_rules(program)
        outcomes_of(self._choose, run.simulator(), run.users("screening", _WATCHED))

    def candidates(self) -> Iterator[Rule]:
        """The most promising line of one or two facts, then the best for the turns still left."""
        if not self.holds:
            return
        holds, promise = np.array(self.holds, np.float32), np.array(self.promise)
        for _ in range(_CANDIDATES):
            hopeful = np.argsort(-promise.clip(0).sum(0))[: 2 * _CANDIDATES]
            totals = np.array([holds.T @ (holds * promise[:, [action]]) for action in hopeful])
            # A second fact has to earn its place.
            totals *= np.where(np.eye(len(self.facts)), 1, 0.9)
            rank, first, second = np.unravel_index(totals.argmax(), totals.shape)
            if totals[rank, first, second] <= 0:
                return
            action = hopeful[rank]
            promise[holds[:, first] * holds[:, second] * promise[:, action] != 0] = 0
            facts = tuple(self.facts[at] for at in sorted({int(first), int(second)}))
            yield _advice(facts, str(self._student.encoding.actions[action]))

    def _choose(self, dialogues: Sequence[Dialogue]) -> list[str | None]:
        encoding = self._student.encoding
        advice = self._rules(dialogues)
        values = runner.step_network(self._student, dialogues)
        allowed = encoding.masks([dialogue.turn.allowed for dialogue in dialogues])
        choices = encoding.choose_each(values, allowed)
        for at, (dialogue, advised, own) in enumerate(zip(dialogues, advice, choices, strict=True)):
            if advised and own:
                self.holds.append([test(dialogue.state, dialogue.turn) for test in self._tests])
                gains = values[at] - values[at, encoding.positions[advised]]
                # Beside bad advice anything looks good, so only the student's own choice can gain.
                ceilings = _MOST_PROMISE * encoding.mask(frozenset([own]))
                self.promise.append(gains.clip(-_MOST_PROMISE, ceilings) * allowed[at])
                self.disagreements.update([(advised, own)] if own != advised else [])
        return choices


def _facts(program: Program) -> Iterator[Fact]:
    """What a proposed condition may say, the most general first."""
    given = [slot.name for slot in program.slots.values() if slot.given]
    for negated in (False, True):
        yield from (Fact("user", name, negated=negated) for name in (NULL, *program.intents))
        for name in dict.fromkeys(action.name for action in program.actions.values()):
            yield Fact("system", name, negated=negated)
        if program.entities:
            yield Fact("offered", negated=negated)
    if program.entities:
        yield from (Fact("matches", op="=", value=0), Fact("matches", op=">", value=4))
    if "request" in program.intents:
        yield from (
            Fact("user", "request", s.name) for s in program.slots.values() if s.requestable
        )
    for slot in given:
        if "inform" in program.intents:
            yield Fact("user", "inform", slot)
        for negated in (False, True):
            yield from (Fact(kind, slot=slot, negated=negated) for kind in ("known", "confirmed"))
        yield from (Fact("confidence", slot=slot, op="<", value=limit) for limit in (0.5, 0.9))


def _advice(facts: tuple[Fact, ...], action: str) -> Rule:
    text = f"advise if {spell_condition((facts,))} then {action}"
    return Rule((facts,), (action,), text, text, Place("", 0))


def _outcomes(run: Run, lines: Sequence[Rule], purpose: str, count: int) -> list[bool]:
    program = run.model.program
    rules = by_rules(program.model_copy(update={"advice": (*lines, *program.advice)}))
    return outcomes_of(rules, run.simulator(), run.users(purpose, count))


def _screen(run: Run, candidates: Sequence[Rule], progress: Progress) -> list[Rule]:
    kept: list[Rule] = []
    best = _outcomes(run, kept, "screening", _SCREENING)
    for done, line in enumerate(candidates):
        progress("Trying advice", done / len(candidates))
        outcomes = _outcomes(run, [*kept, line], "screening", _SCREENING)
        gain, error = paired_gain(outcomes, best)
        if gain > error:
            kept, best = [*kept, line], outcomes
        if len(kept) == _MOST_PROPOSED:
            break
    return kept


def _measure(run: Run, lines: Sequence[Rule]) -> Iterator[Suggestion]:
    """A line whose gain could be chance is left out."""
    kept: list[Rule] = []
    best = _outcomes(run, kept, "proposals", _MEASURING) if lines else []
    for line in lines:
        outcomes = _outcomes(run, [*kept, line], "proposals", _MEASURING)
        gain, error = paired_gain(outcomes, best)
        if gain > 2 * error:
            kept, best = [*kept, line], outcomes
            yield Suggestion(line.text, gain, error)
