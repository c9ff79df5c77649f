"""What the help desk bot calls. A real one would talk to a ticketing system."""

from budwood.runtime import Call, Refused

STATUS = {1001: "waiting for a spare part"}
OPENED: dict[str, int] = {}


def open_ticket(call: Call) -> dict[str, int]:
    # A repeated attempt has the same key, and must not open a second ticket.
    if call.key not in OPENED:
        number = OPENED[call.key] = max(STATUS) + 1
        STATUS[number] = "with an engineer" if call.slots["urgent"] else "in the queue"
    return {"number": OPENED[call.key]}


def look_up(call: Call) -> dict[str, str]:
    number = call.slots["ticket"]
    if number not in STATUS:
        raise Refused(f"There is no ticket {number}.", slot="ticket")
    return {"status": STATUS[number]}
