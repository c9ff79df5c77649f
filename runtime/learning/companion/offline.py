"""Learning from logged conversations that have an outcome, with no user to try the result on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from budwood.dsl.errors import InputError
from budwood.runtime.dialogue.state import State
from budwood.runtime.evaluation.accuracy import MOST_TURNS
from budwood.runtime.evaluation.replay import Replayer, Step
from budwood.runtime.learning.companion.critic import Critic
from budwood.runtime.learning.companion.experience import (
    Episode,
    Pool,
    Scribe,
    affordable,
    tabulate,
)
from budwood.runtime.learning.companion.guided import Guided
from budwood.runtime.learning.companion.heuristics import position
from budwood.runtime.learning.companion.qnet import best_allowed
from budwood.runtime.learning.companion.starting import rehearse
from budwood.runtime.learning.companion.teachers import (
    Question,
    Teacher,
    TeacherName,
    current_teacher,
    teacher_of,
)
from budwood.runtime.learning.companion.verdict import Verdict, weigh
from budwood.runtime.learning.student import one_thread
from budwood.runtime.model.files import StrPath
from budwood.runtime.model.logs import LogTurn, read_conversations
from budwood.runtime.model.model import Model
from budwood.runtime.model.network import Network
from budwood.runtime.model.progress import Progress, no_progress

_LEAST_JUDGED = 60
_HELD_OUT_EVERY = 3
_ROUNDS = 3
_DRAWS = 100

_LIMITS = (
    "This is an estimate from logs, not a trial: no user has met the student. The logs say nothing "
    "of actions that the logged bot never took, nor of users who gave no feedback, and they "
    "mislead if whoever chose the logged actions knew more than the bot does."
)


@dataclass(frozen=True)
class Studied:
    network: Network
    outcomes: list[bool]  # of the conversations that have one, in the log's order
    conversations: int
    verdict: Verdict


def study(
    model: Model,
    logs: StrPath,
    *,
    teacher: TeacherName = "model",
    learning_rate: float | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Studied:
    """Learn from two thirds of the conversations, and let the rest judge the student."""
    conversations = read_conversations(logs, limit=MOST_TURNS, seed=seed).conversations
    replayer, scribe = Replayer.of(model), Scribe(model.program)
    outcomes = list(map(_outcome, conversations))
    judged = [at for at, outcome in enumerate(outcomes) if outcome is not None]
    if len(judged) < _LEAST_JUDGED:
        counts = f"{len(judged):,} of its {len(outcomes):,} conversations have `success`"
        raise InputError(logs, f"{counts}; learning from outcomes takes {_LEAST_JUDGED} at least")
    held_out = set(judged[::_HELD_OUT_EVERY])
    rng = np.random.default_rng(seed)
    guide, current = teacher_of(model, teacher), teacher_of(model, current_teacher(model))
    declared = [model.program.actions[str(key)].declared for key in scribe.encoding.actions]
    with one_thread():
        method = Guided(model.program, guide, guide, None, learning_rate, rng)
        trial = Pool(affordable(MOST_TURNS, scribe.encoding))
        for at, (conversation, outcome) in enumerate(zip(conversations, outcomes, strict=True)):
            progress("Replaying the logs", at / len(conversations))
            episode = _replay(conversation, replayer, scribe, current if at in held_out else guide)
            if at not in held_out:
                method.store(episode, outcome, rng)
                for move in episode.moves:
                    # Tact cannot tell where the author's own actions fit, but the logs may.
                    if declared[move.action] and move.action != move.advised:
                        method.shown[move.action] = True
            elif episode.moves:
                trial.add(tabulate(episode, outcome))
        if not method.judged or not trial:
            raise InputError(
                logs, "holds no choice of the bot's (`system` or `reply`) to learn from"
            )
        progress("Learning", 0)
        if model.lineage:
            method.start_from(rehearse(model, seed), rng)
        for done in range(_ROUNDS):
            method.train(rng, fully=True)
            progress("Learning", (done + 1) / _ROUNDS)
        verdict = _judge(method, trial, len(held_out) * len(trial) // trial.added, rng)
    return Studied(method.network(), [bool(outcomes[at]) for at in judged], len(outcomes), verdict)


def _outcome(conversation: Sequence[LogTurn]) -> bool | None:
    return next((log.success for log in conversation[::-1] if log.success is not None), None)


def _replay(
    conversation: Sequence[LogTurn], replayer: Replayer, scribe: Scribe, teacher: Teacher
) -> Episode:
    episode, notes = Episode(), None
    for number, (step, state) in enumerate(_steps(conversation, replayer), 1):
        turn, move = step.turn, None
        notes = teacher.watch(turn, notes)
        if turn.is_open and (logged := replayer.choice(step)) in turn.allowed:
            advised = position(teacher.answer(Question("", state, turn, notes)), scribe.encoding)
            move = scribe.move(number, turn, logged)
            move = move if advised < 0 else move._replace(advised=advised)
        episode = scribe.write(episode, number, turn, move)
    return episode


def _steps(conversation: Sequence[LogTurn], replayer: Replayer) -> Iterator[tuple[Step, State]]:
    """Each replayed turn, with the state in which the bot had to answer it."""
    for step in replayer.replay(conversation, keep_states=True):
        assert step.before is not None
        replayer.engine.observe(step.before, step.heard)
        yield step, step.before


def _judge(method: Guided, trial: Pool, conversations: int, rng: np.random.Generator) -> Verdict:
    """A second critic, which has seen only the held-out turns, adds up the student's departures."""
    rows, critic = trial.in_order(), Critic(method.critic.relations)
    for _ in range(_ROUNDS):
        method.fit(critic, rows)
    (values,) = method.net.values(rows["features"], method.net.arrays)
    chosen = best_allowed(values, rows["allowed"])
    departs = chosen != rows["advised"]
    features, advised = rows["features"][departs], rows["advised"][departs]
    context, each = critic.relations.context(features, advised), np.arange(len(advised))
    gains = []
    for weights in critic.draw(np.ones(_DRAWS), rng):
        advantages = critic.opinion(weights).advantages(features, context, advised)
        total = (advantages[each, chosen[departs]] - advantages[each, advised]).sum()
        gains.append(total / conversations)
    promoted, sentence = weigh(float(np.mean(gains)), float(np.std(gains)))
    measured = (
        f"In {conversations:,} held-out conversations, the student would change "
        f"{departs.mean():.1%} of the current choices. A critic of those alone valued the changes."
    )
    return Verdict(promoted, None, None, (measured, sentence, _LIMITS))
