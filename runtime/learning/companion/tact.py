"""What a learner may try on a user in place of the teacher's action.

An outcome is too blunt to tell a learner that greeting someone who said goodbye is absurd: now and
then it even pays. So it is free in how to search and what to doubt, and the rest is settled here.
"""

from budwood.compiler.program import Program, action_key
from budwood.runtime.dialogue.state import Turn
from budwood.runtime.simulation.manners import CERTAIN, PLAUSIBLE, Manners


class Tact:
    def __init__(self, program: Program) -> None:
        self._tactics = Manners(program).search_actions | {"reqmore"}

    def __call__(self, turn: Turn) -> frozenset[str]:
        is_sure = turn.hypotheses[0].score >= CERTAIN
        answers = turn.allowed & {
            action_key("inform", act.slot)
            for hypothesis in turn.hypotheses
            for act in hypothesis.acts
            if act.intent in ("request", "confirm") and hypothesis.score >= PLAUSIBLE
        }
        # Hanging up cannot be undone, so it needs the teacher's word or the user's.
        answers |= turn.allowed & {"bye"} if "user.bye" in turn.heard else set()
        if is_sure and answers:
            return answers
        is_missed = not is_sure or "user.null" in turn.heard
        return answers | turn.allowed & (self._tactics | {"repeat"} if is_missed else self._tactics)
