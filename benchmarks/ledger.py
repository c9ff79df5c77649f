"""An application for the restaurant example that writes down every call, in its working folder."""

import json
import time
from pathlib import Path

from budwood.runtime.dialogue.calls import Call

# The turns that lead to a booking's read-back. An `affirm` then makes the call.
BEFORE_BOOKING = (
    'inform(name = "Two Olives")',
    "book_table",
    "inform(people = 4)",
    'inform(time = "19:30")',
)


def reserve(call: Call) -> dict[str, str]:
    """Takes the context's `seconds`, and longer while a file named by its `until_gone` exists."""
    with Path("ledger.jsonl").open("a", encoding="utf-8") as ledger:
        ledger.write(json.dumps({"key": call.key, **call.context}) + "\n")
    time.sleep(call.context.get("seconds", 0))
    while "until_gone" in call.context and Path(call.context["until_gone"]).exists():
        time.sleep(0.02)
    return {"reference": call.key}


def read_ledger(folder: Path) -> list[dict[str, str]]:
    path = folder / "ledger.jsonl"
    return list(map(json.loads, path.read_bytes().splitlines())) if path.exists() else []
