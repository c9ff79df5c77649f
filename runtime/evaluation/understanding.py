"""How well a model understands labelled sentences."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from budwood.compiler.bot import Bot
from budwood.compiler.program import NULL, STANDARD_INTENTS, Program, action_key
from budwood.dsl.values import fold
from budwood.runtime.language.lessons import Labels
from budwood.runtime.language.parser import Parser
from budwood.runtime.model.acts import Act
from budwood.runtime.model.files import StrPath
from budwood.runtime.model.model import Model
from budwood.runtime.model.utterances import Utterance, read_utterances

_MOST_CONFUSIONS, _MOST_EXAMPLES, _BINS = 10, 3, 10


@dataclass(frozen=True)
class Confusion:
    """Acts that were missed, and those heard in their place. Values are left out."""

    expected: str
    heard: str
    count: int
    examples: tuple[str, ...]


@dataclass(frozen=True)
class UnderstandingReport:
    utterances: int
    intent_accuracy: float  # the share of sentences with just the right intents
    slot_f1: float  # micro F1 over (slot, value)
    act_f1: float  # micro F1 over (intent, slot, value)
    calibration_error: float  # the mean gap between the best score and how often it is right
    confusions: tuple[Confusion, ...]  # the commonest first
    unknown_acts: dict[str, int]  # labels that the bot does not declare, which are not scored


@dataclass(frozen=True)
class Outcome:
    text: str
    expected: frozenset[Act]
    heard: frozenset[Act]
    score: float


def evaluate_utterances(
    model: Model, path: StrPath, *, intents: Collection[str] | None = None
) -> UnderstandingReport:
    """Score the best hypothesis of each sentence: all of its acts, or those of `intents`."""
    utterances = read_utterances(path)
    program, labels = model.program, Labels(model.program, model.table)
    parser = Parser(model.language, program, model.table)
    scored = program.intents.keys() & (program.intents if intents is None else intents)
    outcomes = []
    for utterance in utterances:
        best = parser.parse(utterance.text)[0]
        expected = _comparable(labels.known(utterance.acts), scored)
        outcomes.append(
            Outcome(utterance.text, expected, _comparable(best.acts, scored), best.score)
        )
    right = sum(_intents(each.expected) == _intents(each.heard) for each in outcomes)
    return UnderstandingReport(
        utterances=len(outcomes),
        intent_accuracy=right / len(outcomes),
        slot_f1=_f1([(_values(each.expected), _values(each.heard)) for each in outcomes]),
        act_f1=_f1([(each.expected, each.heard) for each in outcomes]),
        calibration_error=_calibration_error(outcomes),
        confusions=_confusions(outcomes),
        unknown_acts=_unknown(utterances, program, labels),
    )


def undeclared_labels(bot: Bot) -> dict[str, int]:
    """The acts in a bot's own utterances that it will not learn to hear, commonest first."""
    utterances = (each for path in bot.utterances for each in read_utterances(path))
    return _unknown(utterances, bot.program, Labels(bot.program, bot.table))


def _comparable(acts: Iterable[Act], scored: Collection[str]) -> frozenset[Act]:
    return frozenset(
        Act(act.intent, act.slot, fold(act.value) if isinstance(act.value, str) else act.value)
        for act in acts
        if act.intent in scored
    )


def _intents(acts: Iterable[Act]) -> set[str]:
    """The values that a custom intent carries are no intent of their own."""
    intents = {act.intent for act in acts}
    return intents - {"inform"} if intents.difference(STANDARD_INTENTS) else intents


def _values(acts: Iterable[Act]) -> frozenset[object]:
    return frozenset((act.slot, act.value) for act in acts if act.value is not None)


def _f1(pairs: Sequence[tuple[frozenset[object], frozenset[object]]]) -> float:
    total = sum(len(expected) + len(heard) for expected, heard in pairs)
    return 2 * sum(len(expected & heard) for expected, heard in pairs) / total if total else 1.0


def _calibration_error(outcomes: Sequence[Outcome]) -> float:
    gaps = [0.0] * (_BINS + 1)
    for each in outcomes:
        gaps[int(each.score * _BINS)] += each.score - (each.expected == each.heard)
    return sum(map(abs, gaps)) / len(outcomes)


def _confusions(outcomes: Iterable[Outcome]) -> tuple[Confusion, ...]:
    texts: dict[tuple[str, str], list[str]] = {}
    for each in outcomes:
        if each.expected != each.heard:
            key = _named(each.expected - each.heard), _named(each.heard - each.expected)
            texts.setdefault(key, []).append(each.text)
    commonest = sorted(texts.items(), key=lambda item: -len(item[1]))[:_MOST_CONFUSIONS]
    return tuple(
        Confusion(*key, len(examples), tuple(dict.fromkeys(examples))[:_MOST_EXAMPLES])
        for key, examples in commonest
    )


def _named(acts: Iterable[Act]) -> str:
    return ", ".join(sorted({action_key(act.intent, act.slot) for act in acts})) or NULL


def _unknown(utterances: Iterable[Utterance], program: Program, labels: Labels) -> dict[str, int]:
    names = Counter(
        action_key(act.intent, act.slot)
        for utterance in utterances
        for act in utterance.acts
        if act.intent != NULL and not _comparable(labels.known([act]), program.intents)
    )
    return dict(names.most_common())
