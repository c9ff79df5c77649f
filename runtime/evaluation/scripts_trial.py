"""An author's own conversation with a bot: it can be taken back, and kept as a `test` block."""

from collections.abc import Callable, Mapping
from pathlib import Path

from budwood.dsl.errors import BudwoodError, InputError
from budwood.dsl.strings import quote_string
from budwood.runtime.dialogue.calls import Function
from budwood.runtime.dialogue.reply import Reply
from budwood.runtime.evaluation.scripts import trial_agent
from budwood.runtime.model.files import write_whole
from budwood.runtime.model.model import Model


class Trial:
    def __init__(self, model: Model, calls: Mapping[str, Function] | None = None) -> None:
        self.calls = calls
        self.agent = trial_agent(model, calls)
        self.begin()

    def begin(self) -> Reply:
        self.chat = self.agent.start()
        self.replies = [self.chat.greeting]
        self._before: list[str] = []  # the conversation as it was before each of the user's turns
        return self.chat.greeting

    def say(self, text: str) -> Reply:
        return self._take(self.chat.say, text)

    def hear(self, acts: str) -> Reply:
        return self._take(self.chat.hear, acts)

    def undo(self) -> Reply:
        """Take back the last turn, and return the reply that came before it."""
        if not self._before:
            raise BudwoodError("there is no turn to take back")
        earlier = self.agent.resume(self._before[-1])
        # The next call would carry that call's key, and be taken for a repeat of it.
        if self.calls is not None and earlier.state.calls != self.chat.state.calls:
            raise BudwoodError("that turn called the application, so it cannot be taken back")
        self.chat = earlier
        del self._before[-1], self.replies[-1]
        return self.replies[-1]

    def go_on_with(self, model: Model) -> None:
        agent = trial_agent(model, self.calls)
        self.agent, self.chat = agent, agent.resume(self.chat.dump())

    def as_test(self, title: str = "") -> str:
        """A `test` block which asserts that the bot takes these actions again."""
        if not self._before:
            raise BudwoodError("there is nothing to save yet: say something first")
        lines = [f"test {quote_string(title or _said(self.replies[1]))}"]
        for reply in self.replies[1:]:
            lines.append(f"user {_said(reply) if reply.said is None else quote_string(reply.said)}")
            if reply.actions:
                lines.append(f"system {', '.join(map(str, reply.actions))}")
        return "\n    ".join(lines) + "\n"

    def save(self, path: Path, title: str = "") -> None:
        """Add the conversation to the end of a .dm file, which need not exist."""
        if path.suffix != ".dm":
            raise InputError(path, "a test is saved in a .dm file")
        before = path.read_bytes() if path.exists() else b""
        gap = "" if not before else "\n" if before.endswith(b"\n") else "\n\n"
        added = (gap + self.as_test(title)).replace("\n", "\r\n" if b"\r\n" in before else "\n")
        with write_whole(path) as file:
            file.write(before + added.encode())

    def _take(self, answer: Callable[[str], Reply], line: str) -> Reply:
        before = self.chat.dump()
        self.replies.append(answer(line))
        self._before.append(before)
        return self.replies[-1]


def _said(reply: Reply) -> str:
    """The user's words or acts. A test may name only what the bot declares."""
    if reply.said is not None:
        return reply.said
    turn = reply.reason.turn
    refused = [act for act in turn.unknown if act.intent == "inform" and act.slot == turn.invalid]
    return ", ".join(map(str, [*turn.acts, *(refused if turn.invalid else ())]))
