"""What an author changed between two versions of a bot."""

from collections.abc import Iterable
from dataclasses import dataclass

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
    reworded: list[str]  # actions
    rows: bool  # whether the table differs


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
        reworded=[
            key
            for was, key in alignment.actions.items()
            if [reply[::2] for reply in old.actions[was].replies]
            != [reply[::2] for reply in new.actions[key].replies]
        ],
        rows=rows_differ,
    )


def _texts(rules: Iterable[Rule]) -> list[str]:
    return [rule.text for rule in rules]
