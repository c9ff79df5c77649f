"""Which decisions differ between two models, on the same conversations."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from budwood.compiler.alignment import Alignment
from budwood.compiler.layout import why_enforced_only
from budwood.compiler.program import Rule
from budwood.dsl.errors import InputError
from budwood.runtime.dialogue.state import State
from budwood.runtime.evaluation.accuracy import MOST_TURNS
from budwood.runtime.evaluation.changelist import Changelist, list_changes
from budwood.runtime.evaluation.decisions import Satisfaction, choices, decision, in_chunks
from budwood.runtime.evaluation.excerpts import Excerpt, Excerpts, TurnKind
from budwood.runtime.evaluation.replay import Replayer, Step
from budwood.runtime.evaluation.touch import Touch
from budwood.runtime.model.bud import load_model
from budwood.runtime.model.files import StrPath
from budwood.runtime.model.logs import LogTurn, Sample, read_conversations
from budwood.runtime.model.model import Model
from budwood.runtime.simulation.logs import simulate_conversations

Conversations = Sequence[Sequence[LogTurn]]

SIMULATED_DIALOGUES = 300


@dataclass(frozen=True)
class RuleReport:
    """A binding rule that the new model adds."""

    rule: str
    place: str
    enforced_only: str | None  # why the network was not taught it
    turns: int
    followed: int  # by the network alone


@dataclass
class Diff:
    """Every replayed turn is in one of four classes: untouched, fresh rows, touched, or rule."""

    changes: Changelist
    conversations: int
    simulated: bool = False  # there were no logs
    total_lines: int = 0  # in the logs; above MOST_TURNS, a sample of conversations is replayed
    untouched_turns: int = 0
    untouched_changed: int = 0
    row_turns: int = 0  # untouched but for rows that differ
    row_changed: int = 0
    touched_turns: int = 0  # and no rule fired
    touched_changed: int = 0
    rule_turns: int = 0  # touched, and a rule fired or a new task answered
    satisfaction: float | None = None
    satisfaction_turns: int = 0
    satisfaction_on: Literal["logs", "reparsed", "simulated"] = "logs"
    rules: list[RuleReport] = field(default_factory=list)
    examples: list[Excerpt] = field(default_factory=list)
    unknown_acts: dict[str, int] = field(default_factory=dict)  # to the new model

    def count(self, kind: TurnKind, *, changed: bool) -> None:
        match kind:
            case "untouched":
                self.untouched_turns += 1
                self.untouched_changed += changed
            case "rows":
                self.row_turns += 1
                self.row_changed += changed
            case "touched":
                self.touched_turns += 1
                self.touched_changed += changed
            case "rule":
                self.rule_turns += 1

    @property
    def is_sampled(self) -> bool:
        return self.total_lines > MOST_TURNS

    @property
    def changed_share(self) -> float:
        """Of the untouched decisions."""
        return self.untouched_changed / max(1, self.untouched_turns)


def diff(old: StrPath, new: StrPath, *, logs: StrPath | None = None, seed: int = 0) -> Diff:
    """Compare two model files, on logs or else on simulated users of the new one."""
    return diff_models(load_model(old), load_model(new), read_sample(logs, seed), seed=seed)


def read_sample(logs: StrPath | None, seed: int) -> Sample | None:
    """The logged conversations in which a user speaks."""
    if logs is None:
        return None
    sample = read_conversations(logs, limit=MOST_TURNS, seed=seed)
    spoken = [turns for turns in sample.conversations if any(turn.has_user for turn in turns)]
    if not spoken:
        raise InputError(logs, "no line has `text` or `user`, so there is nothing to replay")
    return replace(sample, conversations=spoken)


def diff_models(
    old: Model,
    new: Model,
    sample: Sample | None = None,
    *,
    reparsed: Conversations = (),
    seed: int = 0,
) -> Diff:
    """If no new rule fires in the logs, they are measured on `reparsed`, or on simulated users."""

    comparison = _Comparison(old, new)

    def simulated() -> Diff:
        # Not the seed itself, with which `extend` simulates the dialogues that it trains on.
        conversations = simulate_conversations(new, dialogues=SIMULATED_DIALOGUES, seed=seed + 1)
        return replace(comparison.run(conversations), satisfaction_on="simulated")

    if sample is None:
        return replace(simulated(), simulated=True)
    report = replace(comparison.run(sample.conversations), total_lines=sample.total_turns)
    if report.satisfaction_turns or all(rule.enforced_only for rule in report.rules):
        return report
    other = replace(comparison.run(reparsed), satisfaction_on="reparsed")
    if not other.satisfaction_turns:
        other = simulated()
    return replace(
        report,
        satisfaction=other.satisfaction,
        satisfaction_turns=other.satisfaction_turns,
        satisfaction_on=other.satisfaction_on,
        rules=other.rules,
        examples=[*(each for each in other.examples if each.kind == "rule"), *report.examples],
    )


class _Comparison:
    def __init__(self, old: Model, new: Model) -> None:
        self._alignment = alignment = Alignment(old.program, new.program)
        self._old, self._new = old, new
        self._touch = Touch(alignment, old, new)
        self._before = Replayer.of(old, alignment.predecessor())
        self._after = Replayer.of(new)
        self._added = alignment.rule_changes(old.program.rules, new.program.rules).added
        self._is_renamed = any(was != key for was, key in alignment.actions.items())
        self._changes = list_changes(alignment, rows_differ=self._touch.rows_differ)
        before, after = (
            [str(action) for action in replayer.engine.open(State()).actions]
            for replayer in (self._before, self._after)
        )
        if list(map(alignment.renaming.key, before)) != after:
            self._changes = replace(self._changes, opening=(before, after))

    def run(self, conversations: Conversations) -> Diff:
        report = Diff(self._changes, len(conversations))
        satisfaction = Satisfaction(frozenset(self._new.lineage[-1].rules))
        excerpts = Excerpts(self._before, self._after)
        for chunk in in_chunks(conversations):
            before = [self._before.replay(conversation) for conversation in chunk]
            after = [self._after.replay(conversation) for conversation in chunk]
            chosen = zip(
                choices(self._old.network, before), choices(self._new.network, after), strict=True
            )
            for conversation, old, new in zip(chunk, before, after, strict=True):
                # Taken one conversation's worth at a time: zip stops at its shortest argument.
                turns = list(zip(old, new, chosen, strict=False))
                for at, (kind, changed) in enumerate(self._classify(turns)):
                    _, step, both = turns[at]
                    report.count(kind, changed=changed)
                    if step.turn.fired:
                        satisfaction.count(step.turn.fired, both[1])
                    if changed and (kind != "rule" or step.turn.fired):
                        excerpts.consider(kind, conversation, at, step, both)
        report.satisfaction, report.satisfaction_turns = satisfaction.share, satisfaction.turns
        report.rules = [
            RuleReport(
                rule.text,
                str(rule.place),
                None if rule.text in satisfaction.rules else self._why_not_taught(rule),
                satisfaction.turns_by_rule[rule.text],
                satisfaction.followed_by_rule[rule.text],
            )
            for rule in self._added
        ]
        report.unknown_acts = dict(self._after.unknown_acts.most_common())
        report.examples = excerpts.best()
        return report

    def _why_not_taught(self, rule: Rule) -> str:
        if reason := why_enforced_only(rule, self._new.program):
            return reason
        is_parent = self._new.lineage[-1].parent == self._old.id
        return "it names nothing new" if is_parent else "the last extension did not teach it"

    def _classify(
        self, turns: Sequence[tuple[Step, Step, tuple[str | None, str | None]]]
    ) -> Iterator[tuple[TurnKind, bool]]:
        """The class of each turn of a conversation, and whether its decision changed."""
        touched, fresh_rows = self._changes.opening is not None, False
        for old, new, chosen in turns:
            before, after = decision(old, chosen[0]), decision(new, chosen[1])
            touched = touched or self._touch.touches(old, new, before, after)
            fresh_rows = fresh_rows or self._touch.meets_fresh_rows(old, new)
            if self._is_renamed:
                before = tuple(map(self._alignment.renaming.key, before))
            changed = before != after or (
                fresh_rows and "offer" in after and self._touch.offers_another(old, new)
            )
            if not touched:
                yield "rows" if fresh_rows else "untouched", changed
            elif new.turn.fired or self._touch.is_in_new_task(new):
                yield "rule", changed
            else:
                yield "touched", changed
