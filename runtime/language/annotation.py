"""Working out which words of an example give each of its acts."""

from collections.abc import Sequence
from typing import NamedTuple

from budwood.compiler.slot_types import SlotType
from budwood.dsl.values import DONTCARE, Value
from budwood.runtime.language.lexicon import Mention
from budwood.runtime.language.phrasing import VALUE_INTENTS
from budwood.runtime.language.stored import Label
from budwood.runtime.language.tokens import Tokens, words_of
from budwood.runtime.language.words import Words

_ALIKE = 0.55  # the share of their letters that words and the value that they stand for must share

# An act, and the character offsets of its value if the example gives them.
Given = tuple[Label, tuple[int, int] | None]


class Annotation(NamedTuple):
    tokens: Tokens
    listed: Sequence[Mention]  # what the lexicon finds
    mentions: Sequence[Mention]  # the same, corrected by the labelled spans
    roles: dict[Mention, tuple[str, int]]  # with the slot; a mention that means nothing is absent
    labels: list[Label]  # the acts that no mention gives


def annotate(
    tokens: Tokens,
    listed: Sequence[Mention],
    acts: Sequence[Given],
    types: Sequence[SlotType],
    words: Words,
    *,
    is_real: bool,
) -> Annotation:
    """In a real sentence a value may be misspelt or cut short, and is then looked for loosely."""
    is_loose = is_real and not any(label.is_custom for label, _ in acts)
    mentions, roles, labels = list(listed), dict[Mention, tuple[str, int]](), []
    # Spans that are given come first, then the longer values, which may hold the shorter ones.
    for label, offsets in sorted(acts, key=lambda act: (not act[1], -len(str(act[0].value)))):
        role = None if label.slot is None else _role(label, types[label.slot])
        if label.slot is None or role is None:
            labels.append(label)
            continue
        free = [mention for mention in mentions if mention not in roles]
        if role not in VALUE_INTENTS:
            found = next((each for each in free if (label.slot, None) in each.senses), None)
        else:
            span = _covering(tokens, *offsets) if offsets else None
            found = _listed(free, label, span, types[label.slot])
            if found is None:
                span = span or _search(tokens, label.value, list(roles))
            if found is None and span is None and is_loose and types[label.slot] == "text":
                span = _likest(tokens, label.value, list(roles), words)
            if found is None and span:
                found = Mention(*span, "text", "guessed", ((label.slot, label.value),))
                apart = [each for each in mentions if each.end <= span[0] or span[1] <= each.start]
                mentions = sorted([*apart, found])
        if found is None:
            labels.append(label)
        else:
            roles[found] = role, label.slot
    roles = {mention: roles[mention] for mention in mentions if mention in roles}
    return Annotation(tokens, listed, mentions, roles, _bound(list(dict.fromkeys(labels))))


def _bound(labels: list[Label]) -> list[Label]:
    """Make one label of a custom intent and the value that it sets, so neither comes alone."""
    custom = [label for label in labels if label.is_custom and label.slot is None]
    values = [each for each in labels if each.intent == "inform" and None not in each]
    if len(custom) != 1 or len(values) != 1:
        return labels
    others = [label for label in labels if label not in (*custom, *values)]
    return [values[0]._replace(intent=custom[0].intent), *others]


def _role(label: Label, slot_type: SlotType) -> str | None:
    if label.value is None:
        return {"request": "request", "deny": "amend"}.get(label.intent)
    if label.value == DONTCARE or slot_type == "flag":
        return str(label.value).lower() if label.intent == "inform" else None
    return label.intent if label.intent in VALUE_INTENTS else None


def _listed(
    free: Sequence[Mention], label: Label, span: tuple[int, int] | None, slot_type: SlotType
) -> Mention | None:
    """The lexicon's own mention of a labelled value."""
    is_text = slot_type in ("text", "verbatim")
    if span:
        free = [each for each in free if each.start < span[1] and span[0] < each.end]
        free = [each for each in free if each[:2] == span or not is_text]
    pairs = [
        (mention, value)
        for mention in free
        for slot, value in mention.senses
        if slot == label.slot and value is not None
    ]
    same = [mention for mention, value in pairs if _key(value) == _key(label.value)]
    # "Tomorrow" was another date on the day that it was labelled.
    return next(iter(same or [mention for mention, _ in pairs if not is_text]), None)


def _key(value: Value | None) -> str:
    return "".join(words_of(str(value)))


def _covering(tokens: Tokens, first: int, last: int) -> tuple[int, int] | None:
    inside = [at for at, (start, end) in enumerate(tokens.places) if start < last and first < end]
    return (inside[0], inside[-1] + 1) if inside else None


def _search(
    tokens: Tokens, value: Value | None, taken: Sequence[Mention]
) -> tuple[int, int] | None:
    words = words_of(str(value))
    for start in range(len(tokens.words) if words else 0):
        end = start + len(words)
        is_free = all(each.end <= start or end <= each.start for each in taken)
        if tokens.words[start:end] == words and is_free:
            return start, end
    return None


def _likest(
    tokens: Tokens, value: Value | None, taken: Sequence[Mention], words: Words
) -> tuple[int, int] | None:
    """The words that are spelt most like a value: "steak house" for "steakhouse"."""
    from rapidfuzz.distance import Indel

    key, longest = _key(value), len(words_of(str(value))) + 1
    edges = [at for at, word in enumerate(tokens.words) if not words.is_formula(word)]
    likeness = {
        (start, last + 1): Indel.normalized_similarity(key, "".join(tokens.words[start : last + 1]))
        for n, start in enumerate(edges)
        for last in edges[n : n + longest]
        if last < start + longest and all(each.end <= start or last < each.start for each in taken)
    }
    best = max(likeness, key=likeness.__getitem__, default=None)
    return best if best and likeness[best] >= _ALIKE else None
