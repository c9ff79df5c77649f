"""A model, ready to talk."""

import os
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from functools import cached_property
from inspect import iscoroutinefunction
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from budwood.compiler.program import Program
from budwood.compiler.renaming import Renaming
from budwood.compiler.table import table_from_rows
from budwood.dsl.errors import BudwoodError
from budwood.runtime.dialogue import snapshot
from budwood.runtime.dialogue.calls import Call, Function
from budwood.runtime.dialogue.conversation import Conversation
from budwood.runtime.dialogue.engine import Engine
from budwood.runtime.dialogue.listening import check_text
from budwood.runtime.dialogue.search import Search
from budwood.runtime.dialogue.state import State
from budwood.runtime.language.parser import Parser
from budwood.runtime.model.acts import Hypothesis
from budwood.runtime.model.bud import load_model
from budwood.runtime.model.encoding import Floats
from budwood.runtime.model.model import Model

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

Rows = Iterable[Mapping[str, object]]


class Agent:
    """Holds no conversation's state: share it between threads."""

    def __init__(
        self,
        model: Model,
        *,
        calls: Mapping[str, Function] | None = None,
        entities: Rows | Search | None = None,
        clock: Callable[[], datetime] = datetime.now,
        timeout: float | None = None,
    ) -> None:
        program = model.program
        if calls is not None:
            _check_calls(program, calls)
        self.model = model
        self.calls = dict(calls or {})
        self.clock = clock
        self.timeout = timeout
        self.table = model.table
        if entities is not None:
            if program.entities is None:
                raise BudwoodError("`entities` was given, but this bot has no table")
            if iscoroutinefunction(entities):
                raise BudwoodError("`entities` cannot be async; `asay` runs it off the event loop")
            if not callable(entities):
                self.table = table_from_rows(entities, program.entities, program.slots)
        self.engine = Engine(program, self.table, entities if callable(entities) else None)
        self.may_block = bool(self.calls) or self.engine.is_live
        renaming = Renaming.into(program)
        self.renaming = renaming if renaming != Renaming({}, {}, {}) else None
        self._kin = model.grafted_from()

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        *,
        calls: Mapping[str, Function] | None = None,
        entities: Rows | Search | None = None,
        clock: Callable[[], datetime] = datetime.now,
        timeout: float | None = None,
    ) -> "Agent":
        """Open a .bud file.

        `calls` holds a function for each name that the bot `calls`; without it, every call fails.
        `entities` is fresh rows, or a function from constraints to rows. `clock` says what
        "tomorrow" is relative to. With a `timeout`, in seconds, calls run on a thread of their own.
        """
        model = load_model(Path(path))
        return cls(model, calls=calls, entities=entities, clock=clock, timeout=timeout)

    @cached_property
    def parser(self) -> Parser:
        return Parser(self.model.language, self.model.program, self.table)

    def understand(self, text: str) -> list[Hypothesis]:
        """The readings of a sentence on its own, best first."""
        return self.parser.parse(check_text(text), now=self.clock())

    def start(
        self,
        *,
        context: Mapping[str, Any] | None = None,
        before_call: Callable[[Conversation], None] | None = None,
        loop: "AbstractEventLoop | None" = None,
    ) -> Conversation:
        """Open a conversation. `context` is handed to each of its calls.

        The other two set the conversation's attributes in time for a call in its opening.
        """
        state = State(id=os.urandom(12).hex())
        chat = Conversation(self, state, dict(context or {}), self.model.network.blank(), [])
        chat.before_call, chat.loop = before_call, loop
        chat.greet()
        return chat

    def resume(self, dump: str | bytes) -> Conversation:
        """Go on with a dumped conversation, which may have begun under another model."""
        stored = snapshot.decode(dump)
        if stored.model != self.model.id:
            snapshot.carry_over(stored, self.engine)
        return Conversation(self, stored.state, stored.context, self._memory(stored), stored.recent)

    def _memory(self, stored: snapshot.Snapshot) -> Floats:
        network = self.model.network
        memory = network.blank()
        size, spare = divmod(len(stored.memory), 4)
        if stored.model in self._kin and size <= len(memory) and not spare:
            memory[:size] = np.frombuffer(stored.memory, "<f4")
            return memory
        for features in map(snapshot.unpack_features, stored.recent):
            _, memory = network.step(network.encoding.vector(features), memory)
        return memory


def placeholder_calls(program: Program) -> dict[str, Function]:
    """Functions that only return placeholders, for trying a bot without its application."""

    def placeholders(call: Call) -> dict[str, str]:
        return {name: f"<{name}>" for name in program.actions[call.action].returns}

    return {action.calls: placeholders for action in program.actions.values() if action.calls}


def _check_calls(program: Program, calls: Mapping[str, Function]) -> None:
    needed = dict.fromkeys(action.calls for action in program.actions.values() if action.calls)
    if missing := [name for name in needed if not callable(calls.get(name))]:
        raise BudwoodError(f"`calls` has no function for {', '.join(missing)}")
