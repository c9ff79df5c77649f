"""The log format: one turn a line, with what the user did and then what the bot answered."""

import heapq
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from hashlib import blake2b
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import force_setattr, replace

from budwood.dsl.errors import InputError
from budwood.dsl.values import Value
from budwood.runtime.model.acts import Action, Hypothesis
from budwood.runtime.model.files import StrPath
from budwood.runtime.model.json_lines import read_records, write_lines

MAX_CHARACTERS = 4_000
MAX_HYPOTHESES = 100
_MAX_SCORE = 1 + 1e-6  # a recogniser's rounding is no mistake

if TYPE_CHECKING:
    _Id = str
else:
    _Id = str | int  # what a file may hold; the reader makes it a string


class LogTurn(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """A line of a log. With neither `text` nor `user`, it is the bot's opening, or feedback."""

    conversation: _Id
    text: str | None = None
    user: list[Hypothesis] | None = None
    system: list[Action] | None = None
    reply: str | None = None
    success: bool | None = None
    rating: float | None = None
    entity: Value | None = None  # the key of the row on offer
    result: dict[str, Any] | None = None  # of a call
    model: str | None = None
    source: str | None = None  # rule, network, teacher or human
    # Where it was read. Renamed, so that a log's own "line" key is ignored like any other.
    line: int = msgspec.field(default=0, name="__line__")

    @property
    def has_user(self) -> bool:
        return self.text is not None or self.user is not None

    @property
    def is_feedback(self) -> bool:
        """Whether nobody speaks in it, so that it only judges its conversation."""
        return not self.has_user and self.system is None and self.reply is None


@dataclass(frozen=True)
class Sample:
    conversations: list[list[LogTurn]]  # in order of first appearance
    total_turns: int  # in the file, whether kept or not


def read_turns(path: StrPath) -> Iterator[LogTurn]:
    """Stream the lines of a .jsonl or .jsonl.gz file in order, feedback included."""
    for number, turn in read_records(path, LogTurn):
        if turn.model is None and [] in (turn.user, turn.system):
            turn = _without_empty_lists(turn)
        if fault := _fault(turn):
            raise InputError(path, fault, number)
        force_setattr(turn, "conversation", str(turn.conversation))
        force_setattr(turn, "line", number)
        yield turn


def read_conversations(path: StrPath, *, limit: int | None = None, seed: int = 0) -> Sample:
    """A log's conversations, with each line of feedback merged into the turn before it.

    Above `limit` turns, each conversation draws a lot from its id and the seed, and the lowest
    lots stay. That takes one pass, and no memory for the conversations that are left out. Only a
    conversation that would fill more than half of a sample is cut short.
    """
    lottery = _Lottery(math.inf if limit is None else limit, seed)
    total = 0
    for turn in read_turns(path):
        if not turn.is_feedback:
            total += 1
            lottery.enter(turn)
        elif turns := lottery.kept.get(turn.conversation):
            turns[-1] = _with_feedback(turns[-1], turn)
    if not total:
        raise InputError(path, "holds no turns")
    if not any(turn.has_user for turns in lottery.kept.values() for turn in turns):
        raise InputError(path, "no user speaks in it: their words go under the key `text`")
    return Sample([part for turns in lottery.kept.values() for part in _lives(turns)], total)


def write_logs(path: StrPath, turns: Iterable[LogTurn]) -> int:
    """Write a log whole or not at all, gzipped if its name ends in .gz, and count its lines."""
    return write_lines(path, map(encode_turn, turns))


def encode_turn(turn: LogTurn) -> bytes:
    """One line of a log, with its line break."""
    return msgspec.json.encode(replace(turn, line=0)) + b"\n"


def text_fault(text: str) -> str | None:
    """Why this cannot be taken as one utterance, if it cannot."""
    if len(text) > MAX_CHARACTERS:
        return f"the text has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}"
    return None


def _without_empty_lists(turn: LogTurn) -> LogTurn:
    """SQL aggregates no rows as `[]`. Only a user's turn with no reply was met with silence."""
    turn = replace(turn, user=turn.user or None)
    return turn if turn.has_user and not turn.reply else replace(turn, system=turn.system or None)


def _fault(turn: LogTurn) -> str | None:
    if turn.conversation == "":
        return "`conversation` is empty"
    if turn.is_feedback and turn.success is None and turn.rating is None:
        return "a turn needs `text` or `user`"
    if turn.rating is not None and not math.isfinite(turn.rating):
        return "`rating` is not a number"
    if turn.user:
        if len(turn.user) > MAX_HYPOTHESES:
            return f"the turn has {len(turn.user):,} hypotheses; the limit is {MAX_HYPOTHESES}"
        for hypothesis in turn.user:
            if not 0 <= hypothesis.score <= _MAX_SCORE:
                return f"a score is a probability, from 0 to 1, but one is {hypothesis.score:g}"
    return text_fault(turn.text or "")


def _lives(turns: list[LogTurn]) -> Iterator[list[LogTurn]]:
    """A served id begins afresh once it has expired or been deleted, with a model's opening."""
    starts = [at for at, turn in enumerate(turns) if not at or (turn.model and not turn.has_user)]
    return (turns[start:end] for start, end in pairwise([*starts, len(turns)]))


def _with_feedback(turn: LogTurn, feedback: LogTurn) -> LogTurn:
    return replace(
        turn,
        success=turn.success if feedback.success is None else feedback.success,
        rating=turn.rating if feedback.rating is None else feedback.rating,
    )


class _Lottery:
    def __init__(self, limit: float, seed: int) -> None:
        self.kept: dict[str, list[LogTurn]] = {}
        self._limit = limit
        self._seed = seed
        self._size = 0
        self._highest_first: list[tuple[int, str]] = []
        self._cut_off = math.inf
        self._cut_short: set[str] = set()
        self._longest: list[LogTurn] = []

    def enter(self, turn: LogTurn) -> None:
        name = turn.conversation
        if name not in self.kept:
            lot = int.from_bytes(blake2b(f"{self._seed} {name}".encode(), digest_size=8).digest())
            if lot >= self._cut_off:
                return
            heapq.heappush(self._highest_first, (-lot, name))
            self.kept[name] = []
        if name in self._cut_short:
            return
        turns = self.kept[name]
        turns.append(turn)
        self._size += 1
        if len(turns) > len(self._longest):
            self._longest = turns
        if self._size > self._limit:
            self._make_room()

    def _make_room(self) -> None:
        # An endless conversation, such as a health check's, would push out all the others.
        half = max(1, int(self._limit) // 2)
        if len(self._longest) > half:
            self._cut_short.add(self._longest[0].conversation)
            self._size -= len(self._longest) - half
            del self._longest[half:]
        else:
            negated_lot, loser = heapq.heappop(self._highest_first)
            self._cut_off = -negated_lot
            self._size -= len(self.kept.pop(loser))
