"""Rasa's responses as replies, and their buttons as quick replies."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from budwood.compiler.conditions import spell_fact
from budwood.compiler.program import Fact, Place, Template
from budwood.dsl.values import fold, quote
from budwood.runtime.importers.folder import Notes
from budwood.runtime.importers.rasa.domain import Variant
from budwood.runtime.importers.rasa.examples import Example, read_payload
from budwood.runtime.importers.rasa.ontology import FALLBACK, Ontology
from budwood.runtime.importers.statements import reply_string, trait, with_strings

_MARK = re.compile(r"\{\{|\}\}|\{(?P<name>\w[\w.-]*)\}")
_NO_VALUE = "…"
_ONE_SET = "an action has one set of buttons, so these are left out"
_SORRY = "Sorry, I did not understand that."

Wording = dict[tuple[Fact, ...], list[Template]]  # variants, by their condition


class Responses:
    def __init__(self, ontology: Ontology, notes: Notes) -> None:
        self._ontology, self._notes = ontology, notes
        self._wordings: defaultdict[str, Wording] = defaultdict(dict)
        self._buttons: dict[str, list[str]] = {}
        self._offered: dict[str, list[str]] = {}  # by the heading that has them
        self._places: dict[str, Place] = {}
        for response, variants in sorted(ontology.domain.responses.items()):
            self._add(response, variants)
        self._wordings.setdefault(ontology.action_names(FALLBACK), {(): [(_SORRY,)]})
        fallback = self._wordings[ontology.action_names(FALLBACK)].get((), [(_SORRY,)])
        for wording in self._wordings.values():
            # Where no variant's condition holds, silence would be the worst answer.
            wording.setdefault((), fallback[:1])

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._wordings))

    def placeholders(self, action: str) -> list[str]:
        replies = (reply for each in self._wordings.get(action, {}).values() for reply in each)
        return list(dict.fromkeys(name for reply in replies for name in reply[1::2]))

    def allow_for(self, action: str, filled: Collection[str]) -> None:
        """Rasa speaks even with a slot unset, where a reply here would be guarded off."""
        replies = self._wordings.get(action, {}).get((), [])
        if replies and not any(set(reply[1::2]).issubset(filled) for reply in replies):
            replies.append(_without_others(replies[0], filled))

    def statements(
        self, action: str, heading: str | None = None, traits: str = "", scope: Sequence[Fact] = ()
    ) -> Iterator[str]:
        """A response's wording, as that of the action `heading` if one is given."""
        titles = self._buttons.get(action, [])
        if titles and self._offered.setdefault(heading or action, titles) is titles:
            traits += trait("choices", map(quote, titles))
        elif titles and titles != self._offered[heading or action]:
            self._notes.at(self._places[action], _ONE_SET)
        for facts, replies in sorted(
            self._wordings[action].items(), key=lambda pair: bool(pair[0])
        ):
            condition = " and ".join(map(spell_fact, (*scope, *facts)))
            start = f"action {heading or action}{traits}{condition and f' if {condition}'}"
            yield with_strings(start, map(reply_string, dict.fromkeys(replies)))
            traits = ""

    def _add(self, response: str, variants: Sequence[Variant]) -> None:
        action = self._ontology.action_names(response.partition("/")[0])
        wording, topic = self._wordings[action], self._ontology.topic(response)
        if "/" in response and topic is None and variants:
            self._notes.at(
                variants[0].place, f"no intent goes with `{response}`, so it is left out"
            )
            variants = []
        start = (
            (Fact("value", slot=topic[0], op="=", value=topic[1]),)
            if topic and "/" in response
            else ()
        )
        for variant in variants:
            if (facts := self._condition(variant)) is not None:
                wording.setdefault((*start, *facts), []).append(self._template(variant.text))
            titles = list(dict.fromkeys(title for title, _ in variant.buttons))
            if titles and (start or self._buttons.setdefault(action, titles) != titles):
                self._notes.at(variant.place, _ONE_SET)
            self._places.setdefault(action, variant.place)

    def _condition(self, variant: Variant) -> tuple[Fact, ...] | None:
        facts = []
        for name, value in variant.condition:
            slot = self._ontology.slot(name)
            if slot is None:
                message = f"replies cannot be chosen by `{name}`, which only custom actions set"
                self._notes.at(variant.place, f"{message}, so this variant is left out")
                return None
            if value is None:
                facts.append(Fact("known", slot=slot.name, negated=True))
            elif (
                stored := self._ontology.stored(slot, self._ontology.answer(slot, value))
            ) is not None:
                facts.append(Fact("value", slot=slot.name, op="=", value=stored))
            else:
                message = f"`{name}` is never {quote(value)} here, so this variant is left out"
                self._notes.at(variant.place, message)
                return None
        return tuple(facts)

    def _template(self, text: str) -> Template:
        parts, done = [""], 0
        for mark in _MARK.finditer(text):
            parts[-1] += text[done : mark.start()] + ("" if mark["name"] else mark[0][0])
            parts += [self._ontology.slot_names(mark["name"]), ""] if mark["name"] else []
            done = mark.end()
        return (*parts[:-1], parts[-1] + text[done:])


def button_examples(
    variants: Iterable[Variant], known: Sequence[Example], notes: Notes
) -> list[Example]:
    """A quick reply sends its title, so the title becomes an example of the button's payload."""
    meanings = {fold(example.text): example for example in known}
    added = []
    for variant in variants:
        for title, payload in variant.buttons:
            if any(mark["name"] for mark in _MARK.finditer(f"{title} {payload}")):
                notes.at(variant.place, f"no slot is filled in within the button {title!r}")
            if (meant := read_payload(payload)) is None:
                if fold(payload) != fold(title):
                    notes.at(
                        variant.place, f"the button {title!r} sends its title, not {payload!r}"
                    )
                continue
            span = (0, len(title))
            entities = tuple(
                e._replace(span=span) if fold(str(e.value)) == fold(title) else e for e in meant[1]
            )
            example = Example(meant[0], title, entities, variant.place)
            first = meanings.setdefault(fold(title), example)
            if first is example:
                added.append(example)
            elif first.intent != example.intent:
                message = f"the button {title!r} sends its title, which means `{first.intent}`"
                notes.at(variant.place, f"{message} at {first.place}")
    return added


def _without_others(reply: Template, filled: Collection[str]) -> Template:
    parts = [reply[0]]
    for name, text in zip(reply[1::2], reply[2::2], strict=True):
        if name in filled:
            parts += [name, text]
        else:
            parts[-1] += _NO_VALUE + text
    return tuple(parts)
