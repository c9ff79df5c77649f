"""The binding rules as targets for a network."""

from collections.abc import Collection

from budwood.compiler.layout import why_enforced_only
from budwood.compiler.program import Program
from budwood.runtime.dialogue.state import Turn


def learnable_rules(program: Program) -> tuple[str, ...]:
    """The text of the binding rules that a network can learn."""
    return tuple(rule.text for rule in program.rules if why_enforced_only(rule, program) is None)


def rule_action(turn: Turn, learnable: Collection[str]) -> str | None:
    return next((rule.then[0] for rule in turn.fired if rule.text in learnable), None)
