"""Training with no logs: a network practises on simulated users."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import Literal, NamedTuple

import numpy as np

from budwood.compiler.bot import Bot
from budwood.dsl.errors import BudwoodError
from budwood.runtime.learning.advised import Classroom, breadth, imitate_advice
from budwood.runtime.learning.policy_gradient import reinforce
from budwood.runtime.learning.progress import Progress, no_progress
from budwood.runtime.learning.reinforcement import improve
from budwood.runtime.learning.student import Student, fresh_network, one_thread
from budwood.runtime.learning.teacher import Teacher
from budwood.runtime.model.encoding import Encoding
from budwood.runtime.model.model import Model
from budwood.runtime.model.network import Network
from budwood.runtime.simulation.dialogue import Dialogue
from budwood.runtime.simulation.habits import CHATTY, ORDINARY, TERSE
from budwood.runtime.simulation.noise import Noise
from budwood.runtime.simulation.rewards import PYDIAL, WANG
from budwood.runtime.simulation.simulator import Simulator, dialogue_seeds

# "imitate" stops at the advice, "improve" goes on by reinforcement, and "reinforce" is the paper's.
Method = Literal["improve", "imitate", "reinforce"]

# Nobody knows whom a new bot will meet: typists, a calibrated parser or a poor telephone line.
_NOISES = (Noise(), Noise(0.1, 0.95, 0.65), *map(Noise, (0.15, 0.2, 0.3, 0.3, 0.4)))
_PROFILES = (ORDINARY, ORDINARY, TERSE, CHATTY)
# Losing a real user costs more than a benchmark says.
_REWARDS = replace(PYDIAL, success=50.0)
_DEMONSTRATIONS = 300
_DIALOGUES_A_SLOT, _MOST_DIALOGUES = 1_536, 15_360
_DIALOGUES_AFFORDABLE = 6_000_000  # divided by the network's breadth
_PAPERS_DIALOGUES = 6_400
_PAPERS_NOISES = tuple(map(Noise, (0.0, 0.05, 0.1, 0.2)))
# Evaluation counts its dialogues from 0, so it never meets one that was trained on.
_FIRST_DIALOGUE = 2**31


class Practised(NamedTuple):
    network: Network
    dialogues: int  # with simulated users, the teacher's included


def practise(
    bot: Bot,
    method: Method = "improve",
    *,
    dialogues: int | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Practised:
    """A new GRU policy. `dialogues` is the most that it may have."""
    rng = np.random.default_rng(seed)
    student = Student(fresh_network(bot.program, "gru", rng))
    if method != "reinforce":
        most = (
            min(dialogues or _DEMONSTRATIONS, _DEMONSTRATIONS) if method == "imitate" else dialogues
        )
        return _coach(student, varied_users(bot), Teacher(bot.program), most, seed, progress)
    seeds = training_seeds(seed, dialogues or _PAPERS_DIALOGUES)
    with one_thread():
        for done in reinforce(student, papers_users(bot), seeds, rng):
            progress("Reinforcing", done / len(seeds))
    return Practised(student.network(), len(seeds))


def refine(
    model: Model, *, dialogues: int | None = None, seed: int = 0, progress: Progress = no_progress
) -> Practised:
    """Improve how a model searches and what it doubts. Its other answers are kept as they are."""
    simulator, network = varied_users(model), model.network
    if not simulator.world.searched:
        raise BudwoodError("this bot searches no table, so reinforcement has nothing to decide")
    teacher = Teacher(model.program, network)
    if network.kind != "gru":
        network = fresh_network(model.program, "gru", np.random.default_rng(seed))
    return _coach(Student(network), simulator, teacher, dialogues, seed, progress)


def _coach(
    student: Student,
    simulator: Simulator,
    teacher: Teacher,
    dialogues: int | None,
    seed: int,
    progress: Progress,
) -> Practised:
    def latitude(waiting: Sequence[Dialogue]) -> list[frozenset[str]]:
        return [teacher.lesson(each.state, each.turn).latitude for each in waiting]

    rng = np.random.default_rng([seed, 1])
    dialogues = dialogues or _DEMONSTRATIONS + _worth_waiting_for(simulator, student.encoding)
    seeds = training_seeds(seed, dialogues)
    shown, rest, played = seeds[:_DEMONSTRATIONS], seeds[_DEMONSTRATIONS:], 0
    classroom = Classroom(simulator, teacher, student.encoding, Random(seed))
    with one_thread():
        imitate_advice(student, classroom, shown, rng, progress)
        if simulator.world.searched:
            played = improve(student, simulator, latitude, classroom.episodes, rest, rng, progress)
    return Practised(student.network(), len(shown) + played)


def _worth_waiting_for(simulator: Simulator, encoding: Encoding) -> int:
    """How many dialogues to reinforce in. None, for a bot too large to afford enough."""
    most = min(_MOST_DIALOGUES, _DIALOGUES_AFFORDABLE // breadth(encoding))
    wanted = _DIALOGUES_A_SLOT * len(simulator.world.searched)
    return min(wanted, most) if most >= 2 * _DIALOGUES_A_SLOT else 0


def varied_users(bot: Bot | Model) -> Simulator:
    return Simulator(bot, error_rate=_NOISES, profiles=_PROFILES, rewards=_REWARDS)


def papers_users(bot: Bot) -> Simulator:
    """The paper does not say at which error rate it trained, so these have all that it tests."""
    return Simulator(bot, error_rate=_PAPERS_NOISES, rewards=WANG)


def training_seeds(seed: int, count: int) -> range:
    return dialogue_seeds(seed, count, skip=_FIRST_DIALOGUE)
