"""Rules for the turns of stories that a network may not or cannot take.

Only a rule may call the application or start a form, and the network never sees a slot's value.
For each intent this finds a usual answer, then exceptions to it, then exceptions to those, each
with the simplest condition that the stories bear out. All other turns are left to the network.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, product

from budwood.compiler.program import Fact, Place
from budwood.runtime.importers.folder import Notes
from budwood.runtime.importers.rasa.rules import FILLING, Rule, outcome, system_fact, widenings
from budwood.runtime.importers.rasa.turns import Dialogue, Reader, Turn

Outcome = tuple[str, ...]
_NETWORK: Outcome = ()
# These mean nothing without the question: a stray "yes" must not start a call.
_ANSWER = re.compile(r"(\w*_)?(affirm|negate|deny|confirm|inform|yes|no|ok)(ative|ation)?(_\w*)?")


@dataclass(frozen=True)
class Case:
    """One turn of a story."""

    intent: str
    clues: tuple[Fact, ...]  # what a condition may name, from the most telling to the least
    facts: frozenset[Fact]  # all that is so
    outcome: Outcome
    is_bound: bool  # the network may not give this answer
    is_first: bool
    place: Place = field(compare=False)
    history: Hashable = field(compare=False)  # the story so far, without its values
    hangs_on_value: bool = False

    @property
    def needs_rule(self) -> bool:
        return self.is_bound or self.hangs_on_value

    @property
    def is_in_form(self) -> bool:
        return any(clue.kind == "pending" for clue in self.clues)

    def meets(self, facts: Iterable[Fact]) -> bool:
        return all(
            (replace(f, negated=False) not in self.facts) if f.negated else f in self.facts
            for f in facts
        )

    def is_served_by(self, answer: Outcome) -> bool:
        return answer == self.outcome or (answer == _NETWORK and not self.needs_rule)


def cases_of(dialogues: Iterable[Dialogue], reader: Reader, bound: Collection[str]) -> list[Case]:
    """`bound` are the actions that only a rule may take."""
    cases = [case for dialogue in dialogues for case in _cases(dialogue, reader, bound)]
    by_value = _decided_by_value(cases)
    return [replace(case, hangs_on_value=case in by_value) for case in dict.fromkeys(cases)]


def induce(
    stated: Sequence[Rule], cases: Iterable[Case], notes: Notes
) -> tuple[list[Rule], list[Case]]:
    """All the rules, the strongest first, and the cases that are left to the network."""
    by_intent: defaultdict[str, list[Rule]] = defaultdict(list)
    for rule in stated:
        by_intent[rule.intent].append(rule)
    covered: defaultdict[Rule | str, list[Case]] = defaultdict(list)
    for case in cases:
        first = next((rule for rule in by_intent[case.intent] if case.meets(rule.facts)), None)
        covered[first or case.intent].append(case)
    learner = _Learner(notes)
    for rule in stated:
        if rule.is_open:
            learner.refine(covered[rule], rule.facts, rule.actions)
        else:
            learner.give_up(covered[rule], rule.actions, f"the rule at {rule.place} comes first")
        learner.rules.append(rule)
    for intent in sorted(key for key in covered if isinstance(key, str)):
        learner.learn(intent, covered[intent])
    return learner.rules, learner.left


class _Learner:
    def __init__(self, notes: Notes) -> None:
        self.rules: list[Rule] = []
        self.left: list[Case] = []
        self._notes = notes

    def learn(self, intent: str, cases: list[Case]) -> None:
        """The usual answer is what the bare intent gets at a story's start, else the commonest."""
        facts = (Fact("user", intent),)
        openers = [case for case in cases if case.is_first]
        plain = [case for case in openers if not case.clues]
        outside = [case for case in cases if not case.is_in_form]
        voters = plain or (openers if _ANSWER.fullmatch(intent) else outside)
        votes = Counter(case.outcome if case.is_bound else _NETWORK for case in voters)
        usual = max(votes, key=votes.__getitem__, default=_NETWORK)
        self._branch(cases, facts, usual)

    def refine(self, cases: list[Case], facts: tuple[Fact, ...], usual: Outcome) -> None:
        """Add exceptions for the cases that the usual answer does not serve."""
        while found := _best_exception(cases, usual):
            extra, answer = found
            self._branch([c for c in cases if c.meets(extra)], (*facts, *extra), answer)
            cases = [case for case in cases if not case.meets(extra)]
        self.give_up(cases, usual, "nothing that a rule can see tells it from other stories")
        self.left += [case for case in cases if usual == _NETWORK and not case.needs_rule]

    def give_up(self, cases: Iterable[Case], answer: Outcome, reason: str) -> None:
        for case in (case for case in cases if not case.is_served_by(answer)):
            self._notes.at(
                case.place, f"the bot will not answer `{', '.join(case.outcome)}` here: {reason}"
            )

    def _branch(self, cases: list[Case], facts: tuple[Fact, ...], usual: Outcome) -> None:
        self.refine(cases, facts, usual)
        if usual != _NETWORK:
            place = next(case.place for case in cases if case.outcome == usual)
            self.rules.append(Rule(_without_implied(facts), usual, place))


