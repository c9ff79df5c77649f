"""Fitting one set of models to everything that a bot has to teach."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from datetime import date
from itertools import combinations
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from budwood.compiler.bot import Bot
from budwood.dsl.values import DONTCARE, Value
from budwood.runtime.language.annotation import Annotation, Given, annotate
from budwood.runtime.language.claims import reconcile
from budwood.runtime.language.embeddings import Encoder
from budwood.runtime.language.estimators import (
    NEVER,
    Fitted,
    fit_mentions,
    fit_sentences,
    fit_tagger,
)
from budwood.runtime.language.examples import Author, Example
from budwood.runtime.language.features import (
    Hint,
    hint_features,
    mention_features,
    sentence_features,
    token_features,
    topic_feature,
)
from budwood.runtime.language.lessons import named_values, vocabulary
from budwood.runtime.language.lexicon import NAMED_KINDS, Index, Lexicon, choose
from budwood.runtime.language.pack import load_pack
from budwood.runtime.language.phrasing import VALUE_INTENTS, phrase_words
from budwood.runtime.language.quantities import Quantities
from budwood.runtime.language.stored import (
    NAMED_SLOT,
    NOTHING,
    ONLY_MENTIONS,
    ROLES,
    Label,
    Models,
    Stored,
)
from budwood.runtime.language.tokens import tokenise
from budwood.runtime.language.words import Words
from budwood.runtime.model.utterances import Utterance

_ANY_DAY = date(2030, 1, 1)  # fitting must not depend on the clock
_MOST_VALUE_LABELS = 300
_MOST_TAGGED_SLOTS = 64
_MOST_PLAIN_SENTENCES = 12_000
_HALF_RICH = 100  # sentences of its own
_RICH_ENOUGH = 0.9  # below this, most values that users give are new, and come with no hint
_DISCOUNTS = {NOTHING: 0.7, ONLY_MENTIONS: 0.4}  # off their margins, in the richest of bots

Tagger = tuple[list[int], Fitted]  # with the slots that it tags


class Course:
    """A bot's examples, written out and annotated, ready to fit."""

    def __init__(self, bot: Bot, stored: Stored, labelled: Sequence[Example], seed: int) -> None:
        self._program = program = bot.program
        self._seed = seed
        self._numbers = stored.numbers()
        self._types = [slot.type for slot in stored.slots]
        values = defaultdict(list)
        for slot, value in dict.fromkeys((a.slot, a.value) for e in labelled for a in e.acts):
            if slot and value is not None and value != DONTCARE:
                values[slot].append(value)
        author = Author(program, bot.table, named_values(program), values, Random(seed))
        written = [*author.examples(), *author.variations(labelled)]
        self._interchangeable = {self._numbers[name] for name in author.interchangeable()}
        pack = load_pack(program.language)
        phrases = [each for section in pack.phrases.values() for each in section.values()]
        replies = [text for a in program.actions.values() for r in a.replies for text in r[::2]]
        self._everyday = sorted({*phrase_words(phrases), *phrase_words([*replies, program.domain])})
        own = [
            piece for each in program.intents.values() for p in each.phrases for piece in p.parts
        ]
        self._seen = sorted({*phrase_words([*own, *(each.text for each in labelled)])})
        self._words = Words(stored.language, self._everyday, self._seen)
        lexicon = Lexicon(vocabulary(program, self._numbers), stored.slots, bot.table, self._words)
        quantities = Quantities(stored.language) if lexicon.has_quantities else None

        self._examples: list[Example] = []
        self._notes: list[Annotation] = []
        repeats = Counter(
            each._replace(acts=tuple(each.acts))
            for each in reconcile([*labelled, *written], program, self._words)
        )
        for example in repeats:
            tokens = tokenise(example.text)
            if tokens.words:
                found = quantities.find(tokens, _ANY_DAY) if quantities else []
                listed = choose(lexicon.find(tokens, found))
                self._examples.append(example)
                given, is_real = self._given(example), isinstance(example.lesson, Utterance)
                self._notes.append(
                    annotate(tokens, listed, given, self._types, self._words, is_real=is_real)
                )
        # The more real sentences there are, the less the pack's imagined ones should count.
        real = len(labelled) + sum(len(each.phrases) for each in program.intents.values())
        self._richness = real / (real + _HALF_RICH)
        imagined = 1 - 0.95 * self._richness
        self._emphasis = np.array(
            [repeats[each] ** 0.5 * (1 if each.lesson else imagined) for each in self._examples]
        )
        self._learned, self._hints = self._learn_values()
        self._rows = [sentence_features(n.tokens, n.listed, self._words) for n in self._notes]

    def fit(
        self, encoder: Encoder | None, kept: Tagger | None
    ) -> tuple[Models, dict[str, NDArray[Any]]]:
        """`kept` is an earlier fitting's tagger, if that will still do."""
        labels, targets = self._targets()
        rows = [
            hint_features(hints) + row for hints, row in zip(self._hints, self._rows, strict=True)
        ]
        embeddings = encoder.encode([each.text for each in self._examples]) if encoder else None
        sentences = fit_sentences(rows, targets, self._emphasis, embeddings, self._seed)
        # And the more of what users say it covers, the less a doubt should end in `null`.
        for label, discount in _DISCOUNTS.items():
            sentences.weights[-1, labels.index(label)] -= discount * self._richness
        mentions = self._fit_mentions()
        tags, tagger = kept or self._fit_tagger()
        rivals = [at for at, label in enumerate(labels) if label.is_custom]
        together = targets[:, rivals][targets[:, rivals].sum(axis=1) > 1]
        partners = {
            (rivals[first], rivals[second])
            for row in together
            for first, second in combinations(np.flatnonzero(row), 2)
        }
        models = Models(
            labels=labels,
            partners=sorted(partners),
            sentence_features=sentences.features,
            mention_features=mentions.features,
            tags=tags,
            token_features=tagger.features,
            learned=self._learned,
            everyday=self._everyday,
            seen=self._seen,
        )
        arrays = {
            "sentence": sentences.weights,
            "mention": mentions.weights,
            "token": tagger.weights,
            "transitions": tagger.extra,
        }
        return models, arrays | ({"meaning": sentences.extra} if encoder else {})

    def keep_tagger(
        self,
        models: Models,
        arrays: Mapping[str, NDArray[Any]],
        lessons: Set[object],
        intents: Sequence[str],
    ) -> Tagger | None:
        """An earlier tagger, if all the new lessons are of new custom intents and hold no value.

        All that fitting would teach it is that sentences of these intents have nothing to tag.
        """
        topics = [Label(name) for name in intents if Label(name).is_custom]
        is_plain = all(
            not note.roles and any(label in topics for label in note.labels)
            for example, note in zip(self._examples, self._notes, strict=True)
            if example.lesson in lessons
        )
        features = [topic_feature(label.intent) for label in topics]
        if not is_plain or not set(features).isdisjoint(models.token_features):
            return None
        rows = np.zeros((len(features), arrays["token"].shape[1]), np.float32)
        rows[:, 1:] = NEVER
        weights = np.vstack([rows, arrays["token"]])
        return models.tags, Fitted(features + models.token_features, weights, arrays["transitions"])

    def fit_detector(
        self, is_new: Callable[[Example, Sequence[Label]], bool]
    ) -> tuple[Fitted, list[tuple[str, int | None]]]:
        """A classifier that tells new examples from old ones, and the acts that they teach."""
        pairs = list(zip(self._examples, self._notes, strict=True))
        novel = [is_new(example, note.labels) for example, note in pairs]
        taught = [
            label[:2]
            for example, new in zip(self._examples, novel, strict=True)
            if new
            for label in [label for label, _ in self._given(example)] or [NOTHING]
        ]
        targets = np.array(novel)[:, None]
        fitted = fit_sentences(self._rows, targets, self._emphasis, None, self._seed)
        return fitted, list(dict.fromkeys(taught))

    def _given(self, example: Example) -> list[Given]:
        given: list[Given] = []
        for act in example.acts:
            is_role = act.slot is not None and act.intent in (*VALUE_INTENTS, "request")
            if is_role or act.intent in self._program.intents:
                slot = None if act.slot is None else self._numbers[act.slot]
                start, end = getattr(act, "start", None), getattr(act, "end", None)
                span = None if start is None or end is None else (start, end)
                given.append((Label(act.intent, slot, act.value), span))
        return given

    def _learn_values(self) -> tuple[list[tuple[str, int, Value]], list[list[Hint]]]:
        """The values that labelled sentences hold, and for each example those that others hold."""
        spans = [
            [
                ("".join(note.tokens.words[mention.start : mention.end]), *mention.senses[0])
                for mention in note.roles
                if mention.source == "guessed" and isinstance(example.lesson, Utterance)
            ]
            for example, note in zip(self._examples, self._notes, strict=True)
        ]
        commonest = Counter(span for each in spans for span in each).most_common()
        learned = [(key, slot, value) for (key, slot, value), _ in commonest if value is not None]
        counts = Counter(span[:2] for each in spans for span in each)
        index = Index()
        for key, slot, value in learned:
            index.add(key, (slot, value))
        # If a sentence's own labels were among its hints, the tagger would trust hints blindly.
        hints = [
            [
                (start, end, slot)
                for start, end, key in index.find(note.tokens.words)
                for slot, _ in index.senses[key]
                if counts[key, slot] > sum(span[:2] == (key, slot) for span in own)
            ]
            for note, own in zip(self._notes, spans, strict=True)
        ]
        return learned, hints

    def _targets(self) -> tuple[list[Label], NDArray[np.bool_]]:
        counts = Counter(label for note in self._notes for label in note.labels)
        valued = [
            each
            for each, _ in counts.most_common()
            if each.value is not None and not each.is_custom
        ]
        rare = set(valued[_MOST_VALUE_LABELS:])
        labels = [NOTHING, ONLY_MENTIONS, *(label for label in counts if label not in rare)]
        labels.sort(key=lambda label: (label.slot is not None, label.intent == "bye"))
        sets = [
            set(note.labels) - rare or {ONLY_MENTIONS if note.roles else NOTHING}
            for note in self._notes
        ]
        return labels, _one_hot(sets, labels)

    def _fit_mentions(self) -> Fitted:
        # Some tools leave numbers and dates unlabelled. That is no sign that they mean nothing.
        labelled = {
            slot
            for example, note in zip(self._examples, self._notes, strict=True)
            if isinstance(example.lesson, Utterance)
            for _, slot in note.roles.values()
        }
        rows, meanings, emphasis = [], [], []
        for example, note, weight in zip(self._examples, self._notes, self._emphasis, strict=True):
            features = mention_features(note.tokens, note.mentions, self._words)
            for mention, row in zip(note.mentions, features, strict=True):
                is_judged = (
                    mention in note.roles
                    or mention.kind in NAMED_KINDS
                    or (
                        not labelled.isdisjoint(dict(mention.senses))
                        if isinstance(example.lesson, Utterance)
                        else mention.kind == "number"
                    )
                )
                if mention.senses and is_judged:
                    rows.append(row)
                    meanings.append(note.roles.get(mention, ("none", None)))
                    emphasis.append(weight)
        roles = _one_hot([{role} for role, _ in meanings], ROLES)
        slots = _one_hot([{slot} - {None} for _, slot in meanings], range(len(self._types)))
        return fit_mentions(rows, roles, slots, np.array(emphasis), self._seed)

    def _fit_tagger(self) -> Tagger:
        tagged_as = self._tagged_slots()
        slots = sorted(set(tagged_as.values()))
        first_tag = {key: 1 + 2 * slots.index(tag) for key, tag in tagged_as.items()}
        sentences, tags = [], []
        for at in self._tagging_examples() if slots else ():
            note, hints = self._notes[at], self._hints[at]
            topic = next((label.intent for label in note.labels if label.is_custom), "")
            row, is_own = [0] * len(note.tokens.words), self._examples[at].lesson is not None
            for (start, end, kind, _, _), (_, slot) in note.roles.items():
                if kind == "text" and (tag := first_tag.get((slot, is_own))):
                    row[start:end] = [tag, *[tag + 1] * (end - start - 1)]
            for shown in (hints, ()) if hints and self._richness < _RICH_ENOUGH else (hints,):
                sentences.append(
                    token_features(note.tokens, note.listed, shown, topic, self._words)
                )
                tags.append(row)
        return slots, fit_tagger(sentences, tags, 1 + 2 * len(slots), self._seed)

    def _tagged_slots(self) -> dict[tuple[int, bool], int]:
        """What a slot's values are tagged as, in the bot's own examples (True) and the pack's.

        The pack's share one tag if their wording would only teach a slot by chance, or if there
        are too many slots: a CRF's cost goes with the square of its tags.
        """
        guessed = {
            (mention.senses[0][0], example.lesson is not None)
            for example, note in zip(self._examples, self._notes, strict=True)
            for mention in note.roles
            if mention.source == "guessed"
        }
        slots = {slot for slot, _ in guessed}
        shared = slots if len(slots) > _MOST_TAGGED_SLOTS else self._interchangeable
        return {
            (slot, is_own): NAMED_SLOT if slot in shared and not is_own else slot
            for slot in slots
            for is_own in (True, False)
            if slot not in shared or (slot, is_own) in guessed
        }

    def _tagging_examples(self) -> list[int]:
        """Most examples have nothing for the tagger to find, and a share of those will do."""
        valued, plain = [], []
        for at, (example, note) in enumerate(zip(self._examples, self._notes, strict=True)):
            if any(mention.source == "guessed" for mention in note.roles):
                valued.append(at)
            elif example.lesson is not None or at % 2 == 0:
                plain.append(at)
        return sorted(valued + plain[:: 1 + len(plain) // _MOST_PLAIN_SENTENCES])


def _one_hot(sets: Sequence[Iterable[Any]], columns: Iterable[Any]) -> NDArray[np.bool_]:
    column: Mapping[Any, int] = {name: at for at, name in enumerate(columns)}
    hot = np.zeros((len(sets), len(column)), bool)
    for row, members in enumerate(sets):
        hot[row, [column[member] for member in members]] = True
    return hot
