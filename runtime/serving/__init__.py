"""Stored conversations, the HTTP server and the console.

The routes are in `routes` and `app`, which need the `serve` extra; what is named here does not.
"""

from budwood.runtime.serving.messages import Answer, Feedback, Message
from budwood.runtime.serving.service import Service, UnknownConversation
from budwood.runtime.serving.stores import Store, StoreDown, open_store

__all__ = [
    "Answer", "Feedback", "Message", "Service", "Store", "StoreDown", "UnknownConversation",
    "open_store",
]  # fmt: skip
