"""Whether a turn uses anything that one version of a bot has and the other lacks.

The guarantee of `extend` is about the turns before the first that does. So this errs on the side
of *untouched*: that two models decide differently is never, in itself, a touch.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from budwood.compiler.alignment import Alignment
from budwood.compiler.layout import SLOT_INTENTS, dotted
from budwood.compiler.program import ActionSpec, Program, all_steps
from budwood.dsl.values import fold
from budwood.runtime.dialogue.listening import asked_slot
from budwood.runtime.evaluation.replay import Step
from budwood.runtime.language.parser import Parser
from budwood.runtime.model.model import Model


class Touch:
    def __init__(self, alignment: Alignment, old: Model, new: Model) -> None:
        changes = alignment.changes()
        slots, intents, actions = changes["slots"], changes["intents"], changes["actions"]
        self._new, self._program = new, new.program
        self._rename = alignment.renaming.key
        self._added, self._dropped = set(actions.added), set(actions.dropped)
        self._new_tasks = {dotted("pending", key) for key in actions.added}
        columns = [
            each.entities.columns if each.entities else {} for each in (old.program, new.program)
        ]
        fields = {*slots.edited, *(columns[1].keys() ^ map(alignment.renaming.slot, columns[0]))}
        self._edited = {
            key
            for key, action in new.program.actions.items()
            for step in all_steps(action, new.program.actions)
            if step.key in actions.edited or not fields.isdisjoint(_fields_used(step))
        }
        self._new_marks = {
            *_marks(
                new.program,
                (*slots.added, *slots.edited),
                (*intents.added, *intents.edited),
                (*actions.added, *self._edited),
            )
        }
        edited_before = [was for was, name in alignment.slots.items() if name in slots.edited]
        self._slots = {*slots.added, *slots.edited, *slots.dropped, *edited_before}
        self._old_marks = {
            *_marks(old.program, (*slots.dropped, *edited_before), intents.dropped, actions.dropped)
        }
        rules = alignment.rule_changes(old.program.rules, new.program.rules)
        self._added_rules = {rule.text for rule in rules.added}
        self._removed_rules = {rule.text for rule in rules.removed}
        guards = alignment.rule_changes(old.program.guards, new.program.guards)
        self._guarded = {key for guard in guards.added for key in guard.then} | {
            self._rename(key) for guard in guards.removed for key in guard.then
        }
        self._synonyms = alignment.changed_synonyms()
        # An extended parser differs from its parent only where it has heard something new.
        self._is_heir = any(origin.parent == old.id for origin in new.lineage)
        self._renaming = alignment.renaming
        self.rows_differ = rows_differ(alignment, old, new)

    def touches(self, old: Step, new: Step, before: Sequence[str], after: Sequence[str]) -> bool:
        """`before` is the old model's decision, in its own names, and `after` the new one's."""
        if not (
            self._new_marks.isdisjoint(new.turn.features)
            and self._old_marks.isdisjoint(old.turn.features)
            and self._slots.isdisjoint((old.turn.invalid, new.turn.invalid))
            and self._added_rules.isdisjoint(rule.text for rule in new.turn.fired)
            and self._removed_rules.isdisjoint(rule.text for rule in old.turn.fired)
        ):
            return True
        if self._synonyms and any(
            isinstance(act.value, str) and fold(act.value) in self._synonyms
            for hypothesis in new.heard
            for act in hypothesis.acts
        ):
            return True
        if self._is_heir and new.log.user is None and self._parsed_differently(old, new):
            # Fresh rows bring fresh words, which are not the author's change.
            asked = asked_slot(self._program, new.question)
            return not self.rows_differ or self._parser.hears_new(new.log.text or "", asked)
        if not self._added.isdisjoint(new.scripted):
            return True
        if self._dropped or self._edited or self._guarded:
            return self._takes_changed_action(old, new, before, after)
        return False

    def is_in_new_task(self, new: Step) -> bool:
        """Whether an added action, as it collects its slots, answers in the network's place."""
        return not new.turn.is_open and not self._new_tasks.isdisjoint(new.turn.features)

    def meets_fresh_rows(self, old: Step, new: Step) -> bool:
        if not self.rows_differ or old.turn.found is None or new.turn.found is None:
            return False
        return (
            old.turn.found.count != new.turn.found.count
            or self.offers_another(old, new)
            or old.turn.fits != new.turn.fits
            or (new.log.user is None and self._parsed_differently(old, new))
            or not new.turn.possible.issuperset(
                map(self._rename, old.turn.possible - self._dropped)
            )
        )

    def offers_another(self, old: Step, new: Step) -> bool:
        """Whether fresh rows have changed the entity on offer or next in line, or a cell of it."""
        if not self.rows_differ or old.turn.found is None or new.turn.found is None:
            return False
        return any(
            after.get(self._renaming.slot(field), cell) != cell
            for before, after in zip(old.turn.found.rows, new.turn.found.rows, strict=False)
            for field, cell in before.items()
        )

    @cached_property
    def _parser(self) -> Parser:
        return Parser(self._new.language, self._program, self._new.table)

    def _parsed_differently(self, old: Step, new: Step) -> bool:
        names = self._renaming
        before = [
            (
                h.score,
                [(names.intent(a.intent), a.slot and names.slot(a.slot), a.value) for a in h.acts],
            )
            for h in old.heard
        ]
        return before != [
            (h.score, [(a.intent, a.slot, a.value) for a in h.acts]) for h in new.heard
        ]

    def _takes_changed_action(
        self, old: Step, new: Step, before: Sequence[str], after: Sequence[str]
    ) -> bool:
        taken_before = {*before, *(key for rule in old.turn.fired for key in rule.then)}
        if not self._dropped.isdisjoint(taken_before):
            return True
        taken = {*map(self._rename, taken_before), *after}
        taken.update(key for rule in new.turn.fired for key in rule.then)
        if not self._edited.isdisjoint(taken):
            return True
        struck = new.turn.forbidden.symmetric_difference(map(self._rename, old.turn.forbidden))
        return not struck.isdisjoint(taken) or any(
            dotted("pending", key) in new.turn.features for key in struck
        )


def _fields_used(action: ActionSpec) -> list[str]:
    """Those on which it depends whether, or with what, a declared action is taken."""
    placeholders = (name for reply in action.replies for name in reply[1::2] if action.declared)
    return [*action.needs, *action.accepts, *placeholders]


def _marks(
    program: Program, slots: Collection[str], intents: Collection[str], actions: Collection[str]
) -> Iterator[str]:
    """The features by which these names show in a turn."""
    for intent in program.intents:
        named = program.slots if intent in intents else slots
        yield from (dotted("user", intent, slot) for slot in named if intent in SLOT_INTENTS)
    yield from (dotted("user", intent) for intent in intents)
    for action in map(program.actions.__getitem__, actions):
        yield dotted("system", action.name, action.slot)
        yield dotted("pending", action.key)


def rows_differ(alignment: Alignment, old: Model, new: Model) -> bool:
    if old.table is None or new.table is None:
        return False
    shared = ((cells, alignment.renaming.slot(field)) for field, cells in old.table.columns.items())
    return any(new.table.columns.get(field, cells) != cells for cells, field in shared)
