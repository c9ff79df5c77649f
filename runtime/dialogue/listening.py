"""What a user said, checked against the limits and read in the light of the bot's question."""

from collections.abc import Sequence
from datetime import datetime

from budwood.compiler.program import Program
from budwood.dsl.errors import BudwoodError
from budwood.runtime.dialogue.calls import plain_value
from budwood.runtime.language.parser import Parser
from budwood.runtime.model.acts import Act, Action, Hypothesis
from budwood.runtime.model.logs import MAX_CHARACTERS, MAX_HYPOTHESES, text_fault

_LONGEST_HYPOTHESIS = 2 * MAX_CHARACTERS
_SURE = 0.8


def asked_slot(program: Program, question: Action | None) -> str | None:
    return question.slot if question and question.slot in program.slots else None


def listen(
    parser: Parser,
    program: Program,
    question: Action | None,
    text: str,
    now: datetime | None = None,
) -> list[Hypothesis]:
    asked = asked_slot(program, question)
    hypotheses = parser.parse(text, asked=asked, now=now)
    requested = asked if question and question.name == "request" else None
    if requested is None or program.slots[requested].type != "verbatim" or not text.strip():
        return hypotheses
    acts, unless = list(hypotheses[0].acts), program.slots[requested].unless
    # Names and addresses look faintly like all sorts of intents.
    interrupts = hypotheses[0].score >= _SURE and any(act.intent in unless for act in acts)
    if interrupts or acts == [Act("cancel")]:
        return hypotheses
    # Only labelled examples can have taught the parser to pick out this slot's value.
    if picked := [act for act in acts if (act.intent, act.slot) == ("inform", asked) and act.value]:
        return [Hypothesis(picked)]
    return [Hypothesis([Act("inform", asked, text.strip())])]


def check_text(text: str) -> str:
    if fault := text_fault(text):
        raise BudwoodError(fault)
    return str(plain_value(text))


def check_hypotheses(heard: str | Sequence[Hypothesis]) -> list[Hypothesis]:
    """Hypotheses as they were given, or from acts in the notation of rules."""
    if isinstance(heard, str):
        from budwood.dsl.notation import parse_acts

        return [Hypothesis([Act(*act) for act in parse_acts(check_text(heard))])]
    if isinstance(heard, Hypothesis) or not all(isinstance(h, Hypothesis) for h in list(heard)):
        raise BudwoodError("`hear` takes acts as text, or a list of Hypothesis")
    if len(heard) > MAX_HYPOTHESES:
        raise BudwoodError(f"a turn has {len(heard):,} hypotheses; the limit is {MAX_HYPOTHESES}")
    return [_checked(hypothesis) for hypothesis in heard]


def _checked(hypothesis: Hypothesis) -> Hypothesis:
    if not 0 <= hypothesis.score <= 1 + 1e-6:
        raise BudwoodError(f"a score must be from 0 to 1, and one is {hypothesis.score}")
    acts = [Act(act.intent, act.slot, plain_value(act.value)) for act in hypothesis.acts]
    if sum(len(f"{act.intent}{act.slot}{act.value}") for act in acts) > _LONGEST_HYPOTHESIS:
        raise BudwoodError(f"a hypothesis is over {_LONGEST_HYPOTHESIS:,} characters long")
    return Hypothesis(acts, float(hypothesis.score))
