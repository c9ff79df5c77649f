"""Looking up what a name or a value means, with a helpful fault when it means nothing."""

from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, field

from budwood.compiler.program import NULL, STANDARD_INTENTS, ActionSpec, Intent, Slot, action_key
from budwood.compiler.revisions import GENERATED_ACTIONS
from budwood.compiler.slot_types import is_loose, stored_form
from budwood.dsl.diagnostics import Code, Fault, listing, nearest
from budwood.dsl.lexer import is_reserved, is_word
from budwood.dsl.syntax import VARIABLE, Constant, Name, Term
from budwood.dsl.values import Value, fold, quote

SLOT_ACTIONS = ("request", "confirm", "select", "inform")
PLAIN_INTENTS = frozenset({*STANDARD_INTENTS, NULL} - {"inform", "request", "confirm", "deny"})

_VALUE_FORMS = {
    "number": "a number",
    "flag": "`true` or `false`",
    "date": 'a date such as "2027-01-08"',
    "time": 'a time such as "19:30"',
}


@dataclass
class Scope:
    slots: dict[str, Slot] = field(default_factory=dict)
    synonyms: dict[str, str] = field(default_factory=dict)
    intents: dict[str, Intent] = field(default_factory=dict)
    actions: dict[str, ActionSpec] = field(default_factory=dict)
    cells: Callable[[str], Container[str]] = lambda slot: ()  # folded, from the slot's column
    _choices: dict[str, dict[str, Value]] = field(default_factory=dict)

    @property
    def has_table(self) -> bool:
        return "offer" in self.actions

    def slot(self, name: Name) -> Slot:
        if name.text in self.slots:
            return self.slots[name.text]
        if name.text == VARIABLE:
            message = "the variable `slot` can stand only in a rule"
            raise Fault("bad-variable", name.span, message, "name a slot")
        raise unknown("unknown-slot", "slot", name, self.slots)

    def intent(self, name: Name) -> str:
        if name.text in self.intents or name.text == NULL:
            return name.text
        if name.text in STANDARD_INTENTS:
            message = f"this bot does not declare the intent `{name.text}`"
            raise Fault("unknown-intent", name.span, message, addition=f"intent {name.text}")
        raise unknown("unknown-intent", "intent", name, self.intents, [NULL])

    def action(self, term: Term) -> ActionSpec:
        name, slot = term.name, term.slot
        found = self.actions.get(action_key(name.text, slot and slot.text))
        if found:
            return found
        if name.text in SLOT_ACTIONS:
            raise self._no_slot_action(name, slot)
        if slot and name.text in self.actions:
            message = f"the action `{name.text}` takes no slot"
            raise Fault("unknown-action", slot.span, message, f"write just `{name.text}`")
        if name.text in GENERATED_ACTIONS:
            message = f"there is no action `{name.text}`, since the bot has no table"
            raise Fault("unknown-action", name.span, message, "add an `entities` statement")
        plain = {key: action for key, action in self.actions.items() if action.slot is None}
        raise unknown("unknown-action", "action", name, {} if slot else plain, SLOT_ACTIONS)

    def actions_named(self, term: Term) -> list[ActionSpec]:
        """As `action`, where a bare `inform`, say, stands for that of every slot."""
        if term.slot is None and term.name.text in SLOT_ACTIONS:
            return [action for action in self.actions.values() if action.name == term.name.text]
        return [self.action(term)]

    def value(self, slot: Slot, constant: Constant, *, closed: bool = True) -> Value:
        """The stored form of a value for this slot. If `closed`, its `one of` must allow it."""
        stored = stored_form(
            constant.value, slot.type, self.synonyms, lambda text: self._is_listed(slot, text)
        )
        if stored is None:
            form = _VALUE_FORMS.get(slot.type, "some text")
            message = f"`{slot.name}` takes {form}, not {quote(constant.value)}"
            raise Fault("bad-value", constant.span, message, f"write {form}")
        if closed and slot.choices and not is_loose(stored, slot.type):
            return self._choice(slot, stored, constant)
        return stored

    def _is_listed(self, slot: Slot, text: str) -> bool:
        if slot.choices:
            return fold(text) in self._choices_of(slot)
        return slot.informable and slot.type == "text" and fold(text) in self.cells(slot.name)

    def _choices_of(self, slot: Slot) -> dict[str, Value]:
        if slot.name not in self._choices:
            self._choices[slot.name] = {fold(str(choice)): choice for choice in slot.choices}
        return self._choices[slot.name]

    def _choice(self, slot: Slot, stored: Value, constant: Constant) -> Value:
        choice = self._choices_of(slot).get(fold(str(stored)))
        if choice is None:
            choices = [quote(choice) for choice in slot.choices]
            message = f"`{slot.name}` can only be {listing(choices)}"
            fix = nearest(quote(stored), choices)
            raise Fault(
                "bad-value", constant.span, message, None if fix else "use one of these", fix
            )
        return choice

    def _no_slot_action(self, name: Name, slot: Name | None) -> Fault:
        if slot is None:
            message = f"the action `{name.text}` needs a slot"
            example = next((key for key in self.actions if key.startswith(f"{name.text}(")), None)
            hint = f"write it like `{example or action_key(name.text, 'area')}`"
            return Fault("unknown-action", name.span, message, hint)
        if name.text == "confirm" and slot.text in self.actions and slot.text not in self.slots:
            reason, addition = "is not read back", f"action {slot.text} confirms"
        elif name.text == "inform":
            reason, addition = "is not requestable", f"slot {self.slot(slot).name} requestable"
        else:
            reason = "is neither informable nor needed by an action"
            addition = f"slot {self.slot(slot).name} informable"
        message = f"there is no action `{name.text}({slot.text})`, since `{slot.text}` {reason}"
        return Fault("unknown-action", slot.span, message, addition=addition)


def unknown(
    code: Code,
    noun: str,
    name: Name,
    declared: Mapping[str, Slot | Intent | ActionSpec],
    others: Iterable[str] = (),
) -> Fault:
    for heir in declared.values():
        if name.text in heir.was:
            message = f"the {noun} `{name.text}` has been renamed to `{heir.name}`"
            return Fault("former-name", name.span, message, fix=heir.name)
    fix = nearest(name.text, [*declared, *others])
    is_free = is_word(name.text) and not is_reserved(name.text, noun)
    addition = f"{noun} {name.text}" if is_free else None
    return Fault(code, name.span, f"there is no {noun} `{name.text}`", None, fix, addition)
