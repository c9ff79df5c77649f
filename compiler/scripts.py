"""`test` blocks."""

from budwood.compiler.ontology import check_takes_slot
from budwood.compiler.program import Script, Step, action_key
from budwood.compiler.report import Report
from budwood.compiler.scope import Scope
from budwood.compiler.sources import Files
from budwood.dsl import syntax
from budwood.dsl.notation import ActParts


def compile_tests(files: Files, scope: Scope, report: Report) -> tuple[Script, ...]:
    scripts = []
    for title, written in files.each(syntax.Test):
        if not written:
            hint = "add `user` and `system` lines below it, indented"
            report.add("bad-test", title.span, "this test has no steps", hint)
        steps = []
        for speaker, span, terms, text in written:
            acts, actions = [], []
            for term in terms:
                with report.catching():
                    if speaker == "user":
                        acts.append(_act(term, scope))
                    else:
                        actions.append(_action(term, scope))
            steps.append(Step(speaker, files.place(span), text, tuple(acts), tuple(actions)))
        scripts.append(Script(title.text, files.place(title.span), tuple(steps)))
    return tuple(scripts)


def _act(term: syntax.Term, scope: Scope) -> ActParts:
    # A value stays as it is written: a test may well try one that the slot refuses.
    intent = scope.intent(term.name)
    check_takes_slot(term)
    slot = scope.slot(term.slot).name if term.slot else None
    return intent, slot, term.value.value if term.value else None


def _action(term: syntax.Term, scope: Scope) -> str:
    name = term.name.text
    if name in syntax.TASK_NOTICES and term.slot:
        return action_key(name, scope.action(syntax.Term(term.slot)).key)
    if name == "search_failed" and scope.has_table and not term.slot:
        return name
    return scope.action(term).key
