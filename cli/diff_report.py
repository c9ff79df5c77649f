"""Printing what changed between two models: the page that a developer reads before shipping."""

from textwrap import wrap
from typing import TYPE_CHECKING

from budwood.cli.log_report import show_unknown
from budwood.cli.terminal import say

if TYPE_CHECKING:
    from budwood.runtime.evaluation.changelist import Changelist
    from budwood.runtime.evaluation.diff import Diff
    from budwood.runtime.evaluation.excerpts import Excerpt

_MOST_NAMES = 40
_MOST_RULES = 20
_SOURCES = {
    "logs": "",
    "reparsed": " in the logs, parsed again",
    "simulated": " with simulated users",
}
_TITLES = {
    "untouched": "A changed decision that uses nothing new",
    "rule": "A rule at work",
    "touched": "A changed decision after something new",
    "rows": "A decision changed by fresh rows",
}


def show_changes(changes: "Changelist", *, most: int | None = _MOST_NAMES) -> None:
    renamed = {
        kind: [f"{was} → {name}" for was, name in names.items()]
        for kind, names in changes.renamed.items()
    }
    groups = {
        "Added": changes.added,
        "Renamed": renamed,
        "Edited": changes.edited,
        "Reworded": changes.reworded,
        "Dropped": changes.dropped,
    }
    for title, kinds in groups.items():
        if kinds:
            say(title, bold=True)
        for kind, names in kinds.items():
            shown = names[:most] + [f"and {len(names[most:])} more"] * bool(most and names[most:])
            is_statements = kind in ("rules", "guards", "advice")
            lines = shown if is_statements else wrap(", ".join(shown), 88, break_on_hyphens=False)
            say(f"  {kind:<10}" + f"\n{'':12}".join(lines))
    if changes.opening:
        before, after = map(", ".join, changes.opening)
        say(f"The opening was {before} and is now {after}, so every conversation is touched.")
    if changes.rows:
        say("The table's rows have changed.")
    elif not any(groups.values()):
        say("No name, rule or reply has changed.")


def show_diff(diff: "Diff", *, most: int | None = _MOST_NAMES) -> None:
    show_changes(diff.changes, most=most)
    source = "simulated" if diff.simulated else "logged"
    sample = f", a sample of {diff.total_lines:,} turns" * diff.is_sampled
    say(f"\nReplayed {diff.conversations:,} {source} conversations{sample}", bold=True)
    colour = "red" if diff.untouched_changed else "green"
    _count("use nothing new", diff.untouched_turns, diff.untouched_changed, colour)
    if diff.row_turns:
        _count("meet fresh rows", diff.row_turns, diff.row_changed)
    if diff.touched_turns:
        _count("follow something new", diff.touched_turns, diff.touched_changed)
    if diff.rule_turns:
        added = diff.changes.added.get("features", ())
        task = ", or go on with a new task" * any(name.startswith("pending.") for name in added)
        say(f"  {diff.rule_turns:>7,} turns fire a rule{task}")
    _show_rules(diff)
    for example in diff.examples:
        _show_example(example)
    if diff.unknown_acts:
        say()
        show_unknown(diff.unknown_acts, {}, {})


def _count(kind: str, turns: int, changed: int, colour: str | None = None) -> None:
    share = f" ({changed / turns:.1%})" if changed else ""
    say(f"  {turns:>7,} turns {kind}: {changed:,} changed{share}", colour=colour)


def _show_rules(diff: "Diff") -> None:
    if not diff.rules:
        return
    title = "New rules, which are always enforced"
    if diff.satisfaction is not None:
        title += (
            f": the network alone follows {diff.satisfaction:.1%}{_SOURCES[diff.satisfaction_on]}"
        )
    say(f"\n{title}", bold=True)
    # The least followed come first, so that a long list hides no trouble.
    rules = sorted(diff.rules, key=lambda rule: rule.followed - rule.turns)
    silent = [rule for rule in rules if not rule.turns and not rule.enforced_only]
    rules = [rule for rule in rules if rule.turns or rule.enforced_only]
    for rule in rules[:_MOST_RULES]:
        if rule.enforced_only:
            say(f"  {'enforced only':>15}  {rule.rule}  ({rule.enforced_only})")
        else:
            count = f"{rule.followed:,} of {rule.turns:,}"
            say(f"  {count:>15}  {rule.rule}")
    if rules[_MOST_RULES:]:
        say(f"  and {len(rules) - _MOST_RULES:,} more, which --json lists")
    if silent:
        more = f", and {len(silent) - 1:,} more" if silent[1:] else ""
        say(f"  {'never fired':>15}  {silent[0].rule}{more}")


def _show_example(example: "Excerpt") -> None:
    say(f"\n{_TITLES[example.kind]} (conversation {example.conversation})", bold=True)
    for speaker, line in example.lines:
        say(f"  {speaker:<8}{line}")
    for title, answer, colour in (
        ("before", example.before, "red"),
        ("after", example.after, "green"),
    ):
        say(f"  {title:<8}{answer.text}  [{', '.join(answer.actions)}]", colour=colour)
