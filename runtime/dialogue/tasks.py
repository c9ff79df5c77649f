"""Taking actions in sequence, and moving a pending one on: collect, read back, call, clear up."""

from collections.abc import Sequence
from hashlib import blake2b

from budwood.compiler.program import ActionSpec, action_key
from budwood.compiler.table import Cell
from budwood.dsl.values import Value
from budwood.runtime.dialogue.calls import Caller
from budwood.runtime.dialogue.collecting import gather, is_no, is_sure_yes, missing
from budwood.runtime.dialogue.pending import cancel, clear, drop
from budwood.runtime.dialogue.replies import Fields
from budwood.runtime.dialogue.response import Response
from budwood.runtime.dialogue.search import comparable
from budwood.runtime.dialogue.state import Request, State, Turn
from budwood.runtime.dialogue.tracker import forget
from budwood.runtime.model.acts import Action

_MOST_UNSETTLED = 8


def take(
    response: Response, keys: Sequence[str], caller: Caller, values: Fields | None = None
) -> bool:
    """Take actions in order, with their steps. A call that goes wrong stops them, giving False."""
    outer, went_well = response.later, True
    for at, key in enumerate(keys):
        action = response.program.actions[key]
        if action.is_task or action.does:
            response.later = (*keys[at + 1 :], *outer)
        if action.is_task:
            went_well = _start(response, action, caller)
        elif response.perform(key, values or {}) and action.does:
            went_well = take(response, action.does, caller, values)
        if not went_well:
            break
    response.later = outer
    return went_well


def step(response: Response, caller: Caller) -> None:
    """Move the active action on. When it is over, the one that it suspended resumes."""
    state, turn, program = response.state, response.turn, response.program
    while state.pending and not (response.ended or response.waits) and response.question is None:
        action = program.actions[state.pending[-1]]
        if slot := _slot_to_amend(state, turn, action):
            _reopen(state, slot)
        values = gather(response, action)
        if slots := missing(state, action, values):
            _ask(response, action, [action_key("request", slot) for slot in slots], values)
        elif not action.confirms or is_confirmed(response):
            _run(response, action, values, caller)
            continue
        elif _was_read_back(state, values) and is_no(turn):
            response.notice("amend", action.name)
        else:
            state.read_back = values
            _ask(response, action, [action_key("confirm", action.name)], values)
        return


def is_confirmed(response: Response) -> bool:
    """Whether the user has just agreed to the active action, with the values that it has now."""
    state = response.state
    values = gather(response, response.program.actions[state.pending[-1]])
    return _was_read_back(state, values) and is_sure_yes(state, response.turn)


def settle(response: Response, request: Request, caller: Caller) -> bool:
    """Make a call whose intent is recorded, and act on its outcome. True if it succeeded."""
    state, program = response.state, response.program
    action = program.actions[request.action]
    outcome = caller(action, request)
    state.calling, state.after_call, state.read_back = None, [], None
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
    elif outcome.slot is not None and outcome.slot in (*action.needs, *action.accepts):
        _reopen(state, outcome.slot)
        response.perform(action_key("request", outcome.slot), request.slots)
        if response.question is None:
            drop(program, state, action.name)
    else:
        drop(program, state, action.name)
    return False


def _start(response: Response, action: ActionSpec, caller: Caller) -> bool:
    """Make an action the active one, and run it if it is ready. False if it then went wrong."""
    if not response.claim(action.name):
        return True
    state = response.state
    state.failed.discard(action.name)
    state.pending = [*(name for name in state.pending if name != action.name), action.name]
    cancel(response.program, state, action)
    values = gather(response, action)
    if action.confirms or missing(state, action, values):
        return True
    return _run(response, action, values, caller)


def _ask(response: Response, action: ActionSpec, questions: Sequence[str], values: Fields) -> None:
    """Put the first question that no guard forbids. With none, and no other reply, give up."""
    if not any(response.perform(key, values) for key in questions) and not response.actions:
        drop(response.program, response.state, action.name)
        response.notice("dropped", action.name)


def _run(response: Response, action: ActionSpec, values: dict[str, Cell], caller: Caller) -> bool:
    state = response.state
    if action.calls is None:
        _finish(response, action, values, caller)
        return True
    digest = _digest(action.name, values)
    same = (old for old in state.unsettled if _digest(old.action, old.slots) == digest)
    state.calling, state.after_call = next(same, None), list(response.later)
    if state.calling is None:
        # The count alone would repeat if an older dump were resumed and then went another way.
        state.calls += 1
        state.calling = Request(action.name, values, f"{state.id}-{state.calls}-{digest}")
    return settle(response, state.calling, caller)


def _digest(action: str, values: Fields) -> str:
    plain = sorted((s, comparable(v) if isinstance(v, Value) else v) for s, v in values.items())
    return blake2b(ascii((action, plain)).encode(), digest_size=4).hexdigest()


def _finish(
    response: Response, action: ActionSpec, values: dict[str, Cell], caller: Caller
) -> None:
    """It is over before its steps run, so that a crash in one cannot make an earlier one again."""
    program, state, outer = response.program, response.state, response.spared
    state.pending.remove(action.name)
    response.perform(action.key, values)
    response.spared = (*outer, *action.needs, *action.accepts)
    take(response, action.does, caller, values)
    response.spared = outer
    if state.failed.isdisjoint(action.does):
        clear(program, state, action, outer)


def _was_read_back(state: State, values: Fields) -> bool:
    return state.question == Action("confirm", state.pending[-1]) and state.read_back == values


def _slot_to_amend(state: State, turn: Turn, action: ActionSpec) -> str | None:
    """The slot that the user names, with no value, when asked what to change."""
    if Action("amend", action.name) not in state.last:
        return None
    named = (act.slot for act in turn.acts if act.value is None)
    return next((slot for slot in named if slot in (*action.needs, *action.accepts)), None)


def _reopen(state: State, slot: str) -> None:
    """Throw a slot's value away, whoever supplied it."""
    if slot in (state.offered or ()):
        if slot not in state.known:
            state.offered = None
    else:
        state.owed.add(slot)
    forget(state, slot)
