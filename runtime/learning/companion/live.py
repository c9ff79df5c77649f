"""A companion: it chooses each turn of many conversations, and learns from how they end.

companion = Companion(agent.model, checkpoint="bot.checkpoint")
companion.attach(chat := agent.start(), "c17")
...
companion.finish("c17", success=True)     # later, or never
companion.train()                         # on any thread but a turn's
"""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from budwood.runtime.dialogue.state import State, Turn
from budwood.runtime.evaluation.curves import moving_success
from budwood.runtime.learning.companion import checkpoint as checkpoints
from budwood.runtime.learning.companion.assembly import assemble
from budwood.runtime.learning.companion.experience import Episode, Scribe
from budwood.runtime.learning.companion.guided import Guided
from budwood.runtime.learning.companion.scheme import GUIDED, Scheme
from budwood.runtime.learning.companion.starting import rehearse
from budwood.runtime.learning.companion.teachers import (
    Ask,
    Question,
    Rationed,
    TeacherName,
    current_teacher,
    teacher_of,
)
from budwood.runtime.learning.companion.verdict import Verdict, on_live_users
from budwood.runtime.learning.companion.waiting import Waiting
from budwood.runtime.learning.learnable import learnable_rules
from budwood.runtime.learning.student import one_thread
from budwood.runtime.model.files import StrPath
from budwood.runtime.model.model import Model, Origin
from budwood.runtime.model.network import Network

if TYPE_CHECKING:
    from budwood.runtime.dialogue.conversation import Conversation

_OUTCOMES_KEPT = 20_000
_RECENT_MOVES = 500
_CURVE_POINTS = 200


class Decision(NamedTuple):
    action: str | None
    source: str  # "network", "teacher" or "human"; "rule" for a turn that is not open
    episode: Episode  # the conversation as it will be, if the turn is recorded


@dataclass(frozen=True)
class Status:
    dialogues: int  # learned from
    success: float | None  # over the last 250 with feedback
    curve: list[tuple[int, float]]  # that figure, by the count of dialogues with feedback
    teacher_share: float | None  # of recent open turns, those that went as a teacher said
    certainty: float | None  # by dropout's votes, or how often the student agrees with the critic
    budget_left: int | None


