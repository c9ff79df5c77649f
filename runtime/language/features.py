"""What the classifiers and the tagger see of a sentence. Fitting and serving share all of it."""

import re
from bisect import bisect
from collections.abc import Iterable, Sequence
from itertools import pairwise

from budwood.runtime.language.lexicon import NAMED_KINDS, Mention
from budwood.runtime.language.tokens import Tokens
from budwood.runtime.language.words import Words

# The range of words of a value that an example labelled, and its slot.
Hint = tuple[int, int, int]

_WINDOW = 6
_SHORT = 3  # a sentence of so few words is also a feature as a whole: "ok" is not "ok, so..."
_DIGITS = re.compile(r"\d+")


def hint_features(hints: Iterable[Hint]) -> list[str]:
    return list({f"?{slot}": None for _, _, slot in hints})


def sentence_features(tokens: Tokens, mentions: Sequence[Mention], words: Words) -> list[str]:
    """Words, runs of letters and pairs of words, with values replaced by their kind."""
    features: list[str] = []
    line, at = ["<"], 0
    for mention in (*mentions, None):
        for word in tokens.words[at : mention and mention.start]:
            features += words.features(word)
            line.append(words.root(word))
            if word in words.decisive:
                features.append(f"!{line[-1]} {len(line) <= 4}")
        if mention is None:
            break
        if mention.senses:
            at = mention.end
            line.append(f"<{mention.kind}>")
            features += (line[-1], *(f"<{mention.kind}:{slot}>" for slot, _ in mention.senses))
            if mention.kind in NAMED_KINDS:
                features += (f"*{word}" for word in tokens.words[mention.start : at])
        else:
            at = mention.start
    line.append(">")
    features += [f"+{first} {second}" for first, second in pairwise(line)]
    if len(line) <= _SHORT + 2:
        features.append(f"!{' '.join(line)}")
    return list(dict.fromkeys(features))


def mention_features(tokens: Tokens, mentions: Sequence[Mention], words: Words) -> list[list[str]]:
    """For each mention, the words around it. Only the features that start with "#" name a slot."""
    line, pauses, places, at = ["<", "<", "<"], [3], [], 0
    punctuated = tokens.pauses()
    for mention in (*mentions, None):
        stop = len(tokens.words) if mention is None else mention.start
        for position in range(at, stop + (mention is not None)):
            if position in punctuated:
                pauses.append(len(line))
            line.append(words.root(tokens.words[position]))
        if mention is not None:
            places.append(len(line) - 1)
            line[-1] = f"<{mention.kind}>"
            at = mention.end
    pauses.append(len(line))
    line += [">", ">"]
    neighbours = dict(zip(places, mentions, strict=True))
    return [
        _around(place, line, pauses, neighbours, words, tokens.words[mention.start : mention.end])
        for place, mention in neighbours.items()
    ]


def _around(
    at: int,
    line: Sequence[str],
    pauses: Sequence[int],
    neighbours: dict[int, Mention],
    words: Words,
    own: Sequence[str],
) -> list[str]:
    mention = neighbours[at]
    clause = bisect(pauses, at)
    opening, closing = pauses[clause - 1], pauses[clause]
    before = line[max(opening, at - 2 * _WINDOW) : at]
    # What governs the first of a list of mentions governs the rest: "not A or B".
    earlier = [n for n, word in enumerate(before) if word[0] == "<"]
    first, near = (earlier[0], before[earlier[-1] + 1 :]) if earlier else (len(before), before)
    left = "<" if opening == at else line[at - 1]
    ranks = set(map(words.rank, own))
    features = [
        "",
        f"l {left}",
        f"ll {line[at - 2]} {line[at - 1]} {left == '<'}",
        f"lll {line[at - 3]} {line[at - 2]} {line[at - 1]}",
        f"r {line[at + 1]}",
        f"rr {line[at + 1]} {line[at + 2]}",
        f"lr {left} {line[at + 1]}",
        f"open {line[opening]} {line[opening + 1]}",
        f"negated {not words.negative.isdisjoint(before)} {not words.negative.isdisjoint(near)}",
        f"close {line[closing - 1]}",
        f"lead {' '.join(before[max(first - 2, 0) : first])}",
        *[f"near {word}" for word in near[-3:]],
        *[f"before {word}" for word in before[-_WINDOW:]],
        *[f"pair {one} {other}" for one, other in pairwise(before)],
        *[f"after {word}" for word in line[at + 1 : min(closing, at + 4)]],
    ]
    if "rare" not in ranks and mention.source not in ("guessed", "recalled"):
        features += [f"rank {min(ranks)} {mention.source}", f"own {own[0]}"]
    slots = {slot for slot, _ in mention.senses}
    cues = [f"#kind {mention.kind} {sorted(slots)}"]
    for step in (-4, -3, -2, -1, 1, 2) if len(neighbours) > 1 else ():
        if (other := neighbours.get(at + step)) and other.senses and opening <= at + step < closing:
            shared = any(slot in slots for slot, _ in other.senses)
            features.append(f"with {step} {other.kind} {shared}")
            if other.kind in ("called", "flag"):
                cues += [f"#{step} {slot}" for slot, _ in other.senses]
    group = mention.kind if mention.kind in ("called", "flag") else "value"
    if group == "value" and mention.kind != "text":
        cues += [f"{mention.kind} {feature}" for feature in features[:7]]
        number = _DIGITS.search(str(mention.senses[0][1])) if mention.senses else None
        cues += (f"#own {own[-1]}", f"#size {number and len(number[0])}")
    return [f"{group} {feature}" for feature in features] + cues


