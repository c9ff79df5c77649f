"""What a bot can do: the generated actions, the declared ones, and their replies."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from budwood.compiler.declarations import Declared
from budwood.compiler.program import ActionSpec, Template
from budwood.compiler.report import Report
from budwood.compiler.revisions import GENERATED_ACTIONS
from budwood.compiler.scope import Scope
from budwood.compiler.sources import Files
from budwood.dsl.diagnostics import Related
from budwood.dsl.syntax import Name, Pattern

_TASK_TRAITS = ("needs", "accepts", "confirms", "calls", "returns")


def define_actions(
    actions: Mapping[str, Declared], files: Files, scope: Scope, has_table: bool, report: Report
) -> list[Name]:
    """Fill in the scope's actions, and give the placeholders of their replies."""
    own = {name: each for name, each in actions.items() if name not in GENERATED_ACTIONS}
    declared = [spec for each in own.values() for spec in _declared(each, scope, report)]
    scope.actions = {spec.key: spec for spec in (*_generated(scope, has_table), *declared)}
    for name in (name for name in actions if name not in own):
        for word, traits in actions[name].traits.items():
            if (name, word) != ("bye", "ends"):
                message = f"`{name}` is a generated action: it can be reworded, but has no `{word}`"
                hint = "declare an action with a name of its own"
                report.add("generated-action", traits[0].span, message, hint)
    _define_sequences(own, scope, report)
    replies = _replies(files, scope, report)
    for key, patterns in replies.items():
        templates = tuple(dict.fromkeys(map(template, patterns)))
        scope.actions[key] = replace(scope.actions[key], replies=templates)
    for name, each in own.items():
        spec = scope.actions[name]
        if not (spec.replies or spec.is_task or spec.ends or "does" in each.traits):
            message = f"the action `{name}` says and does nothing"
            report.add("silent-action", each.name.span, message, f'word it: `action {name}: "..."`')
    patterns = [pattern for variants in replies.values() for pattern in variants]
    return [part for pattern in patterns for part in pattern.parts if isinstance(part, Name)]


def template(reply: Pattern) -> Template:
    parts = [""]
    for part in reply.parts:
        if isinstance(part, Name):
            parts += [part.text, ""]
        elif isinstance(part, str):
            parts[-1] += part
    return tuple(parts)


def _generated(scope: Scope, has_table: bool) -> Iterator[ActionSpec]:
    yield ActionSpec("hello")
    yield ActionSpec("bye", ends=True)
    yield ActionSpec("repeat")
    yield ActionSpec("reqmore")
    for slot in scope.slots.values():
        if slot.given:
            yield from (ActionSpec(name, slot.name) for name in ("request", "confirm", "select"))
        if slot.requestable:
            yield ActionSpec("inform", slot.name)
    if has_table:
        yield ActionSpec("offer")
        yield ActionSpec("nomatch")


def _declared(declared: Declared, scope: Scope, report: Report) -> Iterator[ActionSpec]:
    name, traits = declared.name.text, declared.traits
    for slot in (*declared.names("needs"), *declared.names("accepts")):
        with report.catching():
            scope.slot(slot)
    if "returns" in traits and "calls" not in traits:
        message = f"`{name}` returns values, but calls nothing"
        report.add("contradiction", traits["returns"][0].span, message, f"add `calls {name}`")
    needs = declared.texts("needs")
    yield ActionSpec(
        name,
        declared=True,
        needs=needs,
        accepts=tuple(slot for slot in declared.texts("accepts") if slot not in needs),
        confirms="confirms" in traits,
        calls=next(iter(declared.texts("calls")), None),
        returns=declared.texts("returns"),
        ends="ends" in traits,
        was=declared.former_names,
    )
    if "confirms" in traits and name in scope.slots:
        message = f"`confirm({name})` would be both this action's read-back and a slot's"
        hint = "rename the action or the slot"
        report.add("contradiction", traits["confirms"][0].span, message, hint)
    elif "confirms" in traits:
        yield ActionSpec("confirm", name)


def _define_sequences(actions: Mapping[str, Declared], scope: Scope, report: Report) -> None:
    steps: dict[str, list[str]] = {}
    for name, declared in actions.items():
        if "does" not in declared.traits:
            continue
        does = declared.traits["does"][0]
        others = [declared.traits[word][0].span for word in _TASK_TRAITS if word in declared.traits]
        for span in others + [p.span for each in declared.statements for p in each.patterns[:1]]:
            message = f"`{name}` is a sequence, so it can only do what its steps do"
            hint = "move this to an action of its own, and make that a step"
            related = [Related(does.span, "made a sequence here")]
            report.add("contradiction", span, message, hint, related=related)
        steps[name] = []
        for term in does.terms:
            with report.catching():
                steps[name].append(scope.action(term).key)
    try:
        order = list(TopologicalSorter(steps).static_order())
    except CycleError as error:
        loop = error.args[1][::-1]
        message = f"a sequence cannot hold itself: {' → '.join(loop)}"
        report.add("sequence-cycle", actions[loop[0]].name.span, message, "remove one of the steps")
        return
    for name in filter(steps.__contains__, order):
        parts = [scope.actions[key] for key in steps[name]]
        scope.actions[name] = replace(
            scope.actions[name],
            does=tuple(dict.fromkeys(key for part in parts for key in part.does or [part.key])),
            # Flattening would otherwise lose the `ends` of an inner sequence.
            ends=scope.actions[name].ends or any(part.ends for part in parts if part.does),
        )


def _replies(files: Files, scope: Scope, report: Report) -> dict[str, list[Pattern]]:
    """The variants of each action. Those of an including file replace the included ones."""
    replies: dict[str, list[Pattern]] = {}
    for statement in files.declarations("action"):
        with report.catching():
            variants = replies.setdefault(scope.action(statement.heading).key, [])
            here = statement.name.span
            if statement.patterns and variants and variants[-1].span.source is not here.source:
                variants[:] = [old for old in variants if not files.overrides(here, old.span)]
            variants += statement.patterns
    return replies
