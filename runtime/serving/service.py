"""A model and its stored conversations: all that the server does, without HTTP."""

import logging
import random
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

import msgspec
from msgspec.structs import replace

from budwood.dsl.errors import BudwoodError
from budwood.runtime.dialogue.agent import Agent, Rows
from budwood.runtime.dialogue.calls import Function
from budwood.runtime.dialogue.reply import Reply
from budwood.runtime.dialogue.search import Search
from budwood.runtime.model.files import StrPath
from budwood.runtime.model.logs import LogTurn
from budwood.runtime.serving.log_file import LogFile
from budwood.runtime.serving.messages import (
    Answer,
    Feedback,
    Message,
    Standing,
    beliefs_of,
    check_id,
)
from budwood.runtime.serving.metrics import Metrics
from budwood.runtime.serving.model_file import ModelFile
from budwood.runtime.serving.records import Leased, Record, Visit
from budwood.runtime.serving.stores import Conflict, Store, StoreDown
from budwood.runtime.serving.turns import OPENING, Exchange, check_message, resume
from budwood.runtime.serving.waiting import Lanes, about_to_wait

if TYPE_CHECKING:
    from budwood.runtime.serving.learning import Learning

CALL_TIMEOUT = 10.0
_CHORE_SECONDS = 0.25
_SWEEP_SECONDS = 5.0
_PATIENCE_SECONDS = 5.0  # with a store that takes no writes

T = TypeVar("T")
_log = logging.getLogger(__name__)
_ANSWER = msgspec.json.Decoder(Answer)


class UnknownConversation(BudwoodError):
    """It never began, has expired or was deleted."""


