"""Examples as phrases and labelled utterances, with synonyms and lookup tables."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle

from budwood.compiler.program import NULL, STANDARD_INTENTS
from budwood.dsl.strings import quote_phrase
from budwood.dsl.values import fold, quote
from budwood.runtime.importers.folder import Notes
from budwood.runtime.importers.rasa.examples import Entity, Example, Nlu
from budwood.runtime.importers.rasa.ontology import Ontology
from budwood.runtime.importers.statements import trait, with_strings
from budwood.runtime.model.acts import Act
from budwood.runtime.model.logs import text_fault
from budwood.runtime.model.utterances import Utterance

MOST_LOOKUP_VALUES = 500


def intents_and_utterances(
    examples: Sequence[Example], ontology: Ontology, notes: Notes
) -> tuple[list[str], list[Utterance]]:
    """A phrase cannot say which of its words give which value, so such examples are utterances."""
    former = {new: old for old, new in ontology.intent_names.changed.items()}
    phrases: defaultdict[str, dict[str, dict[str, None]]] = defaultdict(dict)
    utterances = []
    for example in examples:
        intent, acts = (
            ontology.intent(example.intent),
            ontology.acts(example.intent, example.entities),
        )
        if intent is None or intent == NULL:
            notes.at(example.place, "the fallback takes no examples, so this one is left out")
        elif len(acts) == 1 and acts[0].slot is None:
            phrases[intent].setdefault(intent, {})[quote_phrase(example.text)] = None
        elif len(acts) == 2 and acts[1].start is None and intent not in STANDARD_INTENTS:
            heading = str(Act(intent, acts[1].slot, acts[1].value))
            phrases[intent].setdefault(heading, {})[quote_phrase(example.text)] = None
        else:
            utterances.append(Utterance(example.text, acts))
    statements = []
    for intent in sorted({*ontology.intent_names.given.values()} - {NULL}):
        # So that a client's `/deny` is still understood.
        was = trait("was", [former[intent]] if former.get(intent) in STANDARD_INTENTS else [])
        plain = phrases[intent].pop(intent, {})
        statements.append(with_strings(f"intent {intent}{was}", plain))
        statements += [with_strings(f"intent {h}", p) for h, p in sorted(phrases[intent].items())]
    return statements, utterances


def synonym_statements(nlu: Nlu) -> Iterator[str]:
    others: defaultdict[str, list[str]] = defaultdict(list)
    for words, value in nlu.synonyms.values():
        others[value].append(words)
    for value, words_for_it in sorted(others.items()):
        yield f"synonym {quote(value)}: {', '.join(map(quote, sorted(words_for_it)))}"


def lookup_examples(nlu: Nlu, notes: Notes) -> list[Example]:
    """Each value of a table, put in the place of a value in one of the project's own examples."""
    marked = [
        (e, entity) for e in nlu.examples for entity in e.entities[:1] if len(e.entities) == 1
    ]
    added: list[Example] = []
    for name, values, place in nlu.lookups:
        listed = set(map(fold, values))
        overlap = Counter(entity.name for _, entity in marked if fold(str(entity.value)) in listed)
        hosts = [pair for pair in marked if pair[1].name.partition(":")[0] == name]
        hosts = hosts or [
            p for p in marked if [p[1].name] == [n for n, _ in overlap.most_common(1)]
        ]
        if not hosts:
            notes.at(place, f"no example marks a value of the table `{name}`, so it is left out")
            continue
        listed.difference_update(fold(e.text[slice(*entity.span or (0, 0))]) for e, entity in hosts)
        unseen = [value for value in dict.fromkeys(values) if fold(value) in listed]
        if len(unseen) > MOST_LOOKUP_VALUES:
            notes.at(
                place, f"only the first {MOST_LOOKUP_VALUES} new values of `{name}` are taught"
            )
        added += map(_with_value, unseen[:MOST_LOOKUP_VALUES], cycle(hosts))
    return [example for example in added if not text_fault(example.text)]


def _with_value(value: str, host: tuple[Example, Entity]) -> Example:
    example, entity = host
    start, end = entity.span or (0, 0)
    text = example.text[:start] + value + example.text[end:]
    return replace(
        example, text=text, entities=(Entity(entity.name, value, (start, start + len(value))),)
    )
