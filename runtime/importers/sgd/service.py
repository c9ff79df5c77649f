"""One service as a bot: a search becomes its table, and the other intents become calls."""

import csv
import io
from collections.abc import Iterator, Mapping
from pathlib import Path

from budwood.compiler.program import Template
from budwood.dsl.strings import quote_phrase, quote_reply
from budwood.dsl.values import quote
from budwood.runtime.importers.folder import BOT, UTTERANCES, Draft, Imported, Note, write_folder
from budwood.runtime.importers.names import Names
from budwood.runtime.importers.sgd.corpus import SCHEMA, Corpus, SchemaIntent, read_corpus
from budwood.runtime.importers.sgd.dialogues import PLAIN_INTENTS, Translator, suggestion
from budwood.runtime.importers.sgd.ontology import KEY, LABEL, Ontology
from budwood.runtime.importers.statements import (
    reply_string,
    section,
    slot_statement,
    trait,
    with_strings,
)
from budwood.runtime.importers.stubs import CALLS, Stub, stub_file
from budwood.runtime.model.files import StrPath

ROWS = "rows.csv"


def import_sgd(
    path: StrPath, output: StrPath, *, service: str | None = None, force: bool = False
) -> Imported:
    """`path` is a folder with schema.json and dialogue files, or the corpus's own folder."""
    corpus = read_corpus(Path(path), service)
    ontology = Ontology(corpus)
    rows = ontology.rows()
    translator = Translator(ontology, {cells: key for cells, (key, _) in rows.items()})
    said = (user for dialogue in corpus.dialogues for user, _ in dialogue.exchanges())
    utterances = [translator.utterance(turn) for turn in said]
    texts = {BOT: _bot(corpus, ontology, translator.replies(corpus))}
    if rows:
        texts[ROWS] = _table(ontology, rows)
    if ontology.tasks:
        texts[CALLS] = stub_file(_stub(task, ontology) for task in ontology.tasks)
    draft = Draft(
        texts,
        [turn for dialogue in corpus.dialogues for turn in translator.log(dialogue)],
        utterances,
        renamed={"intent": ontology.intents, "slot": ontology.slot_names.changed},
        notes=[Note(SCHEMA, 1, message) for message in _losses(corpus, ontology)],
        counts={"rows": len(rows)},
    )
    return write_folder(draft, output, inputs=corpus.paths, force=force)


def _bot(corpus: Corpus, ontology: Ontology, replies: dict[str, Template]) -> str:
    # Sibling services, such as Hotels_1 and Hotels_2, are versions of one bot.
    domain = Names().fresh(corpus.service.service_name.rstrip("_0123456789").lower())
    standard = dict.fromkeys(["hello", "inform", "request", "cancel", *PLAIN_INTENTS.values()])
    intents = [f"intent {', '.join(standard)}"] + [
        with_strings(
            f"intent {ontology.intents[i.name]}",
            map(quote_phrase, filter(None, [i.description.strip()])),
        )
        for i in corpus.service.intents
    ]
    tasks = [line for task in ontology.tasks for line in _task(task, ontology, replies)]
    return (
        f"domain {domain}\n"
        + (f"entities {domain} from {quote(ROWS)} key {KEY}\n" if ontology.search else "")
        + (f"utterances {quote(UTTERANCES)}\n" if corpus.dialogues else "")
        + "\n"
        + section("Slots", map(slot_statement, ontology.slots.values()))
        + section("Intents", intents)
        + section(f"Tasks: their functions are in {CALLS}", tasks)
        + section("Replies", _generated_replies(ontology, replies))
        + section("Rules", (rule for task in ontology.tasks for rule in _rules(task, ontology)))
    )


def _task(task: SchemaIntent, ontology: Ontology, replies: dict[str, Template]) -> Iterator[str]:
    name, slots = ontology.intents[task.name], ontology.names(task.slots)
    returns = ontology.names(ontology.returns(task))
    heading = (
        f"action {name}"
        + trait("needs", ontology.names(task.required_slots))
        + trait("accepts", ontology.names(list(task.optional_slots)))
        + " confirms" * task.is_transactional
        + f" calls {name}"
        + trait("returns", returns)
    )
    reply = replies.get(name)
    is_usable = reply and set(reply[1::2]) <= {*slots, *returns}
    yield with_strings(heading, [reply_string(reply)] if reply and is_usable else [])
    wording = replies.get(suggestion(name))
    default = quote_reply(f"Shall we {name.replace('_', ' ')}?")
    yield with_strings(
        f"action {suggestion(name)}", [reply_string(wording) if wording else default]
    )


def _generated_replies(ontology: Ontology, replies: Mapping[str, Template]) -> Iterator[str]:
    """A read-back keeps its default, which is sure to name every value."""
    slots = ontology.slots.values()
    keys = ["offer"] if ontology.search else []
    keys += [f"request({slot.name})" for slot in slots if slot.informable or not slot.requestable]
    keys += [f"inform({slot.name})" for slot in slots if slot.requestable]
    for key in (*keys, "reqmore", "bye"):
        if key in replies:
            yield with_strings(f"action {key}", [reply_string(replies[key])])


def _rules(task: SchemaIntent, ontology: Ontology) -> Iterator[str]:
    name = ontology.intents[task.name]
    yield f"if user {name} then {name}"
    yield f"if user affirm and system {suggestion(name)} then {name}"
    if not task.is_transactional:
        yield f"if user reqalts and system {name} then {name}"


def _table(ontology: Ontology, rows: Mapping[tuple[str, ...], tuple[str, str]]) -> str:
    columns = ontology.names(ontology.columns())
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    width = 1 if LABEL in columns else 2
    writer.writerow([*(KEY, LABEL)[:width], *columns])
    writer.writerows([*names[:width], *cells] for cells, names in rows.items())
    return text.getvalue()


def _stub(task: SchemaIntent, ontology: Ontology) -> Stub:
    results = dict.fromkeys(ontology.names(ontology.returns(task)))
    return Stub(ontology.intents[task.name], ontology.names(task.slots), results)


def _losses(corpus: Corpus, ontology: Ontology) -> Iterator[str]:
    if corpus.shared:
        yield f"{corpus.shared:,} dialogues use other services too, and are left out"
    if not corpus.dialogues:
        yield "no dialogue uses this service alone, so there are no logs, utterances or rows"
    if ontology.search:
        yield f"the corpus has no database: {ROWS} holds only the rows that its searches returned"
    kinds = ({act.act for act in frame.actions} for frame in corpus.frames())
    if count := sum({"NOTIFY_FAILURE", "OFFER"} <= acts for acts in kinds):
        yield f"{count:,} failed calls propose other values; they are logged as plain refusals"
    for task in ontology.tasks:
        for name in task.optional_slots.keys() & ontology.slots.keys():
            if ontology.slots[name].type == "date":
                yield f"`{name}` has no default, since the schema's is a fixed day"
