"""Training with no logs: a network practises on simulated users."""

from dataclasses import replace
from random import Random
from typing import Literal, NamedTuple

import numpy as np

from budwood.compiler.bot import Bot
from budwood.compiler.table import Table
from budwood.dsl.errors import BudwoodError
from budwood.runtime.learning.advised import Classroom
from budwood.runtime.learning.coach import Coach
from budwood.runtime.learning.experience import Experience, play
from budwood.runtime.learning.policy_gradient import reinforce
from budwood.runtime.learning.reinforcement import improve
from budwood.runtime.learning.student import Student, fresh_network, one_thread
from budwood.runtime.learning.teacher import Teacher
from budwood.runtime.model.model import Model
from budwood.runtime.model.network import Network
from budwood.runtime.model.progress import Progress, no_progress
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
_REWARDS = replace(PYDIAL, success=40.0)
_SHOWN = 300  # dialogues of the teacher's, when it is only imitated
_DIALOGUES_A_ROW, _MOST_DIALOGUES = 48, 4_096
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
        teacher, improves = Teacher(bot.program), method == "improve"
        return _school(
            student,
            bot,
            teacher,
            improves=improves,
            dialogues=dialogues,
            seed=seed,
            progress=progress,
        )
    seeds = training_seeds(seed, dialogues or _PAPERS_DIALOGUES)
    with one_thread():
        for done in reinforce(student, papers_users(bot), seeds, rng):
            progress("Reinforcing", done / len(seeds))
    return Practised(student.network(), len(seeds))


def refine(
    model: Model, *, dialogues: int | None = None, seed: int = 0, progress: Progress = no_progress
) -> Practised:
    """Improve how a model searches and what it doubts. Its other answers are kept as they are."""
    network = model.network
    if model.table is None:
        raise BudwoodError("this bot searches no table, so reinforcement has nothing to decide")
    teacher = Teacher(model.program, network)
    if network.kind != "gru":
        network = fresh_network(model.program, "gru", np.random.default_rng(seed))
    return _school(
        Student(network),
        model,
        teacher,
        improves=True,
        dialogues=dialogues,
        seed=seed,
        progress=progress,
    )


def _school(
    student: Student,
    bot: Bot | Model,
    teacher: Teacher,
    *,
    improves: bool,
    dialogues: int | None,
    seed: int,
    progress: Progress,
) -> Practised:
    """Let a coach improve on the teacher, and teach the student the result."""
    simulator, rng = varied_users(bot), np.random.default_rng([seed, 1])
    coach = Coach(bot.program, rng)

    def round_of(seeds: range) -> Experience:
        return play([*map(simulator.start, seeds)], teacher, coach, student.encoding, rng)

    with one_thread():
        if improves and bot.table and simulator.world.searched:
            seeds = training_seeds(seed, dialogues or _worth_waiting_for(bot.table))
            played = improve(coach, round_of, simulator.rewards, seeds, rng, progress)
        else:
            played = [round_of(training_seeds(seed, min(dialogues or _SHOWN, _SHOWN)))]
        classroom = Classroom(simulator, teacher, coach, student.encoding, Random(seed))
        classroom.teach(student, played, rng, progress)
    return Practised(student.network(), coach.dialogues or len(played[0].dialogues))


def _worth_waiting_for(table: Table) -> int:
    """With few rows there is little to search, and an author is waiting to try the bot."""
    return min(max(_DIALOGUES_A_ROW * len(table), _SHOWN), _MOST_DIALOGUES)


def varied_users(bot: Bot | Model) -> Simulator:
    return Simulator(bot, error_rate=_NOISES, profiles=_PROFILES, rewards=_REWARDS)


def papers_users(bot: Bot) -> Simulator:
    """The paper does not say at which error rate it trained, so these have all that it tests."""
    return Simulator(bot, error_rate=_PAPERS_NOISES, rewards=WANG)


def training_seeds(seed: int, count: int) -> range:
    return dialogue_seeds(seed, count, skip=_FIRST_DIALOGUE)
