"""Teaching a fresh network to choose as a log, or a teacher, did."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from budwood.compiler.program import Program
from budwood.runtime.evaluation.replay import Replayer, Step
from budwood.runtime.learning.episodes import Episodes, one_hot
from budwood.runtime.learning.fitting import fit
from budwood.runtime.learning.learnable import rule_action
from budwood.runtime.learning.student import Adam, Student, fresh_network, one_thread
from budwood.runtime.model.network import Kind, Network
from budwood.runtime.model.progress import Progress, no_progress

_PASSES = 12
_STEPS = (300, 3000)


class Example(NamedTuple):
    features: dict[str, float]
    allowed: frozenset[str]
    action: str | None  # None where there is nothing to learn, though the network still steps


def logged_examples(
    replayer: Replayer, steps: Sequence[Step], learnable: Collection[str]
) -> list[Example]:
    """Where a rule fires it is the target, whatever the logged bot did."""
    examples = []
    for step in steps:
        turn = step.turn
        action = replayer.choice(step) if turn.is_open else rule_action(turn, learnable)
        examples.append(
            Example(turn.features, turn.allowed, action if action in turn.allowed else None)
        )
    return examples


def imitate(
    program: Program,
    dialogues: Sequence[Sequence[Example]],
    *,
    kind: Kind = "gru",
    rng: np.random.Generator,
    progress: Progress = no_progress,
) -> Network:
    network = fresh_network(program, kind, rng)
    encoding = network.encoding
    examples = [example for dialogue in dialogues for example in dialogue]
    targets = one_hot(encoding, [example.action for example in examples])
    episodes = Episodes(
        network,
        [[example.features for example in dialogue] for dialogue in dialogues],
        legal=encoding.masks([example.allowed for example in examples]),
        targets=targets,
        weights=targets.sum(1),
    )
    steps = int(np.clip(_PASSES * len(episodes) / 32, *_STEPS))
    with one_thread():
        student = Student(network)
        optimiser = Adam(student.trainable, rate=5e-3, decay=0.1)
        fit(student, episodes, optimiser, steps=steps, rng=rng, progress=progress)
    return student.network()
