"""The bot's actions: forms, calls, replies and sequences, with what the stories say of each."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from budwood.compiler.program import Fact, Slot, action_key
from budwood.compiler.slot_types import coerce
from budwood.runtime.importers.folder import Notes
from budwood.runtime.importers.rasa.forms import Submission
from budwood.runtime.importers.rasa.ontology import DEACTIVATE, REQUESTED, Ontology
from budwood.runtime.importers.rasa.responses import Responses
from budwood.runtime.importers.rasa.turns import Turn
from budwood.runtime.importers.statements import trait


class Actions:
    def __init__(
        self,
        ontology: Ontology,
        responses: Responses,
        submissions: Mapping[str, Submission],
        turns: Sequence[Turn],
    ) -> None:
        self._ontology, self._responses, self._submissions = ontology, responses, submissions
        self.taken = {key for turn in turns for key in (*turn.actions, *turn.submission)}
        self.accepts: defaultdict[str, set[str]] = defaultdict(set)
        self.returns: defaultdict[str, set[str]] = defaultdict(set)
        self.cancels: defaultdict[str, set[str]] = defaultdict(set)
        self._shown = {name for action in responses for name in responses.placeholders(action)}
        for turn in turns:
            self._study(turn)
        # Rasa's actions see every slot. One that nothing else uses is there for some call.
        used = self._shown.union(*self.accepts.values(), *ontology.forms.values())
        for call in ontology.calls:
            self.accepts[call] |= {ontology.slot_names(s) for s in ontology.domain.slots} - used
        for action in (*ontology.forms, ontology.action_names(DEACTIVATE)):
            self.cancels[action] = ontology.forms.keys() - {action}
        resumed = {turn.actions[-1] for turn in turns if turn.actions and turn.question}
        self._waiting = {t.actions[-1] for t in turns if t.actions and t.left_waiting} - resumed
        self._prompts = {slot: list(self._find_prompts(slot)) for slot in ontology.slots}

    def allow_for_unset_slots(self, turns: Iterable[Turn]) -> None:
        constants = {slot.name for slot in self.other_slots() if slot.default is not None}
        constants |= {s.name for s in self._ontology.slots.values() if s.default is not None}
        returned = {name for names in self.returns.values() for name in names}
        for turn in turns:
            filled = constants | returned | turn.known.keys()
            for action in (*turn.actions, *turn.submission):
                self._responses.allow_for(action, filled)
        for response, _ in (prompt for prompts in self._prompts.values() for prompt in prompts):
            self._responses.allow_for(response, constants | self._ontology.slots.keys())

    def other_slots(self) -> list[Slot]:
        """Names in replies that users do not give: constants, and values that no call returns."""
        names, returned = self._ontology.slot_names, set().union(*self.returns.values())
        initial = {names(old): slot.initial for old, slot in self._ontology.domain.slots.items()}
        slots = []
        for name in sorted(self._shown - self._ontology.slots.keys()):
            value = initial.get(name)
            default = None if value is None else coerce(value, "text")
            slots += [Slot(name, default=default)] if default or name not in returned else []
        return slots

    def note_gaps(self, notes: Notes) -> None:
        ontology = self._ontology
        for call in ontology.calls.keys() - self.taken:
            notes.at(ontology.calls[call], f"no story takes `{call}`, so no rule does")
        unfilled = {slot.name for slot in self.other_slots() if slot.default is None}
        for response, variants in ontology.domain.responses.items():
            shown = self._responses.placeholders(ontology.action_names(response.partition("/")[0]))
            if variants and (names := [name for name in shown if name in unfilled]):
                message = f"nothing fills {', '.join(names)} in `{response}`"
                notes.at(variants[0].place, f"{message}; add it to the `returns` of a call")
        for old, slot in ontology.domain.slots.items():
            is_used = ontology.slot(old) or ontology.slot_names(old) in self._shown
            if not is_used and old != REQUESTED:
                message = f"only custom actions use `{old}`, so your application must keep it"
                notes.at(slot.place, message)

    def forms(self) -> Iterator[str]:
        for form, slots in self._ontology.forms.items():
            steps = self._submissions[form].steps
            # Something must make it a task, or it could never be pending.
            needs = trait("needs", slots) or " confirms"
            yield f"action {form}{needs}{self._traits(form)}{trait('does', steps)}"
        for slot, prompts in self._prompts.items():
            for response, scope in prompts:
                yield from self._responses.statements(
                    response, action_key("request", slot), "", scope
                )
        if (
            stop := self._ontology.action_names(DEACTIVATE)
        ) in self.taken - self._ontology.calls.keys():
            yield f'action {stop}{self._traits(stop)}: ""'

    def calls(self) -> Iterator[str]:
        for call in self._ontology.calls:
            accepts = trait("accepts", self.arguments(call))
            returns = trait("returns", self.results(call))
            yield f'action {call}{accepts} calls {call}{returns}{self._traits(call)}: "{{reply}}"'

    def replies(self) -> Iterator[str]:
        prompts = {response for each in self._prompts.values() for response, _ in each}
        for action in self._responses:
            if action in self.taken or action not in prompts:
                yield from self._responses.statements(action, traits=self._traits(action))

    def sequences(self, runs: Iterable[Sequence[str]]) -> Iterator[str]:
        for run in sorted({tuple(run) for run in runs if len(run) > 1}):
            wanted = "_then_".join(step.removeprefix("utter_") for step in run)
            yield f"action {self._ontology.action_names.fresh(wanted)}{trait('does', run)}"

    def arguments(self, call: str) -> list[str]:
        return [slot for slot in self._ontology.slots if slot in self.accepts[call]]

    def results(self, call: str) -> list[str]:
        return ["reply", *sorted(self.returns[call])]

    def _traits(self, action: str) -> str:
        waits = action in self._waiting and action not in self._ontology.forms
        return " waits" * waits + trait("cancels", sorted(self.cancels[action]))

    def _study(self, turn: Turn) -> None:
        """A call gets the slots that can be set by then, and returns what later replies show."""
        ontology, call = self._ontology, None
        for action in (*turn.actions, *turn.submission):
            if action in ontology.calls:
                call = action
                self.accepts[call].update(turn.known, ontology.carried(turn.intent or ""))
                self.accepts[call].update(
                    ontology.forms.get(turn.finished or turn.pending or "", ())
                )
            elif call:
                self.returns[call] |= (
                    set(self._responses.placeholders(action)) - ontology.slots.keys()
                )
        for call, slot in turn.results:
            self.returns[call] |= self._shown & {ontology.slot_names.given.get(slot, "")}
        for action, form in turn.cancels:
            self.cancels[action].add(form)

    def _find_prompts(self, slot: str) -> Iterator[tuple[str, tuple[Fact, ...]]]:
        """The responses with which forms ask for a slot, and when each is the one."""
        ontology, scopes = self._ontology, dict[str, tuple[Fact, ...]]()
        for form_name, form in ontology.domain.forms.items():
            for old in (old for old in form.slots if ontology.slot_names(old) == slot):
                pending = Fact("pending", ontology.action_names(form_name))
                scopes |= {f"utter_ask_{old}": (), f"utter_ask_{form_name}_{old}": (pending,)}
        for response, scope in scopes.items():
            if response in ontology.domain.responses:
                yield ontology.action_names(response), scope
