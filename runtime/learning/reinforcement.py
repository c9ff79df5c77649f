"""Improving a network against simulated users, within the latitude that its teacher leaves."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from budwood.runtime.learning.critic import Critic, insight
from budwood.runtime.learning.episodes import Episodes
from budwood.runtime.learning.progress import Progress
from budwood.runtime.learning.rollouts import Options, Rollouts, log_softmax, play, straying
from budwood.runtime.learning.student import Adam, Student
from budwood.runtime.model.encoding import Floats, Indices
from budwood.runtime.simulation.dialogue import Dialogue
from budwood.runtime.simulation.simulator import Simulator

_ROUND = 256  # dialogues
_BATCH = 64
_PASSES = 2
_CLIP = 0.3
_ENTROPY = 0.02
_RATE = 3e-3
_MANNERS = 1.0


def improve(
    student: Student,
    simulator: Simulator,
    latitude: Options,
    drills: Episodes,
    seeds: range,
    rng: np.random.Generator,
    progress: Progress,
) -> int:
    critic = Critic(simulator.rewards.discount, rng)
    optimiser = Adam(student.trainable, rate=_RATE)
    reminders = drills.batches(16, rng)
    for start in range(0, len(seeds), _ROUND):
        insights: list[list[float]] = []

        def options(waiting: Sequence[Dialogue]) -> Sequence[frozenset[str]]:
            insights.extend(map(insight, waiting))
            return latitude(waiting)

        dialogues = [simulator.start(seed) for seed in seeds[start : start + _ROUND]]
        rollouts = play(student.network(), dialogues, options, rng)
        advantages = critic.advantages(rollouts, np.array(insights, np.float32))
        left = 1 - start / len(seeds)
        for _ in range(_PASSES):
            order = rng.permutation(len(dialogues))
            for n, batch in enumerate(np.array_split(order, -(-len(order) // _BATCH))):
                loss = _loss(student, rollouts, advantages, batch, _ENTROPY * left)
                if n % 2 == 0:
                    loss = loss + _MANNERS * drills.loss(student, next(reminders), straying)
                optimiser.step(loss, pace=min(1, 2 * left))
        progress("Practising", 1 - left)
    return len(seeds)


def _loss(
    student: Student, rollouts: Rollouts, advantages: Floats, batch: Indices, entropy: float
) -> Tensor:
    """Proximal policy optimisation (Schulman et al., 2017), within the options."""
    rows, scores = rollouts.replay(student, batch)
    options, legal = (
        torch.from_numpy(rollouts.options[rows]),
        torch.from_numpy(rollouts.legal[rows]),
    )
    log_p = log_softmax(scores, options)
    taken = log_p[np.arange(len(rows)), rollouts.chosen[rows]]
    ratio = (taken - torch.from_numpy(rollouts.log_probability[rows])).exp()
    advantage = torch.from_numpy(advantages[rows])
    gain = torch.minimum(ratio * advantage, ratio.clamp(1 - _CLIP, 1 + _CLIP) * advantage)
    gain = gain - entropy * (log_p.exp() * log_p * options).sum(-1)
    has_choice = options.sum(-1) > 1
    return (_MANNERS * straying(scores, options, legal) - gain * has_choice).mean()
