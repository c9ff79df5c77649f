"""Settling disputes between the language pack's examples and a bot's own. The bot's win."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from budwood.compiler.program import STANDARD_INTENTS, Program
from budwood.runtime.language.examples import Example
from budwood.runtime.language.pack import common_words
from budwood.runtime.language.tokens import words_of
from budwood.runtime.language.words import Words
from budwood.runtime.model.acts import Act

# By custom, these intents hold a bot's own examples of talk that it is not for.
_OFF_TOPIC = frozenset({"out_of_scope", "off_topic"})
_LEAST_SHARED = 2  # sentences that a custom intent and a standard act must share to be one


def reconcile(examples: Sequence[Example], program: Program, words: Words) -> Iterator[Example]:
    """The bot's own examples, and those of the pack's that do not contradict them."""
    own = {tuple(words_of(each.text)): each for each in examples if each.lesson}
    pack = [(tuple(words_of(each.text)), each) for each in examples if not each.lesson]
    heirs = _heirs([(each, own[key]) for key, each in dict(pack).items() if key in own], program)
    light = words.function.union(common_words(program.language, "light"))
    topical = {words.root(word) for word in words.seen if word not in light}
    has_own_background = not _OFF_TOPIC.isdisjoint(program.intents)
    yield from (each for each in examples if each.lesson)
    for key, example in pack:
        if key in own:
            continue
        if len(example.acts) == 1 and example.acts[0] in heirs:
            yield example._replace(acts=[heirs[example.acts[0]]])
        elif any(act.slot or act.intent in program.intents for act in example.acts):
            yield example
        elif has_own_background and not example.acts and any(map(words.knows, key)):
            continue
        # It would teach `null`. One Chinese character is seldom a word.
        elif sum(words.root(word) in topical for word in key) < 2 - example.text.isascii():
            yield example


def _heirs(twins: Sequence[tuple[Example, Example]], program: Program) -> dict[Act, Act]:
    """A bot whose `greet` is "hi" and "hello" inherits the rest of the pack's ways to say hello."""
    votes: defaultdict[Act, Counter[Act]] = defaultdict(Counter)
    for standard, own in twins:
        if len(standard.acts) == len(own.acts) == 1:
            act, claimant = standard.acts[0], Act(own.acts[0].intent)
            is_free = act.intent not in program.intents and act.slot is None
            if is_free and claimant.intent not in STANDARD_INTENTS:
                votes[act][claimant] += 1
    leaders = {act: counts.most_common(1)[0] for act, counts in votes.items()}
    return {act: heir for act, (heir, count) in leaders.items() if count >= _LEAST_SHARED}
