"""Before-and-after examples of a changed decision."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from budwood.runtime.evaluation.replay import Replayer, Step
from budwood.runtime.model.acts import Action
from budwood.runtime.model.logs import LogTurn

TurnKind = Literal["untouched", "rule", "touched", "rows"]

# How many to show of each class of turn, in the order shown.
_WANTED: dict[TurnKind, int] = {"untouched": 3, "rule": 2, "touched": 1, "rows": 1}
_CONTEXT = 1
_DOUBTFUL = 0.9


@dataclass(frozen=True)
class Answer:
    actions: list[str]
    text: str


@dataclass(frozen=True)
class Excerpt:
    kind: TurnKind
    conversation: str
    lines: list[tuple[str, str]]  # "user" or "bot", and what was said, up to the changed turn
    before: Answer
    after: Answer


@dataclass(frozen=True)
class _Candidate:
    clarity: tuple[float, ...]
    conversation: Sequence[LogTurn]
    at: int
    choices: tuple[str | None, str | None]


class Excerpts:
    """Keeps the clearest example of each statement that fired, or of each new decision."""

    def __init__(self, before: Replayer, after: Replayer) -> None:
        self._replayers = before, after
        self._kept: dict[TurnKind, dict[object, _Candidate]] = {kind: {} for kind in _WANTED}

    def consider(
        self,
        kind: TurnKind,
        conversation: Sequence[LogTurn],
        at: int,
        step: Step,
        choices: tuple[str | None, str | None],
    ) -> None:
        turn = step.turn
        subject = turn.fired[0].place if turn.fired else choices[1]
        clarity = (-len(turn.acts), round(turn.hypotheses[0].score, 1), at > 0, -at)
        kept = self._kept[kind]
        if subject not in kept or kept[subject].clarity < clarity:
            kept[subject] = _Candidate(clarity, conversation, at, choices)

    def best(self) -> list[Excerpt]:
        return [
            self._excerpt(kind, candidate)
            for kind, kept in self._kept.items()
            for candidate in sorted(kept.values(), key=lambda c: c.clarity)[::-1][: _WANTED[kind]]
        ]

    def _excerpt(self, kind: TurnKind, candidate: _Candidate) -> Excerpt:
        answers = []
        for replayer, choice in zip(self._replayers, candidate.choices, strict=True):
            steps = replayer.replay(candidate.conversation, keep_states=True)[: candidate.at + 1]
            state, engine = steps[-1].before, replayer.engine
            assert state is not None
            response = engine.respond(
                state, engine.observe(state, steps[-1].heard), choice, speak=True
            )
            text = engine.voice.join(response.sentences)
            answers.append(Answer([str(action) for action in response.actions], text))
        lines = []
        for step in steps[-1 - _CONTEXT :]:
            lines.append(("user", _said(step, with_doubt=kind != "rule" and step is steps[-1])))
            lines.append(("bot", step.log.reply or _in_brackets(step.log.system or ())))
        return Excerpt(kind, candidate.conversation[0].conversation, lines[:-1], *answers)


def _said(step: Step, *, with_doubt: bool) -> str:
    """A low score is often why two networks differ."""
    said = step.log.text or ", ".join(str(act) for best in step.heard[:1] for act in best.acts)
    score = step.turn.hypotheses[0].score
    return (
        f"{said}  (heard with a score of {score:.2f})" if with_doubt and score < _DOUBTFUL else said
    )


def _in_brackets(actions: Sequence[Action]) -> str:
    """A logged answer whose words were not logged."""
    named = (str(each) if each.value is None else f"{each}: {each.value}" for each in actions)
    return f"[{', '.join(named)}]"
