"""Pending actions: collect what they need, read it back, call the application, clear up."""

from budwood.compiler.program import ActionSpec, Program, action_key
from budwood.compiler.slot_types import interval
from budwood.compiler.table import Cell
from budwood.dsl.values import DONTCARE
from budwood.runtime.dialogue.calls import Caller
from budwood.runtime.dialogue.pending import cancel, clear, drop
from budwood.runtime.dialogue.replies import Fields
from budwood.runtime.dialogue.response import Response
from budwood.runtime.dialogue.state import Request, State, Turn
from budwood.runtime.dialogue.tracker import forget
from budwood.runtime.model.acts import Action

# Below this score, a deployed telephone system's parser was wrong about "yes" half of the time.
SURE_YES = 0.8
_MOST_UNSETTLED = 8


def take(
    response: Response, action: ActionSpec, caller: Caller, values: Fields | None = None
) -> bool:
    """Take any action, with its steps. False if a call among them went wrong."""
    if action.is_task:
        return _start(response, action, caller)
    is_taken = response.perform(action.key, values or {})
    return not (is_taken and action.does) or _take_steps(response, action, caller, values)


def _take_steps(
    response: Response, action: ActionSpec, caller: Caller, values: Fields | None
) -> bool:
    steps = map(response.program.actions.__getitem__, action.does)
    return all(take(response, each, caller, values) for each in steps)


def _start(response: Response, action: ActionSpec, caller: Caller) -> bool:
    """Make an action the active one, and run it if it is ready. False if it then went wrong."""
    if not response.claim(action.name):
        return True
    state = response.state
    state.failed.discard(action.name)
    state.pending = [*(name for name in state.pending if name != action.name), action.name]
    cancel(response.program, state, action)
    values = gather(response.program, state, action)
    if action.confirms or any(slot not in values for slot in action.needs):
        return True
    return _run(response, action, values, caller)


def step(response: Response, caller: Caller) -> None:
    """Move the active action on. When it is over, the one that it suspended resumes."""
    state, turn, program = response.state, response.turn, response.program
    while state.pending and not (response.ended or response.waits) and response.question is None:
        action = program.actions[state.pending[-1]]
        values = gather(program, state, action)
        read_back = action_key("confirm", action.name)
        unchanged = str(state.question) == read_back and state.read_back == values
        if slot := _slot_to_amend(state, turn, action):
            _ask_afresh(response, slot, values)
        elif missing := [slot for slot in action.needs if slot not in values]:
            response.perform(action_key("request", missing[0]), values)
        elif not action.confirms or (unchanged and _is_sure_yes(turn)):
            _run(response, action, values, caller)
            continue
        elif unchanged and _is_no(turn):
            response.notice("amend", action.name)
        else:
            state.read_back = values
            response.perform(read_back, values)
        return


def gather(program: Program, state: State, action: ActionSpec) -> dict[str, Cell]:
    """The values to call with: the user's, else the entity's, else the slot's default."""
    values: dict[str, Cell] = {}
    for name in (*action.needs, *action.accepts):
        slot, given = program.slots[name], state.known.get(name)
        vague = given == DONTCARE or (slot.type == "number" and interval(given or ""))
        # "Any" is an answer about seating, but nobody can book for any number of people.
        exact = slot.type in ("number", "date", "time") or name in (state.offered or ())
        key = program.entities.key if program.entities else None
        sources = (
            None if vague else given,
            (state.offered or {}).get(name),
            slot.default,
            None if exact or name == key else given,
        )
        if (value := next((each for each in sources if each is not None), None)) is not None:
            values[name] = value
    return values


def settle(response: Response, request: Request, caller: Caller) -> bool:
    """Make a call whose intent is recorded, and act on its outcome. True if it succeeded."""
    state, program = response.state, response.program
    action = program.actions[request.action]
    outcome = caller(action, request)
    state.calling = state.read_back = None
    state.unsettled = [other for other in state.unsettled if other.key != request.key]
    if outcome.status == "done":
        response.result = outcome.result
        state.result |= outcome.result
        _finish(response, action, request.slots | outcome.result, caller)
        return True
    response.notice(outcome.status, action.name, outcome.reason)
    if outcome.status != "refused":
        # It may have had its effect, so another attempt must carry the same key.
        state.unsettled = [*state.unsettled, request][-_MOST_UNSETTLED:]
        state.pending.remove(action.name)
        state.failed.add(action.name)
        response.errors.append(f"{action.calls}: {outcome.reason or outcome.status}")
    elif outcome.slot in (*action.needs, *action.accepts) and outcome.slot is not None:
        _ask_afresh(response, outcome.slot, request.slots)
        if response.question is None:
            drop(program, state, action.name)
    else:
        drop(program, state, action.name)
    return False


def _run(response: Response, action: ActionSpec, values: dict[str, Cell], caller: Caller) -> bool:
    state = response.state
    if action.calls is None:
        _finish(response, action, values, caller)
        return True
    same = (old for old in state.unsettled if (old.action, old.slots) == (action.name, values))
    state.calling = next(same, None)
    if state.calling is None:
        state.calls += 1
        state.calling = Request(action.name, values, f"{state.id}-{state.calls}")
    return settle(response, state.calling, caller)


def _finish(
    response: Response, action: ActionSpec, values: dict[str, Cell], caller: Caller
) -> None:
    """It is over before its steps run, so that a crash in one cannot make an earlier one again."""
    program, state, outer = response.program, response.state, response.spared
    state.pending.remove(action.name)
    response.perform(action.key, values)
    response.spared = (*outer, *action.needs, *action.accepts)
    _take_steps(response, action, caller, values)
    response.spared = outer
    if state.failed.isdisjoint(action.does):
        clear(program, state, action, outer)


def _slot_to_amend(state: State, turn: Turn, action: ActionSpec) -> str | None:
    """The slot that the user names, with no value, when asked what to change."""
    if Action("amend", action.name) not in state.last:
        return None
    named = (act.slot for act in turn.acts if act.value is None)
    return next((slot for slot in named if slot in (*action.needs, *action.accepts)), None)


def _ask_afresh(response: Response, slot: str, values: Fields) -> None:
    state = response.state
    if slot not in state.known and slot in (state.offered or ()):
        state.offered = None
    forget(state, slot)
    response.perform(action_key("request", slot), values)


def _is_sure_yes(turn: Turn) -> bool:
    sure = turn.features.get("user.affirm", 0.0) >= SURE_YES - 1e-9
    return sure and "user.affirm" in turn.heard and not _is_no(turn) and turn.invalid is None


def _is_no(turn: Turn) -> bool:
    return not turn.heard.isdisjoint(("user.negate", "user.deny"))
