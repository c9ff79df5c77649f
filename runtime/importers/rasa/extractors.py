"""Marking the entities that Rasa leaves to a ready-made extractor, such as Duckling.

Projects do not annotate these. Left so, their examples would teach that a number means nothing.
"""

import re
from dataclasses import replace

from budwood.runtime.importers.rasa.domain import Domain
from budwood.runtime.importers.rasa.examples import Entity, Example

_WORDS = "two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
_DIGITS = r"\d+(?:[.,]\d+)*"
# Where two match the same words, the earlier has them.
_PATTERNS = {
    "email": r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+",
    "url": r"\bhttps?://\S+",
    "phone-number": r"(?<![\w+])\+?\d(?:[ -]?\d){6,14}\b",
    "amount-of-money": rf"[$£€] ?{_DIGITS}|\b{_DIGITS} ?(?:[$£€]|(?:dollar|euro|pound)s?\b)",
    "number": rf"(?<![\w$£€:/.-])(?:{_DIGITS}|{_WORDS})(?![\w:/-])",
}


def with_extracted(examples: list[Example], domain: Domain) -> list[Example]:
    mappings = [
        mapping
        for slot in domain.slots.values()
        for mapping in slot.mapped("from_entity")
        if mapping.entity in _PATTERNS and not mapping.when_asked
    ]
    marked = []
    for example in examples:
        wanted = {each.entity for each in mappings if each.admits(example.intent.partition("/")[0])}
        entities = list(example.entities)
        for name in (name for name in _PATTERNS if name in wanted):
            for found in re.finditer(_PATTERNS[name], example.text, re.IGNORECASE):
                spans = (entity.span for entity in entities if entity.span)
                if all(end <= found.start() or found.end() <= start for start, end in spans):
                    entities.append(Entity(name, found[0], found.span()))
        marked.append(replace(example, entities=tuple(entities)))
    return marked
