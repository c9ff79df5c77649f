"""What the mentions of a sentence are doing, and for which slots."""

from collections.abc import Mapping, Sequence, Set
from math import exp

from budwood.dsl.values import DONTCARE, Value
from budwood.runtime.language.answers import core
from budwood.runtime.language.features import mention_features
from budwood.runtime.language.grammar import SAME
from budwood.runtime.language.lexicon import Mention, Sense
from budwood.runtime.language.linear import Linear
from budwood.runtime.language.readings import BEAM, FLOOR, Heard, Reading, Slots
from budwood.runtime.language.stored import ROLES, Label
from budwood.runtime.language.tokens import Tokens
from budwood.runtime.language.words import Words

_ROLE_RATE, _SLOT_RATE = 3.5, 3.0  # log-odds for each unit of margin
_ASKED = 3.5  # the log-odds that a value gains for belonging to the slot that the bot asked for
_SECOND_VALUE = 0.05
TRUST = {"listed": 1.0, "inflected": 0.97, "recalled": 0.98, "guessed": 0.9, "misspelt": 0.75}

_CHOICES = {
    "called": ("none", "request", "dontcare", "amend"),
    "flag": ("none", "request", "dontcare", "true", "false"),
}
_VALUE_CHOICES = ("none", "inform", "deny", "confirm")
_COLUMN = {role: column for column, role in enumerate(ROLES)}
_ACTS: dict[str, tuple[str, Value | None]] = {
    "dontcare": ("inform", DONTCARE),
    "true": ("inform", True),
    "false": ("inform", False),
    "amend": ("request", None),
}


def mention_readings(
    tokens: Tokens,
    mentions: Sequence[Mention],
    classifier: Linear,
    words: Words,
    slots: Slots,
    asked: int | None,
    settled: Mapping[int, str],
) -> list[Reading]:
    """The likely ways in which all the mentions together may be meant, best first.

    `settled` has the roles that are beyond doubt, by the start of their mentions.
    """
    beam: list[Reading] = [((), 1.0)]
    if not any(mention.senses for mention in mentions):
        return beam
    answer = None if asked is None else core(tokens, words)
    named = {slot for each in mentions if each.kind == "called" for slot, _ in each.senses}
    roles: dict[str, float] = {}
    for mention, row in zip(mentions, mention_features(tokens, mentions, words), strict=True):
        if not mention.senses:
            continue
        margins = classifier.margins(row).tolist()
        if mention[:2] == answer and mention.kind not in _CHOICES and asked in dict(mention.senses):
            margins[_COLUMN["none"]] = -_ASKED  # "just one", when asked how many
            margins[_COLUMN["inform"]] += 1
        if (role := settled.get(mention.start)) is None:
            roles = _roles(tokens, mention, margins, slots)
        elif role != SAME:
            roles = {role: TRUST[mention.source]}
        if "confirm" in roles and _is_subject(mention, mentions, slots):
            roles["inform"] = roles.get("inform", 0.0) + roles.pop("confirm")
        senses = _candidates(tokens, mention, slots, asked, named)
        options = _options(mention, roles, _weighed(tokens, mention, senses, margins, asked), slots)
        beam = [
            (heard + more, p * q * _fit(heard, more)) for heard, p in beam for more, q in options
        ]
        beam = sorted(beam, key=lambda reading: -reading[1])[:BEAM]
    total = sum(p for _, p in beam)
    return [(heard, p / total) for heard, p in beam]


def _roles(
    tokens: Tokens, mention: Mention, margins: list[float], slots: Slots
) -> dict[str, float]:
    """The probability of each role that is worth a thought."""
    choices = _CHOICES.get(mention.kind, _VALUE_CHOICES)
    odds = {role: exp(_ROLE_RATE * margins[_COLUMN[role]]) for role in choices}
    is_alone = len(tokens.words) <= mention.end - mention.start + 1
    if "amend" in odds and is_alone and slots.requestable.isdisjoint(dict(mention.senses)):
        odds["amend"] += odds.pop("request")  # "the date", when asked what to change
    scale = TRUST[mention.source] / sum(odds.values())
    del odds["none"]
    return {role: odd * scale for role, odd in odds.items() if odd * scale > FLOOR / 4}


def _is_subject(mention: Mention, mentions: Sequence[Mention], slots: Slots) -> bool:
    """Whether it names the entity that the rest is about: "what is the phone number of Lotus"."""
    is_entity = any(slot == slots.label for slot, _ in mention.senses)
    return is_entity and any(
        each.senses and slots.label not in dict(each.senses) for each in mentions
    )


def _candidates(
    tokens: Tokens, mention: Mention, slots: Slots, asked: int | None, named: Set[int]
) -> Sequence[Sense]:
    """What the words may stand for. Any could be the answer to a question that has no list."""
    if mention.kind in _CHOICES:
        return mention.senses
    # "The order number is 5567" gives no price, if the tagger too has taken it for the order's.
    if claimed := [each for each in mention.senses if each[0] in named and slots.is_open(each[0])]:
        mention = mention if mention.kind == "text" else mention._replace(senses=tuple(claimed))
    if asked is None or not slots.takes_text(asked):
        return mention.senses
    own, is_guessed = dict(mention.senses), mention.source == "guessed"
    if asked in own or mention.is_address(tokens) or not (is_guessed or slots.is_open(asked)):
        return mention.senses
    answer = asked, tokens.written(*tokens.code_around(mention.start, mention.end))
    if is_guessed and slots.label in own and slots.is_open(asked):
        return [answer]  # "my name is Ng" does not ask for an entity of that name
    if asked not in named and not named.isdisjoint(own):
        return mention.senses
    return [*mention.senses, answer]


def _weighed(
    tokens: Tokens,
    mention: Mention,
    senses: Sequence[Sense],
    margins: list[float],
    asked: int | None,
) -> list[tuple[Sense, float]]:
    """The senses, with odds."""
    if len(senses) == 1:
        return [(senses[0], 1.0)]
    fits = dict(enumerate(margins[len(ROLES) :]))  # a slot newer than the fitting has no column
    lead = _ASKED * (3 if mention[:2] == (0, len(tokens.words)) else 1)
    return [
        (sense, exp(_SLOT_RATE * fits.get(sense[0], 0.0) + lead * (sense[0] == asked)))
        for sense in senses
    ]


def _options(
    mention: Mention, roles: dict[str, float], senses: Sequence[tuple[Sense, float]], slots: Slots
) -> list[Reading]:
    """What one mention may mean: an act, or nothing."""
    options: list[Reading] = []
    for role, probability in roles.items():
        able = {"request": slots.requestable, "amend": slots.collected}.get(role, slots.given)
        fitting = [(sense, odd) for sense, odd in senses if sense[0] in able]
        total = sum(odd for _, odd in fitting)
        for (slot, value), odd in fitting:
            intent, meant = _ACTS.get(role, (role, value))
            options.append(
                ((Heard(Label(intent, slot, meant), mention),), probability * odd / total)
            )
    return [*options, ((), max(1 - sum(p for _, p in options), 0.0))]


def _fit(heard: Sequence[Heard], more: Sequence[Heard]) -> float:
    """Two numbers in a turn are seldom for one slot: "for 4 at 7"."""
    if not (heard and more and more[0].mention) or more[0].mention.kind == "text":
        return 1.0
    is_second = any(each.label[:2] == more[0].label[:2] for each in heard)
    return _SECOND_VALUE if is_second and more[0].label.value is not None else 1.0
