"""A stored conversation, and carrying one over to another model."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any, TypeVar

import msgspec
from msgspec import Raw, Struct

from budwood.compiler.program import Program
from budwood.compiler.renaming import Renaming
from budwood.dsl.errors import BudwoodError
from budwood.dsl.values import Value
from budwood.runtime.dialogue.engine import Engine
from budwood.runtime.dialogue.state import Request, State
from budwood.runtime.model.acts import Action

FORMAT = 1
T = TypeVar("T")


class Snapshot(Struct, omit_defaults=True):
    format: int
    model: str
    state: State
    memory: bytes  # the network's, as little-endian float32
    recent: list[Raw]  # the last few turns' features, read only to rebuild the memory from
    context: dict[str, Any] = {}
    renaming: Renaming | None = None  # its model's former names, for going back to an older one


class _Header(Struct):
    format: int


_ENCODER = msgspec.json.Encoder(order="deterministic")
_DECODER = msgspec.json.Decoder(Snapshot)


def encode(snapshot: Snapshot) -> str:
    try:
        return _ENCODER.encode(snapshot).decode()
    except TypeError as error:
        raise BudwoodError(f"the conversation's context is not JSON: {error}") from error


def decode(text: str | bytes) -> Snapshot:
    try:
        snapshot = _DECODER.decode(text)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
            _check_format(msgspec.json.decode(text, type=_Header).format)
        raise _not_stored(error) from error
    _check_format(snapshot.format)
    return snapshot


def pack_features(features: Mapping[str, float]) -> Raw:
    return Raw(_ENCODER.encode(features))


def unpack_features(turn: Raw) -> dict[str, float]:
    try:
        return msgspec.json.decode(turn, type=dict[str, float])
    except (msgspec.DecodeError, UnicodeError) as error:
        raise _not_stored(error) from error


def _check_format(version: int) -> None:
    if version > FORMAT:
        raise BudwoodError(
            f"the conversation is in format {version}, and this Budwood reads up to {FORMAT}: "
            "upgrade Budwood"
        )


def _not_stored(cause: Exception) -> BudwoodError:
    return BudwoodError(f"this is not a stored conversation: {cause}")


def carry_over(snapshot: Snapshot, engine: Engine) -> None:
    """Restate a conversation in another bot's names, leaving out what that bot lacks."""
    program, state = engine.program, snapshot.state
    names = _renaming(program, snapshot.renaming)
    snapshot.recent = [
        pack_features({names.feature(name): value for name, value in turn.items()})
        for turn in map(unpack_features, snapshot.recent)
    ]
    _carry_slots(state, names, engine)
    _carry_entity(state, names, engine)
    _carry_tasks(state, names, program)
    state.streaks = {names.feature(name): count for name, count in state.streaks.items()}
    state.earlier = set(map(names.feature, state.earlier))
    state.spoken = {}
    state.last = [Action(*names.action(a.name, a.slot), a.value) for a in state.last]
    if question := state.question:
        renamed = Action(*names.action(question.name, question.slot), question.value)
        state.question = engine.vocabulary.action(renamed)


def _renaming(program: Program, stored: Renaming | None) -> Renaming:
    forward, stored = Renaming.into(program), stored or Renaming({}, {}, {})

    def undo(former: Mapping[str, str], present: Collection[str]) -> dict[str, str]:
        return {new: old for old, new in former.items() if old in present and new not in present}

    return Renaming(
        forward.slots | undo(stored.slots, program.slots),
        forward.intents | undo(stored.intents, program.intents),
        forward.actions | undo(stored.actions, program.actions),
    )


def _carry_slots(state: State, names: Renaming, engine: Engine) -> None:
    beliefs, known = _by_slot(state.beliefs, names), _by_slot(state.known, names)
    state.beliefs, state.known = {}, {}
    for name, belief in beliefs.items():
        slot = engine.program.slots.get(name)
        if slot is None or not slot.given:
            continue
        kept: list[tuple[Value, float]] = []
        for old, score in belief:
            if (value := engine.vocabulary.value(slot, old)) is not None:
                kept.append((value, score))
                if known.get(name) == old:
                    state.known[name] = value
        if kept:
            state.beliefs[name] = kept
    state.confirmed = set(map(names.slot, state.confirmed)) & state.known.keys()
    state.result = _by_slot(state.result, names)


def _carry_entity(state: State, names: Renaming, engine: Engine) -> None:
    """The entity on offer gains the columns that the new bot has."""
    entities, offered = engine.program.entities, _by_slot(state.offered or {}, names)
    state.found = state.offered = None
    searched = {slot.name for slot in engine.program.slots.values() if slot.informable}
    excluded = ((names.slot(slot), value) for slot, value in state.excluded)
    state.excluded = [pair for pair in excluded if pair[0] in searched]
    if entities and engine.index and isinstance(key := offered.get(entities.key), Value):
        fresh = None if engine.is_live else engine.index.entity(key)
        state.offered = fresh or {field: offered.get(field) for field in entities.columns}


def _carry_tasks(state: State, names: Renaming, program: Program) -> None:
    def request(old: Request) -> Request:
        return Request(names.key(old.action), _by_slot(old.slots, names), old.key)

    tasks = {key for key, action in program.actions.items() if action.is_task}
    state.pending = [name for name in map(names.key, state.pending) if name in tasks]
    state.failed = set(map(names.key, state.failed)) & tasks
    state.read_back = None if state.read_back is None else _by_slot(state.read_back, names)
    state.owed = set(map(names.slot, state.owed))
    state.after_call = [key for key in map(names.key, state.after_call) if key in program.actions]
    state.unsettled = [request(old) for old in state.unsettled]
    if state.calling is not None:
        state.calling = request(state.calling)
        if state.calling.action not in state.pending:
            # This bot cannot make the call. One that can will still find its key.
            state.unsettled.append(state.calling)
            state.calling = None


def _by_slot(items: Mapping[str, T], names: Renaming) -> dict[str, T]:
    return {names.slot(name): item for name, item in items.items()}
