"""The error model: from what a user meant to the scored hypotheses that a bot receives."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from budwood.compiler.program import NULL
from budwood.dsl.errors import BudwoodError
from budwood.runtime.model.acts import Act, Hypothesis
from budwood.runtime.simulation.world import World

# The shares of errors by kind, cumulated. A deployed telephone system's were mostly omissions.
_OMISSION, _WRONG_VALUE, _WRONG_SLOT = 0.4, 0.7, 0.8
_TRUTH_IS_LISTED = 0.7
_LENGTHS = (1, 2, 2, 2, 3)
_CONCENTRATION = 10.0
_LEAST_TOP_SCORE = 0.35


@dataclass(frozen=True, slots=True)
class Noise:
    """With a `rate` of 0 there is one hypothesis, and it scores 1."""

    rate: float = 0.0  # the share of turns whose best hypothesis is wrong
    right_score: float = 0.87  # the mean of the best score when it is right
    wrong_score: float = 0.76

    def __post_init__(self) -> None:
        if not 0 <= self.rate <= 1:
            raise BudwoodError(f"an error rate is from 0 to 1, and this one is {self.rate}")

    def garble(self, acts: Sequence[Act], world: World, rng: Random) -> list[Hypothesis]:
        if not self.rate:
            return [Hypothesis(acts)]
        is_wrong = rng.random() < self.rate
        readings = [mistake(acts, world, rng) if is_wrong else acts]
        for _ in range(rng.choice(_LENGTHS) - 1):
            tells = is_wrong and rng.random() < _TRUTH_IS_LISTED and acts not in readings
            reading = acts if tells else mistake(acts, world, rng)
            if reading not in readings:
                readings.append(reading)
        mean = self.wrong_score if is_wrong else self.right_score
        score = rng.betavariate(mean * _CONCENTRATION, (1 - mean) * _CONCENTRATION)
        score, left, hypotheses = max(score, _LEAST_TOP_SCORE), 1.0, []
        for reading in readings:
            hypotheses.append(Hypothesis(reading, score))
            left -= score
            score = min(0.95 * score, left * (0.6 + 0.4 * rng.random()))
        return hypotheses


def mistake(acts: Sequence[Act], world: World, rng: Random) -> list[Act]:
    """The same turn with one act left out, or wrong in its value, its slot or its intent."""
    at, kind = int(rng.random() * len(acts)), rng.random()
    act, wrong = acts[at], None
    if kind < _OMISSION and act.intent != NULL:
        pass
    elif kind < _WRONG_VALUE and act.slot is not None and act.value is not None:
        wrong = Act(act.intent, act.slot, world.other_value(act.slot, act.value, rng))
    elif kind < _WRONG_SLOT and act.slot is not None:
        wrong = random_act(act.intent, world, rng)
    elif world.intent_names:
        wrong = random_act(rng.choice(world.intent_names), world, rng)
    kept = [*acts[:at], *acts[at + 1 :]]
    if wrong is not None and wrong not in acts:
        kept.insert(at, wrong)
    return kept or [Act(NULL)]


def random_act(intent: str, world: World, rng: Random) -> Act:
    if intent in ("inform", "deny") and world.given:
        slot = rng.choice(world.given)
    elif intent in ("request", "confirm") and world.requestable:
        slot = rng.choice(world.requestable)
    else:
        return Act(intent)
    return Act(intent, slot, None if intent == "request" else rng.choice(world.values[slot]))
