"""Grouping troubled turns by what they have in common."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import sqrt

from rapidfuzz.fuzz import ratio

from budwood.runtime.evaluation.review_turns import Topic, Trouble

_LONGEST_PHRASE = 4  # words
_MOSTLY, _NEARLY_ALL = 0.6, 0.9
_SAME_SPELLING = 85
_CANDIDATES_PER_GROUP = 20


@dataclass
class Cluster:
    topic: Topic
    phrase: tuple[str, ...]  # of a topic that is a word; for any other, its name alone
    troubles: dict[int, Trouble]  # by position

    def is_spelt_like(self, other: "Cluster") -> bool:
        both_words = self.topic.kind == other.topic.kind == "words"
        return both_words and ratio("".join(self.phrase), "".join(other.phrase)) >= _SAME_SPELLING

    def covers(self, other: "Cluster") -> bool:
        shared = len(other.troubles.keys() & self.troubles.keys())
        return other.topic.kind == "words" and shared >= _NEARLY_ALL * len(other.troubles)


def group(troubles: Sequence[Trouble], most: int) -> list[Cluster]:
    """The weightiest topics. A turn about two things is in both of their groups.

    "postcode" joins "post code", which is spelt like it. "park" and "car", if they nearly always
    come together, make one group.
    """
    members: defaultdict[Topic, dict[int, Trouble]] = defaultdict(dict)
    for position, trouble in enumerate(troubles):
        for topic in trouble.topics:
            members[topic][position] = trouble
    ranked = sorted(members, key=lambda topic: -_weigh(members[topic].values()))
    clusters: list[Cluster] = []
    for topic in ranked[: most * _CANDIDATES_PER_GROUP]:
        cluster = Cluster(topic, _phrase(topic, list(members[topic].values())), members[topic])
        if twin := next((each for each in clusters if each.is_spelt_like(cluster)), None):
            twin.troubles |= cluster.troubles
        elif not any(each.covers(cluster) for each in clusters):
            clusters.append(cluster)
    return sorted(clusters, key=lambda cluster: -_weigh(cluster.troubles.values()))[:most]


def _weigh(troubles: Iterable[Trouble]) -> float:
    """A real need is put in many ways by many users.

    So a conversation counts once, by its worst turn, and one wording counts for the square root
    of its uses.
    """
    worst: dict[str, Trouble] = {}
    for trouble in sorted(troubles, key=lambda trouble: trouble.weight):
        worst[trouble.log.conversation] = trouble
    wordings: defaultdict[object, list[float]] = defaultdict(list)
    for conversation, trouble in worst.items():
        wordings[trouble.words or conversation].append(trouble.weight)
    return sum(sum(weights) / sqrt(len(weights)) for weights in wordings.values())


def _phrase(topic: Topic, troubles: Sequence[Trouble]) -> tuple[str, ...]:
    """The longest run of words around a topic's own that most of its turns share."""
    if topic.kind != "words":
        return (topic.name,)
    counts = Counter(run for trouble in troubles for run in _runs(trouble, topic.name))
    enough = _MOSTLY * max(counts.values())
    shared = (run for run, count in counts.items() if count >= enough)
    return max(shared, key=lambda run: (len(run), counts[run]))


def _runs(trouble: Trouble, stem: str) -> dict[tuple[str, ...], None]:
    words = trouble.words
    return {
        tuple(each.text for each in words[start:end]): None
        for at, word in enumerate(words)
        if word.stem == stem
        for start in range(max(0, at - _LONGEST_PHRASE + 1), at + 1)
        for end in range(at + 1, start + _LONGEST_PHRASE + 1)
        if all(each.is_telling for each in words[start:end])
    }
