"""Improving a network against simulated users, within the latitude that its teacher leaves.

Each round plays a batch of dialogues, teaches the critic, and fits the network's scores to the
critic's values, on the new dialogues and on some older ones. Once the rounds stop paying, the
learning rate falls to zero over a few more.
"""

from collections import deque
from collections.abc import Callable
from statistics import fmean

import numpy as np
import torch
from torch import Tensor

from budwood.runtime.learning.critic import Critic
from budwood.runtime.learning.episodes import Episodes
from budwood.runtime.learning.insight import Insights, Observer
from budwood.runtime.learning.progress import Progress
from budwood.runtime.learning.rollouts import Options, Rollouts, play, straying
from budwood.runtime.learning.student import Adam, Student
from budwood.runtime.model.encoding import Floats, Indices
from budwood.runtime.model.network import Network
from budwood.runtime.simulation.simulator import Simulator

_ROUND, _BATCH, _NEW_DRILLS, _DRILLS = 256, 64, 96, 16  # dialogues
# In rounds: the critic learns alone, dialogues are kept, the network is compared with its former
# self, that comparison is averaged, and the rate falls.
_WARM_UP, _KEPT, _LOOK_BACK, _AVERAGED, _COOL_DOWN = 2, 24, 8, 4, 10
_REPLAYED = 2  # older rounds, for each new one
_RATE = 8e-3
_MANNERS = 5.0  # the weight of staying within the latitude
_LEAST_WEIGHT = 0.05  # of an option that the network thinks unlikely


def improve(
    student: Student,
    simulator: Simulator,
    latitude: Options,
    drill: Callable[[int], Episodes],
    seeds: range,
    rng: np.random.Generator,
    progress: Progress,
) -> int:
    """Returns how many of the seeds were played. `drill` makes drills to keep manners by."""
    critic, optimiser = None, Adam(student.trainable, rate=_RATE)
    played: deque[tuple[Rollouts, Insights]] = deque(maxlen=_KEPT)
    networks: deque[Network] = deque(maxlen=_LOOK_BACK + 1)
    gains: list[float] = []
    number, end = 0, -(-len(seeds) // _ROUND)
    while number < end:
        progress("Practising", number / end)
        networks.append(student.network())
        observer = Observer(simulator.engine, student.encoding, latitude)
        dialogues = [simulator.start(seed) for seed in seeds[number * _ROUND :][:_ROUND]]
        played.append((play(networks[-1], dialogues, observer.options, rng), observer.insights()))
        pace = min(1, (end - number) / _COOL_DOWN)
        critic = critic or Critic(played[0][1].rows.shape[1], simulator.rewards, rng)
        critic.learn(played, max(pace, 0.3))
        if number >= _WARM_UP + _LOOK_BACK and pace == 1:
            gains.append(_gain(networks[0], played[-1][0], critic.values(played[-1][1])))
            if len(gains) >= _AVERAGED and fmean(gains[-_AVERAGED:]) <= 0:
                end = number + _COOL_DOWN
        drills = drill(_NEW_DRILLS)
        reminders = drills.batches(_DRILLS, rng)
        picks = [-1, *rng.integers(len(played), size=_REPLAYED)] if number >= _WARM_UP else []
        for rollouts, insights in (played[at] for at in picks):
            values, order = critic.values(insights), rng.permutation(rollouts.dialogues)
            for at, batch in enumerate(np.array_split(order, -(-len(order) // _BATCH))):
                loss = _loss(student, rollouts, values, batch)
                if at % 2 == 0:
                    loss = loss + 2 * _MANNERS * drills.loss(student, next(reminders), straying)
                optimiser.step(loss, pace)
        number += 1
    return min(len(seeds), number * _ROUND)


def _loss(student: Student, rollouts: Rollouts, values: Floats, batch: Indices) -> Tensor:
    """The differences between the options' scores should be those between their values.

    Least squares averages over what the critic knows and the network cannot.
    """
    rows, scores = rollouts.replay(student, batch)
    options, legal = (torch.from_numpy(mask[rows]) for mask in (rollouts.options, rollouts.legal))
    weights = (torch.from_numpy(rollouts.chances[rows]) + _LEAST_WEIGHT) * options
    errors = scores - torch.from_numpy(values[rows])
    mean = (weights * errors).sum(-1, keepdim=True) / weights.sum(-1, keepdim=True).clamp(min=1e-6)
    spread = (weights * (errors - mean).square()).sum(-1)
    return (spread + _MANNERS * straying(scores, options, legal)).mean()


def _gain(former: Network, rollouts: Rollouts, values: Floats) -> float:
    """How much more a dialogue earns by the present network's choices than by a former one's.

    Comparing choices in the same turns needs far fewer dialogues than comparing rewards would.
    """
    with torch.no_grad():
        rows, scores = rollouts.replay(Student(former), np.arange(rollouts.dialogues))
    then = np.where(rollouts.options[rows], scores.numpy(), -np.inf).argmax(1)
    now = rollouts.chances[rows].argmax(1)
    return float((values[rows, now] - values[rows, then]).sum()) / rollouts.dialogues
