"""What became of each part of a Program in a later one."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

from budwood.compiler.layout import action_names, feature_names
from budwood.compiler.program import STANDARD_INTENTS, ActionSpec, Intent, Program, Rule, Slot
from budwood.compiler.renaming import Renaming

Named = TypeVar("Named", bound=Slot | Intent | ActionSpec)
_SAME = Renaming({}, {}, {})


@dataclass(frozen=True)
class Changes:
    """One kind of name, across two versions. Only `dropped` is in the old version's names."""

    kept: tuple[str, ...]
    added: tuple[str, ...]
    renamed: dict[str, str]
    dropped: tuple[str, ...]
    edited: tuple[str, ...] = ()  # kept or renamed, in a way that can change a decision


@dataclass(frozen=True)
class RuleChanges:
    added: tuple[Rule, ...]  # of the new program
    removed: tuple[Rule, ...]  # of the old


class Alignment:
    """Two programs side by side.

    `slots`, `intents`, `actions` and `features` map each old name that lives on to its new name.
    """

    def __init__(self, old: Program, new: Program) -> None:
        self.old = old
        self.new = new
        self.slots = _follow(old.slots, new.slots)
        self.intents = _follow(old.intents, new.intents)
        plain = _follow(old.actions, new.actions)
        self.renaming = Renaming(self.slots, self.intents, plain)
        self.actions = {
            key: moved for key in old.actions if (moved := self.renaming.key(key)) in new.actions
        }
        features = set(feature_names(new))
        self.features = {
            name: moved
            for name in feature_names(old)
            if (moved := self.renaming.feature(name)) in features
        }

    def changes(self) -> dict[str, Changes]:
        """What is kept, added, renamed, dropped and edited, by kind of name."""
        old, new = self.old, self.new
        slots = [
            name
            for was, name in self.slots.items()
            if _slot_traits(old.slots[was], self.renaming) != _slot_traits(new.slots[name], _SAME)
        ]
        # The tracker knows a standard intent by its name, so such a rename changes its meaning.
        intents = [
            name
            for was, name in self.intents.items()
            if was != name and (was in STANDARD_INTENTS or name in STANDARD_INTENTS)
        ]
        actions = [
            key
            for was, key in self.actions.items()
            if _action_traits(old.actions[was], self.renaming)
            != _action_traits(new.actions[key], _SAME)
        ]
        return {
            "slots": _changes(old.slots, new.slots, self.slots, slots),
            "intents": _changes(old.intents, new.intents, self.intents, intents),
            "actions": _changes(old.actions, new.actions, self.actions, actions),
            "features": _changes(feature_names(old), feature_names(new), self.features),
        }

    def rule_changes(self, old: Iterable[Rule], new: Iterable[Rule]) -> RuleChanges:
        before = {_meaning(rule, self.renaming): rule for rule in old}
        after = {_meaning(rule, _SAME): rule for rule in new}
        return RuleChanges(
            added=tuple(rule for meaning, rule in after.items() if meaning not in before),
            removed=tuple(rule for meaning, rule in before.items() if meaning not in after),
        )

    def changed_synonyms(self) -> frozenset[str]:
        return frozenset(word for word, _ in self.old.synonyms.items() ^ self.new.synonyms.items())

    def choosable(self) -> dict[str, str]:
        """The part of `actions` that a network chooses from in both versions."""
        before, after = set(action_names(self.old)), set(action_names(self.new))
        return {was: key for was, key in self.actions.items() if was in before and key in after}

    def successor(self) -> Program:
        """The new program, as a model that descends from the old one must store it.

        It remembers the old one's former names, so that still older logs carry over. And rules that
        were kept stay in their old order among themselves: that is the order in which their
        actions run, and moving a line must not change a conversation.
        """
        order = {_meaning(rule, self.renaming): at for at, rule in enumerate(self.old.rules)}
        places = [order.get(_meaning(rule, _SAME)) for rule in self.new.rules]
        pairs = list(zip(places, self.new.rules, strict=True))
        kept = iter(
            sorted(((at, rule) for at, rule in pairs if at is not None), key=lambda p: p[0])
        )
        return self.new.model_copy(
            update={
                "rules": tuple(rule if at is None else next(kept)[1] for at, rule in pairs),
                "slots": _remember(self.old.slots, self.new.slots, self.slots),
                "intents": _remember(self.old.intents, self.new.intents, self.intents),
                "actions": _remember(self.old.actions, self.new.actions, self.actions),
            }
        )

    def predecessor(self) -> Program:
        """The old program, taught the new names so that it can read the same logs."""
        back = [{new: old for old, new in names.items()} for names in (self.slots, self.intents)]
        back.append({new: old for old, new in self.actions.items()})
        return self.old.model_copy(
            update={
                "slots": _remember(self.new.slots, self.old.slots, back[0]),
                "intents": _remember(self.new.intents, self.old.intents, back[1]),
                "actions": _remember(self.new.actions, self.old.actions, back[2]),
            }
        )


def _follow(old: Mapping[str, Named], new: Mapping[str, Named]) -> dict[str, str]:
    """Match by name, then by `was` in either direction: a rename can be taken back."""
    claims = {was: name for name, item in new.items() for was in item.was if name not in old}
    moved = {}
    for name, item in old.items():
        heirs = [name, claims.get(name), *(was for was in item.was if was not in old)]
        if heir := next((heir for heir in heirs if heir in new), None):
            moved[name] = heir
    return moved


def _remember(
    old: Mapping[str, Named], new: Mapping[str, Named], moved: Mapping[str, str]
) -> dict[str, Named]:
    items = dict(new)
    for was, name in moved.items():
        if getattr(items[name], "slot", None) is None:
            former = dict.fromkeys((*items[name].was, was, *old[was].was))
            items[name] = replace(items[name], was=tuple(n for n in former if n not in new))
    return items


def _changes(
    old: Iterable[str], new: Iterable[str], moved: Mapping[str, str], edited: Iterable[str] = ()
) -> Changes:
    heirs = set(moved.values())
    return Changes(
        kept=tuple(name for was, name in moved.items() if was == name),
        added=tuple(name for name in new if name not in heirs),
        renamed={was: name for was, name in moved.items() if was != name},
        dropped=tuple(name for name in old if name not in moved),
        edited=tuple(edited),
    )


def _meaning(rule: Rule, renaming: Renaming) -> Hashable:
    when = frozenset(frozenset(map(renaming.fact, facts)) for facts in rule.when)
    return when, tuple(map(renaming.key, rule.then)), rule.continues


def _slot_traits(slot: Slot, renaming: Renaming) -> Hashable:
    return (
        (slot.type, slot.informable, slot.requestable, slot.given, slot.default, slot.kept),
        frozenset(slot.choices),
        frozenset(map(renaming.intent, slot.unless)),
    )


def _action_traits(action: ActionSpec, renaming: Renaming) -> Hashable:
    # Of a reply, only the placeholders bear on a decision: they guard a declared action.
    fills = frozenset(frozenset(map(renaming.slot, reply[1::2])) for reply in action.replies)
    return (
        fills if action.declared else None,
        tuple(map(renaming.key, action.does)),
        *(tuple(map(renaming.slot, s)) for s in (action.needs, action.accepts, action.returns)),
        action.confirms,
        action.calls,
        action.ends,
        action.waits,
        frozenset(map(renaming.key, action.cancels)),
    )
