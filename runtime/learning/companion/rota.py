"""Who is given each dialogue, by the success that has been measured.

The teacher keeps a share for good, drawn at random, so there is always a control to compare with.
Where the teacher is not the current model, that has a share too, as the student's *rival*.
"""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

TEACHER, EXPLORER, STUDENT, RIVAL = "teacher", "explorer", "student", "rival"

_OPENING = 40  # judged dialogues that are all the teacher's
_LEAST_SHARE = 0.05
_SHARE_ON_PROBATION = 0.15
_REMEMBERED = 1000
# A short window sees a collapse soon, and a long one sees a small, lasting loss.
_WINDOWS = (100, 400)
_STANDARD_ERRORS = 1.65


class Rota:
    KEPT = ("teacher", "explorer", "student", "rival", "judged")

    def __init__(self, *, has_rival: bool = False) -> None:
        self.teacher: deque[bool] = deque(maxlen=_REMEMBERED)
        self.explorer: deque[bool] = deque(maxlen=_REMEMBERED)
        self.student: deque[bool] = deque(maxlen=_REMEMBERED)
        self.rival: deque[bool] = deque(maxlen=_REMEMBERED)
        self.judged = 0
        self._has_rival = has_rival

    @property
    def control(self) -> deque[bool]:
        """The outcomes that the student has to match, to be promoted."""
        return self.rival if self._has_rival else self.teacher

    def count(self, actor: str | None, success: bool) -> None:
        self.judged += 1
        if actor is not None:
            getattr(self, actor).append(success)

    def draw(self, rng: np.random.Generator, *, student_is_ready: bool) -> str:
        share = max(_LEAST_SHARE, _OPENING / max(self.judged, 1))
        if rng.random() < share:
            return TEACHER
        if self._has_rival and rng.random() < share:
            return RIVAL
        actor = STUDENT if student_is_ready and rng.random() < 0.5 else EXPLORER
        # Whoever has fallen behind keeps just enough dialogues to show that it has recovered.
        if self._is_behind(getattr(self, actor)) and rng.random() > _SHARE_ON_PROBATION:
            return TEACHER
        return actor

    @property
    def room(self) -> float:
        """The share of failures that is left to put right."""
        return min(1 - rate(self.teacher)[0], 1 - rate(list(self.explorer)[-_WINDOWS[0] :])[0])

    def _is_behind(self, outcomes: deque[bool]) -> bool:
        teachers, teachers_error = rate(self.teacher)
        return bool(outcomes) and any(
            own + _STANDARD_ERRORS * math.hypot(error, teachers_error) < teachers
            for own, error in (rate(list(outcomes)[-window:]) for window in _WINDOWS)
        )


def rate(outcomes: Sequence[bool]) -> tuple[float, float]:
    """The chance of success and its standard error, by Laplace's rule of succession."""
    chance = (sum(outcomes) + 1) / (len(outcomes) + 2)
    return chance, math.sqrt(chance * (1 - chance) / (len(outcomes) + 2))
