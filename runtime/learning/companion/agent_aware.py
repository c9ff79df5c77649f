"""Agent-Aware Dropout DQN (Chen et al., 2017): the teacher withdraws as the student gets surer."""

import math
from collections import deque
from statistics import fmean

import numpy as np

from budwood.runtime.learning.companion.dqn import Proposal
from budwood.runtime.learning.companion.experience import Columns, Episode, Move, Pool
from budwood.runtime.learning.companion.heuristics import position
from budwood.runtime.learning.companion.strategies import POOL, PRAISE, Untaught
from budwood.runtime.learning.companion.teachers import Question, Teacher
from budwood.runtime.model.encoding import Encoding

# The paper's is 0.7. Here a student that knows nothing is already surer than that, and teaching
# would end within 400 dialogues.
THRESHOLD = 0.9
WINDOW = 200

_GOLDEN = (math.sqrt(5) + 1) / 2


def teacher_probability(shortfall: float) -> float:
    """From 0 to 1 as the shortfall in certainty is, but concave: a straight line proved unsafe."""
    return _GOLDEN - 1 / (shortfall + _GOLDEN - 1)


class Certainty:
    """The student's moving certainty, and the share of turns that it leaves to the teacher."""

    KEPT = ("recent", "lowest", "streak", "share")

    def __init__(self) -> None:
        self.recent: deque[float] = deque(maxlen=WINDOW)
        self.lowest = THRESHOLD
        self.streak = 0  # dialogues in a row with the moving certainty at the threshold or above
        self.share = 1.0

    @property
    def is_teaching(self) -> bool:
        return self.streak < WINDOW

    def add(self, certainty: float) -> None:
        """Take in the mean certainty of a dialogue."""
        self.recent.append(certainty)
        if len(self.recent) < WINDOW or not self.is_teaching:
            return
        moving = fmean(self.recent)
        self.lowest = min(self.lowest, moving)
        if moving >= THRESHOLD:
            self.streak, self.share = self.streak + 1, 0.0
        else:
            shortfall = (THRESHOLD - moving) / (THRESHOLD - self.lowest)
            self.streak, self.share = 0, teacher_probability(shortfall)


class AgentAware(Untaught):
    KEPT = (*Untaught.KEPT, "teacher_pool", "certainty")

    def __init__(self, teacher: Teacher, encoding: Encoding, pools: int) -> None:
        super().__init__()
        self.teacher_pool = Pool(POOL)
        self.certainty = Certainty()
        self._teacher, self._encoding, self._is_apart = teacher, encoding, pools == 2

    def intervene(
        self, question: Question, move: Move, proposal: Proposal, rng: np.random.Generator
    ) -> Move:
        if not self.certainty.is_teaching:
            return move
        advised = position(self._teacher.answer(question), self._encoding)
        if advised < 0:
            return move
        if rng.random() < self.certainty.share:
            move = move._replace(action=advised, source="teacher")
        return move._replace(advised=advised, extra=PRAISE if move.action == advised else -PRAISE)

    def store(self, episode: Episode, rows: Columns, rng: np.random.Generator) -> None:
        self.certainty.add(fmean(move.certainty for move in episode.moves))
        apart = np.array([self._is_apart and move.source == "teacher" for move in episode.moves])
        self.teacher_pool.add({name: column[apart] for name, column in rows.items()})
        super().store(episode, {name: column[~apart] for name, column in rows.items()}, rng)

    def replayed(self, rng: np.random.Generator) -> Pool:
        pools = [self.pool, self.teacher_pool]
        chosen = int(rng.random() < self.certainty.share)
        return pools[chosen] or pools[1 - chosen]
