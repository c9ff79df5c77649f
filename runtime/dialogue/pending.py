"""Ending a pending action."""

from collections.abc import Collection

from budwood.compiler.program import ActionSpec, Program
from budwood.runtime.dialogue.state import State
from budwood.runtime.dialogue.tracker import forget


def drop(program: Program, state: State, name: str) -> None:
    state.pending.remove(name)
    clear(program, state, program.actions[name])


def cancel(program: Program, state: State, action: ActionSpec) -> None:
    """Drop what this action `cancels`."""
    for name in action.cancels:
        if name in state.pending:
            drop(program, state, name)


def clear(program: Program, state: State, action: ActionSpec, spared: Collection[str] = ()) -> None:
    """Forget the slots that were collected for this action alone."""
    waiting = [program.actions[other] for other in state.pending]
    for name in (*action.needs, *action.accepts):
        slot = program.slots[name]
        state.owed.discard(name)
        shared = any(name in other.needs or name in other.accepts for other in waiting)
        if not (shared or name in spared or slot.informable or slot.kept):
            forget(state, name)
