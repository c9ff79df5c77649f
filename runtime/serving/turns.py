"""Taking one turn of a stored conversation, and finishing one that a crash left in its call."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import msgspec

from budwood.dsl.errors import BudwoodError
from budwood.runtime.dialogue.agent import Agent
from budwood.runtime.dialogue.conversation import Chooser, Conversation
from budwood.runtime.dialogue.listening import check_hypotheses, check_text
from budwood.runtime.dialogue.reply import Reply
from budwood.runtime.serving.messages import Answer, Message, answer_of, check_id
from budwood.runtime.serving.records import FORMAT, Record, Unreadable, Visit
from budwood.runtime.serving.stores import Receipt
from budwood.runtime.serving.waiting import about_to_read, about_to_wait, home_loop

# Clients' turn ids are never empty, so the opening can have a receipt like any other turn.
OPENING = Message(turn_id="")
# Ten for each hypothesis. A megabyte of acts would keep everyone else waiting.
_MOST_ACTS = 1_000
_DEEPEST_CONTEXT = 64


class AlreadyOpen(BudwoodError):
    """A conversation that has turns cannot be given an opening."""


@dataclass
class Exchange:
    """One attempt at a turn. Any step may raise Conflict, and then a new attempt starts afresh."""

    agent: Agent
    visit: Visit
    on_saved: Callable[[Reply], None]  # hears of each reply once it is stored, in order
    chooser: Chooser | None = None
    explain: bool = False
    _unsaved: Reply | None = None

    def open(self, context: Mapping[str, Any]) -> Answer:
        _check_depth(context)
        record = self.visit.read_to_write()
        if record is None:
            chat = self._start(context)
            return self._save(chat, OPENING, chat.greeting)
        if record.calling == OPENING:
            chat = resume(self.agent, record)
            if reply := self._recover(chat, OPENING):
                return self._save(chat, OPENING, reply)
        raise AlreadyOpen("the conversation has already begun")

    def answer(self, message: Message) -> Answer:
        about_to_read(message.text or "")
        if self.agent.engine.is_live:
            about_to_wait()
        record, unheard = self.visit.read_to_write(), None
        if record is None:
            chat = self._start({})
            self._unsaved = chat.greeting
        else:
            chat = resume(self.agent, record)
            if record.calling and (unheard := self._recover(chat, record.calling)):
                answer = self._save(chat, record.calling, unheard)
                if _is_retry(message, record.calling):
                    return answer
        chat.before_call, chat.chooser = partial(self._lease, message), self.chooser
        if message.user is None:
            reply = chat.say(message.text or "")
        else:
            reply = replace(chat.hear(message.user), said=message.text)
        return self._save(chat, message, reply, unheard)

    def _start(self, context: Mapping[str, Any]) -> Conversation:
        lease = partial(self._lease, OPENING)
        return self.agent.start(context=context, before_call=lease, loop=home_loop.get())

    def _recover(self, chat: Conversation, interrupted: Message) -> Reply | None:
        chat.before_call = partial(self._lease, interrupted)
        if (reply := chat.recover()) is None:
            return None
        heard = None if interrupted.user is None else check_hypotheses(interrupted.user)
        return replace(reply, said=interrupted.text, heard=heard)

    def _lease(self, message: Message, chat: Conversation) -> None:
        self.visit.lease(self._record(chat, message))
        self._announce_opening()

    def _save(
        self, chat: Conversation, message: Message, reply: Reply, unheard: Reply | None = None
    ) -> Answer:
        told = reply
        if unheard is not None:  # the user never learned how the interrupted turn ended
            text = self.agent.engine.voice.join([unheard.text, reply.text])
            told = replace(reply, text=text, actions=unheard.actions + reply.actions)
        answer, receipt = answer_of(chat, told, explain=self.explain), None
        if message.turn_id is not None:
            receipt = Receipt(str(message.turn_id), msgspec.json.encode(answer))
        self.visit.save(self._record(chat, None), receipt)
        self._announce_opening()
        self.on_saved(reply)
        return answer

    def _record(self, chat: Conversation, calling: Message | None) -> Record:
        return Record(FORMAT, self.agent.model.id, msgspec.Raw(chat.dump()), calling)

    def _announce_opening(self) -> None:
        if self._unsaved is not None:
            self.on_saved(self._unsaved)
            self._unsaved = None


def resume(agent: Agent, record: Record) -> Conversation:
    try:
        chat = agent.resume(bytes(record.chat))
    except BudwoodError as error:
        raise Unreadable(str(error)) from error
    chat.loop = home_loop.get()
    return chat


def check_message(message: Message) -> Message:
    """Refuse a bad turn before anything is loaded, called or stored for it."""
    if message.text is None and message.user is None:
        raise BudwoodError("a turn needs `text` or `user`")
    heard = message.user if isinstance(message.user, list) else []
    if (acts := sum(len(hypothesis.acts) for hypothesis in heard)) > _MOST_ACTS:
        raise BudwoodError(f"the turn has {acts:,} acts; the limit is {_MOST_ACTS:,}")
    return Message(
        None if message.text is None else check_text(message.text),
        None if message.user is None else check_hypotheses(message.user),
        None if message.turn_id is None else check_id("turn_id", str(message.turn_id)),
    )


def _check_depth(value: object, depth: int = 0) -> None:
    if depth > _DEEPEST_CONTEXT:
        raise BudwoodError(f"the context is nested deeper than the limit of {_DEEPEST_CONTEXT}")
    if isinstance(value, Mapping | list):
        for inner in value.values() if isinstance(value, Mapping) else value:
            _check_depth(inner, depth + 1)


def _is_retry(message: Message, interrupted: Message) -> bool:
    if message.turn_id is None:
        return message == interrupted
    return message.turn_id == interrupted.turn_id
