"""The names of a network's inputs and outputs.

Names are identity, and positions are derived. No feature names a value, so new rows need no
training. Every feature of a slot, intent or action is zero until that name has occurred in the
conversation: the guarantee of `extend` rests on this.

    user.I[.S]       the total score of the hypotheses that hold this act
    best.I[.S]       1 if the best hypothesis holds it
    system.A[.S]     1 if the bot's last turn held this action
    belief.S.*       the tracker's summary of a slot
    pending.A, failed.A
    matches.*        the number of matching entities, once the user has given a constraint
    offered, offered.fits, turn

There is no feature for `null`, and `user.request` is only a request with no slot. So an act that a
model does not know leaves its inputs exactly as they are in a later model that knows the act.
"""

from collections.abc import Iterator

from budwood.compiler.program import ActionSpec, Program, Rule, Slot, all_steps

SLOT_INTENTS = ("inform", "deny", "request", "confirm")
BELIEF_SUMMARY = ("top", "second", "known", "dontcare", "confirmed")
MATCH_BINS = ("matches.0", "matches.1", "matches.2-4", "matches.5+")


def dotted(*names: str | None) -> str:
    return ".".join(name for name in names if name is not None)


def feature_names(program: Program) -> list[str]:
    return list(_features(program))


def action_names(program: Program) -> list[str]:
    """The actions that a network, a teacher or exploration may choose."""
    return [key for key, action in program.actions.items() if _is_choosable(action, program)]


def is_read_back(action: ActionSpec, program: Program) -> bool:
    return action.slot is not None and action.slot not in program.slots


def why_enforced_only(rule: Rule, program: Program) -> str | None:
    """Why no network can learn this binding rule, or None if one can."""
    if len(rule.then) > 1 or rule.continues:
        return "it takes several actions"
    if not _is_choosable(program.actions[rule.then[0]], program):
        return "its action calls or ends"
    for fact in (fact for facts in rule.when for fact in facts):
        if fact.kind == "value" or (fact.kind == "user" and fact.value is not None):
            return "features never name values"
        if fact.times > 1 or fact.kind in ("earlier user", "earlier system"):
            return "features show only the last turn"
        if fact.kind in ("matches", "turn"):
            return f"features give `{fact.kind}` only roughly"
    return None


def _is_choosable(action: ActionSpec, program: Program) -> bool:
    return not any(
        (part.declared and (part.calls or part.ends)) or is_read_back(part, program)
        for part in all_steps(action, program.actions)
    )


def _features(program: Program) -> Iterator[str]:
    slots = program.slots.values()
    for intent in program.intents:
        for slot in (None, *(slot.name for slot in slots if _takes(intent, slot))):
            yield dotted("user", intent, slot)
            yield dotted("best", intent, slot)
    for action in program.actions.values():
        yield dotted("system", action.name, action.slot)
        if action.is_task:
            yield dotted("pending", action.name)
        if action.calls:
            yield dotted("failed", action.name)
    for given in (slot for slot in slots if slot.given):
        yield from (dotted("belief", given.name, part) for part in BELIEF_SUMMARY)
    if program.entities:
        yield from (*MATCH_BINS, "offered", "offered.fits")
    yield "turn"


def _takes(intent: str, slot: Slot) -> bool:
    if intent in ("inform", "deny"):
        return slot.given
    return intent in SLOT_INTENTS and slot.requestable
