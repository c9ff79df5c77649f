"""Carrying names from an earlier version of a bot to a later one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from budwood.compiler.layout import dotted
from budwood.compiler.program import ActionSpec, Fact, Intent, Program, Slot, action_key


@dataclass(frozen=True)
class Renaming:
    """Old names to new ones. A name that is not listed stays as it is."""

    slots: dict[str, str]
    intents: dict[str, str]
    actions: dict[str, str]

    @classmethod
    def into(cls, program: Program) -> "Renaming":
        """What the program's `was` traits say."""
        return cls(_former(program.slots), _former(program.intents), _former(program.actions))

    def slot(self, name: str) -> str:
        return self.slots.get(name, name)

    def intent(self, name: str) -> str:
        return self.intents.get(name, name)

    def action(self, name: str, slot: str | None = None) -> tuple[str, str | None]:
        if slot is None:
            return self.actions.get(name, name), None
        # A read-back has an action where others have a slot.
        return name, self.slots.get(slot) or self.actions.get(slot, slot)

    def key(self, key: str) -> str:
        name, _, slot = key.removesuffix(")").partition("(")
        return action_key(*self.action(name, slot or None))

    def feature(self, feature: str) -> str:
        name, equals, value = feature.partition("=")
        match name.split("."):
            case ["user" | "best" as group, intent, *slot]:
                name = dotted(group, self.intent(intent), *map(self.slot, slot))
            case ["system" | "pending" | "failed" as group, action, *slot]:
                name = dotted(group, *self.action(action, *slot))
            case ["belief", subject, part]:
                name = dotted("belief", self.slot(subject), part)
        return name + equals + value

    def fact(self, fact: Fact) -> Fact:
        if fact.name is not None and not fact.kind.endswith("user"):
            name, slot = self.action(fact.name, fact.slot)
            return replace(fact, name=name, slot=slot)
        return replace(
            fact, name=fact.name and self.intent(fact.name), slot=fact.slot and self.slot(fact.slot)
        )


def _former(named: Mapping[str, Slot | Intent | ActionSpec]) -> dict[str, str]:
    return {old: name for name, item in named.items() for old in item.was if old not in named}
