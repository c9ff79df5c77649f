"""What the bot answered in one turn, and why."""

import math
from dataclasses import dataclass, field

from budwood.compiler.program import Rule
from budwood.compiler.table import Cell
from budwood.runtime.dialogue.state import Turn
from budwood.runtime.model.acts import Action, Hypothesis
from budwood.runtime.model.encoding import Floats
from budwood.runtime.model.logs import LogTurn
from budwood.runtime.model.model import Model

_SCORES_SHOWN = 4


@dataclass(frozen=True, slots=True)
class Reason:
    """How a turn was decided."""

    model: Model
    turn: Turn
    source: str  # "rule", "network", "teacher" or "human"
    choice: str | None = None  # what was chosen, if the turn was open
    raw_scores: Floats | None = None
    errors: tuple[str, ...] = ()  # calls that went wrong

    @property
    def rules(self) -> list[Rule]:
        return self.turn.fired

    @property
    def scores(self) -> dict[str, float]:
        """The allowed actions, best first, with a GRU's probabilities or a Q-network's values."""
        if self.raw_scores is None:
            return {}
        network, raw = self.model.network, self.raw_scores.tolist()
        allowed = self.turn.allowed
        legal = [(a, raw[at]) for a, at in network.encoding.positions.items() if a in allowed]
        scores = dict(sorted((each for each in legal if each[1] > -math.inf), key=lambda e: -e[1]))
        if network.kind == "q" or not scores:
            return scores
        best = max(scores.values())
        weights = [math.exp(score - best) for score in scores.values()]
        total = sum(weights)
        return {action: weight / total for action, weight in zip(scores, weights, strict=True)}

    @property
    def guarded(self) -> list[str]:
        """The actions that guards struck out."""
        return [a for a in self.model.network.encoding.positions if a not in self.turn.possible]

    def __str__(self) -> str:
        lines = [f"{rule.place}: {rule.source}" for rule in self.rules]
        if self.choice is not None:
            best = list(self.scores.items())[:_SCORES_SHOWN]
            scores = ", ".join(f"{action} {score:.2f}" for action, score in best)
            chooser = "" if self.source == "network" else f"the {self.source} chose {self.choice}; "
            lines.append(f"{chooser}network: {scores}")
        elif not lines:
            lines.append(f"built in: {self._built_in()}")
        return "\n".join([*lines, *(f"call {error}" for error in self.errors)])

    def _built_in(self) -> str:
        if self.turn.invalid is not None:
            return f"{self.turn.invalid} cannot take that value"
        if "search_failed" in self.turn.notices:
            return "the search failed"
        return "the pending action's next step" if self.turn.heard else "the opening"


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    actions: list[Action]
    choices: list[str]  # quick replies
    ended: bool  # the bot has said goodbye, or handed over
    reason: Reason = field(repr=False, compare=False)
    said: str | None = field(default=None, repr=False)  # the user's words
    heard: list[Hypothesis] | None = field(default=None, repr=False)
    entity: Cell = field(default=None, repr=False)  # the key of the entity on offer
    result: dict[str, Cell] | None = field(default=None, repr=False)  # of this turn's call

    @property
    def explanation(self) -> str:
        """The rules that fired, each with its file and line, or the network's scores."""
        return str(self.reason)

    def to_log(self, conversation: str) -> LogTurn:
        return LogTurn(
            conversation,
            text=self.said,
            user=self.heard,
            system=self.actions,
            reply=self.text,
            entity=None if isinstance(self.entity, tuple) else self.entity,
            result=self.result,
            model=self.reason.model.id,
            source=self.reason.source,
        )
