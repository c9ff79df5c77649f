"""What the bot calls. Try it with `budwood chat bot.bud --calls app`."""

from budwood.runtime import Call, Refused


def book_room(call: Call) -> dict[str, str]:
    if call.slots["nights"] not in range(1, 15):
        raise Refused("We take bookings for 1 to 14 nights.", slot="nights")
    # Store the booking under call.key: a repeated attempt at one booking has the same key.
    return {"reference": call.key[-8:].upper()}
