"""How a bot does with simulated users."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

from budwood.compiler.bot import Bot
from budwood.compiler.layout import why_enforced_only
from budwood.compiler.program import Rule
from budwood.dsl.errors import BudwoodError
from budwood.runtime.dialogue.offers import put_on_offer
from budwood.runtime.dialogue.state import State, Turn
from budwood.runtime.evaluation.decisions import Satisfaction
from budwood.runtime.model.model import Model
from budwood.runtime.model.progress import Progress, no_progress
from budwood.runtime.simulation.dialogue import Dialogue
from budwood.runtime.simulation.habits import ORDINARY, Profile
from budwood.runtime.simulation.rewards import PYDIAL, Rewards
from budwood.runtime.simulation.runner import Policy, greedy, run
from budwood.runtime.simulation.simulator import DEFAULT_ERROR_RATE, Simulator, dialogue_seeds

Interval = tuple[float, float]

_Z = 1.96  # for 95% confidence


@dataclass(frozen=True)
class UsersReport:
    """Means for a dialogue, with 95% confidence intervals."""

    dialogues: int
    success: float
    turns: float
    reward: float
    satisfaction: float | None  # None if no rule that it covers fired
    success_interval: Interval
    turns_interval: Interval
    reward_interval: Interval
    satisfaction_interval: Interval | None
    rule_turns: int  # over which satisfaction was measured
    hang_ups: float  # the share of users who gave up


def evaluate_users(
    model: Model,
    user: Bot | None = None,
    *,
    dialogues: int = 1000,
    error_rate: float = DEFAULT_ERROR_RATE,
    rewards: Rewards = PYDIAL,
    profile: Profile = ORDINARY,
    words: bool = False,
    seed: int = 0,
    progress: Progress = no_progress,
) -> UsersReport:
    """`satisfaction` covers the binding rules of `user`, or else those last learned."""
    simulator = Simulator(
        model, user, error_rate=error_rate, profiles=[profile], rewards=rewards, words=words
    )
    if user is None:
        rules = model.lineage[-1].rules if model.lineage else ()
    else:
        program = user.program
        rules = tuple(r.text for r in program.rules if why_enforced_only(r, program) is None)
    return measure(
        simulator, greedy(model.network), dialogue_seeds(seed, dialogues), rules, progress
    )


def measure(
    simulator: Simulator,
    policy: Policy,
    seeds: Sequence[int],
    rules: Collection[str] = (),
    progress: Progress = no_progress,
) -> UsersReport:
    """Play any policy, and count how often its own choice follows `rules`, given by their text."""
    if not seeds:
        raise BudwoodError("there must be at least one dialogue")
    satisfaction = Satisfaction(frozenset(rules))
    own = {rule.text for rule in simulator.engine.program.rules}
    referee = None if own.issuperset(rules) else _Referee(simulator)

    def watched(dialogues: Sequence[Dialogue]) -> Sequence[str | None]:
        choices = policy(dialogues)
        for dialogue, choice in zip(dialogues, choices, strict=True):
            if fired := referee.fired(dialogue) if referee else dialogue.turn.fired:
                satisfaction.count(fired, choice)
        return choices

    turns, rewards, successes, hang_ups = [], [], 0, 0
    for dialogue in run(map(simulator.start, seeds), watched):
        turns.append(dialogue.turns)
        rewards.append(dialogue.reward)
        successes += dialogue.success
        hang_ups += dialogue.user.has_hung_up
        if referee:
            referee.forget(dialogue)
        if len(turns) % 100 == 0:
            progress("Simulating", len(turns) / len(seeds))
    return UsersReport(
        dialogues=len(seeds),
        success=successes / len(seeds),
        turns=fmean(turns),
        reward=fmean(rewards),
        satisfaction=satisfaction.share,
        success_interval=wilson(successes, len(seeds)),
        turns_interval=_around_mean(turns),
        reward_interval=_around_mean(rewards),
        satisfaction_interval=(
            wilson(satisfaction.followed, satisfaction.turns) if satisfaction.turns else None
        ),
        rule_turns=satisfaction.turns,
        hang_ups=hang_ups / len(seeds),
    )


def wilson(hits: int, trials: int) -> Interval:
    """Unlike the normal interval, it holds for shares near 0 and 1."""
    middle = (hits + _Z**2 / 2) / (trials + _Z**2)
    spread = _Z * math.sqrt(hits * (trials - hits) / trials + _Z**2 / 4) / (trials + _Z**2)
    return max(0.0, middle - spread), min(1.0, middle + spread)


def _around_mean(values: Sequence[float]) -> Interval:
    spread = _Z * stdev(values) / math.sqrt(len(values)) if len(values) > 1 else 0.0
    return fmean(values) - spread, fmean(values) + spread


class _Referee:
    """Follows each dialogue as the user's own .dm file sees it, for rules that the bot lacks."""

    def __init__(self, simulator: Simulator) -> None:
        self._engine, self._world = simulator.user_engine, simulator.world
        self._followed: dict[Dialogue, tuple[State, Turn]] = {}

    def fired(self, dialogue: Dialogue) -> list[Rule]:
        engine, said = self._engine, dialogue.said
        if dialogue in self._followed:
            state, turn = self._followed[dialogue]
        else:
            turn = engine.silence(state := State())
        if row := self._world.entity(said.entity):
            put_on_offer(state, row)
        state.pending = [name for name in said.pending if name in engine.program.actions]
        engine.remember(state, turn, list(said.actions))
        turn = engine.observe(state, dialogue.heard)
        self._followed[dialogue] = state, turn
        return turn.fired

    def forget(self, dialogue: Dialogue) -> None:
        del self._followed[dialogue]
