"""Finding the turns that went badly, and what each was about."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

from budwood.compiler.alignment import Alignment
from budwood.compiler.bot import Bot
from budwood.compiler.program import NULL, STANDARD_INTENTS, Intent, action_key
from budwood.dsl.values import DONTCARE, fold
from budwood.runtime.dialogue.listening import asked_slot
from budwood.runtime.evaluation.replay import Replayer, Step
from budwood.runtime.evaluation.review_words import Word, Wording
from budwood.runtime.language.fitting import extend_parser
from budwood.runtime.language.parser import Parser
from budwood.runtime.model.acts import Act, Action, Hypothesis
from budwood.runtime.model.logs import LogTurn
from budwood.runtime.model.model import Model

# How strongly each sign says that the bot lacks something. Users also mumble, and also leave.
SIGNS = {
    "unknown act": 1.0,
    "unknown words": 0.75,
    "not understood": 0.25,
    "unknown value": 0.25,
    "low score": 0.25,
    "repeated": 0.25,
    "hang-up": 0.25,
}
_LOW_SCORE = 0.6
_NEED_A_TABLE = ("request", "confirm", "reqalts")


class Topic(NamedTuple):
    """An intent or slot that the bot lacks, a slot whose value it lacks, a word, or its reading."""

    kind: Literal["intent", "slot", "value", "words", "reading"]
    name: str


@dataclass(frozen=True, slots=True)
class Trouble:
    log: LogTurn
    words: tuple[Word, ...]
    acts: Sequence[Act]  # as the bot understood them
    missed: Sequence[Act]  # those with an intent, slot or value that it lacks
    signs: tuple[str, ...]
    topics: tuple[Topic, ...]

    @property
    def weight(self) -> float:
        """Strange words that no familiar one leads up to are more often noise than a wish."""
        weight = min(1.0, sum(SIGNS[sign] for sign in self.signs))
        if "unknown act" in self.signs or "unknown words" not in self.signs:
            return weight
        is_led = any(one.is_known and not other.is_known for one, other in pairwise(self.words))
        return weight if is_led else weight / 4


class _Sentence(NamedTuple):
    best: Hypothesis
    words: tuple[Word, ...]
    undeclared: tuple[Act, ...]  # standard acts that the bot would hear, if it declared them


class Inspector:
    def __init__(self, model: Model, seed: int) -> None:
        self._model, self._seed = model, seed
        self._replayer = Replayer.of(model)
        self._wording = Wording(model.program.language)
        self._sentence = lru_cache(maxsize=65536)(self._read)

    def troubles(self, conversation: Sequence[LogTurn]) -> Iterator[Trouble]:
        steps = self._replayer.replay(conversation, keep_states=True)
        for step, following in zip(steps, [*steps[1:], None], strict=False):
            if trouble := self._inspect(step, self._outcome(step, following)):
                yield trouble

    def _inspect(self, step: Step, outcome: list[str]) -> Trouble | None:
        program, turn, text = self._model.program, step.turn, step.log.text
        question = _question(step)
        asked = asked_slot(program, question)
        if (
            asked
            and str(question) == f"request({asked})"
            and program.slots[asked].type == "verbatim"
        ):
            return None
        best, words, undeclared = self._sentence(text or "", asked)
        # The log may be of an older model: what this one understands is no trouble now.
        logged = turn.hypotheses[0]
        if not words or (_is_null(best), -best.score) > (_is_null(logged), -logged.score):
            best = logged
        missed = [*turn.unknown, *undeclared, *filter(self._lacks_value, best.acts)]
        topics = list(dict.fromkeys(map(self._topic, missed)))
        strange = [word for word in words if word.is_telling and not word.is_known]
        found = {
            "unknown act": any(topic.kind != "value" for topic in topics),
            "not understood": _is_null(best),
            "unknown words": bool(strange),
            "unknown value": any(topic.kind == "value" for topic in topics),
            "low score": not _is_null(best) and best.score < _LOW_SCORE,
        }
        signs = (*(sign for sign, holds in found.items() if holds), *outcome)
        is_mumble = text is not None and _is_null(best) and not any(w.is_telling for w in words)
        if not signs or (is_mumble and not missed):
            return None
        if not found["unknown act"]:
            about = strange or [word for word in words if word.is_telling and _is_null(best)]
            topics += dict.fromkeys(Topic("words", word.stem) for word in about)
        names = sorted({action_key(act.intent, act.slot) for act in best.acts})
        topics = topics or [Topic("reading", ", ".join(names))]
        return Trouble(step.log, words, best.acts, missed, signs, tuple(topics))

    def _outcome(self, step: Step, following: Step | None) -> list[str]:
        """What the user did next, if it shows that the bot's answer was no good."""
        if following is not None:
            same = _said(step) == _said(following) and _question(step) == _question(following)
            return ["repeated"] if same and "user.reqalts" not in step.turn.heard else []
        answer, success = step.logged or (), step.log.success
        specs = (self._model.program.actions[str(action)] for action in answer)
        if success or "user.bye" in step.turn.heard or any(spec.ends for spec in specs):
            return []
        waiting = any(a.name in ("request", "confirm", "select", "repeat") for a in answer)
        return ["hang-up"] if waiting or success is False else []

    def _topic(self, act: Act) -> Topic:
        program = self._model.program
        if act.intent not in program.intents or act.slot is None:
            return Topic("intent", act.intent)
        return Topic("value" if act.slot in program.slots else "slot", act.slot)

    def _lacks_value(self, act: Act) -> bool:
        slot, index = self._model.program.slots.get(act.slot or ""), self._replayer.engine.index
        if not (index and slot and slot.informable and slot.type == "text" and not slot.choices):
            return False
        is_named = act.intent == "inform" and isinstance(act.value, str) and act.value != DONTCARE
        return is_named and index.spelling(slot.name, str(act.value)) is None

    def _read(self, text: str, asked: str | None) -> _Sentence:
        if not text.strip():
            return _Sentence(Hypothesis([Act(NULL)]), (), ())
        best = self._replayer.parser.parse(text, asked=asked)[0]
        wider = self._wider.parse(text, asked=asked)[0] if self._wider else best
        declared = (NULL, *self._model.program.intents)
        sure = wider.acts if wider.score >= _LOW_SCORE else ()
        undeclared = tuple(act for act in sure if act.intent not in declared)
        return _Sentence(best, self._wording.read(self._replayer.parser, text, asked), undeclared)

    @cached_property
    def _wider(self) -> Parser | None:
        """The parser that the bot would have if it declared every standard intent.

        "Is it in the centre?" has no strange word, and passes for an `inform` without this.
        """
        model, program = self._model, self._model.program
        useful = (i for i in STANDARD_INTENTS if program.entities or i not in _NEED_A_TABLE)
        if not (more := {name: Intent(name) for name in useful if name not in program.intents}):
            return None
        wider = program.model_copy(update={"intents": program.intents | more})
        bot = Bot(wider, model.table)
        part = extend_parser(model.language, Alignment(program, wider), bot, seed=self._seed)
        return Parser(part, wider, model.table)


def _is_null(hypothesis: Hypothesis) -> bool:
    return all(act.intent == NULL for act in hypothesis.acts)


def _question(step: Step) -> Action | None:
    return step.before.question if step.before else None


def _said(step: Step) -> object:
    return step.turn.heard if step.log.text is None else fold(step.log.text)
