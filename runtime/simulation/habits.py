"""How users differ from each other. Each dialogue draws its user's rates afresh."""

from collections.abc import Mapping
from random import Random
from typing import NamedTuple


class Habits(NamedTuple):
    """All but `patience` are probabilities."""

    greets: float
    volunteers: float  # adds one more constraint, detail or question to a turn
    explains: float  # says what would be right, rather than only "no" or "anything else?"
    overlooks: float  # misses a mistake in what the bot says
    checks: float  # asks about a constraint that an offer does not mention
    changes: float  # changes a constraint after the first good offer
    browses: float  # asks for an alternative to a good offer
    interrupts: float  # puts a side question instead of going on
    strays: float  # says something beside the point
    patience: float  # the annoyance at which the user hangs up


Profile = Mapping[str, tuple[float, float]]  # the range of each habit

ORDINARY: Profile = {
    "greets": (0.0, 0.5),
    "volunteers": (0.2, 0.8),
    "explains": (0.4, 1.0),
    "overlooks": (0.0, 0.15),
    "checks": (0.5, 1.0),
    "changes": (0.1, 0.4),
    "browses": (0.0, 0.4),
    "interrupts": (0.0, 0.3),
    "strays": (0.0, 0.06),
    "patience": (3.0, 6.0),
}
TERSE: Profile = {**ORDINARY, "greets": (0, 0.1), "volunteers": (0, 0.1), "explains": (0.1, 0.6)}
CHATTY: Profile = {**ORDINARY, "greets": (0.5, 1), "volunteers": (0.7, 1), "strays": (0.05, 0.15)}
PROFILES = {"ordinary": ORDINARY, "terse": TERSE, "chatty": CHATTY}


def draw_habits(profile: Profile, rng: Random) -> Habits:
    return Habits(*[rng.uniform(*profile[habit]) for habit in Habits._fields])