class Companion:
    """Thread-safe. Guards and binding rules hold whoever acts, since the engine applies them."""

    KEPT = (
        "method", "acting", "training", "is_started", "waiting", "dialogues", "judged", "outcomes",
        "taught", "certainties",
    )  # fmt: skip

    def __init__(
        self,
        model: Model,
        *,
        teacher: TeacherName | None = None,
        scheme: Scheme = GUIDED,
        ask: Ask | None = None,
        budget: int = 100,
        seed: int = 0,
        checkpoint: StrPath | None = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """`budget` limits the answers of the person behind `ask`, or else of a budgeted scheme's
        teacher. The student starts as a copy of the model, unless that has never been trained.
        """
        self.acting, self.training = np.random.default_rng(seed).spawn(2)
        current = current_teacher(model)
        teacher = teacher or current
        # Rules keep no notes, so those of the current model serve whoever teaches.
        self._current = teacher_of(model, current)
        self._teacher = self._current if teacher == current else teacher_of(model, teacher)
        self._rationed = None
        if ask or scheme.is_budgeted:
            source = "human" if ask else "teacher"
            self._rationed = Rationed(ask or self._teacher.answer, budget, source)
        self.method = assemble(
            scheme, model.program, self._teacher, self._current, self._rationed, self.training
        )
        self.is_started = not model.lineage
        self.waiting = Waiting()
        self.dialogues = self.judged = 0
        self.outcomes: deque[bool] = deque(maxlen=_OUTCOMES_KEPT)
        self.taught: deque[bool] = deque(maxlen=_RECENT_MOVES)
        self.certainties: deque[float] = deque(maxlen=_RECENT_MOVES)
        self.settings = {
            "model": model.id,
            "scheme": repr(scheme),
            "teacher": f"{teacher} and a person" if ask else teacher,
            "seed": seed,
        }
        self._model, self._scheme, self._seed = model, scheme, seed
        self._scribe = Scribe(model.program)
        self._lock, self._trainer = threading.Lock(), threading.RLock()
        self._checkpoint, self._clock = checkpoint, clock
        if checkpoint is not None and Path(checkpoint).exists():
            checkpoints.restore(self, self.settings, checkpoint)
            self.method.publish()
        self._save_at, self._saved = checkpoints.next_due(clock(), clock()), self._progress()

    @property
    def spent(self) -> int:
        """Of the budget."""
        return self._rationed.spent if self._rationed else 0

    def attach(self, chat: "Conversation", conversation: str | None = None) -> None:
        """Choose this conversation's turns. It is known by `chat.state.id` unless it is named."""
        name = chat.state.id if conversation is None else conversation

        def choose(state: State, turn: Turn) -> tuple[str | None, str]:
            decision = self.decide(name, state, turn)
            self.record(name, decision)
            return decision.action, decision.source

        chat.chooser = choose

    def decide(self, conversation: str, state: State, turn: Turn) -> Decision:
        """For every turn, open or not. Only a person's answer is spent if it is never recorded."""
        episode = self.waiting.get(conversation)
        if episode is None or state.turn <= episode.turns:  # the name is being used again
            with self._lock:
                episode = self.method.begin(self.acting)
        episode = episode._replace(notes=self._current.watch(turn, episode.notes))
        question, scribe = Question(conversation, state, turn, episode.notes), self._scribe
        action, source, move = None, "rule", None
        if turn.is_open and turn.allowed:
            if self.is_started or isinstance(self.method, Guided):
                move = self.method.choose(
                    episode, question, scribe.move(state.turn, turn), self.acting
                )
                action, source = scribe.encoding.actions[move.action], move.source
            elif answer := self._teacher.answer(question):
                action, source = answer.action, "teacher"
        return Decision(action, source, scribe.write(episode, state.turn, turn, move))

    def record(self, conversation: str, decision: Decision) -> None:
        """Say that a decision was carried out."""
        self.waiting.put(conversation, decision.episode)

    def finish(self, conversation: str, success: bool | None) -> None:
        """Report how a conversation ended. One that is unknown, or forgotten, is ignored."""
        self.waiting.end(conversation, None if success is None else bool(success))

    def train(self, *, fully: bool = False) -> int:
        """Learn from the finished conversations, and count them. `fully` is slower, for the end."""
        with self._trainer, one_thread():
            if not self.is_started:
                self.method.start_from(rehearse(self._model, self._seed), self.training)
                self.method.publish()
                self.is_started = True
            ended = self.waiting.take_ended()
            for episode, success in ended:
                with self._lock:
                    self._count(episode, success)
                self.method.store(episode, success, self.training)
            self.method.train(self.training, fully=fully)
            if self._clock() >= self._save_at:
                self.save()
        return len(ended)

    def save(self) -> None:
        """Write the checkpoint, if there is one and anything is new."""
        with self._trainer:
            start = self._clock()
            if self._checkpoint is not None and (progress := self._progress()) != self._saved:
                checkpoints.save(self, self.settings, self._checkpoint)
                self._saved = progress
            self._save_at = checkpoints.next_due(start, self._clock())

    def close(self) -> None:
        """Learn from what has ended, and keep the rest in the checkpoint."""
        if self.is_started:
            self.train()
        self.save()

    def status(self) -> Status:
        with self._lock:
            outcomes, judged = list(self.outcomes), self.judged
            taught, certainties = list(self.taught), list(self.certainties)
        moving = list(enumerate(moving_success(outcomes).tolist(), judged - len(outcomes) + 1))
        certainty = fmean(certainties) if certainties else None
        return Status(
            dialogues=self.dialogues,
            success=moving[-1][1] if moving else None,
            curve=moving[:: -1 - len(moving) // _CURVE_POINTS][::-1],
            teacher_share=fmean(taught) if taught else None,
            certainty=self.method.agreement if isinstance(self.method, Guided) else certainty,
            budget_left=self._rationed.left if self._rationed else None,
        )

    def verdict(self) -> Verdict:
        """Whether these conversations show that the student may replace the model."""
        method = self.method
        if not isinstance(method, Guided):
            reason = "Only the guided strategy measures the student beside the current model."
            return Verdict(False, None, None, (reason,))
        with self._lock:
            verdict = on_live_users(list(method.rota.student), list(method.rota.control))
        if verdict.promoted and method.student_has_strayed:
            reason = "But the student has since strayed from what the critic has learned."
            return replace(verdict, promoted=False, evidence=(*verdict.evidence, reason))
        return verdict

    def network(self) -> Network:
        with self._trainer:
            if not self.is_started:
                self.train()
            return self.method.network()

    def model(self) -> Model:
        """The student, as a model like any other."""
        return learned_model(self._model, self.network(), self._scheme, self._seed, self.dialogues)

    def _count(self, episode: Episode, success: bool | None) -> None:
        self.dialogues += 1
        if success is not None:
            self.judged += 1
            self.outcomes.append(success)
        self.taught.extend(move.source != "network" for move in episode.moves)
        self.certainties.extend(move.certainty for move in episode.moves)

    def _progress(self) -> tuple[int, int, int]:
        return self.dialogues, self.waiting.changes, self.spent


def learned_model(old: Model, network: Network, scheme: Scheme, seed: int, dialogues: int) -> Model:
    summary: dict[str, Any] = {"scheme": str(scheme), "dialogues": dialogues}
    # The papers' learners never see the turns that rules take.
    rules = learnable_rules(old.program) if scheme.strategy == "guided" else ()
    origin = Origin("learn", seed, old.id if old.lineage else None, rules, summary)
    return replace(old, network=network, lineage=(*old.lineage, origin), id="")
