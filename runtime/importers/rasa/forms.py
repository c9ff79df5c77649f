"""What each form does once it is filled in, and what may interrupt it."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from budwood.compiler.conditions import spell_condition
from budwood.compiler.program import Fact, Slot
from budwood.runtime.importers.folder import Notes
from budwood.runtime.importers.rasa.ontology import Ontology
from budwood.runtime.importers.rasa.rules import Rule
from budwood.runtime.importers.rasa.turns import Reader, Turn


@dataclass(frozen=True)
class Submission:
    """The ways in which a form ends, each with the values that lead to it."""

    ways: dict[tuple[Fact, ...], tuple[str, ...]]

    @property
    def steps(self) -> tuple[str, ...]:
        """Every way's steps, in an order that suits them all if there is one."""
        merged: list[str] = []
        for way in self.ways.values():
            for at, step in enumerate(way):
                if step not in merged:
                    later = (merged.index(other) for other in way[at:] if other in merged)
                    merged.insert(next(later, len(merged)), step)
        return tuple(merged)

    def guards(self, form: str, taken_elsewhere: Iterable[str]) -> Iterator[str]:
        """Each step that only some ways take is forbidden on the others."""
        elsewhere = set(taken_elsewhere)
        for step in self.steps:
            apt = tuple(facts for facts, way in self.ways.items() if step in way)
            if len(apt) < len(self.ways):
                scope = f"pending({form}) and " if step in elsewhere else ""
                yield f"never {step} if {scope}not ({spell_condition(apt)})"


def submissions(
    by_rules: Sequence[Turn], by_stories: Sequence[Turn], reader: Reader, notes: Notes
) -> dict[str, Submission]:
    """A form may start another as it ends, but not one that leads back to it."""
    found: dict[str, Submission] = {}
    for form in reader.ontology.forms:
        ruled, told = ([t for t in turns if t.finished == form] for turns in (by_rules, by_stories))
        circular = {form, *(other for other in found if form in spelt_out([other], found))}
        found[form] = _submission(form, ruled, told, circular, reader, notes)
    return found


def spelt_out(actions: Iterable[str], submissions: Mapping[str, Submission]) -> Iterator[str]:
    """Some actions, with all that their forms may go on to do."""
    for action in actions:
        yield action
        if action in submissions:
            yield from spelt_out(submissions[action].steps, submissions)


def _submission(
    form: str,
    ruled: Sequence[Turn],
    told: Sequence[Turn],
    circular: Collection[str],
    reader: Reader,
    notes: Notes,
) -> Submission:
    """What the rules say or, with none, what most stories do."""
    votes = Counter(
        (_values(turn, form, reader), tuple(s for s in turn.submission if s not in circular))
        for turn in ruled or told
    )
    ways: dict[tuple[Fact, ...], tuple[str, ...]] = {}
    for (values, steps), _ in votes.most_common():
        ways.setdefault(values, steps)
    if () in ways or len(set(ways.values())) < 2:
        ways = {(): ways.get((), next(iter(ways.values()), ()))}
    for turn in (*ruled, *told):
        if turn.submission and tuple(turn.submission) not in ways.values():
            usual = ", ".join(next(iter(ways.values())))
            notes.at(turn.place, f"`{form}` ends in one way here, with `{usual or form}`")
    return Submission(ways)


def with_interruptions(
    ontology: Ontology, rules: Sequence[Rule], turns: Sequence[Turn]
) -> list[Slot]:
    """The slots, where each that takes a whole answer knows which intents are no answer."""
    breaking = {(turn.pending, turn.intent) for turn in turns if turn.actions}
    breaking |= {(None, rule.intent) for rule in rules if len(rule.facts) == 1}
    unless: dict[str, set[str | None]] = {}
    for original, form in ontology.domain.forms.items():
        name = ontology.action_names(original)
        handled = {intent for pending, intent in breaking if pending in (name, None)}
        for slot in form.slots:
            mappings = ontology.domain.slots[slot].mappings
            fills = [m for m in mappings if m.kind in ("from_text", "from_intent")]
            unless.setdefault(ontology.slot_names(slot), set()).update(
                intent
                for old, intent in ontology.intent_names.given.items()
                if old in form.ignored_intents
                or (intent in handled and not any(mapping.admits(old) for mapping in fills))
            )
    return [
        replace(slot, unless=tuple(sorted(filter(None, unless[slot.name] - {"inform", "null"}))))
        if slot.type == "verbatim"
        else slot
        for slot in ontology.slots.values()
    ]


def _values(turn: Turn, form: str, reader: Reader) -> tuple[Fact, ...]:
    told = {
        slot: turn.answered[slot] for slot in reader.ontology.forms[form] if slot in turn.answered
    }
    return tuple(fact for fact in reader.slot_facts(told) if fact.kind == "value")
