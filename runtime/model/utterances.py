"""Labelled sentences, as JSON Lines."""

from collections.abc import Iterable, Sequence

import msgspec

from budwood.dsl.errors import InputError
from budwood.runtime.model.acts import Act
from budwood.runtime.model.files import StrPath
from budwood.runtime.model.json_lines import read_records, write_lines
from budwood.runtime.model.logs import text_fault


class LabelledAct(Act, frozen=True):
    """An act, with the character offsets of the words that give its value, if they are known."""

    start: int | None = None
    end: int | None = None

    @property
    def act(self) -> Act:
        return Act(self.intent, self.slot, self.value)


class Utterance(msgspec.Struct, frozen=True, gc=False):
    text: str
    acts: Sequence[LabelledAct]


def read_utterances(path: StrPath) -> list[Utterance]:
    utterances = []
    for number, utterance in read_records(path, Utterance):
        if fault := _fault(utterance):
            raise InputError(path, fault, number)
        utterances.append(utterance)
    if not utterances:
        raise InputError(path, "holds no utterances")
    return utterances


def write_utterances(path: StrPath, utterances: Iterable[Utterance]) -> int:
    """Write the file whole or not at all, and count its lines."""
    return write_lines(path, (msgspec.json.encode(each) + b"\n" for each in utterances))


def _fault(utterance: Utterance) -> str | None:
    length = len(utterance.text)
    for act in utterance.acts:
        if (act.start is None) != (act.end is None):
            return f"{act} needs both `start` and `end`, or neither"
        if act.start is not None and act.end is not None and not 0 <= act.start < act.end <= length:
            return (
                f"{act} runs from {act.start} to {act.end}, "
                f"which is no span of a text of {length} characters"
            )
    return text_fault(utterance.text)
