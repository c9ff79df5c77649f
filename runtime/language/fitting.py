"""Fitting a parser to a bot, and extending one without disturbing what it already understands."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from budwood.compiler.alignment import Alignment
from budwood.compiler.bot import Bot
from budwood.compiler.program import Program
from budwood.runtime.language.embeddings import ENCODER_FILES, Encoder, fetch_encoder
from budwood.runtime.language.examples import Example
from budwood.runtime.language.lessons import Fingerprints, labelled_examples, vocabulary
from budwood.runtime.language.pack import load_language, load_pack
from budwood.runtime.language.stored import Label, Layer, Stored, StoredSlot, Term, arrays_of
from budwood.runtime.model.part import Part

Arrays = dict[str, NDArray[Any]]


def fit_parser(bot: Bot, *, seed: int, embeddings: str | None = None) -> Part:
    """Learn from the language pack, and from the bot's phrases and utterances.

    `embeddings` is a folder that holds an ONNX sentence encoder, or its name on the model hub.
    """
    return _first_layer(bot, seed, dict(fetch_encoder(embeddings)) if embeddings else {})


def extend_parser(old: Part, alignment: Alignment, bot: Bot, *, seed: int) -> Part:
    """The old parser in the new bot's names, under one more layer if anything is new."""
    program = bot.program
    if program.language != alignment.old.language:
        encoder = {name: old.arrays[name] for name in ENCODER_FILES if name in old.arrays}
        return _first_layer(bot, seed, encoder)
    stored = _carried_over(msgspec.convert(old.data, Stored), alignment)
    labelled = labelled_examples(bot)
    lessons = _fingerprints(program, stored, labelled)
    known = set(old.arrays["lessons"].tolist())
    new_lessons = {lesson for lesson, prints in lessons.items() if not prints <= known}
    held = {term for layer in stored.layers for term in layer.terms}
    layer = Layer(
        models=len(stored.models) - 1,
        terms=[term for term in vocabulary(program, stored.numbers()) if term not in held],
        intents={name: name for name in program.intents},
        new_intents=[name for name in program.intents if name not in alignment.intents.values()],
    )
    arrays = {**old.arrays, "lessons": _packed(lessons)}
    if not (new_lessons or layer.terms or layer.new_intents):
        return _part(stored, arrays)
    if new_lessons or not _models_suffice(stored, layer, held, program):
        stored, layer = _refit(bot, stored, layer, labelled, new_lessons, arrays, seed)
    else:
        # These models speak of intents by the names that they had when they were fitted.
        former = {now: then for then, now in stored.layers[-1].intents.items() if now}
        names = {former.get(name, name): name for name in program.intents}
        layer = replace(layer, intents=names)
    return _part(replace(stored, layers=[*stored.layers, layer], fresh=True), arrays)


def _first_layer(bot: Bot, seed: int, arrays: Arrays) -> Part:
    program = bot.program
    stored = Stored(
        language=load_language(program.language),
        slots=[StoredSlot(slot.name, slot.type) for slot in program.slots.values()],
        intents=list(program.intents),
        models=[],
        layers=[],
    )
    labelled = labelled_examples(bot)
    arrays["lessons"] = _packed(_fingerprints(program, stored, labelled))
    layer = Layer(0, vocabulary(program, stored.numbers()), {n: n for n in program.intents})
    stored, layer = _refit(bot, stored, layer, labelled, set(), arrays, seed)
    return _part(replace(stored, layers=[layer]), arrays)


def _refit(
    bot: Bot,
    stored: Stored,
    layer: Layer,
    labelled: Sequence[Example],
    new_lessons: set[object],
    arrays: Arrays,
    seed: int,
) -> tuple[Stored, Layer]:
    """Fit models for a layer, and a detector if there are older ones. Adds to `arrays`."""
    from budwood.runtime.language.course import Course  # imports scikit-learn, which is slow

    course = Course(bot, stored, labelled, seed)
    kept = None
    # A tagger's features name intents and the lexicon's mentions, so these must be as they were.
    if stored.layers and not layer.terms and _is_as_fitted(stored):
        last = arrays_of(arrays, layer.models)
        kept = course.keep_tagger(stored.models[-1], last, new_lessons, layer.new_intents)
    models, fitted = course.fit(Encoder(arrays) if "encoder" in arrays else None, kept)
    layer = replace(layer, models=len(stored.models))
    arrays.update({f"{layer.models}.{name}": array for name, array in fitted.items()})
    if stored.layers:
        slots = {term.slot for term in layer.terms if term.kind in ("given", "requestable")}

        def is_new(example: Example, labels: Sequence[Label]) -> bool:
            return example.lesson in new_lessons or any(
                label.intent in layer.new_intents or label.slot in slots for label in labels
            )

        detector, taught = course.fit_detector(is_new)
        arrays[f"detector.{len(stored.layers)}"] = detector.weights
        layer = replace(layer, taught=taught, detector_features=detector.features)
    return replace(stored, models=[*stored.models, models]), layer


