"""Starting a flat Q-network from any model, by watching the model talk to simulated users."""

from collections.abc import Sequence

import numpy as np

from budwood.runtime.learning.companion.experience import (
    Episode,
    Scribe,
    affordable,
    examples,
    tabulate,
)
from budwood.runtime.learning.companion.qnet import IMITATION_RATE, Lesson, QNet
from budwood.runtime.learning.companion.scheme import TURN_COST
from budwood.runtime.learning.student import one_thread
from budwood.runtime.model.model import Model
from budwood.runtime.model.network import Network
from budwood.runtime.simulation.dialogue import Dialogue
from budwood.runtime.simulation.habits import PROFILES
from budwood.runtime.simulation.noise import Noise
from budwood.runtime.simulation.runner import greedy, run
from budwood.runtime.simulation.simulator import Simulator, dialogue_seeds

_DIALOGUES = 1200
_STEPS = 1200
_NOISES = tuple(map(Noise, (0.0, 0.15, 0.3, 0.45)))
# Far from the dialogues that a model is trained or measured on.
_FIRST_DIALOGUE = 7 * 2**29

Rehearsal = list[tuple[Episode, bool]]  # dialogues, each with its success


def q_network_from(model: Model, *, seed: int = 0) -> Network:
    """A Q-network that chooses as the model does, and knows what its choices are worth."""
    rng = np.random.default_rng(seed)
    with one_thread():
        net = QNet(model.program, rng)
        copy_choices(net, rehearse(model, seed), IMITATION_RATE, rng)
    return net.network()


def rehearse(model: Model, seed: int) -> Rehearsal:
    """The model's dialogues with the users that its own program describes."""
    simulator = Simulator(model, error_rate=_NOISES, profiles=list(PROFILES.values()))
    scribe, policy = Scribe(model.program), greedy(model.network)
    episodes: dict[Dialogue, Episode] = {}

    def recorded(dialogues: Sequence[Dialogue]) -> Sequence[str | None]:
        choices = policy(dialogues)
        for dialogue, choice in zip(dialogues, choices, strict=True):
            number, turn = dialogue.state.turn, dialogue.turn
            move = scribe.move(number, turn, choice) if turn.is_open and choice else None
            episodes[dialogue] = scribe.write(episodes.get(dialogue, Episode()), number, turn, move)
        return choices

    seeds = dialogue_seeds(seed, affordable(_DIALOGUES, scribe.encoding), skip=_FIRST_DIALOGUE)
    ended = run(map(simulator.start, seeds), recorded)
    return [(episodes.pop(dialogue), dialogue.success) for dialogue in ended]


def copy_choices(net: QNet, rehearsal: Rehearsal, rate: float, rng: np.random.Generator) -> None:
    lessons = []
    for episode, success in rehearsal:
        if episode.moves:
            rows = tabulate(episode, success)
            worth = success - TURN_COST * rows["turns"][::-1].cumsum()[::-1]
            lessons.append(Lesson.copying(rows, worth))
        if episode.ruled:
            lessons.append(Lesson.copying(examples(episode.ruled)))
    if lessons:
        net.imitate(lessons, steps=_STEPS, rate=rate, rng=rng)
