"""Reading a path of Rasa's steps as turns: what the user did, what was so, what the bot did.

Stories leave out the turns in which a form is filled in, and only say that it ended. One turn
stands for them here, in which the user gives all that is missing.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from budwood.compiler.program import STANDARD_INTENTS, Fact, Place, Slot, action_key
from budwood.dsl.values import Value, fold
from budwood.runtime.importers.rasa.ontology import DEACTIVATE, REQUESTED, Ontology
from budwood.runtime.importers.rasa.stories import SOME_VALUE, Path, Setting, Step
from budwood.runtime.model.acts import Act


@dataclass
class Turn:
    place: Place
    intent: str | None = None  # None for a story's first actions, and for the filling of a form
    text: str | None = None
    acts: list[Act] = field(default_factory=list)
    heeded: list[Fact] = field(default_factory=list)  # the entities that Rasa's policies see
    known: dict[str, Value] = field(default_factory=dict)  # once the user has spoken
    pending: str | None = None  # the form that was active when the turn began
    asked: Fact | None = None  # that form's question, if Rasa's policies see which it was
    before: tuple[str, ...] = ()  # the bot's last turn
    actions: list[str] = field(default_factory=list)  # with a form that starts, but not its end
    question: str | None = None  # the slot that a form then asks for
    finished: str | None = None  # the form that ends in this turn
    submission: list[str] = field(default_factory=list)  # what follows that
    answered: dict[str, Value] = field(default_factory=dict)  # what the story says it collected
    left_waiting: bool = False  # a form is active, and did not ask again
    cancels: list[tuple[str, str]] = field(default_factory=list)  # an action, and the form
    results: list[tuple[str, str]] = field(default_factory=list)  # a custom action, and its slot
    is_steered: bool = False  # a custom action sets a slot on which Rasa's policies may act

    def said(self, forms: Collection[str]) -> list[str]:
        """The actions as a reply lists them."""
        shown = [key for key in (*self.actions, *self.submission) if key not in forms]
        shown += [self.finished] if self.finished and not self.submission else []
        shown += [action_key("request", self.question)] if self.question else []
        return list(dict.fromkeys(shown))


@dataclass(frozen=True)
class Dialogue:
    title: str
    turns: list[Turn]  # the first holds whatever comes before the user speaks
    is_settled: bool  # it leaves nothing behind that could bear on another story


class Reader:
    def __init__(self, ontology: Ontology, cleared: Collection[str] = ()) -> None:
        """`cleared` are the slots that are forgotten when their form is over."""
        self.ontology, self.cleared = ontology, cleared
        declared = ontology.domain.slots.items()
        self.influential = {ontology.slot_names(n): slot for n, slot in declared if slot.influences}
        # Of other slots, Rasa's policies see only whether they are set.
        flags = {name for name, slot in ontology.slots.items() if slot.type == "flag"}
        self._cases = {
            name: {fold(str(v)) for v in (name not in flags and slot.values) or (True, False)}
            for name, slot in self.influential.items()
            if slot.type in ("categorical", "bool")
        }

    def read(self, title: str, place: Place, path: Path) -> Dialogue:
        walk = _Walk(self, place)
        for step in path:
            if not walk.take(step):
                break
        walk.end_turn()
        is_settled = walk.active is None and self.influential.keys().isdisjoint(walk.known)
        return Dialogue(title, walk.turns, is_settled)

    def slot_facts(self, known: dict[str, Value]) -> list[Fact]:
        """The narrowest thing that a story can know of each slot."""
        return [
            Fact("value", slot=slot, op="=", value=value)
            if fold(str(value)) in self._cases.get(slot, ())
            else Fact("known", slot=slot)
            for slot, value in known.items()
            if slot in self.influential
        ]


class _Walk:
    def __init__(self, reader: Reader, place: Place) -> None:
        self.turns = [Turn(place)]
        self.known: dict[str, Value] = {}
        self.active: str | None = None
        self._reader, self._ontology = reader, reader.ontology
        self._last: str | None = None  # this turn's latest action
        self._form_ended = False
        self._asked: Fact | None = None
        self._answers: dict[str, Value] = {}  # what the story says that the form collected

    def take(self, step: Step) -> bool:
        """False if the story cannot be followed from here."""
        match step.kind:
            case "user" if intent := self._ontology.intent(step.name):
                self._hear(intent, step)
            case "action":
                if action := self._ontology.action(step):
                    self._act(action)
            case "loop":
                self._loop(step.name)
            case "slots":
                self._set(step.slots)
            case "user":
                self._ontology.notes.at(
                    step.place, f"`{step.name}` is no intent, so the story ends"
                )
                return False
            case "unsupported":
                return False
        return True

    def end_turn(self) -> None:
        if self.active and (
            self._form_ended or (self._last == self.active and not self._missing())
        ):
            self._finish_form()
        elif self.active and self._last == self.active:
            self.turns[-1].question = self._missing()[0].name
        elif self.active and self._last:
            self.turns[-1].left_waiting = True

    def _begin(self, turn: Turn, acts: Iterable[Act]) -> None:
        turn.pending, turn.before = self.active, tuple(self.turns[-1].said(self._ontology.forms))
        self.turns.append(turn)
        self._last, turn.known = None, dict(self.known)
        for act in acts:
            self._tell(act)

    def _tell(self, act: Act) -> None:
        turn = self.turns[-1]
        if act.slot is not None:
            slot = self._ontology.slots[act.slot]
            act = Act(act.intent, act.slot, self._ontology.fit(slot, act.value))
            replaced = (Act(act.intent), *(old for old in turn.acts if old.slot == act.slot))
            turn.acts = [old for old in turn.acts if old not in replaced]
        turn.acts.append(act)
        if act.intent == "inform" and act.slot and act.value is not None:
            self.known[act.slot] = turn.known[act.slot] = act.value

    def _hear(self, intent: str, step: Step) -> None:
        self.end_turn()
        ontology, asked = self._ontology, self.turns[-1].question
        if intent == "restart":
            self.known, self.active = {}, None
        turn = Turn(step.place, intent, step.text, asked=self._asked if self.active else None)
        self._asked = None
        self._begin(turn, (act.act for act in ontology.acts(step.name, step.entities)))
        if asked and ontology.slots[asked].type == "flag" and intent in ("affirm", "negate"):
            self.known[asked] = turn.known[asked] = intent == "affirm"
        base = step.name.partition("/")[0]
        for entity in step.entities if intent == "inform" or intent not in STANDARD_INTENTS else ():
            slot = ontology.slot(ontology.slot_for(base, entity.name) or "")
            if slot and ontology.domain.heeds(base, entity.name) and intent != "null":
                turn.heeded.append(Fact("user", intent, slot.name))

    def _act(self, action: str) -> None:
        stops = action == self._ontology.action_names(DEACTIVATE) and not self._form_ended
        # Whatever directly follows a form, but for a stop, can come only once it is filled in.
        if self.active not in (None, action) and self._is_filling() and not stops:
            self._finish_form()
        turn = self.turns[-1]
        if action != self.active or turn.pending != action:
            (turn.submission if turn.finished else turn.actions).append(action)
        if action in self._ontology.forms:
            self._leave_form(unless=action)
            self.active = action
        elif action == self._ontology.action_names(DEACTIVATE):
            self._leave_form()
        self._last = action

    def _loop(self, name: str) -> None:
        form = self._ontology.action_names.given.get(name)
        if form in self._ontology.forms:
            self.active = form
        elif name or self.active is None:
            return
        elif self._last in (None, self.active):
            self._form_ended = True
        else:
            self.turns[-1].cancels.append((self._last or "", self.active))
            self._leave_form()

    def _set(self, settings: Iterable[Setting]) -> None:
        ontology, turn = self._ontology, self.turns[-1]
        for name, given in settings:
            slot = ontology.slot(name)
            value = ontology.answer(slot, given) if slot and given is not None else given
            if name == REQUESTED and value and name in self._reader.influential and self.active:
                self._ask(ontology.slot(str(value)))
            elif self._last in ontology.calls:
                self._note_result(self._last or "", name)
            elif slot is None or value is None or (value == SOME_VALUE and slot.name in self.known):
                continue
            elif self.active and slot.name in ontology.forms[self.active] and self._is_filling():
                self._answers[slot.name] = ontology.fit(slot, value)
            elif self._last is None and turn.intent:
                self._tell(Act("inform", slot.name, value))
            else:
                self.known[slot.name] = ontology.fit(slot, value)

    def _ask(self, slot: Slot | None) -> None:
        """The story says which question the form has come to."""
        if slot and slot.name in self._ontology.forms[self.active or ""]:
            self._asked = Fact("system", "request", slot.name)
            if self._last == self.active and slot in (missing := self._missing()):
                self._fill_in(missing[: missing.index(slot)])
                self._last = self.active

    def _is_filling(self) -> bool:
        return self._form_ended or self._last == self.active

    def _note_result(self, action: str, name: str) -> None:
        turn = self.turns[-1]
        turn.results.append((action, name))
        slot = self._ontology.domain.slots.get(name)
        turn.is_steered |= bool(slot and slot.influences and name != REQUESTED)

    def _missing(self) -> list[Slot]:
        slots = map(self._ontology.slots.__getitem__, self._ontology.forms[self.active or ""])
        return [slot for slot in slots if slot.name not in self.known and slot.default is None]

    def _finish_form(self) -> None:
        answered = self.known | self._answers
        self._fill_in(self._missing())
        self.turns[-1].finished, self.turns[-1].answered = self.active, answered
        self._leave_form()

    def _fill_in(self, slots: list[Slot]) -> None:
        if slots:
            self.turns[-1].question = slots[0].name
            values = ((s.name, self._ontology.fit(s, self._answers.get(s.name))) for s in slots)
            self._begin(Turn(self.turns[-1].place), [Act("inform", *pair) for pair in values])

    def _leave_form(self, unless: str | None = None) -> None:
        """A form that takes over keeps the slots that the two share."""
        forms = self._ontology.forms
        if self.active and self.active != unless:
            for slot in set(forms[self.active]).difference(forms.get(unless or "", ())):
                if slot in self._reader.cleared:
                    self.known.pop(slot, None)
            self.active, self._answers = None, {}
        self._form_ended = False
