"""Many dialogues at once, so that a network answers a whole batch of turns in one step."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from budwood.runtime.model.encoding import Floats
from budwood.runtime.model.network import Network
from budwood.runtime.simulation.dialogue import Dialogue

# Sees every waiting turn, open or not, and gives a choice for each.
Policy = Callable[[Sequence[Dialogue]], Sequence[str | None]]

_BATCH = 128


def run(dialogues: Iterable[Dialogue], policy: Policy) -> Iterator[Dialogue]:
    """Play dialogues to their ends, and yield each as it ends. Only a batch is ever in memory."""
    waiting, live = iter(dialogues), list[Dialogue]()
    while live := [*live, *islice(waiting, _BATCH - len(live))]:
        for dialogue, choice in zip(live, policy(live), strict=True):
            dialogue.step(choice)
        yield from (dialogue for dialogue in live if dialogue.done)
        live = [dialogue for dialogue in live if not dialogue.done]


def step_network(network: Network, dialogues: Sequence[Dialogue]) -> Floats:
    """The scores for each waiting turn. Call it once a turn: it moves each `memory` on."""
    blank = network.blank()
    memory = np.array([blank if each.memory is None else each.memory for each in dialogues])
    features = network.encoding.vectors([each.turn.features for each in dialogues])
    scores, memory = network.step(features, memory)
    for dialogue, row in zip(dialogues, memory, strict=True):
        dialogue.memory = row
    return scores


def greedy(network: Network) -> Policy:
    """The policy that serves users."""

    def choose(dialogues: Sequence[Dialogue]) -> list[str | None]:
        masks = network.encoding.masks([dialogue.turn.allowed for dialogue in dialogues])
        return network.encoding.choose_each(step_network(network, dialogues), masks)

    return choose
