"""Teaching a fresh network what the advice says, with no logs."""

from collections.abc import Iterable
from random import Random
from typing import NamedTuple

import numpy as np

from budwood.runtime.dialogue.state import State, Turn
from budwood.runtime.learning.drills import Rambler
from budwood.runtime.learning.episodes import Episodes, fit
from budwood.runtime.learning.progress import Progress
from budwood.runtime.learning.student import Adam, Student
from budwood.runtime.learning.teacher import Lesson, Teacher
from budwood.runtime.model.encoding import Encoding, Mask
from budwood.runtime.simulation.noise import Noise
from budwood.runtime.simulation.simulator import Simulator

# The share of a target that is spread over the latitude, so that reinforcement tries all of it.
_SPREAD = 0.3
_LEAST_STEPS = 200
_DRILL_LENGTHS = (3, 5, 8, 8, 12, 12, 30)
_DRILL_NOISES = (Noise(), Noise(), Noise(0.05, 0.95, 0.6), Noise(0.2, 0.75, 0.6))
# Divided by a network's breadth, these bound the time and memory that a very large bot takes.
_DRILLS_AFFORDABLE, _STEPS_AFFORDABLE = 9_000_000, 2_400_000


class Taught(NamedTuple):
    features: dict[str, float]
    legal: Mask
    lesson: Lesson


def imitate_advice(
    student: Student,
    classroom: "Classroom",
    seeds: range,
    rng: np.random.Generator,
    progress: Progress,
) -> None:
    progress("Following the advice", 0)
    cost = breadth(student.encoding)
    drills = min(classroom.enough_drills, _DRILLS_AFFORDABLE // cost)
    episodes = classroom.episodes(drills, seeds)
    steps = min(max(len(episodes) // 4, _LEAST_STEPS), _STEPS_AFFORDABLE // cost)
    optimiser = Adam(student.trainable, rate=8e-3, decay=0.1)
    fit(student, episodes, optimiser, steps=steps, rng=rng, progress=progress)


def breadth(encoding: Encoding) -> int:
    """What one turn costs to store and to learn from grows with this."""
    return len(encoding.features) + len(encoding.actions)


class Classroom:
    """Makes the teacher's conversations. It wanders within its latitude, as a learner will."""

    def __init__(
        self, simulator: Simulator, teacher: Teacher, encoding: Encoding, rng: Random
    ) -> None:
        self._simulator, self._teacher, self._encoding, self._rng = (
            simulator,
            teacher,
            encoding,
            rng,
        )
        self._rambler = Rambler(simulator.world, rng)
        self.enough_drills = 300 + 100 * len(simulator.world.searched) + 5 * len(self._rambler)

    def episodes(self, drills: int, seeds: Iterable[int] = ()) -> Episodes:
        """New drills, and a dialogue with the simulated user of each seed."""
        dialogues = [*map(self.demonstrate, seeds), *(self.drill() for _ in range(drills))]
        return _episodes(self._encoding, dialogues)

    def demonstrate(self, seed: int) -> list[Taught]:
        """With a simulated user."""
        dialogue, turns = self._simulator.start(seed), list[Taught]()
        while not dialogue.done:
            dialogue.step(self._teach(dialogue.state, dialogue.turn, turns))
        return turns

    def drill(self) -> list[Taught]:
        """With someone who rambles, and goes on after a goodbye."""
        engine, world, rng = self._simulator.engine, self._simulator.world, self._rng
        row, noise = world.draw_row(rng), rng.choice(_DRILL_NOISES)
        state, turns = State(), list[Taught]()
        engine.open(state)
        for _ in range(rng.choice(_DRILL_LENGTHS)):
            turn = engine.observe(state, noise.garble(self._rambler.say(state, row), world, rng))
            engine.respond(state, turn, self._teach(state, turn, turns))
        return turns

    def _teach(self, state: State, turn: Turn, turns: list[Taught]) -> str | None:
        lesson = self._teacher.lesson(state, turn)
        turns.append(Taught(turn.features, self._encoding.mask(turn.allowed), lesson))
        wanders = lesson.latitude and self._rng.random() < _SPREAD
        return self._rng.choice(sorted(lesson.latitude)) if wanders else lesson.action


def _episodes(encoding: Encoding, dialogues: list[list[Taught]]) -> Episodes:
    """Each target is above zero exactly on the lesson's latitude."""
    turns = [taught for dialogue in dialogues for taught in dialogue]
    targets = np.zeros((len(turns), len(encoding.actions)), np.float32)
    for target, (_, _, (action, latitude)) in zip(targets, turns, strict=True):
        for option in latitude:
            share = _SPREAD / len(latitude) + (1 - _SPREAD) * (option == action)
            target[encoding.positions[option]] = share
    return Episodes(
        encoding,
        [[taught.features for taught in dialogue] for dialogue in dialogues],
        legal=np.array([taught.legal for taught in turns]),
        targets=targets,
        weights=targets.sum(1),
    )
