"""What a bot's own intents are for, as far as its rules and advice tell."""

from dataclasses import dataclass

from budwood.compiler.program import NULL, STANDARD_INTENTS, ActionSpec, Fact, Program
from budwood.runtime.model.acts import Act


@dataclass(frozen=True, slots=True)
class Errand:
    """A side question, or a request for an action that needs slots."""

    acts: tuple[Act, ...]
    answers: frozenset[str]  # every action that a rule or advice gives in answer to the intent
    tasks: tuple[ActionSpec, ...]  # those of them that collect slots or call
    is_owed: bool  # an answer is due whatever else has happened, so the user insists on one
    ends: bool


def list_errands(program: Program) -> list[Errand]:
    """One for each custom intent, or for each value of it that a rule names."""
    own = [name for name in program.intents if name not in STANDARD_INTENTS]
    answers: dict[str, dict[str, ActionSpec]] = {name: {} for name in own}
    owed: dict[str, dict[tuple[Act, ...], bool]] = {name: {} for name in own}
    for rule in (*program.rules, *program.advice):
        parts = [part for key in rule.then for part in (key, *program.actions[key].does)]
        for facts in rule.when:
            for fact in filter(_is_custom_act, facts):
                name, acts = fact.name or "", _acts(fact)
                answers[name] |= {part: program.actions[part] for part in parts}
                is_whole = fact.slot is None or fact.value is not None
                is_plain = len(facts) == 1 and fact.times == 1 and is_whole
                owed[name][acts] = owed[name].get(acts, False) or is_plain
    return [
        Errand(
            acts,
            frozenset(answers[name]),
            tuple(action for action in answers[name].values() if action.is_task),
            is_owed,
            any(action.ends for action in answers[name].values()),
        )
        for name in own
        for acts, is_owed in (owed[name] or {(Act(name),): False}).items()
    ]


def _is_custom_act(fact: Fact) -> bool:
    return fact.kind == "user" and not fact.negated and fact.name not in (NULL, *STANDARD_INTENTS)


def _acts(fact: Fact) -> tuple[Act, ...]:
    own = Act(fact.name or "")
    return (own,) if fact.value is None else (own, Act("inform", fact.slot, fact.value))
