"""How often a model, given the logged history, answers as the log did."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from budwood.compiler.program import Program, action_key
from budwood.dsl.errors import InputError
from budwood.runtime.evaluation.decisions import choices, decision, in_chunks
from budwood.runtime.evaluation.replay import Replayer, Step
from budwood.runtime.model.files import StrPath
from budwood.runtime.model.logs import LogTurn, read_conversations
from budwood.runtime.model.model import Model

MOST_TURNS = 100_000


@dataclass(frozen=True)
class Accuracy:
    accuracy: float
    turns: int  # with an answer that the bot can express
    total_turns: int  # lines in the file; above MOST_TURNS, a sample of conversations is read
    confusions: list[tuple[str, str, int]]  # logged, decided, how often
    unknown_acts: dict[str, int]
    unknown_actions: dict[str, int]
    unmatched_replies: dict[str, int]


def evaluate_logs(model: Model, logs: StrPath, *, seed: int = 0) -> Accuracy:
    sample = read_conversations(logs, limit=MOST_TURNS, seed=seed)
    replayer = Replayer.of(model)
    outcomes = compare_with_logs(model, replayer, sample.conversations)
    if not outcomes:
        raise InputError(logs, "no turn has an answer (`system` or `reply`) that this bot can give")
    misses = [(*pair, count) for pair, count in outcomes.most_common() if pair[0] != pair[1]]
    return Accuracy(
        accuracy=1 - sum(count for *_, count in misses) / outcomes.total(),
        turns=outcomes.total(),
        total_turns=sample.total_turns,
        confusions=misses[:10],
        unknown_acts=dict(replayer.unknown_acts.most_common()),
        unknown_actions=dict(replayer.unknown_actions.most_common()),
        unmatched_replies=dict(replayer.unmatched_replies.most_common()),
    )


def compare_with_logs(
    model: Model, replayer: Replayer, conversations: Sequence[Sequence[LogTurn]]
) -> Counter[tuple[str, str]]:
    """Count the pairs of a logged answer and the model's."""
    outcomes: Counter[tuple[str, str]] = Counter()
    for chunk in in_chunks(conversations):
        dialogues = [replayer.replay(conversation) for conversation in chunk]
        steps = (step for steps in dialogues for step in steps)
        for step, choice in zip(steps, choices(model.network, dialogues), strict=True):
            if step.logged:
                logged = _answer(map(str, step.logged), step, model.program)
                outcomes[logged, _answer(decision(step, choice), step, model.program)] += 1
    return outcomes


def _answer(keys: Iterable[str], step: Step, program: Program) -> str:
    """What the user would hear: a sequence's parts, and with any `inform` all that was asked."""
    parts: set[str] = set()
    for key in keys:
        action = program.actions.get(key)
        parts.update(action.does if action and action.does and not action.is_task else [key])
        if action and action.name == "inform":
            parts.update({action_key("inform", s) for s in step.turn.asked} & step.turn.possible)
    return ", ".join(sorted(parts & program.actions.keys())) or "nothing"
