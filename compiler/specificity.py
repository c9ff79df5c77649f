"""Which binding rule wins where several hold: ranks, replaced rules and conflicts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from graphlib import TopologicalSorter
from itertools import combinations, product

from budwood.compiler.conditions import spell_fact
from budwood.compiler.grounding import Grounded
from budwood.compiler.logic import Box, Space, Variable, atoms_of, variable_of
from budwood.compiler.program import Fact, Rule
from budwood.compiler.report import Report
from budwood.compiler.rivals import STANDING, Alternative, rival_pairs, shares_act
from budwood.compiler.scope import Scope
from budwood.compiler.sources import Files
from budwood.dsl.diagnostics import Related, Span

# Their built-in guards may strike out a rule that takes them, and let a broader rule through.
_NOT_ALWAYS_POSSIBLE = ("inform", "confirm", "select", "offer", "nomatch")


def rank_rules(
    grounded: Sequence[Grounded], files: Files, scope: Scope, report: Report
) -> list[Rule]:
    """The binding rules that no including file replaces, each with its rank."""
    return _Ranking(grounded, files, scope, report).rules()


class _Ranking:
    """Rules go by their position in `grounded`."""

    def __init__(
        self, grounded: Sequence[Grounded], files: Files, scope: Scope, report: Report
    ) -> None:
        self._all = grounded
        self._files = files
        self._scope = scope
        self._report = report
        facts = (fact for each in grounded for facts in each.rule.when for fact in facts)
        self._space = Space(facts, scope.slots)
        self._alternatives = [self._alternatives_of(each.rule) for each in grounded]
        self._boxes = [[each.box for each in rule] for rule in self._alternatives]
        self._binding = [at for at, each in enumerate(grounded) if each.statement.force == "if"]
        self._guards: defaultdict[str, list[int]] = defaultdict(list)
        for at, each in enumerate(grounded):
            for key in each.rule.then if each.statement.force == "never" else ():
                self._guards[key].append(at)
        self._beaten_by: defaultdict[int, list[int]] = defaultdict(list)
        self._replaced: set[int] = set()
        self._together, self._continuing = self._actions_that_share_turns()

    def rules(self) -> list[Rule]:
        clashes = []
        for first, second in rival_pairs(self._binding, self._alternatives, self._space):
            clashes += self._compare(first, second)
            if len(clashes) > 10_000:  # enough to be getting on with
                break
        for first, second, turn in clashes:
            if self._replaced.isdisjoint((first, second)):
                self._report_conflict(self._all[first], self._all[second], turn)
        self._warn_of_idle_statements()
        ranks = self._ranks()
        return [
            replace(self._all[at].rule, rank=ranks[at]) if ranks[at] else self._all[at].rule
            for at in self._binding
            if at not in self._replaced
        ]

    def _alternatives_of(self, rule: Rule) -> list[Alternative]:
        alternatives = []
        for facts in rule.when:
            heard = [fact for fact in facts if fact.kind == "user" and not fact.negated]
            acts = [variable_of(atom) for fact in heard for atom in atoms_of(fact)] or [STANDING]
            alternatives += [Alternative(facts, acts, box) for box in self._space.boxes(facts)]
        return alternatives

    def _compare(self, first: int, second: int) -> Iterator[tuple[int, int, str]]:
        """Settle which of two rivals wins, or give a turn in which neither does."""
        earlier, later = self._all[first], self._all[second]
        narrower = self._space.covers(self._boxes[second], self._boxes[first])
        broader = self._space.covers(self._boxes[first], self._boxes[second])
        if narrower and broader:
            overrides = self._files.overrides(later.statement.span, earlier.statement.span)
            if overrides and later.breadth <= earlier.breadth:
                self._replaced.add(first)
                return
            narrower, broader = earlier.breadth < later.breadth, later.breadth < earlier.breadth
            if not (narrower or broader) and _outcome(earlier) == _outcome(later):
                narrower = True
        if narrower or broader:
            self._beaten_by[second if narrower else first].append(first if narrower else second)
        # The groundings of one statement are tried in the order of their slots.
        elif earlier.statement is not later.statement and _outcome(earlier) != _outcome(later):
            for one, other in product(self._alternatives[first], self._alternatives[second]):
                both = shares_act(one, other) and self._space.overlap(one.box, other.box)
                if both and self._can_follow_one_turn(one.facts + other.facts):
                    yield first, second, self._example(one.facts + other.facts, both)
                    return

    def _actions_that_share_turns(self) -> tuple[list[set[str]], set[str]]:
        together, continuing = [], set()
        actions = self._scope.actions
        for rule in (self._all[at].rule for at in self._binding):
            names = {actions[part].name for key in rule.then for part in (key, *actions[key].does)}
            together += [names] if len(names) > 1 else []
            continuing |= names if rule.continues else set()
        for action in (action for action in actions.values() if action.does):
            together.append({action.name, *(actions[key].name for key in action.does)})
        return together, continuing

    def _can_follow_one_turn(self, facts: Sequence[Fact]) -> bool:
        """The bot puts one question at a time, unless a rule or a sequence joins two actions.

        Without this, `system ask_a` and `system ask_b` would each have to deny the other.
        """
        done = {(f.name, f.slot) for f in facts if f.kind == "system" and not f.negated}
        for (name, slot), (other, other_slot) in combinations(done, 2):
            if name == other and (name == "inform" or not (slot and other_slot)):
                continue
            joined = name != other and any({name, other} <= names for names in self._together)
            if not joined and self._continuing.isdisjoint((name, other)):
                return False
        return True

    def _example(self, facts: Sequence[Fact], box: Box) -> str:
        """A turn in which all these facts hold, with a value in place of each comparison."""
        told: dict[Variable | Fact, str] = {}
        for fact in sorted(facts, key=lambda fact: fact.kind != "user" or fact.negated):
            key = variable_of(fact)
            sample = None
            if fact.op:
                cells = box[key]
                samples = self._space.scales[key].samples
                held = [samples[cell] for cell in range(len(samples)) if cells >> cell & 1]
                plain = [v for v in held if v not in (None, "", "dontcare") and str(v)[-1] != "+"]
                below = [v for v in plain if isinstance(v, str) or v is None or v >= 0]
                sample = next(iter(below or plain), None)
            if sample is None:
                told[fact] = spell_fact(fact)
            else:
                told[key] = spell_fact(replace(fact, op="=", value=sample, negated=False))
        return " and ".join(told.values())

    def _report_conflict(self, earlier: Grounded, later: Grounded, turn: str) -> None:
        place = earlier.rule.place
        message = (
            f"this rule conflicts with the one at {place}: in a turn where `{turn}`, "
            f"this says `{_outcome(later)}` and that says `{_outcome(earlier)}`"
        )
        hint = "make one condition narrower than the other, or put both actions in one rule"
        related = [Related(earlier.statement.span, "the other rule")]
        self._report.add("conflict", later.statement.span, message, hint, related=related)

    def _ranks(self) -> dict[int, int]:
        ranks = dict.fromkeys(self._binding, 0)
        for loser in reversed(list(TopologicalSorter(self._beaten_by).static_order())):
            for winner in self._beaten_by.get(loser, ()) if loser not in self._replaced else ():
                ranks[winner] = max(ranks[winner], ranks[loser] + 1)
        return ranks

    def _warn_of_idle_statements(self) -> None:
        groundings: defaultdict[Span, list[int]] = defaultdict(list)
        for at, each in enumerate(self._all):
            if at not in self._replaced:
                groundings[each.statement.span].append(at)
        for span, rules in groundings.items():
            if all(map(self._why_idle, rules)) and (why := self._why_idle(rules[0])):
                reason, others = why
                related = [Related(self._all[at].statement.span, "this one") for at in others[:5]]
                hint = "change its condition, or remove it"
                self._report.add("never-wins", span, reason, hint, related=related)

    def _why_idle(self, at: int) -> tuple[str, list[int]] | None:
        boxes = self._boxes[at]
        if not boxes:
            return "this condition can never hold", []
        if self._all[at].statement.force == "never":
            return None
        guards = self._guards_on(at)
        if self._space.covers([box for guard in guards for box in self._boxes[guard]], boxes):
            return "this rule can never fire: whenever it holds, a guard forbids its action", guards
        acts = {act for each in self._alternatives[at] for act in each.acts}
        winners = [
            winner
            for winner in self._beaten_by.get(at, ())
            if winner not in self._replaced
            and (self._is_sure(winner) or _outcome(self._all[winner]) == _outcome(self._all[at]))
        ]
        covering = [
            each.box
            for winner in winners
            for each in self._alternatives[winner]
            if acts.issubset(each.acts)
        ]
        if self._space.covers(covering, boxes):
            return "this rule can never win: whenever it holds, another comes first", winners
        return None

    def _guards_on(self, at: int) -> list[int]:
        return [guard for key in self._all[at].rule.then for guard in self._guards.get(key, ())]

    def _is_sure(self, at: int) -> bool:
        """Whether a rule fires whenever it holds."""
        actions = [self._scope.actions[key] for key in self._all[at].rule.then]
        return not self._guards_on(at) and not any(
            action.name in _NOT_ALWAYS_POSSIBLE
            or action.does
            or (action.replies and all(len(reply) > 1 for reply in action.replies))
            for action in actions
        )


def _outcome(grounded: Grounded) -> str:
    return ", ".join(grounded.rule.then) + (" and continue" if grounded.rule.continues else "")
