"""Recovering actions from a log that has only the bot's words."""

import re
from collections.abc import Iterator
from functools import lru_cache

from budwood.compiler.layout import is_read_back
from budwood.compiler.program import ActionSpec, Program, Template
from budwood.dsl.syntax import NOTICES
from budwood.dsl.values import fold
from budwood.runtime.model.acts import Action

_SENTENCE = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])(?!$)")
_MOST_SENTENCES = 8
# What the runtime says beside the bot's own actions.
_REMARKS = ("agree", "disagree", "pardon", "not_done", "not_a_choice", "not_valid", *NOTICES)
_VARIANTS = {"no_other": "offer"}

Actions = tuple[Action, ...]


class ReplyMatcher:
    def __init__(self, program: Program) -> None:
        patterns: list[tuple[tuple[str, ...], Actions]] = [
            (pieces, (Action(action.name, action.slot),))
            for action in program.actions.values()
            for pieces in _patterns(action, program)
        ]
        remarks = [template for form in _REMARKS for template in program.wording[form]]
        patterns += [(_pieces(template, None), ()) for template in remarks]
        patterns = [pattern for pattern in patterns if any(pattern[0])]
        # The pattern that accounts for the most of a reply wins.
        self._patterns = sorted(patterns, key=lambda pattern: -sum(map(len, pattern[0])))
        self._exact = {pieces[0]: actions for pieces, actions in patterns[::-1] if len(pieces) == 1}
        self.match = lru_cache(maxsize=4096)(self._match)

    def _match(self, reply: str) -> Actions | None:
        """The actions whose replies, one after another, make up this one."""
        if (exact := self._exact.get(_plain(reply))) is not None:
            return exact
        sentences = _SENTENCE.split(reply.strip())
        for cut in range(1, len(sentences) if len(sentences) <= _MOST_SENTENCES else 0):
            first = self._match_one(" ".join(sentences[:cut]))
            if first is not None and (rest := self.match(" ".join(sentences[cut:]))) is not None:
                return first + rest
        return self._match_one(reply)

    def _match_one(self, reply: str) -> Actions | None:
        text = _plain(reply)
        return next((actions for pieces, actions in self._patterns if _fits(text, pieces)), None)


def _patterns(action: ActionSpec, program: Program) -> Iterator[tuple[str, ...]]:
    """The fixed pieces of each reply that an action can give."""
    name = "read_back" if is_read_back(action, program) else action.name
    slot = program.slots.get(action.slot or "")
    defaults = [
        template
        for form, templates in program.wording.items()
        if not action.declared and name in (form, form.partition("_")[0], _VARIANTS.get(form))
        for template in templates
    ]
    conditional = (template for _, templates in action.replies_if for template in templates)
    for template in (*conditional, *action.replies, *defaults):
        yield _pieces(template, slot.called[0] if slot else None)


def _pieces(template: Template, called: str | None) -> tuple[str, ...]:
    pieces = [template[0]]
    for name, text in zip(template[1::2], template[2::2], strict=True):
        if name == "slot" and called:
            pieces[-1] += called + text
        else:
            pieces.append(text)
    return tuple(map(_plain, pieces))


def _plain(text: str) -> str:
    return "".join(filter(str.isalnum, fold(text)))


def _fits(text: str, pieces: tuple[str, ...]) -> bool:
    """Whether the pieces span the text, with anything between them."""
    if len(pieces) == 1:
        return text == pieces[0]
    if not text.startswith(pieces[0]):
        return False
    at = len(pieces[0])
    for piece in pieces[1:-1]:
        if (at := text.find(piece, at)) < 0:
            return False
        at += len(piece)
    return text.endswith(pieces[-1], at)
