"""Warnings about rules that can never take effect."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from budwood.compiler.grounding import Grounded
from budwood.compiler.logic import Space
from budwood.compiler.program import ActionSpec
from budwood.compiler.report import Report
from budwood.compiler.rivals import Alternative
from budwood.dsl.diagnostics import Related, Span

# Their built-in guards may strike out a rule that takes them, and let a broader rule through.
_NOT_ALWAYS_POSSIBLE = ("inform", "confirm", "select", "offer", "nomatch")
_MOST_GUARDS = 32


class IdleRules:
    """Rules go by their position in `grounded`."""

    def __init__(
        self,
        grounded: Sequence[Grounded],
        alternatives: Sequence[Sequence[Alternative]],
        actions: Mapping[str, ActionSpec],
        space: Space,
    ) -> None:
        self._grounded = grounded
        self._alternatives = alternatives
        self._actions = actions
        self._space = space
        self._guards: defaultdict[str, list[int]] = defaultdict(list)
        for at, each in enumerate(grounded):
            for key in each.rule.then if each.statement.force == "never" else ():
                self._guards[key].append(at)
        self._sure = [self._is_sure(at) for at in range(len(grounded))]

    def warn(
        self, beaten_by: Mapping[int, Sequence[int]], replaced: Collection[int], report: Report
    ) -> None:
        """Report each statement of which no grounding can take effect."""
        groundings: defaultdict[Span, list[int]] = defaultdict(list)
        for at, each in enumerate(self._grounded):
            if at not in replaced:
                groundings[each.statement.span].append(at)
        for span, rules in groundings.items():
            reasons = (self._why_idle(at, beaten_by.get(at, ())) for at in rules)
            if (first := next(reasons)) and all(reasons):
                message, others = first
                spans = dict.fromkeys(self._grounded[at].statement.span for at in others[:5])
                related = [Related(other, "this one") for other in spans]
                hint = "change its condition, or remove it"
                report.add("never-wins", span, message, hint, related=related)

    def _why_idle(self, at: int, winners: Sequence[int]) -> tuple[str, list[int]] | None:
        boxes = [each.box for each in self._alternatives[at]]
        if not boxes:
            return "this condition can never hold", []
        if self._grounded[at].statement.force == "never":
            return None
        guards = self._guards_on(at)
        forbidden = [each.box for guard in guards for each in self._alternatives[guard]]
        if self._space.covers(forbidden, boxes):
            return "this rule can never fire: whenever it holds, a guard forbids its action", guards
        acts = {act for each in self._alternatives[at] for act in each.acts}
        then = self._grounded[at].rule.then
        winners = [w for w in winners if self._sure[w] or self._grounded[w].rule.then == then]
        alternatives = (each for winner in winners for each in self._alternatives[winner])
        if self._space.covers([e.box for e in alternatives if acts.issubset(e.acts)], boxes):
            return "this rule can never win: whenever it holds, another comes first", winners
        return None

    def _guards_on(self, at: int) -> list[int]:
        keys = self._grounded[at].rule.then
        return [guard for key in keys for guard in self._guards.get(key, [])[:_MOST_GUARDS]]

    def _is_sure(self, at: int) -> bool:
        """Whether a rule fires whenever it holds."""
        return not any(
            action.key in self._guards
            or action.name in _NOT_ALWAYS_POSSIBLE
            or action.does
            or (action.replies and all(len(reply) > 1 for reply in action.replies))
            for action in (self._actions[key] for key in self._grounded[at].rule.then)
        )
