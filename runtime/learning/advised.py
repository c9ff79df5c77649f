"""Teaching a fresh network what the advice says, with no logs."""

from collections.abc import Iterator
from random import Random
from typing import NamedTuple

import numpy as np

from budwood.runtime.dialogue.state import State
from budwood.runtime.learning.drills import Rambler
from budwood.runtime.learning.episodes import Episodes, fit, one_hot
from budwood.runtime.learning.progress import Progress
from budwood.runtime.learning.student import Adam, Student
from budwood.runtime.learning.teacher import Lesson, Teacher
from budwood.runtime.model.encoding import Encoding
from budwood.runtime.simulation.noise import Noise
from budwood.runtime.simulation.simulator import Simulator

# The share of a target that is spread over the latitude, so that reinforcement tries all of it.
_SPREAD = 0.3
_DRILL_LENGTHS = (3, 5, 8, 8, 12, 12, 30)
_DRILL_NOISES = (Noise(), Noise(), Noise(0.05, 0.95, 0.6), Noise(0.2, 0.75, 0.6))
_MOST_STEPS = 3000


class Taught(NamedTuple):
    features: dict[str, float]
    allowed: frozenset[str]
    lesson: Lesson


def imitate_advice(
    student: Student,
    simulator: Simulator,
    teacher: Teacher,
    seeds: range,
    rng: np.random.Generator,
    progress: Progress,
) -> Episodes:
    """Fit the student to the teacher's dialogues and drills, and return them."""
    progress("Following the advice", 0)
    drills = Drills(simulator, teacher, Random(int(rng.integers(2**63))))
    dialogues = [*_demonstrate(simulator, teacher, seeds), *drills.make(drills.enough)]
    episodes = to_episodes(student.encoding, dialogues)
    steps = min(len(dialogues) // 4, _MOST_STEPS)
    optimiser = Adam(student.trainable, rate=8e-3, decay=0.1)
    fit(student, episodes, optimiser, steps=steps, rng=rng, progress=progress)
    return episodes


class Drills:
    """The teacher's answers to someone who rambles, and goes on after a goodbye."""

    def __init__(self, simulator: Simulator, teacher: Teacher, rng: Random) -> None:
        self._simulator, self._teacher, self._rng = simulator, teacher, rng
        self._rambler = Rambler(simulator.world, rng)
        self.enough = 300 + 100 * len(simulator.world.searched) + 5 * len(self._rambler)

    def make(self, count: int) -> list[list[Taught]]:
        return [list(self._drill()) for _ in range(count)]

    def _drill(self) -> Iterator[Taught]:
        engine, world, rng, state = (
            self._simulator.engine,
            self._simulator.world,
            self._rng,
            State(),
        )
        row, noise = world.draw_row(rng), rng.choice(_DRILL_NOISES)
        engine.open(state)
        for _ in range(rng.choice(_DRILL_LENGTHS)):
            turn = engine.observe(state, noise.garble(self._rambler.say(state, row), world, rng))
            lesson = self._teacher.lesson(state, turn)
            yield Taught(turn.features, turn.allowed, lesson)
            engine.respond(state, turn, _wander(lesson, rng))


def to_episodes(encoding: Encoding, dialogues: list[list[Taught]]) -> Episodes:
    """Each target is above zero exactly on the lesson's latitude."""
    turns = [taught for dialogue in dialogues for taught in dialogue]
    latitude = encoding.masks([taught.lesson.latitude for taught in turns]).astype(np.float32)
    advised = one_hot(encoding, [taught.lesson.action for taught in turns])
    spread = latitude / np.maximum(latitude.sum(1, keepdims=True), 1)
    return Episodes(
        encoding,
        [[taught.features for taught in dialogue] for dialogue in dialogues],
        legal=encoding.masks([taught.allowed for taught in turns]),
        targets=(1 - _SPREAD) * advised + _SPREAD * spread,
        weights=advised.sum(1),
    )


def _demonstrate(simulator: Simulator, teacher: Teacher, seeds: range) -> Iterator[list[Taught]]:
    for seed in seeds:
        dialogue, rng, turns = simulator.start(seed), Random(f"teacher {seed}"), []
        while not dialogue.done:
            turn = dialogue.turn
            turns.append(Taught(turn.features, turn.allowed, teacher.lesson(dialogue.state, turn)))
            dialogue.step(_wander(turns[-1].lesson, rng))
        yield turns


def _wander(lesson: Lesson, rng: Random) -> str | None:
    wanders = lesson.latitude and rng.random() < _SPREAD
    return rng.choice(sorted(lesson.latitude)) if wanders else lesson.action
