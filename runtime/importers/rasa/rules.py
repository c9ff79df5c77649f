"""Binding rules: Rasa's own, and those that give a form the answers meant for it."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from budwood.compiler.program import Fact, Place
from budwood.runtime.importers.folder import Notes
from budwood.runtime.importers.rasa.examples import Nlu
from budwood.runtime.importers.rasa.ontology import REQUESTED, TWO_STAGES, Ontology
from budwood.runtime.importers.rasa.stories import SOME_VALUE, Path, Story
from budwood.runtime.importers.rasa.turns import Dialogue, Reader, Turn

# A pending action takes these as they come, with no rule.
FILLING = ("inform", "affirm", "negate")


@dataclass(frozen=True)
class Rule:
    facts: tuple[Fact, ...]  # the first names the intent
    actions: tuple[str, ...]
    place: Place
    is_open: bool = False  # stories may answer otherwise in some of its turns
    is_optional: bool = False  # it is needed only to keep another rule from firing

    @property
    def intent(self) -> str:
        return self.facts[0].name or ""


def outcome(turn: Turn) -> tuple[str, ...]:
    """A form asks again by itself, so it is named only where nothing else is."""
    resumed = turn.pending if turn.question or turn.finished else None
    return tuple(dict.fromkeys(turn.actions)) or ((resumed,) if resumed else ())


def system_fact(key: str) -> Fact:
    name, _, slot = key.removesuffix(")").partition("(")
    return Fact("system", name, slot or None)


def widenings(fact: Fact) -> list[Fact]:
    """`user faq(product)` says `user faq` too, and `product = "x"` says `known(product)`."""
    if fact.kind == "value":
        return [Fact("known", slot=fact.slot)]
    return [Fact("user", fact.name)] if fact.kind == "user" and fact.slot else []


def implied(facts: Collection[Fact]) -> set[Fact]:
    return {*facts, *(wide for fact in facts for wide in widenings(fact))}


def read_rule(story: Story, path: Path, reader: Reader, notes: Notes) -> Dialogue | None:
    """A rule as a dialogue that starts in its condition. None if that never holds here."""
    domain, steps = reader.ontology.domain, (*story.condition, *path)
    if any(step.kind == "loop" and step.name == TWO_STAGES for step in story.condition):
        notes.at(story.place, "the fallback has one stage here, so this rule is left out")
        return None
    for name, wanted in (setting for step in story.condition for setting in step.slots):
        slot = domain.slots.get(name)
        if slot is None or reader.ontology.slot(name) or name == REQUESTED:
            continue
        holds = wanted == slot.initial or (wanted == SOME_VALUE and slot.initial is not None)
        fate = "this rule applies whatever it holds" if holds else "this rule is left out"
        notes.at(story.place, f"rules cannot see `{name}`, which only custom actions set: {fate}")
        if not holds:
            return None
    return reader.read(story.title, story.place, steps)


def rules_of(story: Story, dialogue: Dialogue, reader: Reader, notes: Notes) -> Iterator[Rule]:
    spoken = [turn for turn in dialogue.turns if turn.intent]
    if not spoken and not any(turn.finished for turn in dialogue.turns):
        notes.at(
            story.place, "a rule here answers the user or ends a form, so this one is left out"
        )
    for turn in (turn for turn in spoken if outcome(turn)):
        facts = [*(turn.heeded or [Fact("user", turn.intent)])]
        facts += [Fact("pending", turn.pending)] if turn.pending else []
        facts += [turn.asked] if turn.asked else []
        facts += [system_fact(key) for key in turn.before[-1:] if "(" not in key]
        heard = {fact.slot for fact in turn.heeded}
        facts += [f for f in reader.slot_facts(turn.known) if f.op or f.slot not in heard]
        facts += _denials(story, reader, turn.known) if turn is spoken[0] else []
        facts += [Fact("turn", op="=", value=1)] if story.at_start and turn is spoken[0] else []
        yield Rule(tuple(dict.fromkeys(facts)), outcome(turn), story.place, not story.waits)


def filling_rules(ontology: Ontology, nlu: Nlu, openers: Collection[str | None]) -> Iterator[Rule]:
    """In Rasa, a form hears a message before any rule does, and keeps it if it fills a slot.

    `openers` are the intents that start a story or rule, and so have a meaning of their own.
    """
    for original, form in ontology.domain.forms.items():
        name = ontology.action_names(original)
        pending = Fact("pending", name)
        flags = [slot for slot in ontology.forms[name] if ontology.slots[slot].type == "flag"]
        for answer in sorted({"affirm", "negate"} & {*ontology.intent_names.given.values()}):
            for flag in flags:
                facts = Fact("user", answer), pending, Fact("system", "request", flag)
                yield Rule(facts, (name,), form.place, is_open=True, is_optional=True)
        fillers = _fillers(ontology, nlu, form.slots, openers).difference(form.ignored_intents)
        for intent in sorted(filter(None, set(map(ontology.intent, ("inform", *fillers))))):
            facts_ = Fact("user", intent), pending
            yield Rule(facts_, (name,), form.place, is_open=True, is_optional=intent in FILLING)


def _fillers(
    ontology: Ontology, nlu: Nlu, slots: Collection[str], openers: Collection[str | None]
) -> set[str]:
    """The intents that a slot's mappings name, and those that mostly give one of the slots."""
    mappings = [each for slot in slots for each in ontology.domain.slots[slot].mappings]
    named = {i for m in mappings if m.kind in ("from_entity", "from_text") for i in m.intents}
    balance: Counter[str] = Counter()
    for example in nlu.examples:
        intent = example.intent.partition("/")[0]
        gives = any(ontology.slot_for(intent, entity.name) in slots for entity in example.entities)
        balance[intent] += 1 if gives else -1
    giving = (intent for intent, lead in balance.items() if lead > 0)
    return named | {intent for intent in giving if ontology.intent(intent) not in openers}


def _denials(story: Story, reader: Reader, known: Collection[str]) -> Iterator[Fact]:
    """What a rule says must not be so: that a form is active, or that a slot is set."""
    ontology = reader.ontology
    if any(step.kind == "loop" and not step.name for step in story.condition):
        yield from (Fact("pending", form, negated=True) for form in ontology.forms)
    for name, value in (setting for step in story.condition for setting in step.slots):
        slot = ontology.slot(name)
        if slot and value is None and slot.name in reader.influential and slot.name not in known:
            yield Fact("known", slot=slot.name, negated=True)
