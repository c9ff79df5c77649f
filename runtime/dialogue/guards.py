"""Which actions are impossible now: they would be nonsense or untrue, or are forbidden."""

from collections.abc import Collection, Iterable
from functools import lru_cache

from budwood.compiler.layout import action_names, is_read_back
from budwood.compiler.program import ActionSpec, Program, action_key
from budwood.runtime.dialogue.conditions import compile_condition
from budwood.runtime.dialogue.replies import fields
from budwood.runtime.dialogue.state import State, Turn

_CONDITIONAL = ("inform", "confirm", "select", "offer", "nomatch")


class Guards:
    """Sets of actions are ints while they are worked out, with a bit for each action."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._bits = {key: 1 << at for at, key in enumerate(program.actions)}
        actions = program.actions.values()
        self._confirm, self._select, self._inform = (
            {slot: self._bits.get(action_key(name, slot), 0) for slot in program.slots}
            for name in ("confirm", "select", "inform")
        )
        columns = program.entities.columns if program.entities else ()
        self._about_entity = self._set(action_key("inform", slot) for slot in columns)
        self._wishes = {f"user.inform.{s.name}" for s in program.slots.values() if s.informable}
        self._offer, self._nomatch = self._set(["offer"]), self._set(["nomatch"])
        self._templated = [
            (self._bits[action.key], [frozenset(reply[1::2]) for reply in action.replies])
            for action in actions
            if _depends_on_fields(action)
        ]
        self._always = self._set(
            action.key
            for action in actions
            if (action.declared or action.name not in _CONDITIONAL)
            and not _depends_on_fields(action)
            and not is_read_back(action, program)
        )
        self._sequences = [
            (self._bits[a.key], self._set(self.decisive([a.key])), self._set(a.does))
            for a in actions
            if a.does and not a.is_task  # a task's steps are judged one by one, once it is done
        ]
        self._authored = [
            (compile_condition(guard.when), self._set(guard.then)) for guard in program.guards
        ]
        self._choosable = self._set(action_names(program))
        self._names = lru_cache(maxsize=4096)(self._names_in)

    def apply(self, state: State, turn: Turn) -> None:
        """Fill in the turn's `forbidden`, `possible` and `allowed`."""
        sensible = self._always
        for slot, belief in state.beliefs.items():
            sensible |= self._confirm[slot] | (self._select[slot] if len(belief) > 1 else 0)
        for slot in state.result:
            sensible |= self._inform.get(slot, 0)
        # Whoever says "an italian one, and its number" is not asking about the thai one.
        if state.offered is not None and (turn.fits or turn.heard.isdisjoint(self._wishes)):
            sensible |= self._about_entity
        if turn.found is not None:
            sensible |= self._offer if turn.found.count else self._nomatch
        if self._templated:
            filled = fields(self._program, state, turn).keys()
            for bit, variants in self._templated:
                if any(filled >= placeholders for placeholders in variants):
                    sensible |= bit

        forbidden = 0
        for holds, actions in self._authored:
            if holds(state, turn):
                forbidden |= actions
        for bit, decisive, parts in self._sequences:
            if forbidden & parts:
                forbidden |= bit
            if sensible & decisive != decisive:
                sensible &= ~bit
        turn.forbidden, turn.possible, turn.allowed = self._names(forbidden, sensible)

    def decisive(self, keys: Iterable[str]) -> list[str]:
        """The actions of a sequence that must make sense before it starts.

        An offer or a call brings what the actions after it report, so they are judged as they run.
        """
        judged = []
        for key in keys:
            action = self._program.actions[key]
            for part in (key,) if action.is_task else (key, *action.does):
                judged.append(part)
                if part == "offer" or self._program.actions[part].is_task:
                    return judged
        return judged

    def _set(self, keys: Iterable[str]) -> int:
        return sum({self._bits.get(key, 0) for key in keys})

    def _names_in(self, forbidden: int, sensible: int) -> tuple[frozenset[str], ...]:
        possible = sensible & ~forbidden
        return tuple(
            frozenset(key for key, bit in self._bits.items() if actions & bit)
            for actions in (forbidden, possible, possible & self._choosable)
        )


def permits(turn: Turn, decisive: Collection[str], everything: Collection[str]) -> bool:
    """Whether the guards leave a rule standing."""
    return turn.possible.issuperset(decisive) and turn.forbidden.isdisjoint(everything)


def _depends_on_fields(action: ActionSpec) -> bool:
    """A task's reply is filled in only when it is done, and a generated action has a default."""
    replies = action.replies if action.declared and not action.is_task else ()
    return bool(replies) and all(len(reply) > 1 for reply in replies)
