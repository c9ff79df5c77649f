"""What a bot can do: the generated actions, the declared ones, and their replies."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

from budwood.compiler.conditions import normal_form
from budwood.compiler.declarations import Declared
from budwood.compiler.program import ActionSpec, Condition, Template
from budwood.compiler.report import Report
from budwood.compiler.revisions import GENERATED_ACTIONS
from budwood.compiler.scope import Scope
from budwood.compiler.sources import Files
from budwood.dsl.diagnostics import Related
from budwood.dsl.syntax import Constant, Name, Pattern, Term

Text = TypeVar("Text", Pattern, Constant)


def define_actions(
    actions: Mapping[str, Declared], files: Files, scope: Scope, has_table: bool, report: Report
) -> list[Name]:
    """Fill in the scope's actions, and give the placeholders of their replies."""
    own = {name: each for name, each in actions.items() if name not in GENERATED_ACTIONS}
    declared = [spec for each in own.values() for spec in _declared(each, scope, report)]
    scope.actions = {spec.key: spec for spec in (*_generated(scope, has_table), *declared)}
    for name in (name for name in actions if name not in own):
        for word, traits in actions[name].traits.items():
            if word != "choices" and (name, word) != ("bye", "ends"):
                message = f"`{name}` is a generated action: it can be reworded, but has no `{word}`"
                hint = "declare an action with a name of its own"
                report.add("generated-action", traits[0].span, message, hint)
    _check_cancels(own, scope, report)
    placeholders = _define_replies(files, scope, report)
    _define_sequences(own, scope, report)
    for name, each in own.items():
        spec = scope.actions[name]
        worded = any(statement.patterns for statement in each.statements)
        if not (worded or spec.is_task or each.traits.keys() & {"does", "ends", "cancels"}):
            message = f"the action `{name}` says and does nothing"
            report.add("silent-action", each.name.span, message, f'word it: `action {name}: "..."`')
    return placeholders


def _template(reply: Pattern) -> Template:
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
        cancels=declared.texts("cancels"),
        waits="waits" in traits,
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
        own = [pattern.span for each in declared.statements for pattern in each.patterns[:1]]
        own += [
            t.span
            for word in ("waits", "cancels", "choices")
            for t in declared.traits.get(word, ())
        ]
        for span in () if scope.actions[name].is_task else own:
            message = f"`{name}` is a sequence, so it says and does only what its steps do"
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
        sequence = scope.actions[name]
        scope.actions[name] = _flattened(sequence, [scope.actions[key] for key in steps[name]])


def _flattened(sequence: ActionSpec, steps: Sequence[ActionSpec]) -> ActionSpec:
    """Replace inner sequences by their steps. A task stays whole: its steps wait for it."""
    inner = [step for step in steps if step.does and not step.is_task]
    keys = (key for step in steps for key in (step.does if step in inner else [step.key]))
    ends = sequence.ends or any(step.ends for step in inner)
    return replace(sequence, does=tuple(dict.fromkeys(keys)), ends=ends)


def _check_cancels(actions: Mapping[str, Declared], scope: Scope, report: Report) -> None:
    for declared in actions.values():
        for other in declared.names("cancels"):
            with report.catching():
                if not scope.action(Term(other)).is_task:
                    message = f"`{other.text}` is never pending, since it needs and calls nothing"
                    report.add("contradiction", other.span, message, "name another action")


def _define_replies(files: Files, scope: Scope, report: Report) -> list[Name]:
    """Word the actions, and give the placeholders that are used."""
    replies: dict[tuple[str, Condition | None], list[Pattern]] = {}
    choices: dict[str, list[Constant]] = {}
    for statement in files.declarations("action"):
        with report.catching():
            key, condition = scope.action(statement.heading).key, statement.condition
            when = normal_form(condition, scope, statement.name.span) if condition else None
            _add_or_replace(replies.setdefault((key, when), []), statement.patterns, files)
            for trait in (trait for trait in statement.traits if trait.word == "choices"):
                _add_or_replace(choices.setdefault(key, []), trait.values, files)

    # The first condition that holds decides, so those of an including file go first.
    position = {file.tree.source: at for at, file in enumerate(files.in_order)}
    worded = [(key, when, variants) for (key, when), variants in replies.items() if variants]
    for key, when, variants in sorted(worded, key=lambda each: -position[each[2][-1].span.source]):
        spec, templates = scope.actions[key], tuple(dict.fromkeys(map(_template, variants)))
        if when is None:
            scope.actions[key] = replace(spec, replies=templates)
        else:
            scope.actions[key] = replace(spec, replies_if=(*spec.replies_if, (when, templates)))
    for key, labels in choices.items():
        texts = tuple(dict.fromkeys(str(label.value) for label in labels))
        scope.actions[key] = replace(scope.actions[key], choices=texts)
    patterns = (pattern for _, _, variants in worded for pattern in variants)
    return [part for pattern in patterns for part in pattern.parts if isinstance(part, Name)]


def _add_or_replace(texts: list[Text], new: Sequence[Text], files: Files) -> None:
    """What an including file says replaces what the included ones do. Anything else adds up."""
    if new and texts and texts[-1].span.source is not new[0].span.source:
        texts[:] = [old for old in texts if not files.overrides(new[0].span, old.span)]
    texts += new
