"""One run of learning from simulated users, as a function of its settings alone."""

import time
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import numpy as np

from budwood.compiler.bot import Bot
from budwood.compiler.program import Program
from budwood.dsl.errors import InputError
from budwood.runtime.learning.companion import checkpoint as checkpoints
from budwood.runtime.learning.companion.live import Companion
from budwood.runtime.learning.companion.scheme import GUIDED, Scheme
from budwood.runtime.learning.companion.teachers import (
    Ask,
    TeacherName,
)
from budwood.runtime.learning.student import fresh_network, one_thread
from budwood.runtime.model.files import StrPath
from budwood.runtime.model.model import Model
from budwood.runtime.model.network import Network
from budwood.runtime.model.part import Part
from budwood.runtime.model.progress import Progress, no_progress
from budwood.runtime.simulation import runner
from budwood.runtime.simulation.dialogue import Dialogue
from budwood.runtime.simulation.rewards import COMPANION
from budwood.runtime.simulation.simulator import DEFAULT_ERROR_RATE, Simulator, dialogue_seeds
from budwood.runtime.simulation.strategy import Adviser

# Each purpose has users of its own, whom no other purpose, nor `train` or `eval`, ever meets.
_PURPOSES = ("learning", "testing", "promotion", "screening", "proposals")
_FIRST_DIALOGUE, _DIALOGUES_FOR_PURPOSE = 2**30, 2**27
_EARLY_TESTS = (0, 100, 250)
_TEST_EVERY = 500


@dataclass(frozen=True)
class Run:
    model: Model  # with no lineage, the student starts with no experience
    teacher: TeacherName = "rules"
    scheme: Scheme = GUIDED
    user: Bot | None = None
    dialogues: int = 2000
    error_rate: float = DEFAULT_ERROR_RATE
    feedback: float = 1.0  # the share of users who report the outcome
    budget: int = 1000
    test_dialogues: int = 400
    seed: int = 0

    def simulator(self) -> Simulator:
        return Simulator(self.model, self.user, error_rate=self.error_rate, rewards=COMPANION)

    def users(self, purpose: str, count: int) -> range:
        skip = _FIRST_DIALOGUE + _PURPOSES.index(purpose) * _DIALOGUES_FOR_PURPOSE
        return dialogue_seeds(self.seed, count, skip=skip)


@dataclass(frozen=True)
class Result:
    outcomes: list[bool]  # of every dialogue that a user took part in, reported or not
    tests: list[tuple[int, float]]  # the student's success alone, after so many dialogues
    network: Network
    questions: int  # that were paid for from the budget


def untrained(bot: Bot) -> Model:
    """A model with no lineage, which understands no words."""
    network = fresh_network(bot.program, "q", np.random.default_rng(0))
    return Model(bot.program, bot.table, network, Part({}, {}), ())


def play(
    run: Run,
    *,
    ask: Ask | None = None,
    checkpoint: StrPath | None = None,
    progress: Progress = no_progress,
) -> Result:
    """The tests only measure: nothing that they see reaches the learner."""
    course = _Course(run, ask)
    if checkpoint is not None and Path(checkpoint).exists():
        checkpoints.restore(course, course.settings, checkpoint)
        course.companion.method.publish()
        if (done := len(course.outcomes)) > run.dialogues:
            raise InputError(checkpoint, f"is past {run.dialogues:,} dialogues: it holds {done:,}")
    now = time.monotonic()
    save_at, spent = checkpoints.next_due(now, now), course.companion.spent
    with one_thread():
        course.companion.train()
        for done in range(len(course.outcomes), run.dialogues):
            if done in _EARLY_TESTS or done % _TEST_EVERY == 0:
                course.test()
            course.converse()
            progress("Learning", (done + 1) / run.dialogues)
            is_due = (now := time.monotonic()) >= save_at or done + 1 == run.dialogues
            # A person's answers are too dear to lose any.
            if checkpoint is not None and (is_due or (ask and course.companion.spent > spent)):
                checkpoints.save(course, course.settings, checkpoint)
                save_at, spent = checkpoints.next_due(now, time.monotonic()), course.companion.spent
        course.companion.train(fully=True)
        course.test()
    tests = [(int(done), success) for done, success in course.tests]
    return Result(course.outcomes, tests, course.companion.network(), course.companion.spent)


def outcomes_of(policy: runner.Policy, simulator: Simulator, users: range) -> list[bool]:
    """In the users' order."""
    places: dict[Dialogue, int] = {}

    def start(place: int) -> Dialogue:
        places[dialogue := simulator.start(users[place])] = place
        return dialogue

    outcomes = [False] * len(users)
    for dialogue in runner.run(map(start, range(len(users))), policy):
        outcomes[places.pop(dialogue)] = dialogue.success
    return outcomes


def teacher_outcomes(run: Run) -> list[bool]:
    """What a run's users would have met, had the teacher served them alone."""
    policy = alone(run.model, run.teacher)
    return outcomes_of(policy, run.simulator(), run.users("learning", run.dialogues))


def alone(model: Model, teacher: TeacherName) -> runner.Policy:
    """A teacher that takes every turn itself."""
    return runner.greedy(model.network) if teacher == "model" else by_rules(model.program)


def by_rules(program: Program) -> runner.Policy:
    adviser = Adviser(program)

    def choose(dialogue: Dialogue) -> str | None:
        rule = adviser(dialogue.state, dialogue.turn) if dialogue.turn.is_open else None
        return rule.then[0] if rule else None

    return lambda dialogues: list(map(choose, dialogues))


class _Course:
    KEPT = ("companion", "reporting", "outcomes", "tests")

    def __init__(self, run: Run, ask: Ask | None) -> None:
        self.companion = Companion(
            run.model,
            teacher=run.teacher,
            scheme=run.scheme,
            ask=ask,
            budget=run.budget,
            seed=run.seed,
        )
        self.reporting = np.random.default_rng(run.seed)
        self.outcomes: list[bool] = []
        self.tests: list[tuple[int, float]] = []
        users = (run.user or run.model).program.model_dump_json().encode()
        self.settings = self.companion.settings | {
            "users": sha256(users).hexdigest()[:16],
            "error rate": run.error_rate,
            "feedback": run.feedback,
        }
        self._run, self._simulator = run, run.simulator()

    def converse(self) -> None:
        run, companion, name = self._run, self.companion, str(len(self.outcomes) + 1)
        dialogue = self._simulator.start(run.users("learning", run.dialogues)[len(self.outcomes)])
        while not dialogue.done:
            decision = companion.decide(name, dialogue.state, dialogue.turn)
            companion.record(name, decision)
            dialogue.step(decision.action)
        self.outcomes.append(dialogue.success)
        companion.finish(name, dialogue.success if self.reporting.random() < run.feedback else None)
        companion.train()

    def test(self) -> None:
        policy, users = (
            runner.greedy(self.companion.network()),
            self._run.users("testing", self._run.test_dialogues),
        )
        outcomes = outcomes_of(policy, self._simulator, users)
        self.tests.append((len(self.outcomes), float(np.mean(outcomes))))
