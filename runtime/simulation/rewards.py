"""What a dialogue earns."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Rewards:
    turn: float = -1.0
    success: float = 20.0
    failure: float = 0.0
    turn_limit: int = 25
    discount: float = 0.99  # for learners: a reported reward is never discounted


PYDIAL = Rewards()
WANG = Rewards(success=10.0, failure=-10.0, turn_limit=40, discount=0.9)
COMPANION = Rewards(success=30.0, turn_limit=20, discount=1.0)
PRESETS = {"pydial": PYDIAL, "wang": WANG, "companion": COMPANION}
