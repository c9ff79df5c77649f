"""What a learner sees of a conversation, and the pool that it replays from."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from budwood.compiler.layout import action_names, feature_names
from budwood.compiler.program import Program
from budwood.runtime.dialogue.state import Turn
from budwood.runtime.learning.companion.tact import Tact
from budwood.runtime.learning.learnable import learnable_rules, rule_action
from budwood.runtime.model.encoding import Encoding, Floats, Mask

Columns = dict[str, NDArray[Any]]  # arrays with a row for each move
Notes = tuple[Floats, Floats] | None  # a teaching network's scores in the last turn, and its memory

_MOST_MOVES = 40  # that are kept of one conversation: its last
_USUAL_WIDTH = 2000  # features and actions


class Move(NamedTuple):
    """An open turn, and what was done in it. Actions are positions in the student's encoding."""

    features: Floats
    allowed: Mask
    tactful: Mask  # the allowed actions that are fit to try
    turn: int
    action: int = -1
    advised: int = -1  # the teacher's action, if it gave one
    source: str = "network"
    extra: float = 0.0  # the teacher's reward
    certainty: float = 1.0


class Episode(NamedTuple):
    """A conversation so far. A turn makes a new one, so a turn can be thrown away."""

    actor: str | None = None  # who was given it
    lot: int = 0  # drawn at its start, for choices that must last
    moves: tuple[Move, ...] = ()
    ruled: tuple[Move, ...] = ()  # the turns that a binding rule took, which a network can learn
    turns: int = 0
    is_whole: bool = True  # no turn of it was missed
    notes: Notes = None


class Scribe:
    """Writes a program's turns into episodes."""

    def __init__(self, program: Program) -> None:
        self.encoding = Encoding(feature_names(program), action_names(program))
        self._learnable = frozenset(learnable_rules(program))
        self._tact = Tact(program)

    def move(self, number: int, turn: Turn, action: str | None = None) -> Move:
        encoding = self.encoding
        at = encoding.positions[action] if action else -1
        masks = encoding.mask(turn.allowed), encoding.mask(self._tact(turn))
        return Move(encoding.vector(turn.features), *masks, number, at, at)

    def write(self, episode: Episode, number: int, turn: Turn, move: Move | None) -> Episode:
        """The episode after the turn with this number, and the move that was made in it, if any."""
        episode = episode._replace(
            turns=number, is_whole=episode.is_whole and number == episode.turns + 1
        )
        if move is not None:
            return episode._replace(moves=(*episode.moves[1 - _MOST_MOVES :], move))
        if (action := rule_action(turn, self._learnable)) in turn.allowed:
            ruled = self.move(number, turn, action)
            return episode._replace(ruled=(*episode.ruled[1 - _MOST_MOVES :], ruled))
        return episode


def affordable(count: int, encoding: Encoding) -> int:
    """So many moves or dialogues of a usual bot, and of a large one as many as take their room."""
    width = len(encoding.features) + len(encoding.actions)
    return count * _USUAL_WIDTH // max(width, _USUAL_WIDTH)


def examples(moves: Sequence[Move]) -> Columns:
    """What imitating these moves takes."""
    return {
        name: np.array([getattr(move, name) for move in moves])
        for name in ("features", "allowed", "action")
    }


def tabulate(episode: Episode, success: bool | None) -> Columns:
    """Rules and pending actions take the closed turns, so each move lasts until the next."""
    moves = episode.moves
    starts = [*(move.turn for move in moves), episode.turns + 1]
    left = np.arange(len(moves))[::-1]
    return examples(moves) | {
        "tactful": np.array([move.tactful for move in moves]),
        "advised": np.array([move.advised for move in moves]),
        "extra": np.array([move.extra for move in moves], np.float32),
        "turns": np.diff(starts).astype(np.float32),
        "left": left,
        "success": (left == 0) * np.float32(bool(success)),
    }


def joined(tables: Sequence[Columns]) -> Columns:
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


class Pool:
    """First in, first out. Its arrays grow as they fill."""

    KEPT = ("columns", "added")

    def __init__(self, capacity: int) -> None:
        self.columns: Columns = {}
        self.added = 0
        self._capacity = capacity

    def __len__(self) -> int:
        return min(self.added, self._capacity)

    def add(self, rows: Mapping[str, NDArray[Any]]) -> None:
        places = np.arange(self.added, self.added + len(rows["action"])) % self._capacity
        self.added += len(places)
        for name, values in rows.items():
            column = self.columns.get(name, values[:0])
            if len(column) < len(self):
                column = np.resize(column, (min(2 * len(self), self._capacity), *values.shape[1:]))
            column[places] = values
            self.columns[name] = column

    def sample(self, count: int, rng: np.random.Generator) -> Columns:
        rows = rng.integers(len(self), size=count)
        return {name: column[rows] for name, column in self.columns.items()}

    def in_order(self) -> Columns:
        rows = np.arange(self.added - len(self), self.added) % self._capacity
        return {name: column[rows] for name, column in self.columns.items()}
