"""Learning from live traffic. Importing this imports torch."""

import logging
import threading
from collections import OrderedDict, deque
from contextvars import ContextVar
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from budwood.runtime.dialogue.reply import Reply
from budwood.runtime.dialogue.state import State, Turn
from budwood.runtime.learning.companion.live import Companion, Decision
from budwood.runtime.learning.companion.scheme import Scheme, When
from budwood.runtime.learning.companion.teachers import Answer, Question, TeacherName
from budwood.runtime.model.acts import Hypothesis
from budwood.runtime.model.bud import save_model
from budwood.runtime.model.files import StrPath
from budwood.runtime.model.model import Model
from budwood.runtime.serving.desk import Desk, Query
from budwood.runtime.serving.messages import beliefs_of, readings

_DIALOGUES_KEPT = 2_000
_LINES_SHOWN = 12
_JUDGE_EVERY = 50  # dialogues

_log = logging.getLogger(__name__)
# The words of the turn being decided: the student is given only their meaning.
_words: ContextVar[str | None] = ContextVar("words", default=None)


@dataclass
class Lesson:
    """The student's part in one attempt at a turn. It counts only if the turn is stored."""

    student: Companion
    conversation: str
    words: str | None
    decision: Decision | None = None

    def choose(self, state: State, turn: Turn) -> tuple[str | None, str]:
        _words.set(self.words)
        self.decision = self.student.decide(self.conversation, state, turn)
        return self.decision.action, self.decision.source

    def keep(self) -> None:
        if self.decision is not None:
            self.student.record(self.conversation, self.decision)


class Learning:
    """A student of whichever model is being served, with a desk for a human teacher.

    `folder` gets its checkpoint and, once it has proved better than that model, `ID.bud`.
    """

    def __init__(
        self,
        folder: StrPath,
        *,
        teacher: TeacherName = "model",
        heuristic: When = "early",
        budget: int = 100,
        desk_timeout: float = 20.0,
        seed: int = 0,
    ) -> None:
        self.desk = Desk(desk_timeout)
        self._folder = Path(folder).absolute()
        self._teacher = teacher
        self._scheme, self._budget, self._seed = Scheme(heuristic=heuristic), budget, seed
        self._students: dict[str, Companion] = {}  # one at most, under its model's id
        self._evidence: list[str] = []
        self._unjudged = 0
        self._dialogues: OrderedDict[str, deque[tuple[str, str]]] = OrderedDict()
        self._lock = threading.Lock()

    def follow(self, model: Model) -> Companion:
        """Its student, taking over from any other model's."""
        if model.id not in self._students:
            self.close()
            self._folder.mkdir(mode=0o700, exist_ok=True)
            student = Companion(
                model,
                teacher=self._teacher,
                scheme=self._scheme,
                ask=self._ask,
                budget=self._budget,
                seed=self._seed,
                checkpoint=self._folder / f"{model.id}.checkpoint",
            )
            self._students, self._evidence = {model.id: student}, []
        return self._students[model.id]

    def train(self, model: Model) -> None:
        """Do the pending updates. One thread calls this, and never a turn's."""
        student = self.follow(model)
        self._unjudged += student.train()
        if self._unjudged >= _JUDGE_EVERY:
            self._judge(model.id, student)

    def close(self) -> None:
        students, self._students = self._students, {}
        for model, student in students.items():
            student.close()
            self._judge(model, student)

    def lesson(self, model: Model, conversation: str, words: str | None) -> Lesson | None:
        """None for the moment after a swap, when the new model has no student yet."""
        student = self._students.get(model.id)
        return None if student is None else Lesson(student, conversation, words)

    def overhear(self, conversation: str, reply: Reply) -> None:
        """Keep the last lines of recent dialogues, in memory alone, to show to the teacher."""
        with self._lock:
            lines = self._dialogues.setdefault(conversation, deque(maxlen=_LINES_SHOWN))
            if reply.said is not None or reply.heard:
                lines.append(_user_line(reply.said, reply.heard or []))
            lines.append(("bot", reply.text))
            self._dialogues.move_to_end(conversation)
            if len(self._dialogues) > _DIALOGUES_KEPT:
                self._dialogues.popitem(last=False)

    def finish(self, conversation: str, success: bool | None) -> None:
        with self._lock:
            self._dialogues.pop(conversation, None)
        for student in self._students.values():
            student.finish(conversation, success)

    def status(self) -> dict[str, Any] | None:
        student = next(iter(self._students.values()), None)
        return None if student is None else asdict(student.status()) | {"evidence": self._evidence}

    def _judge(self, model: str, student: Companion) -> None:
        verdict, self._unjudged = student.verdict(), 0
        self._evidence = list(verdict.evidence)
        if verdict.promoted:
            path = self._folder / f"{model}.bud"
            save_model(student.model(), path)
            self._evidence.append(f"The student is saved as {path}.")
            _log.info("The student does better than model %s, and is saved as %s", model, path)

    def _ask(self, question: Question) -> Answer | None:
        with self._lock:
            dialogue = list(self._dialogues.get(question.conversation, ()))
        dialogue.append(_user_line(_words.get(), question.turn.hypotheses))
        beliefs, proposal = beliefs_of(question.state), str(question.proposal)
        query = Query(question.conversation, dialogue, beliefs, proposal, question.scores)
        if (given := self.desk.ask(query)) is None:
            return None
        return Answer({"approve": proposal, "criticise": None, "pick": given.action}[given.verdict])


def _user_line(words: str | None, heard: list[Hypothesis]) -> tuple[str, str]:
    return "user", str(readings(heard)[0].value) if words is None else words
