"""What an author changed between two versions of a bot."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from msgspec import to_builtins

from budwood.compiler.alignment import Alignment
from budwood.compiler.program import Rule


@dataclass(frozen=True)
class Changelist:
    """Names by kind: intents, slots, actions, features, rules, guards, advice or synonyms."""

    added: dict[str, list[str]]
    renamed: dict[str, dict[str, str]]
    edited: dict[str, list[str]]
    dropped: dict[str, list[str]]
    kept: dict[str, int]
    reworded: dict[str, list[str]]  # replies, phrases and `called` words
    rows: bool  # whether the table differs
    opening: tuple[list[str], list[str]] | None = None  # before and after, if it differs


def list_changes(alignment: Alignment, *, rows_differ: bool = False) -> Changelist:
    old, new, names = alignment.old, alignment.new, alignment.changes()
    added = {kind: list(changes.added) for kind, changes in names.items()}
    dropped = {kind: list(changes.dropped) for kind, changes in names.items()}
    for kind in ("rules", "guards", "advice"):
        rules = alignment.rule_changes(getattr(old, kind), getattr(new, kind))
        added[kind], dropped[kind] = _texts(rules.added), _texts(rules.removed)
    synonyms = sorted(alignment.changed_synonyms())
    added["synonyms"] = [word for word in synonyms if word in new.synonyms]
    dropped["synonyms"] = [word for word in synonyms if word not in new.synonyms]
    return Changelist(
        added={kind: listed for kind, listed in added.items() if listed},
        renamed={kind: changes.renamed for kind, changes in names.items() if changes.renamed},
        edited={kind: list(changes.edited) for kind, changes in names.items() if changes.edited},
        dropped={kind: listed for kind, listed in dropped.items() if listed},
        kept={kind: len(changes.kept) for kind, changes in names.items()},
        reworded={kind: listed for kind, listed in _reworded(alignment).items() if listed},
        rows=rows_differ,
    )


def _reworded(alignment: Alignment) -> dict[str, list[str]]:
    def differing(kind: str, names: Mapping[str, str], words: Callable[[Any], object]) -> list[str]:
        old, new = getattr(alignment.old, kind), getattr(alignment.new, kind)
        return [
            name
            for was, name in names.items()
            if _renamed(to_builtins(words(old[was])), alignment.slots)
            != to_builtins(words(new[name]))
            and words(old[was]) != words(new[name])
        ]

    return {
        "actions": differing(
            "actions", alignment.actions, attrgetter("replies", "replies_if", "choices")
        ),
        "intents": differing("intents", alignment.intents, attrgetter("phrases")),
        "slots": differing("slots", alignment.slots, attrgetter("called")),
    }


def _renamed(words: object, slots: Mapping[str, str]) -> object:
    """A renamed slot is renamed in placeholders too, which is no change of wording."""
    if isinstance(words, dict):
        return {key: _renamed(part, slots) for key, part in words.items()}
    if isinstance(words, tuple):
        return tuple(_renamed(part, slots) for part in words)
    return slots.get(words, words) if isinstance(words, str) else words


def _texts(rules: Iterable[Rule]) -> list[str]:
    return [rule.text for rule in rules]
