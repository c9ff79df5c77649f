"""Which decisions differ between two models, on the same conversations."""

from collections.abc import Sequence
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
from budwood.runtime.evaluation.excerpts import Excerpt, Excerpts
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
    simulated: bool  # there were no logs
    total_lines: int  # in the logs; above MOST_TURNS, a sample of conversations is replayed
    untouched_turns: int = 0
    untouched_changed: int = 0
    row_turns: int = 0  # untouched but for rows that differ
    row_changed: int = 0
    touched_turns: int = 0  # and no rule fired
    touched_changed: int = 0
    rule_turns: int = 0  # touched, and a rule fired
    satisfaction: float | None = None
    satisfaction_turns: int = 0
    satisfaction_on: Literal["logs", "reparsed", "simulated"] = "logs"
    rules: list[RuleReport] = field(default_factory=list)
    examples: list[Excerpt] = field(default_factory=list)
    unknown_acts: dict[str, int] = field(default_factory=dict)  # to the new model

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

    def simulated() -> Diff:
        # Not the seed itself, with which `extend` simulates the dialogues that it trains on.
        conversations = simulate_conversations(new, dialogues=SIMULATED_DIALOGUES, seed=seed + 1)
        return replace(_Comparison(old, new).run(conversations, 0), satisfaction_on="simulated")

    if sample is None:
        return replace(simulated(), simulated=True)
    report = _Comparison(old, new).run(sample.conversations, sample.total_turns)
    if report.satisfaction_turns or all(rule.enforced_only for rule in report.rules):
        return report
    other = replace(_Comparison(old, new).run(reparsed, 0), satisfaction_on="reparsed")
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
        self._excerpts = Excerpts(self._before, self._after)
        self._satisfaction = Satisfaction(frozenset(new.lineage[-1].rules))
        self._added = alignment.rule_changes(old.program.rules, new.program.rules).added
        self._is_renamed = any(was != key for was, key in alignment.actions.items())

    def run(self, conversations: Conversations, total_lines: int) -> Diff:
        changes = list_changes(self._alignment, rows_differ=self._touch.rows_differ)
        before, after = (
            [str(action) for action in replayer.engine.open(State()).actions]
            for replayer in (self._before, self._after)
        )
        if list(map(self._alignment.renaming.key, before)) != after:
            changes = replace(changes, opening=(before, after))
        return self._replay(Diff(changes, len(conversations), False, total_lines), conversations)

    def _replay(self, report: Diff, conversations: Conversations) -> Diff:
        for chunk in in_chunks(conversations):
            before = [self._before.replay(conversation) for conversation in chunk]
            after = [self._after.replay(conversation) for conversation in chunk]
            chosen = zip(
                choices(self._old.network, before), choices(self._new.network, after), strict=True
            )
            for conversation, old, new in zip(chunk, before, after, strict=True):
                # Taken one conversation's worth at a time: zip stops at its shortest argument.
                self._count(report, conversation, list(zip(old, new, chosen, strict=False)))
        satisfaction = self._satisfaction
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
        report.examples = self._excerpts.best()
        return report

    def _why_not_taught(self, rule: Rule) -> str:
        if reason := why_enforced_only(rule, self._new.program):
            return reason
        is_parent = self._new.lineage[-1].parent == self._old.id
        return "it names nothing new" if is_parent else "the last extension did not teach it"

    def _count(
        self,
        report: Diff,
        conversation: Sequence[LogTurn],
        turns: Sequence[tuple[Step, Step, tuple[str | None, str | None]]],
    ) -> None:
        touched, fresh_rows = report.changes.opening is not None, False
        for at, (old, new, chosen) in enumerate(turns):
            before, after = decision(old, chosen[0]), decision(new, chosen[1])
            touched = touched or self._touch.touches(old, new, before, after)
            fresh_rows = fresh_rows or self._touch.meets_fresh_rows(old, new)
            if self._is_renamed:
                before = tuple(map(self._alignment.renaming.key, before))
            changed = before != after or (
                fresh_rows and "offer" in after and self._touch.offers_another(old, new)
            )
            if new.turn.fired:
                self._satisfaction.count(new.turn.fired, chosen[1])
            if touched and new.turn.fired:
                kind, report.rule_turns = "rule", report.rule_turns + 1
            elif touched:
                kind, report.touched_turns = "touched", report.touched_turns + 1
                report.touched_changed += changed
            elif fresh_rows:
                kind, report.row_turns = "rows", report.row_turns + 1
                report.row_changed += changed
            else:
                kind, report.untouched_turns = "untouched", report.untouched_turns + 1
                report.untouched_changed += changed
            if changed:
                self._excerpts.consider(kind, conversation, at, new, chosen)
