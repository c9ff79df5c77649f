"""What users can say: slots, synonyms and intents."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import get_args

from budwood.compiler.declarations import Declared
from budwood.compiler.program import NULL, Either, Fill, Intent, Phrase, Slot
from budwood.compiler.report import Report
from budwood.compiler.scope import PLAIN_INTENTS, Scope
from budwood.compiler.slot_types import SlotType
from budwood.compiler.sources import MAX_INTENTS, MAX_SLOTS, Files
from budwood.dsl import syntax
from budwood.dsl.diagnostics import Fault, Related, listing, nearest
from budwood.dsl.syntax import Name
from budwood.dsl.values import Value, fold, quote

_TYPES: dict[str, SlotType] = {name: name for name in get_args(SlotType)}


def define_synonyms(files: Files, scope: Scope, report: Report) -> None:
    meanings: dict[str, Name] = {}
    for synonym in files.each(syntax.Synonym):
        value = synonym.value
        for other in synonym.others:
            if not fold(other.text) or not fold(value.text):
                report.add("bad-value", other.span, "a synonym and its value cannot be empty")
            earlier = meanings.get(fold(other.text), value)
            if earlier.text != value.text and not files.overrides(value.span, earlier.span):
                message = f"{quote(other.text)} already stands for {quote(earlier.text)}"
                related = [Related(earlier.span, "the earlier meaning")]
                report.add("contradiction", other.span, message, "keep one", related=related)
            meanings[fold(other.text)] = value
    scope.synonyms = {other: value.text for other, value in meanings.items()}


def define_slots(
    slots: Mapping[str, Declared], actions: Mapping[str, Declared], scope: Scope, report: Report
) -> None:
    _check_count(slots, MAX_SLOTS, "slots", report)
    collected = {
        name
        for action in actions.values()
        for name in (*action.texts("needs"), *action.texts("accepts"))
    }
    for name, declared in slots.items():
        informable, requestable = "informable" in declared.traits, "requestable" in declared.traits
        called = [str(words.value) for words in declared.values("called") if fold(str(words.value))]
        # Users go on calling a renamed slot what they did.
        spaced = [n.replace("_", " ").strip() or n for n in (name, *declared.former_names)]
        slot = Slot(
            name,
            _slot_type(declared, report),
            informable,
            requestable,
            called=tuple(dict.fromkeys(called or spaced)),
            was=declared.former_names,
            given=informable or not requestable or name in collected,
            kept="kept" in declared.traits,
            unless=declared.texts("unless"),
        )
        choices: dict[str, Value] = {}
        for constant in declared.values("one of"):
            with report.catching():
                choice = Scope().value(slot, constant)  # as written: no synonym changes a choice
                choices.setdefault(fold(str(choice)), choice)
        slot = replace(slot, choices=tuple(choices.values()))
        for constant in declared.values("default"):
            with report.catching():
                slot = replace(slot, default=scope.value(slot, constant))
        scope.slots[name] = slot


def define_intents(intents: Mapping[str, Declared], scope: Scope, report: Report) -> None:
    _check_count(intents, MAX_INTENTS, "intents", report)
    for name, declared in intents.items():
        phrases: list[Phrase] = []
        for statement in declared.statements:
            with report.catching():
                slot, value = _heading(statement, scope)
                for pattern in statement.patterns:
                    with report.catching():
                        phrases.append(Phrase(_phrase(pattern, scope), slot, value))
        if name != NULL:
            scope.intents[name] = Intent(name, tuple(dict.fromkeys(phrases)), declared.former_names)


def check_interruptions(slots: Mapping[str, Declared], scope: Scope, report: Report) -> None:
    for name, declared in slots.items():
        for trait in declared.traits.get("unless", ()):
            if scope.slots[name].type != "verbatim":
                message = "`unless` is only for a verbatim slot"
                report.add(
                    "contradiction", trait.span, message, addition=f"slot {name} is verbatim"
                )
            for intent in trait.names:
                with report.catching():
                    scope.intent(intent)


def check_takes_slot(term: syntax.Term) -> None:
    if term.slot and term.name.text in PLAIN_INTENTS:
        message = f"the intent `{term.name.text}` takes no slot"
        raise Fault("bad-heading", term.slot.span, message, f"write just `{term.name.text}`")


def _check_count(found: Mapping[str, Declared], limit: int, nouns: str, report: Report) -> None:
    if len(found) > limit:
        span = list(found.values())[limit].name.span
        raise report.abandon(span, f"a bot may have {limit:,} {nouns} at most")


def _slot_type(declared: Declared, report: Report) -> SlotType:
    for name in declared.names("is"):
        if name.text in _TYPES:
            return _TYPES[name.text]
        fix = nearest(name.text, _TYPES)
        hint = None if fix else f"a slot is {listing(list(_TYPES))}"
        report.add("unknown-type", name.span, f"there is no type `{name.text}`", hint, fix)
    return "text"


def _heading(statement: syntax.Declaration, scope: Scope) -> tuple[str | None, Value | None]:
    name, slot, constant = statement.heading
    if name.text == NULL and statement.patterns:
        message = "`null` is whatever is not understood, so it has no phrases"
        hint = "give them an intent of their own, such as `out_of_scope`"
        raise Fault("bad-heading", name.span, message, hint)
    check_takes_slot(statement.heading)
    if slot is None:
        return None, constant.value if constant else None
    found = scope.slot(slot)
    return found.name, scope.value(found, constant) if constant else None


def _phrase(pattern: syntax.Pattern, scope: Scope) -> tuple[str | Fill | Either, ...]:
    if all(isinstance(part, str) and not part.strip() for part in pattern.parts):
        raise Fault("bad-string", pattern.span, "a phrase cannot be empty", "remove it")
    return _parts(pattern.parts, scope)


def _parts(
    parts: Sequence[str | Name | syntax.Choice], scope: Scope
) -> tuple[str | Fill | Either, ...]:
    resolved: list[str | Fill | Either] = []
    for part in parts:
        if isinstance(part, str):
            resolved.append(part)
        elif isinstance(part, Name):
            resolved.append(Fill(scope.slot(part).name))
        else:
            resolved.append(Either(tuple(_parts(option, scope) for option in part.options)))
    return tuple(resolved)
