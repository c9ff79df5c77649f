"""Improving on a teacher by policy iteration against simulated users.

Each round plays a batch of dialogues. From all that have been played, the critic learns what each
option was worth, and the coach learns how much of that could have been foreseen.
"""

from collections import deque
from collections.abc import Callable, Sequence

import numpy as np

from budwood.runtime.learning.coach import Coach
from budwood.runtime.learning.critic import Critic
from budwood.runtime.learning.experience import Experience
from budwood.runtime.model.progress import Progress
from budwood.runtime.simulation.rewards import Rewards

_ROUND = 512  # dialogues
_LEAST_ROUNDS, _ROUNDS_KEPT = 4, 16
_CRITIC_STEPS, _COACH_STEPS = 100, 60  # in a round
# It has converged once a round changes the coach's choices by less than this reward a dialogue.
_SETTLED = 0.02


def improve(
    coach: Coach,
    play: Callable[[range], Experience],
    rewards: Rewards,
    seeds: range,
    rng: np.random.Generator,
    progress: Progress,
) -> Sequence[Experience]:
    """Play at most one dialogue for each seed, and return the latest rounds."""
    played, critic = deque[Experience](maxlen=_ROUNDS_KEPT), None
    for number, start in enumerate(range(0, len(seeds), _ROUND), 1):
        progress("Practising", start / len(seeds))
        played.append(latest := play(seeds[start : start + _ROUND]))
        former, pace = latest.best(coach), min(1, 3 / number)
        critic = critic or Critic(latest, rewards, rng)
        critic.learn(played, coach, steps=_CRITIC_STEPS, pace=pace)
        coach.dialogues += len(latest.dialogues)
        _teach(coach, critic, played, pace)
        worth = coach.worth(latest.evident, latest.is_advised)
        change = (worth[latest.best(coach)] - worth[former]).sum() / len(latest.dialogues)
        if change < _SETTLED and number >= _LEAST_ROUNDS:
            break
    return played


def _teach(coach: Coach, critic: Critic, played: Sequence[Experience], pace: float) -> None:
    examples = []
    for experience in played:
        values, others = critic.values(experience), np.flatnonzero(~experience.is_advised)
        advised = experience.advised()[others]
        gains = values[others] - values[advised]
        examples.append((experience.evident[others], experience.evident[advised], gains))
    other, advised_rows, gains = map(np.concatenate, zip(*examples, strict=True))
    if len(gains):
        coach.learn(other, advised_rows, gains, steps=_COACH_STEPS, pace=pace)
