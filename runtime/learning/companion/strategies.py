"""How a teacher takes part in a DQN's dialogues: not at all, as a critic, or by example."""

import numpy as np

from budwood.compiler.program import Program
from budwood.runtime.learning.companion.dqn import Proposal
from budwood.runtime.learning.companion.experience import Columns, Episode, Move, Pool
from budwood.runtime.learning.companion.heuristics import Consultant
from budwood.runtime.learning.companion.qnet import (
    IMITATION_RATE,
    TEMPERATURE,
    Lesson,
    QNet,
    chances,
)
from budwood.runtime.learning.companion.scheme import TURN_COST, Scheme
from budwood.runtime.learning.companion.teachers import Question

POOL = 30_000
# In every paper, the teacher's reward is as large as the cost of a turn.
PRAISE = TURN_COST

_FIRST_EXAMPLES, _MORE_EXAMPLES = 100, 50
_STEPS = 30


class Untaught:
    """The other strategies change one or more of these steps."""

    KEPT: tuple[str, ...] = ("pool", "dialogues")

    def __init__(self) -> None:
        self.pool = Pool(POOL)
        self.dialogues = 0

    def intervene(
        self, question: Question, move: Move, proposal: Proposal, rng: np.random.Generator
    ) -> Move:
        """The move as it is made. It comes as the student would make it."""
        return move

    def store(self, episode: Episode, rows: Columns, rng: np.random.Generator) -> None:
        self.pool.add(rows)
        self.dialogues += 1

    def replayed(self, rng: np.random.Generator) -> Pool:
        """The pool that the next batch comes from."""
        return self.pool


class Advised(Untaught):
    """Critic advice (CA) rewards the student's action. Example action (EA) replaces it."""

    KEPT: tuple[str, ...] = (*Untaught.KEPT, "consultant")

    def __init__(self, consultant: Consultant, scheme: Scheme) -> None:
        super().__init__()
        self.consultant = consultant
        self._scheme = scheme

    def intervene(
        self, question: Question, move: Move, proposal: Proposal, rng: np.random.Generator
    ) -> Move:
        strategy, last = self._scheme.strategy, self._scheme.taught_dialogues
        if last is not None and self.dialogues >= last:
            return move
        advised = self.consultant.consult(question, move, proposal, rng)
        if advised is None:
            return move
        if strategy == "ca" or advised < 0:
            return move._replace(extra=PRAISE if advised == move.action else -PRAISE)
        extra, source = PRAISE * (strategy == "eapc"), self.consultant.teacher.source
        return move._replace(action=advised, advised=advised, source=source, extra=extra)


class PredictedCritique(Advised):
    """EAPC: a classifier of the teacher's examples judges the turns that the teacher does not."""

    KEPT = (*Advised.KEPT, "examples", "predictor", "fitted_on")

    def __init__(
        self, consultant: Consultant, scheme: Scheme, program: Program, rng: np.random.Generator
    ) -> None:
        super().__init__(consultant, scheme)
        self.examples = Pool(POOL)
        self.predictor = QNet(program, rng)
        self.fitted_on = 0

    def store(self, episode: Episode, rows: Columns, rng: np.random.Generator) -> None:
        taught = rows["advised"] >= 0
        self.examples.add({name: rows[name][taught] for name in ("features", "allowed", "action")})
        if self.examples.added > max(_FIRST_EXAMPLES, self.fitted_on + _MORE_EXAMPLES):
            self._fit(rng)
        if self.fitted_on:
            (values,) = self.predictor.values(rows["features"], self.predictor.arrays)
            predicted = chances(values, rows["allowed"], TEMPERATURE)
            agrees = np.where(predicted.argmax(1) == rows["action"], 1, -1)
            critique = (PRAISE * agrees * predicted.max(1)).astype(np.float32)
            rows = rows | {"extra": np.where(rows["extra"], rows["extra"], critique)}
        super().store(episode, rows, rng)

    def _fit(self, rng: np.random.Generator) -> None:
        self.fitted_on = self.examples.added
        lesson = Lesson.copying(self.examples.in_order())
        self.predictor.imitate([lesson], steps=_STEPS, rate=IMITATION_RATE, rng=rng)
