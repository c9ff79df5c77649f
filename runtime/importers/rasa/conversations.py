"""Stories as logs to train on, and test stories as `test` blocks."""

import random
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from budwood.dsl.values import quote
from budwood.runtime.importers.folder import Notes
from budwood.runtime.importers.rasa.rules import system_fact
from budwood.runtime.importers.rasa.turns import Dialogue, Turn
from budwood.runtime.importers.statements import comment
from budwood.runtime.model.acts import Action, Hypothesis
from budwood.runtime.model.logs import LogTurn

_LEAST_JOINED = 300
_MOST_PARTS = 4
_INTERRUPTIONS = 6  # for each intent


def logs_of(dialogues: Sequence[Dialogue], forms: Collection[str]) -> Iterator[LogTurn]:
    seen: Counter[str] = Counter()
    dialogues = [*dialogues, *_led_into(dialogues)]
    for dialogue in (*dialogues, *_joined(dialogues, forms), *_interrupted(dialogues)):
        seen[dialogue.title] += 1
        name = f"{dialogue.title} #{seen[dialogue.title]}"
        for turn in dialogue.turns:
            facts = map(system_fact, turn.said(forms))
            system = [Action(fact.name or "", fact.slot) for fact in facts]
            if turn.acts or system:
                yield LogTurn(
                    name, user=[Hypothesis(turn.acts)] if turn.acts else None, system=system
                )


def _led_into(dialogues: Sequence[Dialogue]) -> Iterator[Dialogue]:
    """A story that starts with an action goes on from wherever another takes that action."""
    leads: dict[str, list[Turn]] = {}
    for each in (each for each in dialogues if not each.turns[0].actions):
        for at, turn in enumerate(each.turns):
            if turn.actions and not (turn.pending or turn.question):
                leads.setdefault(turn.actions[-1], each.turns[: at + 1])
    for each in dialogues:
        if (opening := each.turns[0].actions) and opening[-1] in leads:
            yield replace(each, turns=[*leads[opening[-1]], *each.turns[1:]])


def _joined(dialogues: Sequence[Dialogue], forms: Collection[str]) -> Iterator[Dialogue]:
    """Stories end to end, as Rasa also trains on them: users do not stop where a story does."""
    whole = [each for each in dialogues if len(each.turns) > 1 and not each.turns[0].said(forms)]
    settled = [each for each in whole if each.is_settled and each.turns[-1].said(forms)]
    # Where a story says how to answer after some action, it is not to be contradicted.
    told = {(turn.before[-1:], turn.intent) for each in dialogues for turn in each.turns}
    rng = random.Random(0)
    for number in range(max(_LEAST_JOINED, len(whole) // 2) if settled else 0):
        parts = [whole[number % len(whole)] if len(whole) < _LEAST_JOINED else rng.choice(whole)]
        for earlier in rng.choices(settled, k=rng.randint(1, _MOST_PARTS - 1)):
            if (tuple(earlier.turns[-1].said(forms)[-1:]), parts[0].turns[1].intent) not in told:
                parts.insert(0, earlier)
        if len(parts) > 1:
            yield Dialogue("joined", [turn for part in parts for turn in part.turns[1:]], False)


def _interrupted(dialogues: Sequence[Dialogue]) -> Iterator[Dialogue]:
    """Whatever opens a story may also be said in the middle of a form, and gets the same answer."""
    starts = [
        each.turns[: at + 1] for each in dialogues for at, t in enumerate(each.turns) if t.question
    ]
    openers = (each.turns[1] for each in dialogues if len(each.turns) > 1)
    asides = {t.intent: t for t in openers if not (t.before or t.pending or t.question or t.heeded)}
    rng = random.Random(0)
    for aside in asides.values() if starts else ():
        for start in rng.choices(starts, k=_INTERRUPTIONS):
            turns = [*start, replace(aside, question=start[-1].question)]
            yield Dialogue("interrupted", turns, False)


def tests_of(
    dialogues: Sequence[Dialogue], forms: Collection[str], notes: Notes
) -> tuple[list[str], int]:
    """The `test` blocks, and how many of the bot's turns are not in them.

    A test cannot say what a call returns, so it ends with the turn in which that starts to matter.
    """
    blocks, left_out = [], 0
    for dialogue in dialogues:
        opening, *turns = dialogue.turns
        end = next((at + 1 for at, turn in enumerate(turns) if turn.is_steered), len(turns))
        if opening.said(forms):
            end = 0
            notes.at(opening.place, "a test starts with the user, so this one is left out")
        elif end < len(turns):
            notes.at(
                turns[end].place, "a custom action has set a slot, so the test ends before this"
            )
        left_out += sum(bool(turn.said(forms)) for turn in turns[end:])
        if lines := [line for turn in turns[:end] for line in _test_lines(turn, forms)]:
            blocks.append("\n    ".join([f"test {quote(dialogue.title)}", *lines]) + "\n")
    return blocks, left_out


def _test_lines(turn: Turn, forms: Collection[str]) -> Iterator[str]:
    words = f"  {comment(turn.text)}" if turn.text else ""
    yield f"user {', '.join(map(str, turn.acts))}{words}"
    if said := turn.said(forms):
        yield f"system {', '.join(said)}"
