"""When to ask a teacher whose answers are rationed (Chang et al., 2017)."""

from collections import deque
from dataclasses import replace

import numpy as np

from budwood.runtime.learning.companion.dqn import Proposal
from budwood.runtime.learning.companion.experience import Move
from budwood.runtime.learning.companion.scheme import TURN_COST, Scheme
from budwood.runtime.learning.companion.teachers import Answer, Question, Rationed
from budwood.runtime.model.encoding import Encoding

_CHANCE = 0.6
_IMPORTANT = 5 * TURN_COST
_UNCERTAIN = 10 * TURN_COST
_WINDOW = 25


class Heuristic:
    KEPT = ("prospects",)

    def __init__(self, scheme: Scheme) -> None:
        self.prospects: deque[float] = deque(maxlen=_WINDOW)
        self._parts, self._alpha = scheme.heuristic.split("&"), scheme.alpha

    def fires(self, move: Move, proposal: Proposal, rng: np.random.Generator) -> bool:
        importance, earlier = np.ptp(proposal.values[move.allowed]), self.prospects.copy()
        self.prospects.append(proposal.prospect)
        holds = {
            "early": True,
            "rand": rng.random() < _CHANCE,
            "sit": importance > _IMPORTANT,
            "sut": importance < _UNCERTAIN,
            "fpt": not earlier or proposal.prospect < self._alpha * sum(earlier) / len(earlier),
        }
        return all(holds[part] for part in self._parts)


class Consultant:
    """A rationed teacher, and the heuristic that says when to ask it."""

    KEPT = ("teacher", "heuristic")

    def __init__(self, teacher: Rationed, scheme: Scheme, encoding: Encoding) -> None:
        self.teacher = teacher
        self.heuristic = Heuristic(scheme)
        self._encoding = encoding

    def consult(
        self, question: Question, move: Move, proposal: Proposal, rng: np.random.Generator
    ) -> int | None:
        """The teacher's action, or -1 for a bare criticism. None if the student is on its own."""
        if not self.teacher.left or not self.heuristic.fires(move, proposal, rng):
            return None
        names, values = self._encoding.actions, proposal.values
        ranked = sorted(np.flatnonzero(move.allowed), key=lambda at: -values[at])
        scores = {str(names[at]): float(values[at]) for at in ranked}
        asked = replace(question, proposal=names[proposal.action], scores=scores)
        answer = self.teacher.answer(asked)
        return None if answer is None else position(answer, self._encoding)


def position(answer: Answer | None, encoding: Encoding) -> int:
    return encoding.positions[answer.action] if answer and answer.action else -1
