"""What a model decides in replayed turns, and whether its network has learned the rules."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from budwood.compiler.program import Rule
from budwood.runtime.evaluation.replay import Step
from budwood.runtime.model.network import Network
from budwood.runtime.model.unrolling import unroll

T = TypeVar("T")


def choices(network: Network, dialogues: Sequence[Sequence[Step]]) -> list[str | None]:
    """The network's choice in every turn, whether or not a rule overrules it."""
    scores, _ = unroll(network, [[step.turn.features for step in steps] for steps in dialogues])
    masks = network.encoding.masks([step.turn.allowed for steps in dialogues for step in steps])
    return network.encoding.choose_each(scores, masks)


def decision(step: Step, choice: str | None) -> tuple[str, ...]:
    return (*step.scripted, choice) if step.turn.is_open and choice else step.scripted


def in_chunks(items: Sequence[T], size: int = 2000) -> Iterator[Sequence[T]]:
    """Replayed turns are large, so only so many conversations' are held at once."""
    return (items[start : start + size] for start in range(0, len(items), size))


@dataclass
class Satisfaction:
    """How often the network alone, with enforcement off, does what certain rules ask."""

    rules: frozenset[str]  # by their text
    turns: int = 0
    followed: int = 0
    turns_by_rule: Counter[str] = field(default_factory=Counter)
    followed_by_rule: Counter[str] = field(default_factory=Counter)

    def count(self, fired: Sequence[Rule], choice: str | None) -> None:
        covered = [rule for rule in fired if rule.text in self.rules]
        if covered:
            # A network takes one action, so where several rules fire, any one of them will do.
            followed = any(choice == rule.then[0] for rule in fired)
            self.turns += 1
            self.followed += followed
            for rule in covered:
                self.turns_by_rule[rule.text] += 1
                self.followed_by_rule[rule.text] += followed

    @property
    def share(self) -> float | None:
        return self.followed / self.turns if self.turns else None
