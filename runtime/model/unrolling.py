"""Running a network over many dialogues whose features are already known."""

from collections.abc import Mapping, Sequence

import numpy as np

from budwood.runtime.model.encoding import Floats
from budwood.runtime.model.network import Network

_BATCH = 1024


def unroll(
    network: Network,
    dialogues: Sequence[Sequence[Mapping[str, float]]],
    memories: Floats | None = None,
) -> tuple[Floats, Floats]:
    """The scores in every turn, and the memory that it began with, one dialogue after another."""
    lengths = np.array([len(dialogue) for dialogue in dialogues], np.intp)
    starts = np.cumsum(lengths) - lengths
    scores = np.empty((lengths.sum(), len(network.encoding.actions)), np.float32)
    before = network.blank(len(scores))
    longest_first = np.argsort(-lengths, kind="stable")
    for batch in np.split(longest_first, range(_BATCH, len(dialogues), _BATCH)):
        memory = network.blank(len(batch)) if memories is None else memories[batch]
        for turn in range(lengths[batch].max(initial=0)):
            active = batch[lengths[batch] > turn]
            features = network.encoding.vectors([dialogues[at][turn] for at in active.tolist()])
            rows = starts[active] + turn
            before[rows] = memory = memory[: len(active)]
            scores[rows], memory = network.step(features, memory)
    return scores, before
