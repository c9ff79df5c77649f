"""Rule statements to grounded rules: one for each slot that the variable `slot` can stand for."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from enum import IntEnum
from itertools import groupby
from typing import NamedTuple

from budwood.compiler.conditions import fact_of, leaves, normal_form, spell_condition, suits
from budwood.compiler.program import ActionSpec, Rule, Slot, action_key, all_steps
from budwood.compiler.report import Report
from budwood.compiler.scope import SLOT_ACTIONS, Scope
from budwood.compiler.sources import MAX_RULES, Files
from budwood.dsl import syntax
from budwood.dsl.diagnostics import Fault
from budwood.dsl.syntax import VARIABLE, Event, Name, Probe, Term, map_names


class Breadth(IntEnum):
    """How many slots a statement is about. Between equal conditions, the narrower wins."""

    NAMED = 0
    LISTED = 1
    EVERY = 2


class Grounded(NamedTuple):
    rule: Rule
    statement: syntax.Rule
    breadth: Breadth


def ground_rules(files: Files, scope: Scope, report: Report) -> list[Grounded]:
    grounded: list[Grounded] = []
    for statement in files.each(syntax.Rule):
        with report.catching():
            grounded += _Statement(statement, files, scope, report).groundings()
        if len(grounded) > MAX_RULES:
            message = f"a bot may have {MAX_RULES:,} grounded rules at most"
            raise report.abandon(statement.span, message, "narrow rules with `for slot in ...`")
    return grounded


def guards_among(grounded: Sequence[Grounded]) -> tuple[Rule, ...]:
    return tuple(
        rule for rule, statement, _ in grounded if statement.force == "never" and rule.then
    )


def advice_among(grounded: Sequence[Grounded]) -> tuple[Rule, ...]:
    """That of an including file comes first."""
    advice = (each for each in grounded if each.statement.force == "advise")
    by_file = [list(run) for _, run in groupby(advice, lambda each: each.statement.span.source)]
    return tuple(each.rule for run in reversed(by_file) for each in run)


class _Statement:
    def __init__(self, rule: syntax.Rule, files: Files, scope: Scope, report: Report) -> None:
        self._rule = rule
        self._place = files.place(rule.span)
        self._scope = scope
        self._report = report
        self._parts: list[Event | Probe | Term] = [*leaves(rule.condition), *rule.actions]
        self._open = [part for part in self._parts if _is_variable(_slot_in(part))]

    def groundings(self) -> Iterator[Grounded]:
        rule = self._rule
        if rule.over and not self._open:
            message = "`for slot in` lists slots, but the rule does not use `slot`"
            raise Fault("bad-variable", rule.over[0].span, message, "remove the `for` part")
        if self._open:
            return self._for_each_slot()
        self._warn_of_unheard(self._parts)
        try:
            return iter([self._ground(rule, Breadth.NAMED)])
        except Fault:
            self._check(self._parts)
            raise

    def _for_each_slot(self) -> Iterator[Grounded]:
        errors = self._report.errors
        closed = [part for part in self._parts if not _is_variable(_slot_in(part))]
        self._warn_of_unheard(closed)
        self._check(closed)
        for name in {name.text: name for name in self._rule.over}.values():
            parts = [_bind(part, name) for part in self._open]
            self._warn_of_unheard(parts)
            if self._check(parts) and self._report.errors == errors:
                yield self._ground(_bind(self._rule, name), Breadth.LISTED)
        if self._rule.over or self._report.errors > errors:
            return
        slots = [slot for slot in self._scope.slots.values() if self._makes_sense(slot)]
        for slot in slots:
            yield self._ground(_bind(self._rule, self._name(slot)), Breadth.EVERY)
        if not slots:
            self._explain_no_slot()

    def _name(self, slot: Slot) -> Name:
        return (_slot_in(self._open[0]) or Name("", self._rule.span))._replace(text=slot.name)

    def _makes_sense(self, slot: Slot) -> bool:
        for part in self._open:
            term = part.term if isinstance(part, Event) and part.speaker == "system" else part
            if isinstance(term, Term):
                if action_key(term.name.text, slot.name) not in self._scope.actions:
                    return False
            elif not suits(term, slot):
                return False
        with suppress(Fault):  # such as a value of another type
            for part in self._open:
                self._resolve(_bind(part, self._name(slot)))
            return True
        return False

    def _explain_no_slot(self) -> None:
        """A misspelt name makes sense for no slot, and is the likelier cause."""
        actions = {action_key(name, VARIABLE): ActionSpec(name) for name in SLOT_ACTIONS}
        lenient = Scope(
            {VARIABLE: Slot(VARIABLE)}, {}, self._scope.intents, self._scope.actions | actions
        )
        errors = self._report.errors
        for part in self._open:
            try:
                self._resolve(part, lenient)
            except Fault as fault:
                if fault.diagnostic.code != "bad-value":
                    self._report.keep(fault.diagnostic)
        if self._report.errors == errors:
            message = "there is no slot for which both sides of this rule make sense"
            hint = "check which slots are informable and requestable"
            self._report.add("never-wins", self._rule.span, message, hint)

    def _check(self, parts: list[Event | Probe | Term]) -> bool:
        """Report the fault of every part, where grounding would stop at the first."""
        sound = 0
        for part in parts:
            with self._report.catching():
                self._resolve(part)
                sound += 1
        return sound == len(parts)

    def _resolve(self, part: Event | Probe | Term, scope: Scope | None = None) -> None:
        if isinstance(part, Term):
            self._actions(part, scope or self._scope)
        else:
            fact_of(part, scope or self._scope)

    def _actions(self, term: Term, scope: Scope) -> list[ActionSpec]:
        if self._rule.force == "never":
            return scope.actions_named(term)
        action = scope.action(term)
        steps = all_steps(action, scope.actions)
        if self._rule.force == "advise" and any(s.declared and (s.calls or s.ends) for s in steps):
            message = f"`{action.name}` calls or ends, so only a binding rule may start it"
            raise Fault("unsafe-advice", term.name.span, message, "write `if ... then ...`")
        return [action]

    def _warn_of_unheard(self, parts: list[Event | Probe | Term]) -> None:
        for part in parts:
            name = _slot_in(part)
            slot = name and self._scope.slots.get(name.text)
            if not name or not slot or isinstance(part, Term) or suits(part, slot):
                continue
            asks = isinstance(part, Event) and part.term.name.text in ("request", "confirm")
            verb, trait = ("ask about", "requestable") if asks else ("give", "informable")
            message = f"users cannot {verb} `{slot.name}`, so this never holds"
            self._report.add(
                "unheard-slot", name.span, message, addition=f"slot {slot.name} {trait}"
            )

    def _ground(self, bound: syntax.Rule, breadth: Breadth) -> Grounded:
        when = normal_form(bound.condition, self._scope, bound.span) if bound.condition else ((),)
        keys = [spec.key for term in bound.actions for spec in self._actions(term, self._scope)]
        then = tuple(dict.fromkeys(keys))
        condition, actions = spell_condition(when), ", ".join(then)
        if bound.force == "never":
            text = f"never {actions}" + (f" if {condition}" if condition else "")
        else:
            text = f"if {condition} then {actions}" if condition else actions
            text = f"advise {text}" if bound.force == "advise" else text
            text += " and continue" if bound.continues else ""
        rule = Rule(when, then, text, bound.text, self._place, bound.continues)
        return Grounded(rule, self._rule, breadth)


def _slot_in(part: Event | Probe | Term) -> Name | None:
    if isinstance(part, Probe):
        return next((n for n in (part.argument, part.name) if n and n.role == "slot"), None)
    return part.term.slot if isinstance(part, Event) else part.slot


def _is_variable(name: Name | None) -> bool:
    return name is not None and name.text == VARIABLE and name.role in ("slot", "subject")


def _bind(node: syntax.Node, slot: Name) -> syntax.Node:
    return map_names(node, lambda n: Name(slot.text, slot.span, n.role) if _is_variable(n) else n)
