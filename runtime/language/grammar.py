"""Roles that a sentence's wording settles, so that no classifier need guess at them."""

import re
from collections.abc import Sequence

from budwood.runtime.language.lexicon import Mention
from budwood.runtime.language.readings import Slots
from budwood.runtime.language.stored import Language
from budwood.runtime.language.tokens import Tokens

SAME = "same"  # in place of a role: whichever the mention before it has
_SLOT_KINDS = ("called", "flag")
_LONGEST_LEAD = 6  # words in a phrase of the grammar
_OWNS = re.compile("['’]s")


class Settler:
    def __init__(self, language: Language) -> None:
        self._grammar = grammar = language.grammar
        self._days = language.meanings.get("weekday", {})
        self._exclusions = tuple(f" {phrase}" for phrase in grammar.exclusions)
        self._rejections = tuple(f"{phrase} " for phrase in grammar.rejections)
        self._waivers = tuple(f" {phrase}" for phrase in grammar.waivers)
        # Most sentences hold none of these, and need no closer look.
        self._cues = frozenset(
            [phrase.split()[0] for phrase in grammar.exclusions]
            + [phrase.split()[0] for phrase in grammar.waivers]
            + [phrase.split()[-1] for phrase in grammar.rejections]
            + grammar.contrasts
            + grammar.alternatives
        )

    def roles(
        self, tokens: Tokens, mentions: Sequence[Mention], slots: Slots, topic: str
    ) -> dict[int, str]:
        """By the start of each mention that has one. `topic` is the custom intent, if any."""
        roles: dict[int, str] = {}
        if not mentions:
            return roles
        if len(mentions) > 1 and not topic and tokens.words[0] in self._grammar.inversions:
            roles = _questioned(mentions, slots)
        if self._cues.isdisjoint(tokens.words) and not _OWNS.search(tokens.text):
            return roles
        for before, mention in zip((None, *mentions), mentions, strict=False):
            if before and not topic and _is_owned(tokens, before, mention, slots):
                roles |= {before.start: "inform", mention.start: "request"}
            elif mention.kind in _SLOT_KINDS:
                if mention.kind == "flag" and _lead(tokens, mention.start).endswith(self._waivers):
                    roles[mention.start] = "dontcare"
            elif self._is_excluded(tokens, mention, before) or self._is_rejected(tokens, mention):
                roles[mention.start] = "deny"
            elif before and (joint := self._joint(tokens, before, mention)):
                if roles.get(before.start) == "deny" and not tokens.pause_before(before.end):
                    roles[mention.start] = "deny"
                elif joint in self._grammar.alternatives:
                    roles[mention.start] = SAME
        return roles

    def _joint(self, tokens: Tokens, before: Mention, mention: Mention) -> str | None:
        """The word that joins two values of one slot, if little else stands between them."""
        between = tokens.words[before.end : mention.start]
        if before.kind in _SLOT_KINDS or not (between and _share_slot(before, mention)):
            return None
        return between[0] if all(word in self._grammar.fillers for word in between) else None

    def _is_excluded(self, tokens: Tokens, mention: Mention, before: Mention | None) -> bool:
        """As in "apart from Friday" and "any day but Friday"."""
        grammar, words, at = self._grammar, tokens.words, mention.start
        while at and not tokens.pause_before(at):
            if _lead(tokens, at).endswith(self._exclusions):
                return True
            if words[at - 1] in grammar.contrasts:
                return self._is_swept(tokens, at - 1, mention, before)
            if words[at - 1] not in grammar.fillers:
                break
            at -= 1
        return False

    def _is_swept(self, tokens: Tokens, but: int, mention: Mention, before: Mention | None) -> bool:
        """Whether the words before "but" take in every value of the mention's slot."""
        start = but - 1
        if before and before.end == but:
            if before.kind != "called" or not _share_slot(before, mention):
                return False  # "any price but in the north"
            start = before.start - 1
        elif but > 1 and tokens.words[start] not in self._grammar.sweeping:
            start -= 1  # a word for the slot that the bot does not know
        return start >= 0 and tokens.words[start] in self._grammar.sweeping

    def _is_rejected(self, tokens: Tokens, mention: Mention) -> bool:
        """As in "Friday doesn't work". Of a laptop, the same words would turn nothing down."""
        if mention.kind not in ("date", "time") and tokens.words[mention.start] not in self._days:
            return False
        rest = f"{' '.join(tokens.words[mention.end : mention.end + 5])} "
        return rest.startswith(self._rejections) and not tokens.pause_before(mention.end)


def _questioned(mentions: Sequence[Mention], slots: Slots) -> dict[int, str]:
    """A question such as "is the Gull in the north" names an entity, and asks about the rest."""
    subject, *rest = mentions
    if subject.start > 1 or subject.kind != "text" or slots.label not in dict(subject.senses):
        return {}
    return {subject.start: "inform"} | {
        each.start: "request" if each.kind == "flag" else "confirm"
        for each in rest
        if each.kind != "called" and any(slot in slots.requestable for slot, _ in each.senses)
        if slots.label not in dict(each.senses)
    }


def _is_owned(tokens: Tokens, owner: Mention, mention: Mention, slots: Slots) -> bool:
    """As in "the Gull's phone number"."""
    return (
        owner.end == mention.start
        and mention.kind == "called"
        and slots.label in dict(owner.senses)
        and not slots.requestable.isdisjoint(dict(mention.senses))
        and _OWNS.search(tokens.written(owner.end - 1, owner.end)) is not None
    )


def _lead(tokens: Tokens, at: int) -> str:
    """The last few words before this one, each after a space."""
    return f" {' '.join(tokens.words[max(at - _LONGEST_LEAD, 0) : at])}"


def _share_slot(one: Mention, other: Mention) -> bool:
    return not dict(one.senses).keys().isdisjoint(dict(other.senses))
