"""The settings that choose how a student learns, and how and when it is taught."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

from budwood.dsl.errors import BudwoodError

Strategy = Literal["guided", "none", "ca", "ea", "eapc", "aad"]
Learner = Literal["dqn", "multitask", "dropout"]
When = Literal["early", "rand", "sit", "sut", "fpt", "sut&fpt"]

# Rewards are the papers' (-1 a turn, +30 for success), divided by 30.
TURN_COST = 1 / 30


@dataclass(frozen=True)
class Scheme:
    """`guided` is Budwood's own. The other strategies are those of Chen, Chang et al. (2017)."""

    strategy: Strategy = "guided"
    learner: Learner | None = None  # by default, the one in the strategy's paper
    heuristic: When = "early"  # when to spend the budget
    alpha: float = 1.2  # of `fpt`
    taught_dialogues: int | None = None  # after which `ca`, `ea` and `eapc` ask no more
    pools: Literal[1, 2] = 2  # of `aad`
    learning_rate: float | None = None

    def __post_init__(self) -> None:
        for name, kind in (("strategy", Strategy), ("learner", Learner), ("heuristic", When)):
            value, choices = getattr(self, name), get_args(kind)
            if value is not None and value not in choices:
                raise BudwoodError(f"there is no {name} {value!r}; choose {', '.join(choices)}")
        if self.strategy == "guided" and self.learner:
            raise BudwoodError("the guided strategy has a learner of its own")
        if self.strategy == "aad" and self.network != "dropout":
            raise BudwoodError("aad takes its certainty from the votes of the dropout learner")
        if self.learning_rate is not None and not 0 < self.learning_rate < math.inf:
            raise BudwoodError(f"a learning rate is above 0, and this one is {self.learning_rate}")

    @property
    def network(self) -> Learner:
        return self.learner or ("dropout" if self.strategy in ("aad", "none") else "multitask")

    @property
    def is_budgeted(self) -> bool:
        return self.strategy in ("ca", "ea", "eapc")

    def __str__(self) -> str:
        if self.is_budgeted:
            return f"{self.strategy} ({self.heuristic})"
        return f"{self.network} alone" if self.strategy == "none" else self.strategy


GUIDED = Scheme()
