"""One user's conversation with an agent."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec import Raw

from budwood.compiler.program import ActionSpec
from budwood.dsl.errors import BudwoodError
from budwood.dsl.values import Value
from budwood.runtime.dialogue import snapshot
from budwood.runtime.dialogue.calls import Call, Outcome, call_function, in_thread
from budwood.runtime.dialogue.listening import check_hypotheses, check_text, listen
from budwood.runtime.dialogue.reply import Reason, Reply
from budwood.runtime.dialogue.response import Response
from budwood.runtime.dialogue.state import Request, State, Turn
from budwood.runtime.model.acts import Hypothesis
from budwood.runtime.model.encoding import Floats

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

    from budwood.runtime.dialogue.agent import Agent

T = TypeVar("T")

# Replaying this many turns rebuilds the network's memory well enough under another model.
RECENT_TURNS = 8

# Stands in for the network. It sees every turn, open or not, and gives an action and its source.
Chooser = Callable[[State, Turn], tuple[str | None, str]]


class Conversation:
    """Made by `Agent.start` or `Agent.resume`. Its turns are taken one at a time."""

    greeting: Reply  # the bot's opening; a resumed conversation has none

    def __init__(
        self,
        agent: "Agent",
        state: State,
        context: dict[str, Any],
        memory: Floats,
        recent: list[Raw],
    ) -> None:
        self.agent = agent
        self.state = state
        self.context = context
        self.chooser: Chooser | None = None
        # Runs just before the application is called. Store `dump()` there to survive a crash.
        self.before_call: Callable[[Conversation], None] | None = None
        self._memory = memory
        self._recent = recent
        # Where async calls run. `asay` sets it for the length of a turn.
        self.loop: AbstractEventLoop | None = None
        self._lock = threading.RLock()
        self._in_flight: snapshot.Snapshot | None = None  # while a call may be waiting for `loop`

    @property
    def slots(self) -> dict[str, Value]:
        """The best values of the known slots."""
        return dict(self.state.known)

    @property
    def turn(self) -> int:
        return self.state.turn

    def say(self, text: str) -> Reply:
        """Answer the user's words."""
        return self._alone(partial(self._answer_words, check_text(text)))

    def hear(self, heard: str | Sequence[Hypothesis]) -> Reply:
        """Answer acts: in the notation of rules, or as scored hypotheses."""
        return self._alone(partial(self._answer, check_hypotheses(heard), None))

    async def asay(self, text: str) -> Reply:
        """`say`, without blocking the event loop on a call or a live search."""
        return await self._off_loop(partial(self.say, text))

    async def ahear(self, heard: str | Sequence[Hypothesis]) -> Reply:
        return await self._off_loop(partial(self.hear, heard))

    def recover(self) -> Reply | None:
        """Finish the turn, if any, that was stored in `before_call`, under the same key.

        The next turn does this by itself.
        """
        return self._alone(lambda: None if self.state.calling is None else self._finish_call())

    def dump(self) -> str:
        """The conversation as JSON text, for `Agent.resume` under this model or another.

        While `asay` is waiting for a call, this is the conversation just before that call.
        """
        if waiting := self._acquire():
            return snapshot.encode(waiting)
        try:
            return snapshot.encode(self._snapshot(self.state))
        finally:
            self._lock.release()

    def greet(self) -> None:
        response = self.agent.engine.open(self.state, caller=self._call, speak=True)
        self.greeting = self._reply(response, "rule")

    def _snapshot(self, state: State) -> snapshot.Snapshot:
        agent, memory = self.agent, self._memory.astype("<f4", copy=False).tobytes()
        return snapshot.Snapshot(
            snapshot.FORMAT,
            agent.model.id,
            state,
            memory,
            self._recent,
            self.context,
            agent.renaming,
        )

    def _acquire(self) -> snapshot.Snapshot | None:
        """Take the lock, unless its holder is in a call: that may need this thread's event loop."""
        while not self._lock.acquire(timeout=0.002):
            if waiting := self._in_flight:
                return waiting
        return None

    def _alone(self, take_turn: Callable[[], T]) -> T:
        if self._acquire():
            raise BudwoodError("the last turn is still waiting for its call: await `asay` instead")
        try:
            return take_turn()
        finally:
            self._lock.release()

    def _answer_words(self, text: str) -> Reply:
        agent = self.agent
        heard = listen(agent.parser, agent.engine.program, self.state.question, text, agent.clock())
        return self._answer(heard, text)

    def _answer(self, heard: list[Hypothesis], said: str | None) -> Reply:
        engine, network, state = self.agent.engine, self.agent.model.network, self.state
        if state.calling is not None:
            return self._answer_after_crash(heard, said)
        turn = engine.observe(state, heard)
        scores, self._memory = network.step(network.encoding.vector(turn.features), self._memory)
        self._recent = [*self._recent[1 - RECENT_TURNS :], snapshot.pack_features(turn.features)]
        if self.chooser is not None:
            choice, source = self.chooser(state, turn)
        if self.chooser is None or choice not in turn.allowed:
            choice, source = network.encoding.choose(scores, turn.allowed), "network"
        if not turn.is_open:
            choice, source = None, "rule"
        response = engine.respond(state, turn, choice, caller=self._call, speak=True)
        return self._reply(response, source, choice, scores, said, heard)

    def _answer_after_crash(self, heard: list[Hypothesis], said: str | None) -> Reply:
        """The interrupted call is finished first. The same acts again are only a retry."""
        engine, retried = self.agent.engine, Turn()
        engine.vocabulary.hear(self.state, heard, retried)
        is_retry = retried.heard == self.state.streaks.keys()
        first = self._finish_call()
        if is_retry:
            return replace(first, said=said, heard=heard)
        then = self._answer(heard, said)
        text = engine.voice.join([first.text, then.text])
        return replace(then, text=text, actions=first.actions + then.actions, result=first.result)

    def _finish_call(self) -> Reply:
        return self._reply(self.agent.engine.finish_call(self.state, self._call), "rule")

    def _reply(
        self,
        response: Response,
        source: str,
        choice: str | None = None,
        scores: Floats | None = None,
        said: str | None = None,
        heard: list[Hypothesis] | None = None,
    ) -> Reply:
        model, voice, offered = self.agent.model, self.agent.engine.voice, self.state.offered
        entities = model.program.entities
        return Reply(
            voice.join(response.sentences),
            response.actions,
            voice.choices(self.state),
            response.ended,
            Reason(model, response.turn, source, choice, scores, tuple(response.errors)),
            said,
            heard,
            offered[entities.key] if offered and entities else None,
            response.result,
        )

    def _call(self, action: ActionSpec, request: Request) -> Outcome:
        function = self.agent.calls.get(action.calls or "")
        if function is None:
            return Outcome("failed", reason="the agent was loaded without `calls`")
        if self.before_call is not None:
            self.before_call(self)
        call = Call(action.name, dict(request.slots), request.key, self.context)
        timeout, loop = self.agent.timeout, self.loop
        self._in_flight = self._snapshot(self.state.copy()) if loop else None
        try:
            return call_function(function, call, action.returns, timeout=timeout, loop=loop)
        finally:
            self._in_flight = None

    async def _off_loop(self, take_turn: Callable[[], Reply]) -> Reply:
        if not self.agent.may_block and self.chooser is None:
            return take_turn()
        import asyncio

        loop = asyncio.get_running_loop()

        def take_turn_for_loop() -> Reply:
            with self._lock:
                outer, self.loop = self.loop, loop
                try:
                    return take_turn()
                finally:
                    self.loop = outer

        return await asyncio.wrap_future(in_thread(take_turn_for_loop))
