"""Rasa's NLU data: examples with their annotations, synonyms and lookup tables."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from budwood.compiler.program import Place
from budwood.dsl.values import Value, fold
from budwood.runtime.importers.folder import Notes
from budwood.runtime.importers.rasa.domain import Domain, entity_key
from budwood.runtime.importers.rasa.nodes import Node, whole_characters
from budwood.runtime.importers.rasa.sources import Sources
from budwood.runtime.model.logs import text_fault

# [words](entity), [words](entity:value), [words]{"entity": ...} or [words][{...}, {...}]
_ANNOTATION = re.compile(
    r"\[(?P<words>[^\][]+)\]"
    r"(?:\((?P<entity>[^:)]+)(?::(?P<value>[^)]+))?\)|(?P<json>\{[^}]+\}|\[\s*\{[^\]]+\]))"
)
_PAYLOAD = re.compile(r"/(?P<intent>[^{@]+)(?:@[\d.]+)?(?P<json>\{.*\})?", re.DOTALL)


class Entity(NamedTuple):
    name: str  # with its role: "city:to"
    value: Value | None = None
    span: tuple[int, int] | None = None


@dataclass(frozen=True)
class Example:
    intent: str  # with its retrieval key: "faq/hours"
    text: str
    entities: tuple[Entity, ...]
    place: Place


@dataclass
class Nlu:
    examples: list[Example] = field(default_factory=list)
    synonyms: dict[str, tuple[str, str]] = field(default_factory=dict)  # folded: words and value
    lookups: list[tuple[str, list[str], Place]] = field(default_factory=list)


def read_nlu(sources: Sources, notes: Notes) -> Nlu:
    nlu = Nlu()
    for node in sources.items("nlu"):
        kind = next((k for k in ("intent", "synonym", "lookup") if k in node.fields()), None)
        if kind is None:
            what = "a regular expression" if "regex" in node.fields() else "this entry"
            notes.at(node.place, f"{what} has no counterpart, and is left out")
            continue
        node.note_others((kind, "examples"), notes)
        name, lines = node[kind].text().strip(), list(_lines(node["examples"], notes))
        if kind == "intent":
            nlu.examples += [Example(name, *annotated(*line), line[1].place) for line in lines]
        elif kind == "lookup":
            nlu.lookups.append((name, [text for text, _ in lines], node.place))
        else:
            for text, line in lines:
                _add_synonym(nlu, text, name, line.place, notes)
    for example in nlu.examples:
        for _, value, span in example.entities:
            if span and isinstance(value, str):
                _add_synonym(nlu, example.text[slice(*span)], value, example.place, notes)
    return nlu


def note_undeclared(nlu: Nlu, domain: Domain, notes: Notes) -> None:
    """These are often misspellings."""
    first = {each.intent.partition("/")[0]: each.place for each in reversed(nlu.examples)}
    for intent in first.keys() - domain.intents.keys() if domain.intents else ():
        notes.at(first[intent], f"`{intent}` is not in the domain, and is declared all the same")


def annotated(marked: str, node: Node) -> tuple[str, tuple[Entity, ...]]:
    """A sentence without its annotations, and the entities that they mark."""
    text, entities, done = "", [], 0
    for found in _ANNOTATION.finditer(marked):
        text += marked[done : found.start()]
        span, done = (len(text), len(text) + len(found["words"])), found.end()
        text += found["words"]
        for label in _labels(found, node):
            value = _plain(label.get("value"))
            name = entity_key(str(label["entity"]), str(label.get("role") or ""))
            entities.append(Entity(name, found["words"] if value is None else value, span))
    return text + marked[done:], tuple(entities)


def read_payload(payload: str) -> tuple[str, tuple[Entity, ...]] | None:
    """The intent and entities of `/intent{"entity": "value"}`, if it is of that form."""
    if not (found := _PAYLOAD.match(payload)):
        return None
    try:
        values = json.loads((found["json"] or "{}").replace("{{", "{").replace("}}", "}"))
    except (ValueError, RecursionError):
        return None
    return found["intent"].strip(), tuple(Entity(k, _plain(v)) for k, v in values.items())


def _plain(value: object) -> Value | None:
    if isinstance(value, str):
        return whole_characters(value)
    return value if isinstance(value, Value) else None


def _labels(found: re.Match[str], node: Node) -> list[dict[str, object]]:
    if not found["json"]:
        return [{"entity": found["entity"].strip(), "value": found["value"]}]
    try:
        parsed = json.loads(found["json"])
    except (ValueError, RecursionError) as error:
        raise node.fault(f"the annotation {found['json']} is not valid JSON") from error
    labels = parsed if isinstance(parsed, list) else [parsed]
    if not all(isinstance(label, dict) and label.get("entity") for label in labels):
        raise node.fault(f'the annotation {found["json"]} names no "entity"')
    return labels


def _lines(examples: Node, notes: Notes) -> Iterator[tuple[str, Node]]:
    """Each example and its line, from a block of `- ` lines or from a list."""
    lines = []
    if examples.is_list or examples.is_null:
        lines = [((e["text"] if e.is_mapping else e).text(), e) for e in examples.items()]
    else:
        is_block = examples.raw.style == "|"
        for number, text in enumerate(examples.text().split("\n"), start=1):
            node = Node(examples.path, examples.file, examples.line + number * is_block)
            if text.lstrip().startswith("-"):
                lines.append((text.lstrip()[1:], node))
            elif text.strip():
                notes.at(node.place, "this line does not start with `-`, so it is no example")
    for text, node in lines:
        if fault := text_fault(text):
            notes.at(node.place, f"this example is left out: {fault}")
        elif fold(text):
            yield text.strip(), node


def _add_synonym(nlu: Nlu, words: str, value: str, place: Place, notes: Notes) -> None:
    if fold(words) != fold(value) and fold(words) and fold(value):
        _, meaning = nlu.synonyms.setdefault(fold(words), (words.strip(), value.strip()))
        if fold(meaning) != fold(value):
            notes.at(place, f"{words!r} stands for {meaning!r} already, so not for {value!r}")
