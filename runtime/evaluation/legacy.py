"""Recovering actions from a log that has only the bot's words."""

import re
from collections.abc import Iterator
from functools import lru_cache

from budwood.compiler.layout import is_read_back
from budwood.compiler.program import ActionSpec, Program, Template
from budwood.dsl.values import fold
from budwood.runtime.model.acts import Action

_SENTENCE = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])(?!$)")
_MOST_SENTENCES = 8


class ReplyMatcher:
    def __init__(self, program: Program) -> None:
        patterns = [
            (pieces, Action(action.name, action.slot))
            for action in program.actions.values()
            for pieces in _patterns(action, program)
            if any(pieces)
        ]
        # The pattern that accounts for the most of a reply wins.
        self._patterns = sorted(patterns, key=lambda pattern: -sum(map(len, pattern[0])))
        self._exact = {pieces[0]: action for pieces, action in patterns if len(pieces) == 1}
        self.match = lru_cache(maxsize=4096)(self._match)

    def _match(self, reply: str) -> tuple[Action, ...]:
        """The actions whose replies, one after another, make up this one."""
        if exact := self._exact.get(_plain(reply)):
            return (exact,)
        sentences = _SENTENCE.split(reply.strip())
        for cut in range(1, len(sentences) if len(sentences) <= _MOST_SENTENCES else 0):
            first = self._match_one(" ".join(sentences[:cut]))
            if first and (rest := self.match(" ".join(sentences[cut:]))):
                return first + rest
        return self._match_one(reply)

    def _match_one(self, reply: str) -> tuple[Action, ...]:
        text = _plain(reply)
        return next(((action,) for pieces, action in self._patterns if _fits(text, pieces)), ())


def _patterns(action: ActionSpec, program: Program) -> Iterator[tuple[str, ...]]:
    """The fixed pieces of each reply that an action can give."""
    name = "read_back" if is_read_back(action, program) else action.name
    slot = program.slots.get(action.slot or "")
    defaults = [
        template
        for form, templates in program.wording.items()
        if not action.declared and (form == name or form.startswith(f"{name}_"))
        for template in templates
    ]
    conditional = (template for _, templates in action.replies_if for template in templates)
    for template in (*conditional, *action.replies, *defaults):
        yield tuple(map(_plain, _pieces(template, slot.called[0] if slot else None)))


def _pieces(template: Template, called: str | None) -> list[str]:
    pieces = [template[0]]
    for name, text in zip(template[1::2], template[2::2], strict=True):
        if name == "slot" and called:
            pieces[-1] += called + text
        else:
            pieces.append(text)
    return pieces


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
