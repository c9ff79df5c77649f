"""A Rasa 2 or 3 project, as .dm files, logs and a Python stub."""

from pathlib import Path

from budwood.dsl.values import quote
from budwood.runtime.importers.folder import (
    BOT,
    UTTERANCES,
    Draft,
    Imported,
    Notes,
    write_folder,
)
from budwood.runtime.importers.rasa.actions import Actions
from budwood.runtime.importers.rasa.behaviour import Behaviour, work_out
from budwood.runtime.importers.rasa.conversations import logs_of, tests_of
from budwood.runtime.importers.rasa.domain import read_domain
from budwood.runtime.importers.rasa.examples import note_undeclared, read_nlu
from budwood.runtime.importers.rasa.extractors import with_extracted
from budwood.runtime.importers.rasa.ontology import Ontology
from budwood.runtime.importers.rasa.responses import button_examples
from budwood.runtime.importers.rasa.sources import Sources, read_sources
from budwood.runtime.importers.rasa.stories import read_story, spell_out
from budwood.runtime.importers.rasa.understanding import (
    intents_and_utterances,
    lookup_examples,
    synonym_statements,
)
from budwood.runtime.importers.statements import section, slot_statement
from budwood.runtime.importers.stubs import CALLS, Stub, stub_file
from budwood.runtime.model.files import StrPath

_INTENTS, _REPLIES, _TESTS = "intents.dm", "replies.dm", "tests.dm"


def import_rasa(project: StrPath, output: StrPath, *, force: bool = False) -> Imported:
    """Write a project's bot into a folder. Only with `force` are files there replaced."""
    notes = Notes()
    sources = read_sources(Path(project), notes)
    return write_folder(_draft(sources, notes), output, inputs=sources.paths, force=force)


def _draft(sources: Sources, notes: Notes) -> Draft:
    domain, nlu = read_domain(sources, notes), read_nlu(sources, notes)
    note_undeclared(nlu, domain, notes)
    nlu.examples = with_extracted(nlu.examples, domain)
    variants = (variant for each in domain.responses.values() for variant in each)
    nlu.examples += button_examples(variants, nlu.examples, notes)
    nlu.examples += lookup_examples(nlu, notes)
    rules, stories, test_stories = (
        list(spell_out([read_story(node, notes) for node in sources.items(key)], notes))
        for key in ("rules", "stories", "tests")
    )
    ontology = Ontology(domain, nlu, [path for _, path in (*rules, *stories)], notes)
    behaviour = work_out(ontology, nlu, rules, stories, notes)
    intents, utterances = intents_and_utterances(nlu.examples, ontology, notes)
    read = [behaviour.reader.read(story.title, story.place, path) for story, path in test_stories]
    tests, left_out = tests_of(read, ontology.forms, notes)

    texts = {
        _INTENTS: (f"utterances {quote(UTTERANCES)}\n\n" if utterances else "")
        + "".join(f"{statement}\n\n" for statement in intents)
        + section("Synonyms", synonym_statements(nlu)),
        _REPLIES: "\n".join(behaviour.actions.replies()),
        _TESTS: "\n".join(tests),
    }
    texts = {name: text for name, text in texts.items() if text}
    texts[BOT] = _bot(behaviour, list(texts), sources.language)
    if ontology.calls:
        texts[CALLS] = stub_file(_stub(call, behaviour.actions) for call in ontology.calls)
    return Draft(
        texts,
        list(logs_of(behaviour.dialogues, ontology.forms)),
        utterances,
        renamed={
            "intent": ontology.intent_names.changed,
            "slot": ontology.slot_names.changed,
            "action": ontology.action_names.changed,
        },
        notes=notes,
        counts={"test turns left out": left_out},
    )


def _bot(behaviour: Behaviour, included: list[str], language: str) -> str:
    actions = behaviour.actions
    return (
        f"domain assistant language {language}\n\n"
        + "".join(f"include {quote(name)}\n" for name in included)
        + "\n"
        + section("Slots", map(slot_statement, behaviour.slots))
        + section("Forms", [*actions.forms(), *behaviour.guards])
        + section(f"Custom actions: their functions are in {CALLS}", actions.calls())
        + section("Runs of replies that the network learns as one", behaviour.sequences)
        + section("Rules", behaviour.rules)
    )


def _stub(call: str, actions: Actions) -> Stub:
    # With None, a reply that shows the value could not be said.
    results = {name: f"<{name}>" for name in actions.results(call)}
    return Stub(call, actions.arguments(call), results | {"reply": f"({call} is not written yet.)"})
