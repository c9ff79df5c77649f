"""Policies to compare a learned one with: good rules, rules that never confirm, and chance."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random

from budwood.compiler.program import Program
from budwood.runtime.dialogue.state import State, Turn
from budwood.runtime.simulation.dialogue import Dialogue
from budwood.runtime.simulation.runner import Policy
from budwood.runtime.simulation.strategy import Adviser


@dataclass(frozen=True)
class GoodRules:
    """Sees what a network sees, scores included, which advice in a .dm file cannot."""

    slots: Sequence[str]  # those to search by, in the order in which to ask for them
    confirm_below: float = 0.7
    rival_above: float = 1.0  # confirm a value that was heard, but not in the best hypothesis
    ask_above: int = 4  # matches
    most_questions: int = 2
    sure_goodbye: float = 0.9

    def __call__(self, dialogues: Sequence[Dialogue]) -> list[str | None]:
        return [self.choose(dialogue.state, dialogue.turn) for dialogue in dialogues]

    def choose(self, state: State, turn: Turn) -> str | None:
        return next((action for action in self.ideas(state, turn) if action in turn.allowed), None)

    def ideas(self, state: State, turn: Turn) -> Iterator[str]:
        heard, earlier = turn.heard, state.earlier
        searches = not heard.isdisjoint(("user.inform", "user.deny", "user.reqalts"))
        if turn.fits or not searches:
            yield from (f"inform({slot})" for slot in turn.asked)
        if "user.bye" in heard:
            is_sure = turn.features["user.bye"] >= self.sure_goodbye or "user.thankyou" in heard
            is_due = "user.bye" in earlier or any(a.name == "inform" for a in state.last)
            yield "bye" if is_sure or is_due else "reqmore"
        if "user.null" in heard:
            yield "repeat"
        for slot, belief in state.beliefs.items():
            is_live = slot in state.known or f"user.inform.{slot}" in heard
            is_rival = belief[0][1] > self.rival_above and not state.question
            if (is_live or is_rival) and belief[0][1] < self.confirm_below:
                yield f"confirm({slot})"
        unknown = [slot for slot in self.slots if slot not in state.known]
        doubted = state.question.slot if state.question else None
        if doubted in unknown and "user.negate" in heard:
            yield f"request({doubted})"
        yield "nomatch"
        asked = sum(f"system.request.{slot}" in earlier for slot in self.slots)
        is_wide = turn.found and turn.found.count > self.ask_above and state.offered is None
        is_lost = state.streaks.get("user.reqalts", 0) > 1
        if not state.known or is_lost or (is_wide and asked < self.most_questions):
            unknown.sort(key=lambda slot: f"system.request.{slot}" in earlier)
            yield from (f"request({slot})" for slot in unknown)
        if searches or not turn.fits or state.question:
            yield "offer"
        yield "reqmore"


def random_policy(seed: int, *, without: frozenset[str] = frozenset()) -> Policy:
    rng = Random(seed)
    return lambda dialogues: [rng.choice(sorted(d.turn.allowed - without)) for d in dialogues]


def advised(program: Program) -> Policy:
    adviser = Adviser(program)
    return lambda dialogues: [(r := adviser(d.state, d.turn)) and r.then[0] for d in dialogues]
