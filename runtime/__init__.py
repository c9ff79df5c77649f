"""Program and weights to behaviour. These are the names that an application needs."""

import logging

from budwood.dsl.errors import BudwoodError
from budwood.runtime.dialogue.agent import Agent
from budwood.runtime.dialogue.calls import Call, Refused
from budwood.runtime.dialogue.conversation import Conversation
from budwood.runtime.dialogue.reply import Reply
from budwood.runtime.model.acts import Act, Action, Hypothesis

__all__ = [
    "Act",
    "Action",
    "Agent",
    "BudwoodError",
    "Call",
    "Conversation",
    "Hypothesis",
    "Refused",
    "Reply",
]

logging.getLogger("budwood").addHandler(logging.NullHandler())