class Service:
    """Share it between threads. Any number of them, in any processes, can share one store.

    Until it is closed, it follows the model's file, clears expired conversations and trains.
    """

    def __init__(
        self,
        model: StrPath,
        store: Store,
        *,
        calls: Mapping[str, Function] | None = None,
        entities: Rows | Search | None = None,
        timeout: float = CALL_TIMEOUT,
        log: StrPath | None = None,
        learning: "Learning | None" = None,
    ) -> None:
        rows = entities if entities is None or callable(entities) else list(entities)

        def load(path: Path) -> Agent:
            agent = Agent.load(path, calls=calls, entities=rows, timeout=timeout)
            agent.understand("hello")  # builds the parser, so that no user waits for it
            _warn_of_missing_calls(agent)
            _log.info("Loaded model %s from %s", agent.model.id, path)
            return agent

        self.store = store
        self.model_file = ModelFile(Path(model).absolute(), load)
        self.lanes = Lanes()
        self.metrics = Metrics()
        self.metrics.refused.set_function(lambda: self.model_file.refusal is not None)
        self._log_file = None if log is None else LogFile(log)
        self.learning = learning
        if learning:
            learning.follow(self.agent.model)
        self._closed = threading.Event()
        self._chores = [
            self._repeat(self.model_file.reload, _CHORE_SECONDS),
            self._repeat(self._sweep, min(store.ttl, _SWEEP_SECONDS)),
        ]
        if learning:
            training = self._repeat(lambda: learning.train(self.agent.model), _CHORE_SECONDS)
            self._chores.append(training)

    @property
    def agent(self) -> Agent:
        return self.model_file.current

    def open(
        self, conversation: str, context: Mapping[str, Any] | None = None, *, explain: bool = False
    ) -> Answer:
        """Begin a conversation, and return the bot's greeting. A first turn also begins one."""
        return self._exchange(conversation, OPENING, explain, lambda it: it.open(context or {}))

    def turn(self, conversation: str, message: Message, *, explain: bool = False) -> Answer:
        """Answer a user. The turn is stored before this returns."""
        message = check_message(message)
        return self._exchange(conversation, message, explain, lambda it: it.answer(message))

    def standing(self, conversation: str) -> Standing:
        record = self._attempt(conversation, lambda visit: _found(visit.read()))
        state = resume(self.agent, record).state
        return Standing(state.turn, state.known, beliefs_of(state), state.pending, record.model)

    def forget(self, conversation: str) -> None:
        self._attempt(conversation, Visit.delete)
        if self.learning:
            self.learning.finish(conversation, None)

    def feedback(self, conversation: str, feedback: Feedback) -> None:
        """Note how a conversation went. The same again, with no turn between, is a retry."""

        def note(visit: Visit) -> str | None:
            record = _found(visit.read_to_write())
            if record.feedback == feedback:
                return None
            visit.save(replace(record, feedback=feedback))
            return record.model

        if model := self._attempt(conversation, note):
            success, rating = feedback.success, feedback.rating
            self.metrics.feedback.labels(model, str(success).lower()).inc()
            if rating is not None:
                self.metrics.ratings.labels(model).observe(rating)
            self._write(LogTurn(conversation, success=success, rating=rating, model=model))
            if self.learning:
                self.learning.finish(conversation, success)

    def check_store(self) -> None:
        """Raise StoreDown unless the store answers."""
        self._attempt("health check", lambda visit: None)

    def close(self) -> None:
        """Stop the work in the background. The store is left to whoever opened it."""
        self._closed.set()
        for chore in self._chores:
            chore.join()
        if self.learning:
            self.learning.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _exchange(
        self, conversation: str, message: Message, explain: bool, act: Callable[[Exchange], Answer]
    ) -> Answer:
        def exchange(visit: Visit) -> Answer:
            if visit.answer is not None:
                return _ANSWER.decode(visit.answer)
            agent, on_saved = self.agent, partial(self._report, conversation)
            learning = self.learning
            lesson = learning.lesson(agent.model, conversation, message.text) if learning else None
            answer = act(
                Exchange(agent, visit, on_saved, lesson.choose if lesson else None, explain)
            )
            if lesson:
                lesson.keep()
            return answer

        turn_id = None if message.turn_id is None else str(message.turn_id)
        return self._attempt(conversation, exchange, turn_id)

    def _attempt(
        self, conversation: str, act: Callable[[Visit], T], turn_id: str | None = None
    ) -> T:
        """Act on the stored conversation, again and again until no other writer gets in the way."""
        check_id("conversation's id", conversation)
        pause, stuck_since = 0.001, time.monotonic()
        while True:
            try:
                with Visit(self.store, conversation, turn_id) as visit:
                    return act(visit)
            except Leased:
                stuck_since = time.monotonic()  # a call ends by itself, or times out
            except Conflict as error:
                if time.monotonic() > stuck_since + _PATIENCE_SECONDS and pause > 0.01:
                    raise StoreDown("it stays locked by another writer") from error
            about_to_wait()
            time.sleep(random.uniform(0, pause))
            pause = min(2 * pause, 0.05)

    def _report(self, conversation: str, reply: Reply) -> None:
        if reply.said is not None or reply.heard is not None:
            self.metrics.turns.labels(reply.reason.model.id, reply.reason.source).inc()
        if reply.reason.errors:
            self.metrics.failed_calls.inc(len(reply.reason.errors))
        if self._log_file:
            self._write(reply.to_log(conversation))
        if self.learning:
            self.learning.overhear(conversation, reply)

    def _write(self, line: LogTurn) -> None:
        if self._log_file and not self._log_file.write(line):
            self.metrics.lost_lines.inc()

    def _sweep(self) -> None:
        with suppress(StoreDown, Conflict):
            while self.store.sweep() and not self._closed.wait(0.005):
                pass

    def _repeat(self, chore: Callable[[], None], seconds: float) -> threading.Thread:
        def run() -> None:
            while not self._closed.wait(seconds):
                try:
                    chore()
                except Exception:
                    _log.exception("A background task failed, and will be tried again")

        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        return thread


def _found(record: Record | None) -> Record:
    if record is None:
        raise UnknownConversation("there is no such conversation; it may have expired")
    return record


def _warn_of_missing_calls(agent: Agent) -> None:
    needed = {action.calls for action in agent.model.program.actions.values() if action.calls}
    if missing := sorted(needed - agent.calls.keys()):
        _log.warning("No `calls` were given, so every call of %s will fail", ", ".join(missing))
