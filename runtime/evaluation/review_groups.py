"""Grouping troubled turns by what they have in common."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from rapidfuzz.fuzz import ratio

from budwood.runtime.evaluation.review_turns import Topic, Trouble

_LONGEST_PHRASE = 4  # words
_SHARED_BY = 0.6
_SAME_SPELLING = 85


def group(troubles: Sequence[Trouble], most: int) -> Iterator[tuple[Topic, list[Trouble]]]:
    """Take the weightiest topic with all its turns, then the weightiest of what is left, ...

    So "post" and "code" make one group, and a turn about two things is counted once.
    """
    members: defaultdict[Topic, list[int]] = defaultdict(list)
    for position, trouble in enumerate(troubles):
        for topic in trouble.topics:
            members[topic].append(position)
    heap = [(-weigh(troubles[at] for at in held), topic) for topic, held in members.items()]
    heapq.heapify(heap)
    taken: set[int] = set()
    while heap and most:
        _, topic = heapq.heappop(heap)
        left = [troubles[at] for at in members[topic] if at not in taken]
        if not left:
            continue
        # Weights only fall, so a topic that still leads after a recount is the true leader.
        if heap and (entry := (-weigh(left), topic)) > heap[0]:
            heapq.heappush(heap, entry)
            continue
        positions = set(members[topic])
        if topic.kind == "words":
            spelling = "".join(phrase(topic, left))
            for other in (t for t in members if t.kind == "words"):
                if ratio(spelling, other.name) >= _SAME_SPELLING:
                    positions.update(members[other])
        yield topic, [troubles[at] for at in sorted(positions - taken)]
        taken |= positions
        most -= 1


def weigh(troubles: Iterable[Trouble]) -> float:
    """A conversation counts once, by its worst turn: one stubborn user is not a trend."""
    worst: dict[str, float] = {}
    for trouble in troubles:
        worst[trouble.log.conversation] = max(
            trouble.weight, worst.get(trouble.log.conversation, 0.0)
        )
    return sum(worst.values())


def phrase(topic: Topic, troubles: Sequence[Trouble]) -> tuple[str, ...]:
    """The longest run of words around a topic's own that most of its turns share."""
    counts = Counter(run for trouble in troubles for run in _runs(trouble, topic.name))
    shared = [run for run, count in counts.items() if count >= _SHARED_BY * len(troubles)]
    return max(shared, key=len) if shared else max(counts, key=counts.__getitem__)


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