def token_features(
    tokens: Tokens, mentions: Sequence[Mention], hints: Sequence[Hint], topic: str, words: Words
) -> list[list[str]]:
    """For each word, what the tagger sees. `topic` is the sentence's custom intent, if any."""
    plain = ["<", "<", *tokens.words, ">", ">"]
    line = ["<", "<", *map(words.root, tokens.words), ">", ">"]
    kinds = ["<", *map(words.rank, tokens.words), ">"]
    extra: list[list[str]] = [[] for _ in tokens.words]
    for mention in mentions:
        if mention.senses:
            slot = mention.senses[0][0]
            for at in range(mention.start, mention.end):
                kinds[at + 1] = mention.kind
                extra[at].append(f"m {mention.kind} {slot} {at == mention.start}")
                if mention.kind == "called":
                    line[at + 2] = f"<{slot}>"
    inner = _inner(hints)
    for start, end, slot in hints:
        for at in range(start, end):
            extra[at].append(f"h {slot} {at == start} {at == end - 1} {min(end - start, 3)}")
            if (start, end) not in inner:
                extra[at].append(f"H {topic} {slot} {at == start}")
    # The "by" or "to" that governs a long value is beyond the reach of its middle words.
    for side, order in (("<", range(len(extra))), (">", range(len(extra))[::-1])):
        nearest = f"f{side} {topic} {side}"
        for at in order:
            extra[at].append(nearest)
            if tokens.words[at] in words.function:
                nearest = f"f{side} {topic} {tokens.words[at]}"
    rows, about = [], topic_feature(topic)
    for at, word in enumerate(tokens.words):
        far_left, left, _, right, far_right = line[at : at + 5]
        written = tokens.text[slice(*tokens.places[at])]
        rows.append(
            [
                about,
                f"w {word}",
                f"tw {topic} {word}",
                f"l {left}",
                f"tl {topic} {left}",
                f"r {right}",
                f"tr {topic} {right}",
                f"L {far_left}",
                f"R {far_right}",
                f"ll {far_left} {left}",
                f"rr {right} {far_right}",
                f"lw {plain[at + 1]} {word}",
                f"wr {word} {plain[at + 3]}",
                f"k {kinds[at + 1]} {_shape(written, at)}",
                f"kk {kinds[at]} {kinds[at + 1]} {kinds[at + 2]}",
                f"kr {kinds[at + 1]} {right}",
                f"s {word[-3:]}",
                f"p {word[:3]}",
                *extra[at],
            ]
        )
    return rows


def topic_feature(topic: str) -> str:
    return f"t {topic}"


def _inner(hints: Iterable[Hint]) -> set[tuple[int, int]]:
    """The ranges of the hints that lie within a longer one."""
    inner, reach = set(), 0
    for start, end in sorted({hint[:2] for hint in hints}, key=lambda span: (span[0], -span[1])):
        if end <= reach:
            inner.add((start, end))
        reach = max(reach, end)
    return inner


def _shape(written: str, at: int) -> str:
    if written.isalpha():
        return "A" if at and written[0].isupper() else "a"
    return "@" if "@" in written else f"{min(len(written), 5)}" if written.isdigit() else "a0"
