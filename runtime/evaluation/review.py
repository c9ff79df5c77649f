"""What users say that a bot was not built for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from budwood.dsl.errors import InputError
from budwood.runtime.evaluation.accuracy import MOST_TURNS
from budwood.runtime.evaluation.review_groups import Cluster, group
from budwood.runtime.evaluation.review_stubs import Stubs
from budwood.runtime.evaluation.review_turns import Inspector
from budwood.runtime.evaluation.review_words import Wording
from budwood.runtime.model.bud import load_model
from budwood.runtime.model.files import StrPath
from budwood.runtime.model.logs import LogTurn, read_conversations
from budwood.runtime.model.model import Model

_EXAMPLES = 5


@dataclass(frozen=True)
class Group:
    kind: str  # see `Topic`
    label: str
    turns: int
    conversations: int
    signs: dict[str, int]  # how many turns showed each sign of trouble, commonest first
    examples: dict[str, int]  # the commonest sentences, with their counts
    stub: str  # .dm statements to start from


@dataclass(frozen=True)
class Review:
    turns: int  # the user's, in the conversations that were read
    troubled_turns: int
    groups: list[Group]  # the weightiest first
    sampled: bool = False  # the log was too long to read whole


def review(model: StrPath, logs: StrPath, *, groups: int = 10, seed: int = 0) -> Review:
    loaded = load_model(model)
    sample = read_conversations(logs, limit=MOST_TURNS, seed=seed)
    found = review_conversations(loaded, sample.conversations, groups=groups, seed=seed)
    if not found.turns:
        raise InputError(logs, "no line has a user's `text` or `user` acts, so there is no review")
    return replace(found, sampled=sample.total_turns > MOST_TURNS)


def review_conversations(
    model: Model, conversations: Sequence[Sequence[LogTurn]], *, groups: int = 10, seed: int = 0
) -> Review:
    inspector, stubs = Inspector(model, seed), Stubs(model.program)
    troubles = [trouble for turns in conversations for trouble in inspector.troubles(turns)]
    found = [_summarise(each, model, stubs) for each in group(troubles, groups)]
    return Review(sum(t.has_user for turns in conversations for t in turns), len(troubles), found)


def _summarise(cluster: Cluster, model: Model, stubs: Stubs) -> Group:
    topic, troubles = cluster.topic, list(cluster.troubles.values())
    label = Wording(model.program.language).join(cluster.phrase)
    said = Counter(t.log.text or ", ".join(map(str, t.missed or t.acts)) for t in troubles)
    return Group(
        kind=topic.kind,
        label=label,
        turns=len(troubles),
        conversations=len({trouble.log.conversation for trouble in troubles}),
        signs=dict(Counter(sign for trouble in troubles for sign in trouble.signs).most_common()),
        examples=dict(said.most_common(_EXAMPLES)),
        stub="\n".join(stubs.write(topic, label, troubles)),
    )
