"""The papers' schemes: any of their learners, under any of their strategies."""

import numpy as np

from budwood.runtime.learning.companion import dqn
from budwood.runtime.learning.companion.experience import Episode, Move, tabulate
from budwood.runtime.learning.companion.qnet import IMITATION_RATE
from budwood.runtime.learning.companion.starting import Rehearsal, copy_choices
from budwood.runtime.learning.companion.strategies import Untaught
from budwood.runtime.learning.companion.teachers import Question
from budwood.runtime.model.network import Network


class TaughtDQN:
    KEPT = ("learner", "strategy", "unlearned")

    def __init__(self, learner: dqn.DQN, strategy: Untaught) -> None:
        self.learner = learner
        self.strategy = strategy
        self.unlearned = 0  # moves that no update has yet been made for

    def start_from(self, rehearsal: Rehearsal, rng: np.random.Generator) -> None:
        copy_choices(self.learner.net, rehearsal, IMITATION_RATE, rng)

    def begin(self, rng: np.random.Generator) -> Episode:
        return Episode()

    def choose(
        self, episode: Episode, question: Question, move: Move, rng: np.random.Generator
    ) -> Move:
        proposal = self.learner.propose(move, self.strategy.dialogues, rng)
        move = move._replace(action=proposal.action, certainty=proposal.certainty)
        return self.strategy.intervene(question, move, proposal, rng)

    def store(self, episode: Episode, success: bool | None, rng: np.random.Generator) -> None:
        """With no feedback there is no reward for success, as in the paper on sparse feedback."""
        if episode.moves:
            self.strategy.store(episode, dqn.with_next(tabulate(episode, success)), rng)
        self.unlearned += len(episode.moves)

    def train(self, rng: np.random.Generator, *, fully: bool = False) -> None:
        updates, self.unlearned = divmod(self.unlearned, dqn.MOVES_FOR_UPDATE)
        for _ in range(updates):
            self.learner.update(self.strategy.replayed(rng).sample(dqn.BATCH, rng), rng)

    def publish(self) -> None:
        """Choosing reads the weights as they are trained."""

    def network(self) -> Network:
        return self.learner.net.network()
