"""Budwood's own scheme: a critic improves on the teacher, and the student copies the result.

The *explorer* follows one draw from the critic's posterior for a whole dialogue, so it leaves the
teacher only where the evidence allows that something else is better. The student is given dialogues
of its own once the critic finds little fault with it. The `rota` hands them back to the teacher
from either one whose measured success falls behind.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from budwood.compiler.program import Program
from budwood.runtime.learning.companion.critic import Critic, Opinion
from budwood.runtime.learning.companion.dqn import Proposal
from budwood.runtime.learning.companion.experience import (
    Columns,
    Episode,
    Move,
    Pool,
    affordable,
    examples,
    joined,
    tabulate,
)
from budwood.runtime.learning.companion.heuristics import Consultant, position
from budwood.runtime.learning.companion.qnet import (
    IMITATION_RATE,
    Lesson,
    QNet,
    best_allowed,
    chances,
)
from budwood.runtime.learning.companion.relations import Relations
from budwood.runtime.learning.companion.rota import EXPLORER, RIVAL, STUDENT, Rota
from budwood.runtime.learning.companion.starting import Rehearsal, copy_choices
from budwood.runtime.learning.companion.teachers import ModelTeacher, Question, Teacher
from budwood.runtime.model.encoding import Floats, Mask
from budwood.runtime.model.network import Network

_JUDGED, _UNJUDGED, _RULED = 30_000, 10_000, 3_000  # moves kept
_LEAST_NEWS, _SHARE_OF_NEWS, _MOST_NEWS = 10, 0.08, 250  # judged dialogues between fits
_DRAWS = 16
_BOLDNESS = 0.5  # the width of the draws, for each share of failures that is left
_BOLDEST, _SETTLING = 2.5, 400  # how much wider the widest draw gets, over so many dialogues
_DIALOGUES_FOR_DEPARTURE = 100  # the explorer gets one in each dialogue, and earns the rest
_STEPS, _STEPS_FULLY = 60, 600
_SHARPNESS = 0.01
_MOST_REGRET = 0.004  # for a move, in the critic's eyes
_CHECKED = 2000  # moves that it is measured on
_WORST_MOVE = 0.25  # the regret for one that is not an option
# What a person's verdict on an action counts for, beside 1 for a success.
_PRAISE = 0.3


class _Published(NamedTuple):
    """All that choosing reads. Training replaces it whole, so that no turn waits."""

    doubts: list[Opinion]
    student: dict[str, Floats]


class Guided:
    KEPT = (
        "net", "critic", "rota", "judged", "unjudged", "ruled", "consultant", "news", "regret",
        "agreement", "draws", "shown",
    )  # fmt: skip

    def __init__(
        self,
        program: Program,
        teacher: Teacher,
        current: Teacher,
        consultant: Consultant | None,
        rate: float | None,
        rng: np.random.Generator,
    ) -> None:
        """The teacher must cost nothing to ask. The consultant is a person, who may overrule it.

        `current` is what the student would replace. It is usually the teacher.
        """
        self.net = QNet(program, rng)
        self.critic = Critic(Relations(program, self.net.encoding))
        self.rota = Rota(has_rival=current is not teacher)
        self.judged, self.unjudged, self.ruled = (
            Pool(affordable(moves, self.net.encoding)) for moves in (_JUDGED, _UNJUDGED, _RULED)
        )
        self.consultant = consultant
        self.shown = np.zeros(len(self.net.encoding.actions), np.bool_)  # by people, against tact
        self.news = 0  # judged dialogues since the last fit
        self.regret = math.inf
        self.agreement: float | None = None
        self.draws = self.critic.draw(np.zeros(_DRAWS), rng)
        self._teacher, self._current, self._rate = teacher, current, rate or IMITATION_RATE
        self.publish()

    @property
    def student_is_ready(self) -> bool:
        return self.regret < _MOST_REGRET

    @property
    def student_has_strayed(self) -> bool:
        """Further than the noise of one lesson takes it, so its past success no longer tells."""
        return self.regret > 3 * _MOST_REGRET

    def start_from(self, rehearsal: Rehearsal, rng: np.random.Generator) -> None:
        copy_choices(self.net, rehearsal, self._rate, rng)
        if isinstance(self._teacher, ModelTeacher):
            # Until real dialogues push them out, they keep the student from forgetting.
            for episode, _ in rehearsal:
                self.store(episode, None, rng)

    def begin(self, rng: np.random.Generator) -> Episode:
        actor = self.rota.draw(rng, student_is_ready=self.student_is_ready)
        return Episode(actor, int(rng.integers(_DRAWS)))

    def choose(
        self, episode: Episode, question: Question, move: Move, rng: np.random.Generator
    ) -> Move:
        published = self._published
        advised = self._answer(self._teacher, question, move)
        doubt = published.doubts[episode.lot]
        options = self._options(move.allowed[None], move.tactful[None], [advised])
        (judged,) = self._judge(doubt, move.features[None], options, [advised])
        (own,) = self.net.values(move.features, published.student)
        if episode.actor == STUDENT:
            action = int(best_allowed(own, move.allowed))
        elif episode.actor == RIVAL:
            action = self._answer(self._current, question, move)
        elif episode.actor == EXPLORER and self._may_depart(episode):
            action = int(judged.argmax())
        else:
            action = advised
        source = "teacher" if action == advised and episode.actor != STUDENT else "network"
        move = move._replace(action=action, advised=advised, source=source)
        if self.consultant is None:
            return move
        # The critic knows how far apart the actions are, and the student what the turn is worth.
        values = np.maximum(judged, judged[np.isfinite(judged)].min()) - judged[advised]
        proposal = Proposal(action, values + own[advised], float(own[advised]))
        return _overruled(move, self.consultant.consult(question, move, proposal, rng))

    def store(self, episode: Episode, success: bool | None, rng: np.random.Generator) -> None:
        if episode.ruled:
            self.ruled.add(examples(episode.ruled))
        for move in episode.moves:
            self.shown[move.action] |= move.source == "human" and not move.tactful[move.action]
        if episode.moves:
            (self.unjudged if success is None else self.judged).add(tabulate(episode, success))
        if success is None:
            return
        is_overruled = any(move.source == "human" for move in episode.moves)
        self.rota.count(None if is_overruled or not episode.is_whole else episode.actor, success)
        self.news += 1

    def train(self, rng: np.random.Generator, *, fully: bool = False) -> None:
        due = min(max(_LEAST_NEWS, _SHARE_OF_NEWS * self.rota.judged), _MOST_NEWS)
        if not self.judged or (self.news < due and not fully):
            return
        self.news = 0
        self.fit(self.critic, self.judged.in_order())
        self.draws = self.critic.draw(self._widths(), rng)
        self._teach(_STEPS_FULLY if fully else _STEPS, rng)
        self.publish()

    def fit(self, critic: Critic, rows: Columns) -> None:
        critic.fit(rows, self._options(rows["allowed"], rows["tactful"], rows["advised"]))

    def publish(self) -> None:
        student = {name: array.copy() for name, array in self.net.arrays.items()}
        self._published = _Published(list(map(self.critic.opinion, self.draws)), student)

    def network(self) -> Network:
        return Network(self.net.blocks, self._published.student)

    def _options(self, allowed: Mask, tactful: Mask, advised: ArrayLike) -> Mask:
        """In each turn: the teacher's action, the tactful ones, and those that people have used."""
        options = tactful | allowed & self.shown
        options[np.arange(len(options)), np.asarray(advised)] = True
        return options

    def _answer(self, teacher: Teacher, question: Question, move: Move) -> int:
        action = position(teacher.answer(question), self.net.encoding)
        return int(move.allowed.argmax()) if action < 0 else action

    def _may_depart(self, episode: Episode) -> bool:
        """A wrong idea that is followed in every turn loses the user; tried once, seldom."""
        departures = sum(move.action != move.advised for move in episode.moves)
        return departures <= self.rota.judged // _DIALOGUES_FOR_DEPARTURE

    def _widths(self) -> NDArray[np.float64]:
        """Narrow draws are safe, but would never try again what had bad luck. So a few are wide."""
        widest = 1 + (_BOLDEST - 1) * min(1, self.rota.judged / _SETTLING)
        return _BOLDNESS * self.rota.room * widest ** (np.linspace(0, 1, _DRAWS) ** 6)

    def _judge(
        self, opinion: Opinion, features: Floats, options: Mask, advice: ArrayLike
    ) -> Floats:
        """The advantages of the options, and -inf for the other actions."""
        advised = np.asarray(advice)
        context = self.critic.relations.context(features, advised)
        return np.where(options, opinion.advantages(features, context, advised), -np.inf)

    def _teach(self, steps: int, rng: np.random.Generator) -> None:
        rows = joined([pool.in_order() for pool in (self.unjudged, self.judged) if pool])
        features, allowed = rows["features"], rows["allowed"]
        opinion = self.critic.opinion(self.critic.weights)
        options = self._options(allowed, rows["tactful"], rows["advised"])
        values = self._judge(opinion, features, options, rows["advised"])
        worth = values.max(1) + self.critic.baseline(rows)
        lessons = [Lesson(features, allowed, chances(values, allowed, _SHARPNESS), worth)]
        lessons += [Lesson.copying(self.ruled.in_order())] if self.ruled else []
        self.net.imitate(lessons, steps=steps, rate=self._rate, rng=rng)
        (own,) = self.net.values(features[-_CHECKED:], self.net.arrays)
        chosen, recent = best_allowed(own, allowed[-_CHECKED:]), values[-_CHECKED:]
        regrets = recent.max(1) - recent[np.arange(len(chosen)), chosen]
        self.regret = float(regrets.clip(max=_WORST_MOVE).mean())
        self.agreement = float(np.mean(regrets == 0))


def _overruled(move: Move, picked: int | None) -> Move:
    """A person's verdict counts as a reward for that move alone."""
    if picked is None:
        return move
    if picked < 0:
        return move._replace(extra=-_PRAISE)
    source = move.source if picked == move.action else "human"
    return move._replace(action=picked, source=source, extra=_PRAISE)
