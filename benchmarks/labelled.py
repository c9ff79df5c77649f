"""The public corpora of labelled sentences, as utterances.

Each has a part to train on and a part to score. With `tuning`, both come from the training part.
"""

import csv
import gzip
import io
import json
import random
import re
import tarfile
from itertools import groupby

from benchmarks.data import DATA, dstc2_calls
from budwood.runtime.model.utterances import LabelledAct, Utterance

Parts = tuple[list[Utterance], list[Utterance]]

_WOZ_SLOTS = {"price range": "pricerange", "address": "addr"}


def dstc2(tuning: bool = False) -> Parts:
    """Transcripts, but for turns that need the question before them or ask for a signature dish."""

    def read(calls):
        turns = (
            t for call in calls for t in json.loads((call / "label.json").read_text())["turns"]
        )
        utterances = (
            Utterance(turn["transcription"], list(_dstc2_acts(turn["semantics"]["json"])))
            for turn in turns
        )
        return [u for u in utterances if all(a.slot not in ("this", "signature") for a in u.acts)]

    train = dstc2_calls("train")
    if tuning:
        return read(train[:1200]), read(train[1200:])
    return read(train), read(dstc2_calls("dev"))


def _dstc2_acts(acts):
    for act in acts:
        for slot, value in act["slots"] or [(None, None)]:
            yield LabelledAct(act["act"], *((value, None) if slot == "slot" else (slot, value)))


def woz(tuning: bool = False) -> Parts:
    """Typed turns, but for those labelled `dontcare`. Nothing is trained on them."""
    with gzip.open(DATA / "woz2" / f"woz_{'train' if tuning else 'validate'}_en.json.gz") as file:
        turns = [turn for dialogue in json.load(file) for turn in dialogue["dialogue"]]
    return [], [
        Utterance(turn["transcript"], [_woz_act(*label) for label in turn["turn_label"]])
        for turn in turns
        if all(value != "dontcare" for _, value in turn["turn_label"])
    ]


def _woz_act(slot, value):
    if slot == "request":
        return LabelledAct("request", _WOZ_SLOTS.get(value, value))
    return LabelledAct("inform", _WOZ_SLOTS.get(slot, slot), value)


def snips(tuning: bool = False) -> Parts:
    def read(split):
        folder = DATA / "snips" / "bio" / split
        files = [
            (folder / name).read_text().splitlines() for name in ("seq.in", "seq.out", "label")
        ]
        return [_snips_line(*line) for line in zip(*files, strict=True)]

    return _split(read("train"), 0.1) if tuning else (read("train"), read("valid"))


def _snips_line(words, tags, intent):
    text, spans = "", []
    for word, tag in zip(words.split(), tags.split(), strict=True):
        if tag.startswith("B"):
            spans.append([tag[2:], len(text), 0])
        if tag != "O":
            spans[-1][2] = len(text) + len(word)
        text += f"{word} "
    informs = [LabelledAct("inform", slot, text[a:b], a, b) for slot, a, b in spans]
    return Utterance(text.rstrip(), [LabelledAct(intent.strip()), *informs])


def hwu64(tuning: bool = False) -> Parts:
    """A tenth of each intent of the first fold's training part is held out."""
    with tarfile.open(DATA / "hwu64" / "hwu64_fold1_train.tar.gz") as archive:
        members = sorted((m for m in archive if m.isfile()), key=lambda member: member.name)
        texts = [archive.extractfile(member).read().decode() for member in members]
    rows = [row for text in texts for row in csv.DictReader(io.StringIO(text), delimiter=";")]
    train, held = _split([_hwu64_row(row) for row in rows], 0.1)
    return _split(train, 0.15) if tuning else (train, held)


def _hwu64_row(row):
    text, acts = "", [LabelledAct(f"{row['scenario']}_{row['intent']}")]
    for piece in re.split(r"(\[[^]]*:[^]]*\])", row["answer_annotation"]):
        if found := re.fullmatch(r"\[\s*(\w+)\s*:\s*(.+?)\s*\]", piece):
            slot, piece = found.groups()
            acts.append(LabelledAct("inform", slot, piece, len(text), len(text) + len(piece)))
        text += piece
    return Utterance(text, acts)


def _split(utterances: list[Utterance], share: float) -> Parts:
    rng, train, held = random.Random(0), [], []
    ordered = sorted(utterances, key=lambda each: each.acts[0].intent)
    for _, group in groupby(ordered, lambda each: each.acts[0].intent):
        members = list(group)
        rng.shuffle(members)
        count = round(len(members) * share)
        held += members[:count]
        train += members[count:]
    return train, held
