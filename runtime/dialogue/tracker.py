"""The belief tracker: a distribution over each slot's values, from scored hypotheses.

It is the focus tracker of the second Dialog State Tracking Challenge, with denials. If e(v) is the
total score of the hypotheses that inform v, and d(v) of those that deny it, the belief becomes

    b(v) = e(v) + (1 - sum of e) * (1 - d(v)) * b(v)

"Yes" to a confirmation informs its value, and "no" denies it.
"""

from collections.abc import Collection, Sequence
from operator import itemgetter

from budwood.dsl.values import Value
from budwood.runtime.dialogue.state import State
from budwood.runtime.model.acts import Action, Hypothesis

# These bound the state, however long the conversation.
MOST_VALUES = 8
LEAST_BELIEF = 1e-4

Evidence = dict[str, dict[Value, float]]
_BELIEF = itemgetter(1)


def track(state: State, hypotheses: Sequence[Hypothesis], given: Collection[str]) -> None:
    """Take in one turn, for the slots that users give."""
    question = state.question
    doubted = question if question and question.name == "confirm" else None
    support: Evidence = {}
    denial: Evidence = {}
    for hypothesis in hypotheses:
        informed, denied = _claims(hypothesis, doubted)
        for slot, value in informed.items():
            _add(support, slot, value, hypothesis.score)
        for slot, value in denied:
            if informed.get(slot) != value:
                _add(denial, slot, value, hypothesis.score)
    for slot in support | denial:
        if slot in given:
            _update(state, slot, support.get(slot, {}), denial.get(slot, {}))
    if (
        doubted
        and doubted.slot in state.known
        and state.known[doubted.slot] == doubted.value
        and any(act.intent == "affirm" for act in hypotheses[0].acts)
    ):
        state.confirmed.add(doubted.slot)


def forget(state: State, slot: str) -> None:
    state.beliefs.pop(slot, None)
    state.known.pop(slot, None)
    state.confirmed.discard(slot)


def _claims(
    hypothesis: Hypothesis, doubted: Action | None
) -> tuple[dict[str, Value], list[tuple[str, Value]]]:
    """What a hypothesis informs and denies. Of two values for a slot, the later corrects."""
    informed: dict[str, Value] = {}
    denied: list[tuple[str, Value]] = []
    for act in hypothesis.acts:
        if act.slot is not None and act.value is not None:
            if act.intent == "inform":
                informed[act.slot] = act.value
            elif act.intent == "deny":
                denied.append((act.slot, act.value))
        elif doubted and doubted.slot and isinstance(doubted.value, Value):
            if act.intent == "affirm":
                informed.setdefault(doubted.slot, doubted.value)
            elif act.intent in ("negate", "deny"):
                denied.append((doubted.slot, doubted.value))
    return informed, list(dict.fromkeys(denied)) if len(denied) > 1 else denied


def _add(evidence: Evidence, slot: str, value: Value, score: float) -> None:
    scores = evidence.setdefault(slot, {})
    scores[value] = scores.get(value, 0.0) + score


def _update(
    state: State, slot: str, support: dict[Value, float], denial: dict[Value, float]
) -> None:
    kept = 1.0 - sum(support.values())
    belief = dict(support)
    for value, earlier in state.beliefs.get(slot, ()):
        belief[value] = belief.get(value, 0.0) + kept * (1.0 - denial.get(value, 0.0)) * earlier
    ranked = sorted(belief.items(), key=_BELIEF, reverse=True)[:MOST_VALUES]
    while ranked and ranked[-1][1] < LEAST_BELIEF:
        ranked.pop()
    if not ranked:
        forget(state, slot)
        return
    state.beliefs[slot] = ranked
    best, confidence = ranked[0]
    if confidence <= 1.0 - sum(belief.values()):
        state.known.pop(slot, None)
        state.confirmed.discard(slot)
    elif state.known.get(slot) != best:
        state.known[slot] = best
        state.confirmed.discard(slot)
