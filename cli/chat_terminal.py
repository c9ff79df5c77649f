"""The terminal of `budwood chat`. The bot's side goes to standard output, and notes to error."""

import logging
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from budwood.cli.terminal import say
from budwood.dsl.diagnostics import listing
from budwood.dsl.errors import BudwoodError
from budwood.dsl.values import quote
from budwood.runtime.dialogue.reply import Reply
from budwood.runtime.evaluation.scripts_trial import Trial

PROMPT = "you> "
_HYPOTHESES_SHOWN = 3
_HELP = """\
/inform(area="north")   Send acts instead of words. Write /help() for an intent called help.
/why                    Explain the last reply.
/undo                   Take back the last turn.
/new                    Start another conversation.
/save [FILE.dm] [TITLE] Add the conversation to a file as a test, or with no file print it.
/quit                   Leave, as Ctrl-D does."""


class Terminal:
    def __init__(self, trial: Trial, *, explain: bool) -> None:
        self.trial = trial
        self.explain = explain
        self.is_interactive = sys.stdin.isatty()

    def run(self) -> None:
        if self.is_interactive:
            note("/help lists the commands, and Ctrl-D leaves.")
        if self.trial.calls is None and (names := list(self.trial.agent.calls)):
            note(f"Without --calls, {listing(names, 'and')} will only return placeholders.")
        self._show(self.trial.replies[0])
        logger, notes = logging.getLogger("budwood"), _Notes()
        logger.addHandler(notes)
        for line in filter(None, map(str.strip, self._lines())):
            if line in ("/quit", "/exit"):
                break
            try:
                self.take(line)
            except BrokenPipeError:
                raise  # nobody is reading any more
            except (BudwoodError, OSError) as error:
                say(str(error), colour="red", err=True)
        logger.removeHandler(notes)

    def take(self, line: str) -> None:
        match line.split(maxsplit=1):
            case ["/help" | "/"]:
                note(_HELP)
            case ["/why"]:
                self._explain(self.trial.replies[-1])
            case ["/undo"]:
                self._show(self.trial.undo())
            case ["/new"]:
                self._show(self.trial.begin())
            case ["/save", *rest]:
                self._save("".join(rest))
            case _ if line.startswith("/"):
                reply = self.trial.hear(line[1:])
                if (turn := reply.reason.turn).unknown and turn.invalid is None:
                    note(f"This bot does not know {', '.join(map(str, turn.unknown))}.")
                self._show(reply)
            case _:
                self._show(self.trial.say(line))

    def read(self) -> str:
        return input(PROMPT)

    def _lines(self) -> Iterator[str]:
        if not self.is_interactive:
            yield from (line.decode("utf-8-sig", errors="replace") for line in sys.stdin.buffer)
            return
        with suppress(ImportError):
            import readline  # noqa: F401 (importing it gives `input` editing and history)
        with suppress(EOFError, KeyboardInterrupt):
            while True:
                yield self.read()
        say()

    def _show(self, reply: Reply) -> None:
        say(f"bot> {reply.text}", colour="cyan")
        if reply.choices:
            say(f"     [{' | '.join(reply.choices)}]")
        if self.explain:
            self._explain(reply)
        if reply.ended and self.is_interactive:
            note("The conversation has ended. /new starts another.")

    def _explain(self, reply: Reply) -> None:
        heard = reply.reason.turn.hypotheses[:_HYPOTHESES_SHOWN] if reply.heard else []
        heard[1:] = [each for each in heard[1:] if each.score >= 0.005]
        slots = [f"{slot} = {quote(value)}" for slot, value in self.trial.chat.slots.items()]
        sections = {
            "heard": [f"{each.score:.2f} {', '.join(map(str, each.acts))}" for each in heard],
            "slots": [", ".join(slots)] if slots else [],
            "did": [", ".join(map(str, reply.actions)) or "nothing"],
            "because": reply.explanation.splitlines(),
        }
        for heading, lines in sections.items():
            for position, line in enumerate(lines):
                say(f"     {'' if position else heading:<8} {line}", colour="bright_black")

    def _save(self, arguments: str) -> None:
        if not arguments:
            say(self.trial.as_test())
            return
        stem, suffix, title = f"{arguments} ".partition(".dm ")
        path = Path(stem + suffix.strip()).expanduser()
        self.trial.save(path, title.strip().removeprefix('"').removesuffix('"'))
        note(f"Added a test to {path}.")


class _Notes(logging.Handler):
    """Says why a call failed, which the bot does not tell its users."""

    def emit(self, record: logging.LogRecord) -> None:
        cause = f": {record.exc_info[1]!r}" if record.exc_info else ""
        note(record.getMessage() + cause)


def note(text: str) -> None:
    say(text, colour="yellow", err=True)