def _is_as_fitted(stored: Stored) -> bool:
    """Whether no intent has been renamed or dropped since the newest models were fitted."""
    return all(then == now for then, now in stored.layers[-1].intents.items())


def _carried_over(stored: Stored, alignment: Alignment) -> Stored:
    """Rename what lives on, number the new slots, and forget words that the author took out."""
    program = alignment.new
    slots = []
    for slot in stored.slots:
        name = alignment.slots.get(slot.name or "")
        # Under another type it is another slot: the old layers' values would not fit it.
        lives = name is not None and program.slots[name].type == slot.type
        slots.append(replace(slot, name=name if lives else None))
    kept = {slot.name for slot in slots}
    slots += [
        StoredSlot(name, slot.type) for name, slot in program.slots.items() if name not in kept
    ]
    intents = [alignment.intents.get(name or "") for name in stored.intents]
    intents += [name for name in program.intents if name not in alignment.intents.values()]
    stored = replace(stored, slots=slots, intents=intents, fresh=False)
    current = set(vocabulary(program, stored.numbers()))

    def stays(term: Term) -> bool:
        is_word = term.kind in ("called", "value", "synonym")
        # A dropped slot keeps its words, lest they be taken for something else.
        is_dropped = term.slot is not None and slots[term.slot].name is None
        return term in current or is_dropped or not is_word

    layers = [
        replace(
            layer,
            terms=[term for term in layer.terms if stays(term)],
            intents={then: alignment.intents.get(now, "") for then, now in layer.intents.items()},
        )
        for layer in stored.layers
    ]
    return replace(stored, layers=layers)


def _models_suffice(stored: Stored, layer: Layer, held: set[Term], program: Program) -> bool:
    """Whether the newest models can serve a layer that has no new examples.

    They were taught every role of a mention, declared or not, and roles are blind to slots. So
    `intent confirm`, a synonym or a slot to ask for needs no fitting.
    """
    pack = load_pack(program.language)
    kinds = {
        (term.kind, stored.slots[term.slot].type == "flag")
        for term in held
        if term.slot is not None
    }
    for term in layer.terms:
        if term.kind in ("given", "column", "bounded"):
            return False
        if term.kind == "requestable" and term.slot is not None:
            slot = program.slots[stored.slots[term.slot].name or ""]
            has_phrases = any(notion.phrases for notion in pack.notions_of(slot))
            if has_phrases or (term.kind, slot.type == "flag") not in kinds:
                return False
    return {*pack.phrases["acts"], "inform", "request"}.isdisjoint(layer.new_intents)


def _fingerprints(
    program: Program, stored: Stored, labelled: Sequence[Example]
) -> dict[object, set[int]]:
    intents = {name: at for at, name in enumerate(stored.intents) if name}
    fingerprints = Fingerprints(stored.numbers(), intents)
    phrases = [(each.name, phrase) for each in program.intents.values() for phrase in each.phrases]
    return {each: fingerprints.of(each) for each in (*phrases, *(e.lesson for e in labelled))}


def _packed(fingerprints: dict[object, set[int]]) -> NDArray[np.int64]:
    return np.array(sorted({each for prints in fingerprints.values() for each in prints}), np.int64)


def _part(stored: Stored, arrays: Arrays) -> Part:
    # Through JSON, so that the part is the same before it is saved and after it is loaded.
    data = msgspec.json.decode(msgspec.json.encode(stored))
    return Part(data, {name: np.ascontiguousarray(array) for name, array in arrays.items()})
