"""What the user is looking for, what they have turned down, and which entity is on offer."""

from budwood.compiler.program import Program
from budwood.compiler.table import Row
from budwood.dsl.values import DONTCARE
from budwood.runtime.dialogue.search import Index, LiveSearch, satisfies
from budwood.runtime.dialogue.state import Query, State, Turn
from budwood.runtime.dialogue.tracker import forget

# These bound the state, however long the conversation.
_MOST_REJECTED = 100
_MOST_EXCLUDED = 16


class Offers:
    def __init__(self, program: Program, key: str, index: Index, live: LiveSearch | None) -> None:
        self._informable = {slot.name for slot in program.slots.values() if slot.informable}
        self._key = key
        self._index = index
        self._source = live or index

    def is_constrained(self, state: State) -> bool:
        return not self._informable.isdisjoint(state.known)

    def search(self, state: State, turn: Turn) -> None:
        """Fill in a tracked turn's `found` and `fits`."""
        key = self._key
        is_named = f"user.inform.{key}" in turn.heard
        if "user.reqalts" in turn.heard and not is_named:
            self._turn_down(state)
        if state.excluded or "user.deny" in turn.heard:
            self._exclude(state, turn)
        if state.known.get(key, DONTCARE) != DONTCARE and key in self._informable:
            self._settle_name(state, turn)
        query = self._query(state)
        is_named = is_named and key in query.constraints
        found = self._source.search(state, query)
        if found and found.count and state.rejected and (is_named or not found.rows):
            # The user has come back to something that they turned down.
            state.rejected, state.found = [], None
            found = self._source.search(state, query)
        turn.found, turn.fits = found, False
        for row in found.rows if found else ():
            if is_named or (state.offered and row[key] == state.offered[key]):
                put_on_offer(state, row)
                turn.fits = True
                break

    def _query(self, state: State) -> Query:
        informable = self._informable
        constraints = {s: v for s, v in state.known.items() if s in informable and v != DONTCARE}
        return Query(constraints, [pair for pair in state.excluded if pair[0] not in constraints])

    def _turn_down(self, state: State) -> None:
        if state.offered is not None:
            if (key := state.offered[self._key]) not in state.rejected:
                state.rejected = [*state.rejected[-_MOST_REJECTED:], key]
            # Whoever asked for an entity by name now wants another.
            forget(state, self._key)

    def _exclude(self, state: State, turn: Turn) -> None:
        """After "not thai", leave thai out, until the user says what they do want."""
        excluded = [pair for pair in state.excluded if f"user.inform.{pair[0]}" not in turn.heard]
        for act in turn.acts:
            slot, value = act.slot or "", DONTCARE if act.value is None else act.value
            if act.intent == "deny" and slot in self._informable and value != DONTCARE:
                excluded.append((slot, value))
        state.excluded = list(dict.fromkeys(excluded))[-_MOST_EXCLUDED:]

    def _settle_name(self, state: State, turn: Turn) -> None:
        """Where a named entity and the other wishes contradict each other, the newer stand."""
        name, offered = state.known[self._key], state.offered or {}
        row = offered if satisfies(offered.get(self._key), name) else self._index.entity(name)
        wishes = self._query(state).constraints
        del wishes[self._key]
        unmet = [
            slot for slot, wish in wishes.items() if not satisfies((row or {}).get(slot), wish)
        ]
        older = [slot for slot in unmet if f"user.inform.{slot}" not in turn.heard]
        if f"user.inform.{self._key}" in turn.heard:
            for slot in older if row else ():
                forget(state, slot)
        elif older != unmet:
            forget(state, self._key)


def put_on_offer(state: State, row: Row) -> None:
    if state.result and row != state.offered:
        # What a call returned was about the last entity.
        state.result = {name: cell for name, cell in state.result.items() if name not in row}
    state.offered = row
