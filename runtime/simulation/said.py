"""What a user can tell from the bot's reply, without reading its words."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from budwood.compiler.program import ActionSpec, Program, Slot
from budwood.compiler.table import Cell
from budwood.dsl.values import DONTCARE
from budwood.runtime.dialogue.response import Response
from budwood.runtime.model.acts import Action


class Said(NamedTuple):
    actions: Sequence[Action]
    entity: Cell = None  # the key of the entity that an `inform` is about
    offer_shows: Sequence[str] = ()  # the fields that an offer's words spell out
    searched_for: Mapping[str, Cell] = {}  # the constraints that a `nomatch` spells out
    read_back: Mapping[str, Cell] = {}
    pending: Sequence[str] = ()  # the actions that the bot is asking for details of


class Listener:
    """Knows what each of a bot's replies gives away, and what its users call its slots."""

    def __init__(self, bot: Program, user: Program) -> None:
        self._key = bot.entities.key if bot.entities else ""
        columns = bot.entities.columns if bot.entities else {}
        self._informable = {slot.name for slot in bot.slots.values() if slot.informable}
        self._placeholders = {
            action.key: action.replies[0][1::2] for action in bot.actions.values() if action.replies
        }
        # An author's own action can answer a question as well as `inform` does.
        self._facts = {
            action.name: facts
            for action in bot.actions.values()
            if action.declared and not action.is_task
            if (facts := [f for f in self._placeholders.get(action.key, ()) if f in columns])
        }
        self._former = _names(bot.slots, user.slots) | _names(bot.actions, user.actions)

    def hear(self, response: Response) -> Said:
        state, actions = response.state, [*response.actions, *response.sequences]
        offered = state.offered or {}
        shows: Sequence[str] = ()
        searched: dict[str, Cell] = {}
        for action in response.actions:
            if action.name in ("offer", "nomatch"):
                known = {
                    slot: value
                    for slot, value in state.known.items()
                    if slot in self._informable and value != DONTCARE
                }
                shows = self._placeholders.get(action.name) or ()
                if action.name not in self._placeholders:
                    shows = list(known)
                searched = {slot: known[slot] for slot in shows if slot in known}
            elif offered and action.name in self._facts:
                actions += [Action("inform", f, offered[f]) for f in self._facts[action.name]]
        read_back, pending = state.read_back or {}, state.pending
        said = Said(actions, offered.get(self._key), shows, searched, read_back, pending)
        return self._translate(said) if self._former else said

    def name(self, name: str) -> str:
        """What the user calls one of the bot's slots or actions."""
        return self._former.get(name, name)

    def _translate(self, said: Said) -> Said:
        name = self.name
        return Said(
            [Action(name(a.name), a.slot and name(a.slot), a.value) for a in said.actions],
            said.entity,
            [name(field) for field in said.offer_shows],
            {name(slot): value for slot, value in said.searched_for.items()},
            {name(slot): value for slot, value in said.read_back.items()},
            [name(task) for task in said.pending],
        )


def _names(
    bots: Mapping[str, Slot | ActionSpec], users: Mapping[str, Slot | ActionSpec]
) -> dict[str, str]:
    """From the bot's names to the user's, where either has renamed what the other has."""
    names = {old: name for name, named in users.items() for old in named.was}
    names |= {name: old for name, named in bots.items() for old in named.was if old in users}
    return {name: theirs for name, theirs in names.items() if name in bots and name not in users}