def _best_exception(
    cases: Sequence[Case], usual: Outcome
) -> tuple[tuple[Fact, ...], Outcome] | None:
    """The condition and answer that mend the most cases. Sets of cases are ints."""
    wrong = [case for case in cases if not case.is_served_by(usual)]
    if not wrong:
        return None
    holds: defaultdict[Fact, int] = defaultdict(int)
    wants: defaultdict[Outcome, int] = defaultdict(int)
    served = 0
    for at, case in enumerate(cases):
        for fact in case.facts:
            holds[fact] |= 1 << at
        wants[case.outcome] |= 1 << at
        served |= case.is_served_by(usual) << at
    past = sorted((f for f in holds if f.kind in ("earlier user", "earlier system")), key=repr)
    past += [replace(fact, negated=True) for fact in past]
    holds |= {f: ~holds[replace(f, negated=False)] for f in past if f.negated}

    def worth(proposal: tuple[tuple[Fact, ...], Outcome]) -> tuple[int, int]:
        extra, answer = proposal
        met = holds[extra[0]] & holds[extra[-1]]
        spoilt = (met & served & ~wants[answer]).bit_count()
        return (met & wants[answer] & ~served).bit_count() - spoilt, -spoilt

    for proposals in _proposals(wrong, past):
        fitting = (
            (extra, case.outcome)
            for extra, case in proposals
            if usual != _NETWORK or _may_overrule_network(extra, case)
        )
        best = max(dict.fromkeys(fitting), key=worth, default=None)
        if best and worth(best)[0] > 0:
            return best
    return None


def _proposals(
    wrong: Sequence[Case], past: Sequence[Fact]
) -> Iterator[Iterable[tuple[tuple[Fact, ...], Case]]]:
    """In rounds: what happened long ago is looked at only when the present does not explain."""
    distinct = list({(case.clues, case.outcome): case for case in wrong}.values())
    singles = [((clue,), case) for case in distinct for clue in case.clues]
    yield [*singles, *((two, case) for case in distinct for two in combinations(case.clues, 2))]
    yield (((fact,), case) for fact, case in product(past, distinct))
    yield (((*clue, fact), case) for (clue, case), fact in product(singles, past))


def _may_overrule_network(facts: Sequence[Fact], case: Case) -> bool:
    """A rule names the value that makes it needed, or the question that is being answered."""
    if not case.is_bound:
        return any(fact.kind == "value" for fact in facts)
    if case.is_in_form and not any(fact.kind in ("system", "pending") for fact in facts):
        return False
    is_anchored = any(fact.kind in ("system", "user", "pending") for fact in facts)
    return is_anchored or not _ANSWER.fullmatch(case.intent)


def _without_implied(facts: Sequence[Fact]) -> tuple[Fact, ...]:
    wider = {wide for fact in facts for wide in widenings(fact)}
    kept = [fact for fact in dict.fromkeys(facts) if fact not in wider]
    return tuple(sorted(kept, key=lambda fact: fact.kind != "user"))


def _cases(dialogue: Dialogue, reader: Reader, bound: Collection[str]) -> Iterator[Case]:
    earlier: set[Fact] = set()
    history: Hashable = None
    for number, turn in enumerate(dialogue.turns):
        earlier.update(Fact("earlier system", key) for key in turn.before if "(" not in key)
        history = hash((history, turn.before, turn.intent, *(f.slot for f in turn.heeded)))
        if turn.intent and outcome(turn):
            clues = _clues(turn, reader)
            facts = {Fact("user", turn.intent), *clues, *map(system_fact, turn.before), *earlier}
            facts.add(Fact("turn", op="=", value=number))
            is_first = number == 1 and not turn.before and not turn.pending
            yield Case(
                turn.intent, clues, frozenset(facts), outcome(turn), _is_bound(turn, bound),
                is_first, turn.place, history,
            )  # fmt: skip
        earlier.update([Fact("earlier user", turn.intent)] if turn.intent else [])


def _clues(turn: Turn, reader: Reader) -> tuple[Fact, ...]:
    slots, given = reader.slot_facts(turn.known), {fact.slot for fact in turn.heeded}
    clues = [
        *(fact for fact in slots if fact.op and fact.slot in given),
        *([turn.asked] if turn.asked else []),
        *(system_fact(key) for key in turn.before[-1:] if "(" not in key),
        *([Fact("pending", turn.pending)] if turn.pending else []),
        *turn.heeded,
        *slots,
        *(wide for fact in slots for wide in widenings(fact)),
    ]
    return tuple(dict.fromkeys(clues))


def _is_bound(turn: Turn, bound: Collection[str]) -> bool:
    if not turn.actions:
        return turn.intent not in FILLING
    # Stories show a form's interruptions too seldom for a network to learn them at every question.
    return turn.pending is not None or any(action in bound for action in turn.actions)


def _decided_by_value(cases: Iterable[Case]) -> set[Case]:
    """The cases that differ from another in their answer, and otherwise only in a value."""
    alike: defaultdict[Hashable, list[tuple[frozenset[Fact], Case]]] = defaultdict(list)
    for case in cases:
        values = frozenset(fact for fact in case.clues if fact.value is not None)
        alike[case.history].append((values, case))
        heard = {fact.slot for fact in case.clues if fact.kind == "user"}
        if given := frozenset(fact for fact in values if fact.slot in heard):
            last = next((fact for fact in case.clues if fact.kind == "system"), None)
            alike[case.intent, last, frozenset(fact.slot for fact in given)].append((given, case))
    decided: set[Case] = set()
    for group in alike.values():
        kinds = {(values, case.outcome) for values, case in group}
        decided.update(
            case
            for values, case in group
            if any(other != values and answer != case.outcome for other, answer in kinds)
        )
    return decided
