"""Which logged sentences an extended parser understands differently."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from budwood.compiler.alignment import Alignment
from budwood.runtime.evaluation.touch import rows_differ
from budwood.runtime.language.parser import Parser
from budwood.runtime.model.acts import Act
from budwood.runtime.model.logs import LogTurn
from budwood.runtime.model.model import Model


@dataclass(frozen=True)
class Reread:
    text: str
    count: int
    before: str
    after: str


def reread(
    alignment: Alignment, old: Model, new: Model, sentences: Mapping[str, int]
) -> list[Reread]:
    """`sentences` counts how often each was said."""
    if not sentences:
        return []
    names, changes = alignment.renaming, alignment.changes()
    # Unless something was taken away, only a sentence that holds something new can differ.
    only_added = not (
        any(changes[kind].dropped or changes[kind].edited for kind in ("slots", "intents"))
        or alignment.changed_synonyms()
        or rows_differ(alignment, old, new)
    )
    before, after = (Parser(model.language, model.program, model.table) for model in (old, new))
    changed = []
    for text in filter(after.hears_new, sentences) if only_added else sentences:
        was = [
            Act(names.intent(act.intent), act.slot and names.slot(act.slot), act.value)
            for act in before.parse(text)[0].acts
        ]
        now = after.parse(text)[0].acts
        if set(was) != set(now):
            listed = (", ".join(map(str, acts)) for acts in (was, now))
            changed.append(Reread(text, sentences[text], *listed))
    return changed


def reparse(
    conversations: Iterable[Sequence[LogTurn]], changed: Iterable[Reread]
) -> list[list[LogTurn]]:
    """The conversations that hold a changed sentence, with its logged reading taken out."""
    texts = {each.text for each in changed}
    return [
        [replace(turn, user=None) if turn.text in texts else turn for turn in turns]
        for turns in conversations
        if any(turn.user is not None and turn.text in texts for turn in turns)
    ]
