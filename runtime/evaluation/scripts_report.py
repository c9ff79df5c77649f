"""The results of `test` blocks: in words, as JSON and as JUnit XML."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree

from budwood.compiler.program import Step
from budwood.dsl.values import quote
from budwood.runtime.dialogue.reply import Reply
from budwood.runtime.evaluation.scripts import Check, Exchange, ScriptResult, ScriptsReport
from budwood.runtime.model.acts import Act

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def describe_failure(result: ScriptResult) -> str:
    """The conversation up to its first step that failed, and why the bot did what it did."""
    lines = []
    for exchange in result.exchanges:
        if exchange.user is not None:
            lines.append(f"  user  {_user(exchange.user)}")
        lines.append(f"  bot   {exchange.reply.text}")
        if failed := [check for check in exchange.checks if not check.passed]:
            lines += ["", _fault(failed[0], exchange.reply), *_account(exchange)]
            break
    if later := sum(not check.passed for check in result.checks) - 1:
        lines.append(f"{later} later {'step' if later == 1 else 'steps'} failed too.")
    return "\n".join(lines)


def as_json(report: ScriptsReport) -> dict[str, object]:
    return {
        "turns": report.turns,
        "passed": report.passed,
        "tests": [
            {
                "title": result.script.title,
                "file": result.script.place.file,
                "line": result.script.place.line,
                "passed": result.passed,
                "failures": list(_failures(result)),
            }
            for result in report.results
        ],
        "unreached_rules": [
            {"file": rule.place.file, "line": rule.place.line, "rule": rule.source}
            for rule in report.unreached
        ],
    }


def as_junit(report: ScriptsReport) -> bytes:
    def add(parent: ElementTree.Element, tag: str, **attributes: object) -> ElementTree.Element:
        written = {name: _for_xml(str(value)) for name, value in attributes.items()}
        return ElementTree.SubElement(parent, tag, written)

    results, root = report.results, ElementTree.Element("testsuites")
    failures = sum(not result.passed for result in results)
    seconds = f"{sum(result.seconds for result in results):.3f}"
    suite = add(
        root, "testsuite", name="budwood", tests=len(results), failures=failures, errors=0,
        skipped=0, time=seconds,
    )  # fmt: skip
    for result in results:
        place = result.script.place
        case = add(
            suite, "testcase", classname=place.file, name=result.script.title, file=place.file,
            line=place.line, time=f"{result.seconds:.3f}",
        )  # fmt: skip
        if first := next(_failures(result), None):
            add(case, "failure", message=first["message"]).text = _for_xml(describe_failure(result))
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))


def _failures(result: ScriptResult) -> Iterator[dict[str, object]]:
    for exchange in result.exchanges:
        for check in (check for check in exchange.checks if not check.passed):
            yield {
                "line": check.step.place.line,
                "message": _fault(check, exchange.reply),
                "expected": list(check.expected),
                "says": check.step.text,
                "actions": [str(action) for action in exchange.reply.actions],
                "text": exchange.reply.text,
            }


def _user(step: Step) -> str:
    return ", ".join(str(Act(*act)) for act in step.acts) if step.text is None else step.text


def _fault(check: Check, reply: Reply) -> str:
    if check.right_actions:
        return f"{check.step.place}: the reply does not say {quote(check.step.text or '')}"
    taken = ", ".join(map(str, reply.actions)) or "nothing"
    return f"{check.step.place}: expected {', '.join(check.expected)}, but the bot did {taken}"


def _account(exchange: Exchange) -> Iterator[str]:
    if exchange.user is not None and exchange.user.text is not None:
        best = exchange.reply.reason.turn.hypotheses[0]
        yield f"  heard    {', '.join(map(str, best.acts))} ({best.score:.2f})"
    for line in exchange.reply.explanation.splitlines():
        yield f"  because  {line}"


def _for_xml(text: str) -> str:
    return _NOT_IN_XML.sub(lambda found: ascii(found[0])[1:-1], text)
