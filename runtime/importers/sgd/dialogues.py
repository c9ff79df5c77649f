"""The corpus's dialogues as logs, labelled utterances and replies."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from budwood.compiler.program import Template
from budwood.runtime.importers.sgd.corpus import Corpus, Dialogue, Frame, FrameAct, Turn
from budwood.runtime.importers.sgd.ontology import ACCEPT, Ontology
from budwood.runtime.model.acts import Action, Hypothesis
from budwood.runtime.model.logs import LogTurn
from budwood.runtime.model.utterances import LabelledAct, Utterance

PLAIN_INTENTS = {
    "AFFIRM": "affirm", "AFFIRM_INTENT": "affirm", "NEGATE": "negate", "NEGATE_INTENT": "negate",
    "SELECT": ACCEPT, "REQUEST_ALTS": "reqalts", "THANK_YOU": "thankyou", "GOODBYE": "bye",
}  # fmt: skip
_PLAIN_ACTIONS = {"REQ_MORE": "reqmore", "GOODBYE": "bye"}


def suggestion(task: str) -> str:
    """The action that asks whether the user wants a task done."""
    return f"suggest_{task}"


class Translator:
    def __init__(self, ontology: Ontology, keys: Mapping[tuple[str, ...], str]) -> None:
        self._ontology, self._keys = ontology, keys
        self._tasks = {task.name: task for task in ontology.tasks}

    def utterance(self, turn: Turn) -> Utterance:
        acts = (self._user_act(act, turn) for act in turn.frame.actions)
        # Values come last, as they do from the parser.
        ordered = sorted(dict.fromkeys(filter(None, acts)), key=lambda act: act.intent == "inform")
        return Utterance(turn.utterance, ordered)

    def log(self, dialogue: Dialogue) -> Iterator[LogTurn]:
        results: list[dict[str, str]] = []
        for user, system in dialogue.exchanges():
            frame, actions = system.frame, self.actions(user, system)
            results = frame.service_results if frame.service_call else results
            is_result = frame.service_call and frame.service_call.method in self._tasks and results
            yield LogTurn(
                dialogue.dialogue_id,
                text=user.utterance,
                user=[Hypothesis([act.act for act in self.utterance(user).acts])],
                system=actions,
                reply=system.utterance,
                entity=self._offered(frame, results) if Action("offer") in actions else None,
                result=self._result(results[0]) if is_result else None,
            )

    def actions(self, user: Turn, system: Turn) -> list[Action]:
        active = user.frame.state.active_intent if user.frame.state else ""
        actions = (self._action(act, active) for act in system.frame.actions)
        # A call comes before the answers that it brings.
        return sorted(dict.fromkeys(filter(None, actions)), key=lambda a: a.name == "inform")

    def replies(self, corpus: Corpus) -> dict[str, Template]:
        """For each action, its commonest wording from which every value can be cut out."""
        wordings: defaultdict[str, Counter[Template]] = defaultdict(Counter)
        for user, system in (pair for each in corpus.dialogues for pair in each.exchanges()):
            actions = self.actions(user, system)
            if len(actions) == 1 and (template := self._template(system)):
                wordings[str(actions[0])][template] += 1
        return {key: counts.most_common(1)[0][0] for key, counts in sorted(wordings.items())}

    def _user_act(self, act: FrameAct, turn: Turn) -> LabelledAct | None:
        ontology = self._ontology
        if act.act == "INFORM_INTENT" and act.value in ontology.intents:
            return LabelledAct(ontology.intents[act.value or ""])
        if act.act in PLAIN_INTENTS or (slot := ontology.slots.get(act.slot)) is None:
            return LabelledAct(PLAIN_INTENTS[act.act]) if act.act in PLAIN_INTENTS else None
        if act.act == "REQUEST" or act.value is None:
            return LabelledAct("request", slot.name)
        spans = (span for span in turn.frame.slots if span.slot == act.slot)
        fitting = ((s.start, s.exclusive_end) for s in spans)
        span = next((s for s in fitting if 0 <= s[0] < s[1] <= len(turn.utterance)), (None, None))
        return LabelledAct("inform", slot.name, ontology.value(act.slot, act.value), *span)

    def _action(self, act: FrameAct, active: str) -> Action | None:
        ontology, task = self._ontology, self._tasks.get(active)
        name, slot = ontology.intents.get(active), ontology.slots.get(act.slot)
        match act.act:
            case "REQUEST" | "INFORM" if slot:
                return Action(act.act.lower(), slot.name)
            case "CONFIRM" if task:
                return Action("confirm", name)
            case "NOTIFY_SUCCESS" if name:
                return Action(name)
            case "NOTIFY_FAILURE":
                return Action("refused", name) if task else Action("nomatch")
            case "OFFER" if task is None:
                return Action("offer")
            case "OFFER" if name and task and not task.is_transactional:
                return Action(name)
            case "OFFER_INTENT" if act.value in self._tasks:
                return Action(suggestion(ontology.intents[act.value or ""]))
        return Action(_PLAIN_ACTIONS[act.act]) if act.act in _PLAIN_ACTIONS else None

    def _offered(self, frame: Frame, results: list[dict[str, str]]) -> str | None:
        said = {act.slot: act.value for act in frame.actions if act.act == "OFFER"}
        rows = (row for row in results if said.items() <= row.items())
        return self._keys.get(self._ontology.cells(next(rows, {})))

    def _result(self, row: dict[str, str]) -> dict[str, str]:
        slots = self._ontology.slots
        return {slots[name].name: cell for name, cell in row.items() if name in slots}

    def _template(self, turn: Turn) -> Template | None:
        spans = sorted(turn.frame.slots, key=lambda span: span.start)
        acts = [act for act in turn.frame.actions if act.values and act.act != "OFFER_INTENT"]
        marked = {span.slot for span in spans}
        if {act.slot for act in acts} != marked or not marked <= self._ontology.slots.keys():
            return None
        if any(act.act == "REQUEST" for act in acts):  # its values are only suggestions
            return None
        parts, done = [], 0
        for span in spans:
            parts += [turn.utterance[done : span.start], self._ontology.slots[span.slot].name]
            done = span.exclusive_end
        return (*parts, turn.utterance[done:])
