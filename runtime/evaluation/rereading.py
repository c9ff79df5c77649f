"""Which logged sentences an extended parser understands differently."""

from collections.abc import Mapping
from dataclasses import dataclass

from budwood.compiler.alignment import Alignment
from budwood.runtime.language.parser import Parser
from budwood.runtime.model.acts import Act
from budwood.runtime.model.model import Model


@dataclass(frozen=True)
class Reread:
    text: str
    count: int
    before: str
    after: str


def reread(old: Model, new: Model, sentences: Mapping[str, int]) -> list[Reread]:
    """`sentences` counts how often each was said."""
    if not sentences:
        return []
    names = Alignment(old.program, new.program).renaming
    before, after = (Parser(model.language, model.program, model.table) for model in (old, new))
    changed = []
    for text in filter(after.hears_new, sentences):
        was = [
            Act(names.intent(act.intent), act.slot and names.slot(act.slot), act.value)
            for act in before.parse(text)[0].acts
        ]
        now = after.parse(text)[0].acts
        if set(was) != set(now):
            listed = (", ".join(map(str, acts)) for acts in (was, now))
            changed.append(Reread(text, sentences[text], *listed))
    return changed
