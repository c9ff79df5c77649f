"""What the critic is told: how the bot's beliefs compare with what the user really wants."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from budwood.compiler.program import ActionSpec
from budwood.dsl.values import DONTCARE
from budwood.runtime.dialogue.engine import Engine
from budwood.runtime.learning.rollouts import Options
from budwood.runtime.model.encoding import Encoding, Floats, Indices
from budwood.runtime.simulation.dialogue import Dialogue

_KINDS = ("request", "confirm", "select", "inform", "offer", "nomatch", "repeat", "reqmore", "bye")
_MEANT = ("inform", "request", "confirm", "reqalts", "affirm", "negate", "null")
_NO_SLOT = [0.0] * 9


class Insights(NamedTuple):
    rows: Floats  # one for each option of each turn
    index: Indices  # (turns, actions): an option's row, or else the turn's first

    def of(self, actions: Indices) -> Floats:
        """The row of one action in each turn."""
        return self.rows[self.index[np.arange(len(actions)), actions]]


class Observer:
    """Takes notes while a batch of dialogues is played, in the order of its `Rollouts`."""

    def __init__(self, engine: Engine, encoding: Encoding, latitude: Options) -> None:
        self._specs, self._encoding, self._latitude = engine.program.actions, encoding, latitude
        self._key = engine.program.entities.key if engine.program.entities else ""
        self._rows: list[list[float]] = []
        self._firsts: list[int] = []
        self._places: list[tuple[int, int, int]] = []  # turn, action and row

    def options(self, waiting: Sequence[Dialogue]) -> Sequence[frozenset[str]]:
        latitudes, rows = self._latitude(waiting), self._rows
        for dialogue, latitude in zip(waiting, latitudes, strict=True):
            turn, about_turn = len(self._firsts), _of_turn(dialogue, self._key)
            self._firsts.append(len(rows))
            for key in sorted(latitude):
                self._places.append((turn, self._encoding.positions[key], len(rows)))
                rows.append(about_turn + _of_action(dialogue, self._specs[key]))
            if not latitude:
                rows.append(about_turn + _of_action(dialogue, None))
        return latitudes

    def insights(self) -> Insights:
        index = np.array(self._firsts)[:, None].repeat(len(self._encoding.actions), 1)
        turns, actions, rows = np.array(self._places, np.intp).reshape(-1, 3).T
        index[turns, actions] = rows
        return Insights(np.array(self._rows, np.float32), index)


def _of_turn(dialogue: Dialogue, key: str) -> list[float]:
    user, state, turn = dialogue.user, dialogue.state, dialogue.turn
    seeker, found, meant = user.seeker, turn.found, {act.intent for act in dialogue.meant}
    missed = wrong = doubt = 0.0
    is_good = is_contrary = False
    if seeker and found:
        for slot in seeker.told:
            missed += state.known.get(slot, DONTCARE) != seeker.wish(slot)
        for slot, value in found.query.constraints.items():
            wrong += value != seeker.wish(slot)
            doubt += 1 - state.beliefs[slot][0][1]
        for row in ([row for row in found.rows if row[key] not in state.rejected] or found.rows)[
            :1
        ]:
            faults = seeker.faults(row)
            is_good, is_contrary = not faults, not seeker.told.isdisjoint(faults)
    return [
        missed, wrong, doubt, is_good, is_contrary, turn.fits, turn.is_open, len(state.pending),
        bool(found and found.count), bool(found and found.count > 4), state.offered is not None,
        list(turn.acts) == dialogue.meant, "user.bye" in turn.heard, "user.reqalts" in turn.heard,
        bool(turn.asked), dialogue.turns / 10, 3 * dialogue.noise.rate,
        *[intent in meant for intent in _MEANT], *user.mood(),
    ]  # fmt: skip


def _of_action(dialogue: Dialogue, action: ActionSpec | None) -> list[float]:
    if action is None:
        return [0.0] * (len(_KINDS) + 1) + _NO_SLOT
    state, seeker, slot = dialogue.state, dialogue.user.seeker, action.slot
    is_repeated = any(last.name == action.name and last.slot == slot for last in state.last)
    kind: list[float] = [*[action.name == name for name in _KINDS], is_repeated]
    if slot is None or seeker is None:
        return kind + _NO_SLOT
    belief, wish = state.beliefs.get(slot, ()), seeker.wish(slot)
    return [
        *kind, wish != DONTCARE, slot in seeker.told, slot in state.known, slot in seeker.waiting,
        bool(belief) and belief[0][0] == wish, len(belief) > 1 and belief[1][0] == wish,
        state.known.get(slot, DONTCARE) == wish, belief[0][1] if belief else 0.0,
        slot in dialogue.turn.asked,
    ]  # fmt: skip
