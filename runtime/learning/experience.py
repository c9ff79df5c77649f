"""Dialogues played by a coach that explores, with a description of every option that it had."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from budwood.runtime.learning.coach import Coach
from budwood.runtime.learning.teacher import Teacher
from budwood.runtime.model.encoding import Encoding, Floats, Indices, Mask
from budwood.runtime.simulation.dialogue import Dialogue

_TEMPERATURE = 1.0  # in units of reward


class Seen(NamedTuple):
    features: dict[str, float]
    legal: Mask
    options: list[str]
    row: int  # of the first option


@dataclass(frozen=True)
class Experience:
    # A row for each option of each turn. A turn's rows are together, the advised one first.
    evident: Floats
    hidden: Floats
    is_advised: Mask
    # A row for each turn.
    chosen: Indices  # the row of the option that was taken
    following: Indices  # the dialogue's next turn, or -1
    succeeded: Floats  # 1 in the last turn of a success
    # The same turns as a network would see them, a dialogue at a time.
    dialogues: list[list[Seen]]

    def described(self, rows: Indices | slice = slice(None)) -> Floats:
        return np.hstack([self.evident[rows], self.hidden[rows]])

    def advised(self) -> Indices:
        """For each option, the row of the advised one in its turn."""
        rows: Indices = np.flatnonzero(self.is_advised)[self.is_advised.cumsum() - 1]
        return rows

    def best(self, coach: Coach) -> Indices:
        """For each turn, the row of the option that the coach would take."""
        return _highest(coach.worth(self.evident, self.is_advised), self.is_advised)


def play(
    dialogues: Sequence[Dialogue],
    teacher: Teacher,
    coach: Coach,
    encoding: Encoding,
    rng: np.random.Generator,
) -> Experience:
    describer, steps, following = coach.describer, [], list[int]()
    latest: dict[Dialogue, int] = {}
    seen: dict[Dialogue, list[Seen]] = {dialogue: [] for dialogue in dialogues}
    rows = 0
    while dialogues := [dialogue for dialogue in dialogues if not dialogue.done]:
        actions, evident, hidden, advised = list[str](), [], [], []
        for dialogue in dialogues:
            turn, options = dialogue.turn, teacher.options(dialogue.state, dialogue.turn)
            legal = encoding.mask(turn.allowed)
            seen[dialogue].append(Seen(turn.features, legal, options, rows + len(actions)))
            options = options or [""]  # such a turn has a value too
            actions += options
            evident += describer.evident(dialogue.state, turn, options)
            hidden += describer.hidden(dialogue, options)
            advised += [True] + [False] * (len(options) - 1)
            if dialogue in latest:
                following[latest[dialogue]] = len(following)
            latest[dialogue] = len(following)
            following.append(-1)
        arrays = np.array(evident, np.float32), np.array(hidden, np.float32), np.array(advised)
        worth = coach.worth(arrays[0], arrays[2])
        worth += _TEMPERATURE * rng.gumbel(size=len(worth))
        chosen = _highest(worth, arrays[2])
        for dialogue, at in zip(dialogues, chosen.tolist(), strict=True):
            dialogue.step(actions[at])
        steps.append((*arrays, rows + chosen, np.array([d.success for d in dialogues], np.float32)))
        rows += len(actions)
    shown, unseen, first, taken, succeeded = map(np.concatenate, zip(*steps, strict=True))
    return Experience(shown, unseen, first, taken, np.array(following), succeeded, [*seen.values()])


def _highest(scores: Floats, is_first: Mask) -> Indices:
    """The row of the highest score in each run of rows."""
    return np.lexsort((-scores, is_first.cumsum()))[is_first]
