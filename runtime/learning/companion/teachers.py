"""Whom a student can ask: the bot's rules and advice, a frozen model, or a person."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, Protocol, get_args

from budwood.compiler.program import Program
from budwood.dsl.errors import BudwoodError
from budwood.runtime.dialogue.state import State, Turn
from budwood.runtime.learning.companion.experience import Notes
from budwood.runtime.model.model import Model
from budwood.runtime.model.network import Network
from budwood.runtime.simulation.strategy import Adviser

TeacherName = Literal["rules", "model"]


@dataclass(frozen=True, slots=True)
class Question:
    conversation: str
    state: State
    turn: Turn
    notes: Notes = None  # what the teacher's `watch` made of this conversation
    proposal: str | None = None  # what the bot is about to do; a person is always told
    scores: dict[str, float] = field(default_factory=dict)  # the student's values, best first


@dataclass(frozen=True, slots=True)
class Answer:
    """The proposal itself approves it. None criticises it without naming a better action."""

    action: str | None


Ask = Callable[[Question], Answer | None]


class Teacher(Protocol):
    def watch(self, turn: Turn, notes: Notes) -> Notes:
        """New notes on a conversation, after each of its turns. They start as None."""

    def answer(self, question: Question) -> Answer | None: ...


class RulesTeacher:
    """The bot's advice and, where that is silent, the built-in strategy."""

    def __init__(self, program: Program) -> None:
        self._adviser = Adviser(program)

    def watch(self, turn: Turn, notes: Notes) -> Notes:
        return None

    def answer(self, question: Question) -> Answer | None:
        rule = self._adviser(question.state, question.turn)
        return Answer(rule.then[0]) if rule else None


class ModelTeacher:
    def __init__(self, network: Network) -> None:
        self._network = network

    def watch(self, turn: Turn, notes: Notes) -> Notes:
        network = self._network
        memory = notes[1] if notes else network.blank()
        return network.step(network.encoding.vector(turn.features), memory)

    def answer(self, question: Question) -> Answer | None:
        assert question.notes is not None, "it has not watched this turn"
        action = self._network.encoding.choose(question.notes[0], question.turn.allowed)
        return Answer(action) if action else None


def current_teacher(model: Model) -> TeacherName:
    """What serves users before any learning: the model or, if it was never trained, its rules."""
    return "model" if model.lineage else "rules"


def teacher_of(model: Model, name: TeacherName) -> Teacher:
    if name not in get_args(TeacherName):
        raise BudwoodError(f"there is no teacher {name!r}; choose rules or model")
    if name == "model" and not model.lineage:
        raise BudwoodError("only a trained model can be the teacher; a .dm file has just its rules")
    return ModelTeacher(model.network) if name == "model" else RulesTeacher(model.program)


class Rationed:
    """A teacher's answers, or a person's, under a budget. Only a usable answer is paid for."""

    KEPT = ("spent",)

    def __init__(self, ask: Ask, budget: int, source: str) -> None:
        self.source = source
        self.spent = 0
        self._ask, self._budget = ask, budget
        self._waiting = 0  # questions that are out, each with a unit set aside
        self._lock = threading.Lock()

    @property
    def left(self) -> int:
        return max(0, self._budget - self.spent)

    def answer(self, question: Question) -> Answer | None:
        with self._lock:
            if self._waiting >= self.left:
                return None
            self._waiting += 1
        answer = None
        try:
            given = self._ask(question)
            if given and (given.action is None or given.action in question.turn.allowed):
                answer = given
        finally:
            with self._lock:
                self._waiting -= 1
                self.spent += answer is not None
        return answer
