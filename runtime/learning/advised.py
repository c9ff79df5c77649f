"""Teaching a network to choose as a teacher does, with no logs."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from budwood.runtime.dialogue.state import State
from budwood.runtime.learning.coach import Coach
from budwood.runtime.learning.drills import Rambler
from budwood.runtime.learning.episodes import Episodes
from budwood.runtime.learning.experience import Experience
from budwood.runtime.learning.fitting import fit
from budwood.runtime.learning.student import Adam, Student
from budwood.runtime.learning.teacher import Teacher
from budwood.runtime.model.encoding import Encoding, Floats, Mask
from budwood.runtime.model.network import Network
from budwood.runtime.model.progress import Progress
from budwood.runtime.simulation.noise import Noise
from budwood.runtime.simulation.simulator import Simulator

_DRILL_LENGTHS = (3, 5, 8, 8, 12, 12, 30)
_DRILL_NOISES = (Noise(), Noise(0.02, 0.97, 0.6), Noise(0.05, 0.95, 0.6), Noise(0.2, 0.75, 0.6))
_WANDERING = 0.15  # how often the teacher takes another of its options, as a student might
_WEIGHTS = (0, 2, 1)  # by the number of options: a slip of manners is worse than one of tactics
_BATCH, _DIALOGUES_A_STEP = 48, 5
_TEMPERATURE = 0.3  # of the coach's preferences, in units of reward
_RATE = 8e-3
# Few features are on at once, and some have to be read against a fine threshold.
_RATES = {"input": 4 * _RATE, "recurrent": _RATE / 2}
_LEAST_STEPS = 200
# Divided by a network's breadth, these bound the time and memory that a very large bot takes.
_DIALOGUES_AFFORDABLE, _STEPS_AFFORDABLE = 9_000_000, 2_400_000


class Taught(NamedTuple):
    features: dict[str, float]
    legal: Mask
    target: dict[str, float]  # probabilities; empty where there is nothing to learn


class Classroom:
    """The targets are the teacher's options, as the coach weighs them."""

    def __init__(
        self, simulator: Simulator, teacher: Teacher, coach: Coach, encoding: Encoding, rng: Random
    ) -> None:
        self._simulator, self._teacher, self._coach = simulator, teacher, coach
        self._encoding, self._rng = encoding, rng
        self._rambler = Rambler(simulator.world, rng)

    def teach(
        self,
        student: Student,
        played: Sequence[Experience],
        rng: np.random.Generator,
        progress: Progress,
    ) -> None:
        """Fit a student to dialogues that were played, and to drills."""
        progress("Drilling", 0)
        breadth = len(self._encoding.features) + len(self._encoding.actions)
        most = _DIALOGUES_AFFORDABLE // breadth
        dialogues = [each for some in played for each in self._review(some)][-(most // 2) :]
        drills = 300 + 100 * len(self._simulator.world.searched) + 5 * len(self._rambler)
        drills = min(drills + len(dialogues) // 8, most - len(dialogues))
        episodes = self._episodes(
            student.network(), [*dialogues, *(self.drill() for _ in range(drills))]
        )
        steps = min(
            max(len(episodes) // _DIALOGUES_A_STEP, _LEAST_STEPS), _STEPS_AFFORDABLE // breadth
        )
        rates = {name: _RATES.get(name, _RATE) for name in student.trainable}
        optimiser = Adam(student.trainable, rates, decay=0.1)
        fit(
            student, episodes, optimiser, steps=steps, rng=rng, batch_size=_BATCH, progress=progress
        )

    def _review(self, experience: Experience) -> Iterator[list[Taught]]:
        worth = self._coach.worth(experience.evident, experience.is_advised)
        for dialogue in experience.dialogues:
            yield [
                Taught(features, legal, _target(options, worth[row : row + len(options)]))
                for features, legal, options, row in dialogue
            ]

    def drill(self) -> list[Taught]:
        """With someone who rambles, and goes on after a goodbye."""
        engine, world, rng = self._simulator.engine, self._simulator.world, self._rng
        row, noise = world.draw_row(rng), rng.choice(_DRILL_NOISES)
        state, turns = State(), list[Taught]()
        engine.open(state)
        for _ in range(rng.choice(_DRILL_LENGTHS)):
            turn = engine.observe(state, noise.garble(self._rambler.say(state, row), world, rng))
            options = self._teacher.options(state, turn)
            worth = self._coach(state, turn, options) if options[1:] else np.zeros(1, np.float32)
            legal = self._encoding.mask(turn.allowed)
            turns.append(Taught(turn.features, legal, _target(options, worth)))
            choice = options[worth.argmax()] if options else None
            wanders = options and rng.random() < _WANDERING
            engine.respond(state, turn, rng.choice(options) if wanders else choice)
        return turns

    def _episodes(self, network: Network, dialogues: list[list[Taught]]) -> Episodes:
        encoding, turns = self._encoding, [taught for each in dialogues for taught in each]
        targets = np.zeros((len(turns), len(encoding.actions)), np.float32)
        for row, taught in zip(targets, turns, strict=True):
            for action, share in taught.target.items():
                row[encoding.positions[action]] = share
        return Episodes(
            network,
            [[taught.features for taught in dialogue] for dialogue in dialogues],
            legal=np.array([taught.legal for taught in turns]),
            targets=targets,
            weights=np.array([_WEIGHTS[min(len(each.target), 2)] for each in turns], np.float32),
        )


def _target(options: list[str], worth: Floats) -> dict[str, float]:
    if len(options) < 2:
        return dict.fromkeys(options, 1.0)
    shares = np.exp((worth - worth.max()) / _TEMPERATURE)
    return dict(zip(options, (shares / shares.sum()).tolist(), strict=True))
