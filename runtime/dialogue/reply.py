"""What the bot answered in one turn, and why."""

from dataclasses import dataclass, field

import numpy as np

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
        return self._best(None)

    @property
    def guarded(self) -> list[str]:
        """The actions that guards struck out."""
        return [a for a in self.model.network.encoding.positions if a not in self.turn.possible]

    def __str__(self) -> str:
        lines = [f"{rule.place}: {rule.source}" for rule in self.rules]
        if self.choice is not None:
            best = self._best(_SCORES_SHOWN).items()
            scores = ", ".join(f"{action} {score:.2f}" for action, score in best)
            chooser = "" if self.source == "network" else f"the {self.source} chose {self.choice}; "
            lines.append(f"{chooser}network: {scores}")
        elif not lines:
            lines.append(f"built in: {self._built_in()}")
        return "\n".join([*lines, *(f"call {error}" for error in self.errors)])

    def _best(self, count: int | None) -> dict[str, float]:
        if self.raw_scores is None:
            return {}
        network, awake = self.model.network, self.raw_scores > -np.inf
        (legal,) = (network.encoding.mask(self.turn.allowed) & awake).nonzero()
        scores = self.raw_scores[legal].astype(np.float64)
        order = (-scores).argsort(kind="stable")[:count]
        if network.kind != "q" and len(legal):
            scores = np.exp(scores - scores[order[0]])
            scores /= np.add.reduce(scores)
        actions = (str(network.encoding.actions[at]) for at in legal[order].tolist())
        return dict(zip(actions, scores[order].tolist(), strict=True))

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
