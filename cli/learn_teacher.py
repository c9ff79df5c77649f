"""A person at the terminal, as a teacher. It writes to stderr, so that stdout can hold JSON."""

import sys
from difflib import get_close_matches
from itertools import islice

import click

from budwood.cli.terminal import say
from budwood.dsl.values import quote
from budwood.runtime.learning.companion.teachers import Answer, Question

_HELP = "Enter approves, n criticises, a number or a name picks an action, ? lists all, q stops."
_SHOWN = 5


class TerminalTeacher:
    """Once the person stops, or the input ends, learning goes on without them."""

    def __init__(self) -> None:
        self._has_left = False
        self._conversation: str | None = None

    def __call__(self, question: Question) -> Answer | None:
        if self._has_left:
            return None
        self._show(question)
        actions = list(question.scores)
        numbered = {str(number): action for number, action in enumerate(actions, 1)}
        while True:
            click.echo("> ", nl=False, err=True)
            line = sys.stdin.readline()
            typed = numbered.get(line.strip(), "".join(line.split()))
            if not line or typed.lower() == "q":
                self._has_left = True
                return None
            if typed in actions:
                return Answer(typed)
            if typed.lower() in ("", "y", "n"):
                return Answer(None if typed.lower() == "n" else question.proposal)
            if typed == "?":
                _list(question, len(actions))
            else:
                hint = "".join(f" Try {name}." for name in get_close_matches(typed, actions, 1))
                say(f"{typed} is not allowed in this turn.{hint} {_HELP}", err=True)

    def _show(self, question: Question) -> None:
        state = question.state
        if self._conversation is None:
            say(_HELP, err=True)
        if question.conversation != self._conversation:
            self._conversation = question.conversation
            say(f"\nConversation {question.conversation}", bold=True, err=True)
        say(f"bot:  {' '.join(map(str, state.last))}", err=True)
        for hypothesis in question.turn.hypotheses:
            acts = " ".join(map(str, hypothesis.acts)) or "null"
            say(f"user: {acts}  ({hypothesis.score:.2f})", err=True)
        for slot, ((value, belief), *_) in state.beliefs.items():
            say(f"      {slot} is {quote(value)}  ({belief:.2f})", err=True)
        _list(question, _SHOWN)
        say(f"The bot would answer {question.proposal}.", bold=True, err=True)


def _list(question: Question, count: int) -> None:
    ranked = enumerate(islice(question.scores, count), 1)
    say("      " + "  ".join(f"[{number}] {action}" for number, action in ranked), err=True)
