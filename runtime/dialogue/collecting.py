"""What a pending action would be called with, and whether the user has agreed to that."""

from collections.abc import Mapping

from budwood.compiler.program import ActionSpec
from budwood.compiler.slot_types import interval
from budwood.compiler.table import Cell, Row
from budwood.dsl.values import DONTCARE
from budwood.runtime.dialogue.response import Response
from budwood.runtime.dialogue.search import satisfies
from budwood.runtime.dialogue.state import State, Turn
from budwood.runtime.model.acts import Act

# Below this score, a deployed telephone system's parser was wrong about "yes" half of the time.
SURE_YES = 0.8


def gather(response: Response, action: ActionSpec) -> dict[str, Cell]:
    """The values to call with: the user's, else the entity's, else the slot's default."""
    program, state, found = response.program, response.state, response.turn.found
    names = (program.entities.key, program.entities.label) if program.entities else ()
    entity, values = _wanted_entity(response), Row()
    for name in (*action.needs, *action.accepts):
        slot, given = program.slots[name], state.known.get(name)
        if name in names and slot.informable and found is not None and not found.count:
            continue
        vague = given == DONTCARE or (slot.type == "number" and interval(given or ""))
        # "Any" is an answer about seating, but nobody can book for any number of people.
        exact = slot.type in ("number", "date", "time") or name in entity or name in names
        sources = (
            None if vague else given,
            entity.get(name),
            slot.default,
            None if exact else given,
        )
        if (value := next((each for each in sources if each is not None), None)) is not None:
            values[name] = value
    return values


def missing(state: State, action: ActionSpec, values: Mapping[str, Cell]) -> list[str]:
    """What to ask for. A slot that was refused or amended is asked for even if it has a default."""
    owed = [s for s in (*action.needs, *action.accepts) if s in state.owed and s not in state.known]
    return owed + [slot for slot in action.needs if slot not in values]


def is_sure_yes(state: State, turn: Turn) -> bool:
    """Whether the best hypothesis, and enough of all, say yes to the values as they stand."""

    def objects(act: Act) -> bool:
        if act.value is None or act.slot is None:
            return act.intent in ("negate", "deny")
        if act.intent == "confirm":  # "Yes, if it's in the south?"
            return not satisfies((state.offered or {}).get(act.slot), act.value)
        return act.intent == "deny" or act.value != state.known.get(act.slot)

    agrees = [Act("affirm") in h.acts and not any(map(objects, h.acts)) for h in turn.hypotheses]
    score = sum(h.score for h, is_yes in zip(turn.hypotheses, agrees, strict=True) if is_yes)
    return agrees[0] and score >= SURE_YES - 1e-9 and turn.invalid is None


def is_no(turn: Turn) -> bool:
    return not turn.heard.isdisjoint(("user.negate", "user.deny"))


def _wanted_entity(response: Response) -> Row:
    """The entity on offer, unless the user has since turned it down or asked for something else."""
    state, turn, entities = response.state, response.turn, response.program.entities
    if state.offered is None or entities is None or state.offered[entities.key] in state.rejected:
        return {}
    is_fresh = any(action.name == "offer" for action in response.actions)
    return state.offered if turn.fits or turn.found is None or is_fresh else {}
