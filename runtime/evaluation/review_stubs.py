"""The .dm statements that would start to mend a group of troubled turns."""

from collections import Counter
from collections.abc import Iterator, Sequence

from budwood.compiler.program import STANDARD_INTENTS, Program
from budwood.compiler.revisions import GENERATED_ACTIONS
from budwood.dsl.lexer import RESERVED_ANYWHERE, is_word
from budwood.dsl.strings import escape_phrase
from budwood.dsl.values import quote
from budwood.runtime.evaluation.review_turns import Topic, Trouble
from budwood.runtime.language.pack import load_pack

_HAVING = ("has", "have", "with", "without", "allow", "allows", "有", "带")
_PHRASES = 3
_LONGEST = 100  # characters


class Stubs:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._space = load_pack(program.language).space
        actions = (action.name for action in program.actions.values())
        self._taken = {*RESERVED_ANYWHERE, *STANDARD_INTENTS, *GENERATED_ACTIONS, "null"}
        self._taken |= {*program.slots, *program.intents, *actions}

    def write(self, topic: Topic, label: str, troubles: Sequence[Trouble]) -> Iterator[str]:
        if topic.kind == "intent" and label in STANDARD_INTENTS:
            yield from self._standard_intent(label, troubles)
        elif topic.kind == "slot":
            uses = {act.intent for t in troubles for act in t.missed if act.slot == label}
            yield from self._slot(label, searched=uses != {"request"})
        elif topic.kind == "value":
            yield from _synonyms(label, troubles)
        elif topic.kind == "reading":
            yield "# If the words are misread, add them as phrases; if not, add a rule."
            yield from _phrases("# intent NAME", troubles, indent="#     ")
        elif topic.kind == "words" and (named := self._value_and_slot(label)):
            yield f"# This may be a value of {named[1]}: add it, or make it a synonym of one."
            yield f'# synonym "...": {quote(named[0])}'
        elif topic.kind == "words" and self._is_had(topic, troubles):
            yield from self._slot(label, searched=True, trait=" is flag")
        elif topic.kind == "words" and (use := self._use_as_slot(troubles)):
            yield from self._slot(label, searched=use == "inform")
        else:
            name = self._fresh(label)
            yield from _phrases(f"intent {name}", troubles)
            yield from self._answer(name)

    def _standard_intent(self, name: str, troubles: Sequence[Trouble]) -> Iterator[str]:
        # An act with no slot is one that the bot declares, and could not place.
        if name in self._program.intents:
            yield from _phrases(f"intent {name}", troubles)
            return
        yield f"intent {name}"
        if name == "confirm" and any(slot.requestable for slot in self._program.slots.values()):
            yield "if user confirm(slot) then inform(slot)"

    def _value_and_slot(self, label: str) -> tuple[str, str] | None:
        """The value and its slot, if the words end in what a slot is called: "old town area"."""
        for slot in self._program.slots.values():
            for called in slot.called if slot.given else ():
                if label != called and f" {label}".endswith(f"{self._space}{called}"):
                    return label.removesuffix(called).strip(), slot.name
        return None

    def _is_had(self, topic: Topic, troubles: Sequence[Trouble]) -> bool:
        """Whether users speak of it as something that an entity has or lacks."""
        having = sum(
            any(
                word.stem == topic.name and before.text in _HAVING
                for at, word in enumerate(trouble.words)
                for before in trouble.words[max(0, at - 2) : at]
            )
            for trouble in troubles
        )
        return self._program.entities is not None and having >= len(troubles) / 2

    def _use_as_slot(self, troubles: Sequence[Trouble]) -> str | None:
        """Words that come beside other slots, searched by or asked for, may well name another."""
        beside = Counter(
            intent for t in troubles for intent in {act.intent for act in t.acts if act.slot}
        )
        use = max(("request", "inform"), key=beside.__getitem__)
        return use if self._program.entities and beside[use] >= max(2, len(troubles) / 5) else None

    def _slot(self, label: str, *, searched: bool, trait: str = "") -> Iterator[str]:
        name = self._fresh(label)
        called = "" if name.replace("_", " ") == label else f" called {quote(label)}"
        if self._program.entities is None:
            yield f"slot {name}{called}"
            return
        yield "# Give the table such a column, or name it with `column`."
        yield f"slot {name} {'informable ' * searched}requestable{trait}{called}"
        if "request" in self._program.intents:
            yield f"if user request({name}) then inform({name})"

    def _answer(self, intent: str) -> Iterator[str]:
        action = self._fresh(f"answer {intent}")
        yield f'action {action}: "..."'
        yield f"if user {intent} then {action} and continue"

    def _fresh(self, label: str) -> str:
        name = "_".join("".join(c if is_word(f"_{c}") else " " for c in label).split())
        name = name if is_word(name) else f"_{name}"
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name


def _synonyms(slot: str, troubles: Sequence[Trouble]) -> Iterator[str]:
    values = Counter(act.value for t in troubles for act in t.missed if act.slot == slot)
    yield "# Add these values or, where one is a word for another, a synonym."
    for value, _ in values.most_common(_PHRASES):
        yield f'# synonym "...": {quote(str(value)[:_LONGEST])}'


def _phrases(heading: str, troubles: Sequence[Trouble], indent: str = "    ") -> Iterator[str]:
    said = Counter(" ".join((trouble.log.text or "").split()) for trouble in troubles)
    usable = [text for text, _ in said.most_common() if 0 < len(text) <= _LONGEST][:_PHRASES]
    yield heading + ":" * bool(usable)
    yield from (f'{indent}"{escape_phrase(text)}"' for text in usable)
