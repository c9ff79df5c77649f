"""Which binding rule wins where several hold: replaced rules, ranks and conflicts."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from budwood.compiler.conflicts import BotTurns, shared_turn
from budwood.compiler.grounding import Grounded
from budwood.compiler.idle import IdleRules
from budwood.compiler.logic import Space
from budwood.compiler.program import Rule
from budwood.compiler.report import Report
from budwood.compiler.rivals import Alternative, RuleIndex, alternatives_of, members
from budwood.compiler.scope import Scope
from budwood.compiler.sources import Files
from budwood.dsl.diagnostics import Related

# A rule is shown to be idle by this many narrower rules at most, the broadest of them.
_MOST_WINNERS = 16


def rank_rules(
    grounded: Sequence[Grounded], files: Files, scope: Scope, report: Report
) -> list[Rule]:
    """The binding rules that no including file replaces, each with its rank."""
    facts = (fact for each in grounded for facts in each.rule.when for fact in facts)
    space = Space(facts, scope.slots)
    alternatives = [alternatives_of(each.rule.when, space) for each in grounded]
    binding = [at for at, each in enumerate(grounded) if each.statement.force == "if"]
    possible = {at: alternatives[at] for at in binding if alternatives[at]}
    index = RuleIndex(possible, space)
    implied = {at: index.implied(at) for at in possible}
    replaced = set(_replaced(implied, grounded, files))

    # A rule implies more rules than any broader one does, so the broader come first.
    order = sorted(
        (at for at in possible if at not in replaced),
        key=lambda at: (implied[at].bit_count(), -grounded[at].breadth, -at),
    )
    rivals, seen = {}, 0
    for at in order:
        rivals[at] = index.rivals(at) & seen
        seen |= 1 << at
    turns = BotTurns((grounded[at].rule for at in binding), scope.actions)
    for at, others in _unsettled(rivals, implied, turns.kept_apart(possible), grounded):
        _report_first_conflict(at, others, grounded, possible, space, turns, report)

    beats = {at: rivals[at] & implied[at] for at in order}
    if not report.errors:
        idle = IdleRules(grounded, alternatives, scope.actions, space)
        idle.warn(_beaten_by(beats), replaced, report)
    ranks = _ranks(beats)
    return [
        replace(grounded[at].rule, rank=ranks[at]) if ranks.get(at) else grounded[at].rule
        for at in binding
        if at not in replaced
    ]


def _replaced(
    implied: Mapping[int, int], grounded: Sequence[Grounded], files: Files
) -> Iterator[int]:
    """Rules for which an including file has one with the same condition, and no broader."""
    equals: defaultdict[int, list[int]] = defaultdict(list)
    for at, rules in implied.items():
        equals[rules].append(at)
    for group in (group for group in equals.values() if len(group) > 1):
        kinds = {(grounded[at].statement.span.source, grounded[at].breadth): at for at in group}
        for at in group:
            _, statement, breadth = grounded[at]
            if any(
                files.overrides(other.statement.span, statement.span) and other.breadth <= breadth
                for other in map(grounded.__getitem__, kinds.values())
            ):
                yield at


def _unsettled(
    rivals: Mapping[int, int],
    implied: Mapping[int, int],
    apart: Mapping[int, int],
    grounded: Sequence[Grounded],
) -> Iterator[tuple[int, int]]:
    """Each rule with those of its rivals that act differently, and that it is no narrower than."""
    peers = _alike({at: (implied[at], grounded[at].breadth) for at in rivals})
    agreeing = _alike({at: _outcome(grounded[at].rule) for at in rivals})
    # The groundings of one statement are tried in the order of their slots.
    siblings = _alike({at: grounded[at].statement.span for at in rivals})
    for at, others in rivals.items():
        broader = implied[at] & ~peers[at]
        yield at, others & ~(broader | agreeing[at] | siblings[at] | apart[at])


def _alike(keys: Mapping[int, Hashable]) -> dict[int, int]:
    """For each rule, the set of those with the same key."""
    groups: defaultdict[Hashable, int] = defaultdict(int)
    for at, key in keys.items():
        groups[key] |= 1 << at
    return {at: groups[key] for at, key in keys.items()}


def _report_first_conflict(
    at: int,
    others: int,
    grounded: Sequence[Grounded],
    alternatives: Mapping[int, Sequence[Alternative]],
    space: Space,
    turns: BotTurns,
    report: Report,
) -> None:
    for other in members(others):
        first, second = sorted((at, other))
        if turn := shared_turn(alternatives[first], alternatives[second], space, turns):
            earlier, later = grounded[first], grounded[second]
            message = (
                f"this rule conflicts with the one at {earlier.rule.place}: in a turn where "
                f"`{turn}`, this says `{_outcome(later.rule)}` and that says "
                f"`{_outcome(earlier.rule)}`"
            )
            hint = "make one condition narrower than the other, or put both actions in one rule"
            related = [Related(earlier.statement.span, "the other rule")]
            report.add("conflict", later.statement.span, message, hint, related=related)
            return


def _outcome(rule: Rule) -> str:
    return ", ".join(rule.then) + (" and continue" if rule.continues else "")


def _ranks(beats: Mapping[int, int]) -> dict[int, int]:
    """One more than the highest rank that a rule beats. The beaten must come first."""
    ranks = {}
    of_rank = [0]
    for at, losers in beats.items():
        downwards: Iterable[int] = reversed(range(len(of_rank))) if losers else ()
        rank = ranks[at] = next((below + 1 for below in downwards if of_rank[below] & losers), 0)
        if rank == len(of_rank):
            of_rank.append(0)
        of_rank[rank] |= 1 << at
    return ranks


def _beaten_by(beats: Mapping[int, int]) -> dict[int, list[int]]:
    winners: defaultdict[int, list[int]] = defaultdict(list)
    full = 0
    for at, losers in beats.items():
        for loser in members(losers & ~full):
            winners[loser].append(at)
            full |= (len(winners[loser]) == _MOST_WINNERS) << loser
    return winners
