"""What the bot does: Rasa's rules and stories, shared out between rules and the network."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from budwood.compiler.program import NULL, Fact, Place, Slot
from budwood.runtime.importers.folder import Notes
from budwood.runtime.importers.rasa import forms
from budwood.runtime.importers.rasa.actions import Actions
from budwood.runtime.importers.rasa.examples import Nlu
from budwood.runtime.importers.rasa.induction import Case, cases_of, induce
from budwood.runtime.importers.rasa.ontology import FALLBACK, Ontology
from budwood.runtime.importers.rasa.precedence import Precedence
from budwood.runtime.importers.rasa.responses import Responses
from budwood.runtime.importers.rasa.rules import Rule, filling_rules, read_rule, rules_of
from budwood.runtime.importers.rasa.stories import Path, Story
from budwood.runtime.importers.rasa.turns import Dialogue, Reader, Turn

Paths = Sequence[tuple[Story, Path]]


@dataclass(frozen=True)
class Behaviour:
    reader: Reader
    slots: list[Slot]
    actions: Actions
    sequences: list[str]
    rules: list[str]
    guards: list[str]
    dialogues: list[Dialogue]  # for the network to learn from


def work_out(ontology: Ontology, nlu: Nlu, rules: Paths, stories: Paths, notes: Notes) -> Behaviour:
    responses = Responses(ontology, notes)
    # Which slots a form clears is learned from the stories, and bears on how they are read.
    ruled, told = _read(Reader(ontology), rules, stories, notes)
    cleared = _cleared(ontology, responses, _turns([*(d for _, d in ruled), *told]))
    reader = Reader(ontology, cleared)
    ruled, told = _read(reader, rules, stories, notes)
    rule_turns, story_turns = _turns([dialogue for _, dialogue in ruled]), _turns(told)
    turns = [*rule_turns, *story_turns]

    submissions = forms.submissions(rule_turns, story_turns, reader, notes)
    actions = Actions(ontology, responses, submissions, turns)
    actions.allow_for_unset_slots(turns)
    actions.note_gaps(notes)

    stated = [rule for story, each in ruled for rule in rules_of(story, each, reader, notes)]
    openers = {turn.intent for turn in turns if not (turn.before or turn.pending)}
    stated += filling_rules(ontology, nlu, openers)
    stated.sort(key=_strength, reverse=True)
    bound = {*ontology.calls, *ontology.forms, *(a for a, them in actions.cancels.items() if them)}
    binding, left = induce(stated, cases_of(told, reader, bound), notes)
    binding += _usual_rules(ontology, binding, left)

    slots = [
        replace(slot, kept=slot.name not in cleared and _is_collected(slot, actions, ontology))
        for slot in forms.with_interruptions(ontology, binding, turns)
    ]
    answers = {*(rule.actions for rule in binding), *(case.outcome for case in left)}
    runs = [[*forms.spelt_out(run, submissions)] for run in (*answers, *zip(submissions))]
    carriers = sorted(i for i in {*ontology.intent_names.given.values()} if ontology.carried(i))
    elsewhere = {action for turn in turns for action in turn.actions}
    return Behaviour(
        reader,
        [*slots, *actions.other_slots()],
        actions,
        list(actions.sequences(case.outcome for case in left)),
        list(Precedence(ontology.slots, runs, carriers).statements(binding, notes)),
        [guard for form, each in submissions.items() for guard in each.guards(form, elsewhere)],
        [
            *told,
            *(each for story, each in ruled if not story.condition and not story.at_start),
            *_unanswered(ontology, binding, left),
        ],
    )


def _read(
    reader: Reader, rules: Paths, stories: Paths, notes: Notes
) -> tuple[list[tuple[Story, Dialogue]], list[Dialogue]]:
    return (
        [(s, dialogue) for s, path in rules if (dialogue := read_rule(s, path, reader, notes))],
        [reader.read(story.title, story.place, path) for story, path in stories],
    )


def _turns(dialogues: Sequence[Dialogue]) -> list[Turn]:
    return [turn for dialogue in dialogues for turn in dialogue.turns]


def _cleared(ontology: Ontology, responses: Responses, turns: Sequence[Turn]) -> set[str]:
    """A form that hands its slots to a call forgets them, unless some other reply shows them.

    In Rasa that call would unset them, so that the form can be filled in again.
    """
    submitted = {t.finished for t in turns if not ontology.calls.keys().isdisjoint(t.submission)}
    idle = (turn for turn in turns if turn.pending is None)
    shown = {name for t in idle for action in t.actions for name in responses.placeholders(action)}
    return {slot for form in submitted for slot in ontology.forms[form or ""]} - shown


def _is_collected(slot: Slot, actions: Actions, ontology: Ontology) -> bool:
    return any(slot.name in each for each in (*ontology.forms.values(), *actions.accepts.values()))


def _strength(rule: Rule) -> tuple[bool, bool, bool, int, int]:
    """Rasa prefers a form's answer, then the rule with the longest history and the most in it."""
    held = [fact.kind for fact in rule.facts if not fact.negated]
    is_answer = any(fact.kind == "system" and fact.slot for fact in rule.facts)
    detail = sum((fact.slot is not None) + (fact.value is not None) for fact in rule.facts)
    return is_answer, "system" in held, "pending" in held, len(rule.facts), detail


def _has_usual_answer(intent: str, rules: Sequence[Rule], left: Sequence[Case]) -> bool:
    return any(case.intent == intent and not case.is_in_form for case in left) or any(
        rule.intent == intent and not rule.facts[0].slot and all(f.negated for f in rule.facts[1:])
        for rule in rules
    )


def _usual_rules(ontology: Ontology, rules: Sequence[Rule], left: Sequence[Case]) -> list[Rule]:
    """What Rasa does unasked: it falls back on what it cannot read, and starts again."""
    actions = ontology.action_names
    answers = {NULL: actions(FALLBACK)}
    if "restart" in ontology.intent_names.given:
        answers["restart"] = actions.given.get("utter_restart", "hello")
    return [
        Rule((Fact("user", intent),), (action,), Place("", 0))
        for intent, action in answers.items()
        if not _has_usual_answer(intent, rules, left)
    ]


def _unanswered(ontology: Ontology, rules: Sequence[Rule], left: Sequence[Case]) -> list[Dialogue]:
    """The network is taught to fall back on an intent that no story shows it, as Rasa's would."""
    nowhere, fallback = Place("", 0), ontology.action_names(FALLBACK)
    dialogues = []
    for old, intent in sorted(ontology.intent_names.given.items()):
        if not _has_usual_answer(intent, rules, left):
            acts = [act.act for act in ontology.acts(old, ())]
            turn = Turn(nowhere, intent, acts=acts, actions=[fallback])
            dialogues.append(Dialogue(f"unanswered {intent}", [Turn(nowhere), turn], True))
    return dialogues
